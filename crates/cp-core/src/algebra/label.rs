//! The monomials that edges multiply by.

use super::{Algebra, Float, Number, Value};

/// A weight that is cheap to copy: a float, or a word if its exponent says so.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Weight(pub(super) Float);

impl Weight {
    const WORD: i64 = i64::MIN;
    pub(crate) const ZERO: Self = Self::word(0);
    pub(crate) const ONE: Self = Self::word(1);

    #[inline(always)]
    pub(crate) const fn word(word: u64) -> Self {
        Self(Float { exponent: Self::WORD, mantissa: word })
    }

    /// `None` for an exact number above `most`.
    pub(crate) fn new(number: &Number, most: u64) -> Option<Self> {
        match number {
            Number::Exact(count) => {
                u64::try_from(count).ok().filter(|&n| n <= most).map(Self::word)
            }
            Number::Float(float) => Some(Self(*float)),
        }
    }

    #[inline(always)]
    pub(crate) fn as_word(self) -> Option<u64> {
        (self.0.exponent == Self::WORD).then_some(self.0.mantissa)
    }

    #[inline(always)]
    pub(super) fn to_float(self) -> Float {
        self.as_word().map_or(self.0, Float::from)
    }

    pub(crate) fn to_number(self) -> Number {
        self.as_word().map_or(Number::Float(self.0), Number::from)
    }

    /// A product of words must fit one.
    #[inline(always)]
    pub(crate) fn times(self, other: Self) -> Self {
        match (self.as_word(), other.as_word()) {
            (Some(a), Some(b)) => Self::word(a * b),
            _ => Self(self.to_float().times(other.to_float())),
        }
    }

    /// A sum of words must fit one.
    #[inline(always)]
    pub(crate) fn plus(self, other: Self) -> Self {
        match (self.as_word(), other.as_word()) {
            (Some(a), Some(b)) => Self::word(a + b),
            _ => Self(self.to_float().plus(other.to_float())),
        }
    }
}

/// What an edge multiplies by: a monomial. `choice` tells its maker which edge it is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Label {
    pub(crate) weight: Weight,
    pub(crate) score: u64,
    pub(crate) choice: u32,
}

impl Label {
    pub(crate) const PLAIN: Self = Self { weight: Weight::ONE, score: 0, choice: 0 };

    #[inline(always)]
    pub(crate) fn is_plain(&self) -> bool {
        self.weight == Weight::ONE && self.score == 0
    }

    pub(crate) fn value(&self, algebra: Algebra) -> Value {
        Value::term(algebra, self.weight.to_number(), self.score)
    }
}
