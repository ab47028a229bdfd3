//! The items equal one of some rows: compact-table filtering.
//!
//! One bit stands for each row that is still live. A changed column clears the rows of its lost
//! values, and a value stays while one of its rows is live.

use super::support::{Alphabet, CellSet, FirstRun, width_of};
use crate::base::{Key, Stop};
use crate::engine::{Filter, Flat, Form, Global, Known, Outcome, Setup, State};
use crate::store::{Cell, Event, Failed, Scratch, Store, VarId, View, ones};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A column with more values lists only the words in which each has rows, or memory would grow as
/// rows times values.
const MOST_DENSE_VALUES: usize = 256;
/// The residue spells out at most this many live rows.
const MOST_ROWS_IN_KEY: usize = 64;

/// The rows of each value of a column.
enum Supports {
    /// One whole set after another.
    Dense(Vec<u64>),
    Sparse(Vec<Vec<(usize, u64)>>),
}

struct Column {
    var: VarId,
    alphabet: Alphabet,
    /// The number of each row's value.
    entries: Vec<u32>,
    supports: Supports,
    /// For each page of the alphabet, the values left at the end of the last run.
    known: Cell,
    /// Where its values start in [`Work::hints`].
    first_hint: usize,
}

struct Table {
    /// One for each variable that was free at first. The rows are distinct and sorted.
    columns: Vec<Column>,
    live: CellSet,
    /// The words of `live` that are not zero.
    live_words: CellSet,
    first_run: FirstRun,
    work: Scratch,
}

#[derive(Default)]
struct Work {
    /// The positions of the live words.
    words: Vec<usize>,
    /// The rows of some values. Only its live words mean anything.
    rows: Vec<u64>,
    /// The values left on each page of one column.
    pages: Vec<u64>,
    /// For each value, the word in which a live row was last found.
    hints: Vec<u32>,
}

/// The rows may repeat, and may lie outside the domains.
pub(crate) fn table(items: Vec<View>, rows: Arc<Vec<Vec<i64>>>) -> Flat {
    Flat::global(items, Rows(rows))
}

struct Rows(Arc<Vec<Vec<i64>>>);

impl Global for Rows {
    fn holds(&self, values: &[i64], _: &Stop) -> bool {
        self.0.iter().any(|row| row == values)
    }

    fn check_cost(&self, _: usize) -> Option<usize> {
        Some(4 + self.0.len())
    }

    fn filter(&self, items: &[View], setup: &mut Setup) -> Box<dyn Filter> {
        build(items, &self.0, setup)
    }

    fn form<'a>(&'a self, items: &'a [View], _: &Store) -> Form<'a> {
        Form::Table(items, &self.0)
    }

    fn determined(&self, items: &[View], known: &Known) -> Vec<VarId> {
        let (inputs, mut outputs): (Vec<_>, Vec<_>) =
            (0..items.len()).partition(|&c| known.has(items[c]));
        let mut first_row = foldhash::HashMap::<Vec<i64>, &[i64]>::default();
        for row in self.0.iter() {
            let first = *first_row.entry(inputs.iter().map(|&c| row[c]).collect()).or_insert(row);
            outputs.retain(|&column| first[column] == row[column]);
            if outputs.is_empty() {
                break;
            }
        }
        outputs.into_iter().map(|column| items[column].var).collect()
    }
}

fn build(items: &[View], rows: &[Vec<i64>], setup: &mut Setup) -> Box<dyn Filter> {
    let store = &mut *setup.store;
    // The first item of each variable speaks for it, and rows that its others contradict go.
    let mut speakers = BTreeMap::new();
    let speaker_of: Vec<usize> = items
        .iter()
        .enumerate()
        .map(|(at, item)| *speakers.entry(item.var).or_insert(at))
        .collect();
    speakers.retain(|&var, _| !store.is_fixed(var));
    let value = |row: &[i64], at: usize| items[at].inverse(row[at]);
    let mut rows: Vec<&[i64]> = (rows.iter().map(Vec::as_slice))
        .filter(|row| items.iter().zip(*row).all(|(&item, &entry)| store.contains(item, entry)))
        .filter(|row| (0..items.len()).all(|at| value(row, at) == value(row, speaker_of[at])))
        .collect();
    rows.sort_unstable();
    rows.dedup();

    let (mut columns, mut first_hint) = (Vec::new(), 0);
    for (&var, &at) in &speakers {
        let column = Column::new(store, var, rows.iter().map(|row| value(row, at)), first_hint);
        first_hint += column.alphabet.len();
        columns.push(column);
    }
    let live = CellSet::full(store, rows.len());
    let live_words = CellSet::full(store, rows.len().div_ceil(64));
    let (first_run, work) = (FirstRun::new(store), store.add_scratch());
    columns.iter().for_each(|column| setup.watch(column.var, Event::Any));
    Box::new(Table { columns, live, live_words, first_run, work })
}

