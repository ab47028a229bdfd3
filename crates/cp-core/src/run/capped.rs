//! A count that may stop at a limit.
//!
//! A search for solutions takes turns with the count, and gets a fixed share of the time. The count
//! goes task by task where its method allows, so either may be the first to reach the limit.

use super::job::Job;
use crate::base::Settings;
use crate::base::costs::{FOUND_SOLUTION_NANOS, SEEKING_SHARE, SLICE_NANOS, STEP_NANOS};
use crate::engine::{Engine, Role};
use crate::methods::bid::Parts;
use crate::planner::{Component, Request};
use crate::search::{Brancher, Halving, Progress, Stage, Walk};
use crate::store::View;
use crate::structure::tasks::{Task, Workload, divide};
use crate::{Count, Result, ValueOrder};
use std::ops::ControlFlow;

/// The first slice is at least this share of a count. Estimates tell little of smaller ones.
const LEAST_SLICE: f64 = 1e-6;
/// Each slice is this much longer than the last.
const GROWTH: f64 = 1.25;
/// A task that is too long for a slice is divided into about so many.
const PARTS: usize = 16;
/// The failures after which a search that finds nothing first starts over.
const FIRST_ALLOWANCE: u64 = 128;
const FAILURES_BETWEEN_LOOKS: u64 = 32;

/// Looks for many solutions, by dom/wdeg with random values and restarts.
pub(crate) struct Seeker {
    engine: Engine,
    walk: Walk,
    /// The solutions since the last restart, which are all different.
    found: u64,
    allowance: u64,
    restart_at: u64,
    /// The nanoseconds that it has been given.
    budget: f64,
    settings: Settings,
}

impl Seeker {
    pub(crate) fn new(engine: Engine, settings: &Settings) -> Self {
        let (store, problem) = (&engine.store, &engine.problem);
        let rest = Stage::rest(store);
        let is_decisive = |view: &View| !problem.is_witness(view.var);
        let decisive = Stage {
            items: rest.items.iter().copied().filter(is_decisive).collect(),
            labeling: rest.labeling.order(ValueOrder::Random),
        };
        let counted = store.variables().filter(|var| problem.roles[var.index()] == Role::Counted);
        let brancher = Brancher::new(vec![decisive, rest], store, Halving::Always, settings.seed);
        Self {
            walk: Walk::new(brancher, Some(counted.collect())),
            budget: engine.steps as f64 * STEP_NANOS,
            engine,
            found: 0,
            allowance: FIRST_ALLOWANCE,
            restart_at: FIRST_ALLOWANCE,
            settings: settings.clone(),
        }
    }

    /// Searches for `nanos` more. Gives the count, or `wanted` if that is less, once it knows.
    pub(crate) fn seek(&mut self, wanted: &Count, nanos: f64) -> Result<Option<Count>> {
        self.budget += nanos;
        let is_in_reach = wanted.to_f64() * FOUND_SOLUTION_NANOS <= self.budget;
        while *wanted > self.found {
            if !is_in_reach || self.engine.steps as f64 * STEP_NANOS > self.budget {
                return Ok(None);
            }
            let pause = self.walk.failures + FAILURES_BETWEEN_LOOKS;
            let progress = self.walk.advance(&mut self.engine, pause);
            self.engine.store.stop.result()?;
            match progress {
                Progress::Finished => return Ok(Some(self.found.into())),
                Progress::Solution => {
                    self.found += 1;
                    self.restart_at = self.restart_at.saturating_add(self.allowance);
                }
                Progress::Paused if self.walk.failures < self.restart_at => {}
                Progress::Paused => {
                    self.walk.reset(&mut self.engine);
                    self.allowance = self.allowance.saturating_add(self.allowance / 2);
                    self.restart_at = self.walk.failures.saturating_add(self.allowance);
                    self.found = 0;
                }
            }
        }
        Ok(Some(wanted.clone()))
    }
}

impl Drop for Seeker {
    fn drop(&mut self) {
        self.settings.record(&self.engine.stats());
    }
}

impl Job<'_> {
    /// The count, or the positive `limit` if that is less.
    pub(crate) fn count_up_to(
        &mut self,
        limit: &Count,
        mut seeker: Option<Seeker>,
    ) -> Result<Count> {
        let (mut product, mut found) = (Count::ONE, None);
        let request = Request { is_patient: false, ..Request::MAIN };
        self.for_each_component(self.components(), &request, |job, component, settings| {
            // Once the earlier components have enough, one solution shows that the others have some.
            let wanted = if product == *limit { &Count::ONE } else { limit };
            let mut slices = Slices::new(&component);
            let (mut nanos, mut sum) = (slices.first(settings.costs.overhead), Count::ZERO);
            while !slices.waiting.is_empty() && sum.clone() * &product < *limit {
                if let Some(seeker) = &mut seeker
                    && let Some(count) = seeker.seek(wanted, nanos * SEEKING_SHARE)?
                {
                    found = Some(if count == *wanted { limit.clone() } else { count });
                    return Ok(ControlFlow::Break(()));
                }
                let slice = slices.take(&mut job.engine, &component, nanos);
                sum += job.total(&component, &slice, &settings.quiet())?.count();
                nanos *= GROWTH;
            }
            product = (sum * &product).min(limit.clone());
            Ok(if product.is_zero() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(found.unwrap_or(product))
    }
}

/// The part of a component's count that is still to do.
struct Slices {
    /// Each task with its share of the component's plain enumeration.
    waiting: Vec<(Task, f64)>,
    /// The nanoseconds of the whole count.
    nanos: f64,
    is_divisible: bool,
    rng: fastrand::Rng,
}

impl Slices {
    fn new(component: &Component) -> Self {
        let Workload { tasks, share, .. } = &component.workload;
        let is_divisible =
            matches!(component.plan.parts(), Parts::Apart(_)) && component.known.is_none();
        let rng = fastrand::Rng::with_seed(0);
        let mut slices =
            Self { waiting: Vec::new(), nanos: component.cost * share, is_divisible, rng };
        // A count that a trial has finished may have no task, and must still be read.
        slices.add(
            if component.known.is_some() { vec![Task::whole()] } else { tasks.clone() },
            *share,
        );
        slices
    }

    fn add(&mut self, mut tasks: Vec<Task>, share: f64) {
        self.rng.shuffle(&mut tasks);
        let each = share / tasks.len() as f64;
        self.waiting.extend(tasks.into_iter().map(|task| (task, each)));
    }

    /// The nanoseconds of the first slice.
    fn first(&self, overhead: f64) -> f64 {
        let least = (SLICE_NANOS * overhead).max(self.nanos * LEAST_SLICE);
        if self.is_divisible { least.min(self.nanos) } else { self.nanos }
    }

    /// Tasks for about `nanos`, or all of them if the method gains nothing by doing fewer.
    fn take(&mut self, engine: &mut Engine, component: &Component, nanos: f64) -> Workload {
        let mut slice = Workload { tasks: Vec::new(), share: 0.0, group_size: None };
        while !(self.is_divisible && component.cost * slice.share > nanos)
            && let Some((task, share)) = self.waiting.pop()
        {
            if self.is_divisible && component.cost * share > nanos {
                let choose = |state: &Engine| component.choose(state, &mut 0);
                let parts = divide(engine, component.graph(), vec![task.clone()], PARTS, 1, choose);
                if parts.len() != 1 {
                    self.add(parts, share);
                    continue;
                }
            }
            slice.tasks.push(task);
            slice.share += share;
        }
        slice
    }
}
