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
mod lexer;
mod operators;
mod parser;
mod search;
mod terms;
#[cfg(test)]
mod tests;
mod unify;
mod variables;

use crate::ReadError;
use cp_core::Model;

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
    parser::parse(text)
        .and_then(goals::build)
        .map_err(|fault| ReadError::at(text, fault.0.0 as usize, fault.0.1))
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
