//! Exactly uniform random solutions: each branch is taken in proportion to its count.

use crate::base::Settings;
use crate::compile::Purpose;
use crate::count::branching::{is_loose, middle};
use crate::count::job::Workload;
use crate::count::methods::cache::Cache;
use crate::count::piece::{Piece, Plan};
use crate::engine::Engine;
use crate::search::{SolutionLayout, find_witness};
use crate::store::VarId;
use crate::{Count, Error, Result, Solution, Solver};
use fastrand::Rng;
use num_bigint::BigUint;
use std::sync::Arc;

const MOST_REMEMBERED: usize = 1 << 18;

/// An endless series of random solutions, or none if there is no solution. It ends after an error.
pub struct Samples(Option<Box<Sampler>>);

struct Sampler {
    engine: Engine,
    pieces: Vec<Counted>,
    layout: Arc<SolutionLayout>,
    rng: Rng,
    settings: Settings,
}

struct Counted {
    piece: Piece,
    total: Count,
    /// The top of the tree, so that it is counted only once. The root is first.
    forks: Vec<Fork>,
}

/// A halving of one domain.
struct Fork {
    lower: Count,
    /// The fork that follows in each half, or zero.
    next: [usize; 2],
}

impl Solver<'_> {
    /// Solutions drawn with replacement, each with exactly the same chance. The same model,
    /// [seed](Solver::seed) and methods give the same series on any number of threads.
    ///
    /// It counts the model first, so it takes at least as long as [`Solver::count`].
    pub fn samples(&self) -> Result<Samples> {
        self.refuse_unique("sampled")?;
        self.on_counted_model(Samples(None), |solver| {
            let settings = solver.settings.quiet();
            let Some(mut job) = solver.job(Purpose::SAMPLE, settings.clone())? else {
                return Ok(Samples(None));
            };
            let components = job.components();
            // All the pieces live at once, so the large ones share the memory.
            let large = components.iter().filter(|vars| vars.len() * 4 >= components[0].len());
            job.planner.settings.memory /= large.count().max(1);
            let mut pieces = Vec::new();
            for vars in components {
                let piece = job.planner.plan(&mut job.engine, vars, |_| 1.0);
                let total = job.total(&piece, Workload::whole(), &settings)?;
                if total.is_zero() {
                    return Ok(Samples(None));
                }
                pieces.push(Counted { piece, total, forks: Vec::new() });
            }
            let (engine, layout) = (job.engine.clone(), SolutionLayout::new(solver.model));
            let rng = Rng::with_seed(settings.seed);
            Ok(Samples(Some(Box::new(Sampler { engine, pieces, layout, rng, settings }))))
        })
    }
}

impl Iterator for Samples {
    type Item = Result<Solution>;

    fn next(&mut self) -> Option<Self::Item> {
        let sample = self.0.as_mut()?.draw();
        if sample.is_err() {
            self.0 = None;
        }
        Some(sample)
    }
}

impl Sampler {
    fn draw(&mut self) -> Result<Solution> {
        let Self { engine, pieces, layout, rng, settings } = self;
        engine.store.stop.check()?;
        let is_drawn = pieces.iter_mut().all(|counted| match &counted.piece.plan {
            Plan::Cached(cache) => descend_tree(engine, cache, rng).is_some(),
            _ => counted.halve_down(engine, rng, settings).is_some(),
        });
        // What is still free and counted is loose.
        let is_whole = is_drawn
            && engine
                .store
                .variables()
                .all(|var| engine.problem.is_witness(var) || pick(engine, var, rng))
            && find_witness(engine);
        let solution = is_whole.then(|| Solution::read(layout, engine));
        engine.store.pop_to(0);
        engine.store.stop.result()?;
        solution.ok_or_else(|| Error::Invalid("a propagator contradicts its own check".into()))
    }
}

