//! What happens when a variable changes, and how a new filter asks for it.

use super::implications::{Clash, Implication, Implications, Trigger};
use super::{Cost, Filter};
use crate::store::{Event, Store, VarId, View};
use std::sync::Arc;

/// Lists stored end to end.
pub(super) struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Lists<T> {
    /// `entries` gives the list of each item. A list keeps its items in the order given.
    pub(super) fn new(count: usize, mut entries: Vec<(usize, T)>) -> Self {
        entries.sort_by_key(|entry| entry.0);
        let mut starts = vec![0; count + 1];
        entries.iter().for_each(|entry| starts[entry.0 + 1] += 1);
        (0..count).for_each(|list| starts[list + 1] += starts[list]);
        Self { starts, items: entries.into_iter().map(|entry| entry.1).collect() }
    }

    /// The lists from `first` to `last`, as one.
    #[inline(always)]
    pub(super) fn get(&self, first: usize, last: usize) -> &[T] {
        &self.items[self.starts[first] as usize..self.starts[last + 1] as usize]
    }
}

const EVENTS: usize = 3;
/// In hundredths of a step: calling a filter, scheduling one, and applying a rule or a clash.
const CALL_WORK: u32 = 30;
const WAKING_WORK: u32 = 6;
const RULE_WORK: u32 = 7;

/// Who is told of a change to each variable.
pub(crate) struct Watchers {
    /// By variable and then by event: the filters to schedule.
    queued: Lists<(u32, Cost)>,
    /// The filters to call, with their tags, when the variable is fixed.
    direct: Lists<(u32, u32)>,
    pub(crate) rules: Implications,
    /// By variable: the steps that fixing it takes, beside the first.
    extra_steps: Vec<u32>,
}

impl Watchers {
    #[inline(always)]
    pub(super) fn extra_steps(&self, var: VarId) -> u64 {
        self.extra_steps[var.index()].into()
    }

    #[inline(always)]
    pub(crate) fn woken_by(&self, var: VarId, event: Event) -> &[(u32, Cost)] {
        self.queued.get(var.index() * EVENTS, var.index() * EVENTS + event as usize)
    }

    #[inline(always)]
    pub(crate) fn told_of_fixing(&self, var: VarId) -> &[(u32, u32)] {
        self.direct.get(var.index(), var.index())
    }
}

/// Lets a new filter read the first domains, add cells and scratch, and ask to be woken.
pub(crate) struct Setup<'a> {
    pub(crate) store: &'a mut Store,
    /// The view that stands for each model variable.
    pub(crate) views: Arc<[View]>,
    /// One for each filter installed so far.
    costs: Vec<Cost>,
    queued: Vec<(usize, u32)>,
    direct: Vec<(usize, (u32, u32))>,
    rules: Vec<(VarId, Trigger, Implication)>,
    clashes: Vec<(usize, Clash)>,
}

impl<'a> Setup<'a> {
    pub(crate) fn new(store: &'a mut Store, views: Arc<[View]>) -> Self {
        let (costs, queued, direct, rules, clashes) = Default::default();
        Self { store, views, costs, queued, direct, rules, clashes }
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

    /// Once `var` has none of the bits `lost`, `target` has only `kept` and the constraint is
    /// entailed. Both are small. This happens before any call of [`Filter::fixed`] for `var`.
    pub(crate) fn rule(&mut self, var: VarId, lost: u64, target: VarId, kept: u64) {
        let (inside, outside) = (self.store.bits(var) & lost, self.store.bits(var) & !lost);
        let trigger = match (inside.count_ones(), outside.count_ones()) {
            (1, _) => Trigger::Lost(inside.ilog2()),
            (_, 1) => Trigger::FixedTo(outside.ilog2()),
            _ => Trigger::Changed,
        };
        let rule =
            Implication { lost, kept, guard: var, target, filter: self.filter(), entails: true };
        self.rules.push((var, trigger, rule));
    }

    /// Once `cause` is 1, so is `effect`, and the constraint is entailed.
    pub(crate) fn implies(&mut self, cause: View, effect: View) {
        self.rule(cause.var, self.bit_of(cause, 0), effect.var, self.bit_of(effect, 1));
    }

    /// When `trigger` becomes 0, `effect` is 1 if `other` is 0 too. `trigger` must be free.
    pub(crate) fn last_resort(&mut self, trigger: View, other: View, effect: View) {
        let (lost, kept) = (self.bit_of(other, 1), self.bit_of(effect, 1));
        let rule = Implication {
            lost,
            kept,
            guard: other.var,
            target: effect.var,
            filter: self.filter(),
            entails: false,
        };
        self.rules.push((trigger.var, Trigger::Lost(self.bit_of(trigger, 1).ilog2()), rule));
    }

    fn bit_of(&self, literal: View, truth: i64) -> u64 {
        self.store.bits_where(literal, |value| value == truth)
    }

    /// Adds a [`Clash`] between small variables: `target - var` is none of `gaps`.
    pub(crate) fn clash(&mut self, var: VarId, target: VarId, gaps: impl Iterator<Item = i128>) {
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

    pub(crate) fn finish(self) -> Watchers {
        let count = self.store.variable_count();
        let with_cost =
            |&(list, filter): &(usize, u32)| (list, (filter, self.costs[filter as usize]));
        let mut work = vec![0_u32; count];
        let mut add = |var: usize, own: u32| work[var] = work[var].saturating_add(own);
        self.direct.iter().for_each(|entry| add(entry.0, CALL_WORK));
        self.queued.iter().for_each(|entry| add(entry.0 / EVENTS, WAKING_WORK));
        self.clashes.iter().for_each(|entry| add(entry.0, RULE_WORK));
        // Each rule is for some of the values, and a Boolean's are for half.
        for &(var, ..) in &self.rules {
            add(var.index(), (2 * RULE_WORK).div_ceil(self.store.size(var) as u32));
        }
        Watchers {
            extra_steps: work.into_iter().map(|work| (work + 50) / 100).collect(),
            queued: Lists::new(count * EVENTS, self.queued.iter().map(with_cost).collect()),
            direct: Lists::new(count, self.direct),
            rules: Implications::new(count, self.rules, self.clashes),
        }
    }
}
