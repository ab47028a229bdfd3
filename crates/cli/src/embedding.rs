//! What the Python package takes from the command line. It is no part of the manual.

pub use crate::args::{BIDDERS, METHODS};
pub use crate::failure::Failure;
pub use crate::invocation::run_by_script;
pub use crate::loading::Host;

use crate::args::ModelChoice;
use crate::expressions;
use crate::failure::Result;
use crate::loading::{self, Loaded, Purpose};
use crate::selection::Selection;
use crate::source::Source;
use cp_core::{Alternatives, Conflict, Expr, Fraction, Model, Solution};
use cp_formats::minizinc::{MiniZinc, ValueNames};
use cp_models::Task;
use cp_output::draw::{self, HeatMap, Row};
use std::path::PathBuf;
use std::sync::Arc;

/// A MODEL that is a file, perhaps with assumptions, and with expressions to ask about.
#[derive(Clone)]
pub struct File {
    choice: ModelChoice,
    source: Arc<Source>,
    assumptions: Vec<String>,
    /// A solver for each alternative.
    pub solvers: Alternatives<'static>,
    /// For each alternative.
    pub expressions: Vec<Vec<Expr>>,
}

/// The marginals of some of a file's variables.
pub struct Marginals {
    /// Each with the names of its values, if it is of an enum.
    pub rows: Vec<(Row, Option<ValueNames>)>,
    /// The weight of all solutions.
    pub total: Fraction,
    /// `None` if it would be too large.
    pub picture: Option<HeatMap>,
}

/// A variable or an array, under the name that the file gives it.
pub struct Array {
    /// The name.
    pub name: String,
    /// The length of each dimension.
    pub shape: Vec<usize>,
    /// Each member is the name of a [`Row`], or an integer.
    pub members: Vec<String>,
}

impl File {
    /// Reads a model and its data, or runs a Prolog program's goal.
    pub fn open(files: &[PathBuf], goal: Option<String>, host: &dyn Host) -> Result<Self> {
        let choice = ModelChoice::of_files(files, goal).map_err(Failure::Input)?;
        Self::load(choice, Vec::new(), named(&[]), host)
    }

    fn load(
        choice: ModelChoice,
        assumptions: Vec<String>,
        purpose: Purpose,
        host: &dyn Host,
    ) -> Result<Self> {
        let Loaded::One(source) = loading::load(&choice, &assumptions, purpose, host)? else {
            return Err(Failure::Input("a range of sizes is no file".into()));
        };
        let solvers = source.models().iter().cloned().map(Model::into_solver).collect();
        let expressions = expressions::read(&source, "the expression", purpose.expressions)?;
        Ok(Self { choice, source: source.into(), assumptions, solvers, expressions })
    }

    /// The file with these assumptions and expressions. Only MiniZinc has to read it again.
    pub fn asked(
        &self,
        assumptions: Vec<String>,
        texts: &[String],
        host: &dyn Host,
    ) -> Result<Self> {
        if assumptions.is_empty() && texts.is_empty() {
            return Ok(self.clone());
        }
        if self.source.minizinc().is_some() {
            return Self::load(self.choice.clone(), assumptions, named(texts), host);
        }
        let solvers = self.solvers.iter().enumerate().map(|(place, solver)| {
            let own =
                expressions::constraints(self.source.models(), place, "assume", &assumptions)?;
            Ok(if own.is_empty() { solver.clone() } else { solver.assuming(own) })
        });
        let solvers = solvers.collect::<Result<_>>()?;
        let expressions = expressions::read(&self.source, "the expression", texts)?;
        Ok(Self { assumptions, solvers, expressions, ..self.clone() })
    }

    /// Whether its totals are in floating point unless they are asked to be exact.
    pub fn implies_float(&self) -> bool {
        self.source.implies_float()
    }

    /// Whether some solutions are better than others.
    pub fn has_objective(&self) -> bool {
        self.source.has_objective()
    }

    /// What the values of the expression at `place` are called, if it is of an enum.
    pub fn value_names(&self, place: usize) -> Option<&ValueNames> {
        self.source.minizinc()?.expression_value_names(place)
    }

    /// The marginals of the variables and arrays in `of`, or of all, by the solvers in `all`.
    pub fn marginals(&self, all: &Alternatives, of: &[String]) -> Result<Marginals> {
        let selection = Selection::new(&self.source, "marginals", of)?;
        let (rows, total) = selection.marginals(all)?;
        let picture = selection.heat_map(&rows, &total).ok();
        let rows = selection.as_declared(&rows, &total).into_iter();
        Ok(Marginals {
            rows: rows.map(|(row, names)| (row, names.cloned())).collect(),
            total,
            picture,
        })
    }

    /// The arrays. A sum of alternatives has none, since each has its own.
    pub fn arrays(&self) -> Vec<Array> {
        if let Some(cells) = self.source.cells() {
            let arrays = cells.chunk_by(|a, b| a.output == b.output).map(|cells| {
                let ends = cells[0].indices.iter().zip(&cells[cells.len() - 1].indices);
                Array {
                    name: cells[0].output.clone(),
                    shape: ends.map(|(first, last)| (last - first + 1) as usize).collect(),
                    members: cells.iter().map(|cell| cell.name.clone()).collect(),
                }
            });
            return arrays.collect();
        }
        let [model] = self.source.models() else { return Vec::new() };
        let text = |member: &Expr| match member.as_var() {
            Some(var) => model.var_text(var),
            None => member.as_int().unwrap_or_default().to_string(),
        };
        let arrays = model.lists().map(|list| Array {
            name: list.name.into(),
            shape: list.index_sets.into_iter().map(Iterator::count).collect(),
            members: list.members.iter().map(text).collect(),
        });
        arrays.collect()
    }

    /// A solution of the alternative at `place`, as `solve --json` prints it.
    pub fn json(&self, place: usize, solution: &Solution) -> String {
        self.source.object(place, solution).to_string()
    }

    /// Solutions, each with its place, as `solve --format svg` draws them.
    pub fn svg(&self, solutions: &[(usize, Solution)]) -> Result<String> {
        let names = self.source.names();
        let drawings =
            solutions.iter().map(|(place, own)| self.source.drawing(*place, own, &names));
        Ok(draw::svg(&drawings.collect::<Result<Vec<_>>>()?))
    }

    /// The file, read again so that each constraint stays as it was written.
    pub fn for_conflicts(&self, host: &dyn Host) -> Result<Self> {
        let purpose =
            Purpose { explains: true, prints_conflict: true, ..Purpose::new(Task::Other) };
        Self::load(self.choice.clone(), self.assumptions.clone(), purpose, host)
    }

    /// A minimal conflict of each of the solvers in `all`, unless one has a solution.
    pub fn conflicts(&self, all: &Alternatives) -> Result<Option<Vec<Conflict>>> {
        let groups = self.source.minizinc().map(MiniZinc::groups);
        let conflicts = all.iter().map(|solver| solver.explain(groups, |_| {}).transpose());
        Ok(conflicts.collect::<Option<Result<_, _>>>().transpose()?)
    }
}

fn named(expressions: &[String]) -> Purpose<'_> {
    Purpose { expressions, prints_names: true, ..Purpose::new(Task::Other) }
}
