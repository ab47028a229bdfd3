//! The few best ways to sweep a component, raced against each other by the layers that they really make.

use super::by_value;
use super::candidate::{Candidate, Orbit, Recipe, growth};
use super::extract::{Constraints, SMALL};
use super::network::{Refusal, STOPPED};
use super::order::Orders;
use super::program::Program;
use super::snapshot;
use crate::algebra::{Goal, Question, Value};
use crate::base::costs::{
    FIRST_ORDERING_NANOS, LONGEST_TRIAL_NANOS, ORDERING_SHARE, RIVAL_ORDER_SHARE, SWEEP_LAYER_NANOS,
};
use crate::base::{Settings, Stop};
use crate::engine::Engine;
use crate::structure::graph::ConstraintGraph;

/// Variables with more values than this are also tried by their digits.
const FEW_VALUES: u64 = 4;
/// A long run stops about this often, to report and to look at the rivals.
const SLICES: f64 = 64.0;
/// The most by which a bid is raised for the growth of its forecasts.
const MOST_SAFETY_FACTOR: f64 = 4.0;
const MOST_CANDIDATES: usize = 6;
/// The rounds of orders that a network gets before any trial, if the allowance covers them.
const FIRST_ROUNDS: usize = 3;
/// Where the measure is this far above what the first layers promise, they are not believed.
const MOST_OVERSTATEMENT: f64 = 1e5;
/// An order that measures less than this share of the best's takes its place until it is tried.
const PROMISING: f64 = 0.5;
/// Beside the best, one that is expected to take so many times as long is not worth a trial.
const FAR_BEHIND: f64 = 1e3;

/// How the sweep stands among the methods.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    Behind,
    /// A full disk ends the run, since any other method would take longer.
    Leading,
    /// The best candidate also gets its program, whatever that costs.
    Needed,
}

/// The best come first. There are none if there is plainly no solution.
pub(super) struct Candidates {
    pub(super) all: Vec<Candidate>,
    may_sort: bool,
    /// The nanoseconds of trials that have been given and not yet spent.
    credit: f64,
    /// By network, and the nanoseconds that they have been given.
    orders: Vec<Orders>,
    ordering: f64,
    /// The share of the work that was last reported done.
    reported: f64,
}

impl Candidates {
    /// It spends at most about `allowance` nanoseconds on orders. Trials look for more.
    pub(super) fn new(
        engine: &Engine,
        graph: &ConstraintGraph,
        question: &Question,
        allowance: f64,
    ) -> Result<Self, Refusal> {
        let constraints = Constraints::new(engine, graph, question);
        let mut networks = vec![constraints.network(SMALL)];
        networks.extend(
            constraints.has_middling_values(FEW_VALUES).then(|| constraints.network(FEW_VALUES)),
        );
        // The second is the first again if it takes no more variables by digits.
        networks.dedup_by_key(|network| network.as_ref().ok().map(|network| network.vars.len()));
        networks.extend(by_value::network(&constraints).map(Ok));
        let may_sort = question.goal == Goal::Total;
        let mut new = Self {
            all: vec![],
            may_sort,
            credit: 0.0,
            orders: vec![],
            ordering: 0.0,
            reported: 0.0,
        };
        if networks.iter().flatten().any(|network| network.infeasible) {
            return Ok(new);
        }
        let (refusal, each) =
            (networks[0].as_ref().err().copied(), allowance / networks.len() as f64);
        new.orders.extend(networks.into_iter().flatten().map(Orders::new));
        for place in 0..new.orders.len() {
            let (orders, mut found) = (&mut new.orders[place], Vec::new());
            for round in 0.. {
                let best = found.iter().map(|own: &(_, f64)| own.1).fold(f64::INFINITY, f64::min);
                let worth = (best * ORDERING_SHARE).min(FIRST_ORDERING_NANOS);
                let limit = if round < FIRST_ROUNDS { each } else { each.min(worth) };
                if orders.price().is_none() || orders.spent() > limit || engine.store.stop.poll() {
                    break;
                }
                found.extend(orders.round());
            }
            new.ordering += orders.spent();
            new.enter(place, found, MOST_CANDIDATES.div_ceil(new.orders.len() + 1));
        }
        new.all.sort_by(|a, b| a.nanos.total_cmp(&b.nanos));
        if new.all.is_empty() { Err(refusal.unwrap_or(STOPPED)) } else { Ok(new) }
    }

