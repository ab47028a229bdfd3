//! The planner: it takes the methods' bids for a question about a component, and races them.
//!
//! It reads no clock. Every time here is in the nominal nanoseconds of [`costs`](crate::base::costs).

mod component;
mod race;
mod report;

pub(crate) use component::Component;

use crate::algebra::{Goal, Question};
use crate::base::costs::{FIRM_GRACE_NANOS, FIRM_OVERRUN, LONGEST_TRIAL_NANOS, TINY_BITS};
use crate::base::{Settings, locked};
use crate::engine::Engine;
use crate::methods::bid::{Bid, Forecast, Parts, Refusal, Unfinished};
use crate::methods::{BIDDERS, LAST_RESORT, last_resort};
use crate::store::VarId;
use crate::structure::branching::Priorities;
use crate::structure::tasks::Workload;
use crate::{Error, Model, Result, Stats};
use race::{Entry, Race, Track, share_of};
use std::sync::Arc;

/// What a plan is wanted for.
#[derive(Clone)]
pub(crate) struct Request {
    /// The variables that symmetry may restrict, if it may be used.
    pub(crate) symmetric_vars: Option<Arc<[VarId]>>,
    /// The largest component, whose plan is reported and which [`Settings::only`] must suit.
    pub(crate) is_main: bool,
    /// The share of the component that is to be run, and in how many given parts.
    pub(crate) share: f64,
    pub(crate) parts: usize,
    /// Planning is weighed against this share of the run, since each shard of a run repeats it.
    pub(crate) planned_share: f64,
    /// Whether a close race may go on for seconds.
    pub(crate) is_patient: bool,
    /// The nanoseconds beyond which the asker has a better way than any plan.
    pub(crate) rival: f64,
    /// The share of that which the best plan's trials may take, however far behind it seems.
    pub(crate) rival_share: f64,
}

impl Request {
    pub(crate) const MAIN: Self = Self {
        symmetric_vars: None,
        is_main: true,
        share: 1.0,
        parts: 1,
        planned_share: 1.0,
        is_patient: true,
        rival: f64::INFINITY,
        rival_share: 0.0,
    };
}

pub(crate) struct Planner<'m> {
    pub(crate) model: &'m Model,
    pub(crate) settings: Settings,
    priorities: Priorities,
}

impl<'m> Planner<'m> {
    pub(crate) fn new(model: &'m Model, engine: &Engine, settings: Settings) -> Self {
        Self { priorities: Priorities::new(model, engine), model, settings }
    }

    /// Refuses settings that contradict each other, or that this processor cannot follow.
    pub(crate) fn check(settings: &Settings) -> Result<()> {
        let cause = match (settings.simd, settings.only) {
            (Some(simd), _) if !simd.is_available() => format!("this processor lacks {simd}"),
            (_, Some(only)) if BIDDERS.iter().all(|bidder| bidder.0 != only) => {
                format!("{only} only helps other methods, and cannot count alone")
            }
            (_, Some(only)) if !settings.allows(only) => {
                format!("{only} is both the only method and switched off")
            }
            _ => return Ok(()),
        };
        Err(Error::Unsupported(cause))
    }

    fn track<'a>(&'a self, engine: &'a mut Engine) -> Track<'a> {
        Track { engine, model: self.model, priorities: &self.priorities, settings: &self.settings }
    }

    /// Plans a question about `vars`. If the only method allowed cannot answer, that stops the run.
    pub(crate) fn plan(
        &self,
        engine: &mut Engine,
        vars: Vec<VarId>,
        question: Question,
        request: Request,
    ) -> Component {
        let (settings, graph) = (&self.settings, self.priorities.graph(engine, vars));
        let may_skip = settings.only.is_none() || !request.is_main;
        let is_tiny = graph.constraints.is_empty()
            || may_skip && graph.space(engine) <= TINY_BITS * settings.costs.overhead;
        let is_raced = !is_tiny || question.goal == Goal::Circuit;
        let may_recount = matches!(question.goal, Goal::Marginals(_) | Goal::Samples);
        let mut race = Race::new(&self.track(engine), graph, question, request);
        for &(method, bidder) in BIDDERS.iter().filter(|_| is_raced) {
            if settings.allows(method) && settings.only.is_none_or(|only| only == method) {
                race.entries.push(Entry::new(method, bidder, false));
                race.entries.extend(may_recount.then(|| Entry::new(method, bidder, true)));
            }
        }
        let has_plan = || !locked(&settings.stats).plan.is_empty();
        let is_reported = race.request.is_main && is_raced && !has_plan();
        self.settle(engine, race, is_reported)
    }

    /// Puts a plan back into its race, with what its run has shown.
    pub(crate) fn reconsider(
        &self,
        engine: &mut Engine,
        component: Component,
        why: Unfinished,
    ) -> Component {
        let Component { mut race, entry, plan, limit, is_rough, is_reported, .. } = component;
        let entry = &mut race.entries[entry];
        entry.bid = match why {
            Unfinished::Overran(nanos) => {
                let forecast = if is_rough { Forecast::Rough } else { Forecast::Firm };
                let share = share_of(&*plan, &race.workload);
                let forecast = forecast(entry.revise(nanos / share, limit, share));
                entry.is_refuted = !is_rough;
                Ok(Bid { plan, forecast, setup: 0.0 })
            }
            Unfinished::Refused(reason) => Err(reason.into()),
        };
        self.settle(engine, race, is_reported)
    }

