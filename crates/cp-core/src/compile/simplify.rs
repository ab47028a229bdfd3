//! Adds a flat constraint to a presolver in its simplest form, sharing what was posted before.

use super::linear::{MOST_WEIGHT, combination};
use super::presolver::{Presolver, ZERO, constant, minus, suits_views};
use crate::base::{Interval, Operator};
use crate::engine::{Flat, Global, Linear, Presolve};
use crate::store::{VarId, View};
use crate::{Domain, Relation};
use std::collections::hash_map::Entry;
use std::sync::Arc;

/// A function of some variables.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Definition {
    Sum(Vec<(i64, VarId)>),
    Holds(Linear),
    Member(VarId, Domain),
    Any(Vec<View>),
    Binary(Operator, [View; 2]),
    Abs(View),
    Maximum(Vec<View>),
}

impl Presolver {
    /// Whether the function was posted before. Either way, `result` is its value from now on.
    pub(super) fn is_known(&mut self, definition: Definition, result: View) -> bool {
        if self.is_frozen() {
            return false;
        }
        match self.definitions.entry(definition) {
            Entry::Occupied(known) => {
                let known = *known.get();
                self.unify(known, result);
                true
            }
            Entry::Vacant(place) => {
                place.insert(result);
                false
            }
        }
    }

    pub(super) fn post(&mut self, mut flat: Flat) {
        if self.is_over() {
            return;
        }
        flat.for_each_view(|view| *view = self.resolve(*view));
        match flat {
            Flat::Linear(linear) => self.post_linear(linear),
            Flat::Reified { linear, literal, half } => self.post_reified(linear, literal, half),
            Flat::Differ { x, y, gaps } => self.post_differ(x, y, gaps),
            Flat::Member { item, domain, literal } => self.post_member(item, &domain, literal),
            Flat::Clause(literals) => self.post_disjunction(literals, constant(1)),
            Flat::Disjunction { literals, result } => self.post_disjunction(literals, result),
            Flat::Parity(literals) => self.post_parity(literals),
            Flat::Arithmetic { operator, x, y, result } => {
                self.post_arithmetic(operator, x, y, result)
            }
            Flat::Abs { x, result } => self.post_abs(x, result),
            Flat::Maximum { items, result } => self.post_maximum(items, result),
            Flat::Global(items, global) if global.presolve() == Presolve::DropFixed => {
                self.post_all_different(items, global)
            }
            Flat::Element { index, items, value } => self.post_element(index, items, value),
            flat => self.constraints.push(flat),
        }
    }

    fn post_member(&mut self, item: View, domain: &Domain, mut literal: View) {
        let (var, mut inside) = (item.var, self.preimage(item, domain));
        let mut outside = self.domain(var).intersection(&inside.complement());
        if inside.is_empty() || outside.is_empty() {
            return self.fix(literal, outside.is_empty().into());
        }
        if let Some(truth) = self.value(literal) {
            return self.set_domain(var, if truth == 1 { inside } else { outside });
        }
        if (inside.size(), outside.min()) > (outside.size(), inside.min()) {
            std::mem::swap(&mut inside, &mut outside);
            literal = literal.opposite();
        }
        let (min, max) = self.span(var);
        if max.abs_diff(min) == 1 && suits_views((min, max).into()) {
            let is_high = View { var, negated: false, offset: -min };
            self.unify(literal, if inside.contains(max) { is_high } else { is_high.opposite() });
        } else if !self.is_known(Definition::Member(var, inside.clone()), literal) {
            self.constraints.push(Flat::Member { item: var.into(), domain: inside, literal });
        }
    }

    fn post_disjunction(&mut self, mut literals: Vec<View>, result: View) {
        literals.retain(|&literal| literal != constant(0));
        literals.sort_unstable();
        literals.dedup();
        let has_opposites = literals.windows(2).any(|pair| pair[0].var == pair[1].var);
        if has_opposites || literals.first() == Some(&constant(1)) {
            return self.fix(result, 1);
        }
        match (&literals[..], self.value(result)) {
            ([], _) => self.fix(result, 0),
            (&[literal], _) => self.unify(literal, result),
            (_, Some(0)) => literals.iter().for_each(|&literal| self.fix(literal, 0)),
            (_, Some(_)) => self.constraints.push(Flat::Clause(literals)),
            _ if self.is_known(Definition::Any(literals.clone()), result) => {}
            _ => self.constraints.push(Flat::Disjunction { literals, result }),
        }
    }

    fn post_parity(&mut self, mut literals: Vec<View>) {
        literals.sort_unstable();
        let (mut kept, mut odd) = (Vec::<View>::new(), true);
        for literal in literals {
            if literal.var == ZERO {
                odd ^= literal.offset == 1;
            } else if let Some(twin) = kept.pop_if(|last| last.var == literal.var) {
                odd ^= twin != literal;
            } else {
                kept.push(literal);
            }
        }
        match kept.first_mut() {
            None => return self.infeasible |= odd,
            Some(first) if !odd => *first = first.opposite(),
            Some(_) => {}
        }
        match kept[..] {
            [only] => self.fix(only, 1),
            [a, b] => self.unify(a, b.opposite()),
            _ => self.constraints.push(Flat::Parity(kept)),
        }
    }

