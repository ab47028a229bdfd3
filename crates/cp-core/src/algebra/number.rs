//! Totals of weight, exact or in floating point.

use super::Float;
use crate::{Count, Fraction};
use fastrand::Rng;
use std::cmp::Ordering;
use std::ops::{AddAssign, MulAssign};

/// A number that is not negative. Arithmetic on an exact one and a float gives a float.
#[derive(Debug, Clone)]
pub(crate) enum Number {
    /// Exact weights are scaled to integers.
    Exact(Count),
    Float(Float),
}

impl Number {
    pub(crate) const ZERO: Self = Self::Exact(Count::ZERO);
    pub(crate) const ONE: Self = Self::Exact(Count::ONE);

    #[inline]
    pub(crate) fn is_zero(&self) -> bool {
        match self {
            Self::Exact(count) => count.is_zero(),
            Self::Float(float) => float.is_zero(),
        }
    }

    #[inline]
    pub(super) fn to_float(&self) -> Float {
        match self {
            Self::Exact(count) => count.into(),
            Self::Float(float) => *float,
        }
    }

    pub(crate) fn to_f64(&self) -> f64 {
        self.to_float().to_f64()
    }

    pub(crate) fn to_fraction(&self) -> Fraction {
        match self {
            Self::Exact(count) => count.into(),
            Self::Float(float) => float.to_fraction(),
        }
    }

    /// It must be exact.
    pub(crate) fn into_count(self) -> Count {
        match self {
            Self::Exact(count) => count,
            Self::Float(_) => unreachable!("only a question in floating point has floats"),
        }
    }

    #[inline]
    pub(crate) fn times(&self, other: &Self) -> Self {
        let mut product = self.clone();
        product *= other;
        product
    }

    /// The quotient by a positive divisor, which must divide an exact number.
    pub(crate) fn divided(&self, divisor: &Self) -> Self {
        match (self, divisor) {
            (Self::Exact(count), Self::Exact(divisor)) => count.divided(divisor).into(),
            _ => Self::Float(self.to_float().divided(divisor.to_float())),
        }
    }

    /// What is left without a part of it, unless either is a float, whose digits could cancel.
    pub(crate) fn minus(&self, part: &Self) -> Option<Self> {
        let (Self::Exact(whole), Self::Exact(part)) = (self, part) else { return None };
        Some(whole.clone().minus(part).into())
    }

    /// A uniformly random number below this positive one.
    pub(crate) fn random_below(&self, rng: &mut Rng) -> Self {
        match self {
            Self::Exact(count) => count.random_below(rng).unwrap_or_default().into(),
            Self::Float(float) => Self::Float(float.times(Float::new(rng.f64(), 0))),
        }
    }

    /// The bytes that it holds on the heap.
    pub(super) fn heap_size(&self) -> usize {
        if let Self::Exact(count) = self { count.heap_size() } else { 0 }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(match (self, other) {
            (Self::Exact(a), Self::Exact(b)) => a.cmp(b),
            _ => self.to_float().cmp(&other.to_float()),
        })
    }
}

impl Default for Number {
    fn default() -> Self {
        Self::ZERO
    }
}

impl<T: Into<Count>> From<T> for Number {
    #[inline]
    fn from(count: T) -> Self {
        Self::Exact(count.into())
    }
}

impl AddAssign<&Number> for Number {
    #[inline]
    fn add_assign(&mut self, other: &Self) {
        match (&mut *self, other) {
            (Self::Exact(sum), Self::Exact(term)) => *sum += term,
            _ => *self = Self::Float(self.to_float().plus(other.to_float())),
        }
    }
}

impl MulAssign<&Number> for Number {
    #[inline]
    fn mul_assign(&mut self, other: &Self) {
        match (&mut *self, other) {
            (_, Self::Exact(factor)) if *factor == Count::ONE => {}
            (Self::Exact(product), Self::Exact(factor)) => *product *= factor,
            _ => *self = Self::Float(self.to_float().times(other.to_float())),
        }
    }
}
