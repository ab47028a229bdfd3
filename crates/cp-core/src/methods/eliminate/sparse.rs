//! The contraction of tables that are mostly zero: a hash join on the axes that they share.

use super::costs;
use super::table::{Axis, Contraction, Halt, Keys, Table};
use crate::algebra::{Operands, Product};
use crate::base::costs::{SPARSE_ENTRY_NANOS, SPARSE_PAIR_NANOS};
use foldhash::HashMap;

const BATCH: usize = 1024;
const MOST_OFFSETS: usize = 512;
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

/// The result, as it grows.
pub(super) struct Sums<'a> {
    contraction: &'a Contraction<'a>,
    operands: Operands<'a>,
    keys: Vec<u64>,
    /// The place of each key, unless nothing is summed and so none repeats.
    places: Option<HashMap<u64, u32>>,
    words: Vec<u64>,
    waiting: Vec<Product>,
    /// The products for cells that are not wanted.
    skipped: usize,
    nanos: f64,
}

impl<'a> Sums<'a> {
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
        let keys = contraction.wanted.map_or(Vec::new(), <[_]>::to_vec);
        let may_repeat = contraction.kept.len() < contraction.union.len();
        let mut places = (may_repeat || contraction.wanted.is_some())
            .then(|| HashMap::from_iter(keys.iter().copied().zip(0..)));
        if let (Some(places), None) = (&mut places, contraction.wanted) {
            let likely = left.nonzero.max(right.nonzero) as f64 / 2.0;
            places.reserve(likely.min(contraction.room / HASHED_BYTES / 4.0) as usize);
        }
        let (words, waiting) = Default::default();
        Ok(Self { contraction, operands, keys, places, words, waiting, skipped: 0, nanos })
    }

    /// Adds the product of the operands' cells at these places to the cell with this key.
    #[inline]
    pub(super) fn add(&mut self, key: u64, left: u32, right: u32) -> Result<(), Halt> {
        let new = self.keys.len() as u32;
        let sum = match (&mut self.places, self.contraction.wanted) {
            (None, _) => new,
            (Some(places), None) => *places.entry(key).or_insert(new),
            (Some(places), Some(_)) => match places.get(&key) {
                Some(&place) => place,
                None => return self.skip(),
            },
        };
        if sum == new {
            self.keys.push(key);
        }
        self.waiting.push(Product { left, right, sum });
        if self.waiting.len() < BATCH { Ok(()) } else { self.flush() }
    }

    fn skip(&mut self) -> Result<(), Halt> {
        self.skipped += 1;
        let is_stopped = self.skipped.is_multiple_of(BATCH * BATCH) && self.contraction.stop.poll();
        if is_stopped { Err(Halt::Stopped) } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), Halt> {
        let Contraction { nanos, room, stop, .. } = *self.contraction;
        let (len, stride) = (self.keys.len(), self.operands.stride());
        let product = costs::product_nanos(self.operands.word_products().map(|words| words as f64));
        self.nanos += self.waiting.len() as f64 * (SPARSE_PAIR_NANOS + product);
        if self.nanos > nanos {
            return Err(Halt::Paused(2.0 * self.nanos));
        }
        if len as f64 * (HASHED_BYTES + 8.0 * stride as f64) > room || len > u32::MAX as usize / 2 {
            return Err(Halt::NoRoom);
        }
        self.words.resize(len * stride, 0);
        self.operands.add_products(&mut self.words, [0, 0], &self.waiting, stop);
        let is_stopped = self.waiting.len() == BATCH && stop.poll();
        self.waiting.clear();
        if is_stopped { Err(Halt::Stopped) } else { Ok(()) }
    }

    /// The table, and the nanoseconds that it took.
    pub(super) fn finish(mut self, keys: fn(Vec<u64>) -> Keys) -> Result<(Table, f64), Halt> {
        self.flush()?;
        let cells = self.operands.finish(self.words);
        Ok((Table::new(self.contraction.kept.clone(), keys(self.keys), cells), self.nanos))
    }
}

