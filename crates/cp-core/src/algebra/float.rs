//! Doubles with an exponent of their own, which no count can overflow.

use crate::{Count, Fraction};

/// Added to each exponent, so that two words of zeros are far below any number.
const BIAS: i64 = 1 << 60;
const FRACTION_BITS: u64 = (1 << 52) - 1;

/// `mantissa × 2^(exponent - BIAS)`, which is not negative. The derived order is that of the numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Float {
    /// Anything below half the bias stands for zero.
    pub(super) exponent: i64,
    /// The bits of a double from 1 to 2.
    pub(super) mantissa: u64,
}

/// `2^exponent` for an exponent that is not positive, or zero if no double is so small.
#[inline(always)]
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023).max(0) as u64) << 52)
}

impl Float {
    pub(super) const ZERO: Self = Self { exponent: 0, mantissa: 0 };

    /// `mantissa × 2^exponent`
    pub(super) fn new(mantissa: f64, exponent: i64) -> Self {
        if mantissa == 0.0 { Self::ZERO } else { Self::normalised(mantissa, exponent + BIAS) }
    }

    #[inline(always)]
    fn normalised(mantissa: f64, exponent: i64) -> Self {
        let bits = mantissa.to_bits();
        Self {
            exponent: exponent + (bits >> 52) as i64 - 1023,
            mantissa: bits & FRACTION_BITS | 1.0_f64.to_bits(),
        }
    }

    #[inline(always)]
    pub(super) fn read(words: &[u64]) -> Self {
        Self { exponent: words[0] as i64, mantissa: words[1] }
    }

    #[inline(always)]
    pub(super) fn write(self, words: &mut [u64]) {
        (words[0], words[1]) = (self.exponent as u64, self.mantissa);
    }

    #[inline(always)]
    pub(super) fn is_zero(self) -> bool {
        self.exponent < BIAS / 2
    }

    /// `self + a × b`. It has no branch, since no processor could predict which is the larger.
    #[inline(always)]
    pub(super) fn multiply_add(self, a: Self, b: Self) -> Self {
        let product = f64::from_bits(a.mantissa) * f64::from_bits(b.mantissa);
        let exponent = (a.exponent + b.exponent - BIAS).max(0);
        let top = exponent.max(self.exponent);
        let own = f64::from_bits(self.mantissa) * power_of_two(self.exponent - top);
        Self::normalised(own + product * power_of_two(exponent - top), top)
    }

    #[inline(always)]
    pub(super) fn plus(self, other: Self) -> Self {
        self.multiply_add(other, 1.into())
    }

    #[inline(always)]
    pub(super) fn times(self, other: Self) -> Self {
        Self::ZERO.multiply_add(self, other)
    }

    /// The quotient by a positive divisor.
    pub(super) fn divided(self, divisor: Self) -> Self {
        let mantissa = f64::from_bits(self.mantissa) / f64::from_bits(divisor.mantissa);
        if self.is_zero() { self } else { Self::new(mantissa, self.exponent - divisor.exponent) }
    }

    /// The nearest double, or infinity.
    pub(super) fn to_f64(self) -> f64 {
        f64::from_bits(self.mantissa) * ((self.exponent - BIAS) as f64).exp2()
    }

    pub(super) fn to_fraction(self) -> Fraction {
        match self.is_zero() {
            true => Fraction::ZERO,
            false => {
                Fraction::dyadic(self.mantissa & FRACTION_BITS | 1 << 52, self.exponent - BIAS - 52)
            }
        }
    }
}

impl From<u64> for Float {
    #[inline(always)]
    fn from(value: u64) -> Self {
        Self::new(value as f64, 0)
    }
}

impl From<&Fraction> for Float {
    fn from(fraction: &Fraction) -> Self {
        let (mantissa, exponent) = fraction.split();
        Self::new(mantissa, exponent)
    }
}

impl From<&Count> for Float {
    fn from(count: &Count) -> Self {
        match count.to_u128() {
            Some(small) => Self::new(small as f64, 0),
            None => Self::from(&Fraction::from(count)),
        }
    }
}
