//! The race for one component.
//!
//! Its moves are to ask a method for a bid, to give a rough bid a trial, and to seek symmetries. Each
//! has a price, and the cheapest that is worth its price goes next. Trials double, and so do the
//! allowances of bids that need more. So a wrong guess costs a small factor, whatever the methods are.

use super::Request;
use crate::algebra::{Answer, Goal, Question};
use crate::base::Settings;
use crate::base::costs::{
    ALLOWANCE_FACTOR, CHALLENGE_SHARE, EARLY_TRIAL_NANOS, EARLY_TRIAL_NANOS_PER_MENTION,
    ENUMERABLE_NANOS, FAR_AHEAD, FAR_AHEAD_NANOS, FIRST_TRIAL_NANOS, HOPELESS, IMPLAUSIBLE_PACE,
    INVITATION_SHARE, LEAST_CHALLENGE_SHARE, LONGEST_TRIAL_NANOS, PATIENCE, PLAUSIBLE, QUICK_NANOS,
    SAMPLING_RECOUNTS, SLIP_FACTOR, SMALL_MENTIONS, SYMMETRY_NANOS, TRIAL_NANOS_PER_BYTE,
};
use crate::engine::Engine;
use crate::methods::bid::{Bid, Bidder, Context, Forecast, Parts, Plan, Refusal};
use crate::store::VarId;
use crate::structure::branching::Priorities;
use crate::structure::graph::ConstraintGraph;
use crate::structure::tasks::Workload;
use crate::symmetry::Symmetries;
use crate::{Method, Model};

/// A trial has one of so many parts of the memory while another method leads.
const BEHIND_PARTS: usize = 8;

/// What a race is run on.
pub(super) struct Track<'a> {
    pub(super) engine: &'a mut Engine,
    pub(super) model: &'a Model,
    pub(super) priorities: &'a Priorities,
    pub(super) settings: &'a Settings,
}

pub(super) struct Entry {
    pub(super) method: Method,
    bidder: Bidder,
    /// Whether it bids for totals only, from which the driver gets the rest by counting again.
    pub(super) recounts: bool,
    pub(super) bid: Result<Bid, Refusal>,
    /// The nanoseconds that it has run for.
    pub(super) spent: f64,
    /// The last forecast of its own, which [`Entry::revise`] may have raised in its bid.
    said: f64,
    /// Whether it has overrun a firm bid. A new bid would be as wrong, so it keeps the one that it has.
    pub(super) is_refuted: bool,
    /// The total that a trial found, if it recounts.
    pub(super) total: Option<Answer>,
}

impl Entry {
    /// The state of one that has not been asked.
    pub(super) const UNASKED: Result<Bid, Refusal> =
        Err(Refusal::Deferred { price: 0.0, rival: 0.0 });

    pub(super) fn new(method: Method, bidder: Bidder, recounts: bool) -> Self {
        Self {
            method,
            bidder,
            recounts,
            bid: Self::UNASKED,
            spent: 0.0,
            said: HOPELESS,
            is_refuted: false,
            total: None,
        }
    }

    /// Takes the forecast that its plan has made after `nanos` more of work on that `share` of the
    /// component. An end that has slipped is expected to slip again, and by more. So plans whose
    /// ends keep receding share the time equally, however hopeful they are.
    pub(super) fn revise(&mut self, forecast: f64, nanos: f64, share: f64) -> f64 {
        self.spent += nanos;
        let slip = nanos / share + forecast - std::mem::replace(&mut self.said, forecast);
        forecast.max(SLIP_FACTOR * slip.min(self.spent / share))
    }
}

#[derive(Clone, Copy)]
enum Move {
    Invite(usize),
    Trial(usize),
    SeekSymmetries,
}

pub(super) struct Race {
    pub(super) graph: ConstraintGraph,
    pub(super) question: Question,
    /// The question of the entries that recount.
    pub(super) total: Question,
    pub(super) request: Request,
    pub(super) entries: Vec<Entry>,
    pub(super) symmetries: Option<Symmetries>,
    /// The tasks of a method whose parts are apart.
    pub(super) workload: Workload,
    /// The price of seeking symmetries, while that is still to be done.
    symmetry_price: Option<f64>,
    /// How many totals it takes to answer by counting again: if parts are apart, and if not.
    recounts: [f64; 2],
}

