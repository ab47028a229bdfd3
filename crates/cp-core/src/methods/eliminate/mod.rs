//! Bucket elimination on a tree decomposition.
//!
//! The constraints and the marks become a [network] of factors, with a wide constraint as a [chain].
//! An elimination order makes a [tree] in which each node multiplies two tables and sums vertices out,
//! by the [dense] loops, or by a join of [pairs] of entries: [sparse] ones, or [patterns] where values are
//! interchangeable. Where the tables would not fit, the [schedule] branches on a few vertices
//! first. A [pass] runs it.
//!
//! Witnesses are eliminated first, by asking only whether a term is positive.

mod bid;
mod chain;
mod costs;
mod dense;
mod network;
mod pairs;
mod pass;
mod patterns;
mod sample;
mod schedule;
mod sparse;
mod table;
#[cfg(test)]
mod tests;
mod tree;

pub(crate) use bid::bid;
