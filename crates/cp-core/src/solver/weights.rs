//! Questions about the weights of solutions.

use super::solutions::Order;
use super::statistic::{NAME, Statistics};
use crate::algebra::Algebra;
use crate::compile::Purpose;
use crate::{Error, Expr, Fraction, Model, Result, Solution, Solver};

impl Model {
    /// [`Solver::weighted_count`] with the default settings.
    pub fn weighted_count(&self) -> Result<Fraction> {
        self.solver().weighted_count()
    }

    /// [`Solver::mean`] with the default settings.
    pub fn mean(&self, expr: impl Into<Expr>) -> Result<Fraction> {
        self.solver().mean(expr)
    }

    /// The product of the factors in a solution.
    fn weight_of(&self, solution: &Solution) -> Fraction {
        let value = |item: &Expr| item.as_var().map(|var| solution[var]).or(item.as_int());
        let weights = self.factors.iter().filter_map(|factor| {
            let values: Vec<_> = factor.items.iter().filter_map(value).collect();
            Some(factor.rows.iter().find(|row| row.0 == values)?.1.clone())
        });
        weights.product()
    }
}

/// A float mean that is this much smaller than its parts has lost too many digits to cancellation.
const MOST_CANCELLATION: f64 = 100.0;

pub(super) fn no_mean() -> Error {
    Error::Unsupported(
        "there is no mean, since the solutions weigh nothing or there is none".into(),
    )
}

impl Solver<'_> {
    /// The total [weight](Model::weight) of the solutions. Without factors, that is their count.
    ///
    /// ```
    /// let mut model = cp_core::Model::new();
    /// let coins = model.vars("Coins", 2, 0..=1);
    /// coins.iter().for_each(|&coin| model.weight([coin], [([0], "2/3"), ([1], "1/3")]));
    /// model.post(coins[0].ne(coins[1]));
    /// assert_eq!(model.weighted_count()?.to_string(), "4/9");
    /// # Ok::<(), cp_core::Error>(())
    /// ```
    pub fn weighted_count(&self) -> Result<Fraction> {
        if !self.model.has_weights() && (self.settings.unique || self.settings.optimal) {
            return Ok(self.count()?.into());
        }
        self.refuse_unique("weighed")?;
        self.on_counted_model(Fraction::ZERO, |solver| solver.total_weight())
    }

    /// The expected value of `expr`, when each solution is as likely as its weight. A constraint is
    /// 0 or 1, so its mean is its chance.
    ///
    /// It is an error if the solutions weigh nothing, or if one does not [determine](Self::determines) it.
    pub fn mean(&self, expr: impl Into<Expr>) -> Result<Fraction> {
        self.refuse_unique("given a mean")?;
        let exprs = [expr.into()];
        let mean = self.on_counted_model(None, |solver| {
            if !solver.determines(exprs[0].clone())? {
                let cause = "the expression has no mean, since a solution does not determine it: \
                             it is undefined in one, or uncounted variables leave it a choice";
                return Err(Error::Unsupported(cause.into()));
            }
            solver.mean_of(&Statistics::new(solver, &exprs)?.determined())
        })?;
        mean.ok_or_else(no_mean)
    }

    fn mean_of(&self, statistics: &Statistics) -> Result<Option<Fraction>> {
        let Some((mut job, _)) = statistics.job(Algebra::Dual, self.settings.clone())? else {
            return Ok(None);
        };
        let Some(scoring) = statistics.score(&mut job) else {
            return Err(Error::Overflow(NAME.into()));
        };
        let [total, moment] = job.answer()?.total.into_dual().map(|part| part.to_fraction());
        if total.is_zero() {
            return Ok(None);
        }
        let (base, unit) = scoring.line();
        let mean = moment / total * Fraction::from(unit) + Fraction::from(base);
        if self.settings.float && mean.to_f64().abs() * MOST_CANCELLATION < (base as f64).abs() {
            return self.clone().float(false).mean_of(statistics);
        }
        Ok(Some(mean))
    }

    /// A solution of the greatest weight, and that weight, unless there is no solution.
    pub fn likeliest(&self) -> Result<Option<(Solution, Fraction)>> {
        self.refuse_unique("weighed")?;
        self.on_counted_model(None, |solver| {
            let purpose = Purpose { weights: true, ..Purpose::SAMPLE };
            let job =
                solver.job(purpose, Algebra::Greatest, solver.settings.reproducible().quiet())?;
            let mut samples = solver.samples_of(job.filter(|_| solver.model.has_weights()))?;
            let solution = match samples.next() {
                Some(found) => Some(found?),
                // Without factors every solution weighs one, and otherwise every solution weighs zero.
                None => solver.list(Order::Labeling, None)?.next().transpose()?,
            };
            Ok(solution.map(|solution| {
                let weight = solver.model.weight_of(&solution);
                (solution, weight)
            }))
        })
    }
}
