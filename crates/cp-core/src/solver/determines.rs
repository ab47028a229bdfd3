//! Whether the counted variables determine an expression, as means, marginals and factors need.

use super::statistic::Statistics;
use crate::base::Operator;
use crate::model::{Definition, Term};
use crate::{Error, Expr, Model, Result, Solver};

impl Solver<'_> {
    /// Whether `expr` has exactly one value in each solution. It may have none where it is
    /// undefined, and several if it depends on uncounted variables. Unless the model's form shows
    /// the answer, finding it out takes a few counts.
    pub fn determines(&self, expr: impl Into<Expr>) -> Result<bool> {
        self.determines_all(&[expr.into()])
    }

    fn determines_all(&self, exprs: &[Expr]) -> Result<bool> {
        let mut model = Model::clone(&self.model);
        model.factors.clear();
        let is_counted = model.counted_flags();
        let mut settings = self.settings.quiet().unrecorded();
        (settings.only, settings.unique, settings.optimal) = (None, false, false);
        let plain = Solver::with(&model, settings);
        let statistics = Statistics::new(&plain, exprs)?;
        let mut is_total = exprs.iter().all(is_total);
        let mut reads_only_counted = true;
        for expr in exprs {
            expr.walk(&mut |term| match term {
                Term::Var(var) => reads_only_counted &= is_counted[var.id()],
                Term::Defined(definition) => is_total &= has_boolean_truths(&model, definition),
                _ => {}
            });
        }
        if is_total && (reads_only_counted || statistics.are_plainly_determined()) {
            return Ok(true);
        }

        // A solution where an expression is undefined lowers the first count, and one where it has several
        // values raises the second.
        let all = plain.count()?;
        Ok((is_total || statistics.as_variables(false).count()? == all)
            && statistics.as_variables(true).count()? == all)
    }

    /// Refuses a factor on a variable that the counted ones don't determine.
    pub(super) fn check_factors(&self) -> Result<()> {
        let is_known = |model: &super::Compiled| model.has_sound_factors.get().is_some();
        if !self.model.has_weights() || is_known(&self.base) || is_known(&self.model) {
            return Ok(());
        }
        let mut is_counted = self.model.counted_flags();
        let mut uncounted = Vec::new();
        for var in self.model.factors.iter().flat_map(|own| &own.items).filter_map(Expr::as_var) {
            if !std::mem::replace(&mut is_counted[var.id()], true) {
                uncounted.push(Expr::from(var));
            }
        }
        // One check serves them all, unless one of them is to blame.
        if !uncounted.is_empty() && !self.determines_all(&uncounted)? {
            for item in uncounted {
                if !self.determines(item.clone())? {
                    let name = self.model.expr_text(&item);
                    return Err(Error::Invalid(format!(
                        "a factor weighs {name}, which the counted variables don't determine"
                    )));
                }
            }
        }
        _ = self.model.has_sound_factors.set(());
        Ok(())
    }
}

/// Whether the expression's operators are plainly defined for any values.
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
