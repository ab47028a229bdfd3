//! FlatZinc, the language that MiniZinc compiles to.
//!
//! ```
//! let text = "var 1..3: x :: output_var;
//!             var 1..3: y :: output_var;
//!             constraint int_lt(x, y);
//!             solve satisfy;";
//! let flatzinc = cp_formats::flatzinc::read(text)?;
//! assert_eq!(flatzinc.model().count()?, 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod annotations;
mod arguments;
mod budget;
mod builtins;
mod cells;
mod counted;
mod cursor;
mod declarations;
mod globals;
mod graphs;
mod names;
mod output;
mod parser;
mod scheduling;
mod search;
mod symbols;
mod symmetry;
mod value;
mod variables;

pub use cells::Cell;

use crate::ReadError;
use cp_core::{Constraint, Expr, Model, Var};
use std::fmt;
use std::ops::Range;

/// The longest text that [`read`] accepts, in bytes.
pub const MAX_BYTES: usize = 2 << 30;

/// A FlatZinc file: its model, and how its solutions print.
#[derive(Debug, Clone)]
pub struct FlatZinc {
    model: Model,
    outputs: Vec<output::Output>,
    cells: Vec<cells::Cells>,
    pub(crate) origins: Vec<Origin>,
    unbounded: Vec<Var>,
    objective: Option<search::Objective>,
    symmetry_fault: Option<symmetry::Fault>,
}

/// A constraint item that says where in the MiniZinc model it comes from.
#[derive(Debug, Clone)]
pub(crate) struct Origin {
    pub(crate) path: String,
    pub(crate) name: Option<String>,
    /// The places of the constraints that it posted.
    pub(crate) constraints: Range<usize>,
}

/// Reads a FlatZinc file of integer and Boolean variables.
///
/// The model counts the output variables. Search annotations guide its search, and unknown
/// annotations are ignored.
pub fn read(text: &str) -> Result<FlatZinc, ReadError> {
    if text.len() > MAX_BYTES {
        return Err(ReadError::new(1, 1, "the file is longer than the limit of 2 GiB"));
    }
    parser::Parser::new(text).file()
}

impl FlatZinc {
    /// The model, in which `false` and `true` are 0 and 1.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The model, to post further constraints on.
    pub fn model_mut(&mut self) -> &mut Model {
        &mut self.model
    }

    /// Each counted variable and array member by name, even if it is fixed or equal to another.
    pub fn cells(&self) -> Vec<Cell> {
        cells::list(&self.cells)
    }

    /// Whether there are variables, but none is output. A count is then 1 or 0, which is seldom
    /// what was meant.
    pub fn counts_nothing(&self) -> bool {
        self.cells.is_empty() && self.model.variables().len() > 0
    }

    /// The variables declared as `var int`, which only their constraints can bound.
    pub fn unbounded(&self) -> &[Var] {
        &self.unbounded
    }

    /// Why the file's symmetry annotations could not be put in the model, if so. Only a count of
    /// [classes](cp_core::Solver::unique) needs them, and should then be refused.
    pub fn symmetry_fault(&self) -> Option<&str> {
        self.symmetry_fault
    }

    /// The constraint that the objective is strictly better than `value`, if there is one.
    pub fn better_than(&self, value: i64) -> Option<Constraint> {
        self.objective.as_ref().map(|(objective, better)| better.between(objective, value))
    }

    /// The name and the members of each output.
    pub(crate) fn outputs(&self) -> impl Iterator<Item = (&str, &[Expr])> {
        self.outputs.iter().map(|output| (&*output.name, &*output.members))
    }

    /// A solution as FlatZinc solvers print it, given each variable's value: a line such as
    /// `x = 1;` for each output variable or array, without the closing `----------`.
    pub fn solution(&self, value: impl Fn(Var) -> i64) -> impl fmt::Display {
        output::Assignments { outputs: &self.outputs, value }
    }
}

#[cfg(test)]
mod tests;
