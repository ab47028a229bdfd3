//! Propagation to a fixpoint.

use super::creep::CreepWatch;
use super::{Cost, Form, Problem, State, Watchers};
use crate::Stats;
use crate::base::Stop;
use crate::store::{Event, Failed, Store, VarId};
use std::sync::Arc;

const COSTS: usize = Cost::Heavy as usize + 1;
const NO_FILTER: u32 = u32::MAX;
/// How many steps pass between two looks at the clock and the cancel flag.
const POLL_INTERVAL: u64 = 1 << 8;

/// One thread's search state over a shared problem.
#[derive(Clone)]
pub(crate) struct Engine {
    pub(crate) problem: Arc<Problem>,
    pub(crate) store: Store,
    agenda: Agenda,
    /// How often each constraint has failed.
    pub(crate) failures: Vec<u32>,
    /// The constraint that failed last, until a search takes it.
    pub(crate) last_failed: Option<u32>,
    /// How many choices have been tried.
    pub(crate) nodes: u64,
    /// Filter runs and fixed variables so far: a measure of time that is the same on any machine.
    pub(crate) steps: u64,
    /// Past so many steps, propagation soon fakes a failure. Only an estimate sets it.
    pub(crate) most_steps: u64,
}

/// The work that propagation still has to do.
#[derive(Clone)]
struct Agenda {
    /// A ring of filters for each cost, end to end. Each has room for all, and one to spare.
    rings: Vec<u32>,
    ring_size: usize,
    /// How many filters have left each ring, and how many have entered.
    heads: [usize; COSTS],
    tails: [usize; COSTS],
    queued: Vec<bool>,
    /// The changes whose rules and direct calls are still due.
    changes: Vec<Change>,
}

#[derive(Clone, Copy)]
struct Change {
    var: VarId,
    is_fixed: bool,
    lost: u64,
}

impl Agenda {
    /// Everything is due.
    fn new(problem: &Problem) -> Self {
        let (store, count) = (&problem.initial, problem.filters.len());
        let ring_size = (count + 1).next_power_of_two();
        let change = |var| Change { var, is_fixed: store.is_fixed(var), lost: 0 };
        let mut agenda = Self {
            rings: vec![0; COSTS * ring_size],
            ring_size,
            heads: [0; COSTS],
            tails: [0; COSTS],
            queued: vec![false; count],
            changes: store.variables().map(change).collect(),
        };
        for (filter, index) in problem.filters.iter().zip(0..) {
            agenda.schedule_if(index, filter.cost(), true);
        }
        agenda
    }

    /// It does not branch, since no processor could predict which filters are already queued.
    #[inline(always)]
    fn schedule_if(&mut self, filter: u32, cost: Cost, condition: bool) {
        let (queued, tail) = (&mut self.queued[filter as usize], &mut self.tails[cost as usize]);
        self.rings[cost as usize * self.ring_size + (*tail & (self.ring_size - 1))] = filter;
        *tail = tail.wrapping_add(usize::from(condition & !*queued));
        *queued |= condition;
    }

    #[inline(always)]
    fn next_filter(&mut self) -> Option<u32> {
        let cost = (0..COSTS).find(|&cost| self.heads[cost] != self.tails[cost])?;
        let filter = self.rings[cost * self.ring_size + (self.heads[cost] & (self.ring_size - 1))];
        self.heads[cost] = self.heads[cost].wrapping_add(1);
        self.queued[filter as usize] = false;
        Some(filter)
    }

    /// Turns the store's changes into work, for every filter but `except`.
    #[inline(always)]
    fn collect(&mut self, watchers: &Watchers, store: &mut Store, except: u32) {
        while let Some((var, event, lost)) = store.next_change() {
            for &(filter, cost) in watchers.woken_by(var, event) {
                self.schedule_if(filter, cost, (filter != except) & !store.is_entailed(filter));
            }
            let is_fixed = event == Event::Fixed;
            if is_fixed | watchers.rules.are_due(var, lost) {
                self.changes.push(Change { var, is_fixed, lost });
            }
        }
    }
}

