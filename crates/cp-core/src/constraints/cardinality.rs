//! Every item is one of the keys, and each key is taken as often as its count says.

use super::support::{Alphabet, CellSet, FirstRun, state_at_rest, width_of};
use crate::base::Key;
use crate::engine::{Filter, Outcome, Setup, State};
use crate::store::{Cell, Event, Failed, Scratch, Store, VarId, View, ones};

struct Cardinality {
    items: Vec<View>,
    keys: Alphabet,
    /// By the key's number.
    counts: Vec<View>,
    /// The items not yet in `taken`.
    open: CellSet,
    /// For each key, how many fixed items have it.
    taken: Cell,
    first_run: FirstRun,
    /// For each key, how many open items could take it.
    candidates: Scratch,
    at_rest: State,
}

pub(super) fn build(items: &[View], counts: &[(i64, View)], setup: &mut Setup) -> Box<dyn Filter> {
    let mut counts = counts.to_vec();
    counts.sort_unstable();
    let (keys, counts): (Vec<i64>, Vec<View>) = counts.into_iter().unzip();
    setup.watch_all(items, Event::Any);
    setup.watch_all(&counts, Event::Bounds);
    let store = &mut *setup.store;
    Box::new(Cardinality {
        at_rest: state_at_rest(store, items.iter().chain(&counts).copied()),
        items: items.to_vec(),
        open: CellSet::full(store, items.len()),
        taken: store.add_cells(keys.iter().map(|_| 0)),
        keys: Alphabet::new(keys),
        counts,
        first_run: FirstRun::new(store),
        candidates: store.add_scratch(),
    })
}

impl Cardinality {
    /// Brings `taken` and `candidates` up to date, and returns whether any item is open.
    fn tally(&self, store: &mut Store, candidates: &mut Vec<i64>) -> Result<bool, Failed> {
        candidates.clear();
        candidates.resize(self.counts.len(), 0);
        let mut any_open = false;
        self.open.try_for_each(store, |store, at| {
            let item = self.items[at];
            if let Some(value) = store.value(item) {
                let taken = self.taken.at(self.keys.number(value));
                store.set_cell(taken, store.cell(taken) + 1);
                self.open.remove(store, at);
                return Ok(());
            }
            any_open = true;
            for page in &self.keys.pages {
                let values = page.window(store, item).bits(store);
                ones(values).for_each(|bit| candidates[page.number(bit)] += 1);
            }
            Ok(())
        })?;
        Ok(any_open)
    }

    /// The counts add up to the number of items. Returns whether that narrowed any.
    fn balance(&self, store: &mut Store, least: i64, most: i64) -> Result<bool, Failed> {
        let total = self.items.len() as i64;
        let (spare, excess) = (total - least, most - total);
        let mut narrowed = false;
        for &count in &self.counts {
            let (min, max) = store.bounds(count);
            if max - min > spare.min(excess) {
                store.set_bounds(count, max - excess, min + spare)?;
                narrowed = true;
            }
        }
        Ok(narrowed)
    }

    fn filter(&self, store: &mut Store, candidates: &mut Vec<i64>) -> Outcome {
        loop {
            let any_open = self.tally(store, candidates)?;
            let (mut least, mut most, mut changed) = (0, 0, false);
            for page in &self.keys.pages {
                // The keys that no more items may take, and those that all their candidates must.
                let (mut full, mut short) = (0, 0);
                for bit in ones(page.members) {
                    let key = page.number(bit);
                    let (taken, candidates) = (store.cell(self.taken.at(key)), candidates[key]);
                    store.set_bounds(self.counts[key], taken, taken + candidates)?;
                    let (min, max) = store.bounds(self.counts[key]);
                    (least, most) = (least + min, most + max);
                    full |= u64::from(candidates > 0 && max == taken) << bit;
                    short |= u64::from(candidates > 0 && min == taken + candidates) << bit;
                }
                if full | short != 0 {
                    changed = true;
                    self.open.try_for_each(store, |store, at| {
                        let window = page.window(store, self.items[at]);
                        match window.bits(store) & short {
                            0 => window.remove(store, full),
                            owed if owed.is_power_of_two() => window.keep(store, owed),
                            _ => Err(Failed),
                        }
                    })?;
                }
            }
            if !any_open {
                return Ok(State::Entailed);
            }
            if !changed && !self.balance(store, least, most)? {
                return Ok(self.at_rest);
            }
        }
    }
}

impl Filter for Cardinality {
    fn propagate(&self, store: &mut Store) -> Outcome {
        if self.first_run.take(store) {
            self.items.iter().try_for_each(|&item| store.restrict(item, &self.keys.domain))?;
        }
        store.with_scratch(self.candidates, |store, candidates| self.filter(store, candidates))
    }

    /// For each key, how many more items must take it for its count to reach its least value.
    fn residue(&self, store: &Store, _: &[VarId], key: &mut Key) {
        let width = width_of(self.items.len());
        for (at, &count) in self.counts.iter().enumerate() {
            key.bits((store.min(count) - store.cell(self.taken.at(at))) as u64, width);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::engine::Flat;
    use crate::testing::{at_root, check_flats, residue_after};

    #[test]
    fn keeps_the_contract() {
        check_flats(900, |sketch| {
            let count = sketch.rng.usize(0..=5);
            let items = sketch.views(count, 0, 2);
            let mut counts = Vec::new();
            for key in [2, 0, 72, 1, i64::MAX] {
                match sketch.rng.u8(..8) {
                    0 => {}
                    _ if key > 2 && sketch.rng.bool() => {}
                    1 | 2 => counts.push((key, sketch.constant(i64::from(key < 3)))),
                    _ => counts.push((key, sketch.view(-i64::from(key == 0), 3))),
                }
            }
            Flat::Cardinality { items, counts }
        });
    }

    #[test]
    fn the_residue_is_the_quotas_left() {
        let engine = at_root([vec![0..=1; 6], vec![3..=3]].concat(), |x| Flat::Cardinality {
            items: x[..6].to_vec(),
            counts: vec![(0, x[6]), (1, x[6])],
        });
        let engine = engine.unwrap();
        let after = |a, b| residue_after(&engine, &[(0, a), (1, b)]);
        assert_eq!(after(0, 1), after(1, 0));
        assert_ne!(after(0, 1), after(1, 1));
    }
}
