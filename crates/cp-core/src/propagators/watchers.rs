//! What happens when a variable changes, and how a new filter asks for it.

use super::{Cost, Filter};
use crate::store::{Event, Store, VarId, View};

/// Once a small variable has none of the bits `lost`, `target` has only `kept`, and that entails
/// the constraint. The engine does this itself, which is much cheaper than calling a filter.
#[derive(Clone, Copy)]
pub(crate) struct Rule {
    pub(crate) lost: u64,
    pub(crate) kept: u64,
    pub(crate) target: VarId,
    pub(crate) filter: u32,
}

/// Once a small variable is fixed, `target` loses the bits at certain distances from its bit, and
/// that entails the constraint.
#[derive(Clone, Copy)]
pub(crate) struct Clash {
    /// The high and low words of a set in which bit `64 + d` stands for the distance `d`.
    distances: [u64; 2],
    pub(crate) target: VarId,
    pub(crate) filter: u32,
}

impl Clash {
    /// The bits left to the target when the variable is fixed with these `bits`.
    #[inline(always)]
    pub(crate) fn kept(&self, bits: u64) -> u64 {
        let ([high, low], bit) = (self.distances, bits.trailing_zeros() % 64);
        !(high << bit | low >> 1 >> (63 - bit))
    }
}

/// Lists stored end to end.
struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Lists<T> {
    /// `entries` gives the list of each item. A list keeps its items in the order given.
    fn new(count: usize, mut entries: Vec<(usize, T)>) -> Self {
        entries.sort_by_key(|entry| entry.0);
        let mut starts = vec![0; count + 1];
        entries.iter().for_each(|entry| starts[entry.0 + 1] += 1);
        (0..count).for_each(|list| starts[list + 1] += starts[list]);
        Self { starts, items: entries.into_iter().map(|entry| entry.1).collect() }
    }

    /// The lists from `first` to `last`, as one.
    #[inline(always)]
    fn get(&self, first: usize, last: usize) -> &[T] {
        &self.items[self.starts[first] as usize..self.starts[last + 1] as usize]
    }
}

const EVENTS: usize = 3;

/// Who is told of a change to each variable.
pub(crate) struct Watchers {
    /// By variable and then by event: the filters to schedule.
    queued: Lists<(u32, Cost)>,
    /// The filters to call, with their tags, when the variable is fixed.
    direct: Lists<(u32, u32)>,
    rules: Lists<Rule>,
    clashes: Lists<Clash>,
}

impl Watchers {
    #[inline(always)]
    pub(crate) fn woken_by(&self, var: VarId, event: Event) -> &[(u32, Cost)] {
        self.queued.get(var.index() * EVENTS, var.index() * EVENTS + event as usize)
    }

    #[inline(always)]
    pub(crate) fn told_of_fixing(&self, var: VarId) -> &[(u32, u32)] {
        self.direct.get(var.index(), var.index())
    }

    #[inline(always)]
    pub(crate) fn rules(&self, var: VarId) -> &[Rule] {
        self.rules.get(var.index(), var.index())
    }

    #[inline(always)]
    pub(crate) fn clashes(&self, var: VarId) -> &[Clash] {
        self.clashes.get(var.index(), var.index())
    }
}

/// Lets a new filter read the first domains, add cells and scratch, and ask to be woken.
pub(crate) struct Setup<'a> {
    pub(crate) store: &'a mut Store,
    /// One for each filter installed so far.
    costs: Vec<Cost>,
    queued: Vec<(usize, u32)>,
    direct: Vec<(usize, (u32, u32))>,
    rules: Vec<(usize, Rule)>,
    clashes: Vec<(usize, Clash)>,
}

impl<'a> Setup<'a> {
    pub(crate) fn new(store: &'a mut Store) -> Self {
        let (costs, queued, direct, rules, clashes) = Default::default();
        Self { store, costs, queued, direct, rules, clashes }
    }

    fn filter(&self) -> u32 {
        self.costs.len() as u32
    }

    /// Schedules [`Filter::propagate`] after `event`, or a stronger one, on `x`.
    pub(crate) fn watch(&mut self, x: impl Into<View>, event: Event) {
        let var = x.into().var;
        if !self.store.is_fixed(var) {
            self.queued.push((var.index() * EVENTS + event as usize, self.filter()));
        }
    }

    pub(crate) fn watch_all(&mut self, views: &[View], event: Event) {
        views.iter().for_each(|&view| self.watch(view, event));
    }

    /// Calls [`Filter::fixed`] with `tag` when `x` is fixed, before any scheduled filter runs.
    pub(crate) fn on_fixed(&mut self, x: impl Into<View>, tag: u32) {
        self.direct.push((x.into().var.index(), (self.filter(), tag)));
    }

    /// Adds a [`Rule`] between small variables. It applies before any call of [`Filter::fixed`].
    pub(super) fn rule(&mut self, var: VarId, lost: u64, target: VarId, kept: u64) {
        self.rules.push((var.index(), Rule { lost, kept, target, filter: self.filter() }));
    }

    /// Adds the [`Rule`] that `cause` being 1 makes `effect` 1.
    pub(super) fn implies(&mut self, cause: View, effect: View) {
        let lost = self.store.bits_where(cause, |value| value == 0);
        self.rule(cause.var, lost, effect.var, self.store.bits_where(effect, |value| value == 1));
    }

    /// Adds a [`Clash`] between small variables: `target - var` is none of `gaps`.
    pub(super) fn clash(&mut self, var: VarId, target: VarId, gaps: impl Iterator<Item = i128>) {
        let shift = i128::from(self.store.base(var)) - i128::from(self.store.base(target));
        let places = gaps.map(|gap| 64 + gap + shift).filter(|place| (1..128).contains(place));
        let set = places.fold(0_u128, |set, place| set | 1 << place);
        let distances = [(set >> 64) as u64, set as u64];
        self.clashes.push((var.index(), Clash { distances, target, filter: self.filter() }));
    }

    pub(crate) fn install(
        &mut self,
        build: impl FnOnce(&mut Self) -> Box<dyn Filter>,
    ) -> Box<dyn Filter> {
        let filter = build(self);
        self.costs.push(filter.cost());
        filter
    }

    pub(crate) fn finish(mut self) -> Watchers {
        let count = self.store.variable_count();
        let with_cost =
            |&(list, filter): &(usize, u32)| (list, (filter, self.costs[filter as usize]));
        // Rules that apply together stand together, so that the processor can predict them.
        self.rules.sort_by_key(|(list, rule)| (*list, rule.lost));
        Watchers {
            queued: Lists::new(count * EVENTS, self.queued.iter().map(with_cost).collect()),
            direct: Lists::new(count, self.direct),
            rules: Lists::new(count, self.rules),
            clashes: Lists::new(count, self.clashes),
        }
    }
}
