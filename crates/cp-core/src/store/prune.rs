//! Changes to the current domains.

use super::{Failed, SMALL, Store, VarId, View};
use crate::Domain;

impl Store {
    /// Keeps only these bits of a small variable.
    #[inline(always)]
    pub(crate) fn keep_bits(&mut self, var: VarId, mask: u64) -> Result<(), Failed> {
        debug_assert!(self.is_small(var));
        let slot = &self.slots[var.index()];
        let bits = slot.bits & mask;
        if bits == 0 {
            return Err(Failed);
        }
        if bits != slot.bits {
            let min = slot.base + i64::from(bits.trailing_zeros());
            self.update(var, min, slot.base + i64::from(bits.ilog2()), bits);
        }
        Ok(())
    }

    /// Keeps only the values in `lo..=hi`.
    #[inline(always)]
    pub(crate) fn set_bounds(
        &mut self,
        x: impl Into<View>,
        lo: i64,
        hi: i64,
    ) -> Result<(), Failed> {
        let x = x.into();
        let (min, max) = self.bounds(x);
        if lo <= min && max <= hi {
            return Ok(());
        }
        let (lo, hi) = (lo.max(min), hi.min(max));
        if lo > hi {
            return Err(Failed);
        }
        let (lo, hi) = if x.negated { (hi, lo) } else { (lo, hi) };
        self.narrow(x.var, x.inverse(lo), x.inverse(hi))
    }

    /// As `set_bounds`, for ends that may lie beyond 64 bits.
    #[inline]
    pub(crate) fn set_wide_bounds(
        &mut self,
        x: impl Into<View>,
        lo: i128,
        hi: i128,
    ) -> Result<(), Failed> {
        let lo = i64::try_from(lo.max(i64::MIN.into())).map_err(|_| Failed)?;
        let hi = i64::try_from(hi.min(i64::MAX.into())).map_err(|_| Failed)?;
        self.set_bounds(x, lo, hi)
    }

    #[inline(always)]
    pub(crate) fn set_min(&mut self, x: impl Into<View>, min: i64) -> Result<(), Failed> {
        self.set_bounds(x, min, i64::MAX)
    }

    #[inline(always)]
    pub(crate) fn set_max(&mut self, x: impl Into<View>, max: i64) -> Result<(), Failed> {
        self.set_bounds(x, i64::MIN, max)
    }

    #[inline(always)]
    pub(crate) fn fix(&mut self, x: impl Into<View>, value: i64) -> Result<(), Failed> {
        self.set_bounds(x, value, value)
    }

    #[inline(always)]
    pub(crate) fn remove(&mut self, x: impl Into<View>, value: i64) -> Result<(), Failed> {
        let x = x.into();
        let (min, max) = self.bounds(x);
        if value < min || value > max {
            return Ok(());
        }
        let (slot, value) = (&self.slots[x.var.index()], x.inverse(value));
        if slot.wide == SMALL {
            self.keep_bits(x.var, !(1 << (value - slot.base)))
        } else {
            self.cut(x.var, value, value)
        }
    }

    /// Removes the values in `lo..=hi`.
    pub(crate) fn remove_range(
        &mut self,
        x: impl Into<View>,
        lo: i64,
        hi: i64,
    ) -> Result<(), Failed> {
        let x = x.into();
        let (min, max) = self.bounds(x);
        let (lo, hi) = (lo.max(min), hi.min(max));
        if lo > hi {
            return Ok(());
        }
        let (lo, hi) = if x.negated { (hi, lo) } else { (lo, hi) };
        self.cut(x.var, x.inverse(lo), x.inverse(hi))
    }

    /// Keeps only the values in `domain`.
    pub(crate) fn restrict(&mut self, x: impl Into<View>, domain: &Domain) -> Result<(), Failed> {
        let (x, ranges) = (x.into(), domain.pairs());
        let (first, last) = ranges.first().zip(ranges.last()).ok_or(Failed)?;
        self.set_bounds(x, first.0, last.1)?;
        ranges.windows(2).try_for_each(|pair| self.remove_range(x, pair[0].1 + 1, pair[1].0 - 1))
    }

    /// Keeps only the values that `keep` accepts. It visits each, so mind wide domains.
    #[inline]
    pub(crate) fn retain(
        &mut self,
        x: impl Into<View>,
        mut keep: impl FnMut(&Self, i64) -> bool,
    ) -> Result<(), Failed> {
        let x = x.into();
        if self.is_small(x.var) {
            let base = self.base(x.var);
            let kept =
                super::ones(self.bits(x.var)).filter(|&bit| keep(self, x.of(base + bit as i64)));
            return self.keep_bits(x.var, kept.fold(0, |mask, bit| mask | 1 << bit));
        }
        let mut next = Some(self.min(x));
        while let Some(value) = next {
            if !keep(self, value) {
                self.remove(x, value)?;
            }
            next = self.next_value(x, value);
        }
        Ok(())
    }

    /// Keeps `lo..=hi`, which lies within the bounds and is narrower than they are.
    #[inline]
    fn narrow(&mut self, var: VarId, lo: i64, hi: i64) -> Result<(), Failed> {
        let slot = &self.slots[var.index()];
        if slot.wide == SMALL {
            return self.keep_bits(var, span(lo - slot.base, hi - slot.base));
        }
        if slot.bits == 0 {
            self.update(var, lo, hi, 0);
            return Ok(());
        }
        self.narrow_among_holes(var, lo, hi)
    }

    fn narrow_among_holes(&mut self, var: VarId, lo: i64, hi: i64) -> Result<(), Failed> {
        let slot = &self.slots[var.index()];
        let (min, max) = (self.round_up(var, lo), self.round_down(var, hi));
        if min > max {
            return Err(Failed);
        }
        let missing = if min == max {
            0
        } else {
            slot.bits
                - self.wide.missing(slot, slot.min, min)
                - self.wide.missing(slot, max, slot.max)
        };
        self.update(var, min, max, missing);
        Ok(())
    }

    /// Removes `lo..=hi`, which lies within the bounds.
    fn cut(&mut self, var: VarId, lo: i64, hi: i64) -> Result<(), Failed> {
        let slot = self.slots[var.index()];
        match (lo == slot.min, hi == slot.max) {
            (true, true) => Err(Failed),
            (true, false) => self.narrow(var, hi + 1, slot.max),
            (false, true) => self.narrow(var, slot.min, lo - 1),
            _ if slot.wide == SMALL => self.keep_bits(var, !span(lo - slot.base, hi - slot.base)),
            _ => {
                let removed = self.wide.remove(&slot, lo, hi);
                if removed > 0 {
                    self.update(var, slot.min, slot.max, slot.bits + removed);
                }
                Ok(())
            }
        }
    }
}

/// The bits from `lo` to `hi`.
#[inline(always)]
fn span(lo: i64, hi: i64) -> u64 {
    (u64::MAX << lo) & (u64::MAX >> (63 - hi))
}