/// Visits each pair of entries with the same shared key. `entry` is given the side, place and key.
#[inline]
pub(super) fn join(
    operands: [&Table; 2],
    entry: impl Fn(usize, u32, u64) -> Entry,
    mut visit: impl FnMut(&Entry, &Entry) -> Result<(), Halt>,
) -> Result<(), Halt> {
    let few = usize::from(operands[1].cells.nonzero < operands[0].cells.nonzero);
    let entry = &entry;
    let entries = |side: usize| {
        operands[side].entries().map(move |(place, key)| entry(side, place as u32, key))
    };
    let mut listed: Vec<_> = entries(few).collect();
    listed.sort_unstable_by_key(|entry| (entry.shared, entry.place));
    let groups = listed.chunk_by(|a, b| a.shared == b.shared);
    let groups: HashMap<_, _> = groups.map(|group| (group[0].shared, group)).collect();
    for one in entries(1 - few) {
        for other in groups.get(&one.shared).copied().unwrap_or_default() {
            if few == 1 { visit(&one, other)? } else { visit(other, &one)? }
        }
    }
    Ok(())
}

/// Adjacent axes of an operand, which are read together.
struct Chunk {
    size: u64,
    /// By their assignment: what it adds to the shared key, and to the result's. A lone axis with many
    /// values lists only the first two.
    offsets: Vec<[u64; 2]>,
}

impl Chunk {
    #[inline]
    fn offset(&self, digit: u64) -> [u64; 2] {
        let scaled = || self.offsets[1].map(|step| step * digit);
        self.offsets.get(digit as usize).copied().unwrap_or_else(scaled)
    }
}

/// The step of an axis in an index on `axes`, or zero.
fn step(axis: &Axis, axes: &[Axis]) -> u64 {
    let later = axes.iter().filter(|other| *other > axis);
    if axes.contains(axis) { later.map(|other| u64::from(other.size)).product() } else { 0 }
}

/// The least significant first.
fn chunks(table: &Table, steps: impl Fn(&Axis) -> [u64; 2]) -> Vec<Chunk> {
    let (mut chunks, most) = (Vec::<Chunk>::new(), table.cells.nonzero.min(MOST_OFFSETS) as u64);
    for axis in table.axes.iter().rev() {
        let (size, steps) = (u64::from(axis.size), steps(axis));
        match chunks.last_mut() {
            Some(last) if last.size * size <= most => {
                let offset = |digit: u64| {
                    let [shared, own] = last.offset(digit % last.size);
                    [shared + digit / last.size * steps[0], own + digit / last.size * steps[1]]
                };
                let size = last.size * size;
                *last = Chunk { size, offsets: (0..size).map(offset).collect() };
            }
            _ => chunks.push(Chunk { size, offsets: vec![[0; 2], steps] }),
        }
    }
    chunks
}

pub(super) fn contract(contraction: &Contraction) -> Result<(Table, f64), Halt> {
    let Contraction { operands: [left, right], kept, only_tests, .. } = *contraction;
    let shared: Vec<_> = left.axes.iter().copied().filter(|own| right.axes.contains(own)).collect();
    let chunks = [
        chunks(left, |axis| [step(axis, &shared), step(axis, kept)]),
        chunks(right, |axis| match step(axis, &shared) {
            0 => [0, step(axis, kept)],
            step => [step, 0],
        }),
    ];
    let entry = |side: usize, place, mut key| {
        let (mut shared, mut own) = (0, 0);
        for chunk in &chunks[side] {
            let offset = chunk.offset(key % chunk.size);
            (shared, own, key) = (shared + offset[0], own + offset[1], key / chunk.size);
        }
        Entry { shared, own, place }
    };
    let operands = Operands::new([&left.cells, &right.cells], contraction.terms(), only_tests);
    let mut sums = Sums::new(contraction, operands)?;
    join([left, right], entry, |a, b| sums.add(a.own + b.own, a.place, b.place))?;
    sums.finish(Keys::Sparse)
}
