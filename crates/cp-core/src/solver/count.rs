//! The exact count.

use super::classes::count_classes;
use crate::algebra::Algebra;
use crate::base::Settings;
use crate::base::costs::{FIRST_SEEKING_NANOS, FIRST_SEEKING_NANOS_PER_CONSTRAINT};
use crate::compile::Purpose;
use crate::planner::Planner;
use crate::run::Job;
use crate::run::capped::Seeker;
use crate::{Count, Error, Estimate, Model, Result, Solver};

impl Model {
    /// The exact number of solutions, with the default settings.
    pub fn count(&self) -> Result<Count> {
        self.solver().count()
    }

    /// [`Solver::count_up_to`] with the default settings.
    pub fn count_up_to(&self, limit: impl TryInto<Count>) -> Result<Count> {
        self.solver().count_up_to(limit)
    }
}

impl Solver<'_> {
    /// The exact number of distinct assignments to the [counted](Model::counted) variables that
    /// extend to a solution.
    ///
    /// A model with [factors](Model::weight) has a [`Solver::weighted_count`] instead.
    pub fn count(&self) -> Result<Count> {
        Planner::check(&self.settings)?;
        self.refuse_weights("weighted_count")?;
        let settings = &self.settings;
        if settings.optimal && !settings.unique {
            return self.count_optima();
        }
        self.on_counted_model(Count::ZERO, |solver| {
            if settings.unique {
                return count_classes(solver);
            }
            Ok(solver.clone().float(false).total_weight()?.numerator())
        })
    }

    /// Predicts the count and its running time in a few seconds. It is rough where solutions are
    /// rare or the search tree is lopsided.
    pub fn estimate(&self) -> Result<Estimate> {
        self.refuse_unique("estimated")?;
        if self.model.has_weights() {
            return Err(Error::Unsupported("a model with weights cannot be estimated".into()));
        }
        let none = Estimate { count: 0.0, seconds: 0.0, exact: Some(Count::ZERO) };
        self.on_counted_model(none.clone(), |solver| {
            let job = solver.counting_job(solver.settings.quiet())?;
            job.map_or(Ok(none), |mut job| job.estimate())
        })
    }

    /// The count, or `limit` if there are more. It picks its own search and stops as soon as it
    /// knows, so `count_up_to(2)? == 1` asks whether there is exactly one solution.
    ///
    /// [Classes](Solver::unique) are counted in full.
    pub fn count_up_to(&self, limit: impl TryInto<Count>) -> Result<Count> {
        let limit = limit.try_into().or(Err(Error::Invalid("the limit is not a count".into())))?;
        Planner::check(&self.settings)?;
        if self.model.has_weights() {
            return Err(Error::Unsupported("a model with weights has no capped count".into()));
        }
        self.on_counted_model(Count::ZERO, |solver| solver.count_capped(limit))
    }

    fn count_capped(&self, limit: Count) -> Result<Count> {
        let (settings, stop) = (&self.settings, self.settings.stop());
        if limit.is_zero() {
            return self.model.validate().map(|()| limit);
        }
        if settings.unique {
            return Ok(count_classes(self)?.min(limit));
        }
        let mut seeker = None;
        if settings.only.is_none() {
            let Some(engine) = self.restricted_root(Purpose::LIST, &stop)? else {
                return Ok(Count::ZERO);
            };
            let nanos = FIRST_SEEKING_NANOS
                + FIRST_SEEKING_NANOS_PER_CONSTRAINT * engine.problem.constraints.len() as f64;
            let seeker = seeker.insert(Seeker::new(engine, settings));
            if let Some(count) = seeker.seek(&limit, nanos * settings.costs.overhead)? {
                return Ok(count);
            }
        }
        let job = self.counting_job(settings.clone())?;
        job.map_or(Ok(Count::ZERO), |mut job| job.count_up_to(&limit, seeker))
    }

    /// The job for the exact count.
    fn counting_job(&self, settings: Settings) -> Result<Option<Job<'_>>> {
        let job =
            self.job(Purpose::TOTAL, Algebra::Total, Settings { float: false, ..settings })?;
        Ok(job.map(|job| job.0))
    }
}
