//! Expressions as the scores of solutions.
//!
//! Each is read as a [sum](super::sums). Several are the digits of one score in a mixed radix, the
//! first the most significant.

use super::sums::expanded;
use crate::algebra::{Algebra, Scale};
use crate::base::{Operator, Settings};
use crate::compile::Purpose;
use crate::model::{Definition, Objective, Term};
use crate::run::Job;
use crate::store::VarId;
use crate::{Error, Expr, Model, Result, Solver};
use num_integer::Integer;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

pub(super) const NAME: &str = "the statistic";
/// Scores stay below this.
const MOST_SCORE: i128 = 1 << 62;

/// Some expressions, and a model whose objectives are their terms. As an objective, a term is
/// compiled but constrains nothing, except that it must be defined.
pub(super) struct Statistics {
    solver: Solver<'static>,
    purpose: Purpose,
    /// For each expression, the factor of each of its terms.
    factors: Vec<Vec<i64>>,
    pub(super) exprs: Vec<Expr>,
}

/// An expression in a job: `constant + Σ slope × variable`, over free variables.
#[derive(Default)]
pub(super) struct Line {
    pub(super) constant: i128,
    pub(super) slopes: BTreeMap<VarId, i128>,
}

/// How a score stands for the values of the expressions.
pub(super) struct Scoring {
    /// For each: its least value, the step between its values, and how many those are.
    digits: Vec<(i128, i128, i128)>,
    /// What the digits come to where the score is zero.
    offset: i128,
}

impl Statistics {
    pub(super) fn new(solver: &Solver, exprs: &[Expr]) -> Result<Self> {
        solver.model.validate()?;
        let (mut model, mut resolved) = (Model::clone(&solver.model), Vec::new());
        for expr in exprs {
            model.objectives.clear();
            model.minimize(expr.clone());
            model.validate().map_err(renamed)?;
            resolved.push(model.objectives.remove(0).expr);
        }
        Ok(Self::of_resolved(solver, model, resolved))
    }

    fn of_resolved(solver: &Solver, mut model: Model, exprs: Vec<Expr>) -> Self {
        let (factors, terms): (Vec<Vec<_>>, Vec<Vec<_>>) =
            exprs.iter().map(|expr| expanded(&model, expr).into_iter().unzip()).unzip();
        let terms = terms.into_iter().flatten();
        model.objectives = terms.map(|expr| Objective { expr, maximize: false }).collect();
        let solver =
            Solver::of(Cow::Owned(model), solver.settings.clone()).unique(false).optimal(false);
        Self {
            solver,
            purpose: Purpose { objectives: true, weights: true, ..Purpose::COUNT },
            factors,
            exprs,
        }
    }

    /// A model's objectives, each as a cost. Its weights play no part.
    pub(super) fn of_objectives(solver: &Solver) -> Self {
        let objectives = &solver.model.objectives;
        let exprs = objectives.iter().map(|objective| objective.expr.clone()).collect();
        let mut own = Self::of_resolved(solver, Model::clone(&solver.model), exprs);
        for (factors, _) in own.factors.iter_mut().zip(objectives).filter(|own| own.1.maximize) {
            factors.iter_mut().for_each(|factor| *factor = -*factor);
        }
        Self { purpose: Purpose { weights: false, ..own.purpose }, ..own }
    }

    /// The same, where each solution is known to determine every expression.
    pub(super) fn determined(mut self) -> Self {
        if !self.are_plainly_determined() {
            // Their terms may still have a choice.
            self = self.as_variables(false);
        }
        self
    }

    /// The same with a variable for each expression, which is `counted` or known to be determined.
    pub(super) fn as_variables(&self, counted: bool) -> Self {
        let mut model = Model::clone(&self.solver.model);
        let (known, values) =
            (model.counted(), Vec::from_iter(self.exprs.iter().map(|_| model.hidden(..))));
        values.iter().zip(&self.exprs).for_each(|(value, expr)| model.post(value.eq(expr.clone())));
        if counted {
            model.label(known.iter().chain(&values));
        }
        let exprs: Vec<Expr> = values.into_iter().map(Expr::from).collect();
        model.objectives =
            exprs.iter().map(|expr| Objective { expr: expr.clone(), maximize: false }).collect();
        let solver = Solver::of(Cow::Owned(model), self.solver.settings.clone());
        let purpose = Purpose { determined: !counted, ..self.purpose };
        Self { solver, purpose, factors: vec![vec![1]; exprs.len()], exprs }
    }

