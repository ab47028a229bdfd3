//! Any view's domain as one word, so that the domains of several views line up.

use crate::store::{Failed, Store, View, ones};

/// 64 consecutive values of a view: bit i stands for `origin + i`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Window {
    pub(crate) view: View,
    origin: i64,
    /// The window's bits that a small variable has a bit for.
    reach: u64,
    /// How far left a small variable's bits turn, after reversal if the view is negated.
    turn: u32,
    is_small: bool,
}

impl Window {
    #[inline(always)]
    pub(crate) fn new(store: &Store, view: View, origin: i64) -> Self {
        let first = i128::from(view.of(store.base(view.var))) - if view.negated { 63 } else { 0 };
        let shift = first - i128::from(origin);
        let reach = match shift {
            0..64 => u64::MAX << shift,
            -63..0 => u64::MAX >> -shift,
            _ => 0,
        };
        Self { view, origin, reach, turn: shift as u32 % 64, is_small: store.is_small(view.var) }
    }

    /// A window on each view, from their least value, if that shows all their values.
    pub(crate) fn covering(store: &Store, views: &[View]) -> Option<Vec<Self>> {
        let origin = views.iter().map(|&view| store.min(view)).min()?;
        let window = |&view: &View| {
            (store.max(view).abs_diff(origin) < 64).then(|| Self::new(store, view, origin))
        };
        views.iter().map(window).collect()
    }

    /// For a small variable, `(start, step)`: its bit for bit i is `start + step * i`, modulo 64.
    pub(crate) fn bit_line(&self) -> Option<(u8, u8)> {
        let start = (64 - self.turn as u8) % 64;
        self.is_small.then_some(if self.view.negated { (63 - start, 63) } else { (start, 1) })
    }

    /// The values left in the window.
    #[inline(always)]
    pub(crate) fn bits(&self, store: &Store) -> u64 {
        if !self.is_small {
            return self.wide_bits(store);
        }
        let bits = store.bits(self.view.var);
        let ascending = if self.view.negated { reversed(bits) } else { bits };
        ascending.rotate_left(self.turn) & self.reach
    }

    /// Removes these values.
    #[inline(always)]
    pub(crate) fn remove(&self, store: &mut Store, values: u64) -> Result<(), Failed> {
        if !self.is_small {
            return self.wide_remove(store, values);
        }
        store.keep_bits(self.view.var, !self.own_bits(values))
    }

    /// Removes all but these values, also outside the window.
    #[inline(always)]
    pub(crate) fn keep(&self, store: &mut Store, values: u64) -> Result<(), Failed> {
        if !self.is_small {
            store.set_bounds(self.view, self.origin, self.origin.saturating_add(63))?;
            return self.wide_remove(store, !values);
        }
        store.keep_bits(self.view.var, self.own_bits(values))
    }

    #[inline(always)]
    fn own_bits(&self, values: u64) -> u64 {
        let ascending = (values & self.reach).rotate_right(self.turn);
        if self.view.negated { reversed(ascending) } else { ascending }
    }

    #[inline(never)]
    fn wide_bits(&self, store: &Store) -> u64 {
        let (min, max) = store.bounds(self.view);
        let (lo, hi) = (min.max(self.origin), max.min(self.origin.saturating_add(63)));
        if lo > hi {
            return 0;
        }
        if store.size(self.view) > max.abs_diff(min) {
            return (u64::MAX << (lo - self.origin)) & (u64::MAX >> (63 - (hi - self.origin)));
        }
        let next = |&value: &i64| store.next_value(self.view, value);
        let first = if lo == min { Some(min) } else { next(&(lo - 1)) };
        let values = std::iter::successors(first, next).take_while(|&value| value <= hi);
        values.fold(0, |bits, value| bits | 1 << (value - self.origin))
    }

    #[inline(never)]
    fn wide_remove(&self, store: &mut Store, values: u64) -> Result<(), Failed> {
        let (starts, ends) = (values & !(values << 1), values & !(values >> 1));
        for (lo, hi) in ones(starts).zip(ones(ends)) {
            let Some(lo) = self.origin.checked_add(lo as i64) else { break };
            store.remove_range(self.view, lo, self.origin.saturating_add(hi as i64))?;
        }
        Ok(())
    }
}

/// Out of line, or the compiler computes it for every view and then selects.
#[cold]
#[inline(never)]
fn reversed(bits: u64) -> u64 {
    bits.reverse_bits()
}
