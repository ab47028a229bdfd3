//! A cover problem laid out in vectors.
//!
//! A *state* has a byte lane for each item, as many *planes* deep as its options need. The lane's
//! first bit says that the item is still open, and each other bit that one of its options is still
//! live. An option has a bit in each of its items, so choosing one is a single AND NOT with its row
//! of the matrix, and counting the bits of all lanes at once finds the tightest item.

use super::isa::{CLOSED, Isa, LANES, Vector};
use super::problem::{Budget, Problem};
use crate::base::UnionFind;
use crate::base::costs::COVER_BIT_NANOS;
use crate::store::{Store, VarId, ones};
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::ops::Range;

/// Rows that no cache can hold make the search slower than propagation.
const MOST_BYTES: usize = 64 << 20;
const MOST_TIERS: usize = 8;
/// The conflicts within an item with so many options are written a vector at a time.
const LARGE_ITEM: usize = 8;

/// One bit of a state.
#[derive(Clone, Copy)]
struct Place {
    vector: u32,
    lane: u8,
    mask: u8,
}

impl Place {
    fn set(self, state: &mut [Vector]) {
        state[self.vector as usize].0[usize::from(self.lane) % LANES] |= self.mask;
    }
}

pub(super) struct Matrix {
    pub(super) options: Vec<(VarId, i64)>,
    /// The vectors in a state.
    pub(super) width: usize,
    /// The planes of each run of [`LANES`] items. Items are numbered from the largest down.
    pub(super) blocks: Vec<Range<usize>>,
    /// By item, and then by bit after the first.
    pub(super) items: Vec<Vec<u32>>,
    /// For each of [`tiers`], counts that are [`CLOSED`] outside it and zero inside.
    pub(super) tiers: Vec<Vec<Vector>>,
    /// By option.
    places: Vec<SmallVec<[Place; 2]>>,
    /// For each option, the bits that choosing it clears. A last row clears none.
    rows: Vec<Vector>,
    start: Vec<Vector>,
}

impl Matrix {
    pub(super) fn new(
        mut problem: Problem,
        memory: usize,
        budget: &mut Budget,
    ) -> Result<Self, &'static str> {
        problem.items.sort_by_key(|item| Reverse(item.len()));
        let is_clique = |item: &Vec<u32>| item.len() >= LARGE_ITEM && problem.all_conflict(item);
        let is_clique: Vec<bool> = problem.items.iter().map(is_clique).collect();
        let Problem { options, mut items, mut conflicts } = problem;
        let (mut blocks, mut width) = (Vec::new(), 0);
        for block in items.chunks(LANES) {
            blocks.push(width..width + block[0].len() / 8 + 1);
            width += block[0].len() / 8 + 1;
        }
        let place = |item: usize, bit: usize| Place {
            vector: (blocks[item / LANES].start + bit / 8) as u32,
            lane: (item % LANES) as u8,
            mask: 1 << (bit % 8),
        };
        let mut start = vec![Vector::default(); width];
        let mut places = vec![SmallVec::<[Place; 2]>::new(); options.len()];
        for (at, item) in items.iter().enumerate() {
            (0..=item.len()).for_each(|bit| place(at, bit).set(&mut start));
            item.iter().zip(1..).for_each(|(&o, bit)| places[o as usize].push(place(at, bit)));
        }

