//! Reasoning on the graph between paths, for more nodes than a word has bits.

use super::Circuit;
use crate::base::Digraph;
use crate::engine::{Outcome, State};
use crate::store::{Failed, Store};

#[derive(Default)]
pub(super) struct Paths {
    /// The last node of each path.
    lasts: Vec<usize>,
    /// For the first node of a path, the path's number.
    numbers: Vec<u32>,
    arcs: Digraph,
    /// For each path, how many arcs enter it, and the path that one of them leaves.
    entries: Vec<(u32, usize)>,
}

impl Paths {
    pub(super) fn prune(&mut self, store: &mut Store, circuit: &Circuit) -> Outcome {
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
        Ok(State::Active)
    }
}
