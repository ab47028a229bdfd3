//! The variable to branch on. Among clauses it has the most live links and recent failures (Sang,
//! Beame and Kautz's VSADS), in the highest bag if the decomposition is narrow.

use super::Cache;
use super::subproblem::{Splitter, first_item};
use crate::engine::Engine;
use std::ops::Range;

/// Each variable's count of failures is halved after so many.
const HALF_LIFE: u32 = 256;

pub(super) struct Chooser {
    /// By item.
    failures: Vec<u32>,
    since_halving: u32,
    /// For each frame of the last abandoned walk: its first item followed by its key, and the item
    /// that it chose. The next walk repeats those choices, and so finds its work in the table.
    pub(super) unfinished: Vec<(Vec<u64>, usize)>,
}

impl Chooser {
    pub(super) fn new(cache: &Cache) -> Self {
        Self { failures: vec![0; cache.levels.len()], since_halving: 0, unfinished: Vec::new() }
    }

    /// Notes that propagation has just refuted a value of this item.
    pub(super) fn note_failure(&mut self, cache: &Cache, engine: &mut Engine, item: usize) {
        if self.failures.is_empty() {
            return;
        }
        self.failures[item] += 1;
        if let Some(culprit) = engine.last_failed.take() {
            let scope = engine.problem.scopes[culprit as usize].iter();
            scope
                .filter_map(|&var| cache.items.item_of(var))
                .for_each(|own| self.failures[own] += 1);
        }
        self.since_halving += 1;
        if self.since_halving >= HALF_LIFE.max(self.failures.len() as u32 / 64) {
            self.failures.iter_mut().for_each(|count| *count /= 2);
            self.since_halving = 0;
        }
    }

    pub(super) fn choose(
        &self,
        cache: &Cache,
        engine: &Engine,
        splitter: &mut Splitter,
        runs: Range<usize>,
    ) -> usize {
        let (first, levels) = (first_item(&splitter.runs[runs.clone()]), &cache.levels);
        if levels.is_empty() {
            return first;
        }
        let is_witness = |item: usize| engine.problem.is_witness(cache.items.vars[item]);
        let goes_on = |item: usize| !cache.is_narrow || levels[item] <= levels[first];
        splitter.best(runs, goes_on, |item, links| match is_witness(item) == is_witness(first) {
            true => f64::from(links) + f64::from(self.failures[item]) - f64::from(levels[item]),
            false => f64::NEG_INFINITY,
        })
    }
}
