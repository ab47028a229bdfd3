//! Questions about the current domains.

use super::{SMALL, Store, VarId, View};
use crate::Domain;

/// The positions of a word's set bits, ascending.
#[inline]
pub(crate) fn ones(mut word: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lowest = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        lowest
    })
}

impl Store {
    #[inline(always)]
    pub(crate) fn bounds(&self, x: impl Into<View>) -> (i64, i64) {
        let x = x.into();
        let slot = &self.slots[x.var.index()];
        if x.negated { (x.of(slot.max), x.of(slot.min)) } else { (x.of(slot.min), x.of(slot.max)) }
    }

    #[inline(always)]
    pub(crate) fn min(&self, x: impl Into<View>) -> i64 {
        self.bounds(x).0
    }

    #[inline(always)]
    pub(crate) fn max(&self, x: impl Into<View>) -> i64 {
        self.bounds(x).1
    }

    #[inline(always)]
    pub(crate) fn is_fixed(&self, x: impl Into<View>) -> bool {
        let slot = &self.slots[x.into().var.index()];
        slot.min == slot.max
    }

    #[inline(always)]
    pub(crate) fn value(&self, x: impl Into<View>) -> Option<i64> {
        let x = x.into();
        let slot = &self.slots[x.var.index()];
        (slot.min == slot.max).then(|| x.of(slot.min))
    }

    /// The number of values. The whole 64-bit range gives one too few.
    #[inline]
    pub(crate) fn size(&self, x: impl Into<View>) -> u64 {
        let slot = &self.slots[x.into().var.index()];
        if slot.wide == SMALL {
            u64::from(slot.bits.count_ones())
        } else {
            (slot.max.abs_diff(slot.min) - slot.bits).saturating_add(1)
        }
    }

    /// Whether the variable's first domain spanned at most 64 integers, so that it has `bits`.
    #[inline]
    pub(crate) fn is_small(&self, var: VarId) -> bool {
        self.slots[var.index()].wide == SMALL
    }

    /// A small variable's domain: bit i stands for `base + i`.
    #[inline(always)]
    pub(crate) fn bits(&self, var: VarId) -> u64 {
        debug_assert!(self.is_small(var));
        self.slots[var.index()].bits
    }

    /// A small variable's `bits`. For a wide one the word means nothing.
    #[inline(always)]
    pub(crate) fn raw_bits(&self, var: VarId) -> u64 {
        self.slots[var.index()].bits
    }

    /// The bits of a small variable's domain at which its view passes `test`.
    pub(crate) fn bits_where(&self, x: View, test: impl Fn(i64) -> bool) -> u64 {
        let passes = |&bit: &usize| test(x.of(self.base(x.var) + bit as i64));
        ones(self.bits(x.var)).filter(passes).fold(0, |mask, bit| mask | 1 << bit)
    }

    /// The least value of the variable's first domain.
    #[inline(always)]
    pub(crate) fn base(&self, var: VarId) -> i64 {
        self.slots[var.index()].base
    }

    #[inline(always)]
    pub(crate) fn contains(&self, x: impl Into<View>, value: i64) -> bool {
        let x = x.into();
        let (min, max) = self.bounds(x);
        if value < min || value > max {
            return false;
        }
        let (slot, value) = (&self.slots[x.var.index()], x.inverse(value));
        if slot.wide == SMALL {
            slot.bits >> (value - slot.base) & 1 == 1
        } else {
            slot.bits == 0 || self.wide.contains(slot, value)
        }
    }

    /// The variable's least value not below `value`, which lies within its bounds.
    #[inline]
    pub(super) fn round_up(&self, var: VarId, value: i64) -> i64 {
        let slot = &self.slots[var.index()];
        match slot.wide {
            SMALL => value + i64::from((slot.bits >> (value - slot.base)).trailing_zeros()),
            _ if slot.bits == 0 => value,
            _ => self.wide.at_least(slot, value),
        }
    }

    /// The variable's greatest value not above `value`, which lies within its bounds.
    #[inline]
    pub(super) fn round_down(&self, var: VarId, value: i64) -> i64 {
        let slot = &self.slots[var.index()];
        match slot.wide {
            SMALL => value - i64::from((slot.bits << (63 - (value - slot.base))).leading_zeros()),
            _ if slot.bits == 0 => value,
            _ => self.wide.at_most(slot, value),
        }
    }

    /// The least value above `value`. Stepping with it is safe while pruning.
    #[inline]
    pub(crate) fn next_value(&self, x: impl Into<View>, value: i64) -> Option<i64> {
        let x = x.into();
        let (min, max) = self.bounds(x);
        (value < max).then(|| {
            let from = x.inverse(min.max(value + 1));
            x.of(if x.negated { self.round_down(x.var, from) } else { self.round_up(x.var, from) })
        })
    }

    /// The greatest value below `value`.
    #[inline]
    pub(crate) fn previous_value(&self, x: impl Into<View>, value: i64) -> Option<i64> {
        let x = x.into();
        let (min, max) = self.bounds(x);
        (value > min).then(|| {
            let from = x.inverse(max.min(value - 1));
            x.of(if x.negated { self.round_up(x.var, from) } else { self.round_down(x.var, from) })
        })
    }

    /// The values, ascending.
    #[inline]
    pub(crate) fn values(&self, x: impl Into<View>) -> impl Iterator<Item = i64> + '_ {
        let x = x.into();
        std::iter::successors(Some(self.min(x)), move |&value| self.next_value(x, value))
    }

    /// Calls `visit` with each maximal run of the variable's values, ascending.
    pub(crate) fn for_each_range(&self, var: VarId, mut visit: impl FnMut(i64, i64)) {
        let slot = &self.slots[var.index()];
        if slot.wide == SMALL {
            let (starts, ends) = (slot.bits & !(slot.bits << 1), slot.bits & !(slot.bits >> 1));
            for (lo, hi) in ones(starts).zip(ones(ends)) {
                visit(slot.base + lo as i64, slot.base + hi as i64);
            }
        } else {
            self.wide.for_each_range(slot, visit);
        }
    }

    /// A copy of the domain.
    pub(crate) fn domain(&self, x: impl Into<View>) -> Domain {
        let x = x.into();
        let mut ranges = Vec::new();
        self.for_each_range(x.var, |lo, hi| {
            ranges.push(if x.negated { (x.of(hi), x.of(lo)) } else { (x.of(lo), x.of(hi)) });
        });
        Domain::from_pairs(ranges)
    }
}
