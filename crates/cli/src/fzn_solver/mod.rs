//! `fzn-tallyfd`: the solver that MiniZinc runs, with the flags and output of the FlatZinc
//! specification.

mod report;
mod search;

use crate::failure::{Failure, Result};
use crate::interrupt::Interrupt;
use crate::messages::note;
use crate::{input, invocation, memory, output};
use clap::Parser;
use report::{finish, record, seconds};
use search::Search;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{process, thread};

/// The longest that a solution waits in the buffer.
const FLUSH_EVERY: Duration = Duration::from_millis(25);

/// How long the last lines may wait for a reader that takes nothing from its pipe.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// Solve a FlatZinc file. MiniZinc runs this after `tallyfd minizinc install`.
///
/// To count the solutions without printing them, use `tallyfd count FILE`.
#[derive(Parser)]
#[command(name = "fzn-tallyfd", version, args_override_self = true)]
struct Flags {
    /// The FlatZinc file, or - for standard input
    file: PathBuf,
    /// Print every solution or, when optimising, every improving one
    #[arg(short, long)]
    all_solutions: bool,
    /// Stop after N solutions of a satisfaction problem; 0 means all
    #[arg(short, long, value_name = "N")]
    num_solutions: Option<u64>,
    /// When optimising, print every improving solution
    #[arg(short, long)]
    intermediate: bool,
    /// Choose variables by dom_wdeg, with restarts where they are sound
    #[arg(short, long)]
    free_search: bool,
    /// Use up to N threads; it never changes the output
    #[arg(short, long, value_name = "N", default_value_t = 1)]
    parallel: usize,
    /// The seed of random choices
    #[arg(short, long, value_name = "SEED", default_value_t = 0, allow_negative_numbers = true)]
    random_seed: i128,
    /// Print statistics as %%%mzn-stat comments
    #[arg(short, long)]
    statistics: bool,
    /// Stop after MS milliseconds, with the best solution so far; 0 means never
    #[arg(short, long, value_name = "MS")]
    time_limit: Option<u64>,
    /// Log progress on standard error
    #[arg(short, long)]
    verbose: bool,
}

impl Flags {
    fn log(&self, event: std::fmt::Arguments<'_>, since: Instant) {
        if self.verbose {
            note(format_args!("% {event} after {} s", seconds(since)));
        }
    }
}

pub(crate) fn main() -> ! {
    let flags = Flags::parse_from(invocation::words());
    finish(memory::with_full_stack(|| run(&flags)), flags.statistics)
}

/// Says whether the search was complete.
fn run(flags: &Flags) -> Result<bool> {
    let started = Instant::now();
    let limit = flags.time_limit.filter(|&ms| ms > 0).map(Duration::from_millis);
    let statistics = flags.statistics;
    let interrupt = Interrupt::watch(limit, move |_| {
        thread::spawn(|| {
            thread::sleep(LAST_WORDS);
            process::exit(Failure::Stopped.status().into());
        });
        finish(Ok(false), statistics)
    })?;

    // The process ends right after the search, so freeing a large model would only waste time.
    let flatzinc = &*Box::leak(Box::new(input::flatzinc(&flags.file)?));
    let variables = flatzinc.model().variables().len();
    record("variables", variables);
    record("initTime", seconds(started));
    flags.log(format_args!("read {variables} variables"), started);

    let flush = || {
        if output::flush().is_err() {
            interrupt.cancel().cancel();
        }
    };
    cp_output::every(FLUSH_EVERY, flush, || Search::new(flags, flatzinc, interrupt.cancel()).run())
}
