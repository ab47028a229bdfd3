//! Whether a posted constraint holds for every value that its variables have left.
//!
//! It asks the constraint as written, because compilation merges, splits and absorbs them.

use super::constraints::every_combination;
use crate::base::Operator;
use crate::model::{Connective, Global, Goal, Junction, Sign, Term};
use crate::testing::try_holds;
use crate::{Constraint, Domain, Expr, Model, Relation};

/// Up to this many combinations of values are tried one by one.
const MAX_TRIED: u128 = 1 << 12;

/// It may miss an entailment, but never claims a false one. `values` has room for each variable.
pub(super) fn is_entailed(model: &Model, constraint: &Constraint, values: &mut [i64]) -> bool {
    if let Some(truth) = Bounds(model).truth(constraint) {
        return truth;
    }
    let vars = constraint.variables();
    let domains: Vec<_> = vars.iter().map(|var| &model.variables[var.id()].domain).collect();
    every_combination(&domains, MAX_TRIED, |row| {
        vars.iter().zip(row).for_each(|(var, &value)| values[var.id()] = value);
        try_holds(constraint, values) == Some(true)
    })
    .unwrap_or(false)
}

/// Reasoning over domains of any size. Variables that stand as truth values are 0 or 1 by now.
#[derive(Clone, Copy)]
struct Bounds<'m>(&'m Model);

impl Bounds<'_> {
    /// The truth value, if it is plain that the domains decide it.
    fn truth(self, constraint: &Constraint) -> Option<bool> {
        match &constraint.goal {
            Goal::Truth(truth) => Some(*truth),
            Goal::Holds(var) => self.compare(&var.into(), Relation::Eq, &1.into()),
            Goal::Compare(left, relation, right) => self.compare(left, *relation, right),
            Goal::In(expr, domain) => {
                let values = self.values(expr)?;
                let inside = values.intersection(domain);
                (inside == values || inside.is_empty()).then_some(!inside.is_empty())
            }
            Goal::Not(inner) => self.truth(inner).map(|truth| !truth),
            Goal::Chain(junction, parts) => {
                let mut truths = parts.iter().map(|part| self.truth(part));
                match junction {
                    Junction::Xor => truths.try_fold(false, |odd, truth| Some(odd ^ truth?)),
                    Junction::Or => either(truths),
                    Junction::And => either(truths.map(negated)).map(|fails| !fails),
                }
            }
            Goal::Connect(connective, sides) => {
                let [left, right] = sides.each_ref().map(|side| self.truth(side));
                match connective {
                    Connective::Implies => either([negated(left), right]),
                    Connective::ImpliedBy => either([left, negated(right)]),
                    Connective::Iff => Some(left? == right?),
                }
            }
            Goal::Global(global) => self.global(global),
            Goal::Predicate(_) | Goal::Custom(_) | Goal::Invalid(_) => None,
        }
    }

    fn global(self, global: &Global) -> Option<bool> {
        match global {
            Global::AllDifferent(items) | Global::AllDistinct(items) => {
                let sets: Vec<_> =
                    items.iter().map(|item| self.values(item)).collect::<Option<_>>()?;
                let union = Domain::from_pairs(sets.iter().flat_map(|set| set.pairs()).copied());
                (union.size() == sets.iter().map(Domain::size).sum()).then_some(true)
            }
            Global::Sum(items, relation, total) => {
                self.compare(&items.iter().sum(), *relation, total)
            }
            Global::ScalarProduct(coefficients, items, relation, total) => {
                let products = coefficients.iter().zip(items).map(|(&by, item)| by * item.clone());
                self.compare(&products.sum(), *relation, total)
            }
            _ => None,
        }
    }

    fn compare(self, left: &Expr, relation: Relation, right: &Expr) -> Option<bool> {
        let (left, right) = (self.values(left)?, self.values(right)?);
        if matches!(relation, Relation::Eq | Relation::Ne) {
            let apart = left.intersection(&right).is_empty();
            let decided = apart || left.size() + right.size() == 2;
            return decided.then_some(apart == (relation == Relation::Ne));
        }
        let lowest = relation.holds(left.min()?, right.max()?);
        (lowest == relation.holds(left.max()?, right.min()?)).then_some(lowest)
    }

    /// A set that holds every value of the expression, if it is always defined and fits 64 bits.
    fn values(self, expr: &Expr) -> Option<Domain> {
        match expr.as_var() {
            Some(var) => Some(self.0.variables[var.id()].domain.clone()),
            None => self.range(expr).map(|(lo, hi)| (lo..=hi).into()),
        }
    }

    fn range(self, expr: &Expr) -> Option<(i64, i64)> {
        let opposite = |(lo, hi): (i64, i64)| hi.checked_neg().zip(lo.checked_neg());
        match &expr.term {
            Term::Int(value) => Some((*value, *value)),
            Term::Var(var) => {
                let domain = &self.0.variables[var.id()].domain;
                domain.min().zip(domain.max())
            }
            Term::Neg(inner) => opposite(self.range(inner)?),
            Term::Abs(inner) => {
                let (lo, hi) = self.range(inner)?;
                let (negated_hi, negated_lo) = opposite((lo, hi))?;
                Some((lo.max(negated_hi).max(0), hi.max(negated_lo)))
            }
            Term::Sum(terms) => terms.iter().try_fold((0i64, 0i64), |(lo, hi), (sign, term)| {
                let range = self.range(term)?;
                let (least, most) = if *sign == Sign::Plus { range } else { opposite(range)? };
                lo.checked_add(least).zip(hi.checked_add(most))
            }),
            Term::Binary(operator @ (Operator::Times | Operator::Min | Operator::Max), sides) => {
                let (a, b) = (self.range(&sides[0])?, self.range(&sides[1])?);
                let corners = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)];
                corners.into_iter().try_fold((i64::MAX, i64::MIN), |(lo, hi), (x, y)| {
                    operator.apply(x, y).map(|value| (lo.min(value), hi.max(value)))
                })
            }
            Term::Binary(..) | Term::Invalid(_) => None,
        }
    }
}

fn negated(truth: Option<bool>) -> Option<bool> {
    truth.map(|truth| !truth)
}

fn either(truths: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for truth in truths {
        match truth {
            Some(true) => return truth,
            Some(false) => {}
            None => result = None,
        }
    }
    result
}
