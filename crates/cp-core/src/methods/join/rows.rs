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

/// Rows of one word, in order of their cells at one place. That one sort serves all the variables
/// that this cell clashes with.
pub(super) struct Runs<'a> {
    words: &'a [Word],
    lens: [usize; CELLS],
    ends: [usize; CELLS],
}

impl<'a> Runs<'a> {
    /// Sorts `words` into `out`, which is as long.
    pub(super) fn new(words: &[Word], place: usize, out: &'a mut [Word]) -> Self {
        let (lens, mut end) = (Rows { words, width: 1 }.histogram(place), 0);
        let mut next = lens.map(|len| {
            end += len;
            end - len
        });
        scatter(words, place, out, |cell| {
            next[cell] += 1;
            next[cell] - 1
        });
        Self { words: out, lens, ends: next }
    }
}

/// Copies each row to where `claim` says for its cell at `place`.
#[inline(always)]
fn scatter(rows: &[Word], place: usize, out: &mut [Word], mut claim: impl FnMut(usize) -> usize) {
    let place = place % size_of::<Word>();
    let mut claim = |row: &Word| claim(row[place].into());
    // A write to an address that is not known yet holds up later reads, so a few rows claim their
    // addresses before any is written. That halves the time.
    let (groups, rest) = rows.as_chunks::<4>();
    for [a, b, c, d] in groups {
        let [i, j, k, l] = [claim(a), claim(b), claim(c), claim(d)];
        (out[i], out[j], out[k], out[l]) = (*a, *b, *c, *d);
    }
    rest.iter().for_each(|row| out[claim(row)] = *row);
}

/// Gives each row a set of values, by which rows are sorted: the union of the sets of some cells.
pub(super) struct Key {
    /// Each place that matters, and the set that each cell has there.
    sets: Vec<(usize, [u64; CELLS])>,
    /// If one cell gives at most one value: its place, and for each cell that value or [`VALUES`].
    single: Option<(usize, [u8; CELLS])>,
    /// By value: the cells that give it at the first of those places.
    cells_of: Vec<Vec<usize>>,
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
        let mut cells_of = vec![Vec::new(); VALUES];
        for (cell, &set) in sets.iter().take(1).flat_map(|first| first.1.iter().enumerate()) {
            ones(set).for_each(|value| cells_of[value].push(cell));
        }
        Self { sets, single, cells_of }
    }

    /// How many cells it reads.
    pub(super) fn len(&self) -> usize {
        self.sets.len()
    }

    /// How many of a row's first cells include those.
    pub(super) fn reach(&self) -> usize {
        self.sets.last().map_or(0, |last| last.0 + 1)
    }

    /// The place that it reads, if that is just one.
    pub(super) fn place(&self) -> Option<usize> {
        if let [(place, _)] = self.sets[..] { Some(place) } else { None }
    }

    /// How many rows have each value. `runs` has them sorted at its one place, if that was done.
    pub(super) fn counts(&self, rows: Rows<'_>, runs: Option<&Runs<'_>>) -> [usize; VALUES] {
        let mut counts = [0; VALUES];
        if let [(place, sets)] = &self.sets[..] {
            let lens = runs.map_or_else(|| rows.histogram(*place), |runs| runs.lens);
            for (&set, len) in sets.iter().zip(lens) {
                ones(set).for_each(|value| counts[value] += len);
            }
        } else {
            self.for_each_value(rows, u64::MAX, |_, value| counts[value] += 1);
        }
        counts
    }

    /// Copies to `out` the rows that have `value`, from runs at its one place.
    pub(super) fn gather<'o>(
        &self,
        runs: &Runs<'_>,
        value: usize,
        out: &'o mut [Word],
    ) -> Rows<'o> {
        let mut len = 0;
        for &cell in &self.cells_of[value] {
            let run = &runs.words[runs.ends[cell] - runs.lens[cell]..runs.ends[cell]];
            out[len..][..run.len()].copy_from_slice(run);
            len += run.len();
        }
        Rows { words: &out[..len], width: 1 }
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
                scatter(rows.words, *place, out, |cell| {
                    let value = usize::from(values[cell]);
                    let at = next[value];
                    next[value] = at + usize::from(steps[value]);
                    at
                });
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
