//! Turning the MODEL of a command line into a model.

use crate::args::{Common, ModelChoice, Solving, has_extension};
use crate::failure::{Failure, Result};
use crate::session::Session;
use crate::source::Source;
use crate::{input, prolog, recipes};
use cp_core::{Cancel, Model};
use cp_formats::{clpfd, cnf, file, minizinc};
use cp_models::{Instances, Request, Task};
use std::path::{Path, PathBuf};

/// The program that a model is loaded for.
pub trait Host: Sync {
    /// What stops the loading.
    fn cancel(&self) -> &Cancel;

    /// Passes a warning on to the user.
    fn note(&self, text: String);

    /// Sets what the user is told to do next, if the run is stopped.
    fn advise(&self, _advice: &str) {}
}

/// What the loads of one sequence share, so that each need not prepare it again.
#[derive(Default)]
pub(crate) struct Shared {
    minizinc: minizinc::Installation,
    pub(crate) prolog: cp_formats::prolog::Runtime,
}

#[derive(Clone, Copy)]
pub(crate) struct Purpose<'a> {
    pub(crate) task: Task,
    /// Whether the constraints matter even where Prolog finds that they cannot hold.
    pub(crate) explains: bool,
    /// The solutions that Prolog lists by itself are not needed beyond so many.
    pub(crate) enough: usize,
    /// The expressions of `--by` or `mean`, which MiniZinc flattens with its model.
    pub(crate) expressions: &'a [String],
    /// Whether the names of the counted variables are printed.
    pub(crate) prints_names: bool,
    /// Whether a conflict is printed, in the constraints as they were written.
    pub(crate) prints_conflict: bool,
    /// Whether only optimal solutions are wanted, and so only the alternatives that have them.
    pub(crate) optimal: bool,
    pub(crate) shared: Option<&'a Shared>,
}

impl Purpose<'_> {
    pub(crate) fn new(task: Task) -> Self {
        Self {
            task,
            explains: false,
            enough: usize::MAX,
            expressions: &[],
            prints_names: false,
            prints_conflict: false,
            optimal: false,
            shared: None,
        }
    }

    /// For a question on all solutions, which `task` suits, or else on the optimal ones.
    pub(crate) fn solving(task: Task, solving: &Solving) -> Self {
        // Only the classes need another model than the one with the objective.
        let task = if solving.optimal && task != Task::Classes { Task::Other } else { task };
        Self { optimal: solving.optimal, ..Self::new(task) }
    }

    /// Whether the answer is the same whichever variables are counted.
    fn asks_for_existence(&self) -> bool {
        self.prints_conflict || self.enough == 1
    }
}

pub(crate) enum Loaded {
    One(Box<Source>),
    /// Each size is built when its turn comes.
    Range(Instances),
}

/// As [`load`], for the commands that take no range. Freeing the model would only delay the exit.
pub(crate) fn load_one(
    common: &Common,
    purpose: Purpose,
    session: &Session,
) -> Result<&'static Source> {
    match load(&common.model, &common.assume, purpose, session)? {
        Loaded::One(source) => Ok(Box::leak(source)),
        Loaded::Range(_) => {
            Err(Failure::Input("only count and mean take a range of sizes: give one size".into()))
        }
    }
}

