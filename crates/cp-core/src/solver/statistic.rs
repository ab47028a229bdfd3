//! Counts by the value of an expression.
//!
//! The expression is read as a weighted sum, which the methods carry beside the count, so that it
//! ties no variables together. Where they cannot, it becomes one more counted variable.

use crate::base::Operator;
use crate::compile::Purpose;
use crate::model::{Global, Goal, Objective, Sign, Term};
use crate::{Constraint, Count, Error, Expr, Model, Relation, Result, Solver};
use foldhash::HashMap;
use std::collections::BTreeMap;

const NAME: &str = "the statistic";
/// Weights stay below this, and the sum's terms together below its square.
const MOST_WEIGHT: i64 = 1 << 62;

/// Each expression is an integer, a variable, or no sum.
type Terms = Vec<(i64, Expr)>;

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
        let expr = expr.into();
        self.on_counted_model(BTreeMap::new(), |solver| {
            let mut counts = solver.count_solutions_by(expr.clone())?;
            if solver.settings.unique {
                solver.model.expect_symmetries()?;
                for (&value, count) in &mut counts {
                    let solver = Solver::with(&solver.model, solver.settings.clone());
                    *count = solver.assuming([expr.clone().eq(value)]).count()?;
                }
            }
            Ok(counts)
        })
    }

    fn count_solutions_by(&self, expr: Expr) -> Result<BTreeMap<i64, Count>> {
        self.model.validate()?;
        // As an objective, an expression is checked and compiled but constrains nothing.
        let mut model = Model::clone(&self.model);
        model.objectives.clear();
        model.minimize(expr);
        model.validate().map_err(renamed)?;
        let expr = model.objectives.remove(0).expr;
        let terms = expanded(&model, &expr);
        if let Some(counts) = self.count_by_sum(&mut model, terms)? {
            return Ok(counts);
        }
        let (mut counted, value) = (model.counted(), model.hidden(..));
        model.post(value.eq(expr));
        counted.push(value);
        model.label(counted);
        let counts = self.count_by_sum(&mut model, vec![(1, value.into())])?;
        counts.ok_or_else(|| Error::Overflow(NAME.into()))
    }

    /// `None` if the sum must be made a counted variable.
    fn count_by_sum(
        &self,
        model: &mut Model,
        terms: Terms,
    ) -> Result<Option<BTreeMap<i64, Count>>> {
        let (factors, exprs): (Vec<_>, Vec<_>) = terms.into_iter().unzip();
        model.objectives =
            exprs.into_iter().map(|expr| Objective { expr, maximize: false }).collect();
        let (solver, purpose) =
            (self.plainly(model), Purpose { objectives: true, ..Purpose::COUNT });
        let Some(mut job) = solver.job(purpose, solver.settings.clone()).map_err(renamed)? else {
            return Ok(Some(BTreeMap::new()));
        };
        let (store, problem) = (&job.engine.store, &job.engine.problem);
        let (mut base, mut reach, mut weights) = (0, 0.0, HashMap::<_, i64>::default());
        for (&factor, &view) in factors.iter().zip(&problem.objectives) {
            let (min, max) = store.bounds(view.var);
            let size = (min as f64).abs().max((max as f64).abs()) + (view.offset as f64).abs();
            reach += (factor as f64).abs() * size;
            if reach > (MOST_WEIGHT as f64).powi(2) {
                return Ok(None);
            }
            base += i128::from(factor) * i128::from(store.value(view).unwrap_or(view.offset));
            if !store.is_fixed(view) {
                let weight = weights.entry(view.var).or_default();
                *weight += if view.negated { -factor } else { factor };
                if weight.abs() >= MOST_WEIGHT {
                    return Ok(None);
                }
            }
        }
        weights.retain(|_, weight| *weight != 0);
        // A witness may give one solution several values.
        if weights.keys().any(|&var| problem.is_witness(var)) {
            return Ok(None);
        }
        let Some(tally) = job.distribution(&weights)? else { return Ok(None) };
        let value = |total: i128| i64::try_from(base + total).or(Err(Error::Overflow(NAME.into())));
        let counts = tally.into_iter().map(|(total, count)| Ok((value(total)?, count)));
        counts.collect::<Result<_>>().map(Some)
    }
}

