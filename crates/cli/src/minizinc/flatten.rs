//! Compiling a MiniZinc model to FlatZinc, with the `minizinc` on the PATH.

use super::compiler::{Compiled, Compiler};
use super::{Decoder, Flattening, optional};
use crate::failure::{Failure, Result};
use crate::output::{cause, note};
use cp_core::Cancel;
use cp_formats::flatzinc::{self, FlatZinc};
use std::fs;
use std::path::{Path, PathBuf};

pub(crate) struct Request<'a> {
    pub(crate) model: &'a Path,
    /// `.dzn` and `.json` files, and further `.mzn` files of the model.
    pub(crate) data: &'a [PathBuf],
    /// The texts given with `-D`.
    pub(crate) definitions: &'a [String],
    pub(crate) flattening: Flattening,
    /// Whether solutions will be printed, which needs a [`Decoder`].
    pub(crate) decoded: bool,
}

pub(crate) struct Flattened {
    pub(crate) flatzinc: FlatZinc,
    pub(crate) decoder: Option<Decoder>,
}

/// Flattens and reads a model, whether or not the solver is installed. It leaves no file behind.
pub(crate) fn flatten(request: &Request<'_>, cancel: &Cancel) -> Result<Flattened> {
    let mut compiler = Compiler::new(request.model, request.flattening, cancel)?;
    // Both modes ignore the `output` item, and so have the same output variables.
    compiler.add("--output-mode").add(if request.decoded { "json" } else { "dzn" });
    for path in [request.model].into_iter().chain(request.data.iter().map(PathBuf::as_path)) {
        compiler.add(file_argument(path)?);
    }
    for definition in request.definitions {
        compiler.add("--cmdline-data").add(definition);
    }
    let Compiled { fzn, ozn, messages } = compiler.compile()?;
    drop(compiler);
    if !messages.is_empty() {
        note(messages);
    }
    let (fzn, ozn) = optional::count_absent_once(&fzn, &ozn).unwrap_or((fzn, ozn));
    let decoder = request.decoded.then(|| Decoder::new(&ozn));
    let name = format!("{} (flattened)", request.model.display());
    let flatzinc =
        flatzinc::read(&fzn).map_err(|error| Failure::Input(error.render(&name, &fzn)))?;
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
