//! An odd number of literals is true.

use crate::base::Key;
use crate::engine::{Cost, Filter, Outcome, Setup, State};
use crate::store::{Cell, Failed, Store, VarId, View};

pub(super) fn build(literals: &[View], setup: &mut Setup) -> Box<dyn Filter> {
    literals.iter().zip(0..).for_each(|(&literal, place)| setup.on_fixed(literal, place));
    let state = setup.store.add_cells([2 * literals.len() as i64]);
    Box::new(Parity { literals: literals.into(), state })
}

struct Parity {
    literals: Box<[View]>,
    /// Twice the number of literals not yet announced, plus the parity of the others.
    state: Cell,
}

impl Filter for Parity {
    fn propagate(&self, store: &mut Store) -> Outcome {
        if store.cell(self.state) >= 4 {
            return Ok(State::Stable);
        }
        let last = self.literals.iter().find(|&&literal| !store.is_fixed(literal));
        let odd = self.literals.iter().fold(0, |odd, &literal| odd ^ store.min(literal));
        match last {
            Some(&literal) => store.fix(literal, 1 - odd)?,
            None if odd == 0 => return Err(Failed),
            None => {}
        }
        Ok(State::Entailed)
    }

    fn fixed(&self, store: &mut Store, place: u32) -> Outcome {
        let state = (store.cell(self.state) - 2) ^ store.min(self.literals[place as usize]);
        store.set_cell(self.state, state);
        self.propagate(store)
    }

    fn cost(&self) -> Cost {
        Cost::Constant
    }

    fn residue(&self, store: &Store, _: &[VarId], key: &mut Key) {
        key.flag(store.cell(self.state) & 1 == 1);
    }
}

#[cfg(test)]
mod tests {
    use crate::engine::Flat;
    use crate::testing::check_flats;

    #[test]
    fn parities() {
        check_flats(400, |sketch| {
            sketch.expect_domain_consistency();
            Flat::Parity((0..sketch.rng.usize(..7)).map(|_| sketch.literal()).collect())
        });
    }
}
