//! What is left of a model after propagation.

use super::Printer;
use super::entailed::is_entailed;
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::{Result, Solver};

impl Solver<'_> {
    /// The residual goals as CLP(FD) text: the domains that propagation leaves, and the posted
    /// constraints that those domains do not entail. It is `false.` if propagation fails.
    ///
    /// The text has the model's solutions. Its format is stable, but how much is pruned may change
    /// between releases.
    pub fn propagated(&self) -> Result<String> {
        let stop = self.settings.stop();
        let problem = self.problem(Purpose::SAMPLE, &stop)?;
        let engine = Engine::new(problem.clone(), &stop);
        stop.result()?;
        let Ok(engine) = engine else { return Ok("false.\n".into()) };
        let mut residual = self.model.clone();
        for (variable, &view) in residual.variables.iter_mut().zip(problem.views.iter()) {
            variable.domain = engine.store.domain(view);
        }
        let mut values = vec![0; residual.variables.len()];
        let mut constraints = std::mem::take(&mut residual.constraints);
        constraints.retain(|posted| {
            !stop.poll()
                && !posted.redundant
                && !is_entailed(&residual, &posted.constraint, &mut values)
        });
        stop.result()?;
        residual.constraints = constraints;
        Ok(Printer { residual: true, ..Printer::new(&residual) }.whole_model())
    }
}
