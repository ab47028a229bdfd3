//! Totals by the values of expressions.

use super::statistic::{NAME, Statistics};
use crate::algebra::{Algebra, Goal, Scale, check_size};
use crate::run::Job;
use crate::{Count, Error, Expr, Fraction, Model, Result, Solver};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A joint table with more cells is made one value of its first expression at a time.
const MOST_JOINT_CELLS: i128 = 1 << 16;

type Table = BTreeMap<Vec<i64>, Fraction>;

impl Model {
    /// [`Solver::count_by`] with the default settings.
    pub fn count_by(&self, expr: impl Into<Expr>) -> Result<BTreeMap<i64, Count>> {
        self.solver().count_by(expr)
    }
}

impl Solver<'_> {
    /// For each value of `expr` that has solutions, the count with `expr.eq(value)` added.
    ///
    /// They add up to the count, unless `expr` is undefined in some solution, or uncounted variables
    /// can give it several values in one.
    ///
    /// ```
    /// let mut model = cp_core::Model::new();
    /// let dice = model.vars("Dice", 2, 1..=6);
    /// assert_eq!(model.count_by(dice[0] + dice[1])?[&7], 6);
    /// # Ok::<(), cp_core::Error>(())
    /// ```
    pub fn count_by(&self, expr: impl Into<Expr>) -> Result<BTreeMap<i64, Count>> {
        self.refuse_weights("weighted_count_by")?;
        let table = self.clone().float(false).weighted_count_by([expr])?;
        Ok(table.into_iter().map(|(values, total)| (values[0], total.numerator())).collect())
    }

    /// The joint table: for each combination of the expressions' values, the
    /// [`weighted_count`](Self::weighted_count) of the solutions that have it, unless that is zero.
    pub fn weighted_count_by(
        &self,
        exprs: impl IntoIterator<Item: Into<Expr>>,
    ) -> Result<BTreeMap<Vec<i64>, Fraction>> {
        let exprs: Vec<Expr> = exprs.into_iter().map(Into::into).collect();
        if self.model.has_weights() {
            self.refuse_unique("weighed")?;
            // An expression that becomes a counted variable must not make a factor's variable look determined.
            self.check_factors()?;
        }
        self.on_counted_model(Table::new(), |solver| {
            let mut table = solver.table(&exprs)?;
            if solver.settings.unique {
                solver.model.expect_symmetries()?;
                for (values, total) in &mut table {
                    let equal =
                        exprs.iter().zip(values).map(|(expr, &value)| expr.clone().eq(value));
                    *total = solver.assuming(equal).count()?.into();
                }
            }
            Ok(table)
        })
    }

    fn table(&self, exprs: &[Expr]) -> Result<Table> {
        let sums = Statistics::new(self, exprs)?;
        if let Some(table) = self.table_of(&sums)? {
            return Ok(table);
        }
        let variables = sums.as_variables(true);
        if let Some(table) = self.table_of(&variables)? {
            return Ok(table);
        }
        let [first, rest @ ..] = exprs else { return Ok(Table::new()) };
        if rest.is_empty() {
            return Err(Error::Overflow(NAME.into()));
        }
        let mut table = Table::new();
        for value in self.table(&exprs[..1])?.into_keys() {
            let own = self.assuming([first.clone().eq(value[0])]).table(rest)?;
            table.extend(
                own.into_iter().map(|(others, total)| ([&value[..], &others].concat(), total)),
            );
            check_size(table.len() as u128)?;
        }
        Ok(table)
    }

    /// `None` if the expressions are no scores, or their table would be too large.
    fn table_of(&self, statistics: &Statistics) -> Result<Option<Table>> {
        let Some((mut job, scale)) = statistics.job(Algebra::Polynomial, self.settings.clone())?
        else {
            return Ok(Some(Table::new()));
        };
        if let Some(table) = by_marginals(statistics, &mut job, &scale) {
            return table.map(Some);
        }
        let is_small = |len: i128| statistics.exprs.len() == 1 || len <= MOST_JOINT_CELLS;
        let Some(scoring) = statistics.score(&mut job).filter(|scoring| is_small(scoring.len()))
        else {
            return Ok(None);
        };
        let terms = job.answer()?.total.into_terms().into_iter();
        let rows =
            terms.map(|(score, total)| Ok((narrowed(scoring.values(score))?, scale.apply(&total))));
        rows.collect::<Result<_>>().map(Some)
    }
}

/// The table of one counted variable. As its marginals, it gains even from the symmetries that move it.
fn by_marginals(statistics: &Statistics, job: &mut Job, scale: &Scale) -> Option<Result<Table>> {
    let [line] = &statistics.lines(job)?[..] else { return None };
    let (&var, &slope) = line.slopes.first_key_value().filter(|_| line.slopes.len() == 1)?;
    if job.engine.problem.roles[var.index()] != crate::engine::Role::Counted {
        return None;
    }
    Arc::make_mut(&mut job.question.valuation).algebra = Algebra::Total;
    job.question.goal = Goal::Marginals([var].into());
    Some(job.answer().and_then(|answer| {
        let rows = answer.marginals.iter().filter(|own| !own.1.is_zero()).map(|(pair, total)| {
            let value =
                slope.checked_mul(pair.1.into()).and_then(|own| own.checked_add(line.constant));
            Ok((narrowed(value.map(|value| vec![value]))?, scale.apply(total)))
        });
        rows.collect()
    }))
}

fn narrowed(values: Option<Vec<i128>>) -> Result<Vec<i64>> {
    let values =
        values.and_then(|all| all.into_iter().map(|value| value.try_into().ok()).collect());
    values.ok_or_else(|| Error::Overflow(NAME.into()))
}
