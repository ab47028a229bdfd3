//! Standard output, which has the results alone.
//!
//! A run may be cut short from another thread. So a command keeps on record what would complete
//! its output if that happened now, and a reader of JSON always gets a whole object.

use crate::failure::{Failure, Result};
use cp_formats::file::cause;
use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

struct Results {
    out: BufWriter<Stdout>,
    ending: Ending,
}

enum Ending {
    /// Printed if the run is stopped.
    IfStopped(String),
    /// Closes what has been begun, however the run fails.
    Closing(String),
    /// The whole result has been printed.
    Concluded,
    /// Nothing more may be printed.
    CutShort,
}

fn results() -> MutexGuard<'static, Results> {
    static RESULTS: LazyLock<Mutex<Results>> = LazyLock::new(|| {
        let out = BufWriter::with_capacity(1 << 16, io::stdout());
        Mutex::new(Results { out, ending: Ending::IfStopped(String::new()) })
    });
    RESULTS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn failure(error: io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::Other(format!("cannot write to standard output: {}", cause(&error))),
    }
}

fn write(text: impl Display, ending: Option<Ending>) -> Result<()> {
    let mut results = results();
    if let Ending::CutShort = results.ending {
        return Err(Failure::Stopped);
    }
    write!(results.out, "{text}").map_err(failure)?;
    if let Some(ending) = ending {
        results.ending = ending;
    }
    Ok(())
}

/// Writes to standard output, through a buffer. A command ends with [`flush`].
pub(crate) fn print(text: impl Display) -> Result<()> {
    write(text, None)
}

/// As [`print`], with a newline.
pub(crate) fn print_line(text: impl Display) -> Result<()> {
    print(format_args!("{text}\n"))
}

/// Prints `text`, and records what to print after it if the run is stopped.
pub(crate) fn print_part(text: &str, if_stopped: String) -> Result<()> {
    write(text, Some(Ending::IfStopped(if_stopped)))
}

/// Records what to print if the run is stopped.
pub(crate) fn if_stopped(text: String) -> Result<()> {
    print_part("", text)
}

/// Prints `text`, which leaves open something that `closing` closes.
pub(crate) fn open(text: &str, closing: String) -> Result<()> {
    write(text, Some(Ending::Closing(closing)))
}

/// Prints the last of the result. A request to stop is too late after this.
pub(crate) fn conclude(text: &str) -> Result<()> {
    write(text, Some(Ending::Concluded))
}

/// Ends the output of a run that has failed or been `stopped`. False if its result was whole.
pub(crate) fn cut_short(stopped: bool) -> Result<bool> {
    let mut results = results();
    let ending = std::mem::replace(&mut results.ending, Ending::CutShort);
    let last = match &ending {
        Ending::IfStopped(text) if stopped => text,
        Ending::Closing(text) => text,
        _ => "",
    };
    results.out.write_all(last.as_bytes()).and_then(|()| results.out.flush()).map_err(failure)?;
    Ok(!matches!(ending, Ending::Concluded))
}

pub(crate) fn flush() -> Result<()> {
    results().out.flush().map_err(failure)
}
