//! Compiling a MiniZinc model to FlatZinc, with the `minizinc` on the PATH.

use super::compiler::{Compiled, Compiler};
use super::counted::{self, Printed};
use super::sources::Sources;
use super::syntax::{self, Declaration};
use super::{Decoder, Flattening, optional};
use crate::failure::{Failure, Result};
use crate::output::note;
use cp_core::Cancel;
use cp_formats::flatzinc::{self, FlatZinc};
use std::path::{Path, PathBuf};

/// How MiniZinc writes a model that it finds to have no solution. It then keeps no variable.
const FAILED: &str = "constraint bool_eq(false,true)";

const MISCOUNTS: &str = "warning: `show`, and a log that release 0.1 began, keep that release's \
    flattening, which may count other variables than this model's outputs. A new count does not.";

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
    let files = [request.model].into_iter().chain(request.data.iter().map(PathBuf::as_path));
    let sources = Sources::read(files)?;
    let mut compiler = Compiler::new(request.model, request.flattening, cancel)?;
    // Both modes ignore the `output` item, and so have the same output variables.
    compiler.add("--output-mode").add(if request.decoded { "json" } else { "dzn" });
    sources.hand_to(&mut compiler)?;
    for definition in request.definitions {
        compiler.add("--cmdline-data").add(definition);
    }
    let Compiled { mut fzn, mut ozn, messages } = compiler.compile()?;
    if !messages.is_empty() {
        note(messages);
    }

    let tokens = sources.tokens();
    let model: Vec<_> = syntax::items(&tokens).filter_map(Declaration::of).collect();
    let printed = Printed::by(&ozn);
    let mut anonymous = counted::anonymous(&model);
    anonymous.retain(|name| !printed.words.contains(name));
    if printed.words.is_empty() && anonymous.is_empty() && !fzn.contains(FAILED) {
        note(format_args!(
            "warning: {} has no variable to count, so it has one solution or none",
            request.model.display()
        ));
    }
    let is_misleading = printed.is_computed
        || !anonymous.is_empty()
        || sources.mention(optional::ABSENT_ZERO)
        || request.definitions.iter().any(|data| data.contains(optional::ABSENT_ZERO));
    let is_current = request.flattening == Flattening::Current;
    if is_misleading && is_current && counted::declare(&mut compiler, &model, &anonymous)? {
        Compiled { fzn, ozn, .. } = compiler.compile()?;
        fzn = counted::hoist(&fzn);
    } else if let Some(rewritten) = optional::count_absent_once(&fzn, &ozn) {
        (fzn, ozn) = rewritten;
    }
    drop(compiler);
    match optional::tie_objective(&fzn, &ozn) {
        Some(tied) if is_current => fzn = tied,
        tied if !is_current && (is_misleading || tied.is_some()) => note(MISCOUNTS),
        _ => {}
    }
    optional::warn_of_faults(&tokens, &fzn);

    let decoder = request.decoded.then(|| Decoder::new(&ozn));
    let name = format!("{} (flattened)", request.model.display());
    let flatzinc =
        flatzinc::read(&fzn).map_err(|error| Failure::Input(error.render(&name, &fzn)))?;
    Ok(Flattened { flatzinc, decoder })
}
