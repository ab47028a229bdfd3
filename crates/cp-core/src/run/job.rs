//! One count from start to end: its components, its symmetry, and the run of each component.

use super::threads::run;
use crate::base::Settings;
use crate::engine::Engine;
use crate::planner::{Component, Planner, Request};
use crate::store::VarId;
use crate::structure::graph::components;
use crate::{Count, Method, Model, Result, Stats};
use std::sync::{Mutex, PoisonError};

pub(crate) struct Job<'m> {
    pub(crate) model: &'m Model,
    /// At the root's fixpoint.
    pub(crate) engine: Engine,
    pub(crate) planner: Planner,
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
        let component = self.plan_with_symmetry(main, Request::MAIN);
        let settings = self.planner.settings.clone();
        Ok(rest * self.total(&component, &settings)?)
    }

    /// The product of these components, counted without symmetry or reports of progress.
    pub(crate) fn count_minor(&mut self, components: Vec<Vec<VarId>>) -> Result<Count> {
        let settings = self.planner.settings.quiet();
        let mut factors = Vec::new();
        for vars in components.into_iter().rev() {
            let component = self.planner.plan(&mut self.engine, vars, Request::MINOR);
            factors.push(self.total(&component, &settings)?);
            if factors.last().is_some_and(Count::is_zero) {
                return Ok(Count::ZERO);
            }
        }
        Ok(Count::product_of(factors))
    }

    pub(crate) fn plan_with_symmetry(&mut self, vars: Vec<VarId>, request: Request) -> Component {
        let request = Request { symmetry: Some((self.model, &vars)), ..request };
        self.planner.plan(&mut self.engine, vars.clone(), request)
    }

    pub(crate) fn total(&mut self, component: &Component, settings: &Settings) -> Result<Count> {
        if let Some(count) = &component.known {
            self.engine.store.stop.result()?;
            settings.progress.iter().for_each(|report| report(1.0));
            return Ok(count.clone());
        }
        let total = Mutex::new(Count::ZERO);
        let add = |_, count| *total.lock().unwrap_or_else(PoisonError::into_inner) += count;
        run(
            &mut self.engine,
            (component, component.workload.share),
            component.workload.tasks.clone(),
            settings,
            &add,
        );
        self.engine.store.stop.result()?;
        Ok(total.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        self.planner.settings.record(&self.engine.stats());
    }
}
