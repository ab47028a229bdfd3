//! The exact count.

use super::classes::count_classes;
use crate::base::Settings;
use crate::base::costs::{FIRST_SEEKING_NANOS, FIRST_SEEKING_NANOS_PER_CONSTRAINT};
use crate::compile::Purpose;
use crate::engine::Engine;
use crate::planner::Planner;
use crate::run::capped::Seeker;
use crate::run::job::Job;
use crate::{Count, Error, Model, Result, Solver};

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
    pub fn count(&self) -> Result<Count> {
        Planner::check(&self.settings)?;
        self.on_counted_model(Count::ZERO, |solver| {
            if solver.settings.unique {
                return count_classes(solver);
            }
            let job = solver.job(Purpose::COUNT, solver.settings.clone())?;
            job.map_or(Ok(Count::ZERO), |mut job| job.count())
        })
    }

    /// The count, or `limit` if there are more. It picks its own search and stops as soon as it
    /// knows, so `count_up_to(2)? == 1` asks whether there is exactly one solution.
    ///
    /// [Classes](Solver::unique) are counted in full.
    pub fn count_up_to(&self, limit: impl TryInto<Count>) -> Result<Count> {
        let limit = limit.try_into().or(Err(Error::Invalid("the limit is not a count".into())))?;
        Planner::check(&self.settings)?;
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
            stop.check()?;
            let problem = self.problem(Purpose::LIST, &stop)?;
            let nanos = FIRST_SEEKING_NANOS
                + FIRST_SEEKING_NANOS_PER_CONSTRAINT * problem.constraints.len() as f64;
            let Ok(engine) = Engine::new(problem, &stop) else {
                return stop.result().map(|()| Count::ZERO);
            };
            let seeker = seeker.insert(Seeker::new(engine, settings));
            if let Some(count) = seeker.seek(&limit, nanos * settings.testing.fixed_costs)? {
                return Ok(count);
            }
        }
        let job = self.job(Purpose::COUNT, settings.clone())?;
        job.map_or(Ok(Count::ZERO), |mut job| job.count_up_to(&limit, seeker))
    }

    /// Does `work` on the model whose solutions are asked for: this one, or its optima.
    pub(super) fn on_counted_model<T>(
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

    pub(super) fn refuse_unique(&self, treatment: &str) -> Result<()> {
        if self.settings.unique {
            return Err(Error::Unsupported(format!("classes of solutions cannot be {treatment}")));
        }
        Ok(())
    }

    /// A count of this model. `None` if propagation alone shows that there is no solution.
    pub(super) fn job(&self, purpose: Purpose, settings: Settings) -> Result<Option<Job<'_>>> {
        Planner::check(&settings)?;
        if self.model.has_weights() {
            return Err(Error::Unsupported("a model with weights has no plain count".into()));
        }
        let stop = settings.stop();
        stop.check()?;
        let engine = Engine::new(self.problem(purpose, &stop)?, &stop);
        stop.result()?;
        Ok(engine.ok().map(|engine| Job::new(&self.model, engine, settings)))
    }
}
