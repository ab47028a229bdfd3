//! What is left of a model after propagation.

use crate::compile::Purpose;
use crate::{Result, Solver};

impl Solver<'_> {
    /// The residual goals as CLP(FD) text: the domains that propagation leaves, and the posted
    /// constraints that those domains do not entail. It is `false.` if propagation fails.
    ///
    /// The text has the model's solutions. Its format is stable, but how much is pruned may change
    /// between releases.
    pub fn propagated(&self) -> Result<String> {
        let stop = self.settings.stop();
        let Some(engine) = self.root(Purpose::SAMPLE, &stop)? else { return Ok("false.\n".into()) };
        let mut residual = crate::Model::clone(&self.model);
        for (variable, &view) in residual.variables.iter_mut().zip(engine.problem.views.iter()) {
            variable.domain = engine.store.domain(view);
        }
        let text = residual.residual_text(&stop);
        stop.result().map(|()| text)
    }
}
