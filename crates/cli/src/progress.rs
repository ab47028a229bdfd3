//! The progress line of a count: share done, rate and time left.

use crate::messages::status;
use cp_core::{Alternatives, Solver};
use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub(crate) const REDRAW: Duration = Duration::from_millis(250);

/// Shows nothing unless standard error is a terminal.
#[derive(Clone)]
pub(crate) struct Progress(Option<Arc<Mutex<State>>>);

struct State {
    started: Instant,
    /// The share of the whole that earlier runs did.
    resumed: f64,
    /// The share of the rest that this run has done.
    share: f64,
    /// The time and the share at the first report.
    first: Option<(Duration, f64)>,
}

impl State {
    fn new(resumed: f64) -> Self {
        Self { started: Instant::now(), resumed, share: 0.0, first: None }
    }

    /// The part of `elapsed` that went into counting. Planning came first, and will not recur.
    fn counting_time(&self, elapsed: Duration) -> Duration {
        match self.first {
            Some((time, share)) if self.share >= 2.0 * share && share > 0.0 => {
                elapsed.saturating_sub(time).mul_f64(self.share / (self.share - share))
            }
            _ => elapsed,
        }
    }
}

impl Progress {
    pub(crate) fn new() -> Self {
        Self(io::stderr().is_terminal().then(|| Arc::new(Mutex::new(State::new(0.0)))))
    }

    fn state(&self) -> Option<MutexGuard<'_, State>> {
        self.0.as_ref().map(|state| state.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The same sum, with solvers that report here.
    pub(crate) fn follow<'m>(&self, all: &Alternatives<'m>) -> Alternatives<'m> {
        let solvers = all.iter().cloned().enumerate();
        solvers.map(|(place, solver)| self.follow_one(solver, place, all.len())).collect()
    }

    fn follow_one<'m>(&self, solver: Solver<'m>, place: usize, all: usize) -> Solver<'m> {
        if self.0.is_none() {
            return solver;
        }
        let progress = self.clone();
        solver.on_progress(move |share| {
            let share = (place as f64 + share) / all as f64;
            if let Some(mut state) = progress.state() {
                let elapsed = state.started.elapsed();
                state.first.get_or_insert((elapsed, share));
                state.share = share;
            }
        })
    }

    /// Starts again, with this share of the work done by earlier runs.
    pub(crate) fn resume(&self, resumed: f64) {
        if let Some(mut state) = self.state() {
            *state = State::new(resumed);
        }
    }

    /// Shows the line while `work` runs. Quick work shows none.
    pub(crate) fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        if self.0.is_none() {
            return work();
        }
        let redraw = || {
            let text = self
                .state()
                .map(|s| line(s.resumed, s.share, s.counting_time(s.started.elapsed())));
            status(&text.unwrap_or_default());
        };
        let result = cp_output::every(REDRAW, redraw, work);
        status("");
        result
    }
}

/// The rate is this run's average: units differ too much for the latest few to predict the rest.
fn line(resumed: f64, share: f64, elapsed: Duration) -> String {
    let (share, elapsed) = (share.clamp(0.0, 1.0), elapsed.as_secs_f64());
    let gained = 100.0 * (1.0 - resumed) * share;
    let done = format!("{:.1}% done", (100.0 * resumed + gained).min(99.9));
    if share == 0.0 {
        return format!("{done}, running for {}", duration(elapsed));
    }
    let periods = [(1.0, "s"), (60.0, "min"), (3600.0, "h"), (86_400.0, "day")];
    let readable = periods.into_iter().find(|(seconds, _)| gained / elapsed * seconds >= 0.5);
    let (seconds, period) = readable.unwrap_or(periods[3]);
    let (rate, left) = (gained / elapsed * seconds, elapsed * (1.0 - share) / share);
    format!("{done}, {rate:.2}%/{period}, about {} left", duration(left))
}

/// A length of time, to two or three digits.
pub(crate) fn duration(seconds: f64) -> String {
    let units =
        [(31_557_600.0, "years"), (86_400.0, "days"), (3600.0, "h"), (60.0, "min"), (0.5, "")];
    let (amount, unit) = match units.into_iter().find(|unit| seconds >= 2.0 * unit.0) {
        Some((_, "")) => (seconds, "s"),
        Some((length, unit)) => (seconds / length, unit),
        None => (seconds * 1e3, "ms"),
    };
    match amount {
        ..10.0 => format!("{amount:.1} {unit}"),
        ..1e5 => format!("{amount:.0} {unit}"),
        _ => format!("{amount:.1e} {unit}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_from_this_run_alone() {
        let after = Duration::from_secs;
        assert_eq!(line(0.0, 0.25, after(10)), "25.0% done, 2.50%/s, about 30 s left");
        assert_eq!(line(0.5, 0.1, after(3600)), "55.0% done, 5.00%/h, about 9.0 h left");
        assert_eq!(line(0.2, 0.0, after(5)), "20.0% done, running for 5.0 s");
    }

    #[test]
    fn planning_does_not_count_against_the_rate() {
        let after = Duration::from_secs;
        let state = State { share: 0.25, first: Some((after(101), 0.125)), ..State::new(0.0) };
        assert_eq!(state.counting_time(after(102)), after(2));
        assert_eq!(State::new(0.0).counting_time(after(102)), after(102));
    }

    #[test]
    fn durations_take_a_fitting_unit() {
        let texts = [0.0123, 1.5, 90.0, 600.0, 1e6, 1e20].map(duration);
        assert_eq!(texts, ["12 ms", "1.5 s", "90 s", "10 min", "12 days", "3.2e12 years"]);
    }
}
