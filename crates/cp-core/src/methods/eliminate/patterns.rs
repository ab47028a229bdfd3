//! Tables for interchangeable values, as in colouring a graph.
//!
//! Where no renaming of values changes any factor, a table's value depends only on which of its
//! vertices are equal. That *pattern* is a partition into blocks, and its key has each vertex's block,
//! numbered as they first appear. A summed vertex in a block of its own stands for each value that the
//! others leave.

use super::network::{Factor, Network};
use super::pairs::{Entry, Join, Pairing, Sums};
use super::table::{Axis, Contraction, Halt, Keys, Table};
use crate::algebra::{Operands, Value};
use foldhash::HashMap;
use smallvec::SmallVec;

/// A key has four bits for each.
pub(super) const MOST_AXES: usize = 16;

/// The patterns of so many axes are enough to divide a table evenly.
const TAIL_AXES: usize = 8;

type Places = SmallVec<[u32; MOST_AXES]>;

fn block(key: u64, at: u32) -> u32 {
    (key >> (4 * at) & 15) as u32
}

/// The pattern of these digits.
pub(super) fn of(digits: impl Iterator<Item = u32>) -> u64 {
    let (mut seen, mut key) = (Places::new(), 0);
    for (at, digit) in digits.enumerate() {
        let block = seen.iter().position(|&other| other == digit).unwrap_or_else(|| {
            seen.push(digit);
            seen.len() - 1
        });
        key |= (block as u64) << (4 * at);
    }
    key
}

/// Their pattern, if they are the least assignment that has it.
pub(super) fn of_first_assignment(digits: impl Iterator<Item = u32> + Clone) -> Option<u64> {
    let key = of(digits.clone());
    digits.zip(0..).all(|(digit, at)| digit == block(key, at)).then_some(key)
}

/// For each number of vertices, how many patterns there are with at most `values` blocks.
pub(super) fn counts(values: usize) -> [f64; MOST_AXES + 1] {
    // Stirling numbers of the second kind.
    let mut by_blocks = [0.0; MOST_AXES + 1];
    by_blocks[0] = 1.0;
    std::array::from_fn(|_| {
        let count = by_blocks.iter().take(values + 1).sum();
        for blocks in (0..=MOST_AXES).rev() {
            let fewer = blocks.checked_sub(1).map_or(0.0, |fewer| by_blocks[fewer]);
            by_blocks[blocks] = by_blocks[blocks] * blocks as f64 + fewer;
        }
        count
    })
}

/// How many values the network's vertices have, if those are interchangeable.
pub(super) fn interchangeable_values(network: &Network) -> Option<usize> {
    let values = network.vertices.first()?.values.len();
    let is_symmetric = |factor: &Factor| {
        let mut rows = HashMap::<u64, (usize, f64)>::default();
        for (place, row) in factor.rows().enumerate() {
            let (first, count) = rows.entry(of(row.iter().copied())).or_insert((place, 0.0));
            if factor.cells.get(*first) != factor.cells.get(place) {
                return false;
            }
            *count += 1.0;
        }
        rows.iter().all(|(&key, &(_, count))| {
            let blocks = blocks_of(key, factor.scope.len()) as usize;
            count == (0..blocks).map(|taken| (values - taken) as f64).product::<f64>()
        })
    };
    let is_so = values > 2
        && network.vertices.iter().all(|own| own.values.len() == values && !own.is_witness)
        && network.factors.iter().all(|own| own.scope.len() <= MOST_AXES && is_symmetric(own));
    is_so.then_some(network.unlisted.unwrap_or(values))
}

fn blocks_of(key: u64, axes: usize) -> u32 {
    (0..axes as u32).map(|at| block(key, at) + 1).max().unwrap_or(0)
}

/// Numbers blocks as they first appear.
#[derive(Default)]
struct Renaming {
    /// Four bits for each old number, and whether they are set.
    names: u64,
    named: u32,
    blocks: u32,
}

impl Renaming {
    #[inline(always)]
    fn name(&mut self, old: u32) -> u64 {
        let is_new = !self.named >> old & 1;
        self.names |= u64::from(self.blocks * is_new) << (4 * old);
        self.named |= 1 << old;
        self.blocks += is_new;
        block(self.names, old).into()
    }

    /// The key of a pattern's vertices at these places.
    #[inline(always)]
    fn key(&mut self, pattern: u64, places: impl Iterator<Item = u32>) -> u64 {
        places
            .enumerate()
            .fold(0, |key, (at, own)| key | self.name(block(pattern, own)) << (4 * at))
    }
}

