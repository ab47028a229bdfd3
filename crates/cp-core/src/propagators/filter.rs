//! The contract between the engine and a built-in propagator.

use crate::count::Key;
use crate::store::{Event, Failed, Store, VarId, View};

/// What a filter that has not failed says of its constraint.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    /// Its own changes may let it prune more.
    Active,
    /// Running it again now would change nothing. Beware of views that share a variable.
    Stable,
    /// Every combination of the remaining values satisfies it.
    Entailed,
}

pub(crate) type Outcome = Result<State, Failed>;

/// Cheap filters run first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cost {
    Constant,
    Linear,
    Heavy,
}

/// A propagator. It is shared between threads, so its state lives in the store's cells.
///
/// It may remove only values that have no support in its own constraint, and with its whole
/// scope fixed it must fail unless the constraint holds.
pub(crate) trait Filter: Send + Sync {
    /// Runs once at the root, and after any event that it [watches](Setup::watch).
    fn propagate(&self, store: &mut Store) -> Outcome;

    /// Runs exactly once on each branch for each [`Setup::on_fixed`] whose variable is fixed,
    /// at the root too, unless entailed. Other variables may be fixed and not yet announced.
    fn fixed(&self, store: &mut Store, _tag: u32) -> Outcome {
        self.propagate(store)
    }

    fn cost(&self) -> Cost {
        Cost::Linear
    }

    /// Whether, at a fixpoint, the domains alone say what the constraint still demands.
    fn is_absorbed(&self) -> bool {
        false
    }

    /// At a fixpoint where it is not entailed, writes what the constraint still demands.
    ///
    /// Take two states in which the same variables of `scope` are free, with the same domains.
    /// If they write the same, the same assignments of those variables must satisfy it. What
    /// it writes must also show where it ends. The less it tells apart, the more the cache hits.
    fn residue(&self, store: &Store, scope: &[VarId], key: &mut Key) {
        for &var in scope.iter().filter(|&&var| store.is_fixed(var)) {
            key.number(store.min(var).abs_diff(store.base(var)));
        }
    }
}

/// Who is told of a change to each variable.
#[derive(Default)]
pub(crate) struct Watchers {
    /// By variable: the filters to schedule, those for `Any` first and for `Fixed` last.
    queued: Vec<Vec<(u32, Event)>>,
    /// By variable: the filters to call, with their tags, when it is fixed.
    direct: Vec<Vec<(u32, u32)>>,
    pub(crate) costs: Vec<Cost>,
}

impl Watchers {
    #[inline]
    pub(crate) fn woken_by(&self, var: VarId, event: Event) -> impl Iterator<Item = u32> {
        self.queued[var.index()]
            .iter()
            .take_while(move |watch| watch.1 <= event)
            .map(|watch| watch.0)
    }

    #[inline]
    pub(crate) fn told_of_fixing(&self, var: VarId) -> &[(u32, u32)] {
        &self.direct[var.index()]
    }
}

/// Lets a new filter read the first domains, add cells and scratch, and ask to be woken.
pub(crate) struct Setup<'a> {
    pub(crate) store: &'a mut Store,
    watchers: Watchers,
}

impl<'a> Setup<'a> {
    pub(crate) fn new(store: &'a mut Store) -> Self {
        let count = store.variable_count();
        let watchers = Watchers {
            queued: vec![Vec::new(); count],
            direct: vec![Vec::new(); count],
            costs: Vec::new(),
        };
        Self { store, watchers }
    }

    /// Schedules [`Filter::propagate`] after `event`, or a stronger one, on `x`.
    pub(crate) fn watch(&mut self, x: impl Into<View>, event: Event) {
        let (var, filter) = (x.into().var, self.watchers.costs.len() as u32);
        if !self.store.is_fixed(var) {
            self.watchers.queued[var.index()].push((filter, event));
        }
    }

    pub(crate) fn watch_all(&mut self, views: &[View], event: Event) {
        views.iter().for_each(|&view| self.watch(view, event));
    }

    /// Calls [`Filter::fixed`] with `tag` when `x` is fixed, before any scheduled filter runs.
    pub(crate) fn on_fixed(&mut self, x: impl Into<View>, tag: u32) {
        let filter = self.watchers.costs.len() as u32;
        self.watchers.direct[x.into().var.index()].push((filter, tag));
    }

    pub(crate) fn install(
        &mut self,
        build: impl FnOnce(&mut Self) -> Box<dyn Filter>,
    ) -> Box<dyn Filter> {
        let filter = build(self);
        self.watchers.costs.push(filter.cost());
        filter
    }

    pub(crate) fn finish(mut self) -> Watchers {
        self.watchers.queued.iter_mut().for_each(|list| list.sort_by_key(|watch| watch.1));
        self.watchers
    }
}
