//! A literal that says whether an item is in a set.

use super::ByRules;
use crate::Domain;
use crate::engine::{Cost, Filter, Outcome, Setup, State};
use crate::store::{Event, Store, View};

pub(super) fn build(item: View, set: &Domain, literal: View, setup: &mut Setup) -> Box<dyn Filter> {
    if !setup.store.is_small(item.var) {
        let values = setup.store.domain(item);
        let sides = [values.intersection(&set.complement()), values.intersection(set)];
        let is_threshold = sides[0].max() < sides[1].min() || sides[1].max() < sides[0].min();
        setup.watch(item, if is_threshold { Event::Bounds } else { Event::Any });
        setup.on_fixed(literal, 0);
        return Box::new(WideMember { item, literal, sides });
    }
    for truth in [false, true] {
        let items = setup.store.bits_where(item, |value| set.contains(value) == truth);
        let literals = setup.store.bits_where(literal, |value| (value == 1) == truth);
        setup.rule(item.var, items, literal.var, !literals);
        setup.rule(literal.var, literals, item.var, !items);
    }
    Box::new(ByRules)
}

struct WideMember {
    item: View,
    literal: View,
    /// The values that make the literal 0, and those that make it 1.
    sides: [Domain; 2],
}

impl WideMember {
    fn meets(&self, store: &Store, side: &Domain) -> bool {
        let (min, max) = store.bounds(self.item);
        let ranges = &side.pairs()[side.pairs().partition_point(|range| range.1 < min)..];
        ranges.iter().take_while(|range| range.0 <= max).any(|&(lo, hi)| {
            lo <= min || max <= hi || store.next_value(self.item, lo - 1).is_some_and(|v| v <= hi)
        })
    }
}

impl Filter for WideMember {
    fn propagate(&self, store: &mut Store) -> Outcome {
        match (0..2).find(|&side| !self.meets(store, &self.sides[side])) {
            Some(impossible) => {
                store.remove(self.literal, impossible as i64).map(|()| State::Entailed)
            }
            None => Ok(State::Stable),
        }
    }

    fn fixed(&self, store: &mut Store, _: u32) -> Outcome {
        store.restrict(self.item, &self.sides[store.min(self.literal) as usize])?;
        Ok(State::Entailed)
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
    use crate::Domain;
    use crate::engine::Flat;
    use crate::testing::check_flats;

    #[test]
    fn membership() {
        check_flats(900, |sketch| {
            sketch.expect_domain_consistency();
            let some: Domain = (0..sketch.rng.usize(..4)).map(|_| sketch.rng.i64(-3..4)).collect();
            let domain =
                [some.complement(), some, Domain::from(1..)][sketch.rng.usize(..3)].clone();
            Flat::Member { literal: sketch.literal(), item: sketch.view(-3, 3), domain }
        });
    }
}
