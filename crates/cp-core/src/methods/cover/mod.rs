//! Cover search: Knuth's Algorithm X on vectors of bits, for models whose tight spot moves.
//!
//! An *option* is a value of a variable, and an *item* is a set of options of which a solution
//! needs one: a variable, a value of a permutation, a clause, a sum of Booleans equal to 1.
//! [`problem`] restates a component as items and pairs of options in conflict, [`pigeonhole`] finds the
//! items that the model only implies, [`matrix`] lays them out with an item to each SIMD lane, and
//! [`search`] branches on the item with the fewest options left.

mod bid;
mod isa;
mod matrix;
mod pigeonhole;
mod problem;
mod search;
#[cfg(test)]
mod tests;

pub(crate) use bid::bid;
