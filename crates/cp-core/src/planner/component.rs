//! A component with the plan that won its race.

use super::race::Race;
use crate::Stats;
use crate::algebra::{Answer, Question};
use crate::base::Settings;
use crate::engine::Engine;
use crate::methods::bid::{Plan, Unfinished, Work, Worker};
use crate::methods::last_resort;
use crate::store::VarId;
use crate::structure::branching::Heuristic;
use crate::structure::graph::ConstraintGraph;
use crate::structure::tasks::Workload;
use crate::symmetry::Symmetries;
use std::sync::OnceLock;

/// A set of variables that no active constraint ties to others, and a question about it.
pub(crate) struct Component {
    /// It is kept, so that the plan can go back into it.
    pub(super) race: Race,
    /// The plan's place in the race.
    pub(crate) entry: usize,
    pub(crate) plan: Box<dyn Plan>,
    /// The nanoseconds that a whole run of the plan is expected to take, without symmetry.
    pub(crate) cost: f64,
    /// The nanoseconds that the question is expected to take.
    pub(crate) time: f64,
    /// The nanoseconds after which the plan goes back into the race.
    pub(crate) limit: f64,
    /// Whether that is likely to happen.
    pub(crate) is_rough: bool,
    /// The plan's answer, if a trial has found it.
    pub(crate) known: Option<Answer>,
    pub(crate) workload: Workload,
    /// Whether it writes `Stats::plan`.
    pub(super) is_reported: bool,
    /// For the states that the plan refuses.
    pub(super) fallback: OnceLock<Box<dyn Plan>>,
}

impl Component {
    pub(crate) fn graph(&self) -> &ConstraintGraph {
        &self.race.graph
    }

    /// What was asked of it.
    pub(crate) fn question(&self) -> &Question {
        &self.race.question
    }

    /// Whether the plan gives only totals, so that the rest takes counting again.
    pub(crate) fn recounts(&self) -> bool {
        self.race.entries[self.entry].recounts
    }

    /// What the plan answers.
    pub(crate) fn planned_question(&self) -> &Question {
        if self.recounts() { &self.race.total } else { &self.race.question }
    }

    /// About how many nanoseconds its race and its run have taken, once that has ended.
    pub(crate) fn spent(&self) -> f64 {
        self.time + self.race.entries.iter().map(|entry| entry.spent).sum::<f64>()
    }

    pub(crate) fn symmetries(&self) -> Option<&Symmetries> {
        self.race.symmetries.as_ref()
    }

    /// As [`Plan::choose`].
    pub(crate) fn choose(&self, engine: &Engine, cursor: &mut usize) -> Option<VarId> {
        self.plan.choose(self.graph(), engine, cursor)
    }

    fn work<'p>(&'p self, settings: &'p Settings, limit: f64) -> Work<'p> {
        Work { graph: self.graph(), question: self.planned_question(), settings, limit }
    }

    /// A worker that may report an overrun after `limit` nanoseconds, or refuse.
    pub(crate) fn worker<'p>(&'p self, settings: &'p Settings, limit: f64) -> Box<dyn Worker + 'p> {
        self.plan.worker(self.work(settings, limit))
    }

    /// A worker for totals that always answers.
    pub(crate) fn sure_worker<'p>(&'p self, settings: &'p Settings) -> SureWorker<'p> {
        SureWorker { component: self, settings, worker: self.worker(settings, f64::INFINITY) }
    }
}

pub(crate) struct SureWorker<'p> {
    component: &'p Component,
    settings: &'p Settings,
    worker: Box<dyn Worker + 'p>,
}

impl SureWorker<'_> {
    /// As [`Worker::answer`]. Plain search takes a state that the plan refuses.
    pub(crate) fn total(&mut self, engine: &mut Engine) -> Answer {
        let Self { component, settings, worker } = self;
        let searched = |engine: &mut Engine| {
            let plan = || last_resort(Heuristic::leftmost(component.graph()), None).plan;
            let work = component.work(settings, f64::INFINITY);
            component.fallback.get_or_init(plan).worker(work).answer(engine)
        };
        worker.answer(engine).or_else(|_| searched(engine)).unwrap_or_default()
    }
}

impl Worker for SureWorker<'_> {
    fn answer(&mut self, engine: &mut Engine) -> Result<Answer, Unfinished> {
        Ok(self.total(engine))
    }

    fn stats(&self) -> Stats {
        self.worker.stats()
    }
}
