//! Clauses, and literals that stand for a disjunction.

use super::ByRules;
use crate::engine::{Cost, Filter, Outcome, Setup, State};
use crate::store::{Cell, Failed, Store, VarId, View};
use smallvec::SmallVec;

/// A shorter clause is read whole whenever a literal becomes false.
const LEAST_WATCHED: usize = 6;

/// A literal that is true unless its variable has lost `bit`.
#[derive(Clone, Copy)]
struct Literal {
    var: VarId,
    bit: u32,
}

impl Literal {
    #[inline(always)]
    fn is_possible(self, store: &Store) -> bool {
        store.bits(self.var) >> self.bit & 1 == 1
    }
}

/// Rules find the clause entailed when a literal is true, so it only has to see to false ones.
struct Clause {
    literals: SmallVec<[Literal; 4]>,
    /// Two places, ascending. Every other literal before the second is false.
    watches: Option<Cell>,
}

pub(super) fn clause(literals: &[View], setup: &mut Setup) -> Box<dyn Filter> {
    literals.iter().for_each(|&literal| setup.implies(literal, literal));
    some_is_true(literals, setup)
}

pub(super) fn disjunction(parts: &[View], result: View, setup: &mut Setup) -> Box<dyn Filter> {
    for &part in parts {
        setup.implies(part, result);
        setup.implies(result.opposite(), part.opposite());
    }
    if parts.is_empty() {
        setup.implies(result.opposite(), result.opposite());
    }
    some_is_true(&[parts, &[result.opposite()]].concat(), setup)
}

/// Makes the last literal true when the others are false.
fn some_is_true(views: &[View], setup: &mut Setup) -> Box<dyn Filter> {
    match *views {
        [a, b] => {
            setup.implies(a.opposite(), b);
            setup.implies(b.opposite(), a);
        }
        [a, b, c] if views.iter().all(|&view| !setup.store.is_fixed(view)) => {
            for (trigger, first, second) in [(a, b, c), (b, c, a), (c, a, b)] {
                setup.last_resort(trigger, first, second);
                setup.last_resort(trigger, second, first);
            }
        }
        _ => return Box::new(Clause::new(views, setup)),
    }
    Box::new(ByRules)
}

impl Clause {
    fn new(views: &[View], setup: &mut Setup) -> Self {
        let mut literals = SmallVec::new();
        for &view in views {
            if let Some(bit) = setup.store.bits_where(view, |value| value == 1).checked_ilog2() {
                setup.on_fixed(view, literals.len() as u32);
                literals.push(Literal { var: view.var, bit });
            }
        }
        let watches = (literals.len() >= LEAST_WATCHED).then(|| setup.store.add_cells([0, 1]));
        Self { literals, watches }
    }

    /// Finds two literals that are not false, or makes the only one true.
    #[inline(always)]
    fn support(
        &self,
        store: &mut Store,
        places: impl Iterator<Item = usize>,
    ) -> Result<Option<[usize; 2]>, Failed> {
        let mut possible = places.filter(|&place| self.literals[place].is_possible(store));
        let first = possible.next().ok_or(Failed)?;
        if let Some(second) = possible.next() {
            return Ok(Some([first, second]));
        }
        store.keep_bits(self.literals[first].var, 1 << self.literals[first].bit).map(|()| None)
    }
}

impl Filter for Clause {
    /// What it makes true comes back as a change, and then the rules find it entailed.
    fn propagate(&self, store: &mut Store) -> Outcome {
        self.support(store, 0..self.literals.len()).map(|_| State::Stable)
    }

    fn fixed(&self, store: &mut Store, place: u32) -> Outcome {
        let Some(watches) = self.watches else { return self.propagate(store) };
        let (first, second) = (store.cell(watches) as usize, store.cell(watches.at(1)) as usize);
        if (place as usize == first || place as usize == second)
            && let Some(places) =
                self.support(store, [first].into_iter().chain(second..self.literals.len()))?
        {
            store.set_cell(watches, places[0] as i64);
            store.set_cell(watches.at(1), places[1] as i64);
        }
        Ok(State::Stable)
    }

    fn cost(&self) -> Cost {
        Cost::Constant
    }

    fn is_absorbed(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::engine::Flat;
    use crate::store::View;
    use crate::testing::{Sketch, check_flats};

    fn literals(sketch: &mut Sketch) -> Vec<View> {
        sketch.expect_domain_consistency();
        (0..sketch.rng.usize(..9)).map(|_| sketch.literal()).collect()
    }

    #[test]
    fn clauses() {
        check_flats(400, |sketch| Flat::Clause(literals(sketch)));
    }

    #[test]
    fn disjunctions() {
        check_flats(400, |sketch| Flat::Disjunction {
            literals: literals(sketch),
            result: sketch.literal(),
        });
    }
}
