//! Reasoning on the graph between paths, for more nodes than a word has bits.

use super::Circuit;
use crate::base::Digraph;
use crate::engine::{Outcome, State};
use crate::store::{Failed, Store};

/// A sparse graph's single entries are seen where they arise, so reading it all only finds failures
/// sooner. With more paths than this, that is done with exponential back-off.
const MANY_PATHS: usize = 256;
const PATHS_PER_SKIP: usize = 8;

#[derive(Default)]
pub(super) struct Paths {
    /// The last node of each path.
    lasts: Vec<usize>,
    /// For the first node of a path, the path's number.
    numbers: Vec<u32>,
    arcs: Digraph,
    /// For each path, how many arcs enter it, and the path that one of them leaves.
    entries: Vec<(u32, usize)>,
    /// How many runs are skipped after each that finds no failure, and how many of those are left.
    gap: usize,
    skips: usize,
}

impl Paths {
    pub(super) fn prune(&mut self, store: &mut Store, circuit: &Circuit) -> Outcome {
        if self.skips > 0 {
            self.skips -= 1;
            return Ok(State::Stable);
        }
        let gap = std::mem::take(&mut self.gap);
        let successors = &circuit.successors.items;
        self.lasts.clear();
        self.lasts.extend(circuit.successors.open.iter(store));
        // A graph this dense is slow to read, and seldom has anything to prune.
        let fewest = self.lasts.iter().map(|&last| store.size(successors[last])).min();
        if fewest.is_some_and(|fewest| fewest > 64 && 2 * fewest > self.lasts.len() as u64) {
            return Ok(State::Stable);
        }
        self.numbers.resize(successors.len(), 0);
        for (path, &last) in self.lasts.iter().enumerate() {
            self.numbers[circuit.other_end(store, last)] = path as u32;
        }
        self.arcs.clear();
        self.entries.clear();
        self.entries.resize(self.lasts.len(), (0, 0));
        for (path, &last) in self.lasts.iter().enumerate() {
            self.arcs.add_node(
                store.values(successors[last]).map(|next| self.numbers[next as usize - 1]),
            );
            for &target in self.arcs.targets(path) {
                let entry = &mut self.entries[target as usize];
                *entry = (entry.0 + 1, path);
            }
        }
        if self.arcs.components().windows(2).any(|pair| pair[0] != pair[1]) {
            return Err(Failed);
        }
        for (&last, &(count, from)) in self.lasts.iter().zip(&self.entries) {
            if count == 1 {
                store
                    .fix(successors[self.lasts[from]], circuit.other_end(store, last) as i64 + 1)?;
            }
        }
        if circuit.successors.sparse.is_some() && self.lasts.len() > MANY_PATHS {
            self.gap = (2 * gap + 1).min(self.lasts.len() / PATHS_PER_SKIP);
            self.skips = self.gap;
        }
        Ok(State::Active)
    }
}
