//! The rules by which `eliminate` restates a variable's constraints without that variable.
//!
//! Each rule says whether it applied. If so, it has posted what the constraints demand of the other
//! variables, and the caller drops them.

use super::linear::MOST_WEIGHT;
use super::presolver::Presolver;
use crate::base::Interval;
use crate::engine::{Flat, Linear};
use crate::store::{VarId, View};
use crate::{Domain, Relation};
use smallvec::SmallVec;

/// Substitution stops at this many terms, or a running total would take quadratic time.
const MOST_TERMS: usize = 128;
/// The most forbidden differences that are spelled out.
const MOST_GAPS: u128 = 16;

/// The equation solved for `var`, whose coefficient must be 1 or -1: `var = rhs - Σ terms`.
fn solved_for(var: VarId, flat: &Flat) -> Option<Linear> {
    let Flat::Linear(Linear { terms, relation: Relation::Eq, rhs }) = flat else { return None };
    let sign = terms.iter().find(|term| term.1 == var && term.0.abs() == 1)?.0;
    let others = terms.iter().filter(|term| term.1 != var).map(|&(a, x)| (a * sign, x));
    Some(Linear { terms: others.collect(), relation: Relation::Eq, rhs: rhs * i128::from(sign) })
}

impl Presolver {
    /// Whether the view can take every value of the range.
    fn covers(&mut self, view: View, range: Interval) -> bool {
        let needed = range.domain();
        self.values(view).intersection(&needed) == needed
    }

    /// For a variable in one constraint, which only says what its value is.
    pub(super) fn drop_definition(&mut self, var: VarId, flat: &Flat) -> bool {
        let mut occurrences = 0;
        flat.for_each_var(|other| occurrences += usize::from(other == var));
        let is_free_literal = self.domain(var).size() == 2;
        match *flat {
            _ if occurrences > 1 => false,
            Flat::Linear(_) => {
                solved_for(var, flat).is_some_and(|solved| self.drop_slack(var, solved))
            }
            Flat::Reified { literal, .. }
            | Flat::Member { literal, .. }
            | Flat::Disjunction { result: literal, .. } => literal.var == var && is_free_literal,
            Flat::Parity(_) => is_free_literal,
            Flat::Abs { x, result } if result.var == var => {
                let sizes = self.values(result).intersection(&Domain::from(0..));
                let both = sizes.pairs().iter().flat_map(|&(lo, hi)| [(lo, hi), (-hi, -lo)]);
                self.restrict(x, &Domain::from_pairs(both));
                true
            }
            Flat::Arithmetic { operator, x, y, result } if result.var == var => {
                let (x, y) = (self.range(x), self.range(y));
                x.is_total(operator, y) && self.covers(result, x.apply(operator, y))
            }
            Flat::Maximum { ref items, result } if result.var == var => {
                let ranges = items.iter().map(|&item| self.range(item));
                let range = ranges.reduce(|a, b| Interval::new(a.lo.max(b.lo), a.hi.max(b.hi)));
                range.is_some_and(|range| {
                    self.covers(result, range) || self.bound_items(items, result)
                })
            }
            Flat::Element { ref items, value, .. } if value.var == var => {
                let ranges: Vec<_> = items.iter().map(|&item| self.range(item)).collect();
                let needed = Domain::from_pairs(ranges.iter().map(|r| (r.lo as i64, r.hi as i64)));
                self.values(value).intersection(&needed) == needed
            }
            _ => false,
        }
    }

    /// If the maximum may be anything between its bounds, posts that no item passes the upper one and
    /// that some item reaches the lower.
    fn bound_items(&mut self, items: &[View], maximum: View) -> bool {
        let [(lo, hi)] = self.values(maximum).pairs()[..] else { return false };
        let mut literals = Vec::new();
        for &item in items {
            let literal = self.fresh_literal();
            self.restrict(item, &Domain::from(..=hi));
            self.post(Flat::Member { item, domain: Domain::from(lo..), literal });
            literals.push(literal);
        }
        self.post(Flat::Clause(literals));
        true
    }

