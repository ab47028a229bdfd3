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

mod compiler;
mod counted;
mod decoder;
mod flattening;
mod library;
mod optional;
mod request;
mod sources;
mod statistic;
mod syntax;

pub use compiler::version;
pub use decoder::Assignments;
pub use flattening::Flattening;
pub use library::{install, user_folder};
pub use request::Request;

use crate::LoadError;
use crate::file::cause;
use crate::flatzinc::FlatZinc;
use cp_core::{Expr, Model, Solution};
use decoder::Decoder;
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

    /// MiniZinc's warnings and the model's traces, ready to print.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A solution of the [model](Self::model), in the variables that the MiniZinc declares.
    ///
    /// The first call starts a `minizinc` process, which lasts until this is dropped.
    pub fn decode(&self, solution: &Solution) -> Result<Assignments> {
        let mut decoder = self.decoder.lock().unwrap_or_else(PoisonError::into_inner);
        decoder.decode(self.flatzinc.solution(|var| solution.value(var)))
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
