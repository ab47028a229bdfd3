//! One run of a command, from its start to its last words.

use crate::failure::{self, Failure, Result};
use crate::interrupt::Interrupt;
use crate::loading::Host;
use crate::messages::note;
use crate::output;
use cp_core::Cancel;
use std::sync::{Arc, Mutex, Once, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{process, thread};

/// How long the last words may wait for a reader that takes nothing from its pipe.
const LAST_WORDS: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub(crate) struct Session {
    pub(crate) interrupt: Interrupt,
    pub(crate) started: Instant,
    parting: Arc<Parting>,
}

/// What is needed to end the run, from either the main thread or the watchdog.
struct Parting {
    advice: Mutex<String>,
    /// The real cause, if the run was stopped from within.
    aborted: OnceLock<Failure>,
    said: Once,
}

impl Session {
    pub(crate) fn start(time_limit: Option<Duration>) -> Result<Self> {
        let started = Instant::now();
        let parting = Arc::new(Parting {
            advice: Mutex::default(),
            aborted: OnceLock::new(),
            said: Once::new(),
        });
        let watched = parting.clone();
        let interrupt = Interrupt::watch(time_limit, move |interrupt| {
            let _ = thread::Builder::new().spawn(|| {
                thread::sleep(LAST_WORDS);
                exit(Failure::Stopped.status());
            });
            watched.exit(Err(Failure::Stopped), interrupt);
        })?;
        Ok(Self { interrupt, started, parting })
    }

    /// Sets what the user is told to do next, if the run is stopped.
    pub(crate) fn advise(&self, advice: impl Into<String>) {
        *self.parting.advice.lock().unwrap_or_else(PoisonError::into_inner) = advice.into();
    }

    /// Stops the solver, from any thread, so that the run ends with this failure.
    pub(crate) fn abort(&self, failure: Failure) {
        self.parting.aborted.get_or_init(|| failure);
        self.interrupt.cancel().cancel();
    }

    /// Ends the process, without taking the time to free a large model.
    pub(crate) fn exit(&self, result: Result<()>) -> ! {
        self.parting.exit(result, &self.interrupt);
        unreachable!("whichever thread spoke first has ended the process")
    }
}

impl Host for Session {
    fn cancel(&self) -> &Cancel {
        self.interrupt.cancel()
    }

    fn note(&self, text: String) {
        note(text);
    }

    fn advise(&self, advice: &str) {
        Self::advise(self, advice);
    }
}

/// Other threads may still be at work, and will not get to remove their temporary folders.
fn exit(status: u8) -> ! {
    cp_formats::child::remove_private_folders();
    process::exit(status.into())
}

impl Parting {
    fn exit(&self, result: Result<()>, interrupt: &Interrupt) {
        self.said.call_once(|| {
            let result = match result {
                Ok(()) => output::flush(),
                Err(Failure::Stopped) => match self.aborted.get() {
                    Some(failure) => output::cut_short(false).and(Err(failure.clone())),
                    None => self.stop(interrupt),
                },
                Err(failure) => output::cut_short(false).and(Err(failure)),
            };
            exit(failure::report(result));
        });
    }

    fn stop(&self, interrupt: &Interrupt) -> Result<()> {
        // Ctrl-C ends a whole pipeline, so the reader may be gone. The run was stopped all the same.
        if output::cut_short(true) == Ok(false) {
            return Ok(());
        }
        let advice = self.advice.lock().unwrap_or_else(PoisonError::into_inner);
        note(format!("Stopped by {}. {advice}", interrupt.reason()).trim_end());
        Err(Failure::Stopped)
    }
}
