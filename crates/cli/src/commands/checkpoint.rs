//! `tallyfd count --checkpoint`

use crate::alternatives::Alternative;
use crate::failure::Result;
use crate::output::note;
use crate::progress::Progress;
use crate::session::Session;
use cp_core::Count;
use cp_output::log::{Checkpoint, Event};

/// Counts into the log, and keeps the progress line and the advice on a stop up to date.
pub(super) fn count(
    checkpoint: Checkpoint,
    all: &[Alternative],
    session: &Session,
    progress: &Progress,
) -> Result<Count> {
    let (session, shown) = (session.clone(), progress.clone());
    let checkpoint = checkpoint.on_event(move |event| match event {
        Event::Begun { done, units } | Event::Recorded { done, units } => {
            if let Event::Begun { .. } = event {
                shown.resume(done as f64 / units.max(1) as f64);
            }
            session.advise(format!(
                "The log has {done} of its {units} units. Run the same command again to resume."
            ));
        }
        Event::Warning(warning) => note(format_args!("warning: {warning}")),
        Event::Failing(error) => session.abort(error.into()),
        _ => {}
    });
    Ok(progress.during(|| checkpoint.count(all.iter().map(|each| &each.solver)))?)
}
