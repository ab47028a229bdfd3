//! One family of constraints a file or folder, with all that the engine knows about it.

mod all_different;
mod arithmetic;
mod automaton;
mod cardinality;
mod circuit;
mod closure;
mod cumulative;
mod custom;
mod digraph;
mod exact;
mod lex;
mod serialized;
mod subcircuit;
mod subgraph;
mod support;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use all_different::all_different;
pub(crate) use arithmetic::build;
pub(crate) use automaton::{Dfa, automaton};
pub(crate) use cardinality::{cardinality, tallies};
pub(crate) use circuit::circuit;
pub(crate) use closure::closure;
pub(crate) use cumulative::{Job, cumulative};
pub(crate) use custom::custom;
pub(crate) use digraph::digraph;
pub(crate) use exact::{Exact, Test};
pub(crate) use lex::lex;
pub(crate) use serialized::serialized;
pub(crate) use subcircuit::subcircuit;
pub(crate) use subgraph::subgraph;
pub(crate) use table::table;
