//! Predicting a count and its running time from random subtrees, each counted exactly.

use super::Job;
use crate::base::costs::SUBTREE_NANOS;
use crate::methods::bid::Parts;
use crate::planner::{Component, Request};
use crate::structure::probe::probe;
use crate::structure::tasks::{Task, divide};
use crate::{Count, Error, Result};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

/// How long a component may take to be counted exactly, and how long it is sampled otherwise.
const EXACT_TIME: Duration = Duration::from_millis(800);
const SAMPLING_TIME: Duration = Duration::from_secs(2);
/// If a subtree takes longer, smaller ones are tried.
const LONGEST_SUBTREE: Duration = Duration::from_millis(250);
const TOP_TASKS: usize = 512;

/// A prediction of [`Solver::count`](crate::Solver::count).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Estimate {
    /// The predicted count, which is infinite beyond the range of `f64`. Unless it is exact, 0 means
    /// only that no sample held a solution.
    pub count: f64,
    /// The predicted time on the solver's threads.
    pub seconds: f64,
    /// The true count, if that was quick to find.
    pub exact: Option<Count>,
}

impl Job<'_> {
    pub(crate) fn estimate(&mut self) -> Result<Estimate> {
        let (mut exact, mut guessed, mut seconds) = (Vec::new(), None, 0.0);
        let (request, began) = (Request { is_patient: false, ..Request::MAIN }, Instant::now());
        let (all, mut start) = (self.components(), began);
        let mut left = all.len();
        self.for_each_component(all, &request, |job, component, settings| {
            // Each further hard component but the largest gets less time, so that the whole stays short.
            left -= 1;
            let haste = if left == 0 { 1 } else { 1 + began.elapsed().as_secs() as u32 };
            // The count takes the plan's work with it, so the guess comes first.
            let is_long = component.cost > EXACT_TIME.as_nanos() as f64 / 4.0;
            let rng = &mut fastrand::Rng::with_seed(settings.seed);
            let guess = is_long.then(|| component.plan.estimate(&job.engine, rng)).flatten();
            let count = |job: &mut Self| job.total(&component, &component.workload, settings);
            match job.within(EXACT_TIME / haste, count)? {
                Some(total) => {
                    exact.push(total.count());
                    seconds += start.elapsed().as_secs_f64();
                }
                None => {
                    let (count, time) = match guess {
                        Some(count) => (count, component.cost / 1e9),
                        None => job.sample_subtrees(&component, SAMPLING_TIME / haste.pow(2))?,
                    };
                    guessed = Some(guessed.unwrap_or(1.0) * count);
                    seconds += time / settings.threads as f64;
                }
            }
            start = Instant::now();
            Ok(ControlFlow::Continue(()))
        })?;
        let exact = Count::product_of(exact);
        let guessed = guessed.filter(|_| !exact.is_zero());
        let count = exact.to_f64() * guessed.unwrap_or(1.0);
        let count = if count.is_nan() { 0.0 } else { count };
        Ok(Estimate { count, seconds, exact: guessed.is_none().then_some(exact) })
    }

    /// The result of `work`, or `None` if it needs more than `time`.
    fn within<T>(
        &mut self,
        time: Duration,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let hurried = self.planner.settings.stop_within(time);
        let patient = std::mem::replace(&mut self.engine.store.stop, hurried);
        let result = work(self);
        self.engine.store.stop = patient;
        self.engine.store.stop.check()?;
        match result {
            Err(Error::Stopped) => Ok(None),
            other => other.map(Some),
        }
    }

    /// The estimated count of a component, and the seconds that it takes on one thread.
    fn sample_subtrees(&mut self, component: &Component, time: Duration) -> Result<(f64, f64)> {
        let (workload, settings) = (component.workload.clone(), self.planner.settings.clone());
        let mut limit = component.cost * workload.share / SUBTREE_NANOS;
        let choose = |engine: &_| component.choose(engine, &mut 0);
        let mut tasks =
            divide(&mut self.engine, component.graph(), workload.tasks, TOP_TASKS, 1, choose);
        let mut rng = fastrand::Rng::with_seed(self.planner.settings.seed);
        rng.shuffle(&mut tasks);
        let (mut worker, began) = (component.sure_worker(&settings), Instant::now());
        let (mut count, mut seconds, mut samples) = (0.0, 0.0, 0_u32);
        for task in tasks.iter().cycle() {
            let depth = self.engine.store.depth();
            let sample = self.within(LONGEST_SUBTREE, |job| {
                let (engine, mut sample) = (&mut job.engine, (0.0, 0.0));
                if Task::enter(task, engine) {
                    let end =
                        probe(engine, &mut rng, limit / tasks.len() as f64, |state, cursor| {
                            component.choose(state, cursor)
                        });
                    if end.weight > 0.0 {
                        let start = Instant::now();
                        let found = worker.total(engine).total.count() * &task.weight;
                        let solutions =
                            if found.is_zero() { 0.0 } else { end.weight * found.to_f64() };
                        sample = (solutions, end.weight * start.elapsed().as_secs_f64());
                    }
                }
                engine.store.pop_to(depth);
                engine.store.stop.result().map(|()| sample)
            })?;
            match sample {
                Some(sample) => {
                    (count, seconds, samples) = (count + sample.0, seconds + sample.1, samples + 1)
                }
                // Even a leaf is slow, so the time is all that can be said.
                None if limit.is_infinite() => seconds = f64::INFINITY,
                // Keeping only the quick samples would bias the rest.
                None => {
                    (limit, count, seconds, samples) =
                        ((limit.max(tasks.len() as f64) * 16.0).powf(1.3), 0.0, 0.0, 0)
                }
            }
            if began.elapsed() > time && (samples > 8 || limit.is_infinite()) {
                break;
            }
        }
        self.engine.store.stop.result()?;
        let scale = tasks.len() as f64 / f64::from(samples.max(1));
        // What the parts have in common makes the whole far quicker than they are.
        let most = if let Parts::Apart(_) = component.plan.parts() {
            f64::INFINITY
        } else {
            component.cost / 1e9
        };
        Ok((count * scale, (seconds * scale).min(most)))
    }
}