/// How the axes of two operands lie in their product.
struct Layout {
    values: u32,
    /// By side: how many axes it has, and the places of those that both have.
    axes: [usize; 2],
    shared: [Places; 2],
    /// For each axis of the result, a side that has it, and its place there.
    sources: SmallVec<[(usize, u32); MOST_AXES]>,
    /// The left's cells are each listed times one, and then times the values that so many blocks leave.
    multiples: u32,
}

impl Pairing for Layout {
    fn keys(keys: Vec<u64>) -> Keys {
        Keys::Patterns(keys)
    }

    #[inline]
    fn entry(&self, side: usize, place: u32, key: u64) -> Entry {
        let mut renaming = Renaming::default();
        let shared = renaming.key(key, self.shared[side].iter().copied());
        Entry { shared, own: renaming.key(key, 0..self.axes[side] as u32), place }
    }

    fn tail(&self, side: usize, kept: usize, key: u64) -> u64 {
        Renaming::default().key(key, (0..self.axes[side] as u32).rev().take(kept.min(TAIL_AXES)))
    }

    #[inline]
    fn add(&self, sums: &mut Sums, entries: [&Entry; 2]) -> Result<(), Halt> {
        let agreed = blocks_of(entries[0].shared, self.shared[0].len());
        let blocks = [0, 1].map(|side| blocks_of(entries[side].own, self.axes[side]));
        let matches = std::array::from_fn(|block| block as u32);
        let mut merger = Merger { layout: self, sums, entries, blocks, matches };
        merger.merge(agreed, (1 << blocks[0]) - (1 << agreed), blocks[0])
    }
}

/// The patterns on all axes that one pair of entries has. In each entry, the blocks with a shared
/// axis come first, and agree. Each other block of the right is one of the left's, or is new.
struct Merger<'a, 's> {
    layout: &'a Layout,
    sums: &'a mut Sums<'s>,
    entries: [&'a Entry; 2],
    blocks: [u32; 2],
    /// What each block of the right is.
    matches: [u32; MOST_AXES],
}

impl Merger<'_, '_> {
    /// Matches the right's blocks from `next` on. `free` has a bit for each of the left's that it may
    /// take, and there are so many blocks in `all`.
    fn merge(&mut self, next: u32, free: u32, all: u32) -> Result<(), Halt> {
        if next == self.blocks[1] {
            return self.add(all);
        }
        for own in crate::store::ones(free.into()) {
            self.matches[next as usize] = own as u32;
            self.merge(next + 1, free & !(1 << own), all)?;
        }
        if all < self.layout.values {
            self.matches[next as usize] = all;
            self.merge(next + 1, free, all + 1)?;
        }
        Ok(())
    }

    fn add(&mut self, all: u32) -> Result<(), Halt> {
        let (mut renaming, mut key) = (Renaming::default(), 0);
        for (at, &(side, place)) in self.layout.sources.iter().enumerate() {
            let own = block(self.entries[side].own, place);
            let merged = if side == 0 { own } else { self.matches[own as usize] };
            key |= renaming.name(merged) << (4 * at);
        }
        let multiples = self.layout.multiples;
        let multiple = if renaming.blocks < all && multiples > 1 { all } else { 0 };
        let [left, right] = self.entries.map(|entry| entry.place);
        self.sums.add(key, left * multiples + multiple, right)
    }
}

/// It sums at most one axis.
pub(super) fn contract(contraction: &Contraction, values: usize) -> Result<(Table, f64), Halt> {
    let Contraction { operands: [mut left, mut right], kept, stop, .. } = *contraction;
    if left.cells.len() > right.cells.len() {
        (left, right) = (right, left);
    }
    let tables = [left, right];
    let place = |side: usize, axis: &Axis| {
        tables[side].axes.iter().position(|own| own == axis).map(|at| at as u32)
    };
    let shared = [0, 1].map(|side| -> Places {
        tables[1 - side].axes.iter().filter_map(|axis| place(side, axis)).collect()
    });
    let most_taken = if kept.len() < contraction.union.len() { kept.len() + 1 } else { 0 };
    let left_over = (0..most_taken.min(values)).map(|taken| Value::from(values - taken));
    let multiples: Vec<_> = [Value::ONE].into_iter().chain(left_over).collect();
    if (left.bytes() * multiples.len()) as f64 * 2.0 > contraction.room {
        return Err(Halt::NoRoom);
    }
    let multiplied = left.cells.times_each(&multiples, stop);
    let terms = multiples.len() as f64;
    let source = |axis| (0..2).find_map(|side| Some((side, place(side, axis)?)));
    let layout = Layout {
        values: values as u32,
        axes: tables.map(|table| table.axes.len()),
        shared,
        sources: kept.iter().filter_map(source).collect(),
        multiples: multiples.len() as u32,
    };
    let operands = Operands::new([&multiplied, &right.cells], terms, false);
    Join::new(contraction, operands)?.run(tables, &layout)
}
