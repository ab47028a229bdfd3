//! `result = |x|`.

use super::binary;
use crate::base::Interval;
use crate::engine::{Cost, Filter, Masks, Outcome, Setup, State};
use crate::store::{Event, Store, View};

pub(super) fn build(x: View, result: View, setup: &mut Setup) -> Box<dyn Filter> {
    let store = &*setup.store;
    if x.var != result.var && store.is_small(x.var) && store.is_small(result.var) {
        let holds = |a, b| x.of(a).checked_abs() == Some(result.of(b));
        return binary::masks(Masks::tabulate(store, [x.var, result.var], holds), setup);
    }
    setup.watch_all(&[x, result], Event::Bounds);
    Box::new(Abs { x, result })
}

struct Abs {
    x: View,
    result: View,
}

impl Filter for Abs {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let Self { x, result } = *self;
        let sizes = Interval::from(store.bounds(x)).abs();
        store.set_wide_bounds(result, sizes.lo, sizes.hi)?;
        let (least, most) = store.bounds(result);
        store.set_bounds(x, -most, most)?;
        store.remove_range(x, 1 - least, least - 1)?;
        Ok(if least == most { State::Entailed } else { State::Active })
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
    use crate::testing::check_flats;

    #[test]
    fn absolute_values() {
        check_flats(600, |sketch| Flat::Abs { x: sketch.view(-4, 3), result: sketch.view(-2, 6) });
    }
}
