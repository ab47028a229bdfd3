//! What every reader shares: opening a file, cutting it into fields, and placing a fault.
//!
//! Where a file has two readings with different answers, a reader refuses it, and says how to write
//! each. A warning is only for what cannot change the answer, or for a documented rule.

mod brackets;
mod lexer;
mod matrix;
mod number;
mod rows;
mod titles;
mod totals;
mod tsplib;

pub(crate) use brackets::{check_one_list, regrouped};
pub(crate) use lexer::lines;
pub(crate) use matrix::{Matrix, counts_up, is_missing};
pub(crate) use number::{Decimal, check_decimal_marks, common_scale, whole};
pub(crate) use rows::{DELIMITERS, Row};
pub(crate) use titles::{Kind, rows_below, split_titles, titled_size};
pub(crate) use totals::{check_total, disagree, is_sum};
pub(crate) use tsplib::{Part, Tsplib, edge_list, node};

use crate::Error;
use cp_formats::{ReadError, file};
use std::ffi::OsStr;
use std::path::Path;
use unicode_normalization::{UnicodeNormalization, is_nfc};

const MOST_BYTES: u64 = 64 << 20;

/// Something wrong or odd at `place`, which is a slice of the text being read.
#[derive(Debug)]
pub(crate) struct Fault<'a> {
    place: &'a str,
    cause: String,
}

pub(crate) type Reading<'a, T> = Result<T, Fault<'a>>;

impl<'a> Fault<'a> {
    pub(crate) fn new(place: &'a str, cause: impl Into<String>) -> Self {
        Self { place, cause: cause.into() }
    }

    /// A fault just after the last thing in `text`.
    pub(crate) fn after(text: &'a str, cause: impl Into<String>) -> Self {
        Self::new(&text[text.trim_end().len()..], cause)
    }

    /// The error for a fault in an argument, which has no line.
    pub(crate) fn in_argument(self, argument: &str) -> Error {
        Error::new(format!("{argument}: {}", self.cause))
    }

    pub(crate) fn locate(self, text: &str) -> ReadError {
        ReadError::at(text, offset(text, self.place), self.cause)
    }
}

/// Where a slice of `text` starts in it.
pub(crate) fn offset(text: &str, slice: &str) -> usize {
    slice.as_ptr().addr().saturating_sub(text.as_ptr().addr())
}

/// The rows of data in `text`: its lines, or the inner lists where it has brackets.
pub(crate) fn rows(text: &str) -> Reading<'_, Vec<Row<'_>>> {
    regrouped(text, lines(text)?)
}

pub(crate) fn refuse<T>(place: &str, cause: impl Into<String>) -> Reading<'_, T> {
    Err(Fault::new(place, cause))
}

/// A field as a message quotes it.
pub(crate) fn quoted(field: &str) -> String {
    match field.char_indices().nth(40) {
        Some((end, _)) => format!("`{}...`", &field[..end]),
        None => format!("`{field}`"),
    }
}

/// `1 row`, `2 rows`.
pub(crate) fn several(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Reads the file at `path`, or standard input for `-`. Returns the result and the warnings.
pub(crate) fn load<T>(
    path: &OsStr,
    reader: impl for<'a> FnOnce(&'a str, &mut Vec<Fault<'a>>) -> Reading<'a, T>,
) -> Result<(T, Vec<String>), Error> {
    let path = Path::new(path);
    let read = |text: &str| {
        // An accent may be one character with its letter, or two.
        let composed = (!is_nfc(text)).then(|| String::from_iter(text.nfc()));
        let (text, mut warnings) = (composed.as_deref().unwrap_or(text), Vec::new());
        let result = reader(text, &mut warnings).map_err(|fault| fault.locate(text))?;
        let render = |warning: Fault| warning.locate(text).render(&file::name(path), "");
        Ok((result, warnings.into_iter().map(render).collect()))
    };
    file::read(path, MOST_BYTES)
        .and_then(|bytes| file::parse(path, &bytes, read))
        .map_err(Error::new)
}

/// Checks that each text is refused on the given line, with the given words in the cause.
#[cfg(test)]
pub(crate) fn assert_refusals<T>(
    reader: impl for<'a> Fn(&'a str, &mut Vec<Fault<'a>>) -> Reading<'a, T>,
    cases: &[(&str, usize, &str)],
) {
    for &(text, line, words) in cases {
        let Err(fault) = reader(text, &mut Vec::new()) else { panic!("{text:?} was accepted") };
        let error = fault.locate(text);
        assert!(error.line() == line && error.cause().contains(words), "{text:?} gave {error}");
    }
}
