//! Two long lists, by inclusion and exclusion.
//!
//! The combinations that do not clash are all of them, less those whose first clash is at the first
//! variable of the outer list, at its second, and so on. Each value of that variable gives a term
//! of the same kind, with far fewer rows and only the variables before it. Bit sets count a term
//! once sorting its rows again would cost more than it saves.

use super::bundles::Bundles;
use super::conflicts::Conflicts;
use super::index;
use super::rows::{Rows, Spare};
use crate::Simd;
use crate::base::Stop;
use crate::base::costs::{SIFTING_NANOS, TERM_NANOS, TILE_NANOS};
use crate::kernel::{self, Tile};
use std::ops::Range;

/// So many rows meet a tile between two looks at the clock.
const ROWS_AT_ONCE: usize = 1 << 16;

/// The combinations of two lists that do not clash at the first `members` of the outer one.
pub(super) struct Term<'a> {
    pub(super) outer: Rows<'a>,
    pub(super) inner: Rows<'a>,
    pub(super) members: usize,
}

/// One tile of outer rows, and by cell those that it excludes.
struct Indexed {
    rows: Tile,
    sets: Vec<Tile>,
    /// How much of an inner row they cover.
    reach: usize,
}

/// How one variable of the outer block is tied to the inner block.
struct Tie {
    /// How many values it has.
    size: usize,
    /// Sets of those, numbered from 0: what each pair is, and what each inner cell excludes.
    held: Vec<u64>,
    excluded: Vec<u64>,
    /// The places in an inner row where it may clash.
    rivals: Range<usize>,
    /// The share of inner rows that one of its values is expected to exclude.
    tightness: f64,
    /// How much of an inner row, and how many of the clashes, it and those before it need.
    reach: usize,
    clashes: usize,
}

/// Outer rows hold pairs, and inner rows hold the cells of bundles.
pub(super) struct Sieve {
    ties: Vec<Tie>,
    clashes: Vec<(usize, usize)>,
    bundles: Bundles,
    pairs: usize,
    simd: Simd,
    overhead: f64,
    spare: Spare,
}

impl Term<'_> {
    pub(super) fn combinations(&self) -> u128 {
        self.outer.len as u128 * self.inner.len as u128
    }
}

impl Sieve {
    /// For blocks with these members.
    pub(super) fn new(
        conflicts: &Conflicts,
        [outer, inner]: [&[usize]; 2],
        simd: Simd,
        overhead: f64,
    ) -> Self {
        let (bundles, pairs) = (Bundles::new(conflicts, inner), conflicts.pair_count());
        let (mut clashes, mut reach) = (Vec::new(), 0);
        let tie = |&member: &usize| {
            let (own, mut held) = (conflicts.pairs_of(member), vec![0; pairs]);
            own.clone().for_each(|pair| held[pair] = 1 << (pair - own.start));
            let mut by_pair = vec![0; pairs];
            for (own, other) in conflicts.clashes(&[member], inner) {
                by_pair[other] |= held[own];
                clashes.push((own, other));
            }
            let excluded = bundles.table(bundles.len(), &by_pair);
            let mut places = (0..bundles.len())
                .filter(|&at| excluded[bundles.cells(at)].iter().any(|&set| set != 0));
            let rivals =
                places.next().map_or(0..0, |first| first..places.next_back().unwrap_or(first) + 1);
            let spared = |&other: &usize| 1.0 - f64::from(conflicts.tightness(member, other));
            let tightness = 1.0 - inner.iter().map(spared).product::<f64>();
            reach = rivals.end.max(reach);
            Tie {
                size: own.len(),
                held,
                excluded,
                rivals,
                tightness,
                reach,
                clashes: clashes.len(),
            }
        };
        let ties = outer.iter().map(tie).collect();
        Self { ties, clashes, bundles, pairs, simd, overhead, spare: Spare::default() }
    }

