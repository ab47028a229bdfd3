//! Exact counting: the planner and the methods that it chooses among.
//!
//! A [`job`] cuts the model into components. For each, the [`plan`]ner takes bids from the
//! [`methods`] and [`race`]s them. The winner's work is divided into [`tasks`], which threads [`run`].
//! [`marginals`] and a [`distribution`] come from a [`survey`] of each piece.

pub(crate) mod branching;
pub(crate) mod capped;
pub(crate) mod costs;
mod distribution;
pub(crate) mod graph;
pub(crate) mod job;
mod marginals;
pub(crate) mod method;
mod methods;
pub(crate) mod plan;
pub(crate) mod probe;
mod race;
pub(crate) mod run;
mod survey;
pub(crate) mod tasks;
