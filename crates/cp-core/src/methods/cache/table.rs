//! Finished counts by exact key, shared by every thread, within a memory budget.

use crate::algebra::{Number, Value};
use crate::base::locked;
use hashbrown::HashTable;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

#[derive(Clone, Copy)]
struct Entry {
    /// A key of one word, or where a longer one starts in `Shelf::words`.
    key: u64,
    /// The count's low and high words, or its place in `Shelf::large` and `LARGE`.
    count: [u64; 2],
}

const LARGE: u64 = u64::MAX;

/// The entries whose first variable is the same.
#[derive(Default)]
struct Shelf {
    short: HashTable<Entry>,
    long: HashTable<Entry>,
    /// Long keys, each after its length.
    words: Vec<u64>,
    large: Vec<Value>,
    large_bytes: usize,
    last_used: usize,
}

fn long_key<'a>(words: &'a [u64], entry: &Entry) -> &'a [u64] {
    &words[entry.key as usize + 1..][..words[entry.key as usize] as usize]
}

impl Shelf {
    fn len(&self) -> usize {
        self.short.len() + self.long.len()
    }

    fn bytes(&self) -> usize {
        self.short.allocation_size()
            + self.long.allocation_size()
            + self.words.capacity() * size_of::<u64>()
            + self.large.capacity() * size_of::<Value>()
            + self.large_bytes
    }

    #[inline]
    fn find(&self, key: &[u64], hasher: Hasher) -> Option<&Entry> {
        match *key {
            [word] => self.short.find(hasher.of(key), |entry| entry.key == word),
            _ => self.long.find(hasher.of(key), |entry| long_key(&self.words, entry) == key),
        }
    }

    #[inline]
    fn count(&self, entry: &Entry) -> Value {
        match entry.count {
            [place, LARGE] => self.large[place as usize].clone(),
            [low, high] => (u128::from(high) << 64 | u128::from(low)).into(),
        }
    }

    /// Two threads may store one key. Both counts are right, so the repeat only takes room.
    fn insert(&mut self, key: &[u64], count: &Value, hasher: Hasher) {
        let small =
            if let Value::Total(Number::Exact(count)) = count { count.to_u128() } else { None };
        let count = match small.map(|count| [count as u64, (count >> 64) as u64]) {
            Some(words) if words[1] != LARGE => words,
            _ => {
                self.large_bytes += count.heap_size();
                self.large.push(count.clone());
                [self.large.len() as u64 - 1, LARGE]
            }
        };
        let hash = hasher.of(key);
        if let [key] = *key {
            self.short.insert_unique(hash, Entry { key, count }, |entry| hasher.of(&[entry.key]));
        } else {
            let entry = Entry { key: self.words.len() as u64, count };
            self.words.push(key.len() as u64);
            self.words.extend(key);
            self.long.insert_unique(hash, entry, |entry| hasher.of(long_key(&self.words, entry)));
        }
    }

    /// A shelf with every other entry.
    fn thinned(&self, hasher: Hasher) -> Self {
        let mut kept = Self { last_used: self.last_used, ..Self::default() };
        for entry in self.short.iter().skip(1).step_by(2) {
            kept.insert(&[entry.key], &self.count(entry), hasher);
        }
        for entry in self.long.iter().skip(1).step_by(2) {
            kept.insert(long_key(&self.words, entry), &self.count(entry), hasher);
        }
        kept
    }
}

#[derive(Clone, Copy)]
struct Hasher {
    /// Tests clear bits here to force collisions.
    mask: u64,
}

impl Hasher {
    #[inline]
    fn of(self, key: &[u64]) -> u64 {
        let state = foldhash::fast::FixedState::with_seed(0);
        key.iter().fold(0, |hash, &word| state.hash_one((hash, word))) & self.mask
    }
}

