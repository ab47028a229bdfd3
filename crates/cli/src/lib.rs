//! The code behind the `tallyfd` and `fzn-tallyfd` commands. It is not a public API: programs
//! should use `tallyfd-core`, `tallyfd-formats` and `tallyfd-models`.
#![doc(hidden)]

mod args;
mod checkpoint;
mod commands;
mod draw;
mod failure;
mod input;
mod interrupt;
mod json;
mod minizinc;
mod output;
mod progress;
mod session;
mod source;
mod ticker;

pub use checkpoint::fuzz_log;

use session::Session;
use std::process::ExitCode;

/// Runs `tallyfd`.
pub fn main() -> ExitCode {
    let command = args::parse();
    match Session::start(command.time_limit()) {
        Ok(session) => session.exit(commands::run(&command, &session)),
        Err(failure) => failure::report(Err(failure)).into(),
    }
}

/// Runs `fzn-tallyfd`.
pub fn flatzinc_main() -> ! {
    minizinc::solver::main()
}
