//! One family of constraints a file or folder, with all that the engine knows about it.

mod all_different;
mod arithmetic;
mod automaton;
mod cardinality;
mod circuit;
mod cumulative;
mod custom;
mod element;
pub(crate) mod exact;
mod lex;
mod opaque;
mod serialized;
mod support;
mod table;
#[cfg(test)]
mod tests;

use crate::engine::{Filter, Flat, Setup};

pub(crate) fn build(flat: &Flat, setup: &mut Setup) -> Box<dyn Filter> {
    match flat {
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
        Flat::Exact { items, exact } => exact::build(items, exact, setup),
        _ => arithmetic::build(flat, setup)
            .unwrap_or_else(|| Box::new(opaque::ForwardCheck::new(flat, setup))),
    }
}