fn renamed(error: Error) -> Error {
    match error {
        Error::Invalid(cause) => Error::Invalid(cause.replacen("objective 1", NAME, 1)),
        Error::Overflow(what) if what == "the objective" => Error::Overflow(NAME.into()),
        other => other,
    }
}

fn times(a: i64, b: i64) -> Option<i64> {
    a.checked_mul(b).filter(|product| product.unsigned_abs() < MOST_WEIGHT as u64)
}

fn add(terms: &mut Terms, factor: i64, expr: &Expr) {
    match &expr.term {
        Term::Neg(inner) => add(terms, -factor, inner),
        Term::Sum(parts) => parts.iter().for_each(|(sign, part)| {
            add(terms, if *sign == Sign::Plus { factor } else { -factor }, part);
        }),
        Term::Binary(Operator::Times, sides) => {
            let scaled = |at: usize| Some((times(factor, sides[at].as_int()?)?, &sides[1 - at]));
            match scaled(0).or_else(|| scaled(1)) {
                Some((factor, other)) => add(terms, factor, other),
                None => terms.push((factor, expr.clone())),
            }
        }
        _ => terms.push((factor, expr.clone())),
    }
}

/// A linear equation, as terms that add up to zero.
fn equation(constraint: &Constraint) -> Option<Terms> {
    let mut terms = Terms::new();
    let total = match &constraint.goal {
        Goal::Compare(left, Relation::Eq, total) => {
            add(&mut terms, 1, left);
            total
        }
        Goal::Global(global) => match &**global {
            Global::Sum(items, Relation::Eq, total) => {
                items.iter().for_each(|item| add(&mut terms, 1, item));
                total
            }
            Global::ScalarProduct(factors, items, Relation::Eq, total) => {
                for (&factor, item) in factors.iter().zip(items) {
                    add(&mut terms, times(factor, 1)?, item);
                }
                total
            }
            _ => return None,
        },
        _ => return None,
    };
    add(&mut terms, -1, total);
    let is_linear = |term: &(i64, Expr)| term.1.as_var().is_some() || term.1.as_int().is_some();
    terms.iter().all(is_linear).then_some(terms)
}

/// The terms of `expr`, with each variable that only stands for a sum replaced by that sum. Nothing
/// then reads the variable, so its equation need not be counted with.
fn expanded(model: &Model, expr: &Expr) -> Terms {
    let mut is_counted = vec![false; model.variables.len()];
    model.counted().iter().for_each(|var| is_counted[var.id()] = true);
    let mut users = vec![Vec::new(); is_counted.len()];
    for (index, posted) in model.constraints.iter().enumerate().filter(|one| !one.1.redundant) {
        posted.constraint.variables().iter().for_each(|var| users[var.id()].push(index));
    }
    let (mut waiting, mut terms) = (Terms::new(), Terms::new());
    add(&mut waiting, 1, expr);
    let mut is_used = vec![false; model.constraints.len()];
    while let Some((factor, expr)) = waiting.pop() {
        let is_alone = || terms.iter().chain(&waiting).all(|term| term.1.as_int().is_some());
        let definition = expr.as_var().and_then(|var| {
            let mut unused = users[var.id()].iter().filter(|&&index| !is_used[index]);
            let (&index, None) = (unused.next()?, unused.next()) else { return None };
            (!is_counted[var.id()] || is_alone()).then_some(())?;
            let is_own = |term: &(i64, Expr)| term.1.as_var().is_some_and(|v| v.id() == var.id());
            let (own, others): (Terms, Terms) =
                equation(&model.constraints[index].constraint)?.into_iter().partition(is_own);
            let [(sign @ (1 | -1), _)] = own[..] else { return None };
            let is_hidden =
                |term: &(i64, Expr)| term.1.as_var().is_some_and(|v| !is_counted[v.id()]);
            (!is_counted[var.id()] || !others.iter().any(is_hidden)).then_some(())?;
            let scaled = |(own, expr)| Some((times(-sign * factor, own)?, expr));
            Some((index, others.into_iter().map(scaled).collect::<Option<Terms>>()?))
        });
        match definition {
            Some((index, sum)) => {
                is_used[index] = true;
                waiting.extend(sum);
            }
            None => terms.push((factor, expr)),
        }
    }
    terms
}
