//! MiniZinc models, flattened by the `minizinc` program on the `PATH`.
//!
//! ```no_run
//! use cp_formats::minizinc::Request;
//! let request = Request::new("examples/queens.mzn").define("n = 8");
//! let queens = request.load(&cp_core::Cancel::new())?;
//! assert_eq!(queens.model().count()?, 92);
//! for solution in queens.model().solver().solutions()? {
//!     println!("{}", queens.decode(&solution?)?);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assignments;
mod compiler;
mod counted;
mod decoder;
mod enums;
mod equations;
mod faults;
mod flattening;
mod installation;
mod lets;
mod library;
mod membership;
mod optional;
mod origins;
mod request;
mod sources;
mod spellings;
mod statistic;
mod syntax;
mod types;
mod uncached;

pub use assignments::Assignments;
pub use enums::ValueNames;
pub use flattening::Flattening;
pub use installation::{Installation, user_folder, version};
pub use library::install;
pub use request::Request;

use crate::LoadError;
use crate::file::cause;
use crate::flatzinc::{Cell, FlatZinc};
use cp_core::{Expr, Group, Model, Solution, Tree};
use decoder::Decoder;
use std::collections::HashMap;
use std::io;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

type Result<T> = std::result::Result<T, LoadError>;

/// A flattened model, with the way back to the variables that it declares.
#[derive(Debug)]
pub struct MiniZinc {
    flatzinc: FlatZinc,
    decoder: Mutex<Decoder>,
    expressions: Vec<Expr>,
    /// By the output or the place of the expression that has them.
    value_names: HashMap<String, ValueNames>,
    groups: Vec<Group>,
    warnings: Vec<String>,
}

impl MiniZinc {
    /// The model to count or solve. Its names start with a capital, and `q[2, 3]` is `Q2_3`.
    pub fn model(&self) -> &Model {
        self.flatzinc.model()
    }

    /// Each [expression](Request::expression) of the request, over the model's variables.
    pub fn expressions(&self) -> &[Expr] {
        &self.expressions
    }

    /// What the values of the expression at `place` are called, if it is of an enum.
    pub fn expression_value_names(&self, place: usize) -> Option<&ValueNames> {
        self.value_names.get(&place.to_string())
    }

    /// Each counted variable and array member. None is left out for being fixed or equal to
    /// another, if the request was to [name every variable](Request::name_every_variable).
    pub fn cells(&self) -> Vec<Cell> {
        self.flatzinc.cells()
    }

    /// What the values of a cell are called, if it is of an enum and the request was to
    /// [name every variable](Request::name_every_variable).
    pub fn value_names(&self, cell: &Cell) -> Option<&ValueNames> {
        self.value_names.get(&cell.output)
    }

    /// Labels each decision on an enum with the [name](Self::value_names) of its value.
    pub fn label(&self, tree: &mut Tree) {
        let named = |cell: &Cell| {
            Some((self.model().var_text(cell.value.as_var()?), self.value_names(cell)?))
        };
        let names: HashMap<_, _> = self.cells().iter().filter_map(named).collect();
        for node in &mut tree.nodes {
            if let Some(decision) = &node.decision
                && let Some(name) =
                    names.get(&decision.variable).and_then(|all| all.get(&decision.value))
            {
                let text = decision.to_string();
                let (comparison, _) = text.rsplit_once(' ').unwrap_or_default();
                node.label = Some(format!("{comparison} {name}"));
            }
        }
    }

    /// The constraints as they were written, for [`Solver::explain`](cp_core::Solver::explain).
    /// There are none unless the request was to [explain](Request::explain).
    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    /// MiniZinc's warnings and the model's traces, ready to print.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A solution of the [model](Self::model), in the variables that the MiniZinc declares.
    ///
    /// The first call starts a `minizinc` process, which lasts until this is dropped.
    pub fn decode(&self, solution: &Solution) -> Result<Assignments> {
        let mut decoder = self.decoder.lock().unwrap_or_else(PoisonError::into_inner);
        decoder.decode(&self.flatzinc, solution)
    }
}

fn minizinc() -> Command {
    Command::new("minizinc")
}

/// Why [`minizinc`] could not be started.
fn cannot_start(error: io::Error) -> LoadError {
    if error.kind() != io::ErrorKind::NotFound {
        return LoadError::Other(format!("cannot run minizinc: {}", cause(&error)));
    }
    let advice = "a .mzn model needs the `minizinc` program, which is not on the PATH. Install it \
        with `apt install minizinc`, `brew install minizinc` or from https://www.minizinc.org. \
        FlatZinc (.fzn) files work without it.";
    LoadError::Input(advice.into())
}