impl Race {
    pub(super) fn new(
        track: &Track,
        graph: ConstraintGraph,
        question: Question,
        request: Request,
    ) -> Self {
        let size = |var: VarId| track.engine.store.size(var).min(64) as f64;
        let mentions =
            graph.scopes.iter().flatten().map(|&member| size(graph.vars[member as usize]));
        let may_be_symmetric = request.symmetric_vars.is_some()
            && track.settings.allows(Method::Symmetry)
            && matches!(question.goal, Goal::Total | Goal::Marginals(_));
        let recounts = match &question.goal {
            Goal::Marginals(wanted) => [
                1.0 + wanted.len() as f64,
                1.0 + wanted.iter().map(|&var| size(var) - 1.0).sum::<f64>(),
            ],
            _ => [SAMPLING_RECOUNTS, SAMPLING_RECOUNTS * graph.len() as f64],
        };
        Self {
            symmetry_price: may_be_symmetric.then(|| mentions.sum::<f64>() * SYMMETRY_NANOS),
            graph,
            total: question.total(),
            question,
            request,
            entries: Vec::new(),
            symmetries: None,
            workload: Workload::whole(),
            recounts,
        }
    }

    /// By what an entry's forecasts are multiplied.
    fn factor(&self, entry: &Entry) -> f64 {
        let parts = entry.bid.as_ref().map_or(Parts::Apart(0), |bid| bid.plan.parts());
        let repeats = |recounts: f64| if entry.recounts { recounts } else { 1.0 };
        match parts {
            Parts::Apart(_) => self.share() * repeats(self.recounts[0]),
            Parts::Sharing(_) => repeats(self.recounts[1]),
            Parts::Repeating => self.request.parts as f64 * repeats(self.recounts[1]),
        }
    }

    fn share(&self) -> f64 {
        self.request.share * self.workload.share
    }

    /// The nanoseconds that an entry would still take, unless it has no bid.
    pub(super) fn time(&self, entry: &Entry) -> Option<f64> {
        let bid = entry.bid.as_ref().ok()?;
        Some(match bid.forecast {
            Forecast::Firm(nanos) | Forecast::Rough(nanos) => {
                bid.setup + nanos.min(HOPELESS) * self.factor(entry)
            }
            Forecast::Finished(_) => 0.0,
        })
    }

