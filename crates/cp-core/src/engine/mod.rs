//! The flat problem, what a constraint owes the engine, and propagation to a fixpoint.

mod connectivity;
mod creep;
mod filter;
mod fixpoint;
mod flat;
mod form;
mod function;
mod global;
mod holds;
mod implications;
mod machines;
mod problem;
mod watchers;

pub(crate) use connectivity::{Connectivity, Subgraph, Topology};
pub(crate) use creep::Relaxation;
pub(crate) use filter::{Cost, Filter, Outcome, State};
pub(crate) use fixpoint::Engine;
pub(crate) use flat::{Flat, Linear, Masks};
pub(crate) use form::{Binary, Form, Guard, Reading, Signature, Sum, Worth};
pub(crate) use global::{Global, Known, Presolve};
pub(crate) use machines::{Law, Machine, Memory};
pub(crate) use problem::{Parts, Problem, Role, Weighted};
pub(crate) use watchers::{Setup, Watchers};
