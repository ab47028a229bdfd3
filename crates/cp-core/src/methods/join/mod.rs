//! Counting loosely coupled blocks: list each block's solutions once, index them by (variable,
//! value) pair, and count the compatible combinations with bit sets. Two long lists go through
//! a [`sieve`] first.

mod bid;
mod blocks;
mod bundles;
mod conflicts;
mod rows;
mod sieve;
mod tally;
mod total;

pub(crate) use bid::bid;

use crate::Simd;
use crate::base::Stop;
use crate::engine::{Engine, Form};
use crate::kernel::{self, Tile};
use crate::store::{VarId, ones};
use crate::structure::graph::ConstraintGraph;
use conflicts::Conflicts;
use std::sync::OnceLock;

/// So many rows meet each tile in turn, while they stay in the second-level cache.
const ROWS_AT_ONCE: usize = 4096;

/// It serves every state at or below the one that it was made at.
struct Join {
    vars: Vec<VarId>,
    conflicts: Conflicts,
    /// They have no rows until the join is chosen.
    blocks: Vec<Block>,
    simd: Simd,
    /// The variables of the shortest list, which restrict the work best, and then the others.
    order: Vec<VarId>,
}

struct Block {
    members: Vec<usize>,
    /// The solutions, each the pairs that it holds.
    rows: Vec<u16>,
    /// By tile, then by pair. For a pair of this block, the rows that hold it. For any other, the
    /// rows that it excludes. A sieve does without.
    sets: OnceLock<Vec<Tile>>,
}

/// The rows of a block that are still possible.
struct Alive<'j> {
    block: &'j Block,
    tiles: Vec<Tile>,
    rows: u64,
}

impl Join {
    /// The rows of each block that the engine's state allows.
    fn alive(&self, engine: &Engine) -> Vec<Alive<'_>> {
        let alive = self.blocks.iter().map(|block| {
            let removed = self.removed(engine, block).map(|pair| pair as u16);
            self.narrowed(&Alive::all(block), &removed.collect::<Vec<_>>())
        });
        alive.collect()
    }

    /// The pairs of a block that the engine's state has lost.
    fn removed(&self, engine: &Engine, block: &Block) -> impl Iterator<Item = usize> {
        block.members.iter().flat_map(move |&member| {
            let bits = self.conflicts.domains[member] & !engine.store.bits(self.vars[member]);
            ones(bits).map(move |bit| self.conflicts.pair(member, bit))
        })
    }

    fn sets<'j>(&self, block: &'j Block) -> impl Iterator<Item = &'j [Tile]> + use<'j> {
        let (members, pairs) = (&block.members, self.conflicts.pair_count());
        let build = || {
            let others = (0..self.vars.len()).filter(|other| !members.contains(other));
            let clashes = self.conflicts.clashes(members, &others.collect::<Vec<_>>());
            let tiles = block.rows.chunks(Tile::BITS * members.len());
            let mut sets = vec![Tile::default(); tiles.len() * pairs];
            for (rows, sets) in tiles.zip(sets.chunks_exact_mut(pairs)) {
                index(rows.chunks_exact(members.len()), &clashes, sets);
            }
            sets
        };
        block.sets.get_or_init(build).chunks_exact(pairs)
    }

    fn narrowed<'j>(&self, alive: &Alive<'j>, pairs: &[u16]) -> Alive<'j> {
        let tiles = alive.tiles.iter().zip(self.sets(alive.block));
        let tiles: Vec<_> = tiles.map(|(tile, sets)| tile.without(sets, pairs)).collect();
        Alive { block: alive.block, rows: tiles.iter().map(Tile::count).sum(), tiles }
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
        let (width, mut rows) = (outer.block.members.len(), outer.rows());
        let (mut total, mut batch) = (0, Vec::new());
        loop {
            batch.clear();
            rows.by_ref().take(ROWS_AT_ONCE).for_each(|row| batch.extend(row));
            if batch.is_empty() {
                return total;
            }
            for (at, (tile, sets)) in inner.tiles.iter().zip(self.sets(inner.block)).enumerate() {
                if at % 64 == 1 && stop.poll() {
                    return total;
                }
                if tile.0 != Tile::default().0 {
                    let rows = batch.chunks_exact(width);
                    total += u128::from(kernel::count_left(self.simd, tile, sets, rows));
                }
            }
        }
    }
}

/// The solutions of one block, unless there are more than `most`.
fn list(
    engine: &Engine,
    graph: &ConstraintGraph,
    conflicts: &Conflicts,
    members: &[usize],
    most: usize,
) -> Option<Vec<u16>> {
    let vars: Vec<_> = members.iter().map(|&member| graph.vars[member]).collect();
    let problem = &engine.problem;
    let is_coupling = |constraint: u32| {
        let outside = |var: &VarId| !engine.store.is_fixed(*var) && !vars.contains(var);
        !matches!(engine.form(constraint), Form::AllDifferent(_))
            && problem.scopes[constraint as usize].iter().any(outside)
    };
    let mut rows = Vec::new();
    let by_bit = |&member: &usize| std::array::from_fn(|bit| conflicts.pair(member, bit) as u16);
    let pairs: Vec<[u16; 64]> = members.iter().map(by_bit).collect();
    let fits = |rows: &Vec<u16>| rows.len() <= most.saturating_mul(members.len());
    kernel::list(engine, &vars, is_coupling, |bits| {
        rows.extend(pairs.iter().zip(bits).map(|(pairs, &bit)| pairs[usize::from(bit % 64)]));
        fits(&rows)
    })?;
    (fits(&rows) && engine.store.stop.result().is_ok()).then_some(rows)
}

/// Fills one tile's empty `sets`, as [`Block::sets`] has them.
fn index<'r>(rows: impl Iterator<Item = &'r [u16]>, clashes: &[(usize, usize)], sets: &mut [Tile]) {
    for (at, row) in rows.enumerate() {
        row.iter().for_each(|&pair| sets[usize::from(pair)].insert(at));
    }
    for &(own, other) in clashes {
        sets[other] = sets[other] | sets[own];
    }
}

impl Block {
    fn new(members: &[usize], rows: Vec<u16>) -> Self {
        Self { members: members.to_vec(), rows, sets: OnceLock::new() }
    }

    fn len(&self) -> usize {
        self.rows.len() / self.members.len()
    }
}

impl<'j> Alive<'j> {
    fn all(block: &'j Block) -> Self {
        let tiles = (0..block.len()).step_by(Tile::BITS);
        let tiles = tiles.map(|first| Tile::first(block.len() - first));
        Self { block, tiles: tiles.collect(), rows: block.len() as u64 }
    }

    fn rows(&self) -> impl Iterator<Item = &'j [u16]> {
        self.numbered_rows().map(|(_, row)| row)
    }

    fn numbered_rows(&self) -> impl Iterator<Item = (usize, &'j [u16])> {
        let (block, width) = (self.block, self.block.members.len());
        let words = self.tiles.iter().flat_map(|tile| tile.0).enumerate();
        let rows = words.flat_map(|(at, word)| ones(word).map(move |bit| 64 * at + bit));
        rows.map(move |row| (row, &block.rows[row * width..][..width]))
    }
}
