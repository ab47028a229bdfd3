//! A hash join of two tables on the axes that they share, and the sums of its pairs' products.
//!
//! The larger table's entries are divided by axes that the result keeps. So no two parts add to one
//! cell, and each thread sums into a small table of its own. The parts do not depend on the threads.

use super::costs;
use super::table::{Contraction, Halt, Keys, Table};
use crate::algebra::{Operands, Product};
use crate::base::costs::{ALONE_NANOS, SPARSE_ENTRY_NANOS, SPARSE_PAIR_NANOS};
use crate::base::{locked, unwrapped};
use crate::structure::threads::share_jobs;
use foldhash::{HashMap, HashSet};
use std::hash::BuildHasher;
use std::sync::Mutex;

const BATCH: usize = 1024;
const MOST_PARTS: usize = 64;
/// What a key takes in a hash table, while that grows.
pub(super) const HASHED_BYTES: f64 = 48.0;

/// A cell that is not zero.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// Its key on the shared axes, and what else a pair needs to know of it.
    pub(super) shared: u64,
    pub(super) own: u64,
    pub(super) place: u32,
}

/// How one kind of table is joined. A side is 0 or 1.
pub(super) trait Pairing: Sync {
    fn keys(keys: Vec<u64>) -> Keys;

    fn entry(&self, side: usize, place: u32, key: u64) -> Entry;

    /// A key on some of its last axes, of which the result keeps so many.
    fn tail(&self, side: usize, kept: usize, key: u64) -> u64;

    /// Adds the products of two entries with the same shared key.
    fn add(&self, sums: &mut Sums, entries: [&Entry; 2]) -> Result<(), Halt>;
}

/// What the parts share.
pub(super) struct Join<'a> {
    contraction: &'a Contraction<'a>,
    operands: Operands<'a>,
    wanted: Option<HashSet<u64>>,
    /// The nanoseconds so far, and the cells of the result.
    used: Mutex<(f64, usize)>,
}

/// One part of the result, as it grows.
pub(super) struct Sums<'a> {
    join: &'a Join<'a>,
    keys: Vec<u64>,
    /// The place of each key, unless nothing is summed and so none repeats.
    places: Option<HashMap<u64, u32>>,
    words: Vec<u64>,
    waiting: Vec<Product>,
    /// The products for cells that are not wanted.
    skipped: usize,
}

impl<'a> Join<'a> {
    pub(super) fn new(contraction: &'a Contraction, operands: Operands<'a>) -> Result<Self, Halt> {
        let [left, right] = contraction.operands.map(|table| &table.cells);
        let nanos = (left.nonzero + right.nonzero) as f64 * SPARSE_ENTRY_NANOS;
        if nanos > contraction.nanos {
            return Err(Halt::Paused(nanos));
        }
        let listed = left.nonzero.min(right.nonzero) as f64 * HASHED_BYTES;
        if left.len().max(right.len()) > u32::MAX as usize / 32 || listed > contraction.room {
            return Err(Halt::NoRoom);
        }
        let wanted = contraction.wanted.map(|keys| keys.iter().copied().collect());
        Ok(Self { contraction, operands, wanted, used: Mutex::new((nanos, 0)) })
    }

    /// The result, and the nanoseconds that it took.
    pub(super) fn run<P: Pairing>(
        self,
        tables: [&Table; 2],
        pairing: &P,
    ) -> Result<(Table, f64), Halt> {
        let many = usize::from(tables[1].cells.nonzero >= tables[0].cells.nonzero);
        let entry =
            |side: usize, place: usize| pairing.entry(side, place as u32, tables[side].key(place));
        let mut listed = Vec::from_iter(tables[1 - many].entries().map(|at| entry(1 - many, at.0)));
        listed.sort_unstable_by_key(|entry| (entry.shared, entry.place));
        let groups = listed.chunk_by(|a, b| a.shared == b.shared);
        let groups: HashMap<_, _> = groups.map(|group| (group[0].shared, group)).collect();
        let parts = self.divide(tables[many], |kept, key| pairing.tail(many, kept, key));
        let mut results = vec![(Vec::new(), Vec::new()); parts.len()];
        let fill = |(places, result): (Vec<u32>, &mut _)| {
            let mut sums = Sums::new(&self, places.len());
            for one in places.into_iter().map(|place| entry(many, place as usize)) {
                for other in groups.get(&one.shared).copied().unwrap_or_default() {
                    pairing
                        .add(&mut sums, if many == 0 { [&one, other] } else { [other, &one] })?;
                }
            }
            sums.flush().map(|()| *result = (sums.keys, sums.words))
        };
        let threads = self.contraction.settings.threads.min(parts.len());
        share_jobs(threads, parts.into_iter().zip(&mut results), fill)?;
        let (nanos, len) = unwrapped(self.used);
        let mut keys = Vec::with_capacity(len);
        let mut words = Vec::with_capacity(len * self.operands.stride());
        for (own_keys, own_words) in results {
            keys.extend(own_keys);
            words.extend(own_words);
        }
        let cells = self.operands.finish(words);
        Ok((Table::new(self.contraction.kept.clone(), P::keys(keys), cells), nanos))
    }