    /// Lets the candidates for a state that symmetry has restricted join the race.
    pub(super) fn adopt(&mut self, other: Self, orbit: &Orbit) {
        let (first, least) = (self.orders.len(), self.all.first().map_or(0.0, |best| best.measure));
        let Self { all, mut orders, ordering, .. } = other;
        let all: Vec<_> = all.into_iter().take(2).map(|own| (own.recipe, own.measure)).collect();
        orders.iter_mut().for_each(|orders| orders.orbit = Some(orbit.clone()));
        self.orders.extend(orders);
        self.ordering += ordering;
        for (Recipe { network, order }, measure) in all.into_iter().rev() {
            self.enter(first + network, vec![(order, measure)], 1);
            self.all.rotate_right(usize::from(measure < least * PROMISING));
        }
    }

    /// Adds up to `most` of a network's orders, those that measure least.
    fn enter(&mut self, place: usize, mut found: Vec<(Vec<u32>, f64)>, most: usize) {
        found.sort_by(|a, b| a.1.total_cmp(&b.1));
        for (order, measure) in found.into_iter().take(most) {
            let recipe = Recipe { network: place, order };
            self.all.push(Candidate::new(&self.orders[place], recipe, measure));
        }
    }

    /// Spends up to `nanos` on better orders, while that is little beside the count.
    fn seek_orders(&mut self, nanos: f64, stop: &Stop) {
        let Some(best) = self.all.first() else { return };
        let measure = best.begun.as_ref().map_or(best.measure, |begun| begun.0.nanos);
        let whole = (best.nanos + best.spent()).max(measure / MOST_OVERSTATEMENT);
        let worth = (whole * ORDERING_SHARE - self.ordering).clamp(0.0, nanos);
        let worth = if self.orders.iter().any(|own| own.price().is_some()) { worth } else { 0.0 };
        (self.ordering, self.credit) = (self.ordering + worth, self.credit - worth);
        let mut found = vec![(Vec::new(), Vec::new()); self.orders.len()];
        while !stop.poll() {
            let spent: f64 = self.orders.iter().map(Orders::spent).sum();
            let open = self.orders.iter_mut().zip(&mut found).filter(|own| own.0.price().is_some());
            match open.min_by(|a, b| a.0.spent().total_cmp(&b.0.spent())) {
                Some((orders, (found, newcomers)))
                    if orders.price() <= Some(self.ordering - spent) =>
                {
                    let (had, new) = (orders.has_gone_by_rules(), orders.round());
                    // Whole rules leave the others alike, which the measure does not see.
                    if had == orders.has_gone_by_rules() {
                        found.extend(new)
                    } else {
                        *newcomers = new
                    }
                }
                _ => break,
            }
        }
        // The measure misjudges each network in its own way, so it only compares orders of one.
        for (place, (mut found, newcomers)) in found.into_iter().enumerate() {
            let is_own = |candidate: &Candidate| candidate.recipe.network == place;
            let own = self.all.iter().filter(|candidate| is_own(candidate));
            let Some(least) = own.map(|candidate| candidate.measure).min_by(f64::total_cmp) else {
                continue;
            };
            let is_promising = found.iter().any(|order| order.1 < least * PROMISING);
            found.retain(|order| order.1 < least / PROMISING.sqrt());
            let known = self.all.len();
            // The second best is often the best reversed, and only a trial tells those apart.
            self.enter(place, found, 2);
            self.enter(place, newcomers, 1);
            let new: Vec<_> = self.all.drain(known..).collect();
            let is_spare = |own: &Candidate| is_own(own) && own.measure > least;
            while self.all.len() + new.len() > MOST_CANDIDATES
                && let Some(worst @ 1..) = self.all.iter().rposition(is_spare)
            {
                self.all.remove(worst);
            }
            let at = if is_promising && is_own(&self.all[0]) { 0 } else { self.all.len() };
            self.all.splice(at..at, new);
        }
    }

