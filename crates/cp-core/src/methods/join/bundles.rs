//! The method of four Russians: a few variables of a row share one cell, and a table over the cells
//! stands for a lookup of each.

use super::conflicts::Conflicts;
use std::ops::{BitOr, Range};

/// The tables of a few bundles this large stay in the second-level cache.
const MOST_CELLS: usize = 256;

/// A block's variables, in runs. A cell is a number for one assignment to one run.
pub(super) struct Bundles {
    /// The pairs of each variable of each run.
    runs: Vec<Vec<Range<usize>>>,
    /// The first cell of each run, and at the end the number of cells.
    pub(super) firsts: Vec<usize>,
}

impl Bundles {
    pub(super) fn new(conflicts: &Conflicts, members: &[usize]) -> Self {
        let (mut runs, mut sizes) = (Vec::<Vec<_>>::new(), Vec::new());
        for pairs in members.iter().map(|&member| conflicts.pairs_of(member)) {
            match (runs.last_mut(), sizes.last_mut()) {
                (Some(run), Some(size)) if *size * pairs.len() <= MOST_CELLS => {
                    *size *= pairs.len();
                    run.push(pairs);
                }
                _ => {
                    sizes.push(pairs.len());
                    runs.push(vec![pairs]);
                }
            }
        }
        let mut firsts = vec![0];
        sizes.iter().enumerate().for_each(|(at, size)| firsts.push(firsts[at] + size));
        Self { runs, firsts }
    }

    pub(super) fn len(&self) -> usize {
        self.runs.len()
    }

    /// The cells of one run.
    pub(super) fn cells(&self, run: usize) -> Range<usize> {
        self.firsts[run]..self.firsts[run + 1]
    }

    /// Rows of pairs as rows of cells.
    pub(super) fn encode(&self, rows: &[u16]) -> Vec<u16> {
        let width: usize = self.runs.iter().map(Vec::len).sum();
        let mut cells = Vec::with_capacity(rows.len() / width * self.len());
        for row in rows.chunks_exact(width) {
            let mut row = row.iter();
            cells.extend(self.runs.iter().zip(&self.firsts).map(|(run, first)| {
                let digit = |cell, (pairs, &pair): (&Range<usize>, &u16)| {
                    cell * pairs.len() + usize::from(pair) - pairs.start
                };
                (first + run.iter().zip(&mut row).fold(0, digit)) as u16
            }));
        }
        cells
    }

    /// For each cell of the first `width` runs, the union of what its pairs have in `by_pair`.
    pub(super) fn table<T: Copy + Default + BitOr<Output = T>>(
        &self,
        width: usize,
        by_pair: &[T],
    ) -> Vec<T> {
        let mut table = Vec::with_capacity(self.firsts[width]);
        for run in &self.runs[..width] {
            let first = table.len();
            table.push(T::default());
            for pairs in run {
                for start in table.split_off(first) {
                    table.extend(by_pair[pairs.clone()].iter().map(|&own| start | own));
                }
            }
        }
        table
    }
}