    /// An inner list, from its rows of pairs.
    pub(super) fn inner_rows(&self, rows: &[u16]) -> Rows<'static> {
        Rows::new(self.bundles.encode(rows), self.bundles.len())
    }

    /// The nanoseconds that bit sets take for lists of these lengths. Tiles fill by quarters.
    pub(super) fn direct_cost(&self, outer: f64, inner: f64, members: usize) -> f64 {
        let (tiles, reach) = (outer / Tile::BITS as f64 + 0.25, self.reach(members));
        let each = if reach == 0 { 0.0 } else { TILE_NANOS };
        let tables = tiles.ceil() * self.bundles.firsts[reach] as f64;
        (inner * tiles * (reach + 2) as f64 + 2.0 * tables + outer * members as f64) * each
    }

    /// How many values each variable of the outer block has.
    pub(super) fn values(&self) -> impl Iterator<Item = usize> {
        self.ties.iter().map(|tie| tie.size)
    }

    /// How much of an inner row matters to the first `members`.
    fn reach(&self, members: usize) -> usize {
        self.ties[..members].last().map_or(0, |last| last.reach)
    }

    /// The nanoseconds for the terms of the first `members`, if bit sets count each.
    fn sifting_cost(&self, term: &Term<'_>, members: usize) -> f64 {
        let (outer, inner) = (term.outer.len as f64, term.inner.len as f64);
        let cost = |(members, tie): (usize, &Tie)| {
            let values = tie.size as f64;
            let each = self.direct_cost(outer / values, inner * tie.tightness, members);
            (outer + inner * tie.rivals.len() as f64) * SIFTING_NANOS + values * (each + TERM_NANOS)
        };
        self.ties[..members].iter().enumerate().map(cost).sum()
    }

    /// Whether to sort the term's rows into smaller terms.
    pub(super) fn is_large(&self, term: &Term<'_>) -> bool {
        let direct = self.direct_cost(term.outer.len as f64, term.inner.len as f64, term.members);
        self.sifting_cost(term, term.members) * self.overhead < direct
    }

    /// The terms of the combinations whose first clash is at `member`.
    pub(super) fn terms<'t>(
        &self,
        term: &Term<'_>,
        member: usize,
    ) -> impl Iterator<Item = Term<'t>> + use<'t> {
        let Tie { size, held, excluded, rivals, .. } = &self.ties[member];
        let outers = term.outer.sorted((member..member + 1, held), *size, member, &self.spare);
        let inners =
            term.inner.sorted((rivals.clone(), excluded), *size, self.reach(member), &self.spare);
        let lists = outers.into_iter().zip(inners);
        lists.map(move |(outer, inner)| Term { outer, inner, members: member })
    }

    /// Counts a term, and keeps its memory. The count means nothing if the run was stopped.
    pub(super) fn finish(&self, term: Term<'_>, stop: &Stop) -> u128 {
        let count = self.count(&term, stop);
        self.spare.give(term.outer);
        self.spare.give(term.inner);
        count
    }

    fn count(&self, term: &Term<'_>, stop: &Stop) -> u128 {
        let (Term { outer, inner, members }, all) = (term, term.combinations());
        if all == 0 || self.reach(*members) == 0 || stop.poll() {
            all
        } else if self.is_large(term) {
            let (head, all) = self.count_head(term, stop).unwrap_or((0, all));
            let terms = (head..*members).flat_map(|member| self.terms(term, member));
            all.saturating_sub(terms.map(|term| self.finish(term, stop)).sum())
        } else {
            self.index(outer, *members).map(|tile| self.count_left(&tile, inner, stop)).sum()
        }
    }

    /// The first few members need no terms, since the inner rows have few distinct starts. Gives
    /// how many, and the combinations that do not clash at them.
    fn count_head(&self, term: &Term<'_>, stop: &Stop) -> Option<(usize, u128)> {
        (1..=term.members).rev().find_map(|head| {
            let width = self.reach(head);
            let inner = term.inner.distinct(&self.bundles.firsts[..=width])?;
            let len: usize = inner.iter().map(|rows| rows.1.len).sum();
            let cost = self.direct_cost(term.outer.len as f64, len as f64, head);
            (cost < self.sifting_cost(term, head)).then_some(())?;
            let mut total = 0;
            for tile in self.index(&term.outer, head) {
                for (times, rows) in &inner {
                    total += self.count_left(&tile, rows, stop) * *times as u128;
                }
            }
            Some((head, total))
        })
    }

    fn index(&self, outer: &Rows<'_>, members: usize) -> impl Iterator<Item = Indexed> {
        outer.parts(Tile::BITS).map(move |tile| {
            let mut sets = vec![Tile::default(); self.pairs];
            let rows = tile.iter().map(|row| &row[..members]);
            index(rows, &self.clashes[..self.ties[members - 1].clashes], &mut sets);
            let reach = self.reach(members);
            Indexed { rows: Tile::first(tile.len), sets: self.bundles.table(reach, &sets), reach }
        })
    }

    fn count_left(&self, tile: &Indexed, inner: &Rows<'_>, stop: &Stop) -> u128 {
        let count = |rows: Rows<'_>| {
            kernel::count_left(
                self.simd,
                &tile.rows,
                &tile.sets,
                rows.iter().map(|row| &row[..tile.reach]),
            )
        };
        inner.parts(ROWS_AT_ONCE).take_while(|_| !stop.poll()).map(count).map(u128::from).sum()
    }
}
