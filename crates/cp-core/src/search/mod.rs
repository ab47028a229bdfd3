//! Labeling, depth-first search, and branch and bound.

mod branch_and_bound;
mod brancher;
mod choice;
mod depth_first;
mod frontier;
mod optimize;
mod ranking;
mod solution;

pub(crate) use branch_and_bound::Target;
pub(crate) use brancher::{Brancher, Cursor, Halving, Stage, stages_of};
pub(crate) use choice::{Choice, ordered_values};
pub(crate) use depth_first::{Progress, Restarts, Walk, assign, find_witness};
pub(crate) use frontier::{Frontier, Navigator, Path};
pub(crate) use optimize::Optimizer;
pub use optimize::Optimum;
pub(crate) use solution::SolutionLayout;
pub use solution::{Binding, Solution};
