//! Readers of whole models: CLP(FD) text and FlatZinc.

pub mod child;
pub mod clpfd;
mod decode;
mod error;
#[doc(hidden)]
pub mod file;
pub mod flatzinc;

pub use child::LoadError;
pub use decode::decode;
pub use error::ReadError;
