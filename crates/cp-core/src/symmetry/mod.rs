//! Symmetry: which permutations of (variable, value) pairs an instance has, and what they save.
//!
//! A count uses the automorphisms of a [`graph`] of the compiled constraints, so it never depends
//! on a declaration being true. Classes use the part of the [`declared`] group that is kept.

pub(crate) mod automorphisms;
pub(crate) mod chain;
pub(crate) mod conjugacy;
pub(crate) mod declared;
pub(crate) mod encode;
pub(crate) mod graph;
mod group;
mod least;
pub(crate) mod permutation;
mod region;
mod split;
#[cfg(test)]
mod tests;

pub(crate) use least::LeastTest;
#[cfg(test)]
use split::Split;
pub(crate) use split::Symmetries;
