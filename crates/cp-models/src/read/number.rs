//! Numbers read exactly, and scaled to integers without rounding.

use super::{Fault, Reading, quoted, refuse};

const MOST_DECIMALS: i64 = 18;

/// `digits` divided by ten to the power `decimals`, which is as low as it can be.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Decimal<'a> {
    digits: i64,
    decimals: u32,
    pub(crate) field: &'a str,
}

/// The sign, the digits before and after the point, and the exponent.
fn parts(field: &str) -> Option<(bool, &str, &str, i64)> {
    let unsigned = field.strip_prefix(['-', '+', '\u{2212}']).unwrap_or(field);
    let negative = field.starts_with(['-', '\u{2212}']);
    let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().ok()?),
        None => (unsigned, 0),
    };
    let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
    let all_digits = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
    (all_digits && whole.len() + fraction.len() > 0).then_some((
        negative,
        whole,
        fraction,
        exponent.into(),
    ))
}

impl<'a> Decimal<'a> {
    /// Whether the field is written as a number, of whatever size.
    pub(crate) fn is_like(field: &str) -> bool {
        parts(field).is_some()
    }

    /// Reads `12`, `-0.5`, `1e3` or `2,5`.
    pub(crate) fn read(field: &'a str) -> Reading<'a, Self> {
        let Some((negative, whole, fraction, exponent)) = parts(field) else {
            return refuse(field, format!("expected a number, found {}", quoted(field)));
        };
        let may_be_thousands = (1..=3).contains(&whole.len()) && !whole.starts_with('0');
        if field.contains(',') && fraction.len() == 3 && may_be_thousands {
            let cause =
                format!("`{field}` is ambiguous: write {whole}{fraction} or {whole}.{fraction}");
            return refuse(field, cause);
        }
        let fraction = fraction.trim_end_matches('0');
        let value = whole.bytes().chain(fraction.bytes()).try_fold(0_i128, |value, digit| {
            value.checked_mul(10)?.checked_add((digit - b'0').into())
        });
        let too_long =
            || Fault::new(field, format!("{} has more digits than 64 bits hold", quoted(field)));
        let mut digits = value.ok_or_else(too_long)? * if negative { -1 } else { 1 };
        let mut decimals = if digits == 0 { 0 } else { fraction.len() as i64 - exponent };
        while decimals > 0 && digits % 10 == 0 {
            (digits, decimals) = (digits / 10, decimals - 1);
        }
        while decimals < 0 {
            (digits, decimals) = (digits.checked_mul(10).ok_or_else(too_long)?, decimals + 1);
        }
        match i64::try_from(digits) {
            Ok(digits) if decimals <= MOST_DECIMALS => {
                Ok(Self { digits, decimals: decimals as u32, field })
            }
            _ => Err(too_long()),
        }
    }

    pub(crate) fn is_negative(self) -> bool {
        self.digits < 0
    }

    pub(crate) fn integer(self) -> Option<i64> {
        (self.decimals == 0).then_some(self.digits)
    }

    /// The number times ten to the power `decimals`, which is at least its own.
    pub(crate) fn scaled(self, decimals: u32) -> Reading<'a, i64> {
        self.digits.checked_mul(10_i64.pow(decimals - self.decimals)).ok_or_else(|| {
            let cause = format!(
                "{} needs more than 64 bits once it is scaled to the {decimals} decimals \
                 of the other numbers",
                quoted(self.field)
            );
            Fault::new(self.field, cause)
        })
    }
}

/// The fewest decimals that hold every one of the numbers.
pub(crate) fn common_scale<'a>(numbers: impl IntoIterator<Item = Decimal<'a>>) -> u32 {
    numbers.into_iter().map(|number| number.decimals).max().unwrap_or(0)
}

/// Beside decimal commas, a point may mark thousands.
pub(crate) fn check_decimal_marks<'a>(
    numbers: impl Iterator<Item = Decimal<'a>> + Clone,
) -> Reading<'a, ()> {
    let with = |mark| numbers.clone().map(|number| number.field).find(|field| field.contains(mark));
    match (with(','), with('.')) {
        (Some(comma), Some(point)) => {
            let (found, other) = (quoted(point), quoted(comma));
            refuse(
                point,
                format!(
                    "{found} is ambiguous beside {other}: use one decimal mark, and none for thousands"
                ),
            )
        }
        _ => Ok(()),
    }
}

/// A whole number from 0 to `most`. `what` names it, as in "the number of items".
pub(crate) fn whole<'a>(field: &'a str, what: &str, most: usize) -> Reading<'a, usize> {
    let number = Decimal::read(field).ok().and_then(Decimal::integer);
    match number.and_then(|number| usize::try_from(number).ok()) {
        Some(number) if number <= most => Ok(number),
        None if !field.bytes().all(|byte| byte.is_ascii_digit()) || field.is_empty() => {
            refuse(field, format!("{what} must be a whole number, and not {}", quoted(field)))
        }
        _ => refuse(field, format!("{what} is {}, past the limit of {most}", quoted(field))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_exactly() {
        let cases = [
            ("12", 12, 0),
            ("+1.50", 15, 1),
            ("\u{2212}.25", -25, 2),
            ("2,5", 25, 1),
            ("0,125", 125, 3),
            ("1.000000000000000000e+03", 1000, 0),
            ("1200E-2", 12, 0),
            ("0e999999", 0, 0),
            ("-9223372036854775808", i64::MIN, 0),
        ];
        for (field, digits, decimals) in cases {
            let number = Decimal::read(field).unwrap();
            assert_eq!((number.digits, number.decimals), (digits, decimals), "{field}");
        }
    }

    #[test]
    fn nothing_is_rounded_wrapped_or_guessed() {
        let long = "9".repeat(60);
        for field in ["9223372036854775808", &long, "1e19", "1e-19", "1,234", "1.2.3", "-", "nan"] {
            assert!(Decimal::read(field).is_err(), "{field}");
        }
        assert!(Decimal::read("1e18").unwrap().scaled(1).is_err());
    }
}
