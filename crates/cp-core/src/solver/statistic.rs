//! Expressions as the scores of solutions.
//!
//! Each is read as a [sum](super::sums). Several are the digits of one score in a mixed radix, the
//! first the most significant.

use super::sums::expanded;
use crate::algebra::{Algebra, Scale};
use crate::base::Settings;
use crate::compile::Purpose;
use crate::model::Objective;
use crate::run::Job;
use crate::store::VarId;
use crate::{Count, Error, Expr, Model, Result, Solver};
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
    /// One for each expression.
    digits: Vec<Digit>,
    /// What the digits come to where the score is zero.
    offset: i128,
}

/// The values of an expression: `len` of them, from `least` in steps of `unit`.
struct Digit {
    least: i128,
    unit: i128,
    len: i128,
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
    pub(super) fn are_plainly_determined(&self) -> bool {
        let problem = self.solver.problem(self.purpose, &self.solver.settings.stop());
        problem.is_ok_and(|problem| {
            problem.infeasible
                || problem.objectives.iter().all(|view| !problem.is_witness(view.var))
        })
    }

    /// The number of solutions in which every expression is defined.
    pub(super) fn count(&self) -> Result<Count> {
        self.solver.count().map_err(renamed)
    }

    pub(super) fn job(
        &self,
        algebra: Algebra,
        settings: Settings,
    ) -> Result<Option<(Job<'_>, Scale)>> {
        self.solver.job(self.purpose, algebra, settings).map_err(renamed)
    }

    /// The expressions as lines. `None` if one is too large, or depends on a witness, which may give it
    /// several values in one solution.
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
            digits.push(Digit { least, unit, len });
        }
        digits.reverse();
        let mut offset = 0;
        for (line, &Digit { unit, len, .. }) in lines.iter().zip(&digits) {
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
        self.digits.iter().map(|digit| digit.len).product()
    }

    /// The value of each expression.
    pub(super) fn values(&self, score: u64) -> Option<Vec<i128>> {
        let (mut rest, mut values) = (i128::from(score) + self.offset, Vec::new());
        for &Digit { least, unit, len } in self.digits.iter().rev() {
            values.push(least.checked_add(unit.checked_mul(rest % len)?)?);
            rest /= len;
        }
        values.reverse();
        Some(values)
    }

    /// A lone expression's value at the score zero, and what each further step adds.
    pub(super) fn line(&self) -> (i128, i128) {
        (self.digits[0].least, self.digits[0].unit)
    }
}

fn renamed(error: Error) -> Error {
    match error {
        Error::Invalid(cause) => Error::Invalid(cause.replacen("objective 1", NAME, 1)),
        Error::Overflow(what) if what == "the objective" => Error::Overflow(NAME.into()),
        other => other,
    }
}
