//! Which model a log is of: by its fingerprint, or by its inputs where an upgrade has changed that.

use super::read::Log;
use super::record::Header;
use super::{Checkpoint, Error, MAX_BYTES, Result, version1};
use cp_core::{Cancel, Model};
use cp_formats::{clpfd, file};
use sha2::{Digest, Sha256};

/// The models that a log was begun with.
#[derive(Debug)]
#[non_exhaustive]
pub struct Earlier {
    /// One model, or the alternatives of a Prolog goal.
    pub models: Vec<Model>,
    /// What the user should know about counting them.
    pub warning: Option<String>,
}

impl Checkpoint {
    /// The models to count in place of the `current` ones, if the log was begun with the same
    /// [inputs](Checkpoint::inputs) and they then gave others. `current` is what the inputs give
    /// today, or why they give nothing.
    ///
    /// It refuses a log of release 0.1 or 0.2 whose model was flattened wrongly.
    pub fn earlier_models(
        &self,
        current: Result<&[Model], &str>,
        cancel: &Cancel,
    ) -> Result<Option<Earlier>> {
        let Some(header) = Log::header_of(&self.path) else { return Ok(None) };
        if current.is_ok_and(|models| fingerprint_of(models) == header.model) {
            return Ok(None);
        }
        if header.version == 1 {
            let Some(request) = &self.minizinc else { return Ok(None) };
            let current = current.map(|models| &models[0]);
            return version1::migrate(&self.path, &header, request, current, cancel);
        }
        if !self.has_inputs_of(&header) {
            return Ok(None);
        }
        let bytes = file::read(&self.path, MAX_BYTES).map_err(Error::Refused)?;
        let log = Log::of_file(&self.path, &bytes)?;
        if log.texts.len() < header.texts {
            return Ok(None);
        }
        let name = self.path.display();
        let read = |text: &String| {
            let place = format!("{name} (its model)");
            clpfd::read(text).map_err(|error| Error::Refused(error.render(&place, text)))
        };
        let today = match current {
            Ok(_) => "now give a model that is written differently".into(),
            Err(cause) => format!("now give no model ({})", cause.lines().next().unwrap_or(cause)),
        };
        Ok(Some(Earlier {
            models: log.texts.iter().map(read).collect::<Result<_>>()?,
            warning: Some(format!("the inputs {today}, so the one stored in {name} is counted")),
        }))
    }

    fn has_inputs_of(&self, header: &Header) -> bool {
        let Some(inputs) = &self.inputs else { return false };
        let is_upgraded = header.release.as_deref() != Some(super::RELEASE)
            || header.interpreter != inputs.interpreter;
        header.inputs.is_some()
            && header.inputs == inputs.digest()
            && (inputs.interpreter.is_none() || is_upgraded)
    }
}

impl Log {
    /// Whether its model has this fingerprint: as it was printed then, or as it prints today.
    pub(super) fn is_of(&self, fingerprint: &str) -> bool {
        if self.header.as_ref().is_none_or(|header| header.model == fingerprint) {
            return true;
        }
        let stored: Result<Vec<_>, _> = self.texts.iter().map(|text| clpfd::read(text)).collect();
        stored.is_ok_and(|models| fingerprint_of(&models) == fingerprint)
    }
}

/// The SHA-256 of the models' texts, less the comment lines that cannot change a count:
/// symmetries, search options and redundant bounds.
pub(super) fn fingerprint(texts: impl IntoIterator<Item: AsRef<str>>) -> String {
    let mut hash = Sha256::new();
    for text in texts {
        for line in text.as_ref().split_inclusive('\n') {
            let is_objective = line.starts_with("%! minimize(") || line.starts_with("%! maximize(");
            if !line.starts_with('%') || is_objective {
                hash.update(line);
            }
        }
    }
    format!("{:x}", hash.finalize())
}

pub(super) fn fingerprint_of(models: &[Model]) -> String {
    fingerprint(models.iter().map(Model::to_string))
}

/// Says so if two logs' models were flattened by different versions of MiniZinc.
pub(super) fn upgrade(first: Option<&str>, second: Option<&str>) -> Option<String> {
    let (first, second) = first.zip(second).filter(|(first, second)| first != second)?;
    Some(format!(
        "MiniZinc has changed from {} to {}, and may flatten the same model differently",
        first.escape_debug(),
        second.escape_debug()
    ))
}
