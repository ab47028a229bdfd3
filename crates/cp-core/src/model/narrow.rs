//! Bounds reasoning on expressions as they were written, whatever their size.

use crate::base::{Interval, Operator};
use crate::model::{Connective, Global, Goal, Junction, Sign, Term};
use crate::{Constraint, Domain, Expr, Failed, Relation, Var};

/// The bounds of a model's variables, and all that follows from them for its expressions.
pub(crate) trait Bounds {
    fn get(&self, var: Var) -> Interval;

    /// Keeps only what lies within `range`.
    fn keep(&mut self, var: Var, range: Interval) -> Result<(), Failed>;

    /// Holds every defined value of `expr`. Clears `total` if it may be undefined.
    fn evaluate(&self, expr: &Expr, total: &mut bool) -> Interval {
        match &expr.term {
            Term::Int(value) => Interval::point(*value),
            Term::Var(var) => self.get(*var),
            Term::Neg(inner) => -self.evaluate(inner, total),
            Term::Abs(inner) => self.evaluate(inner, total).abs(),
            Term::Sum(terms) => terms.iter().fold(Interval::point(0), |sum, (sign, term)| {
                sum + signed(*sign, self.evaluate(term, total))
            }),
            Term::Binary(Operator::Times, sides) if is_square(sides) => {
                self.range(&sides[0]).apply(Operator::Power, Interval::point(2))
            }
            Term::Binary(operator, sides) => {
                let (x, y) = (self.evaluate(&sides[0], total), self.evaluate(&sides[1], total));
                *total &= x.is_total(*operator, y);
                x.apply(*operator, y)
            }
            Term::Defined(_) | Term::Invalid(_) => Interval::EMPTY,
        }
    }

    fn range(&self, expr: &Expr) -> Interval {
        self.evaluate(expr, &mut true)
    }

    /// Narrows the variables, given that `expr` is defined and lies within `range`.
    fn confine(&mut self, expr: &Expr, range: Interval) -> Result<(), Failed> {
        match &expr.term {
            _ if range.is_empty() => Err(Failed),
            Term::Int(value) if range.contains((*value).into()) => Ok(()),
            Term::Int(_) | Term::Defined(_) | Term::Invalid(_) => Err(Failed),
            Term::Var(var) => self.keep(*var, range),
            Term::Neg(inner) => self.confine(inner, -range),
            Term::Abs(inner) => self.confine(inner, self.range(inner).with_abs(range)),
            Term::Sum(terms) => {
                let ranges = terms.iter().map(|(sign, term)| signed(*sign, self.range(term)));
                let allowed = summands(ranges.collect(), range);
                let mut parts = terms.iter().zip(allowed);
                parts.try_for_each(|((sign, term), range)| self.confine(term, signed(*sign, range)))
            }
            Term::Binary(Operator::Times, sides) if is_square(sides) => {
                let (base, two) = (self.range(&sides[0]), Interval::point(2));
                self.confine(
                    &sides[0],
                    range.meet(Interval::at_least(0)).operands(Operator::Power, base, two).0,
                )
            }
            Term::Binary(operator, sides) => {
                let (x, y) = (self.range(&sides[0]), self.range(&sides[1]));
                let (x, y) = range.meet(x.apply(*operator, y)).operands(*operator, x, y);
                self.confine(&sides[0], x)?;
                self.confine(&sides[1], y)
            }
        }
    }

    /// Narrows the variables, given that the comparison holds.
    fn compare(&mut self, left: &Expr, relation: Relation, right: &Expr) -> Result<(), Failed> {
        self.confine(left, related(self.range(left), relation, self.range(right)))?;
        self.confine(right, related(self.range(right), relation.mirrored(), self.range(left)))
    }

    /// Narrows the variables, given that the comparison is false or undefined.
    fn refute(&mut self, left: &Expr, relation: Relation, right: &Expr) -> Result<(), Failed> {
        let mut total = true;
        self.evaluate(left, &mut total);
        self.evaluate(right, &mut total);
        if total { self.compare(left, relation.negated(), right) } else { Ok(()) }
    }

