//! The flat problem, what a constraint owes the engine, and propagation to a fixpoint.

mod creep;
mod filter;
mod fixpoint;
mod flat;
mod holds;
mod implications;
mod problem;
mod watchers;

pub(crate) use filter::{Cost, Filter, Outcome, State};
pub(crate) use fixpoint::Engine;
pub(crate) use flat::{Flat, Job, Linear, Masks};
pub(crate) use problem::{Parts, Problem, Role};
pub(crate) use watchers::{Setup, Watchers};
