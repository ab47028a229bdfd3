//! Counts of any size.

use crate::Error;
use num_bigint::BigUint;
use num_traits::ToPrimitive;
use std::cmp::Ordering;
use std::ops::{Add, AddAssign, Mul, MulAssign};
use std::{fmt, iter, str::FromStr};

/// An exact number of solutions, with no upper limit. It compares with Rust's integers, and
/// prints and parses in decimal.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Count(Size);

/// `Big` only beyond 128 bits, which makes the derived comparisons right.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Size {
    Small(u128),
    Big(BigUint),
}

impl Count {
    /// No solution.
    pub const ZERO: Self = Self(Size::Small(0));
    /// One solution.
    pub const ONE: Self = Self(Size::Small(1));

    /// Whether there is no solution.
    #[inline]
    pub fn is_zero(&self) -> bool {
        matches!(self.0, Size::Small(0))
    }

    /// The count, if it fits.
    #[inline]
    pub fn to_u128(&self) -> Option<u128> {
        if let Size::Small(value) = self.0 { Some(value) } else { None }
    }

    /// The nearest floating-point number, or infinity.
    pub fn to_f64(&self) -> f64 {
        match &self.0 {
            Size::Small(value) => *value as f64,
            Size::Big(value) => value.to_f64().unwrap_or(f64::INFINITY),
        }
    }

    /// Its bytes, least significant first, which any big-integer library can read.
    pub fn to_bytes_le(&self) -> Vec<u8> {
        self.clone().into_big().to_bytes_le()
    }

    /// The count with these bytes, least significant first.
    pub fn from_bytes_le(bytes: &[u8]) -> Self {
        Self::from_big(BigUint::from_bytes_le(bytes))
    }

    pub(crate) fn from_big(value: BigUint) -> Self {
        Self(value.to_u128().map_or(Size::Big(value), Size::Small))
    }

    pub(crate) fn into_big(self) -> BigUint {
        match self.0 {
            Size::Small(value) => value.into(),
            Size::Big(value) => value,
        }
    }

    /// Multiplies neighbours first, which keeps a long product from taking quadratic time.
    pub(crate) fn product_of(mut factors: Vec<Self>) -> Self {
        while factors.len() > 1 {
            factors = factors.chunks(2).map(|pair| pair.iter().cloned().product()).collect();
        }
        factors.pop().unwrap_or(Self::ONE)
    }

    /// The quotient by a positive divisor.
    pub(crate) fn divided(&self, divisor: &Self) -> Self {
        if let (Some(dividend), Some(divisor)) = (self.to_u128(), divisor.to_u128()) {
            return (dividend / divisor).into();
        }
        Self::from_big(self.clone().into_big() / divisor.clone().into_big())
    }

    /// How many binary digits it has.
    pub(crate) fn bits(&self) -> u64 {
        match &self.0 {
            Size::Small(value) => (u128::BITS - value.leading_zeros()).into(),
            Size::Big(value) => value.bits(),
        }
    }

    /// The difference. `part` must not exceed this count.
    pub(crate) fn minus(self, part: &Self) -> Self {
        Self::from_big(self.into_big() - part.clone().into_big())
    }

    /// A uniform number below this one, by rejection.
    pub(crate) fn random_below(&self, rng: &mut fastrand::Rng) -> Option<Self> {
        let bound = match &self.0 {
            Size::Small(bound) => return (*bound > 0).then(|| rng.u128(..bound).into()),
            Size::Big(bound) => bound,
        };
        let words = bound.bits().div_ceil(32);
        let mut draws = iter::repeat_with(|| {
            BigUint::new((0..words).map(|_| rng.u32(..)).collect()) >> (words * 32 - bound.bits())
        });
        draws.find(|draw| draw < bound).map(Self::from_big)
    }

    /// The bytes that it holds on the heap.
    pub(crate) fn heap_size(&self) -> usize {
        if let Size::Big(value) = &self.0 { value.bits() as usize / 8 + 24 } else { 0 }
    }

    #[cold]
    fn take_big(&mut self) -> BigUint {
        std::mem::take(self).into_big()
    }
}

impl Default for Count {
    fn default() -> Self {
        Self::ZERO
    }
}

