//! From options to a solver's settings.

use crate::args::{Common, Order, Solving};
use crate::failure::{Failure, Result};
use crate::session::Session;
use cp_core::{Model, Solver};

impl Common {
    pub(super) fn solver<'m>(&self, model: &'m Model, session: &Session) -> Solver<'m> {
        let mut solver = model.solver().cancel_with(session.interrupt.cancel());
        if let Some(threads) = self.threads {
            solver = solver.threads(threads);
        }
        self.memory.into_iter().fold(solver, Solver::memory)
    }

    /// Refuses `--json` beside a `--format` that is not the default.
    pub(super) fn check_format(&self, is_default: bool) -> Result<()> {
        if self.json && !is_default {
            return Err(Failure::Input(
                "--json and --format ask for different things: give one".into(),
            ));
        }
        Ok(())
    }
}

impl Solving {
    pub(super) fn apply<'m>(&self, mut solver: Solver<'m>) -> Result<Solver<'m>> {
        if let Some(level) = self.simd.and_then(|choice| choice.level()) {
            if !level.is_available() {
                return Err(Failure::Input(format!("--simd {level}: this processor lacks it")));
            }
            solver = solver.simd(level);
        }
        let solver = self.without.iter().fold(solver, |solver, &method| solver.without(method));
        let solver = self.only.into_iter().fold(solver, Solver::only);
        Ok(solver.optimal(self.optimal))
    }
}

impl Order {
    pub(super) fn apply<'m>(&self, mut solver: Solver<'m>) -> Solver<'m> {
        if let Some(labeling) = self.labeling {
            solver = solver.labeling(labeling);
        }
        if let Some(strategy) = self.strategy {
            solver = solver.strategy(strategy);
        }
        solver.seed(self.seed.unwrap_or(0))
    }

    /// Refuses `--strategy` where no branch and bound will run, for want of `needed`.
    pub(super) fn check_strategy(&self, optimises: bool, needed: &str) -> Result<()> {
        if self.strategy.is_some() && !optimises {
            return Err(Failure::Input(format!(
                "--strategy orders branch and bound, so it needs {needed}"
            )));
        }
        Ok(())
    }
}
