//! Linear constraints in their normal form, and the cheaper constraints that some of them are.

use super::presolver::{Presolver, ZERO, constant, suits_views};
use super::simplify::Definition;
use crate::base::Interval;
use crate::engine::{Flat, Linear};
use crate::store::{VarId, View};
use crate::{Domain, Relation};
use num_integer::Integer;

/// The most that the sizes of a linear constraint's coefficients may add up to. With it no sum
/// of 64-bit values can overflow, however variables are merged later.
pub(super) const MOST_WEIGHT: u128 = 1 << 61;

impl Linear {
    pub(super) fn weight(&self) -> u128 {
        self.terms.iter().map(|term| u128::from(term.0.unsigned_abs())).sum()
    }

    /// The values that satisfy a normal constraint of one term.
    fn solutions(&self) -> Domain {
        match (self.relation, self.terms[0].0 > 0) {
            (Relation::Eq, _) => Interval::point(self.rhs).domain(),
            (Relation::Ne, _) => Interval::point(self.rhs).domain().complement(),
            (_, true) => Interval::at_most(self.rhs).domain(),
            (_, false) => Interval::at_least(-self.rhs).domain(),
        }
    }
}

impl Presolver {
    /// The least and greatest sums of terms over roots.
    pub(super) fn sum_bounds(&self, terms: &[(i64, VarId)]) -> (i128, i128) {
        terms.iter().fold((0, 0), |(lo, hi), &(a, var)| {
            let (min, max) = self.span(var);
            let [p, q] = [min, max].map(|end| i128::from(a) * i128::from(end));
            (lo + p.min(q), hi + p.max(q))
        })
    }

    /// Brings the constraint to its normal form, or says whether it holds if that is settled.
    fn normalize(&mut self, linear: &mut Linear) -> Option<bool> {
        let Linear { terms, relation, rhs } = linear;
        for (a, var) in terms.iter_mut() {
            let view = self.resolve((*var).into());
            *rhs -= i128::from(*a) * i128::from(view.offset);
            (*a, *var) = (if view.negated { -*a } else { *a }, view.var);
        }
        terms.retain(|term| term.1 != ZERO);
        terms.sort_unstable_by_key(|term| term.1);
        terms.dedup_by(|next, kept| {
            kept.0 += if next.1 == kept.1 { next.0 } else { 0 };
            next.1 == kept.1
        });
        terms.retain(|term| term.0 != 0);
        let divisor = terms.iter().fold(0, |d: i64, term| if d == 1 { 1 } else { d.gcd(&term.0) });
        if divisor > 1 {
            if *relation != Relation::Le && *rhs % i128::from(divisor) != 0 {
                return Some(*relation == Relation::Ne);
            }
            terms.iter_mut().for_each(|term| term.0 /= divisor);
            *rhs = rhs.div_euclid(divisor.into());
        }
        let (lo, hi) = self.sum_bounds(terms);
        if *relation == Relation::Le {
            return (hi <= *rhs || lo > *rhs).then_some(hi <= *rhs);
        }
        if lo == hi || !(lo..=hi).contains(rhs) {
            return Some(relation.holds(lo, *rhs));
        }
        if terms[0].0 < 0 {
            linear.flip();
        }
        None
    }

    /// If a normal constraint over two-valued variables excludes one assignment, its clause.
    fn as_clause(&self, linear: &Linear) -> Option<Vec<View>> {
        let two_valued = |var| {
            let (min, max) = self.span(var);
            max.abs_diff(min) == 1 && suits_views((min, max).into())
        };
        if !linear.terms.iter().all(|term| two_valued(term.1)) {
            return None;
        }
        let (lo, hi) = self.sum_bounds(&linear.terms);
        let least = linear.terms.iter().map(|term| i128::from(term.0.abs())).min()?;
        let excludes_highest = match linear.relation {
            Relation::Le if hi - least <= linear.rhs => true,
            Relation::Ne if linear.rhs == hi || linear.rhs == lo => linear.rhs == hi,
            _ => return None,
        };
        let literal = |&(a, var): &(i64, VarId)| {
            let is_high = View { var, negated: false, offset: -self.span(var).0 };
            if (a > 0) == excludes_highest { is_high.opposite() } else { is_high }
        };
        Some(linear.terms.iter().map(literal).collect())
    }

