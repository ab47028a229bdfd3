//! What every counting question does first: it picks the model, refuses what makes no sense, and makes
//! a job.

use crate::algebra::{Algebra, Question, Scale, Valuation};
use crate::base::Settings;
use crate::compile::Purpose;
use crate::planner::Planner;
use crate::run::Job;
use crate::{Error, Result, Solver};

impl Solver<'_> {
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

    pub(super) fn refuse_weights(&self, instead: &str) -> Result<()> {
        if self.model.has_weights() {
            let cause =
                format!("the model has weights, so its totals are fractions: use `{instead}`");
            return Err(Error::Unsupported(cause));
        }
        Ok(())
    }

    /// A question for the sum of this model's solutions, and what scales that to the model's weights.
    /// `None` if propagation alone shows that there is no solution.
    pub(super) fn job(
        &self,
        purpose: Purpose,
        algebra: Algebra,
        settings: Settings,
    ) -> Result<Option<(Job<'_>, Scale)>> {
        Planner::check(&settings)?;
        if purpose.weights {
            self.check_factors()?;
        }
        let Some(engine) = self.restricted_root(purpose, &settings.stop())? else {
            return Ok(None);
        };
        let (valuation, scale) = Valuation::new(algebra, settings.float, &engine);
        let question = Question { valuation: valuation.into(), ..Question::default() };
        Ok(Some((Job::new(&self.model, engine, question, settings), scale)))
    }

    /// The job for the total weight.
    pub(super) fn weighted_job(
        &self,
        purpose: Purpose,
        settings: Settings,
    ) -> Result<Option<(Job<'_>, Scale)>> {
        self.job(Purpose { weights: true, ..purpose }, Algebra::Total, settings)
    }
}
