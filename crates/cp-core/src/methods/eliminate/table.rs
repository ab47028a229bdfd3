//! A function of some vertices, and what the three ways to contract two of them share.

use super::network::Factor;
use super::patterns;
use crate::algebra::Cells;
use crate::base::{Settings, Stop};
use foldhash::HashMap;
use smallvec::SmallVec;
use std::borrow::Cow;
use std::sync::OnceLock;

/// A table with more keys finds one by hashing.
const MOST_SCANNED: usize = 8;

/// A vertex of a table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Axis {
    /// Its place in the order of elimination.
    pub(super) rank: u32,
    pub(super) size: u32,
}

/// Ascending. In an index, the last is the least significant.
pub(super) type Axes = SmallVec<[Axis; 4]>;

pub(super) fn assignments(axes: &[Axis]) -> f64 {
    axes.iter().map(|axis| f64::from(axis.size)).product()
}

pub(super) fn union(left: &[Axis], right: &[Axis]) -> Axes {
    let mut axes: Axes = left.iter().chain(right).copied().collect();
    axes.sort_unstable();
    axes.dedup();
    axes
}

/// Which assignments a table's cells are for.
#[derive(Clone)]
pub(super) enum Keys {
    /// Each, by its index.
    Dense,
    /// Those with these indices. Any other is zero.
    Sparse(Vec<u64>),
    /// Those with these [patterns]. Any other is zero.
    Patterns(Vec<u64>),
}

pub(super) struct Table {
    pub(super) axes: Axes,
    pub(super) keys: Keys,
    pub(super) cells: Cells,
    /// The place of each key, once a sample has needed one.
    places: OnceLock<HashMap<u64, usize>>,
}

impl Table {
    pub(super) fn new(axes: Axes, keys: Keys, cells: Cells) -> Self {
        Self { axes, keys, cells, places: OnceLock::new() }
    }

    /// The factor on these axes. Its other vertices have their `digits`, which are listed by rank.
    pub(super) fn of(
        factor: &Factor,
        axes: &Axes,
        ranks: &[u32],
        digits: &[u32],
        by_pattern: bool,
    ) -> Self {
        let ranks: SmallVec<[_; 4]> = factor.scope.iter().map(|&own| ranks[own as usize]).collect();
        let column = |axis: &Axis| ranks.iter().position(|&rank| rank == axis.rank);
        let columns: SmallVec<[_; 4]> = axes.iter().filter_map(column).collect();
        let fixed: Vec<_> = (0..ranks.len()).filter(|at| !columns.contains(at)).collect();
        let (mut keys, mut places) = (Vec::new(), Vec::new());
        for (place, row) in factor.rows().enumerate() {
            let own = columns.iter().map(|&column| row[column]);
            if fixed.iter().any(|&at| row[at] != digits[ranks[at] as usize]) {
                continue;
            } else if !by_pattern {
                keys.push(index(axes, own));
            } else if let Some(pattern) = patterns::of_first_assignment(own) {
                keys.push(pattern);
            } else {
                continue;
            }
            places.push(place);
        }
        let cells = factor.cells.moved(keys.len(), places.into_iter().zip(0..));
        let keys = if by_pattern { Keys::Patterns(keys) } else { Keys::Sparse(keys) };
        Self::new(axes.clone(), keys, cells)
    }

    pub(super) fn bytes(&self) -> usize {
        match &self.keys {
            Keys::Dense => self.cells.bytes(),
            Keys::Sparse(keys) | Keys::Patterns(keys) => {
                self.cells.bytes() + size_of_val(&keys[..])
            }
        }
    }

    /// The place and the key of each cell that is not zero.
    pub(super) fn entries(&self) -> impl Iterator<Item = (usize, u64)> {
        let places = (0..self.cells.len()).filter(|&place| !self.cells.is_zero(place));
        places.map(|place| (place, self.key(place)))
    }

    #[inline]
    pub(super) fn key(&self, place: usize) -> u64 {
        match &self.keys {
            Keys::Dense => place as u64,
            Keys::Sparse(keys) | Keys::Patterns(keys) => keys[place],
        }
    }

    /// A cell for each index. It must not be by pattern.
    pub(super) fn dense_cells(&self) -> Cow<'_, Cells> {
        let Keys::Sparse(keys) = &self.keys else { return Cow::Borrowed(&self.cells) };
        let moves = keys.iter().map(|&key| key as usize).enumerate();
        Cow::Owned(self.cells.moved(assignments(&self.axes) as usize, moves))
    }

    /// The place of the cell where the vertices have these digits, which are listed by rank, unless
    /// that cell is zero.
    #[inline]
    pub(super) fn place(&self, digits: &[u32]) -> Option<usize> {
        let own = self.axes.iter().map(|axis| digits[axis.rank as usize]);
        let place = match &self.keys {
            Keys::Dense => index(&self.axes, own) as usize,
            Keys::Sparse(keys) => self.find(keys, index(&self.axes, own))?,
            Keys::Patterns(keys) => self.find(keys, patterns::of(own))?,
        };
        (!self.cells.is_zero(place)).then_some(place)
    }

    fn find(&self, keys: &[u64], key: u64) -> Option<usize> {
        if keys.len() <= MOST_SCANNED {
            return keys.iter().position(|&own| own == key);
        }
        self.places.get_or_init(|| keys.iter().copied().zip(0..).collect()).get(&key).copied()
    }
}

fn index(axes: &[Axis], digits: impl Iterator<Item = u32>) -> u64 {
    let digits = axes.iter().zip(digits);
    digits.fold(0, |index, (axis, digit)| index * u64::from(axis.size) + u64::from(digit))
}

/// The product of two tables, summed over the axes that are not kept.
pub(super) struct Contraction<'a> {
    pub(super) operands: [&'a Table; 2],
    pub(super) union: Axes,
    pub(super) kept: &'a Axes,
    /// Whether it sums over witnesses, and so asks only if some term is positive.
    pub(super) only_tests: bool,
    /// The keys of the only cells that will be read, if those are known and few.
    pub(super) wanted: Option<&'a [u64]>,
    /// The nanoseconds and the bytes that it may take.
    pub(super) nanos: f64,
    pub(super) room: f64,
    pub(super) settings: &'a Settings,
    pub(super) stop: &'a Stop,
}

impl Contraction<'_> {
    /// The terms of each sum.
    pub(super) fn terms(&self) -> f64 {
        let summed = self.union.iter().filter(|axis| !self.kept.contains(axis));
        summed.map(|axis| f64::from(axis.size)).product()
    }
}

/// Why a contraction gave no table.
#[derive(Clone, Copy)]
pub(super) enum Halt {
    /// It needs about so many nanoseconds.
    Paused(f64),
    NoRoom,
    Stopped,
}
