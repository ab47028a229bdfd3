//! The holes of domains too wide for one word: more words of bits, or else lists of ranges.

use super::Slot;
use super::dense::{DenseDomains, MOST_SPAN};
use super::sparse::SparseDomains;

/// Set in a slot's `wide` if the rest of it numbers a list of ranges, and not a word.
const SPARSE: u32 = 1 << 31;

#[derive(Debug, Clone, Default)]
pub(super) struct WideDomains {
    dense: DenseDomains,
    sparse: SparseDomains,
}

impl Slot {
    #[inline(always)]
    fn list(&self) -> Option<u32> {
        (self.wide & SPARSE != 0).then_some(self.wide & !SPARSE)
    }

    #[inline(always)]
    fn place(&self, value: i64) -> usize {
        self.wide as usize * 64 + (value - self.base) as usize
    }
}

/// Every value given to these lies within the slot's bounds.
impl WideDomains {
    /// Adds a domain, and returns its slot's `wide`.
    pub(super) fn add(&mut self, ranges: &[(i64, i64)]) -> u32 {
        if ranges[ranges.len() - 1].1.abs_diff(ranges[0].0) < MOST_SPAN {
            self.dense.add(ranges)
        } else {
            self.sparse.add(ranges) | SPARSE
        }
    }

    #[inline(always)]
    pub(super) fn contains(&self, slot: &Slot, value: i64) -> bool {
        match slot.list() {
            None => self.dense.contains(slot.place(value)),
            Some(list) => self.sparse.at_least(list, value) == value,
        }
    }

    /// The least member not below `value`.
    #[inline]
    pub(super) fn at_least(&self, slot: &Slot, value: i64) -> i64 {
        match slot.list() {
            None => value + self.dense.distance_up(slot.place(value), 0),
            Some(list) => self.sparse.at_least(list, value),
        }
    }

    /// The greatest member not above `value`.
    #[inline]
    pub(super) fn at_most(&self, slot: &Slot, value: i64) -> i64 {
        match slot.list() {
            None => value - self.dense.distance_down(slot.place(value)),
            Some(list) => self.sparse.at_most(list, value),
        }
    }

    /// How many integers between the members `lo` and `hi` are missing.
    #[inline]
    pub(super) fn missing(&self, slot: &Slot, lo: i64, hi: i64) -> u64 {
        match slot.list() {
            _ if lo == hi => 0,
            None => self.dense.missing(slot.place(lo), slot.place(hi)),
            Some(list) => self.sparse.missing(list, lo, hi),
        }
    }

    /// Removes `lo..=hi`, which lies strictly between the bounds, and says how many were there.
    #[inline]
    pub(super) fn remove(&mut self, slot: &Slot, lo: i64, hi: i64) -> u64 {
        match slot.list() {
            None => self.dense.remove(slot.place(lo), slot.place(hi)),
            Some(list) => self.sparse.remove(list, lo, hi),
        }
    }

    pub(super) fn for_each_range(&self, slot: &Slot, mut visit: impl FnMut(i64, i64)) {
        if let Some(list) = slot.list() {
            let ranges =
                self.sparse.from(list, slot.min).iter().take_while(|range| range.0 <= slot.max);
            return ranges.for_each(|&(lo, hi)| visit(lo.max(slot.min), hi.min(slot.max)));
        }
        let mut lo = slot.min;
        loop {
            let hi = slot.max.min(lo + (self.dense.distance_up(slot.place(lo), u64::MAX) - 1));
            visit(lo, hi);
            if hi == slot.max {
                return;
            }
            lo = self.at_least(slot, hi + 1);
        }
    }

    #[inline]
    pub(super) fn mark(&self) -> (usize, usize) {
        (self.dense.mark(), self.sparse.mark())
    }

    #[inline]
    pub(super) fn undo_to(&mut self, mark: (usize, usize)) {
        self.dense.undo_to(mark.0);
        self.sparse.undo_to(mark.1);
    }
}
