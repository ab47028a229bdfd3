//! Exact counting: the planner and the methods that it chooses among.

mod key;
mod number;

pub(crate) use key::Key;
pub use number::Count;
