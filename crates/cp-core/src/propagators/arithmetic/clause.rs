//! Clauses, and literals that stand for a disjunction.

use super::ByRules;
use crate::propagators::{Cost, Filter, Outcome, Setup, State};
use crate::store::{Cell, Failed, Store, VarId, View};
use smallvec::SmallVec;

/// A shorter clause is read whole whenever a literal becomes false.
const LEAST_WATCHED: usize = 6;
const RESULT: u32 = u32::MAX;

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
    /// For a disjunction, its result and its parts. The clause is the parts or not the result.
    disjunction: Option<Box<(View, Vec<View>)>>,
}

pub(super) fn clause(literals: &[View], setup: &mut Setup) -> Box<dyn Filter> {
    if let &[a, b] = literals {
        setup.implies(a.opposite(), b);
        setup.implies(b.opposite(), a);
        setup.implies(a, a);
        setup.implies(b, b);
        return Box::new(ByRules);
    }
    literals.iter().for_each(|&literal| setup.implies(literal, literal));
    Box::new(Clause::new(literals.iter().copied(), setup))
}

pub(super) fn disjunction(parts: &[View], result: View, setup: &mut Setup) -> Box<dyn Filter> {
    parts.iter().for_each(|&part| setup.implies(part, result));
    setup.on_fixed(result, RESULT);
    let clause = Clause::new(parts.iter().copied().chain([result.opposite()]), setup);
    Box::new(Clause { disjunction: Some(Box::new((result, parts.to_vec()))), ..clause })
}

impl Clause {
    fn new(views: impl Iterator<Item = View>, setup: &mut Setup) -> Self {
        let mut literals = SmallVec::new();
        for view in views {
            if let Some(bit) = setup.store.bits_where(view, |value| value == 1).checked_ilog2() {
                setup.on_fixed(view, literals.len() as u32);
                literals.push(Literal { var: view.var, bit });
            }
        }
        let watches = (literals.len() >= LEAST_WATCHED).then(|| setup.store.add_cells([0, 1]));
        Self { literals, watches, disjunction: None }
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
        if place == RESULT {
            let Some((result, parts)) = self.disjunction.as_deref() else {
                return Ok(State::Stable);
            };
            if store.min(*result) == 1 {
                return Ok(State::Stable);
            }
            return parts.iter().try_for_each(|&part| store.fix(part, 0)).map(|()| State::Entailed);
        }
        let Some(watches) = self.watches else { return self.propagate(store) };
        let [first, second] = [0, 1].map(|which| store.cell(watches.at(which)) as usize);
        if [first, second].contains(&(place as usize))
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
    use crate::compile::Flat;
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
