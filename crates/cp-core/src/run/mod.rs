//! The driver: it cuts a model into components, has each planned, and runs its tasks on threads.

pub(crate) mod capped;
mod distribution;
pub(crate) mod job;
mod marginals;
pub(crate) mod survey;
pub(crate) mod threads;
