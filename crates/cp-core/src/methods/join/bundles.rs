//! How a block's solutions are stored: a few variables share one byte, which is called a cell.
//!
//! A table over a bundle's cells then stands for a lookup of each of its variables, which is the
//! method of four Russians.

use super::rows::{CELLS, Word};
use std::ops::{BitOr, Range};

/// Where one variable lies in a row. Its values are numbered from 0.
pub(super) struct Digit {
    /// The place of its bundle's cell, and what one step of its value adds to that.
    pub(super) place: usize,
    pub(super) stride: usize,
    /// The numbers of its values among those of all the block's variables.
    pub(super) values: Range<usize>,
    /// The value that each cell has.
    pub(super) of_cell: [u8; CELLS],
}

/// A block's variables, in runs that have at most 256 assignments.
pub(super) struct Bundles {
    pub(super) digits: Vec<Digit>,
}

impl Bundles {
    /// For variables with so many values each.
    pub(super) fn new(sizes: impl Iterator<Item = usize>) -> Self {
        let (mut digits, mut place, mut stride, mut first) = (Vec::new(), 0, 1, 0);
        for size in sizes {
            if stride * size > CELLS {
                (place, stride) = (place + 1, 1);
            }
            let of_cell = std::array::from_fn(|cell| (cell / stride % size) as u8);
            digits.push(Digit { place, stride, values: first..first + size, of_cell });
            (stride, first) = (stride * size, first + size);
        }
        Self { digits }
    }

    /// How many cells hold the first `members`.
    pub(super) fn places(&self, members: usize) -> usize {
        self.digits[..members].last().map_or(0, |last| last.place + 1)
    }

    /// The words of a row.
    pub(super) fn width(&self) -> usize {
        self.places(self.digits.len()).div_ceil(size_of::<Word>())
    }

    /// How many values the variables of the first `places` have together.
    pub(super) fn values(&self, places: usize) -> usize {
        self.digits.iter().rfind(|digit| digit.place < places).map_or(0, |last| last.values.end)
    }

    /// Fills a table for each of the first places: for each cell, the union of what its values have
    /// in `by_value`.
    pub(super) fn tabulate<T: Copy + BitOr<Output = T>>(
        &self,
        by_value: &[T],
        tables: &mut [[T; CELLS]],
    ) {
        for Digit { place, stride, values, .. } in &self.digits {
            let Some(table) = tables.get_mut(*place) else { return };
            let own = &by_value[values.clone()];
            if *stride == 1 {
                table[..own.len()].copy_from_slice(own);
                continue;
            }
            let (earlier, later) = table.split_at_mut(*stride);
            for (cells, &own) in later.chunks_exact_mut(*stride).zip(&own[1..]) {
                cells.iter_mut().zip(&*earlier).for_each(|(cell, &earlier)| *cell = earlier | own);
            }
            earlier.iter_mut().for_each(|cell| *cell = *cell | own[0]);
        }
    }
}
