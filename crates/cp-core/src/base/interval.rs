//! Interval arithmetic that never wraps: an end too large to keep is rounded outwards.

use crate::Domain;
use crate::base::{Operator, bitwise};
use num_integer::{Integer, Roots};
use std::ops;

/// The largest finite end.
const LIMIT: i128 = 1 << 124;
/// Adding a finite end to this leaves it beyond `LIMIT`, so sums need no special case.
const INFINITY: i128 = 1 << 126;

/// The integers from `lo` to `hi`. It may be empty or unbounded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Interval {
    pub(crate) lo: i128,
    pub(crate) hi: i128,
}

impl Interval {
    pub(crate) const ALL: Self = Self { lo: -INFINITY, hi: INFINITY };
    pub(crate) const EMPTY: Self = Self { lo: 1, hi: 0 };

    #[inline]
    pub(crate) fn new(lo: i128, hi: i128) -> Self {
        if lo > hi {
            return Self::EMPTY;
        }
        Self {
            lo: if lo < -LIMIT { -INFINITY } else { lo.min(LIMIT) },
            hi: if hi > LIMIT { INFINITY } else { hi.max(-LIMIT) },
        }
    }

    pub(crate) fn point(value: impl Into<i128>) -> Self {
        let value = value.into();
        Self::new(value, value)
    }

    pub(crate) fn at_least(lo: i128) -> Self {
        Self::new(lo.min(LIMIT), INFINITY)
    }

    pub(crate) fn at_most(hi: i128) -> Self {
        Self::new(-INFINITY, hi.max(-LIMIT))
    }

    /// The narrowest interval that holds the domain.
    pub(crate) fn around(domain: &Domain) -> Self {
        let (least, most) = (i128::from(i64::MIN), i128::from(i64::MAX));
        let pairs = domain.pairs();
        let lo = pairs.first().map_or(most + 1, |pair| pair.0.into());
        let hi = pairs.last().map_or(least - 1, |pair| pair.1.into());
        Self::new(
            if domain.open_below { -INFINITY } else { lo },
            if domain.open_above { INFINITY } else { hi },
        )
    }

    pub(crate) fn domain(self) -> Domain {
        Domain::spanning(self.lo, self.hi)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.lo > self.hi
    }

    pub(crate) fn is_finite(self) -> bool {
        -LIMIT <= self.lo && self.hi <= LIMIT
    }

    pub(crate) fn fits_64_bits(self) -> bool {
        i128::from(i64::MIN) <= self.lo && self.hi <= i128::from(i64::MAX)
    }

    pub(crate) fn value(self) -> Option<i128> {
        (self.lo == self.hi).then_some(self.lo)
    }

    pub(crate) fn contains(self, value: i128) -> bool {
        self.lo <= value && value <= self.hi
    }

    #[inline]
    pub(crate) fn meet(self, other: Self) -> Self {
        Self::new(self.lo.max(other.lo), self.hi.min(other.hi))
    }

