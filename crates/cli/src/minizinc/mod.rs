//! Working with MiniZinc in both directions: as its solver, and with it as our compiler.

mod compiler;
mod counted;
mod decoder;
mod flatten;
mod flattening;
mod install;
mod library;
mod optional;
pub(crate) mod solver;
mod sources;
mod statistic;
mod syntax;

pub(crate) use compiler::version;
pub(crate) use decoder::{Assignments, Decoder};
pub(crate) use flatten::{Flattened, Request, flatten};
pub(crate) use flattening::Flattening;
pub(crate) use install::install;
pub(crate) use statistic::statistic;

use crate::failure::Failure;
use crate::output::cause;
use cp_formats::child::no_scratch_space;
use std::io;
use std::process::Command;

fn minizinc() -> Command {
    Command::new("minizinc")
}

/// Why [`minizinc`] could not be started.
fn cannot_start(error: io::Error) -> Failure {
    if error.kind() != io::ErrorKind::NotFound {
        return Failure::Other(format!("cannot run minizinc: {}", cause(&error)));
    }
    let advice = "a .mzn model needs the `minizinc` program, which is not on the PATH. Install it \
        with `apt install minizinc`, `brew install minizinc` or from https://www.minizinc.org. \
        FlatZinc (.fzn) files work without it.";
    Failure::Input(advice.into())
}
