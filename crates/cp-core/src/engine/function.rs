//! Flat constraints as functions of their inputs, and as lists of rows.

use super::Flat;
use crate::Relation;
use crate::base::all_choices;
use crate::store::{Store, VarId, View};
use num_integer::Integer;

impl Flat {
    /// Roughly how long `holds` takes. `None` for a propagator that must run to be trusted.
    pub(crate) fn evaluation_cost(&self) -> Option<usize> {
        let mut size = 0;
        self.for_each_var(|_| size += 1);
        match self {
            Self::Global(_, global) => global.check_cost(size),
            Self::Element { .. } => Some(1),
            _ => Some(1 + size / 4),
        }
    }

    /// The variable that the constraint is most likely there to define.
    pub(crate) fn likely_output(&self) -> Option<VarId> {
        match self {
            Self::Linear(linear) if linear.relation == Relation::Eq => {
                linear.terms.last().map(|term| term.1)
            }
            Self::Parity(literals) => literals.last().map(|literal| literal.var),
            Self::Arithmetic { result, .. }
            | Self::Abs { result, .. }
            | Self::Maximum { result, .. }
            | Self::Disjunction { result, .. }
            | Self::Element { value: result, .. }
            | Self::Member { literal: result, .. }
            | Self::Reified { literal: result, half: false, .. } => Some(result.var),
            _ => None,
        }
    }

    /// Whether the constraint leaves at most one value to `var`, which `output` can work out.
    pub(crate) fn defines(&self, var: VarId) -> bool {
        let mut occurrences = 0;
        self.for_each_var(|other| occurrences += usize::from(other == var));
        let is_symmetric = matches!(self, Self::Linear(_) | Self::Parity(_));
        occurrences == 1 && self.likely_output().is_some_and(|output| is_symmetric || output == var)
    }

    /// The value that a constraint that `defines` the variable gives it, if any. It means
    /// nothing unless it lies in the variable's domain.
    pub(crate) fn output(&self, var: VarId, value: &dyn Fn(VarId) -> i64) -> Option<i64> {
        let of = |view: &View| view.of(value(view.var));
        match self {
            Self::Linear(linear) => {
                let others = linear.terms.iter().filter(|term| term.1 != var);
                let sum: i128 = others.map(|&(a, x)| i128::from(a) * i128::from(value(x))).sum();
                let own = linear.terms.iter().find(|term| term.1 == var)?.0;
                let (quotient, rest) = (linear.rhs - sum).div_rem(&own.into());
                i64::try_from(quotient).ok().filter(|_| rest == 0)
            }
            Self::Arithmetic { operator, x, y, result } => {
                Some(result.inverse(operator.apply(of(x), of(y))?))
            }
            Self::Abs { x, result } => Some(result.inverse(of(x).checked_abs()?)),
            Self::Maximum { items, result } => Some(result.inverse(items.iter().map(of).max()?)),
            Self::Element { index, items, value } => Some(
                value.inverse(of(items.get(usize::try_from(of(index).checked_sub(1)?).ok()?)?)),
            ),
            Self::Parity(literals) => {
                let own = literals.iter().find(|literal| literal.var == var)?;
                let others = literals.iter().filter(|literal| literal.var != var);
                Some(own.inverse(others.map(of).fold(1, |needed, truth| needed ^ truth)))
            }
            Self::Disjunction { literals, result } => {
                Some(result.inverse(literals.iter().any(|literal| of(literal) == 1).into()))
            }
            Self::Member { item, domain, literal } => {
                Some(literal.inverse(domain.contains(of(item)).into()))
            }
            Self::Reified { linear, literal, .. } => {
                Some(literal.inverse(linear.holds(value).into()))
            }
            _ => None,
        }
    }

    /// The assignments to its `free` variables that satisfy it, unless more than `most` would have
    /// to be tried. A variable that it defines is worked out, and not tried.
    pub(crate) fn rows(&self, store: &Store, free: &[VarId], most: u64) -> Option<Vec<Vec<i64>>> {
        let output = self.likely_output().filter(|&var| self.defines(var));
        let output = free.iter().position(|&var| Some(var) == output);
        let size = |at: usize| if Some(at) == output { 1 } else { store.size(free[at]) };
        (0..free.len())
            .try_fold(1_u64, |all, at| all.checked_mul(size(at)).filter(|&n| n <= most))?;
        let values = |at: usize| store.values(free[at]).take(size(at) as usize).collect();
        let mut rows = Vec::new();
        all_choices(&(0..free.len()).map(values).collect::<Vec<_>>(), |choice| {
            let value = |var| match free.iter().position(|&other| other == var) {
                Some(at) => choice[at],
                None => store.min(var),
            };
            match output {
                None if self.holds(store, &value) => rows.push(choice.to_vec()),
                None => {}
                Some(at) => {
                    let own = self.output(free[at], &value);
                    let own = own.filter(|&own| store.contains(free[at], own));
                    rows.extend(own.map(|own| [&choice[..at], &[own], &choice[at + 1..]].concat()));
                }
            }
            true
        });
        Some(rows)
    }
}
