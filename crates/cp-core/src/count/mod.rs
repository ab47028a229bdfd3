//! Exact counting: the planner and the methods that it chooses among.
//!
//! A [`job`] cuts the model into components, and the [`plan`]ner makes each a [`piece`] with one
//! of four methods: [`enumerate`], the lane kernel, the [`cache`] or the [`join`]. The piece is
//! divided into [`tasks`], which threads [`run`].

pub(crate) mod branching;
pub(crate) mod graph;
pub(crate) mod job;
pub(crate) mod methods;
pub(crate) mod piece;
pub(crate) mod plan;
pub(crate) mod probe;
pub(crate) mod run;
pub(crate) mod tasks;

/// What one step of propagation takes. Every estimate of time is in these nominal nanoseconds.
const STEP_NANOS: f64 = 30.0;