    /// Replaces `var = rhs - Σ terms` by what the domain of `var` says of the sum.
    fn drop_slack(&mut self, var: VarId, Linear { terms, rhs, .. }: Linear) -> bool {
        let ((lo, hi), (min, max)) = (self.sum_bounds(&terms), self.span(var));
        let (least, most) = (rhs - i128::from(max), rhs - i128::from(min));
        let holes = self.domain(var).complement().intersection(&Domain::from(min..=max));
        let is_difference = matches!(terms[..], [(1, _), (-1, _)] | [(-1, _), (1, _)]);
        let is_simpler = match is_difference {
            true => holes.size() <= MOST_GAPS,
            false => holes.is_empty() && (least <= lo || hi <= most),
        };
        if !is_simpler {
            return false;
        }
        let linear = |relation, rhs| Linear { terms: terms.clone(), relation, rhs };
        self.post_linear(linear(Relation::Le, most));
        self.post_linear(linear(Relation::Le, least - 1).negation());
        holes
            .values()
            .for_each(|hole| self.post_linear(linear(Relation::Ne, rhs - i128::from(hole))));
        true
    }

    /// For a variable that `definition` defines and only `user` reads.
    pub(super) fn substitute(&mut self, var: VarId, definition: &Flat, user: &Flat) -> bool {
        let linear = match (definition, user) {
            (Flat::Reified { linear, literal, half: false }, Flat::Clause(clause)) => {
                let [a, b] = clause[..] else { return false };
                let (own, other) = if a.var == var { (a, b) } else { (b, a) };
                let is_apart = other.var != var && linear.terms.iter().all(|term| term.1 != var);
                if literal.var != var || !is_apart || self.domain(var).size() != 2 {
                    return false;
                }
                let linear = if own == *literal { linear.clone() } else { linear.negation() };
                self.post_reified(linear, other.opposite(), true);
                return true;
            }
            (_, Flat::Linear(linear)) => linear,
            (_, Flat::Reified { linear, literal, .. }) if literal.var != var => linear,
            _ => return false,
        };
        let Some(value) = solved_for(var, definition) else { return false };
        if value.terms.len() + linear.terms.len() > MOST_TERMS {
            return false;
        }
        let (lo, hi) = self.sum_bounds(&value.terms);
        let Some(&(factor, _)) = linear.terms.iter().find(|term| term.1 == var) else {
            return false;
        };
        let is_light =
            value.weight() * u128::from(factor.unsigned_abs()) + linear.weight() < MOST_WEIGHT;
        let mut possible = Interval::new(value.rhs - hi, value.rhs - lo);
        let own: Vec<_> = linear.terms.iter().copied().filter(|term| term.1 != var).collect();
        if matches!(user, Flat::Linear(_)) && linear.relation != Relation::Ne {
            // What the user itself demands of the variable need not be kept.
            let (least, most) = self.sum_bounds(&own);
            let mut share = Interval::at_most(linear.rhs - least);
            if linear.relation == Relation::Eq {
                share = share.meet(Interval::at_least(linear.rhs - most));
            }
            possible = possible.meet(share.exactly_divided(Interval::point(factor)));
        }
        if !is_light || !self.covers(var.into(), possible) {
            return false;
        }
        let linear = Linear {
            terms: own
                .into_iter()
                .chain(value.terms.iter().map(|&(a, x)| (-a * factor, x)))
                .collect(),
            relation: linear.relation,
            rhs: linear.rhs - value.rhs * i128::from(factor),
        };
        match *user {
            Flat::Reified { literal, half, .. } => self.post_reified(linear, literal, half),
            _ => self.post_linear(linear),
        }
        true
    }

    /// For a variable that is never worse off at one end of its domain.
    pub(super) fn take_best_value(&mut self, var: VarId, users: &[&Flat]) -> bool {
        let mut likes_high = SmallVec::<[bool; 8]>::new();
        for flat in users {
            let (terms, literals): (&[_], &[_]) = match flat {
                Flat::Clause(literals) => (&[], literals),
                Flat::Linear(Linear { terms, relation: Relation::Le, .. }) => (terms, &[]),
                Flat::Reified { linear, literal, half: true }
                    if linear.relation == Relation::Le
                        || linear.terms.iter().all(|t| t.1 != var) =>
                {
                    (&linear.terms, &[literal.opposite()])
                }
                _ => return false,
            };
            likes_high.extend(terms.iter().filter(|term| term.1 == var).map(|term| term.0 < 0));
            likes_high.extend(literals.iter().filter(|l| l.var == var).map(|l| !l.negated));
        }
        if likes_high.iter().any(|&likes| likes != likes_high[0]) {
            return false;
        }
        let (min, max) = self.span(var);
        self.fix(var.into(), if likes_high[0] { max } else { min });
        users.iter().for_each(|&flat| self.post(flat.clone()));
        true
    }
}