    /// Whether the constraint holds, if the bounds tell.
    fn truth(&self, constraint: &Constraint) -> Option<bool> {
        match &constraint.goal {
            Goal::Truth(truth) => Some(*truth),
            Goal::Holds(var) => self.get(*var).value().map(|value| value == 1),
            Goal::Compare(left, relation, right) => self.decide(left, *relation, right),
            Goal::In(expr, domain) => self.decide_in(expr, domain),
            Goal::Not(inner) => self.truth(inner).map(|truth| !truth),
            Goal::Chain(Junction::Xor, parts) => {
                parts.iter().try_fold(false, |odd, part| Some(odd ^ self.truth(part)?))
            }
            Goal::Chain(junction, parts) => {
                let decisive = *junction == Junction::Or;
                let mut result = Some(!decisive);
                for part in parts {
                    match self.truth(part) {
                        Some(truth) if truth == decisive => return Some(decisive),
                        Some(_) => {}
                        None => result = None,
                    }
                }
                result
            }
            Goal::Connect(connective, sides) => {
                match (connective, self.truth(&sides[0]), self.truth(&sides[1])) {
                    (Connective::Iff, left, right) => Some(left? == right?),
                    (Connective::Implies, cause, effect)
                    | (Connective::ImpliedBy, effect, cause) => match (cause, effect) {
                        (Some(false), _) | (_, Some(true)) => Some(true),
                        (Some(true), Some(false)) => Some(false),
                        _ => None,
                    },
                }
            }
            Goal::Global(global) => self.decide_global(global),
            Goal::Predicate(_) | Goal::Custom(_) | Goal::Sequence(..) | Goal::Invalid(_) => None,
        }
    }

    fn decide_global(&self, _: &Global) -> Option<bool> {
        None
    }

    /// Whether the comparison holds, if the bounds tell.
    fn decide(&self, left: &Expr, relation: Relation, right: &Expr) -> Option<bool> {
        let mut total = true;
        let (x, y) = (self.evaluate(left, &mut total), self.evaluate(right, &mut total));
        if related(x, relation, y).is_empty() {
            return Some(false);
        }
        if matches!(relation, Relation::Eq | Relation::Ne) && self.are_apart(left, right) {
            return (total || relation == Relation::Eq).then_some(relation == Relation::Ne);
        }
        (total && related(x, relation.negated(), y).is_empty()).then_some(true)
    }

    /// Holds every defined value of `expr`, and may have holes. Clears `total` as `evaluate` does.
    fn values(&self, expr: &Expr, total: &mut bool) -> Domain {
        self.evaluate(expr, total).domain()
    }

    /// Whether holes keep two expressions from being equal, though their bounds meet.
    fn are_apart(&self, _: &Expr, _: &Expr) -> bool {
        false
    }

    /// Whether `expr` is in `domain`, if the bounds tell.
    fn decide_in(&self, expr: &Expr, domain: &Domain) -> Option<bool> {
        let mut total = true;
        let values = self.values(expr, &mut total);
        let inside = values.intersection(domain);
        if inside.is_empty() { Some(false) } else { (total && inside == values).then_some(true) }
    }
}

fn is_square(sides: &[Expr; 2]) -> bool {
    sides[0].as_var().zip(sides[1].as_var()).is_some_and(|(a, b)| a.id() == b.id())
}

fn signed(sign: Sign, range: Interval) -> Interval {
    if sign == Sign::Minus { -range } else { range }
}

/// What is left of each range when they must add up to something in `total`.
pub(crate) fn summands(mut ranges: Vec<Interval>, total: Interval) -> Vec<Interval> {
    let mut after = vec![Interval::point(0); ranges.len() + 1];
    for (index, &range) in ranges.iter().enumerate().rev() {
        after[index] = after[index + 1] + range;
    }
    let mut left = total;
    for (range, &rest) in ranges.iter_mut().zip(&after[1..]) {
        *range = range.meet(left - rest);
        left = left - *range;
    }
    ranges
}

/// The members of `x` that may stand in `relation` to a member of `y`.
pub(crate) fn related(x: Interval, relation: Relation, y: Interval) -> Interval {
    match relation {
        _ if y.is_empty() => Interval::EMPTY,
        Relation::Eq => x.meet(y),
        Relation::Ne => y.value().map_or(x, |value| x.without(value)),
        Relation::Lt => x.meet(Interval::at_most(y.hi - 1)),
        Relation::Le => x.meet(Interval::at_most(y.hi)),
        Relation::Gt => x.meet(Interval::at_least(y.lo + 1)),
        Relation::Ge => x.meet(Interval::at_least(y.lo)),
    }
}
