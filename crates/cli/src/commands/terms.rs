//! One question for one model, or for each term of a sequence: `--for`, or a range of sizes.

use crate::args::{Common, Sequence};
use crate::failure::{Failure, Result};
use crate::output;
use crate::session::Session;
use crate::source::{self, Loaded, Purpose, Source};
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
    let load = |choice: &_| source::load(choice, &common.assume, purpose, session);
    let begin = |size| {
        output::if_stopped(stopped(Some(size)))?;
        session.advise(format!("To go on, start the range at {size}."));
        session.interrupt.check().map(|()| Instant::now())
    };
    if let Some(sequence) = sequence {
        for value in sequence.values.clone() {
            let choice = sequence.set(&common.model, value).map_err(Failure::Input)?;
            let started = begin(value)?;
            let term = || match load(&choice)? {
                Loaded::One(source) => {
                    answer(&Term { source: &source, size: Some(value), started })
                }
                Loaded::Range(_) => Err(Failure::Input(
                    "--for and a range of sizes do not combine: give one size".into(),
                )),
            };
            term().map_err(|failure| sequence.locate(value, failure))?;
        }
        return output::conclude("");
    }
    let mut started = session.started;
    match load(&common.model)? {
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
