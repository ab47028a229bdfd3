//! A list of rows for the sieve, and its bucket sort.

use crate::base::locked;
use crate::store::ones;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

/// So many cells are copied at once, whatever the width.
const CHUNK: usize = 8;
/// So many rows are sorted at once, while they stay in the first-level cache.
const RUN: usize = 1024;

/// The starts of some rows of a block, end to end.
pub(super) struct Rows<'a> {
    /// Spare ones may follow.
    cells: Cow<'a, [u16]>,
    width: usize,
    pub(super) len: usize,
}

/// The memory of lists that are done with. Fresh memory would cost a tenth of a sieve's time.
#[derive(Default)]
pub(super) struct Spare(Mutex<Vec<Vec<u16>>>);

impl Spare {
    /// Memory for about `len` cells, with anything in it.
    fn take(&self, len: usize) -> Vec<u16> {
        let mut all = locked(&self.0);
        match all.iter().rposition(|cells| (len..8 * len).contains(&cells.capacity())) {
            Some(at) => all.swap_remove(at),
            None => Vec::with_capacity(2 * len),
        }
    }

    pub(super) fn give(&self, rows: Rows<'_>) {
        if let Cow::Owned(cells) = rows.cells {
            locked(&self.0).push(cells);
        }
    }
}

impl<'a> Rows<'a> {
    pub(super) fn new(cells: impl Into<Cow<'a, [u16]>>, width: usize) -> Self {
        let cells = cells.into();
        Self { len: cells.len() / width, cells, width }
    }

    /// At most `most` rows, from `first` on.
    pub(super) fn part(&self, first: usize, most: usize) -> Rows<'_> {
        let (len, width) = (most.min(self.len - first), self.width);
        Rows { cells: self.cells[first * width..].into(), width, len }
    }

    pub(super) fn parts(&self, most: usize) -> impl ExactSizeIterator<Item = Rows<'_>> {
        (0..self.len).step_by(most).map(move |first| self.part(first, most))
    }

    /// If the rows have no width, there seem to be none.
    pub(super) fn iter(&self) -> impl Iterator<Item = &[u16]> {
        self.cells[..self.len * self.width].chunks_exact(self.width.max(1))
    }

    /// The distinct starts of the rows, by how often each occurs, if there can be fewer than rows.
    /// A start has a cell between each two neighbours in `firsts`.
    pub(super) fn distinct(&self, firsts: &[usize]) -> Option<Vec<(usize, Rows<'static>)>> {
        let (width, mut spans) = (firsts.len() - 1, firsts.windows(2));
        let count = spans.try_fold(1_usize, |count, span| count.checked_mul(span[1] - span[0]))?;
        (width > 0 && count <= self.len).then_some(())?;
        let mut seen = vec![(0, 0); count];
        for (at, row) in self.iter().enumerate() {
            let digit = |key, (span, &cell): (&[usize], &u16)| {
                key * (span[1] - span[0]) + usize::from(cell) - span[0]
            };
            let own = &mut seen[firsts.windows(2).zip(row).fold(0, digit)];
            *own = (own.0 + 1, at);
        }
        let mut lists = BTreeMap::<_, Vec<u16>>::new();
        for (times, at) in seen.into_iter().filter(|seen| seen.0 > 0) {
            lists.entry(times).or_default().extend(&self.cells[at * self.width..][..width]);
        }
        Some(lists.into_iter().map(|(times, cells)| (times, Rows::new(cells, width))).collect())
    }

    /// For each of `count` values, the rows that have it, cut to `width`. A row has the values in
    /// `sets[cell]` for each of its cells at `places`. They are copied, since reading them in
    /// place would miss the cache.
    pub(super) fn sorted(
        &self,
        (places, sets): (Range<usize>, &[u64]),
        count: usize,
        width: usize,
        spare: &Spare,
    ) -> Vec<Rows<'static>> {
        let room = self.len / count * width + RUN;
        let (mut lists, mut lens) = (Vec::from_iter((0..count).map(|_| spare.take(room))), [0; 64]);
        let mut picks = vec![[0_u16; RUN]; count];
        for run in self.parts(RUN) {
            let (mut values, mut found) = ([0; RUN], [0; 64]);
            for place in places.clone().skip(1) {
                for (values, row) in values.iter_mut().zip(run.iter()) {
                    *values |= sets[usize::from(row[place])];
                }
            }
            for (at, (values, row)) in values.iter().zip(run.iter()).enumerate() {
                for value in ones(values | sets[usize::from(row[places.start])]) {
                    picks[value][found[value] % RUN] = at as u16;
                    found[value] += 1;
                }
            }
            let mut cells = Cow::Borrowed(&run.cells[..]);
            if cells.len() < run.len * run.width + CHUNK {
                cells.to_mut().extend([0; CHUNK]);
            }
            for (value, list) in lists.iter_mut().enumerate() {
                let (end, picks) = (lens[value] * width, &picks[value][..found[value]]);
                lens[value] += picks.len();
                list.resize(list.len().max(lens[value] * width + CHUNK), 0);
                let list = &mut list[end..];
                // The last chunk of a row goes first, since it spills into the next row.
                for done in (0..width).step_by(CHUNK).rev() {
                    let (list, cells) = (&mut list[done..], &cells[done..]);
                    for (at, &pick) in picks.iter().enumerate() {
                        list[at * width..][..CHUNK]
                            .copy_from_slice(&cells[usize::from(pick) * run.width..][..CHUNK]);
                    }
                }
            }
        }
        let lists = lists.into_iter().zip(lens);
        lists.map(|(cells, len)| Rows { cells: cells.into(), width, len }).collect()
    }
}
