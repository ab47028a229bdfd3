//! The values that options take.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use cp_core::Simd;
use std::fmt::Display;
use std::time::Duration;

/// A parser for one of the engine's choices, by the word that it prints as.
pub(super) fn choice<T: Display + Copy + Send + Sync>(
    choices: &'static [T],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(T::to_string)).map(|word| {
        *choices.iter().find(|choice| choice.to_string() == word).expect("clap checked the word")
    })
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum SimdChoice {
    Auto,
    Avx512,
    Avx2,
    Portable,
}

impl SimdChoice {
    pub(crate) fn level(self) -> Option<Simd> {
        match self {
            Self::Auto => None,
            Self::Avx512 => Some(Simd::Avx512),
            Self::Avx2 => Some(Simd::Avx2),
            Self::Portable => Some(Simd::Portable),
        }
    }
}

pub(super) fn duration(text: &str) -> Result<Duration, &'static str> {
    let duration = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    duration.ok_or("write a time such as 500ms, 30s, 1.5h or 2h30m; a bare number is seconds")
}

pub(super) fn bytes(text: &str) -> Result<usize, &'static str> {
    let text = text.to_ascii_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power = match unit {
        "" | "B" => Some(0),
        "K" | "KB" | "KIB" => Some(1),
        "M" | "MB" | "MIB" => Some(2),
        "G" | "GB" | "GIB" => Some(3),
        "T" | "TB" | "TIB" => Some(4),
        _ => None,
    };
    let bytes = number.trim().parse::<f64>().ok().zip(power).map(|(n, p)| n * 1024_f64.powi(p));
    match bytes {
        Some(bytes) if bytes >= usize::MAX as f64 => Err("that is more than a process can address"),
        Some(bytes) if bytes >= 0.0 => Ok(bytes as usize),
        _ => Err("write a size such as 64K, 512M or 1.5G; a bare number is bytes"),
    }
}

pub(super) fn threads(text: &str) -> Result<usize, String> {
    const MOST: usize = 4096;
    let threads = text.parse().ok().filter(|threads| (1..=MOST).contains(threads));
    threads.ok_or_else(|| format!("write a whole number from 1 to {MOST}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_with_or_without_a_unit() {
        let cases =
            [("30s", 30_000), ("1.5", 1500), ("250ms", 250), ("1.5s", 1500), ("2m1s", 121_000)];
        for (text, millis) in cases {
            assert_eq!(duration(text), Ok(Duration::from_millis(millis)));
        }
        for text in ["", "-1", "soon", "nan", "inf", "1e99", "3 parsecs"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn sizes_are_powers_of_1024() {
        for (text, size) in [("100", 100), ("64k", 65_536), ("1.5G", 3 << 29), ("2 MiB", 2 << 20)] {
            assert_eq!(bytes(text), Ok(size));
        }
        for text in ["", "G", "-1M", "2X", "1e3", "99999999999T"] {
            assert!(bytes(text).is_err(), "{text}");
        }
    }
}