    /// The nanoseconds that the best is expected to need.
    pub(super) fn nanos(&self) -> f64 {
        self.all.first().map_or(0.0, |best| best.nanos)
    }

    /// The same, raised as its forecasts have grown over the later half of its way so far.
    pub(super) fn bid(&self) -> f64 {
        let history = self.all.first().map_or(&[][..], |best| &best.forecasts);
        let now = history.last().map_or(0.0, |last| last.0);
        self.nanos() * growth(history, now / 2.0).min(MOST_SAFETY_FACTOR)
    }

    /// Goes on for about `nanos`, and says whether one has finished. That is then the first.
    pub(super) fn trial(
        &mut self,
        settings: &Settings,
        stop: &Stop,
        nanos: f64,
        standing: Standing,
    ) -> Result<bool, Refusal> {
        self.credit += nanos;
        self.seek_orders(nanos / 2.0, stop);
        let mut at = 0;
        while at < self.all.len() {
            let (lead, rivals) = (self.all[0].nanos, self.all.len() as f64 - 1.0);
            let bar = self.all[0].rank(&[]) + FAR_BEHIND.ln();
            let settings =
                &Settings { memory: self.memory(at, settings.memory), ..settings.clone() };
            let (candidate, may_sort) = (&mut self.all[at], self.may_sort);
            let (spent, price) = match &candidate.begun {
                Some((_, pass)) => (pass.stepper.spent, 0.0),
                None => (0.0, candidate.price),
            };
            // The others get little, but enough to show how far off the measure is.
            let is_plausible = spent == 0.0 || candidate.rank(&[]) < bar;
            let budget = if at == 0 {
                self.credit - price
            } else if is_plausible && price < nanos {
                let share = lead * RIVAL_ORDER_SHARE - candidate.price;
                candidate.given = share.min(candidate.given + nanos / 2.0 / rivals.max(2.0));
                candidate.given - spent
            } else {
                0.0
            };
            if budget > 0.0 || at == 0 && standing == Standing::Needed {
                let leads = at == 0 && standing != Standing::Behind;
                match candidate.run(settings, stop, may_sort, leads, spent + budget) {
                    Ok(true) => {
                        self.all.swap(0, at);
                        self.all.truncate(1);
                        self.orders.clear();
                        return Ok(true);
                    }
                    Ok(false) if at == 0 => {
                        self.credit = budget.max(self.credit.min(0.0)) - (candidate.spent() - spent)
                    }
                    Ok(false) => {}
                    Err(refusal) if self.all.len() == 1 || stop.poll() => return Err(refusal),
                    Err(_) => {
                        self.all.remove(at);
                        continue;
                    }
                }
            }
            at += 1;
        }
        self.sort();
        self.all
            .iter_mut()
            .skip(1)
            .filter_map(|own| own.begun.as_mut())
            .for_each(|own| own.1.rest());
        Ok(self.all.is_empty())
    }

    /// Frees the best one's buffers, if its states take more than so many bytes or have spilled.
    pub(super) fn rest(&mut self, bytes: usize) {
        if let Some((_, pass)) = self.all.first_mut().and_then(|best| best.begun.as_mut())
            && (pass.bytes() > bytes || !pass.spills.is_empty())
        {
            pass.rest();
        }
    }

    /// One candidate's share of the memory. The best gets what its rivals leave.
    fn memory(&self, at: usize, whole: usize) -> usize {
        let rivals = self.all[1..].iter().filter_map(|rival| rival.begun.as_ref());
        match at {
            0 => whole.saturating_sub(rivals.map(|begun| begun.1.bytes()).sum()).max(whole / 4),
            _ => whole / (2 * MOST_CANDIDATES),
        }
    }

    fn sort(&mut self) {
        let progress = |own: &Candidate| own.forecasts.last().map_or(0.0, |last| last.0);
        let furthest = self.all.iter().max_by(|a, b| progress(a).total_cmp(&progress(b)));
        let history = furthest.map(|own| own.forecasts.clone()).unwrap_or_default();
        self.all.sort_by(|a, b| a.rank(&history).total_cmp(&b.rank(&history)));
    }

