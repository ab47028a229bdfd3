//! `--goal`: loading a Prolog program, and telling the user what its run has to say.

use crate::expressions;
use crate::failure::{Failure, Result};
use crate::loading::{Host, Purpose};
use cp_core::Alternatives;
use cp_formats::prolog::{self, Program, Warning};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

/// How long Prolog may take solutions one by one before the user is told why it does.
const PATIENCE: Duration = Duration::from_secs(2);

/// What the command line asks of a program.
#[derive(Clone)]
pub(crate) struct Query {
    pub(crate) program: PathBuf,
    pub(crate) goal: String,
    /// The variable of the goal that `--for` sets, and its value.
    pub(crate) setting: Option<(String, i64)>,
}

pub(crate) fn load(
    asked: &Query,
    assumptions: &[String],
    purpose: Purpose,
    host: &dyn Host,
) -> Result<Program> {
    let mut query = prolog::Query::new(&asked.program, &asked.goal)
        .enough(if assumptions.is_empty() { purpose.enough } else { usize::MAX })
        .keep_failure(purpose.explains)
        .cancel_with(host.cancel());
    if let Some((name, value)) = &asked.setting {
        query = query.set(name, *value);
    }
    if let Some(shared) = purpose.shared {
        query = query.runtime(&shared.prolog);
    }
    let (slow, mut is_explained) = (OnceLock::new(), false);
    let explain = || {
        if !is_explained && let Some(warning) = slow.get() {
            host.note(format!("warning: {warning}"));
            is_explained = true;
        }
    };
    let warn = |warning: &Warning| match warning {
        Warning::Slow(_) => drop(slow.set(warning.clone())),
        Warning::Failed => host.note(warning.to_string()),
        _ => host.note(format!("warning: {warning}")),
    };
    let loaded = cp_output::every(PATIENCE, explain, || query.load_with(warn));
    let mut program = loaded.inspect_err(|_| {
        host.advise(
            "Prolog was still running the goal. It takes the solutions of a labeling one by one \
             within findall, once or a condition, so give the goal that they call.",
        );
    })?;
    expressions::assume(program.models_mut(), assumptions)?;
    let has_answer = program.models().iter().any(|model| model.variables().len() > 0);
    if purpose.optimal && has_answer {
        keep_best(&mut program, host)?;
    }
    Ok(program)
}

fn keep_best(program: &mut Program, host: &dyn Host) -> Result<()> {
    if !program.has_objective() {
        return Err(Failure::Input(
            "--optimal needs the same min(E) and max(E) options in every alternative of the goal, \
             in a labeling that nothing cuts or tests afterwards"
                .into(),
        ));
    }
    if program.models().len() > 1 {
        let cancel = host.cancel();
        let solvers = program.models().iter().map(|model| model.solver().cancel_with(cancel));
        let best = Alternatives::from_iter(solvers).best()?;
        program.select(if best.is_empty() { &[0] } else { &best });
    }
    Ok(())
}
