//! Exact counting: the planner and the methods that it chooses among.
//!
//! A [`job`] cuts the model into components, and the [`plan`]ner makes each a [`piece`] with one
//! of four methods: [`enumerate`], the lane kernel, the [`cache`] or the [`join`]. The piece is
//! divided into [`tasks`], which threads [`run`].

mod branching;
mod cache;
mod enumerate;
mod estimate;
mod graph;
mod job;
mod join;
mod key;
mod number;
mod permanent;
mod piece;
mod plan;
mod probe;
mod run;
mod sample;
mod tasks;
#[cfg(test)]
mod tests;
mod units;

pub use estimate::Estimate;
pub(crate) use key::Key;
pub use number::Count;
pub use sample::Samples;
pub use units::WorkUnit;

use crate::compile::Purpose;
use crate::{Error, Model, Result, Solver, symmetry};
use job::Job;

/// What one step of propagation takes. Every estimate of time is in these nominal nanoseconds.
const STEP_NANOS: f64 = 30.0;

impl Model {
    /// The exact number of solutions, with the default settings.
    pub fn count(&self) -> Result<Count> {
        self.solver().count()
    }
}

impl Solver<'_> {
    /// The exact number of distinct assignments to the [counted](Model::counted) variables that
    /// extend to a solution.
    pub fn count(&self) -> Result<Count> {
        plan::Planner::check(&self.settings)?;
        self.on_counted_model(Count::ZERO, |solver| {
            if solver.settings.unique {
                return symmetry::count_classes(solver);
            }
            let job = Job::new(solver, Purpose::COUNT, solver.settings.clone())?;
            job.map_or(Ok(Count::ZERO), |mut job| job.count())
        })
    }

    /// Does `work` on the model whose solutions are asked for: this one, or its optima.
    fn on_counted_model<T>(
        &self,
        none: T,
        work: impl FnOnce(&Solver<'_>) -> Result<T>,
    ) -> Result<T> {
        if !self.settings.optimal {
            return work(self);
        }
        let (optima, mut settings) = (self.optimal_model()?, self.settings.clone());
        settings.optimal = false;
        optima.map_or(Ok(none), |optima| work(&Solver::with(&optima, settings)))
    }

    fn refuse_unique(&self, treatment: &str) -> Result<()> {
        if self.settings.unique {
            return Err(Error::Unsupported(format!("classes of solutions cannot be {treatment}")));
        }
        Ok(())
    }
}
