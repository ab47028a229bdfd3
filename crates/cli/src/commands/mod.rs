//! The commands, one family a file.

mod by;
mod checkpoint;
mod count;
mod inspect;
mod listing;
mod marginals;
mod merge;
mod searching;
mod settings;
mod solve;
mod stats;

use crate::args::{self, Command, Minizinc};
use crate::failure::Result;
use crate::session::Session;
use crate::{minizinc, output};
use std::path::Path;

pub(crate) fn run(command: &Command, session: &Session) -> Result<()> {
    match command {
        Command::Count(options) => count::count(options, session),
        Command::Marginals(options) => marginals::marginals(options, session),
        Command::Solve(options) => solve::solve(options, session),
        Command::Sample(options) => solve::sample(options, session),
        Command::Show(options) => inspect::show(options, session),
        Command::Why(options) => inspect::why(options, session),
        Command::Tree(options) => inspect::tree(options, session),
        Command::Merge(options) => merge::merge(options),
        Command::Minizinc(Minizinc::Install { dir }) => install(dir.as_deref()),
        Command::Completions { shell } => output::conclude(&args::completions(*shell)),
    }
}

fn install(folder: Option<&Path>) -> Result<()> {
    let configuration = minizinc::install(folder)?;
    let condition = match folder {
        Some(folder) => format!("With {} in MZN_SOLVER_PATH, run", folder.display()),
        None => "Run".into(),
    };
    output::note(format_args!(
        "Wrote {}\n{condition}: minizinc --solver tallyfd MODEL.mzn",
        configuration.display()
    ));
    Ok(())
}
