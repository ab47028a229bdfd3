//! The migration of version 1 logs, which releases 0.1 and 0.2 wrote.
//!
//! Such a log has its model's fingerprint but not its text. So a MiniZinc model is flattened again
//! as that release did it. Those flattenings miscounted some models, so the result must then agree
//! with today's.

mod compare;
mod flattening;

use super::identity::{Earlier, fingerprint_of};
use super::record::Header;
use super::{Error, Result};
use compare::Verdict;
use cp_core::{Cancel, Model};
use cp_formats::LoadError;
use cp_formats::minizinc::Request;
use std::path::Path;
use std::slice;

/// The model that the log was begun with, if `request` gives it under the old flattening.
pub(super) fn migrate(
    path: &Path,
    header: &Header,
    request: &Request,
    current: Result<&Model, &str>,
    cancel: &Cancel,
) -> Result<Option<Earlier>> {
    let (release, flattening) = match header.minizinc {
        None => ("0.1", flattening::of_0_1()),
        Some(_) => ("0.2", flattening::of_0_2()),
    };
    let old = match load(&request.clone().flattening(flattening), cancel)? {
        Ok(old) if fingerprint_of(slice::from_ref(&old)) == header.model => old,
        _ => return Ok(None),
    };
    let begun = format!("{} was begun by release {release}", path.display());
    let refuse = |cause: String| {
        Err(Error::Refused(format!(
            "{begun}, {cause}\nIts total cannot be trusted. Begin the count again with a new log."
        )))
    };
    let current = match current {
        Ok(current) => current,
        Err(cause) => return refuse(format!("which may miscount this model: {cause}")),
    };
    let warning = match compare::compare(&old, current, header.optimal, cancel)? {
        Verdict::Equal => None,
        Verdict::EqualOn(parts) => Some(format!(
            "{begun}, which flattened the model differently. The two flattenings have the same \
             count on each of {parts} random parts, so the log is taken to be right"
        )),
        Verdict::Unequal { old, new, is_whole } => {
            let scope = if is_whole { "" } else { "in one part of it, " };
            return refuse(format!(
                "whose flattening miscounts this model: {scope}it finds {old} solutions where \
                 there are {new}."
            ));
        }
        Verdict::Unknown => {
            return refuse(
                "whose flattening miscounts some models. This one now flattens differently, and \
                 its solutions are too hard to find for the two to be compared."
                    .into(),
            );
        }
    };
    Ok(Some(Earlier { models: vec![old], warning }))
}

/// As [`migrate`], for `merge`, which knows the model only as the log names it. It gives a warning
/// if the model is not there to be checked.
pub(super) fn check_named_model(
    path: &Path,
    header: &Header,
    cancel: &Cancel,
) -> Result<Option<String>> {
    let mut parts = header.about.split(" -D ");
    let mut files = parts.next().unwrap_or_default().split(' ');
    let is_minizinc = |file: &str| file.to_ascii_lowercase().ends_with(".mzn");
    if !files.clone().any(is_minizinc) {
        return Ok(None);
    }
    if files.clone().all(|file| Path::new(file).is_file()) {
        let request = Request::new(files.next().unwrap_or_default());
        let request = parts.fold(files.fold(request, Request::data), Request::define);
        let current = load(&request, cancel)?;
        if current.as_ref().is_ok_and(|new| fingerprint_of(slice::from_ref(new)) == header.model) {
            return Ok(None);
        }
        let current = current.as_ref().map_err(String::as_str);
        if let Some(earlier) = migrate(path, header, &request, current, cancel)? {
            return Ok(earlier.warning);
        }
    }
    Ok(Some(format!(
        "release 0.2 or earlier began {}, and miscounted some MiniZinc models. To have this one \
         checked, merge in the folder from which it was counted as {}",
        path.display(),
        header.about.escape_debug()
    )))
}

/// The model, or why there is none. Only a stop is an error.
fn load(request: &Request, cancel: &Cancel) -> Result<Result<Model, String>> {
    match request.load(cancel) {
        Ok(loaded) => Ok(Ok(loaded.model().clone())),
        Err(LoadError::Stopped) => Err(cp_core::Error::Stopped.into()),
        Err(refusal) => Ok(Err(refusal.to_string())),
    }
}
