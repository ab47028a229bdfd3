//! Rows of cells, and their counting sort.

use crate::store::ones;

/// Eight cells, which are copied at once.
pub(super) type Word = [u8; 8];
/// How many different cells there are.
pub(super) const CELLS: usize = 256;
/// The most values that a variable has.
pub(super) const VALUES: usize = 64;
/// So many rows are sorted at once, while they stay in the first-level cache.
const RUN: usize = 512;

/// The starts of some rows of a block, end to end.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub(super) words: &'a [Word],
    /// The words of a row, at least one.
    pub(super) width: usize,
}

impl<'a> Rows<'a> {
    pub(super) fn len(self) -> usize {
        self.words.len() / self.width
    }

    pub(super) fn parts(self, most: usize) -> impl Iterator<Item = Self> {
        self.words.chunks(most * self.width).map(move |words| Self { words, ..self })
    }

    pub(super) fn iter(self) -> impl Iterator<Item = &'a [u8]> {
        self.words.chunks_exact(self.width).map(<[Word]>::as_flattened)
    }

    /// Shows `visit` each row's number, and its cell at `place`.
    #[inline(always)]
    pub(super) fn for_each_cell(self, place: usize, mut visit: impl FnMut(usize, usize)) {
        if self.width == 1 {
            let place = place % size_of::<Word>();
            self.words.iter().enumerate().for_each(|(at, row)| visit(at, row[place].into()));
        } else {
            self.iter().enumerate().for_each(|(at, row)| visit(at, row[place].into()));
        }
    }

    /// How many rows have each cell at `place`.
    pub(super) fn histogram(self, place: usize) -> [usize; CELLS] {
        let mut counts = [0; CELLS];
        self.for_each_cell(place, |_, cell| counts[cell] += 1);
        counts
    }
}

/// Gives each row a set of values, by which rows are sorted: the union of the sets of some cells.
pub(super) struct Key {
    /// Each place that matters, and the set that each cell has there.
    sets: Vec<(usize, [u64; CELLS])>,
    /// If one cell gives at most one value: its place, and for each cell that value or [`VALUES`].
    single: Option<(usize, [u8; CELLS])>,
}

impl Key {
    /// From a table for each place.
    pub(super) fn new(tables: Vec<[u64; CELLS]>) -> Self {
        let sets: Vec<_> = (0..).zip(tables).filter(|own| own.1 != [0; CELLS]).collect();
        let single = match &sets[..] {
            [(place, sets)] if sets.iter().all(|set| set.count_ones() <= 1) => {
                Some((*place, sets.map(|set| set.trailing_zeros() as u8)))
            }
            _ => None,
        };
        Self { sets, single }
    }

    /// How many cells it reads.
    pub(super) fn len(&self) -> usize {
        self.sets.len()
    }

    /// How many of a row's first cells include those.
    pub(super) fn reach(&self) -> usize {
        self.sets.last().map_or(0, |last| last.0 + 1)
    }

    /// How many rows have each value.
    pub(super) fn counts(&self, rows: Rows<'_>) -> [usize; VALUES] {
        let mut counts = [0; VALUES];
        if let [(place, sets)] = &self.sets[..] {
            for (&set, rows) in sets.iter().zip(rows.histogram(*place)) {
                ones(set).for_each(|value| counts[value] += rows);
            }
        } else {
            self.for_each_value(rows, u64::MAX, |_, value| counts[value] += 1);
        }
        counts
    }

    /// Shows `visit` each row with each of its `wanted` values.
    #[inline(always)]
    fn for_each_value(&self, rows: Rows<'_>, wanted: u64, mut visit: impl FnMut(&[Word], usize)) {
        for run in rows.parts(RUN) {
            let (mut values, mut picks, mut picked) = ([0; RUN], [0_u16; RUN], 0);
            for (place, sets) in &self.sets {
                run.for_each_cell(*place, |at, cell| values[at % RUN] |= sets[cell]);
            }
            // No processor could predict a branch here.
            for (at, values) in values[..run.len()].iter().enumerate() {
                picks[picked % RUN] = at as u16;
                picked += usize::from(values & wanted != 0);
            }
            for at in picks[..picked].iter().map(|&at| usize::from(at)) {
                let row = &run.words[at * run.width..][..run.width];
                ones(values[at] & wanted).for_each(|value| visit(row, value));
            }
        }
    }

    /// Copies to `out` the rows with each `wanted` value in turn, cut to `width`. It needs a spare
    /// word after them. `counts` is what [`Key::counts`] gave.
    pub(super) fn sort(
        &self,
        rows: Rows<'_>,
        counts: &[usize; VALUES],
        wanted: u64,
        width: usize,
        out: &mut [Word],
    ) {
        let (mut next, mut steps, mut end) = ([out.len() - 1; CELLS], [0_u8; CELLS], 0);
        for value in ones(wanted) {
            (next[value], steps[value], end) = (end, 1, end + counts[value] * width);
        }
        match &self.single {
            // The commonest case by far. The rows that are not wanted all go to the spare word.
            Some((place, values)) if rows.width == 1 && 2 * end > rows.words.len() => {
                let value = |row: Word| usize::from(values[usize::from(row[place % row.len()])]);
                let mut claim = |value: usize| {
                    let at = next[value];
                    next[value] = at + usize::from(steps[value]);
                    at
                };
                // A write to a place that is not known yet holds up later reads, so a few rows
                // claim their places before any is written. That halves the time.
                let (groups, rest) = rows.words.as_chunks::<4>();
                for &[a, b, c, d] in groups {
                    let [i, j, k, l] = [value(a), value(b), value(c), value(d)];
                    let [i, j, k, l] = [claim(i), claim(j), claim(k), claim(l)];
                    (out[i], out[j], out[k], out[l]) = (a, b, c, d);
                }
                rest.iter().for_each(|&row| out[claim(value(row))] = row);
            }
            _ => self.for_each_value(rows, wanted, |row, value| {
                // Most rows are one word, for which a call to copy them would be too slow.
                out[next[value]] = row[0];
                (1..width).for_each(|at| out[next[value] + at] = row[at]);
                next[value] += width;
            }),
        }
    }
}
