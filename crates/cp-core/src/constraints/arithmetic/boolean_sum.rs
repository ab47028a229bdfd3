//! Linear constraints over variables with two values, kept up to date one variable at a time.
//!
//! One term may be any integer, as in `Total = B1 + ... + Bn`.

use crate::Relation;
use crate::base::Key;
use crate::engine::{Cost, Filter, Linear, Outcome, Setup, State};
use crate::store::{Cell, Event, Failed, Store, VarId, View};

/// A shorter sum with an integer term is cheaper to read whole.
const LEAST_BESIDE_INTEGER: usize = 4;

/// A variable that adds `weight` to the sum unless it takes the bit `light`.
struct Term {
    weight: i64,
    var: VarId,
    light: u32,
}

struct BooleanSum {
    /// Heaviest first.
    terms: Box<[Term]>,
    integer: Option<View>,
    is_equation: bool,
    /// With the integer at zero: how much the sum may still rise, and how much it may still fall
    /// (for an inequality: must fall, to be entailed). Then how many first terms are known fixed.
    cells: Cell,
}

/// The filter for a constraint whose sums fit in 64 bits, if it has this shape.
pub(super) fn build(linear: &Linear, setup: &mut Setup) -> Option<Box<dyn Filter>> {
    let store = &*setup.store;
    let is_boolean = |term: &&(i64, VarId)| store.is_small(term.1) && store.size(term.1) <= 2;
    let mut others = linear.terms.iter().filter(|term| !is_boolean(term));
    let integer = match (others.next(), others.next()) {
        _ if linear.relation == Relation::Ne => return None,
        (None, _) => None,
        (Some(&(a @ (1 | -1), var)), None) if linear.terms.len() > LEAST_BESIDE_INTEGER => {
            Some(View { var, negated: a < 0, offset: 0 })
        }
        _ => return None,
    };
    let (mut rise, mut terms) = (linear.rhs as i64, Vec::new());
    for &(a, var) in linear.terms.iter().filter(is_boolean) {
        let (min, max) = store.bounds(var);
        let light = if a > 0 { min } else { max };
        rise -= a * light;
        let light = (light - store.base(var)) as u32;
        terms.push(Term { weight: a.abs() * (max - min), var, light });
    }
    terms.sort_by_key(|term| -term.weight);
    terms.iter().zip(0..).for_each(|(term, place)| setup.on_fixed(term.var, place));
    setup.watch_all(integer.as_slice(), Event::Bounds);
    let fall = terms.iter().map(|term| term.weight).sum::<i64>() - rise;
    let cells = setup.store.add_cells([rise, fall, 0]);
    let is_equation = linear.relation == Relation::Eq;
    Some(Box::new(BooleanSum { terms: terms.into(), integer, is_equation, cells }))
}

impl Filter for BooleanSum {
    /// A term that is fixed but not yet announced is skipped: its announcement will check it.
    #[inline(always)]
    fn propagate(&self, store: &mut Store) -> Outcome {
        let (mut rise, mut fall) = (store.cell(self.cells), store.cell(self.cells.at(1)));
        if let Some(integer) = self.integer {
            store.set_bounds(integer, if self.is_equation { -fall } else { i64::MIN }, rise)?;
            let (min, max) = store.bounds(integer);
            (rise, fall) = (rise - min, fall + max);
        }
        let room = if self.is_equation { rise.min(fall) } else { rise };
        if room < 0 {
            return Err(Failed);
        }
        if fall <= 0 && (rise == 0 || !self.is_equation) {
            return Ok(State::Entailed);
        }
        let mut next = store.cell(self.cells.at(2)) as usize;
        while let Some(term) = self.terms.get(next).filter(|term| term.weight > room) {
            if !store.is_fixed(term.var) {
                let light = 1 << term.light;
                store.keep_bits(term.var, if term.weight > rise { light } else { !light })?;
            }
            next += 1;
        }
        store.set_cell(self.cells.at(2), next as i64);
        Ok(State::Stable)
    }

    fn fixed(&self, store: &mut Store, place: u32) -> Outcome {
        let term = &self.terms[place as usize];
        let cell = self.cells.at((store.bits(term.var) >> term.light & 1) as usize);
        store.set_cell(cell, store.cell(cell) - term.weight);
        self.propagate(store)
    }

    fn cost(&self) -> Cost {
        Cost::Constant
    }

    fn residue(&self, store: &Store, _: &[VarId], key: &mut Key) {
        let rise = store.cell(self.cells);
        match self.integer {
            None => key.number(rise as u64),
            Some(integer) => key.signed((rise - store.value(integer).unwrap_or(0)).into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::linear::tests::random_linear;
    use crate::engine::Flat;
    use crate::testing::check_flats;

    #[test]
    fn sums_of_two_valued_variables() {
        check_flats(600, |sketch| {
            let count = sketch.rng.usize(1..10);
            let mut linear = random_linear(sketch, count, 2);
            if sketch.rng.bool() {
                let far = sketch.rng.i64(0..100);
                linear.terms.push((sketch.rng.i64(0..2) * 2 - 1, sketch.var([-3, 0, 1, 2, far])));
            }
            Flat::Linear(linear)
        });
    }
}
