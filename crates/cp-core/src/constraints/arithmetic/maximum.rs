//! The greatest of some items.

use crate::base::Key;
use crate::constraints::support::shares_variable;
use crate::engine::{Cost, Filter, Outcome, Setup, State};
use crate::store::{Event, Failed, Store, VarId, View};

pub(super) fn build(items: &[View], result: View, setup: &mut Setup) -> Box<dyn Filter> {
    setup.watch_all(items, Event::Bounds);
    setup.watch(result, Event::Bounds);
    let is_shared = shares_variable(setup.store, items.iter().copied().chain([result]));
    Box::new(Maximum { items: items.into(), result, is_shared })
}

struct Maximum {
    items: Box<[View]>,
    result: View,
    is_shared: bool,
}

impl Filter for Maximum {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let (floor, ceiling) = store.bounds(self.result);
        let (mut least, mut most, mut rivals, mut leader) = (floor, i64::MIN, 0, self.result);
        for &item in &self.items {
            store.set_max(item, ceiling)?;
            let (min, max) = store.bounds(item);
            (least, most) = (least.max(min), most.max(max));
            if max >= floor {
                (rivals, leader) = (rivals + 1, item);
            }
        }
        if rivals == 0 {
            return Err(Failed);
        }
        store.set_bounds(self.result, least, most)?;
        if rivals == 1 {
            store.set_min(leader, least)?;
        }
        let bounds = store.bounds(self.result);
        if floor == ceiling && self.items.iter().any(|&item| store.min(item) == floor) {
            return Ok(State::Entailed);
        }
        let is_settled = bounds == (floor, most) && floor < most && store.min(leader) <= floor;
        let is_stable = is_settled || floor == ceiling && rivals > 1;
        Ok(if is_stable && !self.is_shared { State::Stable } else { State::Active })
    }

    fn cost(&self) -> Cost {
        if self.items.len() <= 3 { Cost::Constant } else { Cost::Linear }
    }

    /// No fixed item exceeds the least result, so it only matters whether one reaches it.
    fn residue(&self, store: &Store, _: &[VarId], key: &mut Key) {
        let least = store.min(self.result);
        if store.is_fixed(self.result) {
            key.number(store.min(self.result.var).abs_diff(store.base(self.result.var)));
        } else {
            key.flag(self.items.iter().any(|&item| store.value(item) == Some(least)));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::engine::Flat;
    use crate::testing::check_flats;

    #[test]
    fn maxima() {
        check_flats(900, |sketch| {
            let (result, count) = (sketch.view(-1, 3), sketch.rng.usize(1..5));
            Flat::Maximum { items: sketch.views(count, -2, 2), result }
        });
    }
}
