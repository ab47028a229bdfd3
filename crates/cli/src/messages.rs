//! Standard error: notes, and a status line on a terminal.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

/// How many columns the status line takes up on the terminal.
static STATUS_WIDTH: Mutex<usize> = Mutex::new(0);

fn replace_status(status: &str, then: &str) {
    let mut width = STATUS_WIDTH.lock().unwrap_or_else(PoisonError::into_inner);
    let text = match (*width, status) {
        (0, "") => then.to_owned(),
        (width, _) => format!("\r{status:width$}\r{then}"),
    };
    *width = status.chars().count();
    // Unlike `eprint!`, this does not panic when standard error is closed.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Shows a line on standard error, which must be a terminal, until the next status or note.
pub(crate) fn status(line: &str) {
    replace_status(line, "");
}

/// Writes a line to standard error.
pub(crate) fn note(text: impl Display) {
    replace_status("", &format!("{text}\n"));
}
