//! Readers of whole models: CLP(FD) text, FlatZinc and MiniZinc.

pub mod child;
pub mod clpfd;
mod decode;
mod error;
#[doc(hidden)]
pub mod file;
pub mod flatzinc;
pub mod minizinc;

pub use child::LoadError;
pub use decode::decode;
pub use error::ReadError;
