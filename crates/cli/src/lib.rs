//! The code behind the `tallyfd` and `fzn-tallyfd` commands. It is not a public API: programs
//! should use `tallyfd-core`, `tallyfd-formats` and `tallyfd-models`.
#![doc(hidden)]

mod alternatives;
mod args;
mod commands;
mod failure;
mod fzn_solver;
mod input;
mod interrupt;
mod json;
mod memory;
mod output;
mod progress;
mod prolog;
mod session;
mod signals;
mod source;

use failure::Failure;
use session::Session;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

/// Runs `tallyfd`.
pub fn main() -> ExitCode {
    memory::share_one_heap();
    let command = args::parse();
    match Session::start(command.time_limit()) {
        Ok(session) => {
            let result =
                panic::catch_unwind(AssertUnwindSafe(|| commands::run(&command, &session)));
            let fault =
                |_| Err(Failure::Other("this is a fault in tallyfd, not in its input".into()));
            session.exit(result.unwrap_or_else(fault))
        }
        Err(failure) => failure::report(Err(failure)).into(),
    }
}

/// Runs `fzn-tallyfd`.
pub fn flatzinc_main() -> ! {
    memory::share_one_heap();
    fzn_solver::main()
}
