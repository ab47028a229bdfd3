//! A model as a sum of alternatives, each with its solver.
//!
//! A Prolog goal has one alternative for each way in which it succeeds, and any other MODEL has
//! just one. Their solutions are listed one after another and may repeat, so whatever a command
//! counts is the sum of what it counts in each. Variables of different alternatives correspond by
//! name, and one alternative may lack a name that another has.

use crate::failure::{Failure, Result};
use cp_core::{Count, Model, Solver};

pub(crate) struct Alternative<'m> {
    pub(crate) model: &'m Model,
    pub(crate) solver: Solver<'m>,
}

/// Each model with the solver that `solver` makes for it.
pub(crate) fn of<'m>(
    models: &'m [Model],
    solver: impl Fn(&'m Model) -> Result<Solver<'m>>,
) -> Result<Vec<Alternative<'m>>> {
    let alternative = |model| Ok(Alternative { model, solver: solver(model)? });
    models.iter().map(alternative).collect()
}

/// The only alternative, for `what` cannot work on a sum.
pub(crate) fn only<'a, 'm>(all: &'a [Alternative<'m>], what: &str) -> Result<&'a Alternative<'m>> {
    match all {
        [only] => Ok(only),
        _ => Err(Failure::Input(format!(
            "{what} needs one model, and this goal has {} alternatives, which `show` prints",
            all.len()
        ))),
    }
}

pub(crate) fn count(all: &[Alternative]) -> Result<Count> {
    all.iter().map(|alternative| Ok(alternative.solver.count()?)).sum()
}
