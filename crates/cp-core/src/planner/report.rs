//! A race in words, for `Stats::plan`.

use super::race::{Entry, Race};
use crate::methods::bid::{Forecast, Refusal};

impl Race {
    /// A line for each entry: its bid or trial, or why it has none. One that recounts has a line
    /// only if it has bid.
    pub(super) fn report(&self, winner: usize, is_stopped: bool) -> Vec<String> {
        let line = |(at, entry): (usize, &Entry)| {
            let tried = match entry.spent {
                0.0 => String::new(),
                spent => format!(" after a trial of {}", duration(spent)),
            };
            let verdict = match (at == winner, is_stopped) {
                (true, true) => "ahead when stopped",
                (true, false) => "chosen",
                (false, _) => "slower",
            };
            let outcome = match &entry.bid {
                Err(_) if entry.recounts => return None,
                Err(Refusal::Deferred { .. }) if is_stopped => "no bid before the stop".into(),
                Err(Refusal::Deferred { .. }) => {
                    "no bid, since the count is too short to pay for its planning".into()
                }
                Err(Refusal::Unsuited(why)) if entry.spent > 0.0 => {
                    format!("dropped{tried}, since {why}")
                }
                Err(Refusal::Unsuited(why)) => format!("no bid, since {why}"),
                Ok(bid) if matches!(bid.forecast, Forecast::Finished(_)) && !is_stopped => {
                    format!("finished{tried}")
                }
                Ok(_) if is_stopped && self.time(entry)? == 0.0 => return None,
                Ok(_) => format!("{verdict}, bidding {}{tried}", duration(self.time(entry)?)),
            };
            let manner = if entry.recounts { " by counting again" } else { "" };
            Some(format!("{}{manner}: {outcome}", entry.method))
        };
        self.entries.iter().enumerate().filter_map(line).collect()
    }
}

fn duration(nanos: f64) -> String {
    match nanos / 1e9 {
        ..1.0 => format!("{:.2} ms", nanos / 1e6),
        seconds @ ..1e5 => format!("{seconds:.1} s"),
        seconds => format!("{seconds:.0e} s"),
    }
}