impl Column {
    fn new(
        store: &mut Store,
        var: VarId,
        values: impl Iterator<Item = i64> + Clone,
        first_hint: usize,
    ) -> Self {
        let alphabet = Alphabet::new(values.clone());
        let entries: Vec<u32> = values.map(|value| alphabet.number(value) as u32).collect();
        let words = entries.len().div_ceil(64);
        let places =
            entries.iter().enumerate().map(|(row, &n)| (n as usize, row / 64, 1 << (row % 64)));
        let supports = if alphabet.len() <= MOST_DENSE_VALUES {
            let mut sets = vec![0; alphabet.len() * words];
            places.for_each(|(number, word, bit)| sets[number * words + word] |= bit);
            Supports::Dense(sets)
        } else {
            let mut lists = vec![Vec::<(usize, u64)>::new(); alphabet.len()];
            for (number, word, bit) in places {
                match lists[number].last_mut() {
                    Some(last) if last.0 == word => last.1 |= bit,
                    _ => lists[number].push((word, bit)),
                }
            }
            Supports::Sparse(lists)
        };
        let known = store.add_cells(alphabet.pages.iter().map(|page| page.members as i64));
        Self { var, alphabet, entries, supports, known, first_hint }
    }

    #[inline]
    fn known(&self, store: &Store, page: usize) -> u64 {
        store.cell(self.known.at(page)) as u64
    }
}

impl Table {
    /// Clears the rows of the values that the column has lost. Returns whether it lost any.
    fn drop_rows(&self, store: &mut Store, column: &Column, work: &mut Work) -> bool {
        let (mut kept, mut lost) = (0, 0);
        work.pages.clear();
        for (at, page) in column.alphabet.pages.iter().enumerate() {
            let known = column.known(store, at);
            let left =
                if known == 0 { 0 } else { page.window(store, column.var.into()).bits(store) };
            if left != known {
                lost += (known & !left).count_ones();
            }
            work.pages.push(left);
        }
        if lost == 0 {
            return false;
        }
        work.pages.iter().for_each(|left| kept += left.count_ones());

        let gather_lost = lost < kept;
        work.words.iter().for_each(|&word| work.rows[word] = 0);
        for (at, (page, &left)) in column.alphabet.pages.iter().zip(&work.pages).enumerate() {
            let gathered = if gather_lost { column.known(store, at) & !left } else { left };
            store.set_cell(column.known.at(at), left as i64);
            for number in ones(gathered).map(|bit| page.number(bit)) {
                match &column.supports {
                    Supports::Dense(sets) => {
                        let set = &sets[number * self.live.words..];
                        work.words.iter().for_each(|&word| work.rows[word] |= set[word]);
                    }
                    Supports::Sparse(lists) => {
                        lists[number].iter().for_each(|&(word, rows)| work.rows[word] |= rows);
                    }
                }
            }
        }
        work.words.retain(|&word| {
            let rows = if gather_lost { !work.rows[word] } else { work.rows[word] };
            let live = self.live.word(store, word) & rows;
            self.live.set_word(store, word, live);
            if live == 0 {
                self.live_words.remove(store, word);
            }
            live != 0
        });
        true
    }

    #[inline]
    fn has_live_row(&self, store: &Store, column: &Column, number: usize, work: &mut Work) -> bool {
        let is_live = |word: usize, rows: u64| self.live.word(store, word) & rows != 0;
        match &column.supports {
            Supports::Dense(sets) => {
                let set = &sets[number * self.live.words..];
                let hint = &mut work.hints[column.first_hint + number];
                if is_live(*hint as usize, set[*hint as usize]) {
                    return true;
                }
                let Some(&word) = work.words.iter().find(|&&word| is_live(word, set[word])) else {
                    return false;
                };
                *hint = word as u32;
                true
            }
            Supports::Sparse(lists) => {
                lists[number].iter().any(|&(word, rows)| is_live(word, rows))
            }
        }
    }

    fn drop_values(
        &self,
        store: &mut Store,
        column: &Column,
        work: &mut Work,
    ) -> Result<(), Failed> {
        for (at, page) in column.alphabet.pages.iter().enumerate() {
            let known = column.known(store, at);
            let dead = ones(known)
                .filter(|&bit| !self.has_live_row(store, column, page.number(bit), work))
                .fold(0, |dead, bit| dead | 1 << bit);
            if dead != 0 {
                page.window(store, column.var.into()).remove(store, dead)?;
                store.set_cell(column.known.at(at), (known & !dead) as i64);
            }
        }
        Ok(())
    }

