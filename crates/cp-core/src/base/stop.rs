//! Ending a run early.

use crate::{Error, Result};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

/// A handle that stops a run from another thread. Its clones share one flag.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// A handle that has not been used yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes every run that was given this handle end with [`Error::Stopped`].
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`Cancel::cancel`] has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Cancels when the flag is set, which is all that a signal handler may do.
impl From<Arc<AtomicBool>> for Cancel {
    fn from(flag: Arc<AtomicBool>) -> Self {
        Self(flag)
    }
}

/// Whether one run must end, shared by its threads.
///
/// Work that sees [`Stop::poll`] answer true may give up in any way, even by faking a failure.
/// So nothing may be reported as a result without asking [`Stop::result`] afterwards.
#[derive(Debug, Clone, Default)]
pub(crate) struct Stop {
    cancel: Cancel,
    deadline: Option<Instant>,
    cause: Arc<OnceLock<Error>>,
}

impl Stop {
    pub(crate) fn new(cancel: Cancel, deadline: Option<Instant>) -> Self {
        Self { cancel, deadline, cause: Arc::default() }
    }

    /// Whether to give up. It may read the clock, so ask every few thousand steps.
    pub(crate) fn poll(&self) -> bool {
        if self.cancel.is_cancelled() || self.deadline.is_some_and(|end| Instant::now() >= end) {
            self.raise(Error::Stopped);
        }
        self.cause.get().is_some()
    }

    /// Ends the run with this error, unless it has ended already.
    pub(crate) fn raise(&self, error: Error) {
        self.cause.get_or_init(|| error);
    }

    /// An error if any work may have given up. It is cheap, and does not itself poll.
    #[inline]
    pub(crate) fn result(&self) -> Result<()> {
        self.cause.get().map_or(Ok(()), |cause| Err(cause.clone()))
    }

    /// Polls, and returns the cause if the run must end.
    pub(crate) fn check(&self) -> Result<()> {
        self.poll();
        self.result()
    }
}