pub(crate) fn load(
    choice: &ModelChoice,
    assumptions: &[String],
    purpose: Purpose,
    host: &dyn Host,
) -> Result<Loaded> {
    let source = match choice {
        ModelChoice::BuiltIn { recipe, values } => {
            // An assumption is about the model that `show` prints.
            let is_as_asked = assumptions.is_empty() || purpose.task == Task::Classes;
            let mut request = Request::new(if is_as_asked { purpose.task } else { Task::Other });
            for (argument, value) in values {
                request.add(argument.name, value);
            }
            let mut instances =
                recipe.instances(&request).map_err(|error| Failure::Input(error.to_string()))?;
            if instances.is_range() {
                return Ok(Loaded::Range(instances));
            }
            let instance = instances.next().expect("what is no range is one instance");
            instance.warnings().iter().for_each(|warning| host.note(format!("warning: {warning}")));
            Source::BuiltIn(instance)
        }
        ModelChoice::Text(path) => text(path, host)?,
        ModelChoice::Prolog(query) => {
            Source::Prolog(prolog::load(query, assumptions, purpose, host)?)
        }
        ModelChoice::FlatZinc(path) => {
            let flatzinc = input::flatzinc(path)?;
            if flatzinc.counts_nothing() && !purpose.asks_for_existence() {
                return Err(Failure::Input(format!(
                    "{} has variables, but none is counted: mark those that tell solutions apart \
                     with `output_var` or `output_array`",
                    input::name(path)
                )));
            }
            Source::FlatZinc(flatzinc)
        }
        ModelChoice::Uai { network, evidence } => {
            Source::Uai(input::uai(network, evidence.as_deref())?)
        }
        ModelChoice::MiniZinc { model, data, definitions } => {
            let request = minizinc_request(model, data, definitions, assumptions)
                .unique(purpose.task == Task::Classes)
                .name_every_variable(purpose.prints_names)
                .explain(purpose.prints_conflict)
                .allow_uncounted(purpose.asks_for_existence());
            let request = purpose.expressions.iter().fold(request, minizinc::Request::expression);
            let installation = purpose.shared.map(|shared| &shared.minizinc);
            let request = installation.into_iter().fold(request, minizinc::Request::installation);
            let minizinc = request.load(host.cancel())?;
            minizinc.warnings().iter().for_each(|warning| host.note(warning.clone()));
            Source::MiniZinc(Box::new(minizinc))
        }
    };
    if let Source::FlatZinc(flatzinc) = &source
        && let Some(fault) = flatzinc.symmetry_fault().filter(|_| purpose.task == Task::Classes)
    {
        return Err(Failure::Input(format!("--unique: {fault}")));
    }
    let source = source.assuming(assumptions)?;
    source.models().iter().try_for_each(Model::validate)?;
    if host.cancel().is_cancelled() {
        return Err(Failure::Stopped);
    }
    Ok(Loaded::One(Box::new(source)))
}

/// A CLP(FD) goal, or DIMACS CNF if the file's name or header says so.
fn text(path: &Path, host: &dyn Host) -> Result<Source> {
    let bytes = input::read(path, clpfd::MAX_BYTES.max(cnf::MAX_BYTES) as u64)?;
    let mut is_cnf = has_extension(path, "cnf") || has_extension(path, "dimacs");
    let source = file::parse(path, &bytes, |text| {
        is_cnf |= cnf::has_header(text);
        if is_cnf { cnf::read(text).map(Source::Cnf) } else { clpfd::read(text).map(Source::Text) }
    });
    if let Ok(Source::Cnf(cnf)) = &source {
        cnf.warnings().iter().for_each(|warning| host.note(format!("warning: {warning}")));
    }
    let hint = if is_cnf { String::new() } else { other_readers(path) };
    source.map_err(|message| Failure::Input(message + &hint))
}

pub(crate) fn minizinc_request(
    model: &Path,
    data: &[PathBuf],
    definitions: &[String],
    assumptions: &[String],
) -> minizinc::Request {
    let request = data.iter().fold(minizinc::Request::new(model), minizinc::Request::data);
    let request = assumptions.iter().fold(request, minizinc::Request::assume);
    definitions.iter().fold(request, minizinc::Request::define)
}

/// A hint for a file that was read as CLP(FD) text only because nothing said otherwise.
fn other_readers(path: &Path) -> String {
    if path == Path::new("-") || has_extension(path, "pl") {
        return String::new();
    }
    let names: Vec<_> = recipes::all().map(|recipe| recipe.name).collect();
    format!(
        "\nThe file was read as CLP(FD) text. If it is data for a built-in model, name that \
         first: {}.",
        names.join(", ")
    )
}
