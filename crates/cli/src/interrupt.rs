//! Stopping on a signal and at the time limit.

use crate::failure::{Failure, Result};
use crate::signals;
use cp_core::Cancel;
use cp_formats::file::cause;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(20);

/// How long a command may take to end in good order once it is asked to.
const GRACE: Duration = Duration::from_millis(600);

/// Whether the process has been asked to stop, and why.
#[derive(Clone)]
pub(crate) struct Interrupt {
    cancel: Cancel,
    signal: Arc<AtomicUsize>,
}

impl Interrupt {
    /// Handles the signals, and starts the clock.
    ///
    /// Some work cannot be asked to stop, such as a read from a silent pipe. If the process is
    /// still running shortly after the request, `give_up` is called on another thread. It should
    /// say what there is to say, and exit.
    pub(crate) fn watch(
        time_limit: Option<Duration>,
        give_up: impl FnOnce(&Self) + Send + 'static,
    ) -> Result<Self> {
        let deadline = time_limit.and_then(|limit| Instant::now().checked_add(limit));
        let failed = |error| Failure::Other(format!("cannot watch for signals: {}", cause(&error)));
        let (flag, signal) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicUsize::new(0)));
        for (number, _) in signals::stops() {
            signal_hook::flag::register_usize(number, signal.clone(), number as usize)
                .and_then(|_| signal_hook::flag::register(number, flag.clone()))
                .map_err(failed)?;
        }
        signals::catch_failures().map_err(failed)?;

        let interrupt = Self { cancel: flag.into(), signal };
        if time_limit == Some(Duration::ZERO) {
            interrupt.cancel.cancel();
        }
        let watched = interrupt.clone();
        let watchdog = move || {
            while !watched.cancel.is_cancelled() {
                match deadline.map_or(TICK, |end| end.saturating_duration_since(Instant::now())) {
                    Duration::ZERO => watched.cancel.cancel(),
                    left => thread::sleep(left.min(TICK)),
                }
            }
            thread::sleep(GRACE);
            give_up(&watched);
        };
        thread::Builder::new().spawn(watchdog).map_err(failed)?;
        Ok(interrupt)
    }

    /// The handle to give to a solver.
    pub(crate) fn cancel(&self) -> &Cancel {
        &self.cancel
    }

    /// Fails once the process has been asked to stop.
    pub(crate) fn check(&self) -> Result<()> {
        if self.cancel.is_cancelled() { Err(Failure::Stopped) } else { Ok(()) }
    }

    /// What asked it to stop.
    pub(crate) fn reason(&self) -> &'static str {
        let received = self.signal.load(Ordering::SeqCst);
        match signals::stops().into_iter().find(|stop| stop.0 as usize == received) {
            Some((_, name)) => name,
            None if self.cancel.is_cancelled() => "the time limit",
            // An outside program has a clock of its own under `ulimit -t`.
            None => "the limit on processor time",
        }
    }
}