    #[inline]
    pub(crate) fn hull(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self::new(self.lo.min(other.lo), self.hi.max(other.hi)),
        }
    }

    /// Cuts `value` off, if it is at an end.
    pub(crate) fn without(self, value: i128) -> Self {
        Self::new(self.lo + i128::from(self.lo == value), self.hi - i128::from(self.hi == value))
    }

    fn positive(self) -> Self {
        self.meet(Self::at_least(1))
    }

    pub(crate) fn abs(self) -> Self {
        self.hull(-self).meet(Self::at_least(self.lo.max(-self.hi).max(0)))
    }

    /// The members whose absolute value is in `size`.
    pub(crate) fn with_abs(self, size: Self) -> Self {
        let size = size.meet(Self::at_least(0));
        self.meet(size).hull(self.meet(-size))
    }

    /// Joins what `part` gives for the divisor's positive part and, mirrored, its negative part.
    fn by_sign(self, divisor: Self, part: impl Fn(Self, Self) -> Self) -> Self {
        let side = |x, y: Self| if y.is_empty() { Self::EMPTY } else { part(x, y) };
        side(self, divisor.positive()).hull(side(-self, (-divisor).positive()))
    }

    /// The quotients by a positive divisor, with each end rounded in its own way.
    fn divided(
        self,
        by: Self,
        low: fn(&i128, &i128) -> i128,
        high: fn(&i128, &i128) -> i128,
    ) -> Self {
        let lo = low(&self.lo, if self.lo < 0 { &by.lo } else { &by.hi });
        let hi = high(&self.hi, if self.hi > 0 { &by.lo } else { &by.hi });
        Self::new(
            if self.lo == -INFINITY { -INFINITY } else { lo },
            if self.hi == INFINITY { INFINITY } else { hi },
        )
    }

    /// The integers that give a member when multiplied by some member of `factor`.
    pub(crate) fn exactly_divided(self, factor: Self) -> Self {
        if self.contains(0) && factor.contains(0) {
            return Self::ALL;
        }
        self.by_sign(factor, |x, y| x.divided(y, Integer::div_ceil, Integer::div_floor))
    }

    fn modulo_positive(self, by: Self) -> Self {
        let one_period = |m| self.is_finite() && self.lo.div_euclid(m) == self.hi.div_euclid(m);
        match by.value() {
            Some(m) if one_period(m) => Self::new(self.lo.rem_euclid(m), self.hi.rem_euclid(m)),
            _ if self.lo >= 0 && self.hi < by.lo => self,
            _ if self.lo >= 0 => Self::new(0, self.hi.min(by.hi - 1)),
            _ => Self::new(0, by.hi - 1),
        }
    }

    fn power(self, exponent: Self) -> Self {
        let mut result = Self::EMPTY;
        if exponent.lo < 0 {
            let units = self.meet(Self::new(-1, 1)).without(0);
            result = units.hull(units.abs().positive());
        }
        let Self { lo, hi } = exponent.meet(Self::at_least(0));
        // The extremes lie at the ends, or next to them for the other parity.
        for e in [lo, lo + 1, hi - 1, hi].into_iter().filter(|e| (lo..=hi).contains(e)) {
            let e = if e > 200 { 200 + (e & 1) } else { e } as u32;
            for base in [self.lo, self.hi, 0.clamp(self.lo, self.hi)] {
                result = result.hull(Self::point(base.saturating_pow(e)));
            }
        }
        result
    }

    /// An interval that holds every defined value of `self operator other`.
    pub(crate) fn apply(self, operator: Operator, other: Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return Self::EMPTY;
        }
        let truncate: fn(&i128, &i128) -> i128 = |a, b| a / b;
        let modulo = |x: Self, y: Self| match x.is_empty() || y.is_empty() {
            true => Self::EMPTY,
            false => x.modulo_positive(y),
        };
        match operator {
            bitwise!() => operator.bits_range(self, other),
            Operator::Times => self * other,
            Operator::Min => Self::new(self.lo.min(other.lo), self.hi.min(other.hi)),
            Operator::Max => Self::new(self.lo.max(other.lo), self.hi.max(other.hi)),
            Operator::Power => self.power(other),
            Operator::Quotient => self.by_sign(other, |x, y| x.divided(y, truncate, truncate)),
            Operator::FloorQuotient => {
                self.by_sign(other, |x, y| x.divided(y, Integer::div_floor, Integer::div_floor))
            }
            Operator::Mod => {
                modulo(self, other.positive()).hull(-modulo(-self, (-other).positive()))
            }
            Operator::Rem => {
                let size = other.abs().positive();
                modulo(self.meet(Self::at_least(0)), size).hull(-modulo((-self).positive(), size))
            }
        }
    }

    /// Whether `self operator other` is defined for all their members.
    pub(crate) fn is_total(self, operator: Operator, other: Self) -> bool {
        match operator {
            Operator::Times | Operator::Min | Operator::Max => true,
            Operator::Power => other.lo >= 0 || matches!(self.value(), Some(1 | -1)),
            bitwise!() => other.meet(operator.bits_defined()) == other,
            _ => !other.contains(0),
        }
    }

    /// Narrows `x` and `y`, given that `x operator y` is defined and lies in `self`.
    pub(crate) fn operands(self, operator: Operator, x: Self, y: Self) -> (Self, Self) {
        if self.is_empty() || x.is_empty() || y.is_empty() {
            return (Self::EMPTY, Self::EMPTY);
        }
        match operator {
            Operator::Times => {
                let factor = |x: Self, y| {
                    let x = x.meet(self.exactly_divided(y));
                    if self.contains(0) { x } else { x.without(0) }
                };
                (factor(x, y), factor(y, x))
            }
            Operator::Max => {
                let side = |x: Self, y: Self| {
                    x.meet(if y.hi < self.lo { self } else { Self::at_most(self.hi) })
                };
                (side(x, y), side(y, x))
            }
            Operator::Min => {
                let (x, y) = (-self).operands(Operator::Max, -x, -y);
                (-x, -y)
            }
            Operator::Quotient | Operator::FloorQuotient => self.division_operands(operator, x, y),
            Operator::Rem => {
                let signed = if self.lo > 0 {
                    Self::at_least(self.lo)
                } else if self.hi < 0 {
                    Self::at_most(self.hi)
                } else {
                    Self::ALL
                };
                (x.meet(signed), y.with_abs(Self::at_least(self.abs().lo + 1)))
            }
            Operator::Mod => {
                let side = |z: Self, y: Self| match z.hi < 0 {
                    true => Self::EMPTY,
                    false => y.meet(Self::at_least(z.lo.max(0) + 1)),
                };
                (x, side(self, y).hull(-side(-self, -y)))
            }
            Operator::Power => self.power_operands(x, y),
            bitwise!() => (x, y.meet(operator.bits_defined())),
        }
    }

    fn division_operands(self, operator: Operator, x: Self, y: Self) -> (Self, Self) {
        let floors = operator == Operator::FloorQuotient;
        let dividends = |y: Self| {
            if y.is_empty() {
                return Self::EMPTY;
            }
            let one = Self::point(1);
            let lo = if floors || self.lo > 0 { self * y } else { (self - one) * y + one };
            let hi = if floors || self.hi >= 0 { (self + one) * y - one } else { self * y };
            Self::new(lo.lo, hi.hi)
        };
        let x = x.meet(dividends(y.positive())).hull(x.meet(-dividends((-y).positive())));
        let least = self.abs().lo - i128::from(floors && self.hi < 0);
        let most = if least > 0 && x.is_finite() { x.abs().hi / least } else { INFINITY };
        (x, y.with_abs(Self::new(1, most)))
    }

    fn power_operands(self, mut x: Self, mut y: Self) -> (Self, Self) {
        let size = self.abs();
        let root = |value: i128, degree: i128| value.nth_root(degree.min(200) as u32);
        if size.lo > 1 || self.value() == Some(0) {
            y = y.positive();
        }
        if y.is_empty() {
            return (Self::EMPTY, Self::EMPTY);
        }
        if y.lo > 0 {
            let most = if size.is_finite() { root(size.hi, y.lo) } else { INFINITY };
            let least = if size.lo > 0 { root(size.lo - 1, y.hi) + 1 } else { 0 };
            x = x.with_abs(Self::new(least, most));
            if y.value().is_some_and(|e| e % 2 == 1) && self.lo >= 0 {
                x = x.meet(Self::at_least(0));
            }
        }
        if self.hi < 0 {
            x = x.meet(Self::at_most(-1));
        }
        let base = x.abs();
        if base.lo > 1 {
            let most =
                if size.is_finite() { size.hi.max(1).ilog(base.lo).into() } else { INFINITY };
            y = y.meet(Self::new(0, most));
        }
        if base.is_finite() && base.hi > 1 && size.lo > 1 {
            y = y.meet(Self::at_least(i128::from((size.lo - 1).ilog(base.hi)) + 1));
        }
        (x, y)
    }
}

