//! Compiling a MiniZinc model to FlatZinc, with the `minizinc` on the PATH.

use super::{Decoder, cannot_start, library, minizinc, no_scratch_space, optional};
use crate::failure::{Failure, Result};
use crate::input;
use crate::output::{cause, note};
use cp_core::Cancel;
use cp_formats::flatzinc::{self, FlatZinc};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

const POLL: Duration = Duration::from_millis(2);

pub(crate) struct Request<'a> {
    pub(crate) model: &'a Path,
    /// `.dzn` and `.json` files, and further `.mzn` files of the model.
    pub(crate) data: &'a [PathBuf],
    /// The texts given with `-D`.
    pub(crate) definitions: &'a [String],
    /// Whether solutions will be printed, which needs a [`Decoder`].
    pub(crate) decoded: bool,
}

pub(crate) struct Flattened {
    pub(crate) flatzinc: FlatZinc,
    pub(crate) decoder: Option<Decoder>,
}

/// Flattens and reads a model, whether or not the solver is installed. It leaves no file behind.
pub(crate) fn flatten(request: &Request<'_>, cancel: &Cancel) -> Result<Flattened> {
    let folder = tempfile::Builder::new().prefix("tallyfd").tempdir().map_err(no_scratch_space)?;
    let [fzn, ozn, log] = ["flat.fzn", "flat.ozn", "log"].map(|name| folder.path().join(name));
    let configuration = library::write(folder.path(), "fzn-tallyfd").map_err(no_scratch_space)?;

    let mut command = minizinc();
    command.arg("--compile").arg("--solver").arg(configuration).arg("--fzn").arg(&fzn);
    // Both modes ignore the `output` item, and so have the same output variables.
    let mode = if request.decoded { "json" } else { "dzn" };
    command.args(["--output-mode", mode, "--ozn"]).arg(&ozn);
    for path in [request.model].into_iter().chain(request.data.iter().map(PathBuf::as_path)) {
        command.arg(file_argument(path)?);
    }
    for definition in request.definitions {
        command.arg("--cmdline-data").arg(definition);
    }
    // MiniZinc's warnings and the model's traces are no results, so none goes to standard output.
    let messages = File::create(&log).map_err(no_scratch_space)?;
    command.stdin(Stdio::null()).stdout(messages.try_clone().map_err(no_scratch_space)?);
    let status = wait(command.stderr(messages).spawn().map_err(cannot_start)?, cancel)?;

    let messages = fs::read(log).map_err(no_scratch_space)?;
    let (messages, model) = (String::from_utf8_lossy(&messages), request.model.display());
    let messages = messages.trim();
    if !status.success() {
        return Err(match status.code() {
            Some(_) => Failure::Input(format!("minizinc cannot compile {model}:\n{messages}")),
            None => Failure::Other(format!("minizinc failed on {model} ({status})\n{messages}")),
        });
    }
    if !messages.is_empty() {
        note(messages);
    }
    let read = |path: &Path| -> Result<String> {
        let bytes = input::read(path, flatzinc::MAX_BYTES as u64)?;
        Ok(String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    };
    let (text, specification) = (read(&fzn)?, read(&ozn)?);
    drop(folder);
    let (text, specification) =
        optional::count_absent_once(&text, &specification).unwrap_or((text, specification));
    let decoder = request.decoded.then(|| Decoder::new(&specification));
    let flatzinc = flatzinc::read(&text)
        .map_err(|error| Failure::Input(error.render(&format!("{model} (flattened)"), &text)))?;
    Ok(Flattened { flatzinc, decoder })
}

/// A readable file's path in a form that MiniZinc cannot take for an option.
fn file_argument(path: &Path) -> Result<PathBuf> {
    let refuse = |why: &str| Failure::Input(format!("cannot read {}: {why}", path.display()));
    if !path.extension().is_some_and(|kind| ["mzn", "dzn", "json"].iter().any(|&ok| kind == ok)) {
        return Err(refuse("MiniZinc takes only files that end in .mzn, .dzn or .json"));
    }
    if fs::metadata(path).map_err(|error| refuse(&cause(&error)))?.is_dir() {
        return Err(refuse("it is a folder"));
    }
    let looks_like_option = path.as_os_str().as_encoded_bytes().starts_with(b"-");
    Ok(if looks_like_option { Path::new(".").join(path) } else { path.to_owned() })
}

fn wait(mut child: Child, cancel: &Cancel) -> Result<ExitStatus> {
    let outcome = loop {
        let status = child.try_wait();
        // Ctrl-C reaches the child too, and its death is then no failure of its own.
        if cancel.is_cancelled() {
            break Failure::Stopped;
        }
        match status {
            Ok(Some(status)) => return Ok(status),
            Ok(None) => thread::sleep(POLL),
            Err(error) => break cannot_start(error),
        }
    };
    let _ = child.kill().and_then(|()| child.wait());
    Err(outcome)
}
