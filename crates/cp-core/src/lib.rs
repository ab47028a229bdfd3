//! A CLP(FD) constraint engine that counts solutions exactly.
//!
//! ```
//! use cp_core::{Model, all_different, pairs};
//!
//! let n = 8;
//! let mut model = Model::new();
//! let qs = model.vars("Qs", n, 1..=n);
//! model.post(all_different(&qs));
//! for (i, j) in pairs(n) {
//!     model.post((qs[i] - qs[j]).abs().ne(j - i));
//! }
//! assert_eq!(model.count()?, 92);
//! # Ok::<(), cp_core::Error>(())
//! ```
//!
//! Build a [`Model`], print it to see what was posted, and ask it or its [`Solver`] for answers.

mod compile;
mod count;
mod creep;
mod engine;
mod error;
mod lanes;
mod model;
mod options;
mod print;
mod propagators;
#[cfg(test)]
mod random_models;
mod search;
mod solver;
mod stop;
mod store;
mod symmetry;
pub mod testing;

pub use count::*;
pub use error::{Error, Result};
pub use model::*;
pub use options::{Method, Simd, Stats, Strategy};
pub use search::*;
pub use solver::Solver;
pub use stop::Cancel;
pub use store::Failed;
