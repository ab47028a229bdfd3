//! Sets of vertices as sparse bit sets.

use crate::store::ones;
use smallvec::SmallVec;

/// The words that are not zero, each with its place, ascending.
#[derive(Clone, Default)]
pub(super) struct VertexSet(SmallVec<[(u32, u64); 2]>);

impl VertexSet {
    pub(super) fn words(&self) -> usize {
        self.0.len()
    }

    fn find(&self, place: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&place, |word| word.0)
    }

    fn word(&self, place: u32) -> u64 {
        self.find(place).map_or(0, |at| self.0[at].1)
    }

    /// Says whether it is new.
    pub(super) fn insert(&mut self, vertex: u32) -> bool {
        let (place, bit) = (vertex / 64, 1 << (vertex % 64));
        let at = self.find(place).unwrap_or_else(|at| {
            self.0.insert(at, (place, 0));
            at
        });
        let is_new = self.0[at].1 & bit == 0;
        self.0[at].1 |= bit;
        is_new
    }

    pub(super) fn remove(&mut self, vertex: u32) {
        let Ok(at) = self.find(vertex / 64) else { return };
        self.0[at].1 &= !(1 << (vertex % 64));
        if self.0[at].1 == 0 {
            self.0.remove(at);
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.iter().copied().flat_map(members)
    }

    /// The words of both. It reads the shorter list, so that a hub costs nothing.
    pub(super) fn intersection<'s>(&'s self, other: &'s Self) -> impl Iterator<Item = (u32, u64)> {
        let (few, many) = if self.words() < other.words() { (self, other) } else { (other, self) };
        few.0.iter().map(|&(place, bits)| (place, bits & many.word(place)))
    }

    /// The words of those that `other` lacks.
    pub(super) fn difference(&self, other: &Self) -> impl Iterator<Item = (u32, u64)> {
        self.0.iter().map(|&(place, bits)| (place, bits & !other.word(place)))
    }
}

/// The vertices of a word.
pub(super) fn members((place, bits): (u32, u64)) -> impl Iterator<Item = u32> {
    ones(bits).map(move |bit| place * 64 + bit as u32)
}