    /// Whether compilation shows that no term is a witness.
    fn are_plainly_determined(&self) -> bool {
        let problem = self.solver.problem(self.purpose, &self.solver.settings.stop());
        problem.is_ok_and(|problem| {
            problem.infeasible
                || problem.objectives.iter().all(|view| !problem.is_witness(view.var))
        })
    }

    pub(super) fn job(
        &self,
        algebra: Algebra,
        settings: Settings,
    ) -> Result<Option<(Job<'_>, Scale)>> {
        self.solver.job(self.purpose, algebra, settings).map_err(renamed)
    }

    /// `None` if one depends on a witness, which may give a solution several values, or is too large.
    pub(super) fn lines(&self, job: &Job) -> Option<Vec<Line>> {
        let (store, problem) = (&job.engine.store, &job.engine.problem);
        let (mut views, mut lines) = (problem.objectives.iter(), Vec::new());
        for factors in &self.factors {
            let mut line = Line::default();
            for (factor, &view) in factors.iter().map(|&factor| i128::from(factor)).zip(&mut views)
            {
                let fixed = i128::from(store.value(view).unwrap_or(view.offset));
                line.constant = line.constant.checked_add(factor * fixed)?;
                if !store.is_fixed(view) {
                    *line.slopes.entry(view.var).or_default() +=
                        if view.negated { -factor } else { factor };
                }
            }
            line.slopes.retain(|_, slope| *slope != 0);
            if line.slopes.keys().any(|&var| problem.is_witness(var)) {
                return None;
            }
            lines.push(line);
        }
        Some(lines)
    }

    /// Gives a job's question the scores, unless there are no [lines](Self::lines) or they are too wide.
    pub(super) fn score(&self, job: &mut Job) -> Option<Scoring> {
        let store = &job.engine.store;
        let origin =
            |var: VarId, slope: i128| if slope > 0 { store.min(var) } else { store.max(var) };
        let (mut slopes, mut digits) = (BTreeMap::<VarId, i128>::new(), Vec::new());
        let (lines, mut radix) = (self.lines(job)?, 1_i128);
        for line in lines.iter().rev() {
            let unit = line.slopes.values().fold(0, |unit, slope| slope.gcd(&unit)).max(1);
            let (mut least, mut len) = (line.constant, 1_i128);
            for (&var, &slope) in &line.slopes {
                let span = store.max(var).abs_diff(store.min(var));
                least = least.checked_add(slope.checked_mul(origin(var, slope).into())?)?;
                len = len.checked_add((slope / unit).abs().checked_mul(span.into())?)?;
                *slopes.entry(var).or_default() +=
                    (slope / unit).checked_mul(radix).filter(|own| own.abs() < MOST_SCORE)?;
            }
            radix = radix.checked_mul(len).filter(|&radix| radix < MOST_SCORE)?;
            digits.push((least, unit, len));
        }
        digits.reverse();
        let mut offset = 0;
        for (line, &(_, unit, len)) in lines.iter().zip(&digits) {
            let steps = |(&var, &slope): (&VarId, &i128)| {
                (slope / unit).abs()
                    * i128::from(origin(var, slopes[&var]).abs_diff(origin(var, slope)))
            };
            offset = offset * len + line.slopes.iter().map(steps).sum::<i128>();
        }
        let scores: Vec<_> =
            slopes.iter().map(|(&var, &slope)| (var, slope, origin(var, slope))).collect();
        let valuation = Arc::make_mut(&mut job.question.valuation);
        for (var, slope, origin) in scores.into_iter().filter(|own| own.1 != 0) {
            valuation.set_scores(var, slope.unsigned_abs() as u64, origin);
        }
        Some(Scoring { digits, offset })
    }
}

