//! What every reader shares: opening a file, cutting it into fields, and placing a fault.

mod matrix;
mod number;
mod rows;
mod tsplib;

pub(crate) use matrix::{Matrix, is_missing};
pub(crate) use number::{Decimal, check_decimal_marks, common_scale, whole};
pub(crate) use rows::{DELIMITERS, Row, after_titles, rows, titled_size};
pub(crate) use tsplib::{Part, Tsplib, edge_list, node};

use crate::Error;
use cp_formats::{ReadError, decode};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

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
        let offset = self.place.as_ptr().addr().saturating_sub(text.as_ptr().addr());
        ReadError::at(text, offset, self.cause)
    }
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
    let name =
        if path == "-" { "standard input".into() } else { Path::new(path).display().to_string() };
    let bytes = bytes_of(path).map_err(|error| {
        let cause = error.to_string();
        let cause = cause.split(" (os error").next().unwrap_or_default();
        Error::new(format!("cannot read {name}: {cause}"))
    })?;
    let text = decode(&bytes).map_err(|error| Error::new(error.render(&name, "")))?;
    let mut warnings = Vec::new();
    let result = reader(&text, &mut warnings)
        .map_err(|fault| Error::new(fault.locate(&text).render(&name, &text)))?;
    let warnings = warnings.into_iter().map(|warning| warning.locate(&text).render(&name, ""));
    Ok((result, warnings.collect()))
}

fn bytes_of(path: &OsStr) -> io::Result<Vec<u8>> {
    let too_large =
        || io::Error::other(format!("it is past the limit of {} MiB", MOST_BYTES >> 20));
    let source: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin().lock())
    } else {
        let file = File::open(path)?;
        if file.metadata()?.len() > MOST_BYTES {
            return Err(too_large());
        }
        Box::new(file)
    };
    let mut bytes = Vec::new();
    source.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MOST_BYTES { Err(too_large()) } else { Ok(bytes) }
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
