//! Propagators for the global constraints.

mod all_different;
mod automaton;
mod cardinality;
mod circuit;
mod cumulative;
mod custom;
mod element;
mod lex;
mod serialized;
mod support;
mod table;
#[cfg(test)]
mod tests;

use super::{Filter, Setup};
use crate::compile::Flat;

/// The filter for `flat`, if it is of this family.
pub(super) fn build(flat: &Flat, setup: &mut Setup) -> Option<Box<dyn Filter>> {
    Some(match flat {
        Flat::AllDifferent { items, strong } => all_different::build(items, *strong, setup),
        Flat::Element { index, items, value } => element::build(*index, items, *value, setup),
        Flat::Table { items, rows } => table::build(items, rows, setup),
        Flat::Automaton { items, automaton } => automaton::build(items, automaton, setup),
        Flat::Cardinality { items, counts } => cardinality::build(items, counts, setup),
        Flat::Circuit(successors) => circuit::build(successors, setup),
        Flat::Lex { left, right } => lex::build(left, right, setup),
        Flat::Cumulative { jobs, limit } => cumulative::build(jobs, *limit, setup),
        Flat::Serialized(tasks) => serialized::build(tasks, setup),
        Flat::Custom { items, views, propagator } => custom::build(items, views, propagator, setup),
        _ => return None,
    })
}
