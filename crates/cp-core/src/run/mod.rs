//! The driver. A [`job`] cuts a model into components, and has each planned for the question.
//! A plan's work is divided into [`tasks`], which threads run.
//!
//! The other modules are schedules of that driver: for marginals from a plan that only counts
//! ([`recount`]), for samples, for [`capped`] counts, for [`estimate`]s and for work [`units`].

pub(crate) mod capped;
mod estimate;
mod job;
mod recount;
mod sample;
mod tasks;
mod units;

pub use estimate::Estimate;
pub(crate) use job::Job;
pub(crate) use sample::Sampler;
pub use units::WorkUnit;
