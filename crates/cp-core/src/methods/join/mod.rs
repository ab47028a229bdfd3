//! Counting loosely coupled blocks: list each block's solutions, index them by (variable, value)
//! pair, and count the compatible combinations with bit sets. Two lists go through a [`sieve`].
//!
//! A list that does not fit the memory is taken a load at a time, as in a block nested-loop join.

mod bid;
mod block;
mod bundles;
mod conflicts;
mod divisions;
mod rows;
mod sieve;
mod tally;
mod total;

pub(crate) use bid::bid;

use crate::Simd;
use crate::base::Stop;
use crate::engine::Engine;
use crate::kernel::{self, Tile};
use crate::store::{VarId, ones};
use block::{Block, Room};
use conflicts::Conflicts;
use rows::{Rows, Word};
use sieve::Sieve;
use std::cell::OnceCell;

/// So many rows meet each tile in turn, while they stay in the second-level cache.
const ROWS_AT_ONCE: usize = 4096;

/// It serves every state at or below the one that it was made at.
struct Join {
    vars: Vec<VarId>,
    conflicts: Conflicts,
    /// The members of each block.
    division: Vec<Vec<usize>>,
    /// Once the join is chosen: the blocks, the shortest first, and a sieve if there are two.
    blocks: Vec<Block>,
    sieve: Option<Sieve>,
    simd: Simd,
    /// The variables of the shortest list, which restrict the work best, and then the others.
    order: Vec<VarId>,
}

/// Some solutions of a block.
struct List<'j> {
    block: &'j Block,
    /// Each is the pairs that it holds.
    rows: Vec<u16>,
    /// By tile, then by pair. For a pair of this block, the rows that hold it. For any other, the
    /// rows that it excludes.
    sets: OnceCell<Vec<Tile>>,
}

/// The rows of a list that are still possible.
struct Alive<'j> {
    list: &'j List<'j>,
    tiles: Vec<Tile>,
    rows: u64,
}

impl Join {
    /// Shows `visit` each choice of one load of each block, after those that are `chosen` already.
    fn for_each_choice<'j>(
        &'j self,
        engine: &Engine,
        room: Room<'_>,
        chosen: &mut Vec<List<'j>>,
        visit: &mut dyn FnMut(&[List<'j>]),
    ) {
        let Some(block) = self.blocks.get(chosen.len()) else { return visit(chosen) };
        // A row also takes its pairs twice, its bits in the sets, and its tally.
        let stored = block.bundles.width() * size_of::<Word>();
        let indexed = 6 * block.members.len() + self.conflicts.pair_count() / 8 + size_of::<u128>();
        let bytes = room.bytes / self.blocks.len() / (stored + indexed) * stored;
        block.for_each_load(engine, Room { bytes, ..room }, &mut |load, _| {
            if load[0].len() > 0 {
                chosen.push(self.decoded(block, load[0]));
                self.for_each_choice(engine, room, chosen, visit);
                chosen.pop();
            }
        });
    }

    fn decoded<'j>(&self, block: &'j Block, rows: Rows<'_>) -> List<'j> {
        let width = block.members.len();
        let mut pairs = vec![0; rows.len() * width];
        for (column, digit) in block.bundles.digits.iter().enumerate() {
            let first = self.conflicts.pairs_of(block.members[column]).start as u16;
            rows.for_each_cell(digit.place, |at, cell| {
                pairs[at * width + column] = first + u16::from(digit.of_cell[cell]);
            });
        }
        List::new(block, pairs)
    }

    fn sets<'l>(&self, list: &'l List<'_>) -> impl Iterator<Item = &'l [Tile]> + use<'l> {
        let (width, pairs) = (list.block.members.len(), self.conflicts.pair_count());
        let build = || {
            let tiles = list.rows.chunks(Tile::BITS * width);
            let mut sets = vec![Tile::default(); tiles.len() * pairs];
            for (rows, sets) in tiles.zip(sets.chunks_exact_mut(pairs)) {
                for (at, row) in rows.chunks_exact(width).enumerate() {
                    row.iter().for_each(|&pair| sets[usize::from(pair)].insert(at));
                }
                for &(own, other) in &list.block.clashes {
                    sets[other] = sets[other] | sets[own];
                }
            }
            sets
        };
        list.sets.get_or_init(build).chunks_exact(pairs)
    }

    fn narrowed<'j>(&self, alive: &Alive<'j>, pairs: &[u16]) -> Alive<'j> {
        let tiles = alive.tiles.iter().zip(self.sets(alive.list));
        let tiles: Vec<_> = tiles.map(|(tile, sets)| tile.without(sets, pairs)).collect();
        Alive { list: alive.list, rows: tiles.iter().map(Tile::count).sum(), tiles }
    }

    /// Each sum grows by less than 64 bits at a time, so no run lives to overflow it.
    fn combine(&self, mut alive: Vec<Alive<'_>>, stop: &Stop) -> u128 {
        alive.sort_by_key(|alive| alive.rows);
        match &alive[..] {
            [] => 1,
            [only] => only.rows.into(),
            [outer, inner] => self.count_pairs(outer, inner, stop),
            [outer, rest @ ..] => (outer.rows().take_while(|_| !stop.poll()))
                .map(|row| {
                    self.combine(rest.iter().map(|other| self.narrowed(other, row)).collect(), stop)
                })
                .sum(),
        }
    }

    fn count_pairs(&self, outer: &Alive<'_>, inner: &Alive<'_>, stop: &Stop) -> u128 {
        let (width, mut rows) = (outer.list.block.members.len(), outer.rows());
        let (mut total, mut batch) = (0, Vec::new());
        loop {
            batch.clear();
            rows.by_ref().take(ROWS_AT_ONCE).for_each(|row| batch.extend(row));
            if batch.is_empty() {
                return total;
            }
            for (at, (tile, sets)) in inner.tiles.iter().zip(self.sets(inner.list)).enumerate() {
                if at % 64 == 1 && stop.poll() {
                    return total;
                }
                if !tile.is_empty() {
                    let rows = batch.chunks_exact(width);
                    total += u128::from(kernel::count_left(self.simd, tile, sets, rows));
                }
            }
        }
    }
}

impl<'j> List<'j> {
    fn new(block: &'j Block, rows: Vec<u16>) -> Self {
        Self { block, rows, sets: OnceCell::new() }
    }

    fn len(&self) -> usize {
        self.rows.len() / self.block.members.len()
    }
}

impl<'j> Alive<'j> {
    fn all(list: &'j List<'j>) -> Self {
        let tiles = (0..list.len()).step_by(Tile::BITS);
        let tiles = tiles.map(|first| Tile::first(list.len() - first));
        Self { list, tiles: tiles.collect(), rows: list.len() as u64 }
    }

    fn rows(&self) -> impl Iterator<Item = &'j [u16]> {
        self.numbered_rows().map(|(_, row)| row)
    }

    fn numbered_rows(&self) -> impl Iterator<Item = (usize, &'j [u16])> {
        let (list, width) = (self.list, self.list.block.members.len());
        let words = self.tiles.iter().flat_map(|tile| tile.0).enumerate();
        let rows = words.flat_map(|(at, word)| ones(word).map(move |bit| 64 * at + bit));
        rows.map(move |row| (row, &list.rows[row * width..][..width]))
    }
}
