//! Two lists, by inclusion and exclusion.
//!
//! The combinations that do not clash are all of them, less those whose first clash is at the first
//! variable of the outer list, at its second, and so on. Each value of that variable gives a term
//! of the same kind, with far fewer rows and only the variables before it. Bit sets count a term
//! once sorting its rows again would cost more than it saves.

use super::block::Block;
use super::conflicts::Conflicts;
use super::rows::{CELLS, Key, Rows, Runs, VALUES, Word};
use crate::Simd;
use crate::base::Stop;
use crate::base::costs::{
    CELL_NANOS, INDEXING_NANOS, SIFTING_NANOS, TABULATING_NANOS, TALLYING_NANOS, TERM_NANOS,
};
use crate::kernel::{self, Tile};
use crate::store::ones;

/// So many rows meet a tile between two looks at the clock.
const ROWS_AT_ONCE: usize = 1 << 16;
/// Fewer rows make runs too short to be copied quickly.
const LEAST_FOR_RUNS: f64 = 4096.0;
/// With fewer words to sort into, no term is divided.
const LEAST_ARENA: usize = 64;

/// The combinations of two lists that do not clash at the first `members` of the outer one.
#[derive(Clone, Copy)]
pub(super) struct Term<'a> {
    pub(super) outer: Rows<'a>,
    pub(super) inner: Rows<'a>,
    pub(super) members: usize,
}

/// How one variable of the outer block is tied to the inner block.
struct Tie {
    /// Its value in an outer row, and its values that an inner row excludes.
    held: Key,
    excluded: Key,
    /// Each of its values, with each value of the inner block that it excludes.
    clashes: Vec<(usize, usize)>,
    /// The share of inner rows that one of its values is expected to exclude.
    tightness: f64,
    /// How many cells of an inner row it and those before it need.
    reach: usize,
}

pub(super) struct Sieve {
    ties: Vec<Tie>,
    /// How many of the first variables need only the first cell of an inner row.
    head: usize,
    simd: Simd,
    overhead: f64,
}

/// One thread's use of a sieve. After a stop its counts mean nothing.
pub(super) struct Sifter<'a> {
    sieve: &'a Sieve,
    blocks: [&'a Block; 2],
    stop: &'a Stop,
    /// The rows of one outer tile that have each value of a variable, and those that each inner
    /// value and each inner cell exclude.
    held: [Tile; VALUES],
    by_value: Vec<Tile>,
    by_cell: Vec<[Tile; CELLS]>,
}

impl Term<'_> {
    pub(super) fn combinations(&self) -> u128 {
        self.outer.len() as u128 * self.inner.len() as u128
    }
}

impl Sieve {
    pub(super) fn new(
        conflicts: &Conflicts,
        [outer, inner]: [&Block; 2],
        simd: Simd,
        overhead: f64,
    ) -> Self {
        let key = |block: &Block, sets: &[(usize, usize)]| {
            let places = block.bundles.places(block.members.len());
            let mut by_value = vec![0; block.bundles.values(places)];
            sets.iter().for_each(|&(bit, value)| by_value[value] |= 1_u64 << bit);
            let mut tables = vec![[0; CELLS]; places];
            block.bundles.tabulate(&by_value, &mut tables);
            Key::new(tables)
        };
        let mut inner_values = vec![0; conflicts.pair_count()];
        let inner_pairs = inner.members.iter().flat_map(|&member| conflicts.pairs_of(member));
        inner_pairs.zip(0..).for_each(|(pair, value)| inner_values[pair] = value);
        let (mut ties, mut reach) = (Vec::new(), 0);
        for (&member, digit) in outer.members.iter().zip(&outer.bundles.digits) {
            let first = conflicts.pairs_of(member).start;
            let clashes = conflicts.clashes(&[member], &inner.members).into_iter();
            let clashes: Vec<_> =
                clashes.map(|(own, other)| (own - first, inner_values[other])).collect();
            let held = key(outer, &Vec::from_iter(digit.values.clone().enumerate()));
            let excluded = key(inner, &clashes);
            let spared = |&other: &usize| 1.0 - f64::from(conflicts.tightness(member, other));
            let tightness = 1.0 - inner.members.iter().map(spared).product::<f64>();
            reach = excluded.reach().max(reach);
            ties.push(Tie { held, excluded, clashes, tightness, reach });
        }
        Self { head: ties.partition_point(|tie| tie.reach <= 1), ties, simd, overhead }
    }