    /// The sum over the solutions, once one has finished.
    pub(super) fn total(&self, stop: &Stop) -> Value {
        let finished = self.all.first().and_then(|best| Some((best, &best.begun.as_ref()?.1)));
        finished.map_or(Value::ZERO, |(best, pass)| best.total(pass.total.clone(), stop))
    }

    /// Runs trials that double until the best is clear, and gives it unless there is no solution.
    pub(super) fn best(
        mut self,
        settings: &Settings,
        stop: &Stop,
    ) -> Result<Option<Candidate>, Refusal> {
        let mut nanos = self.nanos().min(LONGEST_TRIAL_NANOS) / 64.0;
        let is_open = |all: &Self| {
            let is_early =
                |best: &Candidate| best.spent() * 8.0 < best.nanos.min(LONGEST_TRIAL_NANOS);
            all.all
                .first()
                .is_some_and(|best| best.begun.is_none() || all.all.len() > 1 && is_early(best))
        };
        while is_open(&self)
            && !stop.poll()
            && !self.trial(settings, stop, nanos, Standing::Needed)?
        {
            nanos = 2.0 * nanos + SWEEP_LAYER_NANOS;
        }
        Ok(self.all.into_iter().next())
    }

    /// Goes on with an earlier run's pass alone, unless that is behind this run's trials.
    fn resume(&mut self, subject: &[u64], settings: &Settings, stop: &Stop) -> Option<()> {
        let mut saved = settings.snapshots.as_ref()?.load(snapshot::key(subject))?;
        let (recipe, mut pass) = snapshot::read_head(&mut saved, subject).ok()?;
        if pass.stepper.spent <= self.all.first()?.spent() {
            return None;
        }
        let is_saved =
            |own: &Candidate| own.recipe.network == recipe.network && own.orbit.is_none();
        let at = self.all.iter().position(is_saved)?;
        let Candidate { network, outlines, .. } = &self.all[at];
        let program = Program::new(network, outlines, &recipe.order, self.may_sort, stop).ok()?;
        snapshot::read_states(&mut saved, &mut pass, &program, settings).ok()?;
        let resumed =
            Candidate { recipe, begun: Some((program, pass)), ..self.all.swap_remove(at) };
        (self.all, self.orders) = (vec![resumed], Vec::new());
        Some(())
    }

    /// Saves the best's pass, if that is due. One that has finished is kept for a run that is stopped
    /// in a later component.
    fn save(&self, subject: &[u64], settings: &Settings, is_last: bool) {
        if let Some(kept) = settings.snapshots.as_ref().filter(|kept| is_last || kept.is_due())
            && let Some(Candidate { recipe, begun: Some(begun), orbit: None, .. }) =
                self.all.first()
        {
            kept.save(snapshot::key(subject), &mut |out| {
                snapshot::write(subject, recipe, begun, out)
            });
        }
    }

    /// Goes on until one has finished or `limit` has passed, and says which. The race never ends
    /// before that, since a layer may yet turn out far wider than any before it.
    ///
    /// `subject` says what is swept, for the layers that are saved and loaded.
    pub(super) fn finish(
        &mut self,
        settings: &Settings,
        stop: &Stop,
        limit: f64,
        subject: &[u64],
    ) -> Result<bool, Refusal> {
        let mut given = 0.0;
        self.resume(subject, settings, stop);
        while given <= limit {
            let nanos = (self.nanos() / SLICES).min(LONGEST_TRIAL_NANOS).max(given / SLICES)
                + SWEEP_LAYER_NANOS;
            given += nanos;
            let outcome = self.trial(settings, stop, nanos, Standing::Needed);
            settings.record(&self.all.first().map(Candidate::stats).unwrap_or_default());
            self.save(subject, settings, outcome == Ok(true) || stop.poll());
            if outcome? {
                return Ok(true);
            }
            stop.check().or(Err(STOPPED))?;
            if let Some((report, best)) = settings.progress.as_ref().zip(self.all.first()) {
                self.reported = self.reported.max(best.spent() / (best.spent() + best.nanos));
                report(self.reported);
            }
        }
        Ok(false)
    }
}
