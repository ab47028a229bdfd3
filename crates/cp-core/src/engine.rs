//! Propagation to a fixpoint.

use crate::compile::Problem;
use crate::propagators::State;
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
    newly_fixed: Vec<VarId>,
}

impl Agenda {
    #[inline]
    fn schedule(&mut self, problem: &Problem, filter: u32) {
        if !std::mem::replace(&mut self.queued[filter as usize], true) {
            self.queues[problem.watchers.costs[filter as usize] as usize].push_back(filter);
        }
    }

    #[inline]
    fn next_filter(&mut self) -> Option<u32> {
        let filter = self.queues.iter_mut().find_map(VecDeque::pop_front)?;
        self.queued[filter as usize] = false;
        Some(filter)
    }

    /// Turns the store's changes into work, for every filter but `except`.
    #[inline]
    fn collect(&mut self, problem: &Problem, store: &mut Store, except: u32) {
        while let Some((var, event)) = store.next_change() {
            for filter in problem.watchers.woken_by(var, event) {
                if filter != except && store.cell(Cell(filter)) == 0 {
                    self.schedule(problem, filter);
                }
            }
            if event == Event::Fixed {
                self.newly_fixed.push(var);
            }
        }
    }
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
        let newly_fixed = store.variables().filter(|&var| store.is_fixed(var)).collect();
        let mut agenda =
            Agenda { queues: Default::default(), queued: vec![false; count], newly_fixed };
        (0..count as u32).for_each(|filter| agenda.schedule(&problem, filter));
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
            self.agenda.newly_fixed.clear();
            while self.agenda.next_filter().is_some() {}
            Failed
        })
    }

    /// The error is the filter that failed.
    #[inline]
    fn run_agenda(&mut self) -> Result<(), u32> {
        let Self { problem, store, agenda, steps, .. } = self;
        let mut stable = NO_FILTER;
        loop {
            *steps += 1;
            if steps.is_multiple_of(POLL_INTERVAL) && store.stop.poll() {
                return Err(NO_FILTER);
            }
            agenda.collect(problem, store, std::mem::replace(&mut stable, NO_FILTER));
            if let Some(var) = agenda.newly_fixed.pop() {
                for &(filter, tag) in problem.watchers.told_of_fixing(var) {
                    if store.cell(Cell(filter)) == 0
                        && problem.filters[filter as usize].fixed(store, tag).map_err(|_| filter)?
                            == State::Entailed
                    {
                        store.set_cell(Cell(filter), 1);
                    }
                }
                continue;
            }
            let Some(filter) = agenda.next_filter() else { return Ok(()) };
            if store.cell(Cell(filter)) == 0 {
                match problem.filters[filter as usize].propagate(store).map_err(|_| filter)? {
                    State::Active => {}
                    State::Stable => stable = filter,
                    State::Entailed => store.set_cell(Cell(filter), 1),
                }
            }
        }
    }
}