macro_rules! arithmetic {
    ($trait:ident $method:ident, $assign:ident $assign_method:ident, $checked:ident, $fold:ident $fold_method:ident $unit:ident) => {
        impl $assign<&Count> for Count {
            #[inline]
            fn $assign_method(&mut self, other: &Count) {
                if let (Size::Small(a), Size::Small(b)) = (&mut self.0, &other.0)
                    && let Some(result) = a.$checked(*b)
                {
                    *a = result;
                    return;
                }
                *self = Self::from_big(match &other.0 {
                    Size::Small(value) => self.take_big().$method(*value),
                    Size::Big(value) => self.take_big().$method(value),
                });
            }
        }

        impl $assign for Count {
            #[inline]
            fn $assign_method(&mut self, other: Count) {
                if *self == Self::$unit { *self = other } else { self.$assign_method(&other) }
            }
        }

        impl $trait<&Count> for Count {
            type Output = Count;
            fn $method(mut self, other: &Count) -> Count {
                self.$assign_method(other);
                self
            }
        }

        impl $trait for Count {
            type Output = Count;
            fn $method(mut self, other: Count) -> Count {
                self.$assign_method(other);
                self
            }
        }

        impl iter::$fold for Count {
            fn $fold_method<I: Iterator<Item = Count>>(counts: I) -> Count {
                counts.fold(Self::$unit, $trait::$method)
            }
        }
    };
}
arithmetic!(Add add, AddAssign add_assign, checked_add, Sum sum ZERO);
arithmetic!(Mul mul, MulAssign mul_assign, checked_mul, Product product ONE);

macro_rules! from_unsigned {
    ($($int:ty),*) => {$(
        impl From<$int> for Count {
            #[inline]
            fn from(value: $int) -> Self {
                Self(Size::Small(value as u128))
            }
        }
    )*};
}
from_unsigned!(u32, u64, u128, usize);

macro_rules! try_from_signed {
    ($($int:ty),*) => {$(
        impl TryFrom<$int> for Count {
            type Error = Error;
            fn try_from(value: $int) -> Result<Self, Error> {
                let refusal = |_| Error::Invalid(format!("{value} is not a count"));
                u64::try_from(value).map(Self::from).map_err(refusal)
            }
        }
    )*};
}
try_from_signed!(i32, i64);

macro_rules! try_into {
    ($($int:ty),*) => {$(
        impl TryFrom<&Count> for $int {
            type Error = Error;
            fn try_from(count: &Count) -> Result<Self, Error> {
                let fitting = count.to_u128().and_then(|value| Self::try_from(value).ok());
                let cause = || format!("the count {count} does not fit in {}", stringify!($int));
                fitting.ok_or_else(|| Error::Unsupported(cause()))
            }
        }

        impl TryFrom<Count> for $int {
            type Error = Error;
            fn try_from(count: Count) -> Result<Self, Error> {
                Self::try_from(&count)
            }
        }
    )*};
}
try_into!(i64, u32, u64, u128, usize);

macro_rules! compare_with {
    ($($int:ty),*) => {$(
        impl PartialEq<$int> for Count {
            fn eq(&self, other: &$int) -> bool {
                self.partial_cmp(other) == Some(Ordering::Equal)
            }
        }

        impl PartialOrd<$int> for Count {
            fn partial_cmp(&self, other: &$int) -> Option<Ordering> {
                Some(other.to_u128().map_or(Ordering::Greater, |other| self.cmp(&other.into())))
            }
        }
    )*};
}
compare_with!(i32, i64, u32, u64, u128, usize);

impl fmt::Display for Count {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Size::Small(value) => value.fmt(out),
            Size::Big(value) => value.fmt(out),
        }
    }
}

impl fmt::Debug for Count {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl FromStr for Count {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let digits = Some(text).filter(|text| text.bytes().all(|byte| byte.is_ascii_digit()));
        let value = digits.and_then(|digits| digits.parse().ok());
        value.map(Self::from_big).ok_or_else(|| Error::Invalid(format!("{text:?} is not a count")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_crosses_128_bits_both_ways() {
        let big = Count::from(u128::MAX) + Count::ONE;
        assert_eq!(big.to_string(), "340282366920938463463374607431768211456");
        assert_eq!(big.to_string().parse(), Ok(big.clone()));
        assert_eq!(big.to_bytes_le(), [&[0; 16][..], &[1]].concat());
        assert!(big > u128::MAX && big > -1);
        assert_eq!(Count::from(1_u128 << 64) * Count::from(1_u128 << 64), big);
        assert!((big * Count::ZERO).is_zero());
    }

    #[test]
    fn only_digits_parse() {
        for text in ["", "+1", "1_0", "-1", "1e3"] {
            assert!(text.parse::<Count>().is_err(), "{text}");
        }
    }
}
