//! Whether a posted constraint holds for every value that its variables have left.
//!
//! It asks the constraint as written, because compilation merges, splits and absorbs them.

use crate::base::Interval;
use crate::model::narrow::Bounds;
use crate::model::{Global, every_combination};
use crate::{Constraint, Domain, Expr, Failed, Model, Var};

/// Up to this many combinations of values are tried one by one.
const MAX_TRIED: u128 = 1 << 12;

/// The test may miss an entailment, but never claims a false one. `values` has room for each variable.
pub(super) fn is_entailed(model: &Model, constraint: &Constraint, values: &mut [i64]) -> bool {
    if let Some(truth) = Remaining(model).truth(constraint) {
        return truth;
    }
    let vars = constraint.variables();
    let domains: Vec<_> = vars.iter().map(|var| &model.variables[var.id()].domain).collect();
    every_combination(&domains, MAX_TRIED, |row| {
        vars.iter().zip(row).for_each(|(var, &value)| values[var.id()] = value);
        constraint.holds(values) == Some(true)
    })
    .unwrap_or(false)
}

/// Reasoning over domains of any size. Variables that stand as truth values are 0 or 1 by now.
struct Remaining<'m>(&'m Model);

impl Bounds for Remaining<'_> {
    fn get(&self, var: Var) -> Interval {
        Interval::around(&self.0.variables[var.id()].domain)
    }

    fn keep(&mut self, _: Var, _: Interval) -> Result<(), Failed> {
        Ok(())
    }

    fn values(&self, expr: &Expr, total: &mut bool) -> Domain {
        match expr.as_var() {
            Some(var) => self.0.variables[var.id()].domain.clone(),
            None => self.evaluate(expr, total).domain(),
        }
    }

    fn are_apart(&self, left: &Expr, right: &Expr) -> bool {
        self.values(left, &mut true).intersection(&self.values(right, &mut true)).is_empty()
    }

    fn decide_global(&self, global: &Global) -> Option<bool> {
        match global {
            Global::AllDifferent(items) | Global::AllDistinct(items) => {
                let mut total = true;
                let sets: Vec<_> = items.iter().map(|item| self.values(item, &mut total)).collect();
                let union = Domain::from_pairs(sets.iter().flat_map(|set| set.pairs()).copied());
                let are_apart = union.size() == sets.iter().map(Domain::size).sum();
                (total && are_apart && sets.iter().all(Domain::is_bounded)).then_some(true)
            }
            _ => self.truth(&global.as_comparison()?),
        }
    }
}