impl Scoring {
    /// How many scores there may be.
    pub(super) fn len(&self) -> i128 {
        self.digits.iter().map(|digit| digit.2).product()
    }

    /// The value of each expression.
    pub(super) fn values(&self, score: u64) -> Option<Vec<i128>> {
        let (mut rest, mut values) = (i128::from(score) + self.offset, Vec::new());
        for &(least, unit, len) in self.digits.iter().rev() {
            values.push(least.checked_add(unit.checked_mul(rest % len)?)?);
            rest /= len;
        }
        values.reverse();
        Some(values)
    }

    /// A lone expression's value at the score zero, and what each further step adds.
    pub(super) fn line(&self) -> (i128, i128) {
        (self.digits[0].0, self.digits[0].1)
    }
}

impl Solver<'_> {
    /// Whether `expr` has exactly one value in each solution. It may have none where it is
    /// undefined, and several if it depends on uncounted variables. Unless the model's form shows
    /// the answer, finding it out takes a few counts.
    pub fn determines(&self, expr: impl Into<Expr>) -> Result<bool> {
        self.determines_all(&[expr.into()])
    }

    pub(super) fn determines_all(&self, exprs: &[Expr]) -> Result<bool> {
        let mut model = Model::clone(&self.model);
        model.factors.clear();
        let is_counted: foldhash::HashSet<_> = model.counted().iter().map(|var| var.id()).collect();
        let mut settings = self.settings.quiet().unrecorded();
        (settings.only, settings.unique, settings.optimal) = (None, false, false);
        let plain = Solver::with(&model, settings);
        let statistics = Statistics::new(&plain, exprs)?;
        let mut is_total = exprs.iter().all(is_total);
        let mut reads_only_counted = true;
        for expr in exprs {
            expr.walk(&mut |term| match term {
                Term::Var(var) => reads_only_counted &= is_counted.contains(&var.id()),
                Term::Defined(definition) => is_total &= has_boolean_truths(&model, definition),
                _ => {}
            });
        }
        if is_total && (reads_only_counted || statistics.are_plainly_determined()) {
            return Ok(true);
        }
        let count = |statistics: &Statistics| statistics.solver.count().map_err(renamed);
        let all = plain.count()?;
        Ok((is_total || count(&statistics.as_variables(false))? == all)
            && count(&statistics.as_variables(true))? == all)
    }
}

/// Whether it is plainly defined for any values.
fn is_total(expr: &Expr) -> bool {
    use Operator::*;
    match &expr.term {
        Term::Int(_) | Term::Var(_) | Term::Invalid(_) => true,
        Term::Neg(inner) | Term::Abs(inner) => is_total(inner),
        Term::Sum(terms) => terms.iter().all(|term| is_total(&term.1)),
        Term::Binary(operator, sides) => {
            let is_positive = sides[1].as_int().is_some_and(|right| right > 0);
            (is_positive || matches!(operator, Times | Min | Max | And | Or | Xor))
                && sides.iter().all(is_total)
        }
        Term::Defined(definition) => matches!(**definition, Definition::Truth(_)),
    }
}

/// A variable that stands as a truth value leaves its constraint undefined unless it is 0 or 1.
fn has_boolean_truths(model: &Model, definition: &Definition) -> bool {
    let mut are_boolean = true;
    if let Definition::Truth(constraint) = definition {
        constraint.for_each_truth_variable(&mut |var| {
            let domain = model.declared(var);
            are_boolean &= domain.min() >= Some(0) && domain.max().is_some_and(|max| max <= 1);
        });
    }
    are_boolean
}

fn renamed(error: Error) -> Error {
    match error {
        Error::Invalid(cause) => Error::Invalid(cause.replacen("objective 1", NAME, 1)),
        Error::Overflow(what) if what == "the objective" => Error::Overflow(NAME.into()),
        other => other,
    }
}
