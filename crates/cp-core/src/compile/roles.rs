//! Finds the variables that the counted ones determine.

use crate::Relation;
use crate::base::Operator;
use crate::engine::{Flat, Known, Linear, Parts, Role};
use crate::store::{VarId, View};
use foldhash::HashSet;
use std::collections::BTreeSet;

/// A constraint is looked at again for each unknown variable, so only once it has few left.
const MOST_UNKNOWNS: usize = 20;

struct Knowledge<'a> {
    known: Known<'a>,
    /// For each variable, the values that a known literal singles out.
    told_apart: Vec<HashSet<i64>>,
}

/// Gives each variable its role. `counted` are the views of the model's counted variables, and
/// `determined` some that are known to be functions of those.
pub(super) fn assign(parts: &mut Parts, counted: &[View], determined: &[View]) {
    let Parts { domains, roles, constraints, .. } = parts;
    for (role, domain) in roles.iter_mut().zip(&*domains) {
        *role = if domain.size() == 1 { Role::Determined } else { Role::Witness };
    }
    determined.iter().for_each(|view| roles[view.var.index()] = Role::Determined);
    counted.iter().for_each(|view| roles[view.var.index()] = Role::Counted);
    let known: Vec<_> = roles.iter().map(|&role| role != Role::Witness).collect();
    if known.iter().all(|&known| known) {
        return;
    }
    let mut users = vec![Vec::new(); known.len()];
    let mut unknowns = vec![0; constraints.len()];
    for (index, flat) in constraints.iter().enumerate() {
        for var in flat.scope().into_iter().filter(|var| !known[var.index()]) {
            users[var.index()].push(index);
            unknowns[index] += 1;
        }
    }
    let mut knowledge = Knowledge {
        told_apart: vec![HashSet::default(); known.len()],
        known: Known { domains, flags: known },
    };
    let mut waiting: Vec<_> = (0..constraints.len()).rev().collect();
    // A global may determine many variables at once. A long one waits until the others are done.
    let mut put_off = BTreeSet::new();
    loop {
        let index = match waiting.pop() {
            Some(index) if unknowns[index] > MOST_UNKNOWNS => {
                if matches!(constraints[index], Flat::Global(..)) {
                    put_off.insert(index);
                }
                continue;
            }
            Some(index) => index,
            None => match put_off.pop_first() {
                Some(index) => index,
                None => break,
            },
        };
        if unknowns[index] == 0 {
            continue;
        }
        for var in knowledge.determined_by(&constraints[index]) {
            if !std::mem::replace(&mut knowledge.known.flags[var.index()], true) {
                roles[var.index()] = Role::Determined;
                users[var.index()].iter().for_each(|&user| unknowns[user] -= 1);
                waiting.extend(&users[var.index()]);
            }
        }
    }
}

impl Knowledge<'_> {
    /// Variables that have at most one value in `flat` for each assignment to the known ones.
    fn determined_by(&mut self, flat: &Flat) -> Vec<VarId> {
        let given =
            |inputs_known: bool, output: &View| Vec::from_iter(inputs_known.then_some(output.var));
        match flat {
            Flat::Linear(linear) if linear.relation == Relation::Eq => self.digits(linear),
            Flat::Reified { linear, literal, half: false } => {
                given(linear.terms.iter().all(|term| self.known.has(term.1)), literal)
            }
            Flat::Member { item, literal, .. } if self.known.has(*item) => vec![literal.var],
            Flat::Member { item, domain, literal }
                if self.known.has(*literal) && domain.size() == 1 =>
            {
                let told_apart = &mut self.told_apart[item.var.index()];
                let values = &self.known.domains[item.var.index()];
                told_apart.extend(
                    domain.values().map(|v| item.inverse(v)).filter(|&v| values.contains(v)),
                );
                given(told_apart.len() as u128 + 1 >= values.size(), item)
            }
            Flat::Masks(masks) => (0..2)
                .filter(|&side| self.known.has(masks.vars[side]))
                .filter(|&side| masks.supports[side].iter().all(|row| row.count_ones() <= 1))
                .map(|side| masks.vars[1 - side])
                .collect(),
            Flat::Differ { x, y, gaps } => [(x, y, 1), (y, x, -1)]
                .into_iter()
                .filter(|(from, to, sign)| {
                    let [ours, theirs] = [from, to].map(|var| &self.known.domains[var.index()]);
                    let clash = |a: i64, b: i64| {
                        gaps.iter()
                            .any(|&gap| i128::from(gap) == sign * (i128::from(a) - i128::from(b)))
                    };
                    self.known.has(**from)
                        && ours.size().max(theirs.size()) <= 8
                        && ours
                            .values()
                            .all(|a| theirs.values().filter(|&b| !clash(a, b)).count() <= 1)
                })
                .map(|(_, to, _)| *to)
                .collect(),
            Flat::Disjunction { literals: items, result } | Flat::Maximum { items, result } => {
                given(self.known.has_all(items), result)
            }
            Flat::Parity(items) => self.known.last_unknown(items),
            Flat::Arithmetic { x, y, result, .. } if self.known.has_all(&[*x, *y]) => {
                vec![result.var]
            }
            Flat::Arithmetic { operator: Operator::Times, x, y, result }
                if self.known.has(*result) =>
            {
                let divides =
                    |by: &View| self.known.has(*by) && !self.known.values(&[*by]).contains(0);
                [(x, y), (y, x)]
                    .into_iter()
                    .filter(|pair| divides(pair.0))
                    .map(|pair| pair.1.var)
                    .collect()
            }
            Flat::Abs { x, result } => given(self.known.has(*x), result),
            Flat::Element { index, items, value } if self.known.has(*index) => {
                given(self.known.has_all(items), value)
            }
            Flat::Element { index, items, value } if self.known.has(*value) => {
                let taken = self.known.values(items);
                let sizes = items.iter().map(|item| self.known.domains[item.var.index()].size());
                given(taken.size() == sizes.sum(), index)
            }
            Flat::Global(items, global) => global.determined(items, &self.known),
            _ => Vec::new(),
        }
    }

    /// The unknowns of an equation, if each outweighs all the lighter ones as a digit does.
    fn digits(&self, linear: &Linear) -> Vec<VarId> {
        let mut unknown: Vec<_> =
            linear.terms.iter().filter(|term| !self.known.has(term.1)).collect();
        unknown.sort_unstable_by_key(|term| term.0.unsigned_abs());
        let mut reach = 0;
        for &&(a, var) in &unknown {
            let (weight, pairs) =
                (u128::from(a.unsigned_abs()), self.known.domains[var.index()].pairs());
            if weight <= reach {
                return Vec::new();
            }
            reach += weight * u128::from(pairs[pairs.len() - 1].1.abs_diff(pairs[0].0));
        }
        unknown.into_iter().map(|term| term.1).collect()
    }
}
