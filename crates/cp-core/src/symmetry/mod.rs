//! Symmetry: which permutations of (variable, value) pairs an instance has, and what they save.
//!
//! A count uses the automorphisms of a [`graph`] of the compiled constraints, so it never depends
//! on a declaration being true. Classes use the part of the [`declared`] group that is [`kept`].

mod automorphisms;
mod burnside;
mod chain;
mod classes;
mod declared;
mod encode;
mod graph;
mod group;
mod kept;
mod least;
mod permutation;
mod region;
mod split;
#[cfg(test)]
mod tests;

pub(crate) use burnside::count_classes;
pub(crate) use classes::Classes;
pub(crate) use least::LeastTest;
pub(crate) use split::{Split, Symmetries};
