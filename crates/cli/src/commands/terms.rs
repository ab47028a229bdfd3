//! One question for one model, or for each term of a sequence: `--for`, or a range of sizes.

use super::ahead;
use crate::args::{Common, ModelChoice, Sequence};
use crate::failure::{Failure, Result};
use crate::loading::{self, Host, Loaded, Purpose, Shared};
use crate::output;
use crate::session::Session;
use crate::source::Source;
use std::thread;
use std::time::Instant;

pub(super) struct Term<'s> {
    pub(super) source: &'s Source,
    /// The value of the parameter, in a sequence.
    pub(super) size: Option<i64>,
    pub(super) started: Instant,
}

impl Term<'_> {
    /// What each of its lines starts with.
    pub(super) fn prefix(&self) -> String {
        self.size.map(|size| format!("{size} ")).unwrap_or_default()
    }

    pub(super) fn print(&self, answer: &str) -> Result<()> {
        match self.size {
            Some(_) => output::print_part(answer, String::new())?,
            None => output::conclude(answer)?,
        }
        output::flush()
    }
}

/// Loads each term for `answer`. `stopped` gives what is printed if the run is stopped at a size.
pub(super) fn each(
    common: &Common,
    sequence: Option<&Sequence>,
    purpose: Purpose,
    session: &Session,
    stopped: impl Fn(Option<i64>) -> String,
    answer: impl Fn(&Term) -> Result<()>,
) -> Result<()> {
    output::if_stopped(stopped(None))?;
    let begin = |size| {
        output::if_stopped(stopped(Some(size)))?;
        session.advise(format!("To go on, start the range at {size}."));
        session.interrupt.check().map(|()| Instant::now())
    };
    if let Some(sequence) = sequence {
        let set = |value| sequence.set(&common.model, value).map_err(Failure::Input);
        set(*sequence.values.start())?;
        let shared = Shared::default();
        let is_several = sequence.values.start() < sequence.values.end();
        let purpose = Purpose { shared: is_several.then_some(&shared), ..purpose };
        let load =
            |value, host: &dyn Host| loading::load(&set(value)?, &common.assume, purpose, host);
        ahead::each(sequence.values.clone(), loaders(common), session, load, |value, loaded| {
            let started = begin(value)?;
            let answered = loaded().and_then(|loaded| match loaded {
                Loaded::One(source) => {
                    answer(&Term { source: &source, size: Some(value), started })
                }
                Loaded::Range(_) => Err(Failure::Input(
                    "--for and a range of sizes do not combine: give one size".into(),
                )),
            });
            answered.map_err(|failure| sequence.locate(value, failure))
        })?;
        return output::conclude("");
    }
    let mut started = session.started;
    match loading::load(&common.model, &common.assume, purpose, session)? {
        // Freeing the model would only delay the exit.
        Loaded::One(source) => answer(&Term { source: Box::leak(source), size: None, started }),
        Loaded::Range(instances) => {
            for instance in instances {
                let size = instance.size().unwrap_or(0) as i64;
                begin(size)?;
                let source = &Source::BuiltIn(instance).assuming(&common.assume)?;
                answer(&Term { source, size: Some(size), started })?;
                started = Instant::now();
            }
            output::conclude("")
        }
    }
}

/// How many terms may be loaded at once. The runs of a Prolog program may print, or write files,
/// so they go one after another. A built-in model takes no time to speak of.
fn loaders(common: &Common) -> usize {
    match common.model {
        ModelChoice::MiniZinc { .. } => {
            common.threads.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from))
        }
        _ => 1,
    }
}
