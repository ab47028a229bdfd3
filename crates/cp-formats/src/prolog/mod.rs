//! A Prolog program and a goal as a sum of models, by way of the `swipl` on the PATH.
//!
//! The program runs with the caller's rights, and what it prints goes to standard error. Each way
//! in which the goal succeeds, up to its labeling, is an *alternative*: one [`Model`]. The goal's
//! count is the sum of theirs.
//!
//! ```no_run
//! use cp_formats::prolog::Query;
//! let program = Query::new("examples/queens.pl", "board(N, Qs), label(Qs)").set("N", 8).load()?;
//! assert_eq!(program.models()[0].count()?, 92);
//! # Ok::<(), cp_formats::LoadError>(())
//! ```

// The Prolog files here run the goal, and write each alternative as CLP(FD) text.
// `interpreter.pl` says how, and is the one to read first.

mod conversation;
mod listings;
mod runtime;
mod shown;
mod swipl;

pub use runtime::Runtime;
pub use swipl::version;

use crate::LoadError;
use cp_core::{Cancel, Model, Solution};
use shown::Shown;
use std::path::PathBuf;

/// What is asked of a program.
#[derive(Debug, Clone)]
#[must_use = "nothing is run until the query is loaded"]
pub struct Query {
    program: PathBuf,
    goal: String,
    settings: Vec<(String, i64)>,
    enough: usize,
    keeps_failure: bool,
    runtime: Option<Runtime>,
    cancel: Cancel,
}

impl Query {
    /// A goal, as typed at Prolog's top level, for the program in this file.
    pub fn new(program: impl Into<PathBuf>, goal: impl Into<String>) -> Self {
        Self {
            program: program.into(),
            goal: goal.into(),
            settings: Vec::new(),
            enough: usize::MAX,
            keeps_failure: false,
            runtime: None,
            cancel: Cancel::new(),
        }
    }

    /// Gives a variable of the goal a value. `n` also names `N`.
    pub fn set(mut self, variable: &str, value: i64) -> Self {
        self.settings.push((variable.into(), value));
        self
    }

    /// Lets the run end once Prolog has had this many single solutions, so that a goal may have
    /// answers without end. The models may then lack the later ones.
    pub fn enough(self, solutions: usize) -> Self {
        Self { enough: solutions, ..self }
    }

    /// If the goal has no answer, gives the largest model that Prolog found to have no solution,
    /// for [`Model::why`] to explain.
    pub fn keep_failure(self, keeps_failure: bool) -> Self {
        Self { keeps_failure, ..self }
    }

    /// Starts Prolog from a runtime that other queries share. That pays from the second query on.
    pub fn runtime(self, runtime: &Runtime) -> Self {
        Self { runtime: Some(runtime.clone()), ..self }
    }

    /// Ends Prolog, with [`LoadError::Stopped`], once this is cancelled.
    pub fn cancel_with(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// Runs the goal to its end.
    pub fn load(&self) -> Result<Program, LoadError> {
        self.load_with(|_| {})
    }

    /// As [`load`](Self::load), and hands on each warning as soon as it arises.
    pub fn load_with(&self, mut on_warning: impl FnMut(&Warning)) -> Result<Program, LoadError> {
        let mut program = swipl::run(self, &mut on_warning)?;
        if program.models.is_empty() {
            let mut nothing = Model::new();
            nothing.post(false);
            program.models.push(nothing);
            program.shown.push(Vec::new());
        }
        Ok(program)
    }
}

/// Something that the user may want to know. None makes a count wrong.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// Prolog takes the solutions of a labeling one by one, for this reason.
    #[error("Prolog takes the solutions one by one, which is slow, since {0}")]
    Slow(String),
    /// SWI-Prolog alone may count more, since it looks for no values of unlabelled variables.
    #[error(
        "the goal leaves constrained variables unlabelled. An answer counts only if they can have \
         values. SWI-Prolog does not always check that, so it may count more."
    )]
    Unlabelled,
    /// The goal has no answer, and the model is the one that [`Query::keep_failure`] asks for.
    #[error("The goal fails while it posts these constraints.")]
    Failed,
}

/// The alternatives of a goal, in Prolog's order.
#[derive(Debug, Clone, Default)]
pub struct Program {
    models: Vec<Model>,
    /// For each model, the goal's variables.
    shown: Vec<Vec<Shown>>,
    /// Whether each objective is maximised. It is empty unless all alternatives agree on that.
    maximizes: Vec<bool>,
    warnings: Vec<Warning>,
}

impl Program {
    /// One model for each alternative. They may share solutions. A goal that fails has one model,
    /// with no solution.
    pub fn models(&self) -> &[Model] {
        &self.models
    }

    /// The models, to post further constraints on.
    pub fn models_mut(&mut self) -> &mut [Model] {
        &mut self.models
    }

    /// The warnings of the run, each once.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The name of each of the goal's variables, and its value as Prolog writes it, in a solution
    /// of the model at `place`.
    pub fn bindings(&self, place: usize, solution: &Solution) -> Vec<(&str, String)> {
        self.shown[place].iter().map(|var| (var.name.as_str(), var.text(solution))).collect()
    }

    /// Whether every alternative has the same `min(E)` and `max(E)` options, and some.
    pub fn has_objective(&self) -> bool {
        !self.maximizes.is_empty()
    }

    /// Keeps only the alternatives at these places.
    pub fn select(&mut self, places: &[usize]) {
        self.models = places.iter().map(|&place| self.models[place].clone()).collect();
        self.shown = places.iter().map(|&place| self.shown[place].clone()).collect();
    }
}
