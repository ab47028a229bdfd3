//! What the planner asks of a counting method: a bid, trials of it, and workers.

use crate::base::costs::BIDDING_SHARE;
use crate::base::{Settings, Stop};
use crate::engine::Engine;
use crate::store::VarId;
use crate::structure::branching::{Priorities, is_loose};
use crate::structure::graph::ConstraintGraph;
use crate::structure::tasks::{Task, Workload};
use crate::symmetry::Symmetries;
use crate::{Count, Method, Simd, Stats};
use fastrand::Rng;
use std::collections::BTreeMap;

/// A component to be counted, and what its bidders are up against.
pub(crate) struct Context<'a> {
    /// At the component's fixpoint. A method leaves it so.
    pub(crate) engine: &'a mut Engine,
    pub(crate) graph: &'a ConstraintGraph,
    pub(crate) priorities: &'a Priorities,
    pub(crate) settings: &'a Settings,
    /// The instructions that vector code uses, and those that its bids assume.
    pub(crate) simd: Simd,
    pub(crate) assumed_simd: Simd,
    /// Once they have been sought.
    pub(crate) symmetries: Option<Symmetries>,
    /// What a method with [`Parts::Apart`] would have to count.
    pub(crate) workload: Workload,
    /// The share of the component that is to be counted.
    pub(crate) share: f64,
    /// The share of the time of that which planning is measured against.
    pub(crate) planned_share: f64,
    /// The best of the other methods, and the nanoseconds that it still needs.
    pub(crate) leader: Option<Method>,
    pub(crate) rival: f64,
}

impl Context<'_> {
    /// The share of the component that a method with [`Parts::Apart`] would count.
    pub(crate) fn share_apart(&self) -> f64 {
        self.share * self.workload.share
    }

    /// The nanoseconds that a bid may take to make.
    pub(crate) fn allowance(&self) -> f64 {
        self.rival * self.planned_share * BIDDING_SHARE / self.settings.testing.fixed_costs
    }
}

/// Makes a bid, or says why the method cannot or should not count this component.
pub(crate) type Bidder = fn(&mut Context) -> Result<Bid, &'static str>;

/// A method that gives this reason is asked again if the count turns out longer.
pub(crate) const TOO_SHORT: &str = "the count is too short to pay for its planning";
/// One that gives this is asked again if enumeration turns out feasible.
pub(crate) const TOO_LONG: &str = "so many variables look hopeless to enumerate";

pub(crate) struct Bid {
    pub(crate) plan: Box<dyn Plan>,
    pub(crate) forecast: Forecast,
}

impl Bid {
    pub(crate) fn new(plan: impl Plan + 'static, forecast: Forecast) -> Self {
        Self { plan: Box::new(plan), forecast }
    }
}

/// What is known of a count. Times are the nanoseconds that the whole component still needs.
pub(crate) enum Forecast {
    /// A bound, or an estimate that a trial would not improve.
    Firm(f64),
    /// It may be far off, so it is worth a trial.
    Rough(f64),
    /// A trial has counted the component.
    Finished(Count),
    /// A trial has shown that the method is of no use, for this reason.
    Lost(&'static str),
}

/// How a method takes to a component being divided by restricting its variables.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Parts {
    /// Their times add up to the whole's, so symmetry and shards pay. Each thread wants so many.
    Apart(usize),
    /// They share a table, so only those in one process add up. Each thread wants so many.
    Sharing(usize),
    /// Each takes about as long as the whole. The method sees to threads and progress itself.
    Repeating,
}

/// A method's way to count one component. It serves every state at or below the planned one.
pub(crate) trait Plan: Send + Sync {
    fn parts(&self) -> Parts;

    /// The order in which to divide the top of its tree.
    fn order(&self) -> &[VarId];

    /// The variable by which to divide the engine's state, unless that is a leaf. `cursor` starts
    /// at zero and saves time on the way down one path.
    fn choose(&self, _: &ConstraintGraph, engine: &Engine, cursor: &mut usize) -> Option<VarId> {
        let suits = |&var: &VarId| {
            !(engine.store.is_fixed(var) || engine.problem.is_witness(var) || is_loose(engine, var))
        };
        *cursor += self.order()[*cursor..].iter().position(suits)?;
        Some(self.order()[*cursor])
    }

    /// One thread's means of counting.
    fn worker<'p>(
        &'p self,
        graph: &'p ConstraintGraph,
        settings: &'p Settings,
    ) -> Box<dyn Worker + 'p>;

    /// The weighted sum of `tasks`, if it has a better way than counting each. It then sees to
    /// threads and progress itself.
    fn total(&self, _: &mut Engine, _tasks: &[Task], _: &Settings) -> Option<Count> {
        None
    }

    /// Counts for about `nanos` more. Only a plan with a rough forecast is asked.
    fn trial(&mut self, _: &mut Context, _nanos: f64) -> Forecast {
        Forecast::Lost("it has no trial")
    }

    /// Once chosen, improves itself for the `share` of its work that will be run. Gives its new time.
    fn tune(&mut self, _share: f64, _: &Stop) -> Option<f64> {
        None
    }

    /// The only variables that symmetry should restrict, if it gains nothing from the others.
    fn symmetric_vars(&self) -> Option<Vec<VarId>> {
        None
    }

    /// Fixes the counted variables of the planned state at random, each solution with the same
    /// chance, and says whether that worked. `None` if it has no better way than counting again.
    fn draw(
        &mut self,
        _: &ConstraintGraph,
        _: &Settings,
        _: &mut Engine,
        _: &mut Rng,
    ) -> Option<bool> {
        None
    }

    /// A quick guess at the count, if it has a better one than random subtrees give.
    fn estimate(&self, _: &Engine, _: &mut Rng) -> Option<f64> {
        None
    }

    /// Shows the values of the graph's variables in each solution of the engine's state. Those of
    /// witnesses mean nothing. `None`, with nothing shown, if it has no better way than search.
    fn list(&self, _: &ConstraintGraph, _: &Engine, _visit: &mut dyn FnMut(&[i64])) -> Option<()> {
        None
    }

    /// For each value of each counted variable of the graph, how many solutions of the engine's
    /// state have it, if any do. `None` if it has no better way than counting again. With
    /// [`Parts::Repeating`], the state is the planned one, here and for a distribution.
    fn marginals(
        &self,
        _: &ConstraintGraph,
        _: &Settings,
        _: &Engine,
    ) -> Option<BTreeMap<(VarId, i64), Count>> {
        None
    }

    /// For each total of those `terms` that are variables of the graph, how many solutions have
    /// it, if any do. `None` if it has no better way than counting again.
    fn distribution(
        &self,
        _: &ConstraintGraph,
        _: &Settings,
        _: &Engine,
        _terms: &[(i64, VarId)],
    ) -> Option<BTreeMap<i128, Count>> {
        None
    }
}

pub(crate) trait Worker {
    /// The count of the engine's state, which is the planned one with these variables restricted.
    /// It means nothing if the run was stopped.
    fn count(&mut self, engine: &mut Engine, restricted: &[VarId]) -> Count;

    /// What it has done since it was made.
    fn stats(&self) -> Stats;
}
