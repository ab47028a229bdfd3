//! Exact fractions of any size: weights, chances and means.

use crate::{Count, Error};
use dashu_int::ops::{BitTest, DivRem, Gcd, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use std::ops::{Add, AddAssign, Div, Mul, MulAssign};
use std::{fmt, iter, str::FromStr};

/// The greatest power of ten that text may scale a number by.
const MOST_EXPONENT: i64 = 10_000;

/// A rational number, in lowest terms.
///
/// It prints as `3` or `32/15`, and with `{:e}` as a decimal of 12 digits, or of the precision given.
/// It parses from those forms and from `0.25`, exactly.
///
/// ```
/// let weight: cp_core::Fraction = "2.5e-1".parse()?;
/// assert_eq!(format!("{weight} {weight:.2e}"), "1/4 2.50e-1");
/// # Ok::<(), cp_core::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fraction(RBig);

impl Fraction {
    /// The fraction 0.
    pub const ZERO: Self = Self(RBig::ZERO);
    /// The weight of a solution that no factor speaks of.
    pub const ONE: Self = Self(RBig::ONE);

    /// `numerator / denominator`.
    ///
    /// # Panics
    /// If the denominator is zero.
    pub fn new(numerator: impl Into<Self>, denominator: impl Into<Self>) -> Self {
        numerator.into() / &denominator.into()
    }

    /// Whether it is zero.
    pub fn is_zero(&self) -> bool {
        self.0.is_zero()
    }

    /// Whether it is below zero.
    pub fn is_negative(&self) -> bool {
        *self.0.numerator() < IBig::ZERO
    }

    /// Its numerator, without the sign.
    pub fn numerator(&self) -> Count {
        count(&self.0.numerator().unsigned_abs())
    }

    /// Its denominator, which is positive.
    pub fn denominator(&self) -> Count {
        count(self.0.denominator())
    }

    /// The nearest floating-point number, which may be zero or infinite.
    pub fn to_f64(&self) -> f64 {
        self.0.to_f64().value()
    }

    /// The least positive number that makes each of the fractions an integer.
    pub(crate) fn common_denominator<'a>(fractions: impl Iterator<Item = &'a Self>) -> Count {
        let denominators = fractions.map(|fraction| fraction.0.denominator());
        count(&denominators.fold(UBig::ONE, |all, own| &all / (&all).gcd(own) * own))
    }

    /// The greatest fraction of which each of these positive ones is a whole multiple.
    pub(crate) fn greatest_common_divisor<'a>(all: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let numerators = all.clone().map(|fraction| fraction.0.numerator().unsigned_abs());
        let numerator = numerators.reduce(|a, b| a.gcd(b)).unwrap_or(UBig::ONE);
        Self::new(Self(numerator.into()), Self::common_denominator(all))
    }

    /// `mantissa × 2^exponent`
    pub(crate) fn dyadic(mantissa: u64, exponent: i64) -> Self {
        let [up, down] = [exponent, -exponent].map(|power| power.max(0) as usize);
        Self(RBig::from_parts(IBig::from(mantissa) << up, UBig::ONE << down))
    }

    /// A mantissa near one and a power of two, whose product is the absolute value.
    pub(crate) fn split(&self) -> (f64, i64) {
        let (above, below) = (self.0.numerator().unsigned_abs(), self.0.denominator());
        let exponent = above.bit_len() as i64 - below.bit_len() as i64;
        // The quotient has at least 63 bits, so its own rounding is lost in that of the double.
        let [up, down] = [63 - exponent, exponent - 63].map(|power| power.max(0) as usize);
        let quotient = (above << up) / (below << down);
        (quotient.to_f64().value() / 2_f64.powi(63), exponent)
    }

    /// The first `count` digits of the absolute value, rounded, and the power of ten of the first.
    fn digits(&self, count: usize) -> (String, i64) {
        let (above, below) = (self.0.numerator().unsigned_abs(), self.0.denominator());
        if above.is_zero() {
            return ("0".repeat(count), 0);
        }
        let bits = above.bit_len() as f64 - below.bit_len() as f64;
        let mut exponent = ((bits - 1.0) * std::f64::consts::LOG10_2).floor() as i64 - 1;
        loop {
            let shift = count as i64 - 1 - exponent;
            let below = below * power_of_ten(-shift);
            let (quotient, rest) = (&above * power_of_ten(shift)).div_rem(&below);
            let digits = (quotient + u8::from(rest * 2_u8 >= below)).to_string();
            if digits.len() == count {
                return (digits, exponent);
            }
            exponent += 1;
        }
    }
}

/// `10^exponent`, or 1 if the exponent is negative.
fn power_of_ten(exponent: i64) -> UBig {
    UBig::from(10_u8).pow(exponent.max(0) as usize)
}

fn count(number: &UBig) -> Count {
    u128::try_from(number).map_or_else(|_| Count::from_bytes_le(&number.to_le_bytes()), Count::from)
}