pub(super) struct Table {
    shelves: Vec<Mutex<Shelf>>,
    hasher: Hasher,
    /// The bytes past which the next entry evicts others.
    pub(super) budget: usize,
    bytes: AtomicUsize,
    /// The bytes ever added, which serve as a clock.
    added: AtomicUsize,
    evicting: Mutex<()>,
    evictions: AtomicU64,
}

impl Table {
    pub(super) fn new(nodes: usize, budget: usize, hash_mask: u64) -> Self {
        Self {
            shelves: (0..nodes).map(|_| Mutex::default()).collect(),
            hasher: Hasher { mask: hash_mask },
            budget,
            bytes: 0.into(),
            added: 0.into(),
            evicting: Mutex::default(),
            evictions: 0.into(),
        }
    }

    #[inline]
    fn shelf(&self, node: usize) -> MutexGuard<'_, Shelf> {
        locked(&self.shelves[node])
    }

    #[inline]
    pub(super) fn get(&self, node: usize, key: &[u64]) -> Option<Value> {
        let mut shelf = self.shelf(node);
        shelf.last_used = self.added.load(Relaxed);
        shelf.find(key, self.hasher).map(|entry| shelf.count(entry))
    }

    pub(super) fn insert(&self, node: usize, key: &[u64], count: &Value) {
        let mut shelf = self.shelf(node);
        let before = shelf.bytes();
        shelf.insert(key, count, self.hasher);
        let growth = shelf.bytes() - before;
        if growth > 0 {
            shelf.last_used = self.added.fetch_add(growth, Relaxed) + growth;
            let bytes = self.bytes.fetch_add(growth, Relaxed) + growth;
            drop(shelf);
            if bytes > self.budget {
                self.evict();
            }
        }
    }

    /// How many entries were dropped since the last call.
    pub(super) fn take_evictions(&self) -> u64 {
        self.evictions.swap(0, Relaxed)
    }

    /// Empties the shelves that the search has left behind. If that is not enough, thins them all.
    #[cold]
    fn evict(&self) {
        let Ok(_only_evictor) = self.evicting.try_lock() else { return };
        let recent = self.added.load(Relaxed).saturating_sub(self.budget / 4);
        self.replace_each(|shelf| (shelf.last_used < recent).then(Shelf::default));
        if self.bytes.load(Relaxed) > self.budget / 4 * 3 {
            // Small shelves cost little, and their entries often stand for the most work.
            let small = self.budget / 4 / self.shelves.len();
            self.replace_each(|shelf| (shelf.bytes() > small).then(|| shelf.thinned(self.hasher)));
        }
    }

    fn replace_each(&self, replacement: impl Fn(&Shelf) -> Option<Shelf>) {
        for node in 0..self.shelves.len() {
            let mut shelf = self.shelf(node);
            if let Some(new) = replacement(&shelf) {
                self.evictions.fetch_add((shelf.len() - new.len()) as u64, Relaxed);
                self.bytes.fetch_add(new.bytes(), Relaxed);
                self.bytes.fetch_sub(shelf.bytes(), Relaxed);
                *shelf = new;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Count;

    #[test]
    fn colliding_keys_keep_their_own_counts_within_the_budget() {
        let (table, budget) = (Table::new(3, 20_000, 1), 20_000);
        let key = |seed: u64| vec![seed; 1 + seed as usize % 3];
        let count =
            |seed: u64| Value::from(Count::from(u128::MAX >> (seed % 70)) * Count::from(seed % 3));
        for seed in 0..3000 {
            table.insert(seed as usize % 2, &key(seed), &count(seed));
            assert!((0..3).map(|node| table.shelf(node).bytes()).sum::<usize>() <= budget);
        }
        let kept =
            (0..3000).filter_map(|seed| Some((seed, table.get(seed as usize % 2, &key(seed))?)));
        let kept: Vec<_> = kept.collect();
        assert!(kept.iter().all(|(seed, found)| *found == count(*seed)));
        assert_eq!(kept.len() as u64 + table.take_evictions(), 3000);
        assert!((20..1000).contains(&kept.len()));
    }
}