    pub(super) fn post_linear(&mut self, mut linear: Linear) {
        if let Some(truth) = self.normalize(&mut linear) {
            return self.infeasible |= !truth;
        }
        match (&linear.terms[..], linear.relation, i64::try_from(linear.rhs)) {
            (&[(_, var)], Relation::Ne, Ok(value)) => return self.remove(var, value),
            (&[(_, var)], ..) => return self.restrict(var.into(), &linear.solutions()),
            (&[(1, x), (b @ (1 | -1), y)], Relation::Eq, Ok(offset)) => {
                let (of_x, of_y) = (self.range(x.into()), self.range(y.into()));
                let image = Interval::point(offset) - Interval::point(b) * of_y;
                if !self.is_frozen() && [of_x, of_y, image].into_iter().all(suits_views) {
                    return self.unify(x.into(), View { var: y, negated: b == 1, offset });
                }
            }
            (&[(1, x), (-1, y)], Relation::Ne, Ok(gap)) => {
                return self.post_differ(x, y, vec![gap]);
            }
            _ => {}
        }
        if self.meets_its_opposite(&linear) {
            return self.post_linear(Linear { relation: Relation::Eq, ..linear });
        }
        match self.as_clause(&linear) {
            Some(literals) => self.post(Flat::Clause(literals)),
            None => self.constraints.push(Flat::Linear(linear)),
        }
    }

    /// Notes an inequality over a huge domain, and says whether the same with `≥` has been posted.
    /// Bounds alone would never see that the two make an equation.
    fn meets_its_opposite(&mut self, linear: &Linear) -> bool {
        let (min, max) = self.span(linear.terms[0].1);
        if linear.relation != Relation::Le || max.abs_diff(min) < 1 << 20 || self.is_frozen() {
            return false;
        }
        self.is_known(Definition::Holds(linear.clone()), constant(1));
        let mut opposite = linear.clone();
        opposite.flip();
        self.definitions.get(&Definition::Holds(opposite)) == Some(&constant(1))
    }

    /// Posts `a = b` as an equation.
    pub(super) fn post_equation(&mut self, a: View, b: View) {
        self.post_linear(combination(&[(1, a), (-1, b)], Relation::Eq, 0));
    }

    pub(super) fn post_differ(&mut self, x: VarId, y: VarId, mut gaps: Vec<i64>) {
        if self.resolve(x.into()).var != x || self.resolve(y.into()).var != y {
            for gap in gaps {
                let terms = vec![(1, x), (-1, y)];
                self.post_linear(Linear { terms, relation: Relation::Ne, rhs: gap.into() });
            }
            return;
        }
        let possible = self.range(x.into()) - self.range(y.into());
        gaps.retain(|&gap| possible.contains(gap.into()));
        // The two sides of `|x - y| ≠ d` arrive one after the other.
        match self.constraints.last_mut() {
            _ if gaps.is_empty() => {}
            Some(Flat::Differ { x: a, y: b, gaps: known })
                if (*a, *b) == (x, y) && known.len() < 8 =>
            {
                known.extend(gaps);
                known.sort_unstable();
                known.dedup();
            }
            _ => self.constraints.push(Flat::Differ { x, y, gaps }),
        }
    }

    pub(super) fn post_reified(&mut self, mut linear: Linear, literal: View, half: bool) {
        let mut literal = self.resolve(literal);
        match (self.normalize(&mut linear), self.value(literal)) {
            (Some(true), _) | (_, Some(0)) if half => return,
            (Some(truth), _) => return self.fix(literal, truth.into()),
            (None, Some(0)) => return self.post_linear(linear.negation()),
            (None, Some(_)) => return self.post_linear(linear),
            (None, None) => {}
        }
        if let [(_, var)] = linear.terms[..] {
            let truth = if half { self.fresh_literal() } else { literal };
            self.post(Flat::Member {
                item: var.into(),
                domain: linear.solutions(),
                literal: truth,
            });
            if half {
                self.post(Flat::Clause(vec![literal.opposite(), truth]));
            }
            return;
        }
        if let Some(mut literals) = self.as_clause(&linear) {
            if !half {
                return self.post(Flat::Disjunction { literals, result: literal });
            }
            literals.push(literal.opposite());
            return self.post(Flat::Clause(literals));
        }
        if !half {
            if let Some(literals) = self.as_clause(&linear.negation()) {
                return self.post(Flat::Disjunction { literals, result: literal.opposite() });
            }
            if linear.relation == Relation::Ne || linear.terms[0].0 < 0 {
                (linear, literal) = (linear.negation(), literal.opposite());
            }
            if self.is_known(Definition::Holds(linear.clone()), literal) {
                return;
            }
        }
        self.constraints.push(Flat::Reified { linear, literal, half });
    }
}

/// `Σ coefficient × view  relation  rhs`, not yet in normal form.
pub(super) fn combination(terms: &[(i64, View)], relation: Relation, rhs: i128) -> Linear {
    let offsets: i128 =
        terms.iter().map(|&(a, view)| i128::from(a) * i128::from(view.offset)).sum();
    let terms = terms.iter().map(|&(a, view)| (if view.negated { -a } else { a }, view.var));
    Linear { terms: terms.collect(), relation, rhs: rhs - offsets }
}
