//! All-different, by masks on later domains or by one set of the values still free.

use super::domains::Domains;
use super::graph::{Row, Rows};
use crate::kernel::network::{Distinct, Item};
use crate::kernel::order::Source;
use crate::kernel::simd::{Binary, Op};
use crate::store::ones;

/// How an item learns which values the earlier ones took.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Guard {
    /// Each of them narrows its domain at once, which lets other constraints fail early.
    Masks,
    /// Its domain meets the free set when its turn comes, so it need not be carried until then.
    Intersection,
    /// Its value is computed, and then looked up in the free set.
    Test,
}

pub(super) struct FreeValues<'a> {
    distinct: &'a Distinct,
    /// The items with no value yet.
    open: Vec<(&'a Item, Guard)>,
    /// The planes of the set of ranks that no item has taken.
    free: Vec<Row>,
    /// For each rank, how many open items can take it.
    takers: Vec<usize>,
    changed: bool,
}

impl<'a> FreeValues<'a> {
    pub(super) fn new(distinct: &'a Distinct, lazy: bool, domains: &mut Domains) -> Self {
        let guard = |item: &Item| match domains.sources[item.slot] {
            Source::Defined => Guard::Test,
            _ if lazy && item.is_aligned() => Guard::Intersection,
            _ => Guard::Masks,
        };
        let open = distinct.items.iter().map(|item| (item, guard(item))).collect();
        let mut takers = vec![0; distinct.rank_count];
        distinct.items.iter().flat_map(|item| item.reach.ones()).for_each(|rank| takers[rank] += 1);
        let free = vec![domains.graph.constant(u8::MAX); distinct.rank_count.div_ceil(8)];
        Self { distinct, open, free, takers, changed: false }
    }

    /// Runs just before the slot is given a value.
    pub(super) fn prepare(&self, slot: usize, domains: &mut Domains) {
        if self.open.iter().any(|&(item, guard)| item.slot == slot && guard == Guard::Intersection)
        {
            domains
                .update(slot, |graph, plane, row| graph.binary(Binary::And, row, self.free[plane]));
        }
    }

    /// Adds to `supports`, by later slot and by this slot's index, the values that now clash.
    pub(super) fn add_masks(&self, slot: usize, supports: &mut [Vec<u64>], domains: &Domains) {
        let domain = domains.slots[slot].domain;
        let mut indexes = Vec::new();
        for &(item, _) in self.open.iter().filter(|open| open.0.slot == slot) {
            indexes.clear();
            indexes.resize(self.distinct.rank_count, None);
            ones(domain).for_each(|index| indexes[item.ranks[index]] = Some(index));
            for &(other, guard) in &self.open {
                if guard == Guard::Masks
                    && other.slot != slot
                    && !other.reach.is_disjoint(&item.reach)
                {
                    let sets = &mut supports[other.slot];
                    sets.resize(item.ranks.len(), u64::MAX);
                    for (bit, &rank) in other.ranks.iter().enumerate() {
                        if let Some(index) = indexes[rank] {
                            sets[index] &= !(1 << bit);
                        }
                    }
                }
            }
        }
    }

    pub(super) fn assigned(&mut self, slot: usize, index: Row, domains: &mut Domains) {
        let taken: Vec<_> = self.open.extract_if(.., |open| open.0.slot == slot).collect();
        let mut scarce = Vec::new();
        for (item, guard) in taken {
            let mut present = Rows::new();
            let mut planes: Vec<usize> = item.reach.ones().map(|rank| rank / 8).collect();
            planes.dedup();
            for plane in planes {
                let bit = |at: usize| {
                    if item.ranks[at] / 8 == plane { 1 << (item.ranks[at] % 8) } else { 0 }
                };
                let (bits, free) = (domains.slots[slot].table(bit), self.free[plane]);
                if guard == Guard::Test {
                    present.push(domains.graph.narrow(free, &bits, index));
                }
                let others: Vec<u8> = bits.iter().map(|bit| !bit).collect();
                self.free[plane] = domains.graph.narrow(free, &others, index);
            }
            if guard == Guard::Test {
                domains.graph.require(&present);
            }
            for rank in item.reach.ones() {
                self.takers[rank] -= 1;
                scarce.extend((self.takers[rank] == 1).then_some(rank));
            }
        }
        self.changed = true;
        if self.distinct.is_permutation && self.open.len() > 1 {
            scarce.into_iter().for_each(|rank| self.force_last_taker(rank, domains));
        }
    }

    /// A permutation uses every value, so the last item that can take one must if it is free.
    fn force_last_taker(&self, rank: usize, domains: &mut Domains) {
        let Some((item, _)) = self.open.iter().find(|open| open.0.reach.contains(rank)) else {
            return;
        };
        let bit = domains.graph.binary_with(Binary::And, self.free[rank / 8], 1 << (rank % 8));
        let is_free = domains.graph.binary_with(Binary::Min, bit, 1);
        let only = domains.slots[item.slot].filter(|index| item.ranks[index] == rank);
        domains.admit(item.slot, &[u64::MAX, only], is_free);
    }

    /// Counts the values left to a permutation's open items, apart from the `next` slot to be
    /// branched on. Too few fail the node, and just enough are denied to that slot.
    pub(super) fn check_places(&mut self, next: usize, domains: &mut Domains) {
        let looks_ahead =
            self.open.iter().all(|&(item, guard)| guard == Guard::Masks && item.is_aligned());
        let changed = std::mem::take(&mut self.changed);
        if !(changed && self.distinct.is_permutation && self.open.len() > 2 && looks_ahead) {
            return;
        }
        let others = self.open.iter().filter(|open| open.0.slot != next);
        let sets: Vec<Rows> = others.map(|open| domains.planes(open.0.slot)).collect();
        let graph = &mut domains.graph;
        let union = |plane: usize| {
            let parts: Rows = sets.iter().filter_map(|set| set.get(plane).copied()).collect();
            graph.apply(Op::Union, &parts)
        };
        let union: Rows = (0..self.free.len()).map(union).collect();
        let spare = graph.apply(Op::Size { beyond: sets.len() as u8 - 1 }, &union);
        graph.require(&[spare]);
        if sets.len() < self.open.len() {
            domains.update(next, |graph, plane, row| {
                graph.apply(Op::Exclude, &[row, union[plane], spare])
            });
        }
    }
}
