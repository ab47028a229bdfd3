//! Every item is one of the keys, and each key is taken as often as its count says.

use super::support::{Alphabet, CellSet, FirstRun, state_at_rest, width_of};
use crate::base::{Key, Stop};
use crate::engine::{
    Filter, Flat, Form, Global, Known, Outcome, Setup, Signature, State, Sum, Worth,
};
use crate::store::{Cell, Event, Failed, Scratch, Store, VarId, View, ones};
use crate::{Domain, Relation};

/// With more terms in all, it is not restated as sums.
const MOST_TERMS: usize = 1 << 20;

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

/// The keys are distinct.
pub(crate) fn cardinality(mut items: Vec<View>, counts: &[(i64, View)]) -> Flat {
    items.extend(counts.iter().map(|count| count.1));
    Flat::global(items, Keys(counts.iter().map(|count| count.0).collect()))
}

/// For each key, the sum that says how often it is taken.
pub(crate) fn tallies(items: &[View], counts: &[(i64, View)]) -> Vec<Sum> {
    let tally = |&(key, count): &(i64, View)| {
        let taken = Worth::within([key], 1);
        let takers = items.iter().map(|&item| (item, taken.clone()));
        Sum::new([(count, Worth::Times(-1))].into_iter().chain(takers), Relation::Eq, 0)
    };
    counts.iter().map(tally).collect()
}

/// The scope is the items, and then the count of each key.
struct Keys(Vec<i64>);

impl Keys {
    fn split<'a, T: Copy>(&self, scope: &'a [T]) -> (&'a [T], Vec<(i64, T)>) {
        let (items, counts) = scope.split_at(scope.len() - self.0.len());
        (items, self.0.iter().copied().zip(counts.iter().copied()).collect())
    }
}

impl Global for Keys {
    fn holds(&self, values: &[i64], _: &Stop) -> bool {
        let (items, counts) = self.split(values);
        let taken = |key| items.iter().filter(|&&item| item == key).count() as i64;
        counts.iter().all(|&(key, count)| taken(key) == count)
            && counts.iter().map(|count| count.1).sum::<i64>() == items.len() as i64
    }

    fn check_cost(&self, items: usize) -> Option<usize> {
        Some(items * items)
    }

    fn filter(&self, items: &[View], setup: &mut Setup) -> Box<dyn Filter> {
        let (items, counts) = self.split(items);
        build(items, &counts, setup)
    }

    fn form<'a>(&'a self, items: &'a [View], _: &Store) -> Form<'a> {
        if items.len() * self.0.len() > MOST_TERMS {
            return Form::Opaque(items.to_vec(), Signature::by_address(self));
        }
        let (items, counts) = self.split(items);
        let (mut sums, stray) = (tallies(items, &counts), Domain::from(&self.0).complement());
        let stray = Worth::within(stray, 1);
        sums.push(Sum::new(items.iter().map(|&item| (item, stray.clone())), Relation::Eq, 0));
        Form::Sums(sums)
    }

    fn determined(&self, items: &[View], known: &Known) -> Vec<VarId> {
        let (items, counts) = items.split_at(items.len() - self.0.len());
        if known.has_all(items) {
            counts.iter().map(|count| count.var).collect()
        } else {
            Vec::new()
        }
    }
}

fn build(items: &[View], counts: &[(i64, View)], setup: &mut Setup) -> Box<dyn Filter> {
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
            super::cardinality(items, &counts)
        });
    }

    #[test]
    fn the_residue_is_the_quotas_left() {
        let engine = at_root([vec![0..=1; 6], vec![3..=3]].concat(), |x| {
            super::cardinality(x[..6].to_vec(), &[(0, x[6]), (1, x[6])])
        });
        let engine = engine.unwrap();
        let after = |a, b| residue_after(&engine, &[(0, a), (1, b)]);
        assert_eq!(after(0, 1), after(1, 0));
        assert_ne!(after(0, 1), after(1, 1));
    }
}
