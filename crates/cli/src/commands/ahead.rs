//! Loading the next terms of a sequence on other threads, while the present one is counted.

use crate::failure::{Failure, Result};
use crate::loading::{Host, Loaded};
use crate::memory::STACK_BYTES;
use crate::session::Session;
use cp_core::Cancel;
use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::panic;
use std::sync::{Mutex, PoisonError};
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

/// Terms that take longer to load may be large, so only one is then loaded ahead.
const QUICK: Duration = Duration::from_secs(1);
/// Each is a process and a model in memory, and a sequence is seldom much longer.
const MOST_AHEAD: usize = 16;

/// Keeps a load's notes until the turn of its term.
struct Deferred<'s> {
    cancel: &'s Cancel,
    notes: Mutex<Vec<String>>,
}

impl Host for Deferred<'_> {
    fn cancel(&self) -> &Cancel {
        self.cancel
    }

    fn note(&self, text: String) {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner).push(text);
    }
}

/// What a thread has loaded.
struct Ready {
    loaded: Result<Loaded>,
    notes: Vec<String>,
    time: Duration,
}

/// Calls `answer` on each value in turn, with a function that gives what `load` makes of it.
///
/// Up to `threads` values are loaded at once. Their notes and failures still come in turn.
pub(super) fn each(
    values: RangeInclusive<i64>,
    threads: usize,
    session: &Session,
    load: impl Fn(i64, &dyn Host) -> Result<Loaded> + Sync,
    answer: impl Fn(i64, &mut dyn FnMut() -> Result<Loaded>) -> Result<()>,
) -> Result<()> {
    let load_apart = |value| {
        let (started, host) =
            (Instant::now(), Deferred { cancel: session.cancel(), notes: Mutex::default() });
        let loaded = load(value, &host);
        let notes = host.notes.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ready { loaded, notes, time: started.elapsed() }
    };
    thread::scope(|scope| {
        // The first term is loaded alone, and shows what the others will take.
        let (mut upcoming, mut window) = (values.clone(), 1);
        // A value for which there is no thread is loaded in its turn.
        let mut waiting = VecDeque::<Option<ScopedJoinHandle<Ready>>>::new();
        let mut fill = |waiting: &mut VecDeque<_>, window: usize| {
            for value in upcoming.by_ref().take(window.saturating_sub(waiting.len())) {
                let work = move || load_apart(value);
                let spawn = || {
                    thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok()
                };
                waiting.push_back((threads > 1).then(spawn).flatten());
            }
        };
        fill(&mut waiting, window);
        let result = values.into_iter().try_for_each(|value| {
            answer(value, &mut || {
                let loaded = match waiting.pop_front().flatten() {
                    Some(thread) => {
                        let ready = thread.join().unwrap_or_else(|at| panic::resume_unwind(at));
                        window = if ready.time < QUICK { threads.min(MOST_AHEAD) } else { 1 };
                        ready.notes.into_iter().for_each(|text| session.note(text));
                        ready.loaded
                    }
                    None => load(value, session),
                }?;
                fill(&mut waiting, window);
                Ok(loaded)
            })
        });
        // This ends the loads that are under way. A stop has reached them already.
        if let Err(failure) = &result
            && *failure != Failure::Stopped
        {
            session.abort(failure.clone());
        }
        result
    })
}
