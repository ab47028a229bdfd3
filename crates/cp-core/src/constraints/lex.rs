//! One list is lexicographically at most another.

use super::support::{state_at_rest, write_if_fixed};
use crate::base::{Key, Stop};
use crate::engine::{
    Filter, Flat, Form, Global, Machine, Memory, Outcome, Reading, Relaxation, Setup, Signature,
    State,
};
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

/// The two lists are equally long.
pub(crate) fn lex(left: Vec<View>, right: Vec<View>) -> Flat {
    Flat::global(left.into_iter().zip(right).flat_map(<[_; 2]>::from).collect(), InOrder)
}

/// Its items alternate between the two lists.
struct InOrder;

impl Global for InOrder {
    fn holds(&self, values: &[i64], _: &Stop) -> bool {
        values.chunks(2).find(|pair| pair[0] != pair[1]).is_none_or(|pair| pair[0] < pair[1])
    }

    fn check_cost(&self, items: usize) -> Option<usize> {
        Some(1 + items / 4)
    }

    fn filter(&self, items: &[View], setup: &mut Setup) -> Box<dyn Filter> {
        build(items, setup)
    }

    fn form<'a>(&'a self, items: &'a [View], _: &Store) -> Form<'a> {
        Form::Machines(vec![Reading::new(items.iter().copied(), Self)])
    }

    fn relax(&self, items: &[View], relaxation: &mut Relaxation) {
        let store = relaxation.store;
        let is_tie = |a, b| a == b || store.value(a).is_some_and(|v| store.value(b) == Some(v));
        let mut rest = items.chunks(2).filter(|pair| !is_tie(pair[0], pair[1]));
        if let Some(first) = rest.next() {
            let is_strict = rest.next().is_some_and(|next| store.min(next[0]) > store.max(next[1]));
            relaxation.precedes(first[0], is_strict.into(), first[1]);
        }
    }
}

/// The memory says whether the order is settled, and has the letter that waits for its partner.
impl Machine for InOrder {
    fn read(&self, (is_settled, waiting): Memory, at: usize, item: i64) -> Option<Memory> {
        let item = i128::from(item);
        match at % 2 {
            _ if is_settled == 1 => Some((1, 0)),
            0 => Some((0, item)),
            _ => (waiting <= item).then_some((i128::from(waiting < item), 0)),
        }
    }

    fn accepts(&self, _: Memory) -> bool {
        true
    }

    fn commutes(&self) -> bool {
        false
    }

    fn bits(&self) -> f64 {
        1.0
    }

    fn signature(&self) -> Signature {
        Signature("lex", Vec::new())
    }
}

fn build(items: &[View], setup: &mut Setup) -> Box<dyn Filter> {
    let (mut pairs, mut strict) = (Vec::new(), false);
    for (x, y) in items.chunks(2).map(|pair| (pair[0], pair[1])) {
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
    use crate::testing::{at_root, check_flats};

    #[test]
    fn leaves_only_supported_values() {
        check_flats(600, |sketch| {
            sketch.expect_domain_consistency();
            let length = sketch.rng.usize(0..=4);
            let lo = sketch.rng.choice([0, i64::MIN, i64::MAX - 2]).unwrap();
            let hi = lo + sketch.rng.i64(1..=2);
            super::lex(sketch.views(length, lo, hi), sketch.views(length, lo, hi))
        });
    }

    #[test]
    fn a_variable_against_its_own_shift_does_not_creep() {
        let outcome = at_root([0..=1_i64 << 60], |x| {
            super::lex(vec![crate::store::View { offset: 1, ..x[0] }], x)
        });
        assert!(outcome.is_err());
    }
}