    /// The places of a table's entries, in parts that are each worth a thread.
    fn divide(&self, table: &Table, tail: impl Fn(usize, u64) -> u64) -> Vec<Vec<u32>> {
        let Contraction { kept, settings, .. } = *self.contraction;
        let nanos = table.cells.nonzero as f64 * (SPARSE_ENTRY_NANOS + SPARSE_PAIR_NANOS);
        let count = ((nanos / ALONE_NANOS / settings.costs.overhead) as usize).clamp(1, MOST_PARTS);
        if count == 1 {
            return vec![table.entries().map(|(place, _)| place as u32).collect()];
        }
        let kept = table.axes.iter().rev().take_while(|axis| kept.contains(axis)).count();
        let mut parts = vec![Vec::new(); count];
        for (place, key) in table.entries() {
            let hash = foldhash::quality::FixedState::with_seed(0).hash_one(tail(kept, key));
            parts[(((hash >> 32) * count as u64) >> 32) as usize].push(place as u32);
        }
        parts
    }
}

impl<'a> Sums<'a> {
    /// For so many entries of the larger table.
    fn new(join: &'a Join<'a>, entries: usize) -> Self {
        let Contraction { kept, ref union, room, .. } = *join.contraction;
        let likely = (entries / 2).min((room / HASHED_BYTES / 4.0) as usize);
        let places = (kept.len() < union.len())
            .then(|| HashMap::with_capacity_and_hasher(likely, Default::default()));
        Self { join, keys: Vec::new(), places, words: Vec::new(), waiting: Vec::new(), skipped: 0 }
    }

    /// Adds the product of the operands' cells at these places to the cell with this key.
    #[inline]
    pub(super) fn add(&mut self, key: u64, left: u32, right: u32) -> Result<(), Halt> {
        if self.join.wanted.as_ref().is_some_and(|wanted| !wanted.contains(&key)) {
            return self.skip();
        }
        let new = self.keys.len() as u32;
        let sum = self.places.as_mut().map_or(new, |places| *places.entry(key).or_insert(new));
        if sum == new {
            self.keys.push(key);
        }
        self.waiting.push(Product { left, right, sum });
        if self.waiting.len() < BATCH { Ok(()) } else { self.flush() }
    }

    fn skip(&mut self) -> Result<(), Halt> {
        self.skipped += 1;
        let is_due = self.skipped.is_multiple_of(BATCH * BATCH);
        if is_due && self.join.contraction.stop.poll() { Err(Halt::Stopped) } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), Halt> {
        let Join { contraction, operands, used, .. } = self.join;
        let (stop, stride) = (contraction.stop, operands.stride());
        let product = costs::product_nanos(operands.word_products().map(|words| words as f64));
        let (nanos, len) = {
            let mut used = locked(used);
            used.0 += self.waiting.len() as f64 * (SPARSE_PAIR_NANOS + product);
            used.1 += self.keys.len() - self.words.len() / stride;
            *used
        };
        if nanos > contraction.nanos {
            return Err(Halt::Paused(2.0 * contraction.nanos));
        }
        let bytes = len as f64 * (HASHED_BYTES + 8.0 * stride as f64);
        if bytes > contraction.room || len > u32::MAX as usize / 2 {
            return Err(Halt::NoRoom);
        }
        self.words.resize(self.keys.len() * stride, 0);
        operands.add_products(&mut self.words, [0, 0], &self.waiting, stop);
        let is_stopped = self.waiting.len() == BATCH && stop.poll();
        self.waiting.clear();
        if is_stopped { Err(Halt::Stopped) } else { Ok(()) }
    }
}
