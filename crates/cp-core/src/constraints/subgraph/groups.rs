//! The groups of nodes that the chosen edges join, as a union-find forest that backtracking restores.

use crate::store::{Cell, Store};

/// By node: its parent, or at a root the negated size of its group.
pub(super) struct Groups(Cell);

impl Groups {
    pub(super) fn new(store: &mut Store, nodes: usize) -> Self {
        Self(store.add_cells(std::iter::repeat_n(-1, nodes)))
    }

    /// The root of a node's group.
    pub(super) fn find(&self, store: &Store, mut node: usize) -> usize {
        while let parent @ 0.. = store.cell(self.0.at(node)) {
            node = parent as usize;
        }
        node
    }

    pub(super) fn size(&self, store: &Store, root: usize) -> i64 {
        -store.cell(self.0.at(root))
    }

    /// Two roots, that of the larger group first.
    pub(super) fn by_size(&self, store: &Store, [a, b]: [usize; 2]) -> [usize; 2] {
        if self.size(store, a) < self.size(store, b) { [b, a] } else { [a, b] }
    }

    /// Joins two groups under the root of the larger.
    pub(super) fn join(&self, store: &mut Store, roots: [usize; 2]) {
        let [large, small] = self.by_size(store, roots);
        store.set_cell(self.0.at(large), -self.size(store, large) - self.size(store, small));
        store.set_cell(self.0.at(small), large as i64);
    }
}
