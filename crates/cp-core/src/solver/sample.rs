//! Random solutions.

use crate::algebra::{Goal, Scale};
use crate::compile::Purpose;
use crate::run::{Job, Sampler};
use crate::search::{SolutionLayout, find_witness};
use crate::{Result, Solution, Solver};
use std::sync::Arc;

/// An endless series of random solutions, or none if there is no solution. It ends after an error.
pub struct Samples(Option<Box<(Sampler, Arc<SolutionLayout>)>>);

impl Solver<'_> {
    /// Solutions drawn with replacement, each with exactly the same chance, or in proportion to its
    /// [weight](crate::Model::weight). The same model, [seed](Solver::seed) and methods give the same
    /// series on any number of threads.
    ///
    /// It counts the model first, so it takes at least as long as [`Solver::count`].
    pub fn samples(&self) -> Result<Samples> {
        self.refuse_unique("sampled")?;
        self.on_counted_model(Samples(None), |solver| {
            // The series depends on the plan.
            let settings = solver.settings.reproducible().quiet();
            solver.samples_of(solver.weighted_job(Purpose::SAMPLE, settings)?)
        })
    }

    pub(super) fn samples_of(&self, job: Option<(Job, Scale)>) -> Result<Samples> {
        let Some((mut job, _)) = job else { return Ok(Samples(None)) };
        job.question.goal = Goal::Samples;
        let sampler = job.sampler(self.settings.threads)?;
        Ok(Samples(sampler.map(|sampler| (sampler, SolutionLayout::new(&self.model)).into())))
    }
}

impl Iterator for Samples {
    type Item = Result<Solution>;

    fn next(&mut self) -> Option<Self::Item> {
        let (sampler, layout) = &mut **self.0.as_mut()?;
        let sample =
            sampler.draw(|engine| find_witness(engine).then(|| Solution::read(layout, engine)));
        if sample.is_err() {
            self.0 = None;
        }
        Some(sample)
    }
}
