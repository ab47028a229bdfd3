//! Every public operation on a model, and the settings that they share.

mod alternatives;
mod assumptions;
mod classes;
mod compiled;
mod count;
#[cfg(test)]
pub(crate) mod count_tests;
mod determines;
mod distribution;
#[cfg(test)]
mod graph_tests;
mod job;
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
mod subtrees;
mod sums;
mod tree;
mod units;
#[cfg(test)]
mod weight_tests;
mod weights;
mod why;

pub use alternatives::{Alternatives, NamedMarginals};
pub use marginals::Marginals;
pub use sample::Samples;
pub use solutions::Solutions;
pub use tree::{Decision, NodeKind, Outlook, Tree, TreeNode, TreeOptions};
pub use why::{Conflict, Group};

use crate::base::{Settings, Stop, locked};
use crate::compile::Purpose;
use crate::engine::{Engine, Problem};
use crate::{Cancel, Domain, Failed, Labeling, Method, Model, Result, Simd, Stats, Strategy, Var};
use compiled::Compiled;
use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Counts, lists, optimises or samples the solutions of a model. [`Model::solver`] makes one.
///
/// Threads, instructions, memory and methods never change a count or the order of solutions.
///
/// A clone is cheap: it shares the compiled model and the statistics, and has its own settings.
#[must_use]
#[derive(Clone)]
pub struct Solver<'m> {
    pub(crate) model: Arc<Compiled<'m>>,
    pub(crate) settings: Settings,
    /// The model is this one with some counted variables restricted, so the two share its work.
    base: Arc<Compiled<'m>>,
    restrictions: Vec<(Var, Domain)>,
}

impl Model {
    /// A solver with the default settings.
    pub fn solver(&self) -> Solver<'_> {
        Solver::with(self, Settings::default())
    }

    /// As [`Model::solver`], but the solver owns the model.
    pub fn into_solver(self) -> Solver<'static> {
        Solver::of(Cow::Owned(self), Settings::default())
    }
}

impl<'m> Solver<'m> {
    /// A solver that shares its limits and statistics with the one that `settings` came from.
    pub(crate) fn with(model: &'m Model, settings: Settings) -> Self {
        Self::of(Cow::Borrowed(model), settings)
    }

    fn of(model: Cow<'m, Model>, settings: Settings) -> Self {
        let model = Arc::new(Compiled::new(model));
        Self { base: model.clone(), model, settings, restrictions: Vec::new() }
    }

    /// The model whose solutions it counts, with any assumptions.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Whether it takes only the [optimal](Solver::optimal) solutions.
    pub fn is_optimal(&self) -> bool {
        self.settings.optimal
    }

    /// Stops whatever is running, as the handle given to [`Solver::cancel_with`] does.
    pub fn cancel(&self) {
        self.settings.cancel.cancel();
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

    /// The bytes allowed for layers, tables and waiting nodes, within the limits of the process and
    /// of its container. The default is a third of the machine's memory, or half of what is free.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.settings.memory = bytes.min(*crate::base::memory::LIMIT);
        self
    }

    /// Overrides the model's labeling options with those that are set here.
    pub fn labeling(mut self, labeling: Labeling) -> Self {
        self.settings.labeling = labeling;
        self
    }

    /// Optimises by branch and bound alone, in this order of nodes. By default it is depth first,
    /// and races the counting methods.
    pub fn strategy(mut self, strategy: Strategy) -> Self {
        self.settings.strategy = Some(strategy);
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

    /// Computes the answers that are [`Fraction`](crate::Fraction)s in floating point, which is
    /// quicker. They are then right to about 12 digits, at any exponent.
    pub fn float(mut self, float: bool) -> Self {
        self.settings.float = float;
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
        locked(&self.settings.stats).clone()
    }

    /// The compiled model, made once for each purpose.
    pub(crate) fn problem(&self, purpose: Purpose, stop: &Stop) -> Result<Arc<Problem>> {
        self.model.problem(purpose, stop)
    }

    /// An engine at the root's fixpoint. `None` if propagation shows that there is no solution.
    fn root(&self, purpose: Purpose, stop: &Stop) -> Result<Option<Engine>> {
        match Engine::new(self.problem(purpose, stop)?, stop) {
            Ok(engine) => Ok(Some(engine)),
            Err(Failed) => stop.result().map(|()| None),
        }
    }

    /// A solver of another model that shares this one's limits, and takes every solution as it is.
    pub(crate) fn plainly<'o>(&self, model: &'o Model) -> Solver<'o> {
        Solver::with(model, self.settings.clone()).unique(false).optimal(false)
    }
}
