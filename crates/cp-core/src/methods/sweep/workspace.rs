//! The hash table in which equal states merge.

use super::expand::{Expander, Key, hash};
use super::layer::Shard;
use crate::algebra::{Edge, Tally};

/// One thread's shard under construction, and the table that finds its states.
#[derive(Default)]
pub(super) struct Workspace {
    pub(super) shard: Shard,
    /// By hash, with linear probing: a state's number from 1, or 0.
    table: Vec<u32>,
    /// How many edges have been followed, and how many children worked out.
    pub(super) edges: u64,
    pub(super) work: u64,
}

impl Workspace {
    pub(super) fn bytes<const W: usize>(&self) -> usize {
        self.shard.len * size_of::<Key<W>>()
            + self.shard.tally.bytes()
            + size_of_val(&self.table[..])
    }

    /// Merges children, and adds their parents' tallies to theirs.
    #[inline(always)]
    pub(super) fn follow<const W: usize>(
        &mut self,
        children: &[Key<W>],
        edges: &mut [Edge],
        parents: &Tally,
        expander: &Expander<W>,
        hash_mask: u64,
    ) {
        self.merge(children, edges, hash_mask);
        let Shard { tally, len, .. } = &mut self.shard;
        tally.resize(*len);
        tally.add(parents, edges, (!expander.is_plain).then_some(&expander.labels));
        self.edges += edges.len() as u64;
    }

    /// Forgets its states, and expects so many.
    pub(super) fn restart<const W: usize>(&mut self, states: usize, hash_mask: u64) {
        self.shard.len = 0;
        self.resize_table::<W>(states, hash_mask);
    }

    /// Makes the table suit so many states, and enters those that the shard has.
    fn resize_table<const W: usize>(&mut self, states: usize, hash_mask: u64) {
        self.table.clear();
        self.table.resize((states * 5 / 2).max(8).next_power_of_two(), 0);
        let (shift, mask) = (64 - self.table.len().ilog2(), self.table.len() - 1);
        for (key, number) in self.shard.keys.as_chunks::<W>().0[..self.shard.len].iter().zip(1..) {
            let mut at = ((hash(key) & hash_mask) >> shift) as usize;
            while self.table[at] != 0 {
                at = (at + 1) & mask;
            }
            self.table[at] = number;
        }
    }

    /// The number of a state that it has.
    #[inline]
    pub(super) fn find<const W: usize>(&self, key: &Key<W>, hash_mask: u64) -> Option<usize> {
        let mut at = ((hash(key) & hash_mask) >> (64 - self.table.len().ilog2())) as usize;
        loop {
            let state = (self.table[at] as usize).checked_sub(1)?;
            if self.shard.keys.as_chunks().0[state] == *key {
                return Some(state);
            }
            at = (at + 1) & (self.table.len() - 1);
        }
    }

    /// Finds or adds each child's state, and notes it in the child's edge.
    pub(super) fn merge<const W: usize>(
        &mut self,
        children: &[Key<W>],
        edges: &mut [Edge],
        hash_mask: u64,
    ) {
        let most = self.shard.len + children.len();
        if most * 2 > self.table.len() {
            self.resize_table::<W>(most, hash_mask);
        }
        if self.shard.keys.len() < most * W {
            self.shard.keys.resize(most * W, 0);
        }
        let (table, keys) = (&mut self.table[..], self.shard.keys.as_chunks_mut::<W>().0);
        let (shift, mask, mut len) =
            (64 - table.len().ilog2(), table.len() - 1, self.shard.len as u32);
        // These loads do not wait for each other, and bring the table's lines into the cache.
        let mut seen = 0;
        for (child, edge) in children.iter().zip(&mut *edges) {
            edge.child = ((hash(child) & hash_mask) >> shift) as u32;
            seen |= table[edge.child as usize & mask];
        }
        std::hint::black_box(seen);
        for (child, edge) in children.iter().zip(edges) {
            // Written in advance, a new state is found like an old one, without a branch.
            keys[len as usize] = *child;
            let mut at = edge.child as usize & mask;
            loop {
                let number = std::hint::select_unpredictable(table[at] == 0, len + 1, table[at]);
                if keys[number as usize - 1] == *child {
                    (table[at], edge.child, len) = (number, number - 1, len.max(number));
                    break;
                }
                at = (at + 1) & mask;
            }
        }
        self.shard.len = len as usize;
    }
}