/// Does what a change calls for at once. The error is the filter that failed.
#[inline(always)]
fn react(problem: &Problem, store: &mut Store, change: Change) -> Result<(), u32> {
    problem.watchers.rules.apply(store, change.var, change.lost, change.is_fixed)?;
    if change.is_fixed {
        for &(filter, tag) in problem.watchers.told_of_fixing(change.var) {
            if !store.is_entailed(filter) {
                let state =
                    problem.filters[filter as usize].fixed(store, tag).map_err(|_| filter)?;
                store.entail_if(filter, state == State::Entailed);
            }
        }
    }
    Ok(())
}

impl Engine {
    /// An engine at the root's fixpoint. A stopped run fails too: ask `stop` which it was.
    pub(crate) fn new(problem: Arc<Problem>, stop: &Stop) -> Result<Self, Failed> {
        if problem.infeasible {
            return Err(Failed);
        }
        let mut store = problem.initial.clone();
        store.stop = stop.clone();
        let count = problem.filters.len();
        let agenda = Agenda::new(&problem);
        let failures = vec![0; count];
        let mut engine = Self {
            problem,
            store,
            agenda,
            failures,
            last_failed: None,
            nodes: 0,
            steps: 0,
            most_steps: u64::MAX,
        };
        engine.propagate()?;
        Ok(engine)
    }

    /// The choices tried so far, and those that failed.
    pub(crate) fn stats(&self) -> Stats {
        let failures = self.failures.iter().copied().map(u64::from).sum();
        Stats { nodes: self.nodes, failures, ..Stats::default() }
    }

    /// A copy whose statistics start from zero.
    pub(crate) fn fork(&self) -> Self {
        Self { nodes: 0, failures: vec![0; self.failures.len()], ..self.clone() }
    }

    /// A constraint's form in the current domains.
    pub(crate) fn form(&self, constraint: u32) -> Form<'_> {
        self.problem.constraints[constraint as usize].form(&self.store)
    }

    /// Whether the constraint's filter has found it entailed.
    #[inline]
    pub(crate) fn is_entailed(&self, constraint: u32) -> bool {
        self.store.is_entailed(constraint)
    }

    /// Opens a level, makes a choice and propagates it. If that fails, the level is closed again.
    #[inline]
    pub(crate) fn descend(
        &mut self,
        choose: impl FnOnce(&mut Store) -> Result<(), Failed>,
    ) -> bool {
        self.nodes += 1;
        self.store.push();
        let consistent = choose(&mut self.store).and_then(|()| self.propagate()).is_ok();
        if !consistent {
            self.store.pop();
        }
        consistent
    }

    /// Propagates the store's changes to a fixpoint. It also fails once the run is stopped.
    pub(crate) fn propagate(&mut self) -> Result<(), Failed> {
        self.run_agenda().map_err(|culprit| {
            if let Some(failures) = self.failures.get_mut(culprit as usize) {
                *failures = failures.saturating_add(1);
                self.last_failed = Some(culprit);
            }
            self.agenda.changes.clear();
            while self.agenda.next_filter().is_some() {}
            Failed
        })
    }

    /// The error is the filter that failed.
    #[inline]
    fn run_agenda(&mut self) -> Result<(), u32> {
        let Self { problem, store, agenda, steps, most_steps, .. } = self;
        let problem = &**problem;
        let (mut stable, mut creep) = (NO_FILTER, CreepWatch::new(problem));
        let mut next_poll = (*steps + 1).next_multiple_of(POLL_INTERVAL);
        loop {
            *steps += 1;
            if *steps >= next_poll {
                if steps > most_steps || store.stop.poll() {
                    return Err(NO_FILTER);
                }
                next_poll = *steps + POLL_INTERVAL;
            }
            agenda.collect(&problem.watchers, store, std::mem::replace(&mut stable, NO_FILTER));
            if let Some(change) = agenda.changes.pop() {
                *steps += problem.watchers.extra_steps(change.var) * u64::from(change.is_fixed);
                react(problem, store, change)?;
                continue;
            }
            let Some(filter) = agenda.next_filter() else { return Ok(()) };
            if store.is_entailed(filter) {
                continue;
            }
            *steps += u64::from(problem.extra_steps[filter as usize]);
            let state = problem.filters[filter as usize].propagate(store).map_err(|_| filter)?;
            store.entail_if(filter, state == State::Entailed);
            stable = if state == State::Stable { filter } else { NO_FILTER };
            if creep.is_suspicious() {
                creep.observe(problem, store, filter).map_err(|_| filter)?;
                stable = NO_FILTER;
            }
        }
    }
}