    /// The quickest of the entries that pass a test, and its time.
    fn best(&self, test: impl Fn(usize, &Bid) -> bool) -> Option<(usize, f64)> {
        let entries = self.entries.iter().enumerate();
        let entries =
            entries.filter(|(at, entry)| entry.bid.as_ref().is_ok_and(|bid| test(*at, bid)));
        let times = entries.filter_map(|(at, entry)| Some((at, self.time(entry)?)));
        times.min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// The time of the best entry but one whose forecast is rough.
    pub(super) fn rough_rival(&self, at: usize) -> f64 {
        let best =
            self.best(|other, bid| other != at && matches!(bid.forecast, Forecast::Rough(_)));
        best.map_or(f64::INFINITY, |best| best.1)
    }

    pub(super) fn leader(&self) -> Option<(usize, f64)> {
        self.best(|_, _| true)
    }

    /// Does `work` on an entry's bid, in its context.
    pub(super) fn with_context<T>(
        &mut self,
        track: &mut Track,
        at: usize,
        allowance: f64,
        work: impl FnOnce(&mut Result<Bid, Refusal>, &mut Context) -> T,
    ) -> T {
        let repeats = if self.entries[at].recounts { self.recounts[0] } else { 1.0 };
        let rival = |is_firm_only: bool| {
            let is_firm = |bid: &Bid| matches!(bid.forecast, Forecast::Firm(_));
            let best = self.best(|other, bid| other != at && (!is_firm_only || is_firm(bid)));
            best.map_or(f64::INFINITY, |best| best.1) / repeats
        };
        let (rival, firm_rival) = (rival(false).min(self.request.rival / repeats), rival(true));
        let is_behind = self.leader().is_some_and(|leader| leader.0 != at);
        let (share, entry) = (self.share(), &mut self.entries[at]);
        let mut context = Context {
            engine: track.engine,
            graph: &self.graph,
            question: if entry.recounts { &self.total } else { &self.question },
            priorities: track.priorities,
            settings: track.settings,
            symmetries: self.symmetries.as_ref(),
            workload: &self.workload,
            share,
            planned_share: self.request.planned_share,
            rival,
            firm_rival,
            allowance,
            trial_memory: track.settings.memory / if is_behind { BEHIND_PARTS } else { 1 },
        };
        work(&mut entry.bid, &mut context)
    }

    /// Makes moves until an entry has finished, or none is worth its price.
    pub(super) fn run(&mut self, track: &mut Track) {
        while !track.engine.store.stop.poll()
            && let Some((next, price)) = self.next_move(track.settings)
        {
            match next {
                Move::Invite(at) => {
                    let bidder = self.entries[at].bidder;
                    let allowance = price * ALLOWANCE_FACTOR;
                    self.with_context(track, at, allowance, |bid, context| *bid = bidder(context));
                    let entry = &mut self.entries[at];
                    if let Ok(Bid {
                        forecast: Forecast::Firm(nanos) | Forecast::Rough(nanos),
                        ..
                    }) = entry.bid
                    {
                        entry.said = nanos;
                    }
                    self.note_total(at);
                }
                Move::Trial(at) => self.try_out(track, at, price),
                Move::SeekSymmetries => self.seek_symmetries(track),
            }
        }
    }

    /// Gives an entry a trial of `nanos`.
    fn try_out(&mut self, track: &mut Track, at: usize, nanos: f64) {
        let Some(outcome) = self.with_context(track, at, 0.0, |bid, context| {
            let plan = &mut bid.as_mut().ok()?.plan;
            Some((plan.trial(context, nanos), share_of(&**plan, context.workload)))
        }) else {
            return;
        };
        let entry = &mut self.entries[at];
        let forecast = match outcome {
            (Ok(Forecast::Rough(left)), share) => {
                Ok(Forecast::Rough(entry.revise(left, nanos, share)))
            }
            (other, _) => {
                entry.spent += nanos;
                other
            }
        };
        match (forecast, &mut entry.bid) {
            (Ok(forecast), Ok(bid)) => bid.forecast = forecast,
            (Err(reason), bid) => *bid = Err(reason.into()),
            _ => {}
        }
        self.note_total(at);
    }

    /// An entry that recounts has not finished with its total, but knows how long each takes.
    fn note_total(&mut self, at: usize) {
        let Entry { recounts: true, bid: Ok(bid), spent, total, .. } = &mut self.entries[at] else {
            return;
        };
        if let Forecast::Finished(answer) = &mut bid.forecast {
            *total = Some(std::mem::take(answer));
            bid.forecast = Forecast::Firm(*spent / share_of(&*bid.plan, &self.workload));
        }
    }

    /// The symmetries that keep the question's weights and scores, and restrict only `vars`.
    pub(super) fn symmetries_of(&self, track: &Track, vars: &[VarId]) -> Option<Symmetries> {
        let colour = |var, value| self.question.valuation.colour(var, value);
        Symmetries::keeping(track.model, track.engine, Some(vars), colour)
    }

    fn seek_symmetries(&mut self, track: &Track) {
        self.symmetry_price = None;
        self.symmetries =
            self.symmetries_of(track, self.request.symmetric_vars.as_deref().unwrap_or_default());
        self.workload =
            Workload::split(track.engine, self.symmetries.as_ref(), Workload::MOST_PARTS);
        if let (Some(found), Goal::Marginals(_)) = (&self.symmetries, &self.question.goal) {
            self.recounts[1] = self.recounts[1].min(1.0 + found.orbits().len() as f64);
        }
    }

    fn next_move(&self, settings: &Settings) -> Option<(Move, f64)> {
        let leader = self.leader();
        let lead = leader.map_or(f64::INFINITY, |leader| leader.1).min(self.request.rival);
        if lead == 0.0 {
            return None;
        }
        let leader = leader.map(|leader| leader.0);
        let moves = self.entries.iter().enumerate().filter_map(|(at, entry)| match &entry.bid {
            &Err(Refusal::Deferred { price, rival }) => {
                let repeats = if entry.recounts { self.recounts[0] } else { 1.0 };
                (lead >= rival.max(price * repeats)).then_some((Move::Invite(at), price))
            }
            Ok(Bid { forecast: Forecast::Rough(_), .. }) => {
                Some((Move::Trial(at), self.next_trial(at, leader, lead, settings)?))
            }
            _ => None,
        });
        let seeking = self.seeking_price(leader, lead, settings);
        let moves = moves.chain(seeking.map(|price| (Move::SeekSymmetries, price)));
        let rank = |&(next, price): &(Move, f64)| match next {
            Move::Invite(_) | Move::SeekSymmetries if lead < ENUMERABLE_NANOS => {
                price * (price / lead).max(INVITATION_SHARE)
            }
            Move::Trial(at)
                if lead < ENUMERABLE_NANOS
                    && self.time(&self.entries[at]) > Some(lead * PLAUSIBLE) =>
            {
                price / IMPLAUSIBLE_PACE
            }
            _ => price,
        };
        moves.min_by(|a, b| rank(a).total_cmp(&rank(b)))
    }

    /// The nanoseconds of an entry's next trial, if it is due one.
    fn next_trial(
        &self,
        at: usize,
        leader: Option<usize>,
        lead: f64,
        settings: &Settings,
    ) -> Option<f64> {
        let entry = &self.entries[at];
        let spent = leader.map_or(0.0, |at| self.entries[at].spent);
        let behind = (self.time(entry)? / lead).max(1.0);
        let share = (CHALLENGE_SHARE / behind).max(LEAST_CHALLENGE_SHARE);
        let within_memory = settings.memory as f64 * TRIAL_NANOS_PER_BYTE;
        let at_pace = LONGEST_TRIAL_NANOS.max(spent * IMPLAUSIBLE_PACE / settings.threads as f64);
        let is_ahead = Some(at) == leader && self.time(entry)? <= self.request.rival;
        let allowed = match behind {
            _ if is_ahead => LONGEST_TRIAL_NANOS,
            _ if Some(at) == leader => lead * share.max(self.request.rival_share),
            ..PLAUSIBLE => (lead * share).min(within_memory * PLAUSIBLE / behind),
            _ => (lead * share).min(at_pace).min(within_memory),
        };
        let patience = if self.request.is_patient { PATIENCE } else { 1.0 };
        let overrun = spent - LONGEST_TRIAL_NANOS;
        let most = (LONGEST_TRIAL_NANOS * patience).max(overrun).min(settings.costs.longest_trial);
        let allowed = allowed.min(most).min(self.request.rival) * self.request.planned_share;
        // Work units, estimates and capped counts never return to the race, so a false lead must end here.
        let probation = if is_ahead { entry.bid.as_ref().ok()?.plan.probation() } else { 0.0 };
        let allowed = allowed.max(probation.min(settings.costs.longest_trial));
        let first = FIRST_TRIAL_NANOS * settings.costs.overhead;
        let nanos = if entry.spent > 0.0 { entry.spent } else { first.min(allowed) };
        (entry.spent + nanos <= allowed && nanos * 8.0 >= first).then_some(nanos)
    }

    /// The price of seeking symmetries, if they may shorten the run.
    fn seeking_price(&self, leader: Option<usize>, lead: f64, settings: &Settings) -> Option<f64> {
        let enumerating = self.best(|_, bid| matches!(bid.plan.parts(), Parts::Apart(_)));
        let enumerating = enumerating.map_or(f64::INFINITY, |best| best.1);
        let recounts = leader.is_some_and(|leader| self.entries[leader].recounts);
        if lead < FAR_AHEAD_NANOS && lead * FAR_AHEAD < enumerating && !recounts {
            return None;
        }
        let mut price = self.symmetry_price?.max(QUICK_NANOS) * settings.costs.overhead;
        if lead * self.request.planned_share < price || self.leader().is_none() {
            return None;
        }
        // The search can take far longer than it seems, so a method that needs none goes first.
        if self.graph.size() > SMALL_MENTIONS || enumerating > ENUMERABLE_NANOS {
            let early =
                EARLY_TRIAL_NANOS + EARLY_TRIAL_NANOS_PER_MENTION * self.graph.size() as f64;
            price = price.max(early * settings.costs.overhead);
        }
        Some(price)
    }
}

/// The share of a plan's forecast that is taken to be left once symmetry has made the workload.
pub(super) fn share_of(plan: &dyn Plan, workload: &Workload) -> f64 {
    if let Parts::Apart(_) = plan.parts() { workload.share } else { 1.0 }
}
