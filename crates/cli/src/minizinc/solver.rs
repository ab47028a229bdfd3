//! `fzn-tallyfd`: the solver that MiniZinc runs, with the flags and output of the FlatZinc
//! specification.

use crate::failure::{Failure, Result};
use crate::input;
use crate::interrupt::Interrupt;
use crate::output::{self, note};
use clap::Parser;
use cp_core::{Labeling, Selection, Solution, Solver};
use cp_formats::flatzinc::{self, FlatZinc};
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{process, thread};

const SEPARATOR: &str = "----------";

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

pub(crate) fn main() -> ! {
    let flags = Flags::parse();
    finish(run(&flags), flags.statistics)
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
    let flatzinc = &*Box::leak(Box::new(read(flags)?));
    let model = flatzinc.model();
    record("variables", model.variables().len());
    record("initTime", seconds(started));
    if flags.verbose {
        note(format_args!(
            "% read {} variables in {} s",
            model.variables().len(),
            seconds(started)
        ));
    }

    let mut solver = (model.solver().threads(flags.parallel))
        .seed(flags.random_seed as u64)
        .restarts(flags.free_search)
        .cancel_with(interrupt.cancel());
    if flags.free_search || !flatzinc.has_search() {
        solver = solver.labeling(Labeling::new().select(Selection::DomWdeg));
    }
    let cancel = interrupt.cancel().clone();
    thread::spawn(move || {
        while output::flush().is_ok() {
            thread::sleep(FLUSH_EVERY);
        }
        cancel.cancel();
    });

    let search = Search { flags, flatzinc, solver, started: Instant::now() };
    let outcome = if model.has_objective() { search.optimize(&interrupt) } else { search.list() };
    let stats = search.solver.stats();
    record("nodes", stats.nodes);
    record("failures", stats.failures);
    record("solveTime", seconds(search.started));
    if flags.verbose {
        note(format_args!("% searched {} nodes in {} s", stats.nodes, seconds(search.started)));
    }
    outcome
}

fn read(flags: &Flags) -> Result<FlatZinc> {
    let bytes = input::read(&flags.file, flatzinc::MAX_BYTES as u64)?;
    let name = input::name(&flags.file);
    let text =
        cp_formats::decode(&bytes).map_err(|error| Failure::Input(error.render(&name, "")))?;
    flatzinc::read(&text).map_err(|error| Failure::Input(error.render(&name, &text)))
}

struct Search<'a> {
    flags: &'a Flags,
    flatzinc: &'a FlatZinc,
    solver: Solver<'a>,
    started: Instant,
}

impl Search<'_> {
    fn list(&self) -> Result<bool> {
        let wanted = match (self.flags.num_solutions, self.flags.all_solutions) {
            (Some(0), _) | (None, true) => u64::MAX,
            (number, _) => number.unwrap_or(1),
        };
        for (found, solution) in (1..).zip(self.solver.solutions()?) {
            self.report(&solution?, true)?;
            if found == wanted {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn optimize(&self, interrupt: &Interrupt) -> Result<bool> {
        let at_once = self.flags.all_solutions || self.flags.intermediate;
        let mut printed = Ok(());
        let optimum = self.solver.optimize(|solution| {
            if let Some(objective) = solution.objectives().first() {
                record("objective", objective);
                if self.flags.verbose {
                    note(format_args!("% objective {objective} after {} s", seconds(self.started)));
                }
            }
            if let Err(failure) = self.report(solution, at_once) {
                printed = Err(failure);
                interrupt.cancel().cancel();
            }
        })?;
        if let Some(bound) = optimum.bound {
            record("objectiveBound", bound);
        }
        printed.map(|()| optimum.proven)
    }

    fn report(&self, solution: &Solution, at_once: bool) -> Result<()> {
        let lines = self.flatzinc.solution(|var| solution.value(var));
        let mut progress = progress();
        progress.solutions += 1;
        if at_once {
            return output::print_line(format_args!("{lines}{SEPARATOR}"));
        }
        progress.held_back = Some(lines.to_string());
        Ok(())
    }
}

fn seconds(since: Instant) -> String {
    format!("{:.6}", since.elapsed().as_secs_f64())
}

fn record(name: &'static str, value: impl Display) {
    let statistics = &mut progress().statistics;
    statistics.retain(|known| known.0 != name);
    statistics.push((name, value.to_string()));
}

/// Ends the process. A stopped run has status 0, since MiniZinc takes any other for an error.
fn finish(outcome: Result<bool>, statistics: bool) -> ! {
    // The lock is never released, so no other thread prints after this one.
    let progress = progress();
    let result = match outcome {
        Ok(complete) => progress.conclude(complete, statistics),
        Err(Failure::Stopped) => progress.conclude(false, statistics),
        Err(failure) => Err(failure),
    };
    let flushed = output::flush();
    let Err(failure) = result.and(flushed) else { process::exit(0) };
    if let Failure::Input(message) | Failure::Other(message) = &failure {
        note(format_args!("error: {message}"));
    }
    process::exit(failure.status().into())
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