impl From<&Count> for Fraction {
    fn from(count: &Count) -> Self {
        let big = || UBig::from_le_bytes(&count.to_bytes_le());
        Self(count.to_u128().map_or_else(big, UBig::from).into())
    }
}

impl From<Count> for Fraction {
    fn from(count: Count) -> Self {
        Self::from(&count)
    }
}

macro_rules! from_integers {
    ($($int:ty),*) => {$(
        impl From<$int> for Fraction {
            fn from(value: $int) -> Self {
                Self(value.into())
            }
        }

        impl PartialEq<$int> for Fraction {
            fn eq(&self, other: &$int) -> bool {
                self.0 == RBig::from(*other)
            }
        }
    )*};
}
from_integers!(i32, i64, i128, u32, u64, u128, usize);

/// The decimal that the number prints as, so `0.1` is exactly a tenth.
impl TryFrom<f64> for Fraction {
    type Error = Error;

    fn try_from(value: f64) -> Result<Self, Error> {
        format!("{value:e}").parse()
    }
}

impl TryFrom<&str> for Fraction {
    type Error = Error;

    fn try_from(text: &str) -> Result<Self, Error> {
        text.parse()
    }
}

impl FromStr for Fraction {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let refusal = |cause: &str| Error::Invalid(format!("{text:?} {cause}"));
        let natural = |digits: &str| {
            let number = UBig::from_str_radix(digits, 10).ok();
            number
                .filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()))
                .ok_or_else(|| refusal("is not an integer, a decimal or N/D"))
        };
        let size = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (above, below) = match size.split_once('/') {
            Some((above, below)) => (natural(above)?, natural(below)?),
            None => {
                let (digits, exponent) = size.split_once(['e', 'E']).unwrap_or((size, "0"));
                let (whole, decimals) = digits.split_once('.').unwrap_or((digits, ""));
                let digits = natural(&[whole, decimals].concat())?;
                natural(exponent.strip_prefix(['-', '+']).unwrap_or(exponent))?;
                let exponent = exponent.parse().ok();
                let exponent = exponent
                    .filter(|power| (-MOST_EXPONENT..=MOST_EXPONENT).contains(power))
                    .ok_or_else(|| refusal("has an exponent beyond the limit of 10,000"))?;
                let shift = exponent - decimals.len() as i64;
                (digits * power_of_ten(shift), power_of_ten(-shift))
            }
        };
        if below.is_zero() {
            return Err(refusal("divides by zero"));
        }
        let size = RBig::from_parts(above.into(), below);
        Ok(Self(if text.starts_with('-') { -size } else { size }))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait<&Fraction> for Fraction {
            type Output = Fraction;
            fn $method(self, other: &Fraction) -> Fraction {
                Self(self.0.$method(&other.0))
            }
        }

        impl $trait for Fraction {
            type Output = Fraction;
            fn $method(self, other: Fraction) -> Fraction {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}
operators!(Add add, Mul mul, Div div);

impl AddAssign<&Fraction> for Fraction {
    fn add_assign(&mut self, other: &Self) {
        self.0 += &other.0;
    }
}

impl MulAssign<&Fraction> for Fraction {
    fn mul_assign(&mut self, other: &Self) {
        self.0 *= &other.0;
    }
}

impl iter::Sum for Fraction {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}

impl iter::Product for Fraction {
    fn product<I: Iterator<Item = Self>>(factors: I) -> Self {
        factors.fold(Self::ONE, Mul::mul)
    }
}

impl fmt::Display for Fraction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.0)
    }
}

impl fmt::LowerExp for Fraction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (digits, exponent) = self.digits(1 + out.precision().unwrap_or(11));
        let (first, rest) = digits.split_at(1);
        let sign = if self.is_negative() { "-" } else { "" };
        let point = if rest.is_empty() { "" } else { "." };
        write!(out, "{sign}{first}{point}{rest}e{exponent}")
    }
}

impl fmt::Debug for Fraction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_read_exactly_or_refused() {
        let read = |text: &str| text.parse::<Fraction>().map(|number| number.to_string());
        let exact = [("0.1", "1/10"), ("-6/4", "-3/2"), ("2.5E+1", "25"), (".5", "1/2")];
        for (text, value) in exact {
            assert_eq!(read(text).as_deref(), Ok(value));
        }
        for text in ["", ".", "1/0", "1/-2", "1_0", "e5", "1e", "1e10001", "--1", "nan", "0x10"] {
            assert!(read(text).is_err(), "{text}");
        }
        assert_eq!(Fraction::try_from(0.3), Ok(Fraction::new(3, 10)));
    }

    #[test]
    fn decimals_are_rounded_at_any_exponent() {
        let printed = |text: &str| format!("{:e}", text.parse::<Fraction>().unwrap());
        assert_eq!(printed("2/3"), "6.66666666667e-1");
        assert_eq!(printed("-9.9999999999996e-9000"), "-1.00000000000e-8999");
        assert_eq!(printed("1000"), "1.00000000000e3");
        assert_eq!(printed("0"), "0.00000000000e0");
    }
}
