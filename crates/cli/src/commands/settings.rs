//! From options to a solver's settings.

use crate::args::{Common, Order, Solving};
use crate::failure::{Failure, Result};
use crate::session::Session;
use crate::source::Source;
use cp_core::{Alternatives, Model, Solver};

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
    /// A solver for each alternative, with these settings and then those of `configure`.
    pub(super) fn alternatives<'m>(
        &self,
        common: &Common,
        source: &'m Source,
        session: &Session,
        configure: impl Fn(Solver<'m>) -> Solver<'m>,
    ) -> Result<Alternatives<'m>> {
        let is_float = self.is_float(source);
        let solvers = source.models().iter().map(|model| self.apply(common.solver(model, session)));
        solvers.map(|solver| Ok(configure(solver?.float(is_float)))).collect()
    }

    pub(super) fn is_float(&self, source: &Source) -> bool {
        self.float || source.implies_float()
    }

    fn apply<'m>(&self, mut solver: Solver<'m>) -> Result<Solver<'m>> {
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