    pub(super) fn sifter<'a>(&'a self, blocks: [&'a Block; 2], stop: &'a Stop) -> Sifter<'a> {
        let reach = self.reach(self.ties.len());
        let by_value = vec![Tile::default(); blocks[1].bundles.values(reach)];
        let by_cell = vec![[Tile::default(); CELLS]; reach];
        Sifter { sieve: self, blocks, stop, held: [Tile::default(); VALUES], by_value, by_cell }
    }

    /// How many cells of an inner row matter to the first `members`.
    fn reach(&self, members: usize) -> usize {
        self.ties[..members].last().map_or(0, |last| last.reach)
    }

    /// The nanoseconds that bit sets take for lists of these lengths. Tiles fill by halves.
    pub(super) fn direct_cost(&self, outer: f64, inner: f64, members: usize) -> f64 {
        let (tiles, reach) = (outer / Tile::BITS as f64, self.reach(members) as f64);
        inner * (tiles + 0.3).max(0.5) * (TALLYING_NANOS + reach * CELL_NANOS)
            + (tiles + 0.5).max(1.0) * reach * TABULATING_NANOS
            + outer * members as f64 * INDEXING_NANOS
    }
}

impl Sifter<'_> {
    /// Whether to sort the term's rows into smaller terms, if bit sets were to count each of those.
    pub(super) fn is_large(&self, term: Term<'_>) -> bool {
        let (sieve, outer, inner) = (self.sieve, term.outer.len() as f64, term.inner.len() as f64);
        let cost = |member: usize| {
            let (tie, digit) = (&sieve.ties[member], &self.blocks[0].bundles.digits[member]);
            let values = digit.values.len() as f64;
            let each = sieve.direct_cost(outer / values, inner * tie.tightness, member);
            let sorted = outer + inner * tie.excluded.len() as f64;
            sorted * SIFTING_NANOS + values * (each + TERM_NANOS)
        };
        let head = self.head(term);
        let sifting = inner * SIFTING_NANOS / 2.0
            + sieve.direct_cost(outer, CELLS as f64, head)
            + (head..term.members).map(cost).sum::<f64>();
        sifting * sieve.overhead < sieve.direct_cost(outer, inner, term.members)
    }

    /// How many of the term's first variables [`Self::count_head`] sees to.
    pub(super) fn head(&self, term: Term<'_>) -> usize {
        self.sieve.head.min(term.members)
    }

    /// Counts a term. Its smaller terms are sorted into `arena`, which may have any size.
    pub(super) fn count(&mut self, term: Term<'_>, arena: &mut [Word]) -> u128 {
        let (all, reach) = (term.combinations(), self.sieve.reach(term.members));
        if all == 0 || reach == 0 || self.stop.poll() {
            return all;
        }
        if arena.len() < LEAST_ARENA || !self.is_large(term) {
            return self.count_directly(term);
        }
        let (mut left, mut first) = (self.count_head(term), self.head(term));
        let ties = &self.sieve.ties[first..term.members];
        for alike in ties.chunk_by(|a, b| a.excluded.place() == b.excluded.place()) {
            let (members, words) = (first..first + alike.len(), term.inner.words);
            first = members.end;
            let are_runs_worth_it = alike.len() > 1
                && term.inner.width == 1
                && words.len() as f64 >= LEAST_FOR_RUNS * self.sieve.overhead
                && words.len() <= arena.len() / 2;
            let place = alike[0].excluded.place().filter(|_| are_runs_worth_it);
            let (sorted, rest) = arena.split_at_mut(place.map_or(0, |_| words.len()));
            let runs = place.map(|place| Runs::new(words, place, sorted));
            for member in members {
                let clashing = self.count_clashing(term, runs.as_ref(), member, u64::MAX, rest);
                left = left.saturating_sub(clashing);
            }
        }
        left
    }

    /// Counts a term with bit sets.
    pub(super) fn count_directly(&mut self, term: Term<'_>) -> u128 {
        let (mut total, reach) = (0, self.sieve.reach(term.members));
        if reach == 0 {
            return term.combinations();
        }
        for tile in term.outer.parts(Tile::BITS) {
            self.index(tile, term.members);
            for rows in term.inner.parts(ROWS_AT_ONCE) {
                if self.stop.poll() {
                    return total;
                }
                let (simd, tables) = (self.sieve.simd, &self.by_cell[..reach]);
                let taken = kernel::count_taken(simd, tile.len(), tables, rows.words, rows.width);
                total += (tile.len() * rows.len()) as u128 - u128::from(taken);
            }
        }
        total
    }

    /// The combinations that do not clash at the first few variables. Those need no terms, since the
    /// inner rows have few different first cells.
    pub(super) fn count_head(&mut self, term: Term<'_>) -> u128 {
        let (head, mut total) = (self.head(term), term.combinations());
        if self.sieve.reach(head) > 0 {
            let counts = term.inner.histogram(0);
            for tile in term.outer.parts(Tile::BITS) {
                self.index(tile, head);
                let taken = kernel::count_each(self.sieve.simd, &self.by_cell[0]);
                let each = counts.iter().zip(taken).map(|(&rows, taken)| rows as u64 * taken);
                total -= u128::from(each.sum::<u64>());
            }
        }
        total
    }

    /// The combinations whose first clash is at one of the `wanted` values of `member`. `runs` has
    /// the inner rows, if they were sorted by the one cell that it clashes with.
    pub(super) fn count_clashing(
        &mut self,
        term: Term<'_>,
        runs: Option<&Runs<'_>>,
        member: usize,
        wanted: u64,
        arena: &mut [Word],
    ) -> u128 {
        let Tie { held, excluded, .. } = &self.sieve.ties[member];
        let (outers, inners) = (held.counts(term.outer, None), excluded.counts(term.inner, runs));
        let pairs = |value: usize| outers[value] as u128 * inners[value] as u128;
        let mut values = ones(wanted).filter(|&value| pairs(value) > 0).peekable();
        if self.sieve.reach(member) == 0 {
            return values.map(pairs).sum();
        }
        let width = |cells: usize| cells.div_ceil(size_of::<Word>());
        let outer_width = width(self.blocks[0].bundles.places(member));
        let inner_width = width(self.sieve.reach(member));
        // The rest of the arena is for the terms of these terms.
        let (room, mut total) = (arena.len() - arena.len() / 4, 0);
        while !self.stop.poll() {
            let (mut group, mut outer_words, mut inner_words) = (0, 1, 1);
            let words = |value: usize| outers[value] * outer_width + inners[value] * inner_width;
            while let Some(value) =
                values.next_if(|&at| outer_words + inner_words + words(at) <= room)
            {
                group |= 1 << value;
                outer_words += outers[value] * outer_width;
                inner_words += inners[value] * inner_width;
            }
            if group == 0 {
                let Some(value) = values.next() else { break };
                total += self.count_halves(term, member, value, arena);
                continue;
            }
            let (outer, rest) = arena.split_at_mut(outer_words);
            let (inner, rest) = rest.split_at_mut(inner_words);
            held.sort(term.outer, &outers, group, outer_width, outer);
            if runs.is_none() {
                excluded.sort(term.inner, &inners, group, inner_width, inner);
            }
            let (mut outer_first, mut inner_first) = (0, 0);
            for value in ones(group) {
                let outer = take(outer, &mut outer_first, outers[value], outer_width);
                let inner = match runs {
                    Some(runs) => excluded.gather(runs, value, inner),
                    None => take(inner, &mut inner_first, inners[value], inner_width),
                };
                total += self.count(Term { outer, inner, members: member }, rest);
            }
        }
        total
    }

    /// As [`Self::count_clashing`], for one value whose rows do not fit the arena.
    fn count_halves(
        &mut self,
        term: Term<'_>,
        member: usize,
        value: usize,
        arena: &mut [Word],
    ) -> u128 {
        let Term { outer, inner, .. } = term;
        if term.combinations() == 1 {
            return self.count_directly(Term { members: member, ..term });
        }
        let halves: Vec<Term<'_>> = if outer.len() > inner.len() {
            outer.parts(outer.len().div_ceil(2)).map(|outer| Term { outer, ..term }).collect()
        } else {
            inner.parts(inner.len().div_ceil(2)).map(|inner| Term { inner, ..term }).collect()
        };
        halves
            .into_iter()
            .map(|half| self.count_clashing(half, None, member, 1 << value, arena))
            .sum()
    }

    /// Fills the tables for one tile of outer rows, as far as its first `members` exclude anything.
    fn index(&mut self, tile: Rows<'_>, members: usize) {
        let ([outer, inner], reach) = (self.blocks, self.sieve.reach(members));
        self.by_value[..inner.bundles.values(reach)].fill(Tile::default());
        for (tie, digit) in self.sieve.ties[..members].iter().zip(&outer.bundles.digits) {
            let held = &mut self.held;
            held[..digit.values.len()].fill(Tile::default());
            for (half, rows) in tile.parts(Tile::BITS / 2).enumerate() {
                // Neighbours go to different words, so that no write waits for the last.
                let mut enter = |word: usize, bit: usize, row: &[u8]| {
                    let value = usize::from(digit.of_cell[usize::from(row[digit.place])]);
                    held[value % VALUES].0[half % 2 * 4 + word] |= 1 << (bit % 64);
                };
                if let (1, (groups, rest)) = (rows.width, rows.words.as_chunks::<4>()) {
                    for (bit, group) in groups.iter().enumerate() {
                        (0..4).for_each(|word| enter(word, bit, &group[word]));
                    }
                    rest.iter().enumerate().for_each(|(word, row)| enter(word, groups.len(), row));
                } else {
                    rows.iter().enumerate().for_each(|(at, row)| enter(at % 4, at / 4, row));
                }
            }
            for &(own, other) in &tie.clashes {
                self.by_value[other] = self.by_value[other] | held[own];
            }
        }
        inner.bundles.tabulate(&self.by_value, &mut self.by_cell[..reach]);
    }
}

/// So many rows from the word `first` on, which moves past them.
fn take<'a>(words: &'a [Word], first: &mut usize, rows: usize, width: usize) -> Rows<'a> {
    let words = &words[*first..][..rows * width];
    *first += words.len();
    Rows { words, width }
}
