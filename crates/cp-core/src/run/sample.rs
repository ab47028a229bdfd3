//! Random solutions, each exactly as likely as its share of the total.
//!
//! A compiler draws its own. With a plan that gives only totals, each domain is halved in turn, and
//! a half is taken in proportion to its total.

use super::Job;
use crate::algebra::{Algebra, Number, Urn, Valuation, Value};
use crate::base::Settings;
use crate::engine::Engine;
use crate::methods::bid::Worker;
use crate::planner::Component;
use crate::store::VarId;
use crate::structure::branching::middle;
use crate::{Error, Result};
use fastrand::Rng;
use std::sync::Arc;

const MOST_REMEMBERED: usize = 1 << 18;

pub(crate) struct Sampler {
    engine: Engine,
    components: Vec<Sampled>,
    valuation: Arc<Valuation>,
    rng: Rng,
    settings: Settings,
}

struct Sampled {
    component: Component,
    total: Value,
    /// The top of the tree of halvings, so that it is counted only once. The root is first.
    forks: Vec<Fork>,
}

/// A halving of one domain.
struct Fork {
    /// The variable and the end of its lower half. They are kept because a propagator that backs
    /// off may leave other domains on the next visit.
    cut: (VarId, i64),
    totals: [Value; 2],
    /// The fork that follows in each half, or zero.
    next: [usize; 2],
}

impl Job<'_> {
    /// For a question that wants samples: their source, unless there is no solution. It plans
    /// on the threads of its settings, and a plan whose parts add up then runs on `threads`.
    pub(crate) fn sampler(mut self, threads: usize) -> Result<Option<Sampler>> {
        let all = self.components();
        // All the plans live at once, so the large ones share the memory.
        let large = all.iter().filter(|vars| vars.len() * 4 >= all[0].len());
        self.planner.settings.memory /= large.count().max(1);
        self.task_threads = threads;
        let mut components = Vec::new();
        let keep = |component, total: &Value| {
            components.push(Sampled { component, total: total.clone(), forks: Vec::new() });
        };
        let answer = self.product(all, &self.request.clone(), keep)?;
        Ok((!answer.total.is_zero()).then(|| Sampler {
            engine: self.engine.fork(),
            components,
            valuation: self.question.valuation.clone(),
            rng: Rng::with_seed(self.planner.settings.seed),
            settings: self.planner.settings.clone(),
        }))
    }
}

impl Sampler {
    /// Draws a solution, and gives what `read` makes of an engine in which only witnesses are free.
    /// That is `None` if they have no values.
    pub(crate) fn draw<T>(&mut self, read: impl FnOnce(&mut Engine) -> Option<T>) -> Result<T> {
        let Self { engine, components, valuation, rng, settings } = self;
        engine.store.stop.check()?;
        let depth = engine.store.depth();
        let is_drawn = components.iter_mut().all(|own| match own.component.recounts() {
            true => own.halve_down(engine, rng, settings),
            false => own.component.plan.draw(settings, engine, rng),
        });
        // Whatever is still free is loose, or a witness.
        let is_whole = is_drawn
            && engine.store.variables().all(|var| {
                engine.store.is_fixed(var) || engine.problem.is_witness(var) || {
                    let value = valuation.draw(var, &engine.store.domain(var), rng);
                    engine.descend(|store| store.fix(var, value))
                }
            });
        let sample = is_whole.then(|| read(engine)).flatten();
        engine.store.pop_to(depth);
        engine.store.stop.result()?;
        sample.ok_or_else(|| Error::Invalid("a propagator contradicts its own check".into()))
    }
}

impl Sampled {
    fn halve_down(&mut self, engine: &mut Engine, rng: &mut Rng, settings: &Settings) -> bool {
        let Self { component, total, forks } = self;
        let (mut total, mut cursor, mut worker) = (total.clone(), 0, None);
        // The remembered fork that this state is, and the link that a new one would get.
        let (mut known, mut link) = ((!forks.is_empty()).then_some(0), None::<(usize, usize)>);
        while let Some((var, middle)) = known.map(|at| forks[at].cut).or_else(|| {
            component.choose(engine, &mut cursor).map(|var| (var, middle(&engine.store, var)))
        }) {
            let halves = [(i64::MIN, middle), (middle + 1, i64::MAX)];
            let mut total_within = |(lo, hi)| {
                if !engine.descend(|store| store.set_bounds(var, lo, hi)) {
                    return Value::ZERO;
                }
                let worker = worker.get_or_insert_with(|| component.sure_worker(settings));
                let total = worker.total(engine).total;
                engine.store.pop();
                total
            };
            let totals = known.map_or_else(
                || {
                    let lower = total_within(halves[0]);
                    let upper = rest(&total, &lower, &component.question().valuation);
                    [lower, upper.map_or_else(|| total_within(halves[1]), Value::from)]
                },
                |at| forks[at].totals.clone(),
            );
            if engine.store.stop.result().is_err() {
                return false;
            }
            if known.is_none()
                && (forks.is_empty() || link.is_some() && forks.len() < MOST_REMEMBERED)
            {
                known = Some(forks.len());
                link.into_iter().for_each(|(at, half)| forks[at].next[half] = forks.len());
                forks.push(Fork { cut: (var, middle), totals: totals.clone(), next: [0; 2] });
            }
            let half = Urn::new(&totals).draw(rng);
            total.clone_from(&totals[half]);
            if !engine.descend(|store| store.set_bounds(var, halves[half].0, halves[half].1)) {
                return false;
            }
            link = known.map(|at| (at, half));
            known = link.map(|(at, half)| forks[at].next[half]).filter(|&next| next != 0);
        }
        worker.into_iter().for_each(|worker| settings.record(&worker.stats()));
        true
    }
}

/// What is left of a total without a part of it, if the algebra can subtract.
fn rest(total: &Value, part: &Value, valuation: &Valuation) -> Option<Number> {
    (valuation.algebra == Algebra::Total).then(|| total.number().minus(part.number())).flatten()
}
