//! A Prolog program as a model, run by the `swipl` on the PATH.
//!
//! The Prolog files here run the goal and write each of its alternatives as CLP(FD) text.
//! `interpreter.pl` says how, and is the one to read first.

mod answers;
mod shown;
mod swipl;

pub(crate) use shown::Shown;

use crate::alternatives;
use crate::failure::{Failure, Result};
use crate::session::Session;
use crate::source::Purpose;
use cp_core::{Model, Solution};
use std::path::PathBuf;

/// What the command line asks of a program.
#[derive(Clone)]
pub(crate) struct Query {
    pub(crate) program: PathBuf,
    pub(crate) goal: String,
    /// The variable of the goal that `--for` sets, and its value.
    pub(crate) setting: Option<(String, i64)>,
    /// Whether only optimal solutions are wanted, and so only the alternatives that have them.
    pub(crate) optimal: bool,
}

/// The alternatives of a goal, in Prolog's order.
#[derive(Default)]
pub(crate) struct Program {
    pub(crate) models: Vec<Model>,
    /// For each model, the goal's variables.
    pub(crate) shown: Vec<Vec<Shown>>,
    /// Whether each objective is maximised. It is empty unless all alternatives agree on that.
    pub(crate) maximizes: Vec<bool>,
}

pub(crate) fn load(query: &Query, purpose: Purpose, session: &Session) -> Result<Program> {
    let text = swipl::run(query, purpose, session)?;
    let mut program = answers::read(&text, query, session)?;
    if program.models.is_empty() {
        let mut nothing = Model::new();
        nothing.post(false);
        program.models.push(nothing);
        program.shown.push(Vec::new());
    } else if query.optimal {
        program.keep_best(session)?;
    }
    Ok(program)
}

impl Program {
    /// A key by which better solutions come first, whichever alternatives they are of.
    pub(crate) fn rank(&self, solution: &Solution) -> Vec<i64> {
        let ranked = solution.objectives().iter().zip(&self.maximizes);
        ranked.map(|(&value, &maximize)| if maximize { !value } else { value }).collect()
    }

    fn keep_best(&mut self, session: &Session) -> Result<()> {
        if self.maximizes.is_empty() {
            return Err(Failure::Input(
                "--optimal needs the same min(E) and max(E) options in every alternative of the \
                 goal, in a labeling that nothing cuts or tests afterwards"
                    .into(),
            ));
        }
        if self.models.len() > 1 {
            let cancel = session.interrupt.cancel();
            let all =
                alternatives::of(&self.models, |model| Ok(model.solver().cancel_with(cancel)))?;
            let best = alternatives::best(&all, |solution| self.rank(solution))?;
            drop(all);
            self.models = best.iter().map(|&place| self.models[place].clone()).collect();
            self.shown = best.iter().map(|&place| self.shown[place].clone()).collect();
        }
        Ok(())
    }
}
