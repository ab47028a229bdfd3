//! Bounds reasoning on a weighted sum, shared by the linear constraints and their reified forms.

use crate::base::Key;
use crate::engine::{Cost, Linear, Outcome, State};
use crate::store::{Failed, Store, VarId};
use num_integer::Integer;
use num_traits::Signed;
use smallvec::SmallVec;

/// The integers that a sum is worked out in: 64 bits where that cannot overflow, or else 128.
pub(super) trait Number:
    Integer + Signed + Copy + From<i64> + Into<i128> + Send + Sync + 'static
{
    /// The value, which must fit.
    fn cut(value: i128) -> Self;

    /// The low 64 bits.
    #[inline(always)]
    fn low(self) -> i64 {
        self.into() as i64
    }
}

impl Number for i64 {
    #[inline(always)]
    fn cut(value: i128) -> Self {
        value as i64
    }
}

impl Number for i128 {
    #[inline(always)]
    fn cut(value: i128) -> Self {
        value
    }
}

pub(super) fn fits_64_bits(linear: &Linear, store: &Store) -> bool {
    let size = |&(a, var): &(i64, VarId)| {
        let (min, max) = store.bounds(var);
        u128::from(a.unsigned_abs()) * u128::from(min.unsigned_abs().max(max.unsigned_abs()).max(1))
    };
    linear.terms.iter().map(size).fold(linear.rhs.unsigned_abs(), u128::saturating_add) < 1 << 61
}

/// An equation gives up its turn after this many passes, so that the engine can notice creeping.
const MOST_PASSES: usize = 8;

/// Lets `a × var` lie at most `rise` above its least value, and at most `fall` below its greatest.
#[inline(always)]
fn squeeze<N: Number>(
    store: &mut Store,
    a: i64,
    var: VarId,
    rise: N,
    fall: N,
) -> Result<(), Failed> {
    let ((min, max), weight) = (store.bounds(var), N::from(a).abs());
    let (min, max) = (N::from(min), N::from(max));
    let (up, down) = if a > 0 { (rise, fall) } else { (fall, rise) };
    let (up, down) = if weight.is_one() { (up, down) } else { (up / weight, down / weight) };
    store.set_bounds(var, min.max(max - down).low(), max.min(min + up).low())
}

/// `Σ coefficient × variable - rhs`, to be compared with zero.
pub(super) struct Sum<N> {
    terms: SmallVec<[(i64, VarId); 3]>,
    rhs: N,
}

/// A sum's bounds, and the most that any one term can vary.
#[derive(Clone, Copy)]
pub(super) struct Extent<N> {
    pub(super) lo: N,
    pub(super) hi: N,
    widest: N,
}

impl<N: Number> Sum<N> {
    pub(super) fn new(linear: &Linear) -> Self {
        Self { terms: linear.terms.as_slice().into(), rhs: N::cut(linear.rhs) }
    }

    pub(super) fn cost(&self) -> Cost {
        if self.terms.len() <= 3 { Cost::Constant } else { Cost::Linear }
    }

    #[inline(always)]
    pub(super) fn extent(&self, store: &Store) -> Extent<N> {
        let (mut lo, mut hi, mut widest) = (-self.rhs, -self.rhs, N::zero());
        for &(a, var) in &self.terms {
            let (min, max) = store.bounds(var);
            let (p, q) = (N::from(a) * N::from(min), N::from(a) * N::from(max));
            let (least, most) = (p.min(q), p.max(q));
            (lo, hi, widest) = (lo + least, hi + most, widest.max(most - least));
        }
        Extent { lo, hi, widest }
    }

    /// Squeezes every term.
    #[inline(always)]
    fn limit(&self, store: &mut Store, rise: N, fall: N) -> Result<(), Failed> {
        let tightest = rise.min(fall);
        for &(a, var) in &self.terms {
            let (min, max) = store.bounds(var);
            if (N::from(max) - N::from(min)) * N::from(a).abs() > tightest {
                squeeze(store, a, var, rise, fall)?;
            }
        }
        Ok(())
    }