    fn is_literal(&mut self, view: View) -> bool {
        let range = self.range(view);
        range.lo >= 0 && range.hi <= 1
    }

    /// Whether `-view` is a view too.
    pub(super) fn can_negate(&mut self, view: View) -> bool {
        let view = self.resolve(view);
        suits_views(self.range(view)) && suits_views(self.range(view.var.into()))
    }

    fn post_arithmetic(&mut self, mut operator: Operator, mut x: View, mut y: View, result: View) {
        if matches!(operator, Operator::Times | Operator::Min | Operator::Max) && x < y {
            std::mem::swap(&mut x, &mut y);
        }
        let (of_x, of_y) = (self.range(x), self.range(y));
        self.confine(result, of_x.apply(operator, of_y));
        let is_light = |factor: i64| u128::from(factor.unsigned_abs()) < MOST_WEIGHT;
        match (operator, self.value(x), self.value(y)) {
            _ if self.infeasible => return,
            (_, Some(a), Some(b)) => match operator.apply(a, b) {
                Some(value) => return self.fix(result, value),
                None => return self.infeasible = true,
            },
            (Operator::Times, _, Some(factor)) if is_light(factor) => {
                return self.post_linear(combination(
                    &[(factor, x), (-1, result)],
                    Relation::Eq,
                    0,
                ));
            }
            (Operator::Times, ..) if self.is_literal(x) && self.is_literal(y) => {
                let literals = vec![x.opposite(), y.opposite()];
                return self.post(Flat::Disjunction { literals, result: result.opposite() });
            }
            (Operator::Times, ..) if x == y => (operator, y) = (Operator::Power, constant(2)),
            (Operator::Power | Operator::Quotient | Operator::FloorQuotient, _, Some(1)) => {
                return self.unify(x, result);
            }
            (Operator::Max, ..) => return self.post(Flat::Maximum { items: vec![x, y], result }),
            (Operator::Min, ..) if [x, y, result].into_iter().all(|view| self.can_negate(view)) => {
                let items = vec![minus(x), minus(y)];
                return self.post(Flat::Maximum { items, result: minus(result) });
            }
            _ => {}
        }
        if !self.is_known(Definition::Binary(operator, [x, y]), result) {
            self.constraints.push(Flat::Arithmetic { operator, x, y, result });
        }
    }

    fn post_abs(&mut self, mut x: View, result: View) {
        let range = self.range(x);
        self.confine(result, range.abs());
        if range.lo >= 0 || range.hi <= 0 {
            let sign = if range.lo >= 0 { 1 } else { -1 };
            return self.post_linear(combination(&[(sign, x), (-1, result)], Relation::Eq, 0));
        }
        if let Some(size) = self.value(result) {
            return self.restrict(x, &Domain::from([size.saturating_neg(), size]));
        }
        if x.negated && self.can_negate(x) {
            x = minus(x);
        }
        if !self.is_known(Definition::Abs(x), result) {
            self.constraints.push(Flat::Abs { x, result });
        }
    }

    fn post_maximum(&mut self, mut items: Vec<View>, result: View) {
        let ranges = items.iter().map(|&item| self.range(item));
        let range = ranges.reduce(|a, b| a.apply(Operator::Max, b)).unwrap_or(Interval::EMPTY);
        self.confine(result, range);
        items.retain(|&item| self.range(item).hi >= range.lo);
        items.sort_unstable();
        items.dedup();
        if let [only] = items[..] {
            return self.unify(only, result);
        }
        let two_valued = range.hi - range.lo == 1
            && items.iter().all(|&item| self.range(item).lo >= range.lo && self.can_negate(item));
        if two_valued && self.can_negate(result) {
            let is_high = |view: View| View { offset: view.offset - range.lo as i64, ..view };
            let literals = items.into_iter().map(is_high).collect();
            self.post(Flat::Disjunction { literals, result: is_high(result) });
        } else if !self.is_known(Definition::Maximum(items.clone()), result) {
            self.constraints.push(Flat::Maximum { items, result });
        }
    }

    fn post_all_different(&mut self, mut items: Vec<View>, global: Arc<dyn Global>) {
        let mut sorted = items.clone();
        sorted.sort_unstable();
        self.infeasible |= sorted.windows(2).any(|pair| pair[0] == pair[1]);
        let taken = sorted.iter().take_while(|item| item.var == ZERO).map(|item| item.offset);
        let left = taken.collect::<Domain>().complement();
        if items.iter().any(|item| item.var == ZERO) {
            items.retain(|item| item.var != ZERO);
            items.iter().for_each(|&item| self.restrict(item, &left));
        }
        match items[..] {
            [] | [_] => {}
            [a, b] => self.post_linear(combination(&[(1, a), (-1, b)], Relation::Ne, 0)),
            _ => self.constraints.push(Flat::Global(items, global)),
        }
    }

    fn post_element(&mut self, index: View, items: Vec<View>, value: View) {
        self.confine(index, Interval::new(1, items.len() as i128));
        match self.value(index) {
            _ if self.infeasible => {}
            Some(place) => self.unify(items[place as usize - 1], value),
            None => self.constraints.push(Flat::Element { index, items, value }),
        }
    }
}
