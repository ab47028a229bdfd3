//! A set of small numbers that backtracking restores.

use crate::store::{Cell, Failed, Store, ones};

/// A subset of `0..len`, one bit each, that starts full.
#[derive(Debug, Clone, Copy)]
pub(crate) struct CellSet {
    first: Cell,
    pub(crate) words: usize,
}

impl CellSet {
    pub(crate) fn full(store: &mut Store, len: usize) -> Self {
        let words = len.div_ceil(64).max(1);
        let word = |at: usize| !u64::MAX.unbounded_shl((len - at * 64).min(64) as u32) as i64;
        Self { first: store.add_cells((0..words).map(word)), words }
    }

    #[inline(always)]
    pub(crate) fn word(self, store: &Store, at: usize) -> u64 {
        store.cell(self.first.at(at)) as u64
    }

    #[inline(always)]
    pub(crate) fn set_word(self, store: &mut Store, at: usize, word: u64) {
        store.set_cell(self.first.at(at), word as i64);
    }

    #[inline(always)]
    pub(crate) fn remove(self, store: &mut Store, member: usize) {
        self.set_word(store, member / 64, self.word(store, member / 64) & !(1 << (member % 64)));
    }

    #[inline]
    pub(crate) fn len(self, store: &Store) -> usize {
        (0..self.words).map(|at| self.word(store, at).count_ones() as usize).sum()
    }

    #[inline]
    pub(crate) fn iter(self, store: &Store) -> impl Iterator<Item = usize> + '_ {
        (0..self.words).flat_map(move |at| ones(self.word(store, at)).map(move |bit| at * 64 + bit))
    }

    /// Calls `visit` with each member. It may change the store, and remove that member.
    #[inline(always)]
    pub(crate) fn try_for_each(
        self,
        store: &mut Store,
        mut visit: impl FnMut(&mut Store, usize) -> Result<(), Failed>,
    ) -> Result<(), Failed> {
        for at in 0..self.words {
            for bit in ones(self.word(store, at)) {
                visit(store, at * 64 + bit)?;
            }
        }
        Ok(())
    }
}