impl From<(i64, i64)> for Interval {
    #[inline]
    fn from((lo, hi): (i64, i64)) -> Self {
        Self { lo: lo.into(), hi: hi.into() }
    }
}

impl ops::Neg for Interval {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        Self::new(-self.hi, -self.lo)
    }
}

impl ops::Add for Interval {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return Self::EMPTY;
        }
        Self::new(self.lo.saturating_add(other.lo), self.hi.saturating_add(other.hi))
    }
}

impl ops::Sub for Interval {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl ops::Mul for Interval {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return Self::EMPTY;
        }
        let [a, b] = [other.lo, other.hi].map(|end| self.lo.saturating_mul(end));
        let [c, d] = [other.lo, other.hi].map(|end| self.hi.saturating_mul(end));
        Self::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Operator::*;

    fn random(rng: &mut fastrand::Rng) -> (Interval, Vec<i64>) {
        let lo = rng.i64(-9..9);
        let hi = lo + rng.i64(0..6);
        let exact = Interval::from((lo, hi));
        let widened = [exact, exact, Interval::at_least(exact.lo), Interval::at_most(exact.hi)];
        (widened[rng.usize(..4)], (lo..=hi).collect())
    }

    #[test]
    fn no_defined_result_and_no_operand_is_lost() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let [(x, xs), (y, ys), (z, _)] = [(); 3].map(|()| random(&mut rng));
            let arithmetic = [Times, Quotient, Rem, FloorQuotient, Mod, Power, Min, Max];
            for operator in arithmetic.into_iter().chain(Operator::BITWISE) {
                let (results, (left, right)) = (x.apply(operator, y), z.operands(operator, x, y));
                for (&a, &b) in xs.iter().flat_map(|a| ys.iter().map(move |b| (a, b))) {
                    let case = || format!("{a} {operator:?} {b} in {x:?}, {y:?}, {z:?}");
                    let Some(c) = operator.apply(a, b).map(i128::from) else {
                        assert!(!x.is_total(operator, y), "{}", case());
                        continue;
                    };
                    assert!(results.contains(c), "{}", case());
                    let kept = left.contains(a.into()) && right.contains(b.into());
                    assert!(kept || !z.contains(c), "{}", case());
                }
            }
        }
    }

    #[test]
    fn a_huge_power_keeps_its_sign_and_stays_huge() {
        let power = Interval::point(-3).apply(Power, Interval::point(1_000_001));
        assert_eq!(power, Interval { lo: -INFINITY, hi: -LIMIT });
    }
}
