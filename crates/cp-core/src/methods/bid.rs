//! What the planner asks of a method: a bid for a question, trials of that bid, and workers.

use crate::algebra::{Answer, Question};
use crate::base::Settings;
use crate::circuit::Circuit;
use crate::engine::Engine;
use crate::store::VarId;
use crate::structure::branching::{Priorities, is_tied};
use crate::structure::graph::ConstraintGraph;
use crate::structure::tasks::{Task, Workload};
use crate::symmetry::Symmetries;
use crate::{Count, Stats};
use fastrand::Rng;

/// A question about one component, and what a bidder for it is up against. Times are nanoseconds.
pub(crate) struct Context<'a> {
    /// At the component's fixpoint. A method leaves it so.
    pub(crate) engine: &'a mut Engine,
    pub(crate) graph: &'a ConstraintGraph,
    pub(crate) question: &'a Question,
    pub(crate) priorities: &'a Priorities,
    pub(crate) settings: &'a Settings,
    /// Those that keep the question's weights and scores, once they have been sought.
    pub(crate) symmetries: Option<&'a Symmetries>,
    /// What a method with [`Parts::Apart`] would run, and the share of a whole enumeration that is.
    pub(crate) workload: &'a Workload,
    pub(crate) share: f64,
    /// Planning is weighed against this share of the run, since each shard of a run repeats it.
    pub(crate) planned_share: f64,
    /// The time that the best other bid needs, and the best other firm one.
    pub(crate) rival: f64,
    pub(crate) firm_rival: f64,
    /// The time that making a bid may take now.
    pub(crate) allowance: f64,
    /// The bytes that a trial may fill. Only the leader has the whole budget, since all keep their tables.
    pub(crate) trial_memory: usize,
}

impl Context<'_> {
    /// Defers a bid whose making takes `price`, unless that is allowed. The bid is worth making if
    /// its price is at most `worth` times the time of the best other one.
    pub(crate) fn afford(&self, price: f64, worth: f64) -> Result<(), Refusal> {
        if price * self.settings.costs.overhead <= self.allowance {
            return Ok(());
        }
        Err(self.defer(price * self.settings.costs.overhead, worth))
    }

    pub(crate) fn defer(&self, price: f64, worth: f64) -> Refusal {
        Refusal::Deferred { price, rival: price / worth / self.planned_share }
    }

    /// The time for planning that is `worth` times that of the best other bid.
    pub(crate) fn budget(&self, worth: f64) -> f64 {
        self.rival * self.planned_share * worth / self.settings.costs.overhead
    }
}

/// It is first asked with no allowance, and must then name its price at once.
pub(crate) type Bidder = fn(&mut Context) -> Result<Bid, Refusal>;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Refusal {
    /// The method cannot answer, or is of no use, for this reason.
    Unsuited(&'static str),
    /// Making a bid takes about `price`, and is not worth that unless the best other needs `rival`.
    Deferred { price: f64, rival: f64 },
}

impl From<&'static str> for Refusal {
    fn from(reason: &'static str) -> Self {
        Self::Unsuited(reason)
    }
}

/// The reason of a method that cannot weigh or score solutions, or tell them apart.
pub(crate) const ONLY_COUNTS: &str = "it only counts, and weighs every solution alike";

pub(crate) struct Bid {
    pub(crate) plan: Box<dyn Plan>,
    pub(crate) forecast: Forecast,
    /// The nanoseconds of [`Plan::prepare`], which no symmetry and no shard makes shorter.
    pub(crate) setup: f64,
}

impl Bid {
    pub(crate) fn new(plan: impl Plan + 'static, forecast: Forecast) -> Self {
        Self { plan: Box::new(plan), forecast, setup: 0.0 }
    }
}

/// What is known of a run. Times are the nanoseconds that the whole component still needs.
pub(crate) enum Forecast {
    /// A bound, or an estimate that a trial would not improve.
    Firm(f64),
    /// It may be far off, so it is worth a trial.
    Rough(f64),
    /// A trial has answered.
    Finished(Answer),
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

/// What a plan is run with: the graph and the question that it was made for.
#[derive(Clone, Copy)]
pub(crate) struct Work<'a> {
    pub(crate) graph: &'a ConstraintGraph,
    pub(crate) question: &'a Question,
    pub(crate) settings: &'a Settings,
    /// The nanoseconds after which a worker may report an overrun.
    pub(crate) limit: f64,
}

/// A method's way to answer one question. For a total it serves every state at or below the planned
/// one, and so it does for marginals if its parts are apart.
pub(crate) trait Plan: Send + Sync {
    fn parts(&self) -> Parts;

    /// The order in which to divide the top of its tree.
    fn order(&self) -> &[VarId];

    /// The variable by which to divide the engine's state, unless that is a leaf. `cursor` starts
    /// at zero and saves time on the way down one path.
    fn choose(&self, _: &ConstraintGraph, engine: &Engine, cursor: &mut usize) -> Option<VarId> {
        let suits = |&var: &VarId| !engine.problem.is_witness(var) && is_tied(engine, var);
        *cursor += self.order()[*cursor..].iter().position(suits)?;
        Some(self.order()[*cursor])
    }

    /// Works for about `nanos` more. Only a plan with a rough forecast is asked.
    fn trial(&mut self, _: &mut Context, _nanos: f64) -> Result<Forecast, &'static str> {
        Err("it has no trial")
    }

    /// What its trials have done, for a run that is stopped while it leads.
    fn stats_so_far(&self) -> Stats {
        Stats::default()
    }

    /// Once chosen, does what was too dear for a bid. Gives its new time, if it has one.
    fn prepare(&mut self, _: &mut Context) -> Result<Option<f64>, &'static str> {
        Ok(None)
    }

    /// One thread's means of answering.
    fn worker<'p>(&'p self, work: Work<'p>) -> Box<dyn Worker + 'p>;

    /// The weighted count of all `tasks`, if it has a better way than counting each. It then sees to
    /// threads and progress itself.
    fn count_all(&self, _: &mut Engine, _tasks: &[Task], _: &Settings) -> Option<Count> {
        None
    }

    /// The only variables that symmetry should restrict, if it gains nothing from the others.
    fn symmetric_vars(&self) -> Option<Vec<VarId>> {
        None
    }

    /// The nanoseconds of trials for which its rough forecasts may be far too low.
    fn probation(&self) -> f64 {
        0.0
    }

    /// Whether a long total takes it less work modulo a short [number](Settings::modulus).
    fn gains_by_modulus(&self) -> bool {
        false
    }

    /// A quick guess at the count, if it has a better one than random subtrees give.
    fn estimate(&self, _: &Engine, _: &mut Rng) -> Option<f64> {
        None
    }

    /// Once it has answered a question for samples: restricts the planned state to one, and says
    /// whether that worked.
    fn draw(&mut self, _: &Settings, _: &mut Engine, _: &mut Rng) -> bool {
        false
    }

    /// Once it has answered a question for a circuit: that, unless there is no solution.
    fn take_circuit(&mut self) -> Option<Circuit> {
        None
    }
}

/// Why a worker gave no answer.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Unfinished {
    /// It reached its limit, and expects to need so many nanoseconds more.
    Overran(f64),
    Refused(&'static str),
}

pub(crate) trait Worker {
    /// The answer for all the graph's variables in the engine's state, which is the planned one or
    /// lies below it. It means nothing if the run was stopped.
    fn answer(&mut self, engine: &mut Engine) -> Result<Answer, Unfinished>;

    /// What it has done since it was made.
    fn stats(&self) -> Stats;
}
