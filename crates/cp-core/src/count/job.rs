//! One count from start to end: its components, its symmetry, and the run of each piece.

use super::Count;
use super::graph::components;
use super::piece::Piece;
use super::plan::Planner;
use super::run::run;
use super::tasks::Task;
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::solver::Settings;
use crate::store::VarId;
use crate::{Method, Model, Result, Solver, Stats, symmetry};
use std::sync::{Mutex, PoisonError};

pub(super) struct Job<'m> {
    model: &'m Model,
    /// At the root's fixpoint.
    pub(super) engine: Engine,
    pub(super) planner: Planner,
}

/// Tasks that add up to a piece's count, and the share of its plain enumeration that they take.
pub(super) struct Workload {
    pub(super) tasks: Vec<Task>,
    pub(super) share: f64,
}

impl Workload {
    pub(super) fn whole() -> Self {
        Self { tasks: vec![Task::whole()], share: 1.0 }
    }
}

impl<'m> Job<'m> {
    /// `None` if propagation alone shows that there is no solution.
    pub(super) fn new(
        solver: &Solver<'m>,
        purpose: Purpose,
        settings: Settings,
    ) -> Result<Option<Self>> {
        Planner::check(&settings)?;
        let stop = settings.stop();
        stop.check()?;
        let engine = Engine::new(solver.problem(purpose, &stop)?, &stop);
        stop.result()?;
        Ok(engine.ok().map(|engine| {
            let planner = Planner::new(solver.model, &engine, settings);
            Self { model: solver.model, engine, planner }
        }))
    }

    /// The free variables of each part that is counted on its own, largest first.
    pub(super) fn components(&self) -> Vec<Vec<VarId>> {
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

    pub(super) fn count(&mut self) -> Result<Count> {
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
    pub(super) fn count_minor(&mut self, components: Vec<Vec<VarId>>) -> Result<Count> {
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

    pub(super) fn plan_with_symmetry(&mut self, vars: Vec<VarId>) -> (Piece, Workload) {
        let (model, settings) = (self.model, &self.planner.settings);
        let mut symmetric = None;
        let piece = self.planner.plan(&mut self.engine, vars.clone(), |engine| {
            symmetric = symmetric_parts(model, engine, &vars, settings);
            symmetric.as_ref().map_or(1.0, |found| found.0.share)
        });
        // Restrictions all over the tree would cost the cache more than they save.
        match symmetric.filter(|_| !piece.is_cached() || settings.testing.eager) {
            Some((workload, stats)) => {
                settings.record(&stats);
                (piece, workload)
            }
            None => (piece, Workload::whole()),
        }
    }

    pub(super) fn symmetric_parts(&mut self, vars: &[VarId]) -> Option<(Workload, Stats)> {
        symmetric_parts(self.model, &mut self.engine, vars, &self.planner.settings)
    }

    pub(super) fn total(
        &mut self,
        piece: &Piece,
        workload: Workload,
        settings: &Settings,
    ) -> Result<Count> {
        let total = Mutex::new(Count::ZERO);
        let add = |_, count| *total.lock().unwrap_or_else(PoisonError::into_inner) += count;
        run(&mut self.engine, (piece, workload.share), workload.tasks, settings, &add);
        self.engine.store.stop.result()?;
        Ok(total.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        self.planner.settings.record_engine(&self.engine);
    }
}

/// One task for each class of symmetric subproblems, if those restrict only `vars`, which ascend.
fn symmetric_parts(
    model: &Model,
    engine: &mut Engine,
    vars: &[VarId],
    settings: &Settings,
) -> Option<(Workload, Stats)> {
    let split = settings.allows(Method::Symmetry).then(|| symmetry::split(model, engine))??;
    let parts = split.parts.into_iter().enumerate();
    let tasks: Vec<_> = parts.map(|(at, part)| Task::new(engine, &part.0, part.1, at)).collect();
    let is_inside = |var: VarId| engine.store.is_fixed(var) || vars.binary_search(&var).is_ok();
    let stats = Stats { symmetries: Some(split.group_size), ..Stats::of(Method::Symmetry) };
    let share = 1.0 / split.group_size as f64;
    let suits = tasks.iter().flat_map(Task::vars).all(is_inside);
    suits.then_some((Workload { tasks, share }, stats))
}
