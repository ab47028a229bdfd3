//! One CLP(FD) goal, as typed at or printed by SWI-Prolog's top level.
//!
//! The text is cut into tokens and parsed into Prolog terms. Its unifications are made first, and
//! then its other goals are posted in order.

mod advice;
mod arguments;
mod automata;
mod expressions;
mod globals;
mod goals;
mod graphs;
mod lexer;
mod operators;
mod parser;
mod search;
mod shapes;
mod statistic;
mod terms;
#[cfg(test)]
mod tests;
mod unify;
mod variables;
mod weights;

use crate::ReadError;
use cp_core::{Constraint, Expr, Model};

/// The longest text that [`read`] takes: 1 GiB.
pub const MAX_BYTES: usize = 1 << 30;

/// The model that a goal states. It is the inverse of printing a [`Model`].
///
/// ```
/// let model = cp_formats::clpfd::read("Vs = [X, Y], Vs ins 1..3, X #< Y.")?;
/// assert_eq!(model.to_string(), "Vs = [X, Y],\nVs ins 1..3,\nX #< Y,\nlabel(Vs).\n");
/// # Ok::<(), cp_formats::ReadError>(())
/// ```
pub fn read(text: &str) -> Result<Model, ReadError> {
    if text.len() > MAX_BYTES {
        return Err(ReadError::new(1, 1, "the text is longer than the limit of 1 GiB"));
    }
    parser::parse(text).and_then(goals::build).map_err(|fault| {
        dimacs(text).unwrap_or_else(|| ReadError::at(text, fault.0.0 as usize, fault.0.1))
    })
}

/// An expression over the names that `model` prints, with `sum(List)`.
///
/// ```
/// let model = cp_formats::clpfd::read("length(Xs, 2), Xs ins 0..1.")?;
/// let total = cp_formats::clpfd::read_expression("sum(Xs)", &model)?;
/// assert_eq!(model.count_by(total)?.len(), 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_expression(text: &str, model: &Model) -> Result<Expr, ReadError> {
    read_part(text, |parsed| statistic::build(parsed, model))
}

/// A constraint over the names that `model` prints, or several with commas between them.
///
/// ```
/// let model = cp_formats::clpfd::read("length(Xs, 2), Xs ins 0..1.")?;
/// let some = cp_formats::clpfd::read_constraints("sum(Xs) #> 0", &model)?;
/// assert_eq!(model.solver().assuming(some).count()?, 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_constraints(text: &str, model: &Model) -> Result<Vec<Constraint>, ReadError> {
    read_part(text, |parsed| statistic::constraints(parsed, model))
}

/// Reads text that needs no full stop.
fn read_part<T>(
    text: &str,
    build: impl FnOnce(parser::Parsed<'_>) -> Reading<T>,
) -> Result<T, ReadError> {
    let text = &format!("{} .", text.trim_end().strip_suffix('.').unwrap_or(text));
    let expr = parser::parse(text).and_then(build);
    let cause = |fault: &Fault| fault.0.1.replace("before the full stop", "before the end");
    expr.map_err(|fault| ReadError::at(text, fault.0.0 as usize, cause(&fault)))
}

/// What to say of a DIMACS file, whose `p` line follows its comments.
fn dimacs(text: &str) -> Option<ReadError> {
    let is_comment = |line: &str| line.trim().is_empty() || line.trim_start().starts_with('c');
    let (number, line) = (1..).zip(text.lines()).find(|(_, line)| !is_comment(line))?;
    let cause = match line.split_whitespace().take(2).collect::<Vec<_>>()[..] {
        ["p", "cnf"] => "this is DIMACS CNF, and no CLP(FD) goal",
        ["p", "wcnf"] => "this is a MaxSAT formula, which is not supported",
        ["p", "edge" | "edges" | "col"] => "this is a DIMACS graph, and no CLP(FD) goal",
        _ => return None,
    };
    Some(ReadError::new(number, 1, cause))
}

/// A byte offset and a cause. It is boxed to keep results, and so stack frames, small.
#[derive(Debug)]
struct Fault(Box<(u32, String)>);

type Reading<T> = Result<T, Fault>;

impl Fault {
    #[cold]
    fn new(at: u32, cause: impl Into<String>) -> Self {
        Self(Box::new((at, cause.into())))
    }
}

fn fault<T>(at: u32, cause: impl Into<String>) -> Reading<T> {
    Err(Fault::new(at, cause))
}
