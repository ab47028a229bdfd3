//! Sharing work among threads.

use crate::base::Settings;
use crate::engine::Engine;

/// Does `work` on each thread, with an engine of its own.
pub(crate) fn on_threads(
    engine: &mut Engine,
    threads: usize,
    settings: &Settings,
    work: &(dyn Fn(&mut Engine) + Sync),
) {
    if threads <= 1 {
        return work(engine);
    }
    std::thread::scope(|scope| {
        for _ in 1..threads {
            let mut engine = engine.fork();
            // If the system has no thread to give, the others do its share.
            _ = std::thread::Builder::new().spawn_scoped(scope, move || {
                work(&mut engine);
                settings.record(&engine.stats());
            });
        }
        work(engine);
    });
}