impl Counted {
    fn halve_down(
        &mut self,
        engine: &mut Engine,
        rng: &mut Rng,
        settings: &Settings,
    ) -> Option<()> {
        let Self { piece, total, forks } = self;
        let (mut rank, mut cursor, mut worker) = (below(total, rng)?, 0, None);
        // The remembered fork that this state is, and the link that a new one would get.
        let (mut known, mut link) = ((!forks.is_empty()).then_some(0), None::<(usize, usize)>);
        while let Some(var) = piece.choose(engine, &mut cursor) {
            let middle = middle(&engine.store, var);
            let lower = match known {
                Some(at) => forks[at].lower.clone(),
                None if engine.descend(|store| store.set_max(var, middle)) => {
                    let lower = worker.get_or_insert_with(|| piece.worker()).count(engine, &[]);
                    engine.store.pop();
                    lower
                }
                None => Count::ZERO,
            };
            if known.is_none()
                && (forks.is_empty() || link.is_some() && forks.len() < MOST_REMEMBERED)
            {
                known = Some(forks.len());
                link.into_iter().for_each(|(at, half)| forks[at].next[half] = forks.len());
                forks.push(Fork { lower: lower.clone(), next: [0; 2] });
            }
            let lower = lower.into_big();
            let is_upper = rank >= lower;
            if is_upper {
                rank -= lower;
            }
            let (lo, hi) = if is_upper { (middle + 1, i64::MAX) } else { (i64::MIN, middle) };
            engine.descend(|store| store.set_bounds(var, lo, hi)).then_some(())?;
            link = known.map(|at| (at, usize::from(is_upper)));
            known = link.map(|(at, half)| forks[at].next[half]).filter(|&next| next != 0);
        }
        worker.into_iter().for_each(|worker| settings.record(&worker.into_stats()));
        Some(())
    }
}

/// Fixes the counted variables from the top of the cache's tree, whose table has the counts.
fn descend_tree(engine: &mut Engine, cache: &Cache, rng: &mut Rng) -> Option<()> {
    let mut walker = cache.walker();
    for at in cache.all_nodes() {
        let (var, subtrees) = cache.node(at);
        if engine.problem.is_witness(var) {
            continue;
        }
        if engine.store.is_fixed(var) || is_loose(engine, var) {
            pick(engine, var, rng).then_some(())?;
        } else {
            let (mut choices, mut total) = (Vec::new(), Count::ZERO);
            for value in engine.store.values(var).collect::<Vec<_>>() {
                if engine.descend(|store| store.fix(var, value)) {
                    walker.record(at, value);
                    total += walker.walk(engine, subtrees.clone(), u64::MAX).ok()?;
                    choices.push((value, total.clone()));
                    engine.store.pop();
                }
            }
            let rank = Count::from_big(below(&total, rng)?);
            let value = choices.iter().find(|choice| rank < choice.1)?.0;
            engine.descend(|store| store.fix(var, value)).then_some(())?;
        }
        walker.record(at, engine.store.min(var));
    }
    Some(())
}

/// Gives a variable any of its values.
fn pick(engine: &mut Engine, var: VarId, rng: &mut Rng) -> bool {
    if engine.store.is_fixed(var) {
        return true;
    }
    let domain = engine.store.domain(var);
    let mut rank = rng.u128(..domain.size());
    domain.pairs().iter().any(|&(lo, hi)| {
        let offset = rank;
        rank = rank.wrapping_sub(u128::from(hi.abs_diff(lo)) + 1);
        offset <= hi.abs_diff(lo).into()
            && engine.descend(|store| store.fix(var, lo.wrapping_add_unsigned(offset as u64)))
    })
}

/// A uniform number below `bound`, by rejection.
fn below(bound: &Count, rng: &mut Rng) -> Option<BigUint> {
    if let Some(bound) = bound.to_u128() {
        return (bound > 0).then(|| rng.u128(..bound).into());
    }
    let bound = bound.clone().into_big();
    let words = bound.bits().div_ceil(32);
    let draws = std::iter::repeat_with(|| {
        BigUint::new((0..words).map(|_| rng.u32(..)).collect()) >> (words * 32 - bound.bits())
    });
    draws.into_iter().find(|draw| *draw < bound)
}
