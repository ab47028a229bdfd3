//! Compiling a MiniZinc model to FlatZinc, with the `minizinc` on the PATH.

use super::compiler::{Compiled, Compiler};
use super::counted::{self, Printed};
use super::sources::Sources;
use super::syntax::{self, Declaration};
use super::{Decoder, Flattening, optional, statistic};
use crate::failure::{Failure, Result};
use crate::output::note;
use cp_core::Cancel;
use cp_formats::flatzinc::{self, FlatZinc};
use std::path::{Path, PathBuf};

/// How MiniZinc writes a model that it finds to have no solution. It keeps nothing else.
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
    /// Whether the declared symmetries will be used.
    pub(crate) classes: bool,
    /// Whether the counted variables need names from the model, as a set's members do not have.
    pub(crate) named: bool,
    /// An expression in MiniZinc's syntax, for [`statistic`](super::statistic()) to find.
    pub(crate) by: Option<&'a str>,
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
    request.by.map_or(Ok(()), |expression| statistic::add(&mut compiler, expression))?;
    let mut compiled = compiler.compile()?;
    if !compiled.messages.is_empty() {
        note(&compiled.messages);
    }

    let tokens = sources.tokens();
    let model: Vec<_> = syntax::items(&tokens).filter_map(Declaration::of).collect();
    let printed = Printed::by(&compiled.ozn);
    let mut anonymous = counted::anonymous(&model);
    anonymous.retain(|name| !printed.words.contains(name));
    if printed.words.is_empty() && anonymous.is_empty() && !compiled.fzn.contains(FAILED) {
        note(format_args!(
            "warning: {} has no variable to count, so it has one solution or none",
            request.model.display()
        ));
    }
    optional::warn_of_faults(&tokens, &compiled.fzn);
    let is_misleading = printed.is_computed
        || !anonymous.is_empty()
        || sources.mention(optional::ABSENT_ZERO)
        || request.definitions.iter().any(|data| data.contains(optional::ABSENT_ZERO));
    if request.flattening == Flattening::Released {
        if is_misleading || optional::tie_objective(&compiled.fzn, &compiled.ozn).is_some() {
            note(MISCOUNTS);
        }
    } else if is_misleading && counted::declare(&mut compiler, &model, &anonymous)? {
        compiled = compiler.compile()?;
    }

    let flattened = read(request, compiled)?;
    let flat = flattened.flatzinc.model();
    let is_unnamed = |var| flat.name(var).is_none_or(|name| name.starts_with("X_INTRODUCED"));
    if request.named && !is_misleading && flat.counted().into_iter().any(is_unnamed) {
        counted::declare(&mut compiler, &model, &anonymous)?;
        return read(request, compiler.compile()?);
    }
    if !request.classes || flattened.flatzinc.symmetry_fault().is_none() {
        return Ok(flattened);
    }
    // A symmetry may move a variable that a constraint fixes. `-g` keeps it a variable.
    if !is_misleading {
        counted::declare(&mut compiler, &model, &anonymous)?;
    }
    read(request, compiler.add("-g").compile()?)
}

fn read(request: &Request<'_>, compiled: Compiled) -> Result<Flattened> {
    let Compiled { mut fzn, mut ozn, .. } = compiled;
    if let Some(hoisted) = counted::hoist(&fzn) {
        fzn = hoisted;
    } else if let Some(rewritten) = optional::count_absent_once(&fzn, &ozn) {
        (fzn, ozn) = rewritten;
    }
    if request.flattening == Flattening::Current {
        fzn = optional::tie_objective(&fzn, &ozn).unwrap_or(fzn);
    }
    fzn = statistic::declare(&fzn).unwrap_or(fzn);
    if request.classes && fzn.contains(FAILED) {
        fzn = format!("{FAILED}; solve :: tallyfd_symmetries([]) satisfy;");
    }
    let decoder = request.decoded.then(|| Decoder::new(&ozn));
    let name = format!("{} (flattened)", request.model.display());
    let flatzinc =
        flatzinc::read(&fzn).map_err(|error| Failure::Input(error.render(&name, &fzn)))?;
    Ok(Flattened { flatzinc, decoder })
}