    /// Runs the race, and takes its winner out of it.
    fn settle(&self, engine: &mut Engine, mut race: Race, is_reported: bool) -> Component {
        let track = &mut self.track(engine);
        let (at, time) = self.winner(track, &mut race);
        let is_stopped = track.engine.store.stop.result().is_err();
        if is_reported {
            let mut stats = locked(&self.settings.stats);
            stats.plan = race.report(at, is_stopped);
            if let (true, Ok(leader)) = (is_stopped, &race.entries[at].bid) {
                stats.absorb(&leader.plan.stats_so_far());
                if race.entries[at].method != LAST_RESORT {
                    stats.used(race.entries[at].method);
                }
            }
        }
        let Ok(Bid { plan, forecast, .. }) =
            std::mem::replace(&mut race.entries[at].bid, Entry::UNASKED)
        else {
            unreachable!("a winner has a bid");
        };
        let mut rivals = race.entries.iter().enumerate().filter(|rival| rival.0 != at);
        let has_rival = rivals.any(|rival| !matches!(rival.1.bid, Err(Refusal::Unsuited(_))));
        let has_rival = has_rival || race.request.rival.is_finite();
        let is_rough = has_rival && matches!(forecast, Forecast::Rough(_));
        let limit = match is_rough {
            true => self.rough_limit(&race.entries[at], time),
            // A plan that recounts must not depend on the threads that run it.
            false if !has_rival || race.entries[at].recounts => race.request.rival,
            false => self.firm_limit(&race, at, time).min(race.request.rival),
        };
        let (cost, known) = match forecast {
            Forecast::Firm(nanos) | Forecast::Rough(nanos) => (nanos, None),
            Forecast::Finished(answer) => (0.0, Some(answer)),
        };
        if !is_rough {
            // Their memory is freed. They bid again if the winner refuses or overruns after all.
            for rival in race.entries.iter_mut().filter(|own| own.bid.is_ok() && !own.is_refuted) {
                (rival.bid, rival.spent) = (Entry::UNASKED, 0.0);
            }
        }
        let known = known.or(race.entries[at].total.take());
        let is_total = race.question.goal == Goal::Total;
        let workload = match (plan.parts(), plan.symmetric_vars()) {
            (Parts::Apart(_), Some(vars)) if race.symmetries.is_some() && is_total => {
                let own = race.symmetries_of(track, &vars);
                Workload::split(track.engine, own.as_ref(), Workload::MOST_PARTS)
            }
            (Parts::Apart(_), _) => race.workload.clone(),
            // A table would lose more by many parts, with keys of their own, than they save.
            (Parts::Sharing(_), _) if known.is_none() => {
                Workload::split(track.engine, race.symmetries.as_ref(), 1)
            }
            (Parts::Sharing(_) | Parts::Repeating, _) => Workload::whole(),
        };
        workload
            .group_size
            .into_iter()
            .for_each(|size| self.settings.record(&Stats::of_symmetry(size)));
        let fallback = Default::default();
        Component {
            race,
            entry: at,
            plan,
            cost,
            time,
            limit,
            is_rough,
            known,
            workload,
            is_reported,
            fallback,
        }
    }

    /// The nanoseconds after which a rough bid of `time` lets its rivals try again.
    fn rough_limit(&self, entry: &Entry, time: f64) -> f64 {
        let turn = entry.spent.max(LONGEST_TRIAL_NANOS);
        time.min(turn * self.settings.threads as f64).max(entry.spent)
    }

    /// The nanoseconds after which a firm bid of `time` has overrun. To wait longer than a rival
    /// expects to need would cost more than trying that rival.
    fn firm_limit(&self, race: &Race, at: usize, time: f64) -> f64 {
        let costs = self.settings.costs;
        let limit = (time * FIRM_OVERRUN).min(time + race.rough_rival(at));
        let limit = limit + FIRM_GRACE_NANOS * costs.overhead;
        if race.entries[at].is_refuted { limit } else { limit.min(costs.longest_trial) }
    }

    /// The place and the time of the best bid, prepared. Plain search does what nothing else does.
    fn winner(&self, track: &mut Track, race: &mut Race) -> (usize, f64) {
        loop {
            race.run(track);
            let Some((at, time)) = race.leader() else { break };
            let is_needless = time == 0.0 || time > race.request.rival;
            if is_needless || track.engine.store.stop.result().is_err() {
                return (at, time);
            }
            race.with_context(track, at, 0.0, |bid, context| {
                let Ok(Bid {
                    plan, forecast: Forecast::Firm(nanos) | Forecast::Rough(nanos), ..
                }) = bid
                else {
                    return;
                };
                match plan.prepare(context) {
                    Ok(new) => *nanos = new.unwrap_or(*nanos),
                    Err(reason) => *bid = Err(reason.into()),
                }
            });
            if let Some(time) = race.time(&race.entries[at]) {
                return (at, time);
            }
        }
        if let (Some(only), true) = (self.settings.only, race.request.is_main)
            && let Some(Entry { bid: Err(Refusal::Unsuited(why)), .. }) = race.entries.last()
        {
            let cause = format!("{only} cannot count this model, since {why}");
            track.engine.store.stop.raise(Error::Unsupported(cause));
        }
        let (at, was_raced) = (race.entries.len(), !race.entries.is_empty());
        if was_raced && race.request.rival.is_finite() {
            track.engine.store.stop.raise(Error::Stopped);
        }
        let recounts = race.question.goal != Goal::Total;
        race.entries.push(Entry::new(LAST_RESORT, |_| Err("it has had its turn".into()), recounts));
        race.with_context(track, at, 0.0, |bid, context| {
            let heuristic = context.priorities.hinted(context.graph);
            *bid = Ok(last_resort(heuristic, was_raced.then_some(context)));
        });
        (at, race.time(&race.entries[at]).unwrap_or(0.0))
    }
}