    /// Makes the sum zero.
    #[inline(always)]
    pub(super) fn zero(&self, store: &mut Store, extent: Extent<N>) -> Outcome {
        let (mut rise, mut fall, mut widest) = (-extent.lo, extent.hi, extent.widest);
        for _ in 0..MOST_PASSES {
            if rise.min(fall) >= widest {
                return Ok(if widest.is_zero() { State::Entailed } else { State::Stable });
            }
            widest = N::zero();
            for &(a, var) in &self.terms {
                let (weight, (min, max)) = (N::from(a).abs(), store.bounds(var));
                let mut width = (N::from(max) - N::from(min)) * weight;
                if width > rise.min(fall) {
                    if rise.min(fall).is_negative() {
                        return Err(Failed);
                    }
                    squeeze(store, a, var, rise, fall)?;
                    let (lo, hi) = store.bounds(var);
                    let raised = (N::from(lo) - N::from(min)) * weight;
                    let lowered = (N::from(max) - N::from(hi)) * weight;
                    rise = rise - if a > 0 { raised } else { lowered };
                    fall = fall - if a > 0 { lowered } else { raised };
                    width = width - raised - lowered;
                }
                widest = widest.max(width);
            }
            if rise.min(fall).is_negative() {
                return Err(Failed);
            }
        }
        // It has changed something, so it runs again.
        Ok(State::Active)
    }

    /// Keeps the sum at or below zero.
    #[inline(always)]
    pub(super) fn not_positive(&self, store: &mut Store, extent: Extent<N>) -> Outcome {
        let Extent { lo, mut hi, widest } = extent;
        if lo.is_positive() {
            return Err(Failed);
        }
        if widest > -lo {
            self.limit(store, -lo, widest)?;
            hi = self.extent(store).hi;
        }
        Ok(if hi.is_positive() { State::Stable } else { State::Entailed })
    }

    /// Keeps the sum above zero.
    #[inline(always)]
    pub(super) fn positive(&self, store: &mut Store, extent: Extent<N>) -> Outcome {
        let Extent { mut lo, hi, widest } = extent;
        if !hi.is_positive() {
            return Err(Failed);
        }
        if widest >= hi {
            self.limit(store, widest, hi - N::one())?;
            lo = self.extent(store).lo;
        }
        Ok(if lo.is_positive() { State::Entailed } else { State::Stable })
    }

    /// Keeps the sum away from zero.
    #[inline(always)]
    pub(super) fn not_zero(&self, store: &mut Store, extent: Extent<N>) -> Outcome {
        if extent.lo.is_positive() || extent.hi.is_negative() {
            return Ok(State::Entailed);
        }
        if extent.lo == extent.hi {
            return Err(Failed);
        }
        let Some((var, root)) = self.last_root(store, extent) else { return Ok(State::Stable) };
        if let Some(value) = root {
            store.remove(var, value)?;
        }
        Ok(State::Entailed)
    }

    /// If one variable is free: it, and any integer that makes the sum zero, which `extent` spans.
    #[inline(always)]
    pub(super) fn last_root(
        &self,
        store: &Store,
        extent: Extent<N>,
    ) -> Option<(VarId, Option<i64>)> {
        if extent.hi - extent.lo != extent.widest {
            return None;
        }
        let &(a, var) = self.terms.iter().find(|term| !store.is_fixed(term.1))?;
        let (gap, weight) = (if a > 0 { -extent.lo } else { extent.hi }, N::from(a).abs());
        let (steps, rest) = if weight.is_one() { (gap, N::zero()) } else { gap.div_rem(&weight) };
        Some((var, rest.is_zero().then(|| (N::from(store.min(var)) + steps).low())))
    }

    /// Writes what the free terms must make up.
    pub(super) fn residue(&self, store: &Store, key: &mut Key) {
        let fixed =
            self.terms.iter().filter_map(|&(a, var)| Some(N::from(a) * N::from(store.value(var)?)));
        key.signed(fixed.fold(self.rhs, |rest, term| rest - term).into());
    }
}
