//! One list is lexicographically at most another.

use super::support::{state_at_rest, write_if_fixed};
use crate::base::Key;
use crate::engine::{Filter, Outcome, Setup, State};
use crate::store::{Cell, Event, Failed, Store, VarId, View};
use std::cmp::Ordering;

struct Lex {
    pairs: Vec<(View, View)>,
    /// Whether the pairs may not all be equal.
    strict: bool,
    /// How many pairs at the front are fixed and equal.
    settled: Cell,
    at_rest: State,
}

pub(super) fn build(left: &[View], right: &[View], setup: &mut Setup) -> Box<dyn Filter> {
    let (mut pairs, mut strict) = (Vec::new(), false);
    for (&x, &y) in left.iter().zip(right) {
        // Two shifts of one variable compare as their least values do. Pruning would creep.
        if (x.var, x.negated) != (y.var, y.negated) {
            pairs.push((x, y));
        } else if x != y {
            strict = setup.store.min(x) > setup.store.min(y);
            break;
        }
    }
    let views: Vec<View> = pairs.iter().flat_map(|&(x, y)| [x, y]).collect();
    setup.watch_all(&views, Event::Bounds);
    let at_rest = state_at_rest(setup.store, views);
    Box::new(Lex { pairs, strict, settled: setup.store.add_cells([0]), at_rest })
}

impl Lex {
    /// Whether the pairs from `start` on are in order when each takes the values that `pick` gives.
    fn holds_from(&self, start: usize, pick: impl Fn(View, View) -> (i64, i64)) -> bool {
        let mut values = self.pairs[start..].iter().map(|&(x, y)| pick(x, y));
        values.find(|(x, y)| x != y).map_or(!self.strict, |(x, y)| x < y)
    }
}

impl Filter for Lex {
    fn propagate(&self, store: &mut Store) -> Outcome {
        let mut at = store.cell(self.settled) as usize;
        while let Some(&(x, y)) = self.pairs.get(at) {
            let may_tie = self.holds_from(at + 1, |x, y| (store.min(x), store.max(y)));
            let gap = i128::from(!may_tie);
            store.set_wide_bounds(x, i128::MIN, i128::from(store.max(y)) - gap)?;
            store.set_wide_bounds(y, i128::from(store.min(x)) + gap, i128::MAX)?;
            let start = at;
            while self
                .pairs
                .get(at)
                .is_some_and(|&(x, y)| store.is_fixed(x) && store.value(x) == store.value(y))
            {
                at += 1;
            }
            if at == start {
                store.set_cell(self.settled, at as i64);
                let is_sure = self.holds_from(at, |x, y| (store.max(x), store.min(y)));
                return Ok(if is_sure { State::Entailed } else { self.at_rest });
            }
        }
        if self.strict { Err(Failed) } else { Ok(State::Entailed) }
    }

    /// Nothing after the first fixed pair that differs matters, nor where in its run it stands.
    fn residue(&self, store: &Store, _: &[VarId], key: &mut Key) {
        let is_fixed = |&(x, y): &(View, View)| store.is_fixed(x) && store.is_fixed(y);
        let rest = &self.pairs[store.cell(self.settled) as usize..];
        for run in rest.chunk_by(|a, b| is_fixed(a) && is_fixed(b)) {
            if !is_fixed(&run[0]) {
                write_if_fixed(store, run[0].0, key);
                write_if_fixed(store, run[0].1, key);
                continue;
            }
            let mut orders = run.iter().map(|&(x, y)| store.min(x).cmp(&store.min(y)));
            let order = orders.find(|order| order.is_ne());
            key.flag(order.is_some());
            if order.is_some() {
                return key.flag(order == Some(Ordering::Less));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::engine::Flat;
    use crate::testing::{at_root, check_flats};

    #[test]
    fn leaves_only_supported_values() {
        check_flats(600, |sketch| {
            sketch.expect_domain_consistency();
            let length = sketch.rng.usize(0..=4);
            let lo = sketch.rng.choice([0, i64::MIN, i64::MAX - 2]).unwrap();
            let hi = lo + sketch.rng.i64(1..=2);
            Flat::Lex { left: sketch.views(length, lo, hi), right: sketch.views(length, lo, hi) }
        });
    }

    #[test]
    fn a_variable_against_its_own_shift_does_not_creep() {
        let outcome = at_root([0..=1_i64 << 60], |x| Flat::Lex {
            left: vec![crate::store::View { offset: 1, ..x[0] }],
            right: x,
        });
        assert!(outcome.is_err());
    }
}
