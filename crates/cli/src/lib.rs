//! The code behind the `tallyfd` and `fzn-tallyfd` commands. It is not a public API: programs
//! should use `tallyfd-core`, `tallyfd-formats` and `tallyfd-models`.
#![doc(hidden)]
#![allow(dead_code)]

mod failure;
mod input;
mod interrupt;
mod minizinc;
mod output;

use std::process::ExitCode;

/// Runs `tallyfd`.
pub fn main() -> ExitCode {
    failure::exit_code(Ok(()))
}

/// Runs `fzn-tallyfd`.
pub fn flatzinc_main() -> ! {
    minizinc::solver::main()
}
