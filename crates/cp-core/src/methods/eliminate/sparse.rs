//! The contraction of tables that are mostly zero, and list the indices of their other cells.

use super::pairs::{Entry, Join, Pairing, Sums};
use super::table::{Axis, Contraction, Halt, Keys, Table};
use crate::algebra::Operands;

const MOST_OFFSETS: usize = 512;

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

/// How the index of each operand is read.
struct Indices<'a> {
    axes: [&'a [Axis]; 2],
    chunks: [Vec<Chunk>; 2],
}

impl Pairing for Indices<'_> {
    fn keys(keys: Vec<u64>) -> Keys {
        Keys::Sparse(keys)
    }

    #[inline]
    fn entry(&self, side: usize, place: u32, mut key: u64) -> Entry {
        let (mut shared, mut own) = (0, 0);
        for chunk in &self.chunks[side] {
            let offset = chunk.offset(key % chunk.size);
            (shared, own, key) = (shared + offset[0], own + offset[1], key / chunk.size);
        }
        Entry { shared, own, place }
    }

    fn tail(&self, side: usize, kept: usize, key: u64) -> u64 {
        let last = self.axes[side].iter().rev().take(kept);
        key % last.map(|axis| u64::from(axis.size)).product::<u64>()
    }

    #[inline]
    fn add(&self, sums: &mut Sums, [a, b]: [&Entry; 2]) -> Result<(), Halt> {
        sums.add(a.own + b.own, a.place, b.place)
    }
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
    let operands = Operands::new([&left.cells, &right.cells], contraction.terms(), only_tests);
    let indices = Indices { axes: [&left.axes, &right.axes], chunks };
    Join::new(contraction, operands)?.run([left, right], &indices)
}
