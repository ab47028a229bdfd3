//! Every public operation on a model, and the settings that they share.

mod classes;
mod count;
#[cfg(test)]
pub(crate) mod count_tests;
mod estimate;
#[cfg(test)]
mod graph_tests;
mod marginals;
mod optimize;
mod propagated;
#[cfg(test)]
mod question_tests;
mod sample;
#[cfg(test)]
mod search_tests;
mod solutions;
mod statistic;
mod tree;
mod units;
mod why;

pub use estimate::Estimate;
pub use marginals::Marginals;
pub use sample::Samples;
pub use solutions::Solutions;
pub use tree::{Decision, NodeKind, Outlook, Tree, TreeNode, TreeOptions};
pub use units::WorkUnit;
pub use why::Conflict;

use crate::base::{Settings, Stop};
use crate::compile::{Purpose, compile};
use crate::engine::Problem;
use crate::{Cancel, Constraint, Labeling, Method, Model, Result, Simd, Stats, Strategy};
use std::borrow::Cow;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Counts, lists, optimises or samples the solutions of a model. [`Model::solver`] makes one.
///
/// Threads, instructions, memory and methods never change a count or the order of solutions.
#[must_use]
pub struct Solver<'m> {
    pub(crate) model: Cow<'m, Model>,
    pub(crate) settings: Settings,
    compiled: Mutex<Vec<(Purpose, Arc<Problem>)>>,
}

impl Model {
    /// A solver with the default settings.
    pub fn solver(&self) -> Solver<'_> {
        Solver::with(self, Settings::default())
    }
}

impl<'m> Solver<'m> {
    /// A solver that shares its limits and statistics with the one that `settings` came from.
    pub(crate) fn with(model: &'m Model, settings: Settings) -> Self {
        Self { model: Cow::Borrowed(model), settings, compiled: Mutex::default() }
    }

    /// Answers every question as if these constraints had been posted too. The model is unchanged.
    pub fn assuming(mut self, constraints: impl IntoIterator<Item: Into<Constraint>>) -> Self {
        self.model.to_mut().post_all(constraints);
        Self { compiled: Mutex::default(), ..self }
    }

    /// Counts on this many threads, at least one. The default is every core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.settings.threads = threads.max(1);
        self
    }

    /// Uses these instructions. Counting refuses a level that the processor lacks.
    pub fn simd(mut self, simd: Simd) -> Self {
        self.settings.simd = Some(simd);
        self
    }

    /// Switches a counting method off.
    pub fn without(mut self, method: Method) -> Self {
        self.settings.without.push(method);
        self
    }

    /// Counts by this method alone, or fails with the reason why it cannot. Symmetry and components
    /// still help it, unless they are switched off.
    pub fn only(mut self, method: Method) -> Self {
        self.settings.only = Some(method);
        self
    }

    /// The bytes allowed for the cache, the join's lists and waiting nodes. The default is 768 MiB.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.settings.memory = bytes;
        self
    }

    /// Overrides the model's labeling options with those that are set here.
    pub fn labeling(mut self, labeling: Labeling) -> Self {
        self.settings.labeling = labeling;
        self
    }

    /// The node order of branch and bound. The default is depth first.
    pub fn strategy(mut self, strategy: Strategy) -> Self {
        self.settings.strategy = strategy;
        self
    }

    /// The seed of samples, estimates and random value orders. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// Lets the search start over now and then, where that cannot lose or repeat a solution.
    pub fn restarts(mut self, restarts: bool) -> Self {
        self.settings.restarts = restarts;
        self
    }

    /// Counts and lists classes under the declared symmetries that the instance keeps.
    pub fn unique(mut self, unique: bool) -> Self {
        self.settings.unique = unique;
        self
    }

    /// Counts, lists and samples only the optimal solutions.
    pub fn optimal(mut self, optimal: bool) -> Self {
        self.settings.optimal = optimal;
        self
    }

    /// Stops whatever is running when `limit` has passed, counted from this call.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.settings.deadline = Instant::now().checked_add(limit);
        self
    }

    /// Stops whatever is running when `cancel` is used.
    pub fn cancel_with(mut self, cancel: &Cancel) -> Self {
        self.settings.cancel = cancel.clone();
        self
    }

    /// While counting, calls `report` with the estimated share of the work done, from 0 to 1.
    pub fn on_progress(mut self, report: impl Fn(f64) + Send + Sync + 'static) -> Self {
        self.settings.progress = Some(Arc::new(report));
        self
    }

    /// What this solver has done so far.
    pub fn stats(&self) -> Stats {
        self.settings.stats.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The compiled model, made once for each purpose.
    pub(crate) fn problem(&self, purpose: Purpose, stop: &Stop) -> Result<Arc<Problem>> {
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, problem)) = compiled.iter().find(|known| known.0 == purpose) {
            return Ok(problem.clone());
        }
        let problem = Arc::new(compile(&self.model, purpose, stop)?);
        stop.result()?;
        compiled.push((purpose, problem.clone()));
        Ok(problem)
    }
}
