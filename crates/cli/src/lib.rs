//! The `tallyfd` command, for a program that adds models of its own: see [`main_with`].
//!
//! To count, read, log or draw without a command line, use `tallyfd-core`, `tallyfd-formats`,
//! `tallyfd-models` and `tallyfd-output`.

mod args;
mod commands;
#[doc(hidden)]
pub mod embedding;
mod expressions;
mod failure;
mod fzn_solver;
mod input;
mod interrupt;
mod invocation;
mod json;
mod loading;
mod memory;
mod messages;
mod output;
mod presentation;
mod progress;
mod prolog;
mod recipes;
mod selection;
mod session;
mod signals;
mod source;

use failure::Failure;
use session::Session;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

/// Runs `tallyfd`.
pub fn main() -> ExitCode {
    main_with(&[])
}

/// Runs `tallyfd` with these models beside the built-in ones. Each has every command and option.
/// Call it from `main`: it reads the process's arguments, handles its signals and ends it.
///
/// ```no_run
#[doc = include_str!("../examples/superqueens.rs")]
/// ```
pub fn main_with(models: &[cp_models::Recipe]) -> ExitCode {
    memory::share_one_heap();
    recipes::offer(models);
    if let Some(fault) = args::fault_of_own_models() {
        return failure::report(Err(Failure::Other(fault))).into();
    }
    let command = args::parse();
    match Session::start(command.time_limit()) {
        Ok(session) => {
            let run = || memory::with_full_stack(|| commands::run(&command, &session));
            let result = panic::catch_unwind(AssertUnwindSafe(run));
            let culprit = if models.is_empty() { "tallyfd" } else { "the program" };
            let fault =
                |_| Err(Failure::Other(format!("this is a fault in {culprit}, not in its input")));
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
