//! Sharing work among threads.

use crate::base::{Settings, locked, unwrapped};
use crate::engine::Engine;
use std::sync::Mutex;

/// Does `own` on this thread and `work` on the others. If the system has no thread to give, those
/// that run do its share.
fn spread(threads: usize, work: &(dyn Fn() + Sync), own: &mut dyn FnMut()) {
    std::thread::scope(|scope| {
        (1..threads).for_each(|_| _ = std::thread::Builder::new().spawn_scoped(scope, work));
        own();
    });
}

/// Does `work` on each thread, with an engine of its own.
pub(crate) fn on_threads(
    engine: &mut Engine,
    threads: usize,
    settings: &Settings,
    work: &(dyn Fn(&mut Engine) + Sync),
) {
    let forks = Mutex::new(Vec::from_iter((1..threads).map(|_| engine.fork())));
    let on_fork = || {
        let fork = locked(&forks).pop();
        if let Some(mut fork) = fork {
            work(&mut fork);
            settings.record(&fork.stats());
        }
    };
    spread(threads, &on_fork, &mut || work(engine));
}

/// Does the jobs on so many threads. A thread takes no more once one of its own has failed.
pub(crate) fn share_jobs<T, E: Send>(
    threads: usize,
    jobs: impl Iterator<Item = T> + Send,
    job: impl Fn(T) -> Result<(), E> + Sync,
) -> Result<(), E> {
    let (jobs, outcome) = (Mutex::new(jobs), Mutex::new(Ok(())));
    let work = || {
        if let Err(error) = std::iter::from_fn(|| jobs.lock().ok()?.next()).try_for_each(&job) {
            *locked(&outcome) = Err(error);
        }
    };
    spread(threads, &work, &mut || work());
    unwrapped(outcome)
}
