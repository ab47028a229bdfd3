//! Filtering by matching (Régin's method), for any domains.
//!
//! An item with as many values as there are items always finds one. So only the others, the
//! narrow items, are matched, and a huge domain is never walked.

use crate::base::Digraph;
use crate::constraints::support::CellSet;
use crate::store::{Failed, Store, View};
use foldhash::HashMap;

const NOBODY: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Matching {
    /// By item: its value in the last run, which is this run's first guess.
    guesses: Vec<i64>,
    narrow: Vec<usize>,
    roomy: Vec<usize>,
    /// The narrow items' values, and the number of each.
    values: Vec<i64>,
    numbers: HashMap<i64, u32>,
    /// From each narrow item to the numbers of its values.
    choices: Digraph,
    value_of: Vec<u32>,
    owner: Vec<u32>,
    /// By value: the last search that reached it, and from which item.
    reached: Vec<(u32, u32)>,
    queue: Vec<u32>,
    /// From each narrow item to the owners of its values.
    displaces: Digraph,
}

impl Matching {
    pub(super) fn prune(
        &mut self,
        store: &mut Store,
        items: &[View],
        open: CellSet,
    ) -> Result<(), Failed> {
        self.read(store, items, open);
        self.complete()?;

        // One more node owns the unused values, and can displace anyone.
        let spare = self.narrow.len() as u32;
        self.displaces.clear();
        for item in 0..self.narrow.len() {
            let values = self.choices.targets(item).iter();
            self.displaces.add_node(values.map(|&value| self.owner[value as usize].min(spare)));
        }
        self.displaces.add_node(0..spare);
        let components = self.displaces.components();

        for (item, &place) in self.narrow.iter().enumerate() {
            for &value in self.choices.targets(item) {
                if components[self.owner[value as usize].min(spare) as usize] != components[item] {
                    store.remove(items[place], self.values[value as usize])?;
                }
            }
            let own = self.values[self.value_of[item] as usize];
            self.guesses[place] = own;
            if components[item] != components[spare as usize] {
                self.roomy.iter().try_for_each(|&other| store.remove(items[other], own))?;
            }
        }
        Ok(())
    }

    fn read(&mut self, store: &Store, items: &[View], open: CellSet) {
        self.guesses.resize(items.len(), 0);
        self.narrow.clear();
        self.roomy.clear();
        self.values.clear();
        self.numbers.clear();
        self.choices.clear();
        let count = open.len(store) as u64;
        for place in open.iter(store) {
            if store.size(items[place]) >= count {
                self.roomy.push(place);
                continue;
            }
            self.narrow.push(place);
            self.choices.add_node(store.values(items[place]).map(|value| {
                *self.numbers.entry(value).or_insert_with(|| {
                    self.values.push(value);
                    self.values.len() as u32 - 1
                })
            }));
        }
    }

    /// Gives every narrow item a value of its own.
    fn complete(&mut self) -> Result<(), Failed> {
        self.owner.clear();
        self.owner.resize(self.values.len(), NOBODY);
        self.reached.clear();
        self.reached.resize(self.values.len(), (NOBODY, NOBODY));
        self.value_of.clear();
        for (item, &place) in self.narrow.iter().enumerate() {
            let guess = self.choices.targets(item).iter().find(|&&value| {
                self.values[value as usize] == self.guesses[place]
                    && self.owner[value as usize] == NOBODY
            });
            if let Some(&value) = guess {
                self.owner[value as usize] = item as u32;
            }
            self.value_of.push(guess.copied().unwrap_or(NOBODY));
        }
        for item in 0..self.narrow.len() {
            if self.value_of[item] == NOBODY {
                let mut value = self.nearest_unused(item as u32).ok_or(Failed)?;
                while value != NOBODY {
                    let taker = self.reached[value as usize].1;
                    self.owner[value as usize] = taker;
                    value = std::mem::replace(&mut self.value_of[taker as usize], value);
                }
            }
        }
        Ok(())
    }

    /// Searches breadth first, and leaves the way back in `reached`.
    fn nearest_unused(&mut self, start: u32) -> Option<u32> {
        self.queue.clear();
        self.queue.push(start);
        for next in 0.. {
            let item = *self.queue.get(next)?;
            for &value in self.choices.targets(item as usize) {
                if self.reached[value as usize].0 != start {
                    self.reached[value as usize] = (start, item);
                    match self.owner[value as usize] {
                        NOBODY => return Some(value),
                        owner => self.queue.push(owner),
                    }
                }
            }
        }
        None
    }
}
