//! The bitwise functions, on integers in two's complement of unlimited width.

use super::{Interval, Operator};
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};

/// A pattern for any bitwise operator.
macro_rules! bitwise {
    () => {
        Operator::And
            | Operator::Or
            | Operator::Xor
            | Operator::ShiftLeft
            | Operator::ShiftRight
            | Operator::Msb
            | Operator::Lsb
            | Operator::Popcount
    };
}
pub(crate) use bitwise;

/// These are for the bitwise operators only.
impl Operator {
    #[cfg(test)]
    pub(crate) const BITWISE: [Self; 8] = {
        use Operator::*;
        [And, Or, Xor, ShiftLeft, ShiftRight, Msb, Lsb, Popcount]
    };

    /// The right operands for which the operator is defined.
    pub(crate) fn bits_defined(self) -> Interval {
        match self {
            Self::Msb | Self::Lsb => Interval::at_least(1),
            Self::Popcount => Interval::at_least(0),
            _ => Interval::ALL,
        }
    }

    pub(crate) fn is_unary(self) -> bool {
        matches!(self, Self::Msb | Self::Lsb | Self::Popcount)
    }

    /// The result, or `None` where it is undefined or needs more than 64 bits.
    pub(crate) fn bits(self, x: i64, y: i64) -> Option<i64> {
        let shifted = |left: i128| match left {
            ..=0 => Some(x >> (-left).min(63)),
            _ => i64::try_from(i128::from(x) << left.min(64)).ok(),
        };
        match self {
            Self::And => Some(x & y),
            Self::Or => Some(x | y),
            Self::Xor => Some(x ^ y),
            Self::ShiftLeft => shifted(y.into()),
            Self::ShiftRight => shifted(-i128::from(y)),
            _ if !self.bits_defined().contains(y.into()) => None,
            Self::Msb => Some(y.ilog2().into()),
            Self::Lsb => Some(y.trailing_zeros().into()),
            _ => Some(y.count_ones().into()),
        }
    }

    /// The result where it is defined, or `None` if a shift would add more than `most_bits`.
    pub(crate) fn wide_bits(self, x: BigInt, y: BigInt, most_bits: u64) -> Option<BigInt> {
        let shifted = |left: BigInt| match left.magnitude().to_u64() {
            distance if left.is_negative() || x.is_zero() => {
                Some(&x >> distance.unwrap_or(u64::MAX).min(x.bits()))
            }
            distance => distance.filter(|&bits| bits <= most_bits).map(|bits| &x << bits),
        };
        match self {
            Self::And => Some(&x & y),
            Self::Or => Some(&x | y),
            Self::Xor => Some(&x ^ y),
            Self::ShiftLeft => shifted(y),
            Self::ShiftRight => shifted(-y),
            Self::Msb => Some((y.bits() - 1).into()),
            Self::Lsb => y.trailing_zeros().map(BigInt::from),
            _ => Some(y.magnitude().count_ones().into()),
        }
    }

    /// An interval that holds every defined result.
    pub(crate) fn bits_range(self, x: Interval, y: Interval) -> Interval {
        let y = y.meet(self.bits_defined());
        let small = |range: Interval| i64::try_from(range.value()?).ok();
        if let Some(value) = small(x).zip(small(y)).and_then(|(x, y)| self.bits(x, y)) {
            return Interval::point(value);
        }
        let shifted = |left: Interval| {
            let scale = |distance: Interval| {
                let distance = distance.apply(Operator::Max, Interval::point(0));
                Interval::point(2).apply(Operator::Power, distance)
            };
            (x * scale(left)).apply(Operator::FloorQuotient, scale(-left))
        };
        // No result needs more bits than the operands do, or has a sign that both lack.
        let both = x.hull(y);
        let ones = (1 << (128 - both.hi.max(!both.lo).min(1 << 125).leading_zeros())) - 1;
        let as_wide = Interval::new(if both.lo < 0 { !ones } else { 0 }, ones);
        match self {
            _ if y.is_empty() => Interval::EMPTY,
            Self::And => [x, y]
                .into_iter()
                .filter(|mask| mask.lo >= 0)
                .fold(as_wide, |range, mask| range.meet(Interval::new(0, mask.hi))),
            Self::Or | Self::Xor => as_wide,
            Self::ShiftLeft => shifted(y),
            Self::ShiftRight => shifted(-y),
            _ if !y.is_finite() => Interval::at_least(0),
            Self::Msb => Interval::new(y.lo.ilog2().into(), y.hi.ilog2().into()),
            Self::Lsb => Interval::new(0, y.hi.ilog2().into()),
            _ => Interval::new(0, (y.hi + 1).ilog2().into()),
        }
    }
}
