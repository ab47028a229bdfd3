//! Doing a chore at intervals while some work runs.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

/// Runs `work`, and meanwhile `chore` on another thread after each `interval`.
pub fn every<T>(interval: Duration, mut chore: impl FnMut() + Send, work: impl FnOnce() -> T) -> T {
    thread::scope(|scope| {
        let (_working, ended) = mpsc::channel::<()>();
        // No result depends on a chore, so the work goes ahead even if no thread can be had.
        let _ = thread::Builder::new().spawn_scoped(scope, move || {
            while ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                chore();
            }
        });
        work()
    })
}
