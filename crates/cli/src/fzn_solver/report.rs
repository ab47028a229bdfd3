//! Solutions, markers and statistics on standard output.

use crate::failure::{self, Failure, Result};
use crate::output;
use std::fmt::Display;
use std::process;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

const SEPARATOR: &str = "----------";

/// What the last lines depend on. The watchdog prints them if the search cannot be stopped.
struct Progress {
    solutions: u64,
    /// The best solution so far, if it has not been printed.
    held_back: Option<String>,
    statistics: Vec<(&'static str, String)>,
}

static PROGRESS: Mutex<Progress> =
    Mutex::new(Progress { solutions: 0, held_back: None, statistics: Vec::new() });

fn progress() -> MutexGuard<'static, Progress> {
    PROGRESS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Prints a solution now, or else at the end unless a better one comes.
pub(super) fn solution(lines: impl Display, at_once: bool) -> Result<()> {
    let mut progress = progress();
    progress.solutions += 1;
    if at_once {
        return output::print_line(format_args!("{lines}{SEPARATOR}"));
    }
    progress.held_back = Some(lines.to_string());
    Ok(())
}

pub(super) fn seconds(since: Instant) -> String {
    format!("{:.6}", since.elapsed().as_secs_f64())
}

pub(super) fn record(name: &'static str, value: impl Display) {
    let statistics = &mut progress().statistics;
    statistics.retain(|known| known.0 != name);
    statistics.push((name, value.to_string()));
}

/// Ends the process. A stopped run has status 0, since MiniZinc takes any other for an error.
pub(super) fn finish(outcome: Result<bool>, statistics: bool) -> ! {
    // The lock is never released, so no other thread prints after this one.
    let progress = progress();
    let result = match outcome {
        Ok(complete) => progress.conclude(complete, statistics),
        Err(Failure::Stopped) => progress.conclude(false, statistics),
        Err(failure) => Err(failure),
    };
    let flushed = output::flush();
    process::exit(failure::report(result.and(flushed)).into())
}

impl Progress {
    fn conclude(&self, complete: bool, statistics: bool) -> Result<()> {
        if let Some(best) = &self.held_back {
            output::print_line(format_args!("{best}{SEPARATOR}"))?;
        }
        match (self.solutions, complete) {
            (0, true) => output::print_line("=====UNSATISFIABLE=====")?,
            (0, false) => output::print_line("=====UNKNOWN=====")?,
            (_, true) => output::print_line("==========")?,
            (_, false) => {}
        }
        if statistics {
            output::print_line(format_args!("%%%mzn-stat: solutions={}", self.solutions))?;
            for (name, value) in &self.statistics {
                output::print_line(format_args!("%%%mzn-stat: {name}={value}"))?;
            }
            output::print_line("%%%mzn-stat-end")?;
        }
        Ok(())
    }
}
