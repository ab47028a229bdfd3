//! Readers of whole models: CLP(FD) text, Prolog programs, MiniZinc, FlatZinc, DIMACS CNF and UAI.

pub mod child;
pub mod clpfd;
pub mod cnf;
mod decode;
mod error;
pub mod file;
pub mod flatzinc;
pub mod minizinc;
pub mod prolog;
pub mod uai;

pub use child::LoadError;
pub use decode::decode;
pub use error::ReadError;