    fn filter(&self, store: &mut Store, work: &mut Work) -> Outcome {
        if work.rows.is_empty() {
            work.rows.resize(self.live.words, 0);
            work.hints.resize(self.columns.iter().map(|column| column.alphabet.len()).sum(), 0);
        }
        work.words.clear();
        work.words.extend(self.live_words.iter(store));
        let (mut changes, mut last_changed) = (0, 0);
        for (at, column) in self.columns.iter().enumerate() {
            if self.drop_rows(store, column, work) {
                (changes, last_changed) = (changes + 1, at);
            }
        }
        if work.words.is_empty() {
            return Err(Failed);
        }
        let mut combinations = 1_u64;
        for (at, column) in self.columns.iter().enumerate() {
            if !store.is_fixed(column.var) {
                // A column that alone has changed has lost no row of a value that it keeps.
                if changes > 1 || (changes == 1 && at != last_changed) {
                    self.drop_values(store, column, work)?;
                }
                combinations = combinations.saturating_mul(store.size(column.var));
            }
        }
        let rows =
            work.words.iter().map(|&word| u64::from(self.live.word(store, word).count_ones()));
        let is_full = combinations <= 64 * work.words.len() as u64 && combinations == rows.sum();
        Ok(if is_full { State::Entailed } else { State::Stable })
    }
}

impl Filter for Table {
    fn propagate(&self, store: &mut Store) -> Outcome {
        if self.first_run.take(store) {
            for column in &self.columns {
                store.restrict(column.var, &column.alphabet.domain)?;
            }
        }
        store.with_scratch(self.work, |store, work| self.filter(store, work))
    }

    /// The live rows, on the free variables: their order is the same whatever the fixed values.
    /// If they are many, the fixed values stand for them.
    fn residue(&self, store: &Store, _: &[VarId], key: &mut Key) {
        if !self.columns.iter().any(|column| store.is_fixed(column.var)) {
            return;
        }
        let words = || self.live_words.iter(store).map(|word| (word, self.live.word(store, word)));
        let rows = || words().flat_map(|(word, live)| ones(live).map(move |bit| word * 64 + bit));
        let count = rows().take(MOST_ROWS_IN_KEY + 1).count();
        let is_spelt_out = count <= MOST_ROWS_IN_KEY;
        key.bits(count as u64, width_of(MOST_ROWS_IN_KEY + 1));
        for column in
            self.columns.iter().filter(|column| store.is_fixed(column.var) != is_spelt_out)
        {
            let width = width_of(column.alphabet.len() - 1);
            for row in rows().take(if is_spelt_out { count } else { 1 }) {
                key.bits(column.entries[row].into(), width);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{Sketch, at_root, check_flats, residue_after};
    use std::sync::Arc;

    fn random_rows(sketch: &mut Sketch, count: usize, pools: &[Vec<i64>]) -> Arc<Vec<Vec<i64>>> {
        let mut row = || pools.iter().filter_map(|pool| sketch.rng.choice(pool).copied()).collect();
        Arc::new((0..count).map(|_| row()).collect())
    }

    #[test]
    fn leaves_only_supported_values() {
        check_flats(500, |sketch| {
            sketch.expect_domain_consistency();
            let arity = sketch.rng.usize(0..=5);
            let count = sketch.rng.choice([0, 1, 8, 40, 300, 2000]).unwrap();
            let pool = vec![-1, 0, 1, 2, -1, 0, 1, 2, 72, -65, i64::MAX];
            let rows = random_rows(sketch, count, &vec![pool; arity]);
            super::table(sketch.views(arity, -1, 2), rows)
        });
    }

    #[test]
    fn a_column_may_have_hundreds_of_values() {
        check_flats(6, |sketch| {
            sketch.expect_domain_consistency();
            let items = vec![sketch.view(0, 1), sketch.view(0, 1), sketch.var(0..400).into()];
            let rows = random_rows(sketch, 3000, &[vec![0, 1], vec![0, 1], (0..400).collect()]);
            super::table(items, rows)
        });
    }

    #[test]
    fn prefixes_with_the_same_rows_have_the_same_residue() {
        let bits = |row: i64| (0..4).map(|at| row >> at & 1).collect::<Vec<_>>();
        let even = (0..16_i64).filter(|row| row.count_ones() % 2 == 0).map(bits).collect();
        let engine = at_root(vec![0..=1; 4], |items| super::table(items, Arc::new(even)));
        let engine = engine.unwrap();
        let after = |a, b| residue_after(&engine, &[(0, a), (1, b)]);
        assert_eq!(after(0, 1), after(1, 0));
        assert_ne!(after(0, 1), after(1, 1));
    }
}
