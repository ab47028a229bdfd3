//! Filtering by matching, where all the values fit one word.
//!
//! Give each item a value of its own. A value leads to the other values of its owner. An item may
//! take any value that leads back to its own, or on to one that nobody owns.

use crate::constraints::support::Window;
use crate::store::{Failed, Store, ones};

pub(super) struct Matching {
    /// Each item's value. The last run's is the next run's first guess.
    value_of: [u8; 64],
    owner: [u8; 64],
    domains: [u64; 64],
    owned: u64,
}

impl Default for Matching {
    fn default() -> Self {
        Self { value_of: [0; 64], owner: [0; 64], domains: [0; 64], owned: 0 }
    }
}

impl Matching {
    pub(super) fn prune(
        &mut self,
        store: &mut Store,
        windows: &[Window],
        open: u64,
    ) -> Result<(), Failed> {
        let mut unmatched = 0;
        self.owned = 0;
        for item in ones(open) {
            self.domains[item] = windows[item].bits(store);
            if (self.domains[item] & !self.owned) >> self.value_of[item] & 1 == 1 {
                self.assign(item, self.value_of[item].into());
            } else {
                unmatched |= 1 << item;
            }
        }
        if !ones(unmatched).all(|item| self.augment(item, &mut 0)) {
            return Err(Failed);
        }

        let loose = self.leading_to(!self.owned, self.owned);
        let mut tight = !loose;
        if tight != 0 {
            for value in ones(loose & self.owned) {
                windows[usize::from(self.owner[value])].keep(store, loose)?;
            }
        }
        while tight != 0 {
            let seed = tight & tight.wrapping_neg();
            let cycle = self.leading_to(seed, self.led_to_from(seed, tight));
            for value in ones(cycle) {
                windows[usize::from(self.owner[value])].keep(store, cycle)?;
            }
            tight &= !cycle;
        }
        Ok(())
    }

    fn assign(&mut self, item: usize, value: usize) {
        (self.value_of[item], self.owner[value]) = (value as u8, item as u8);
        self.owned |= 1 << value;
    }

    /// Finds the item a value, moving others if need be. It recurses at most once for each value.
    fn augment(&mut self, item: usize, tried: &mut u64) -> bool {
        let candidates = self.domains[item] & !*tried;
        *tried |= candidates;
        let found = ones(candidates & !self.owned).next().or_else(|| {
            ones(candidates).find(|&value| self.augment(self.owner[value].into(), tried))
        });
        let Some(value) = found else { return false };
        self.assign(item, value);
        true
    }

    fn next(&self, value: usize) -> u64 {
        self.domains[usize::from(self.owner[value])]
    }

    /// `goal`, and the values of `within` that lead to it.
    fn leading_to(&self, mut goal: u64, within: u64) -> u64 {
        loop {
            let before = goal;
            for value in ones(within & !goal) {
                goal |= u64::from(self.next(value) & goal != 0) << value;
            }
            if goal == before {
                return goal;
            }
        }
    }

    /// `start`, and the values of `within` that it leads to.
    fn led_to_from(&self, start: u64, within: u64) -> u64 {
        let (mut reached, mut done) = (start, 0);
        while let Some(value) = ones(reached & !done).next() {
            done |= 1 << value;
            reached |= self.next(value) & within;
        }
        reached
    }
}
