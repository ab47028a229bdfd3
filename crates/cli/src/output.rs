//! Standard output for results, and standard error for all else.

use crate::failure::{Failure, Result};
use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

static BUFFER: Mutex<Option<BufWriter<Stdout>>> = Mutex::new(None);

fn buffer() -> MutexGuard<'static, Option<BufWriter<Stdout>>> {
    BUFFER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn failure(error: io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::Other(format!("cannot write to standard output: {}", cause(&error))),
    }
}

/// Writes to standard output, through a buffer. A command ends with [`flush`].
pub(crate) fn print(text: impl Display) -> Result<()> {
    let mut buffer = buffer();
    let out = buffer.get_or_insert_with(|| BufWriter::with_capacity(1 << 16, io::stdout()));
    write!(out, "{text}").map_err(failure)
}

/// As [`print`], with a newline.
pub(crate) fn print_line(text: impl Display) -> Result<()> {
    print(format_args!("{text}\n"))
}

pub(crate) fn flush() -> Result<()> {
    buffer().as_mut().map_or(Ok(()), |out| out.flush().map_err(failure))
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic when that is closed.
pub(crate) fn note(text: impl Display) {
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

/// The error's text, without the number that Rust appends.
pub(crate) fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).to_owned()
}
