//! Sharing jobs among threads.

use super::layer::Overflow;
use std::sync::Mutex;

/// Does the jobs on so many threads, or on fewer if the system has none to give.
pub(super) fn on_threads<T>(
    threads: usize,
    jobs: impl Iterator<Item = T> + Send,
    job: impl Fn(T) -> Result<(), Overflow> + Sync,
) -> Result<(), Overflow> {
    let jobs = Mutex::new(jobs);
    let next = || jobs.lock().ok()?.next();
    spread(threads, &|| std::iter::from_fn(next).try_for_each(&job))
}

fn spread(
    threads: usize,
    work: &(dyn Fn() -> Result<(), Overflow> + Sync),
) -> Result<(), Overflow> {
    std::thread::scope(|scope| {
        let spawned: Vec<_> = (1..threads)
            .filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, work).ok())
            .collect();
        let own = work();
        spawned
            .into_iter()
            .try_fold((), |(), thread| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .and(own)
    })
}
