//! Labeling, depth-first search, and branch and bound.

mod brancher;
mod choice;
mod descent;
mod frontier;
mod optimize;
mod ranking;
mod solution;
mod walk;

pub(crate) use brancher::{Brancher, Cursor, Halving, Pick, Stage, stages_of};
pub(crate) use choice::{Choice, ordered_values};
pub(crate) use descent::Target;
pub(crate) use frontier::{Frontier, Navigator, Path};
pub(crate) use optimize::Optimizer;
pub use optimize::Optimum;
pub(crate) use solution::SolutionLayout;
pub use solution::{Binding, Solution};
pub(crate) use walk::{Progress, Restarts, Walk, assign, find_witness};
