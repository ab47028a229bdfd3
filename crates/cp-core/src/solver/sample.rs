//! Exactly uniform random solutions: each branch is taken in proportion to its count.

use crate::base::Settings;
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::planner::{Component, Request};
use crate::search::{SolutionLayout, find_witness};
use crate::structure::branching::{middle, pick};
use crate::{Count, Error, Result, Simd, Solution, Solver};
use fastrand::Rng;
use std::sync::Arc;

const MOST_REMEMBERED: usize = 1 << 18;

/// An endless series of random solutions, or none if there is no solution. It ends after an error.
pub struct Samples(Option<Box<Sampler>>);

struct Sampler {
    engine: Engine,
    components: Vec<Counted>,
    layout: Arc<SolutionLayout>,
    rng: Rng,
    settings: Settings,
}

struct Counted {
    component: Component,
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
            // The series depends on the plan, so that must not depend on the processor or the threads.
            (job.planner.assumed_simd, job.planner.settings.threads) = (Simd::Avx2, 1);
            let components = job.components();
            // All the components live at once, so the large ones share the memory.
            let large = components.iter().filter(|vars| vars.len() * 4 >= components[0].len());
            job.planner.settings.memory /= large.count().max(1);
            let mut counted = Vec::new();
            for vars in components {
                let request = if counted.is_empty() { Request::MAIN } else { Request::MINOR };
                let component = job.planner.plan(&mut job.engine, vars, request);
                let total = job.total(&component, &settings)?;
                if total.is_zero() {
                    return Ok(Samples(None));
                }
                counted.push(Counted { component, total, forks: Vec::new() });
            }
            let (engine, layout) = (job.engine.clone(), SolutionLayout::new(&solver.model));
            let rng = Rng::with_seed(settings.seed);
            Ok(Samples(Some(Box::new(Sampler {
                engine,
                components: counted,
                layout,
                rng,
                settings,
            }))))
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
        let Self { engine, components, layout, rng, settings } = self;
        engine.store.stop.check()?;
        let is_drawn = components.iter_mut().all(|counted| {
            let drawn =
                counted.component.plan.draw(&counted.component.graph, settings, engine, rng);
            drawn.unwrap_or_else(|| counted.halve_down(engine, rng, settings).is_some())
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
        let Self { component, total, forks } = self;
        let (mut rank, mut cursor, mut worker) = (total.random_below(rng)?.into_big(), 0, None);
        // The remembered fork that this state is, and the link that a new one would get.
        let (mut known, mut link) = ((!forks.is_empty()).then_some(0), None::<(usize, usize)>);
        while let Some(var) = component.choose(engine, &mut cursor) {
            let middle = middle(&engine.store, var);
            let lower = match known {
                Some(at) => forks[at].lower.clone(),
                None if engine.descend(|store| store.set_max(var, middle)) => {
                    let lower =
                        worker.get_or_insert_with(|| component.worker(settings)).count(engine, &[]);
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
        worker.into_iter().for_each(|worker| settings.record(&worker.stats()));
        Some(())
    }
}
