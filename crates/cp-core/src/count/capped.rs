//! A count that may stop at a limit.
//!
//! A search for solutions takes turns with the count, and gets a fixed share of the time. The count
//! goes task by task where its method allows, so either may be the first to reach the limit.

use super::costs::{FOUND_SOLUTION_NANOS, SEEKING_SHARE, SLICE_NANOS, STEP_NANOS};
use super::job::Job;
use super::method::Parts;
use super::plan::Request;
use super::tasks::{Workload, divide};
use crate::base::Settings;
use crate::engine::{Engine, Role};
use crate::search::{Brancher, Halving, Progress, Stage, Walk};
use crate::store::View;
use crate::{Count, Result, ValueOrder};

const MOST_SLICES: usize = 1 << 14;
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
        let (settings, mut product) = (self.planner.settings.quiet(), Count::ONE);
        for (place, vars) in self.components().into_iter().enumerate().rev() {
            let mut piece = match place {
                0 => self.plan_with_symmetry(vars, Request { is_patient: false, ..Request::MAIN }),
                _ => self.planner.plan(&mut self.engine, vars, Request::MINOR),
            };
            // Once the earlier pieces have enough, one solution shows that the others have some.
            let wanted = if product == *limit { &Count::ONE } else { limit };
            let mut seek = |nanos: f64| -> Result<Option<Count>> {
                let Some(seeker) = &mut seeker else { return Ok(None) };
                let found = seeker.seek(wanted, nanos * SEEKING_SHARE)?;
                Ok(found.map(|found| if found == *wanted { limit.clone() } else { found }))
            };
            let Workload { tasks, share, .. } = piece.workload.clone();
            let nanos = piece.cost * share;
            let is_sliced = matches!(piece.plan.parts(), Parts::Apart(_)) && piece.known.is_none();
            let slices = nanos / (SLICE_NANOS * settings.testing.fixed_costs);
            let slices = if is_sliced { (slices as usize).clamp(1, MOST_SLICES) } else { 1 };
            if let Some(answer) = seek(nanos / slices as f64)? {
                return Ok(answer);
            }
            let choose = |state: &Engine| piece.choose(state, &mut 0);
            let mut tasks = divide(&mut self.engine, &piece.graph, tasks, slices, choose);
            self.engine.store.stop.result()?;
            fastrand::Rng::with_seed(0).shuffle(&mut tasks);
            let (all, mut sum) = (tasks.len(), Count::ZERO);
            let mut batch = if slices > 1 { all.div_ceil(slices) } else { all };
            while !tasks.is_empty() {
                piece.workload.tasks = tasks.split_off(tasks.len().saturating_sub(batch));
                piece.workload.share = share * piece.workload.tasks.len() as f64 / all as f64;
                sum += self.total(&piece, &settings)?;
                if tasks.is_empty() || sum.clone() * &product >= *limit {
                    break;
                }
                batch += batch.div_ceil(4);
                if let Some(answer) = seek(nanos * batch.min(tasks.len()) as f64 / all as f64)? {
                    return Ok(answer);
                }
            }
            product = (product * sum).min(limit.clone());
            if product.is_zero() {
                break;
            }
        }
        Ok(product)
    }
}
