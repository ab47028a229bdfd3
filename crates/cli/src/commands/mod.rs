//! The commands, one family a file.

mod ahead;
mod by;
mod checkpoint;
mod count;
mod figures;
mod inspect;
mod install;
mod listing;
mod marginals;
mod mcc;
mod mean;
mod merge;
mod optimise;
mod searching;
mod settings;
mod solve;
mod stats;
mod terms;
mod tree;

use crate::args::{self, Command, Minizinc};
use crate::failure::Result;
use crate::output;
use crate::session::Session;

pub(crate) fn run(command: &Command, session: &Session) -> Result<()> {
    match command {
        Command::Count(options) => count::count(options, session),
        Command::Marginals(options) => marginals::marginals(options, session),
        Command::Mean(options) => mean::mean(options, session),
        Command::Solve(options) => solve::solve(options, session),
        Command::Sample(options) => solve::sample(options, session),
        Command::Show(options) => inspect::show(options, session),
        Command::Why(options) => inspect::why(options, session),
        Command::Tree(options) => tree::tree(options, session),
        Command::Merge(options) => merge::merge(options, session),
        Command::Minizinc(Minizinc::Install { dir }) => install::install(dir.as_deref()),
        Command::Completions { shell } => output::conclude(&args::completions(*shell)),
    }
}
