//! The status line of `solve`, for a search that would otherwise seem to hang.

use crate::messages::status;
use crate::progress::duration;
use cp_core::Solver;
use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// The line appears once no solution has come for this long.
const PATIENCE: Duration = Duration::from_secs(1);

pub(super) const TRY_FF: &str =
    "Another order may be far faster: try --labeling ff, or see --help for more.";
pub(super) const OTHER_LABELING: &str = "Another --labeling may be faster: --help lists them.";

pub(super) struct Search<'a> {
    /// None unless standard error is a terminal.
    solvers: &'a [Solver<'a>],
    has_labeling: bool,
    started: Instant,
    found: Mutex<Found>,
}

struct Found {
    count: u64,
    /// When the last came, or the search began.
    since: Instant,
    is_shown: bool,
}

impl<'a> Search<'a> {
    pub(super) fn new(all: &'a [Solver<'a>], has_labeling: bool, started: Instant) -> Self {
        let solvers = if io::stderr().is_terminal() { all } else { &[] };
        let found = Mutex::new(Found { count: 0, since: started, is_shown: false });
        Self { solvers, has_labeling, started, found }
    }

    fn state(&self) -> Option<MutexGuard<'_, Found>> {
        self.solvers.first().map(|_| self.found.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Clears the line, since a solution is about to be printed on the same terminal.
    pub(super) fn found(&self) {
        let Some(mut found) = self.state() else { return };
        if found.is_shown {
            status("");
        }
        *found = Found { count: found.count + 1, since: Instant::now(), is_shown: false };
    }

    pub(super) fn redraw(&self) {
        if let Some(mut found) = self.state().filter(|found| found.since.elapsed() >= PATIENCE) {
            let nodes = self.solvers.iter().map(|solver| solver.stats().nodes).sum();
            status(&line(self.started.elapsed(), nodes, found.count, self.has_labeling));
            found.is_shown = true;
        }
    }
}

fn line(elapsed: Duration, nodes: u64, solutions: u64, has_labeling: bool) -> String {
    let advice = if has_labeling { "another --labeling" } else { "--labeling ff" };
    let time = duration(elapsed.as_secs_f64());
    format!("{time}, {nodes} nodes, {solutions} found; {advice} may be faster")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_names_the_option() {
        let text = line(Duration::from_secs(45), 120_000, 0, false);
        assert_eq!(text, "45 s, 120000 nodes, 0 found; --labeling ff may be faster");
    }
}
