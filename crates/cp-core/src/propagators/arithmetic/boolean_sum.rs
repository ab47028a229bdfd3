//! Linear constraints over variables with two values, kept up to date one variable at a time.

use crate::Relation;
use crate::compile::Linear;
use crate::count::Key;
use crate::propagators::{Cost, Filter, Outcome, Setup, State};
use crate::store::{Cell, Failed, Store, VarId};

/// A variable that adds `weight` to the sum unless it takes the bit `light`.
struct Term {
    weight: i64,
    var: VarId,
    light: u32,
}

struct BooleanSum {
    /// Heaviest first.
    terms: Box<[Term]>,
    is_equation: bool,
    /// How much the sum may still rise, how much it may still fall (for an inequality: must
    /// fall, to be entailed), and how many of the first terms are known to be fixed.
    cells: Cell,
}

/// The filter for a constraint whose sums fit in 64 bits, if every variable has two values.
pub(super) fn build(linear: &Linear, setup: &mut Setup) -> Option<Box<dyn Filter>> {
    let store = &*setup.store;
    let is_boolean = |var| store.is_small(var) && store.size(var) <= 2;
    if linear.relation == Relation::Ne || !linear.terms.iter().all(|term| is_boolean(term.1)) {
        return None;
    }
    let (mut rise, mut terms) = (linear.rhs as i64, Vec::new());
    for &(a, var) in &linear.terms {
        let (min, max) = store.bounds(var);
        let light = if a > 0 { min } else { max };
        rise -= a * light;
        terms.push(Term {
            weight: a.abs() * (max - min),
            var,
            light: (light - store.base(var)) as u32,
        });
    }
    terms.sort_by_key(|term| -term.weight);
    terms.iter().zip(0..).for_each(|(term, place)| setup.on_fixed(term.var, place));
    let fall = terms.iter().map(|term| term.weight).sum::<i64>() - rise;
    let cells = setup.store.add_cells([rise, fall, 0]);
    Some(Box::new(BooleanSum {
        terms: terms.into(),
        is_equation: linear.relation == Relation::Eq,
        cells,
    }))
}

impl Filter for BooleanSum {
    /// A term that is fixed but not yet announced is skipped: its announcement will check it.
    #[inline(always)]
    fn propagate(&self, store: &mut Store) -> Outcome {
        let (rise, fall) = (store.cell(self.cells), store.cell(self.cells.at(1)));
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
        key.number(store.cell(self.cells) as u64);
    }
}

#[cfg(test)]
mod tests {
    use super::super::linear::tests::random_linear;
    use crate::compile::Flat;
    use crate::testing::check_flats;

    #[test]
    fn sums_of_two_valued_variables() {
        check_flats(600, |sketch| {
            let count = sketch.rng.usize(1..10);
            Flat::Linear(random_linear(sketch, count, 2))
        });
    }
}
