//! The bids for one component. Rough ones are put to trials on budgets that double, so that a wrong
//! guess costs a small factor.

use crate::Method;
use crate::base::costs::{
    CHALLENGE_SHARE, ENUMERABLE_NANOS, FIRST_TRIAL_NANOS, HOPELESS, LEAST_CHALLENGE_SHARE,
    LONGEST_TRIAL_NANOS, OVERRUN, PLAUSIBLE,
};
use crate::methods::bid::{Bid, Bidder, Context, Forecast, Parts, TOO_LONG, TOO_SHORT};

pub(super) struct Entry {
    pub(super) method: Method,
    /// Or why it made none.
    pub(super) bid: Result<Bid, &'static str>,
    /// Who made it, and against how many nanoseconds.
    bidder: Bidder,
    rival: f64,
    /// The nanoseconds of trials that it has had.
    spent: f64,
}

pub(super) struct Race<'a> {
    pub(super) context: Context<'a>,
    pub(super) entries: Vec<Entry>,
    /// How many given parts are to be counted.
    pub(super) parts: usize,
}

impl Race<'_> {
    /// The nanoseconds that an entry would still take, unless it is out.
    pub(super) fn time(&self, entry: &Entry) -> Option<f64> {
        let bid = entry.bid.as_ref().ok()?;
        let factor = match bid.plan.parts() {
            Parts::Apart(_) => self.context.share_apart(),
            Parts::Sharing(_) => 1.0,
            Parts::Repeating => self.parts as f64,
        };
        match bid.forecast {
            Forecast::Firm(nanos) | Forecast::Rough(nanos) => Some(nanos.min(HOPELESS) * factor),
            Forecast::Finished(_) => Some(0.0),
            Forecast::Lost(_) => None,
        }
    }

    /// The quickest of the entries that pass a test, and its time.
    pub(super) fn best(&self, test: impl Fn(usize, &Bid) -> bool) -> Option<(usize, f64)> {
        let entries = self.entries.iter().enumerate();
        let entries =
            entries.filter(|(at, entry)| entry.bid.as_ref().is_ok_and(|bid| test(*at, bid)));
        let times = entries.filter_map(|(at, entry)| Some((at, self.time(entry)?)));
        times.min_by(|a, b| a.1.total_cmp(&b.1))
    }

    pub(super) fn leader(&self) -> Option<(usize, f64)> {
        self.best(|_, _| true)
    }

    /// Tells the context what the entry at `own` has to beat.
    fn note_rival(&mut self, own: usize) {
        let rival = self.best(|at, _| at != own);
        self.context.leader = rival.map(|(at, _)| self.entries[at].method);
        self.context.rival = rival.map_or(f64::INFINITY, |rival| rival.1);
    }

    pub(super) fn invite(&mut self, method: Method, bidder: Bidder) {
        self.note_rival(self.entries.len());
        let rival = self.context.rival;
        self.entries.push(Entry {
            method,
            bid: bidder(&mut self.context),
            bidder,
            rival,
            spent: 0.0,
        });
        self.invite_again();
    }

    /// Asks those again who stayed out of a count that now looks far longer, or feasible.
    fn invite_again(&mut self) {
        for at in 0..self.entries.len() {
            self.note_rival(at);
            let (entry, is_enumerating) =
                (&mut self.entries[at], self.context.leader == Some(Method::Search));
            let is_due = match entry.bid {
                Err(TOO_SHORT) => self.context.rival > entry.rival * OVERRUN / 2.0,
                Err(TOO_LONG) => is_enumerating && self.context.rival < ENUMERABLE_NANOS,
                _ => false,
            };
            if is_due {
                (entry.rival, entry.bid) = (self.context.rival, (entry.bidder)(&mut self.context));
            }
        }
    }

    /// Runs trials until one finishes or none is due. No entry gets more than `most` in all.
    pub(super) fn run(&mut self, most: f64) {
        let most = most.min(self.context.settings.testing.longest_trial);
        while let Some((at, nanos)) = self.next_trial(most) {
            self.note_rival(at);
            let Entry { bid: Ok(bid), spent, .. } = &mut self.entries[at] else { return };
            *spent += nanos;
            bid.forecast = bid.plan.trial(&mut self.context, nanos);
            if self.context.engine.store.stop.poll() {
                return;
            }
            self.invite_again();
        }
    }

    /// Of the entries that are due a trial, the one that has had least, and its budget.
    fn next_trial(&self, most: f64) -> Option<(usize, f64)> {
        let (leader, lead_time) = self.leader().filter(|leader| leader.1 > 0.0)?;
        let (planned_share, fixed_costs) =
            (self.context.planned_share, self.context.settings.testing.fixed_costs);
        let due = self.entries.iter().enumerate().filter_map(|(at, entry)| {
            let Forecast::Rough(_) = entry.bid.as_ref().ok()?.forecast else { return None };
            let behind = self.time(entry)? / lead_time;
            let share = (CHALLENGE_SHARE / behind).max(LEAST_CHALLENGE_SHARE);
            let allowed = match behind {
                _ if at == leader => LONGEST_TRIAL_NANOS,
                ..PLAUSIBLE => lead_time * share,
                _ => (lead_time * share).min(LONGEST_TRIAL_NANOS),
            };
            let (allowed, first) =
                (allowed.min(most) * planned_share, FIRST_TRIAL_NANOS * fixed_costs);
            let nanos = if entry.spent > 0.0 { entry.spent } else { first.min(allowed) };
            (entry.spent + nanos <= allowed && nanos * 8.0 >= first).then_some((at, nanos))
        });
        due.min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// A line for each entry: its bid or trial, or why it had none.
    pub(super) fn report(&self, winner: usize) -> Vec<String> {
        let line = |(at, entry): (usize, &Entry)| {
            let (method, time) = (entry.method, self.time(entry).unwrap_or(0.0));
            let tried = match entry.spent {
                0.0 => String::new(),
                spent => format!(" after a trial of {}", duration(spent)),
            };
            let verdict = if at == winner { "chosen" } else { "slower" };
            match entry.bid.as_ref().map(|bid| &bid.forecast) {
                Err(why) => format!("{method}: no bid, since {why}"),
                Ok(Forecast::Lost(why)) => format!("{method}: dropped{tried}, since {why}"),
                Ok(Forecast::Finished(_)) => format!("{method}: finished{tried}"),
                Ok(_) => format!("{method}: {verdict}, bidding {}{tried}", duration(time)),
            }
        };
        self.entries.iter().enumerate().map(line).collect()
    }
}

fn duration(nanos: f64) -> String {
    match nanos / 1e9 {
        ..1.0 => format!("{:.2} ms", nanos / 1e6),
        seconds @ ..1e5 => format!("{seconds:.1} s"),
        seconds => format!("{seconds:.0e} s"),
    }
}
