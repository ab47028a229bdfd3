//! Labeling, the solution iterator, branch and bound, search trees and explanations.

mod brancher;
mod choice;
mod descent;
mod frontier;
mod optimize;
mod plain;
mod ranking;
mod solution;
mod solutions;
mod space;
#[cfg(test)]
mod tests;
mod tree;
mod walk;
mod why;

pub use optimize::Optimum;
pub(crate) use solution::SolutionLayout;
pub use solution::{Binding, Solution};
pub(crate) use solutions::Order;
pub use solutions::Solutions;
pub use tree::{Decision, NodeKind, Tree, TreeNode, TreeOptions};
pub(crate) use walk::{assign, find_witness};
pub use why::Conflict;
