//! Propagation to a fixpoint.

use crate::compile::Problem;
use crate::creep::CreepWatch;
use crate::propagators::{Cost, State, Watchers};
use crate::stop::Stop;
use crate::store::{Cell, Event, Failed, Store, VarId};
use std::collections::VecDeque;
use std::sync::Arc;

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
}

/// The work that propagation still has to do.
#[derive(Clone)]
struct Agenda {
    /// One queue for each cost.
    queues: [VecDeque<u32>; 3],
    queued: Vec<bool>,
    /// Changed variables whose rules and direct calls are still due, and whether each is fixed.
    changed: Vec<(VarId, bool)>,
}

impl Agenda {
    #[inline(always)]
    fn schedule(&mut self, filter: u32, cost: Cost) {
        if !std::mem::replace(&mut self.queued[filter as usize], true) {
            self.queues[cost as usize].push_back(filter);
        }
    }

    #[inline(always)]
    fn next_filter(&mut self) -> Option<u32> {
        let filter = self.queues.iter_mut().find_map(VecDeque::pop_front)?;
        self.queued[filter as usize] = false;
        Some(filter)
    }

    /// Turns the store's changes into work, for every filter but `except`.
    #[inline(always)]
    fn collect(&mut self, watchers: &Watchers, store: &mut Store, except: u32) {
        while let Some((var, event)) = store.next_change() {
            for &(filter, cost) in watchers.woken_by(var, event) {
                if filter != except && store.cell(Cell(filter)) == 0 {
                    self.schedule(filter, cost);
                }
            }
            if event == Event::Fixed || !watchers.rules(var).is_empty() {
                self.changed.push((var, event == Event::Fixed));
            }
        }
    }
}

/// Does what a change to `var` calls for at once. The error is the filter that failed.
#[inline(always)]
fn react(problem: &Problem, store: &mut Store, var: VarId, is_fixed: bool) -> Result<(), u32> {
    let bits = store.raw_bits(var);
    for rule in problem.watchers.rules(var) {
        if bits & rule.lost == 0 && store.cell(Cell(rule.filter)) == 0 {
            store.keep_bits(rule.target, rule.kept).map_err(|_| rule.filter)?;
            store.set_cell(Cell(rule.filter), 1);
        }
    }
    if !is_fixed {
        return Ok(());
    }
    for clash in problem.watchers.clashes(var) {
        if store.cell(Cell(clash.filter)) == 0 {
            store.keep_bits(clash.target, clash.kept(bits)).map_err(|_| clash.filter)?;
            store.set_cell(Cell(clash.filter), 1);
        }
    }
    for &(filter, tag) in problem.watchers.told_of_fixing(var) {
        if store.cell(Cell(filter)) == 0
            && problem.filters[filter as usize].fixed(store, tag).map_err(|_| filter)?
                == State::Entailed
        {
            store.set_cell(Cell(filter), 1);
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
        let changed = store.variables().map(|var| (var, store.is_fixed(var))).collect();
        let mut agenda = Agenda { queues: Default::default(), queued: vec![false; count], changed };
        for (filter, index) in problem.filters.iter().zip(0..) {
            agenda.schedule(index, filter.cost());
        }
        let failures = vec![0; count];
        let mut engine =
            Self { problem, store, agenda, failures, last_failed: None, nodes: 0, steps: 0 };
        engine.propagate()?;
        Ok(engine)
    }

    /// Whether the constraint's filter has found it entailed.
    #[inline]
    pub(crate) fn is_entailed(&self, constraint: u32) -> bool {
        self.store.cell(Cell(constraint)) != 0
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
            self.agenda.changed.clear();
            while self.agenda.next_filter().is_some() {}
            Failed
        })
    }

    /// The error is the filter that failed.
    #[inline]
    fn run_agenda(&mut self) -> Result<(), u32> {
        let Self { problem, store, agenda, steps, .. } = self;
        let problem = &**problem;
        let (mut stable, mut creep) = (NO_FILTER, CreepWatch::new(problem));
        loop {
            *steps += 1;
            if steps.is_multiple_of(POLL_INTERVAL) && store.stop.poll() {
                return Err(NO_FILTER);
            }
            agenda.collect(&problem.watchers, store, std::mem::replace(&mut stable, NO_FILTER));
            if let Some((var, is_fixed)) = agenda.changed.pop() {
                react(problem, store, var, is_fixed)?;
                continue;
            }
            let Some(filter) = agenda.next_filter() else { return Ok(()) };
            if store.cell(Cell(filter)) != 0 {
                continue;
            }
            match problem.filters[filter as usize].propagate(store).map_err(|_| filter)? {
                State::Active => {}
                State::Stable => stable = filter,
                State::Entailed => store.set_cell(Cell(filter), 1),
            }
            if creep.is_suspicious() {
                creep.observe(problem, store, filter).map_err(|_| filter)?;
                stable = NO_FILTER;
            }
        }
    }
}
