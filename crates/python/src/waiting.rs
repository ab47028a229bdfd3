//! Running the engine on a thread of its own, while the caller waits without the GIL.
//!
//! Only Python's main thread can see a signal, so that is the one that waits.

use crate::query::Found;
use cp_core::{Cancel, Solution};
use pyo3::exceptions::{PyRuntimeError, PyTimeoutError, PyValueError};
use pyo3::prelude::*;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};
use tallyfd::embedding::{Failure, Host};

const TICK: Duration = Duration::from_millis(20);

/// How long stopped work may take to end. After that it is left to end by itself.
const GRACE: Duration = Duration::from_millis(600);

/// How far the engine may run ahead of a callback.
const MOST_WAITING: usize = 256;

/// That of a command's main thread.
const STACK_BYTES: usize = 8 << 20;

enum Message {
    Note(String),
    Found(Found),
}

/// The work's side of the exchange.
pub(crate) struct Worker {
    cancel: Cancel,
    sender: SyncSender<Message>,
}

impl Worker {
    /// Hands a solution to the callback.
    pub(crate) fn report(&self, place: usize, solution: Solution) {
        // If nobody listens any more, the work has been cancelled.
        _ = self.sender.send(Message::Found(Found { place, solution }));
    }

    /// Fails once the work should end.
    pub(crate) fn check(&self) -> Result<(), Failure> {
        if self.cancel.is_cancelled() { Err(Failure::Stopped) } else { Ok(()) }
    }
}

impl Host for Worker {
    fn cancel(&self) -> &Cancel {
        &self.cancel
    }

    fn note(&self, text: String) {
        _ = self.sender.send(Message::Note(text));
    }
}

pub(crate) fn exception(failure: impl Into<Failure>) -> PyErr {
    match failure.into() {
        Failure::Input(cause) => PyValueError::new_err(cause),
        Failure::Other(cause) => PyRuntimeError::new_err(cause),
        Failure::Stopped | Failure::ClosedPipe => {
            PyTimeoutError::new_err("stopped by the time limit")
        }
    }
}

/// The result of `work`, unless the time runs out, or a signal's handler or `on_found` raises.
pub(crate) fn run<T: Send + 'static>(
    py: Python<'_>,
    seconds: Option<f64>,
    on_found: Option<&Bound<'_, PyAny>>,
    work: impl FnOnce(&Worker) -> Result<T, Failure> + Send + 'static,
) -> PyResult<T> {
    if seconds.is_some_and(|seconds| seconds <= 0.0) {
        return Err(exception(Failure::Stopped));
    }
    let limit = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
    let (cancel, (sender, receiver)) = (Cancel::new(), mpsc::sync_channel(MOST_WAITING));
    let (worker, (finish, outcome)) = (Worker { cancel: cancel.clone(), sender }, mpsc::channel());
    thread::Builder::new().stack_size(STACK_BYTES).spawn(move || _ = finish.send(work(&worker)))?;

    let listened = listen(py, receiver, &cancel, deadline, on_found);
    cancel.cancel();
    let outcome = py.detach(move || outcome.recv_timeout(GRACE));
    listened?;
    // Ctrl-C may have ended MiniZinc or Prolog before we saw it.
    py.check_signals()?;
    match outcome {
        Ok(result) => result.map_err(exception),
        Err(RecvTimeoutError::Timeout) => Err(exception(Failure::Stopped)),
        Err(RecvTimeoutError::Disconnected) => {
            Err(PyRuntimeError::new_err("this is a fault in tallyfd, not in its input"))
        }
    }
}

/// Passes messages on until the work has ended, or is long overdue.
fn listen(
    py: Python<'_>,
    mut receiver: Receiver<Message>,
    cancel: &Cancel,
    deadline: Option<Instant>,
    on_found: Option<&Bound<'_, PyAny>>,
) -> PyResult<()> {
    loop {
        let (now, mut patience) = (Instant::now(), TICK);
        match deadline {
            Some(end) if now < end => patience = patience.min(end - now),
            Some(end) if now - end > GRACE => return Err(exception(Failure::Stopped)),
            Some(_) => cancel.cancel(),
            None => {}
        }
        let receiver = &mut receiver;
        match receiver.try_recv().or_else(|_| py.detach(move || receiver.recv_timeout(patience))) {
            Ok(Message::Note(text)) => {
                let text = text.strip_prefix("warning: ").unwrap_or(&text);
                py.import("warnings")?.call_method1("warn", (text,))?;
            }
            Ok(Message::Found(found)) => {
                on_found.map(|callback| callback.call1((found,))).transpose()?;
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
        py.check_signals()?;
    }
}