        let kept: Vec<usize> = (0..options.len()).filter(|&o| !places[o].is_empty()).collect();
        let vectors = (kept.len() + 1) * width;
        if vectors * size_of::<Vector>() > memory.min(MOST_BYTES) {
            return Err("its matrix would take too much memory");
        }
        let cliques = || items.iter().zip(&is_clique).filter(|own| *own.1).map(|own| own.0);
        for clique in cliques() {
            let set: FixedBitSet = clique.iter().map(|&option| option as usize).collect();
            set.ones().for_each(|option| conflicts[option].difference_with(&set));
        }
        let bits: usize = kept.iter().map(|&o| conflicts[o].count_ones(..) * places[o].len()).sum();
        let merged: usize = cliques().map(|clique| clique.len() * width).sum();
        budget.spend((bits + vectors + merged) as f64 * COVER_BIT_NANOS)?;
        let clear = |option: usize, row: &mut [Vector]| {
            places[option].iter().for_each(|place| place.set(row));
        };
        let (mut rows, mut numbers) = (vec![Vector::default(); vectors], vec![0; options.len()]);
        for (number, &option) in kept.iter().enumerate() {
            let row = &mut rows[number * width..][..width];
            conflicts[option].ones().for_each(|other| clear(other, row));
            numbers[option] = number as u32;
        }
        for clique in cliques() {
            let mut shared = vec![Vector::default(); width];
            clique.iter().for_each(|&option| clear(option as usize, &mut shared));
            for &option in clique {
                let row = &mut rows[numbers[option as usize] as usize * width..];
                for (vector, shared) in row.iter_mut().zip(&shared) {
                    vector.0.iter_mut().zip(shared.0).for_each(|(byte, bits)| *byte |= bits);
                }
            }
        }
        for (at, item) in items.iter_mut().enumerate() {
            for option in item {
                *option = numbers[*option as usize];
                place(at, 0).set(&mut rows[*option as usize * width..]);
            }
        }
        let options = kept.iter().map(|&option| options[option]).collect();
        places.retain(|places| !places.is_empty());
        let tiers = tiers(&items, kept.len());
        Ok(Self { options, width, blocks, items, tiers, places, rows, start })
    }

    /// The row that changes nothing.
    pub(super) fn no_option(&self) -> u32 {
        self.options.len() as u32
    }

    #[inline(always)]
    fn row(&self, option: u32) -> &[Vector] {
        &self.rows[option as usize * self.width..][..self.width]
    }

    /// The state of domains at or below the planned ones, unless its fixed values conflict.
    pub(super) fn read(&self, store: &Store) -> Option<Vec<Vector>> {
        let mut state = self.start.clone();
        for (&(var, value), option) in self.options.iter().zip(0..) {
            if !store.contains(var, value) {
                self.remove(&mut state, option);
            } else if store.is_fixed(var) {
                if !self.is_live(&state, option) {
                    return None;
                }
                for (vector, cleared) in state.iter_mut().zip(self.row(option)) {
                    vector.0.iter_mut().zip(cleared.0).for_each(|(byte, bits)| *byte &= !bits);
                }
            }
        }
        Some(state)
    }

    pub(super) fn is_live(&self, state: &[Vector], option: u32) -> bool {
        let place = self.places[option as usize][0];
        state[place.vector as usize].0[usize::from(place.lane)] & place.mask != 0
    }

    #[inline(always)]
    pub(super) fn remove(&self, state: &mut [Vector], option: u32) {
        for place in &self.places[option as usize] {
            state[place.vector as usize].0[usize::from(place.lane) % LANES] &= !place.mask;
        }
    }

    /// Shows `visit` an item's live options until it gives something.
    #[inline(always)]
    pub(super) fn find_live<T>(
        &self,
        state: &[Vector],
        item: usize,
        mut visit: impl FnMut(u32) -> Option<T>,
    ) -> Option<T> {
        let (planes, options) = (&state[self.blocks[item / LANES].clone()], &self.items[item]);
        // Four planes at a time, since a branch on each byte would be hard to predict.
        for (at, planes) in planes.chunks(4).enumerate() {
            let byte = |plane: usize| planes[plane.min(planes.len() - 1)].0[item % LANES];
            let word = u32::from_le_bytes([byte(0), byte(1), byte(2), byte(3)]);
            let word = u64::from(word & u32::MAX >> (32 - 8 * planes.len()));
            for bit in ones(word & !u64::from(at == 0)) {
                if let found @ Some(_) = visit(options[at * 32 + bit - 1]) {
                    return found;
                }
            }
        }
        None
    }

    /// Chooses an option, writes each item's count of live options, and gives the least count.
    #[inline(always)]
    pub(super) fn choose(
        &self,
        isa: impl Isa,
        state: &mut [Vector],
        option: u32,
        counts: &mut [Vector],
    ) -> u8 {
        let (mut least, row) = (Vector([CLOSED; LANES]), self.row(option));
        let state = &mut state[..row.len()];
        for (block, counts) in self.blocks.iter().zip(counts) {
            let first = isa.without(state[block.start], row[block.start]);
            state[block.start] = first;
            let mut count = isa.count_open(first);
            for at in block.start + 1..block.end {
                state[at] = isa.without(state[at], row[at]);
                count = isa.add(count, isa.count(state[at]));
            }
            (*counts, least) = (count, isa.min(least, count));
        }
        isa.least(least)
    }

    /// How near to failing the items would be after choosing an option.
    #[inline(always)]
    pub(super) fn pressure(&self, isa: impl Isa, state: &[Vector], option: u32) -> u32 {
        let (mut total, row) = (Vector::default(), self.row(option));
        let state = &state[..row.len()];
        for block in &self.blocks {
            let mut count = isa.count_open(isa.without(state[block.start], row[block.start]));
            for at in block.start + 1..block.end {
                count = isa.add(count, isa.count(isa.without(state[at], row[at])));
            }
            total = isa.add(total, isa.pressure(count));
        }
        isa.sum(total)
    }

    /// An open item among those so large that their counts may look closed.
    #[inline(always)]
    pub(super) fn any_open(&self, state: &[Vector]) -> Option<usize> {
        let large = self.items.iter().take_while(|item| item.len() >= CLOSED.into());
        let is_open = |&at: &usize| state[self.blocks[at / LANES].start].0[at % LANES] & 1 == 1;
        (0..large.count()).rfind(is_open)
    }
}

/// The sets of items that options link, if there are several, such as two permutations with a few
/// conflicts between them. Branching on them in turn spares each the other's dead ends.
fn tiers(items: &[Vec<u32>], options: usize) -> Vec<Vec<Vector>> {
    let mut sets = UnionFind::new(options);
    items.iter().flat_map(|item| item.windows(2)).for_each(|pair| _ = sets.union(pair[0], pair[1]));
    let firsts = items.iter().enumerate().filter_map(|(at, item)| Some((*item.first()?, at)));
    let mut members: Vec<_> = firsts.map(|(option, at)| (sets.find(option), at)).collect();
    members.sort_unstable();
    let linked: Vec<_> = members.chunk_by(|a, b| a.0 == b.0).filter(|set| set.len() > 1).collect();
    let mask = |set: &[(u32, usize)]| {
        let mut mask = vec![Vector([CLOSED; LANES]); items.len().div_ceil(LANES)];
        set.iter().for_each(|&(_, at)| mask[at / LANES].0[at % LANES] = 0);
        mask
    };
    match linked.len() {
        2..=MOST_TIERS => linked.into_iter().map(mask).collect(),
        _ => Vec::new(),
    }
}
