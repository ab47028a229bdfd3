//! A layer of packed states with their tallies, in memory and as bytes.

use super::expand::Key;
use crate::algebra::{Shape, Tally, gather};
use bytemuck::Pod;
use std::io::{self, Read, Write};
use std::ops::Range;

/// The states of a layer that one thread made.
#[derive(Clone, Default)]
pub(super) struct Shard {
    pub(super) keys: Vec<u64>,
    /// Empty, unless a state is a set of keys. Then it says where each state's words end.
    pub(super) ends: Vec<usize>,
    pub(super) tally: Tally,
    pub(super) len: usize,
}

impl Shard {
    pub(super) fn bytes(&self) -> usize {
        (self.keys.len() + self.ends.len()) * size_of::<u64>() + self.tally.bytes()
    }

    /// Where a state's keys lie, if each has so many words.
    #[inline]
    pub(super) fn words_of(&self, state: usize, words: usize) -> Range<usize> {
        match self.ends.get(state) {
            Some(&end) => state.checked_sub(1).map_or(0, |before| self.ends[before])..end,
            None => state * words..(state + 1) * words,
        }
    }

    /// The keys of a state.
    pub(super) fn members<const W: usize>(&self, state: usize) -> &[Key<W>] {
        self.keys[self.words_of(state, W)].as_chunks().0
    }

    pub(super) fn shrink(&mut self) {
        self.keys.shrink_to_fit();
        self.tally.data.shrink_to_fit();
    }

    /// A copy of some of its states.
    pub(super) fn selection(&self, states: &[u32], words: usize) -> Self {
        let tally = self.tally.selection(states);
        let mut own = Self { tally, len: states.len(), ..Self::default() };
        if self.ends.is_empty() {
            own.keys = gather(&self.keys, words, states);
        } else {
            for &state in states {
                own.keys.extend_from_slice(&self.keys[self.words_of(state as usize, words)]);
                own.ends.push(own.keys.len());
            }
        }
        own
    }

    /// Adds another's states after its own, on the way to so many in all.
    pub(super) fn append(&mut self, other: &Self, words: usize, all: usize) {
        if !self.ends.is_empty() || !other.ends.is_empty() {
            self.ends.extend((self.ends.len()..self.len).map(|state| (state + 1) * words));
            let first = self.keys.len();
            self.ends.extend((0..other.len).map(|state| first + other.words_of(state, words).end));
        }
        self.keys.reserve((all - self.len) * words);
        self.keys.extend_from_slice(&other.keys);
        self.tally.append(&other.tally, all);
        self.len += other.len;
    }

    pub(super) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Shape { limbs, cells, .. } = self.tally.shape;
        write_list(out, &[self.len, limbs, cells])?;
        write_list(out, &self.ends)?;
        write_list(out, &self.keys)?;
        write_list(out, &self.tally.data)
    }

    /// What [`Shard::write`] wrote, in the algebra of `shape`.
    pub(super) fn read(from: &mut dyn Read, shape: Shape) -> io::Result<Self> {
        let [len, limbs, cells] = read_array(from)?;
        let (ends, keys, data) = (read_list(from)?, read_list(from)?, read_list(from)?);
        Ok(Self { keys, ends, tally: Tally { shape: Shape { limbs, cells, ..shape }, data }, len })
    }
}

/// Writes a list after its length, as it lies in memory. Only the same build reads it.
pub(super) fn write_list<T: Pod>(out: &mut dyn Write, list: &[T]) -> io::Result<()> {
    out.write_all(&list.len().to_ne_bytes())?;
    out.write_all(bytemuck::cast_slice(list))
}

pub(super) fn read_list<T: Pod>(from: &mut dyn Read) -> io::Result<Vec<T>> {
    let mut len = 0_usize;
    from.read_exact(bytemuck::bytes_of_mut(&mut len))?;
    let mut list = vec![T::zeroed(); len];
    from.read_exact(bytemuck::cast_slice_mut(&mut list)).map(|()| list)
}

pub(super) fn read_array<T: Pod, const N: usize>(from: &mut dyn Read) -> io::Result<[T; N]> {
    read_list(from)?.try_into().or(Err(io::ErrorKind::InvalidData.into()))
}

pub(super) type Layer = Vec<Shard>;

pub(super) fn bytes(layer: &[Shard]) -> usize {
    layer.iter().map(Shard::bytes).sum()
}

pub(super) fn states(layer: &[Shard]) -> usize {
    layer.iter().map(|shard| shard.len).sum()
}
