//! Lifted counting: a search that remembers what is left of the problem up to renaming, as in
//! symmetric component caching.
//!
//! Its one idea covers interchangeable values, interchangeable variables, indices and values that
//! move together, and values that are only compared. It needs no symmetry of the whole model: only
//! that different choices leave problems that look the same. A key is the whole of such a problem,
//! with its weights, so two that share a key have the same sum.
//!
//! 1. [`extract`] restates a component as a [`formula`], with its variables in an [`order`], and
//!    [`prepare`] takes out what would only tell its subproblems apart. Graphs, and variables that are
//!    only compared, become [`nodes`] and arcs.
//! 2. The [`search`] chooses [`branches`]. [`condition`] gives the independent parts that each leaves.
//! 3. A part is looked up under its canonical [`labelling`], unless it is only [`congruences`].

mod bid;
mod branches;
mod condition;
mod congruences;
mod extract;
mod formula;
mod labelling;
mod nodes;
mod order;
mod prepare;
mod search;
#[cfg(test)]
mod tests;

pub(crate) use bid::bid;
