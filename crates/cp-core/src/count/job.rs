//! One count from start to end: its components, its symmetry, and the run of each piece.

use super::graph::components;
use super::piece::{Piece, Plan};
use super::plan::Planner;
use super::run::run;
use super::tasks::Task;
use crate::base::Settings;
use crate::engine::Engine;
use crate::store::VarId;
use crate::symmetry::{Split, Symmetries};
use crate::{Count, Method, Model, Result, Stats};
use std::sync::{Mutex, PoisonError};

const MOST_SYMMETRIC_PARTS: usize = 2048;

pub(crate) struct Job<'m> {
    model: &'m Model,
    /// At the root's fixpoint.
    pub(crate) engine: Engine,
    pub(crate) planner: Planner,
}

/// Tasks that add up to a piece's count, and the share of its plain enumeration that they take.
#[derive(Clone)]
pub(crate) struct Workload {
    pub(crate) tasks: Vec<Task>,
    pub(crate) share: f64,
}

impl Workload {
    pub(crate) fn whole() -> Self {
        Self { tasks: vec![Task::whole()], share: 1.0 }
    }
}

impl<'m> Job<'m> {
    pub(crate) fn new(model: &'m Model, engine: Engine, settings: Settings) -> Self {
        let planner = Planner::new(model, &engine, settings);
        Self { model, engine, planner }
    }

    /// The free variables of each part that is counted on its own, largest first.
    pub(crate) fn components(&self) -> Vec<Vec<VarId>> {
        let (settings, store) = (&self.planner.settings, &self.engine.store);
        if !settings.allows(Method::Components) {
            return vec![store.variables().filter(|&var| !store.is_fixed(var)).collect()];
        }
        let components = components(&self.engine);
        if components.len() > 1 {
            settings.record(&Stats::of(Method::Components));
        }
        components
    }

    pub(crate) fn count(&mut self) -> Result<Count> {
        let mut components = self.components();
        let main = components.remove(0);
        let rest = self.count_minor(components)?;
        if rest.is_zero() {
            return Ok(rest);
        }
        let (piece, workload) = self.plan_with_symmetry(main);
        let settings = self.planner.settings.clone();
        Ok(rest * self.total(&piece, workload, &settings)?)
    }

    /// The product of these components, counted without symmetry or reports of progress.
    pub(crate) fn count_minor(&mut self, components: Vec<Vec<VarId>>) -> Result<Count> {
        let settings = self.planner.settings.quiet();
        let mut factors = Vec::new();
        for vars in components.into_iter().rev() {
            let piece = self.planner.plan(&mut self.engine, vars, |_| 1.0);
            factors.push(self.total(&piece, Workload::whole(), &settings)?);
            if factors.last().is_some_and(Count::is_zero) {
                return Ok(Count::ZERO);
            }
        }
        Ok(Count::product_of(factors))
    }

    pub(crate) fn plan_with_symmetry(&mut self, vars: Vec<VarId>) -> (Piece, Workload) {
        let (model, settings) = (self.model, &self.planner.settings);
        let (mut found, mut split) = (None, None);
        let piece = self.planner.plan(&mut self.engine, vars.clone(), |engine| {
            found = find_symmetries(model, engine, &vars, settings);
            split = found.as_ref().and_then(|found| found.split(MOST_SYMMETRIC_PARTS));
            split.as_ref().map_or(1.0, likely_share)
        });
        match (&piece.plan, found) {
            (_, None) => {}
            _ if piece.known.is_some() => split = None,
            // The cache would lose more by many parts, with keys of their own, than they save.
            (Plan::Cached(_), Some(found)) => split = found.split(1),
            (Plan::Join(join, _), Some(_)) => {
                if let Some(outer) = join.outer_vars() {
                    let found = find_symmetries(model, &self.engine, &outer, settings);
                    split = found.and_then(|found| found.split(MOST_SYMMETRIC_PARTS));
                }
            }
            _ => {}
        }
        (piece, split.map_or_else(Workload::whole, |split| self.workload(split)))
    }

    /// One task for each class of symmetric subproblems, which restrict only `vars`.
    pub(crate) fn symmetric_workload(&self, vars: &[VarId]) -> Workload {
        let found = find_symmetries(self.model, &self.engine, vars, &self.planner.settings);
        let split = found.and_then(|found| found.split(MOST_SYMMETRIC_PARTS));
        split.map_or_else(Workload::whole, |split| self.workload(split))
    }

    fn workload(&self, split: Split) -> Workload {
        let stats = Stats { symmetries: Some(split.group_size), ..Stats::of(Method::Symmetry) };
        self.planner.settings.record(&stats);
        let share = likely_share(&split);
        let tasks = split.parts.into_iter().map(|part| Task::new(&self.engine, &part.0, part.1, 0));
        Workload { tasks: tasks.collect(), share }
    }

    pub(crate) fn total(
        &mut self,
        piece: &Piece,
        workload: Workload,
        settings: &Settings,
    ) -> Result<Count> {
        if let Some(count) = &piece.known {
            return self.engine.store.stop.result().map(|()| count.clone());
        }
        let total = Mutex::new(Count::ZERO);
        let add = |_, count| *total.lock().unwrap_or_else(PoisonError::into_inner) += count;
        run(&mut self.engine, (piece, workload.share), workload.tasks, settings, &add);
        self.engine.store.stop.result()?;
        Ok(total.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        self.planner.settings.record(&self.engine.stats());
    }
}

/// A huge group seldom saves all that it promises, since the last levels of a search are cheap.
fn likely_share(split: &Split) -> f64 {
    split.share.max(split.share.sqrt() / 4.0)
}

fn find_symmetries(
    model: &Model,
    engine: &Engine,
    vars: &[VarId],
    settings: &Settings,
) -> Option<Symmetries> {
    settings.allows(Method::Symmetry).then(|| Symmetries::find(model, engine, Some(vars)))?
}
