//! Layers that do not fit in memory: external hashing, with delayed duplicate detection.
//!
//! Such a layer goes to a file, in buckets by a hash of the bits that the next few steps leave alone.
//! States in different buckets have no descendant in common within those steps, so a few buckets at
//! a time are taken through all of them. Equal states that do arise apart meet in a later bucket.

use super::chunk::{Chunk, TempFile};
use super::layer::Shard;
use super::program::Program;
use super::step::{Bits, common};
use crate::structure::threads::share_jobs;
use std::hash::{BuildHasher, Hasher};
use std::io;

/// A part is about so many buckets, which leaves room for some to be larger than others.
const BUCKETS_PER_PART: f64 = 8.0;
const BUCKETS: (usize, usize) = (32, 4096);
/// The bits that sort the states should tell this many times more of them apart than there are parts.
const SPARE_GROUPS: f64 = 16.0;
/// The most steps between two files, and the most by which they may widen a part.
const MOST_STEPS: usize = 256;
const MOST_GROWTH_BITS: f64 = 1.0;

/// The states before one step. Some may be there twice.
pub(super) struct Spill {
    file: TempFile,
    /// The bits that sort the states. The steps before `end` leave them alone, unless that is the next.
    mask: Bits,
    pub(super) end: usize,
    /// What has not been taken yet. The next is last.
    buckets: Vec<Vec<Chunk>>,
    pub(super) states: usize,
}

impl Spill {
    /// For about so many `states` before the step at `at`, to be read in so many `parts`.
    pub(super) fn new(
        program: &Program,
        at: usize,
        states: usize,
        parts: f64,
        file: TempFile,
    ) -> Self {
        let telling = (parts * SPARE_GROUPS).log2() / (states.max(2) as f64).log2();
        let (mut mask, mut end) = (Bits::from_elem(u64::MAX, program.words), at);
        if let Some(before) = at.checked_sub(1).map(|before| &program.steps[before]) {
            let least = f64::from(common(&before.live, &before.live)) * telling;
            for step in program.steps[at..program.counted_end].iter().take(MOST_STEPS) {
                let left: Bits =
                    mask.iter().zip(&step.touched).map(|(own, bits)| own & !bits).collect();
                if f64::from(common(&left, &before.live)) < least
                    || step.is_witness
                    || step.width > before.width + MOST_GROWTH_BITS
                {
                    break;
                }
                (mask, end) = (left, end + 1);
            }
        }
        let buckets = ((parts * BUCKETS_PER_PART) as usize).clamp(BUCKETS.0, BUCKETS.1);
        Self {
            file,
            mask,
            // The witnesses' steps at the end are taken as one.
            end: if at == program.counted_end { program.steps.len() } else { end.max(at + 1) },
            buckets: vec![Vec::new(); buckets],
            states: 0,
        }
    }

    /// Adds all of a layer's states, in chunks of at most `most` states, or none if that fails.
    /// `writer` is the layer's segment, if it is on a tape.
    pub(super) fn write(
        &mut self,
        layer: &[Shard],
        most: usize,
        writer: Option<usize>,
        threads: usize,
    ) -> io::Result<()> {
        let mut added = vec![Vec::new(); layer.len()];
        share_jobs(threads.min(layer.len()), layer.iter().zip(&mut added), |(shard, added)| {
            let members = self.sorted(shard);
            let lists = || {
                let buckets = members.iter().enumerate();
                buckets.flat_map(|(at, own)| own.chunks(most.max(1)).map(move |list| (at, list)))
            };
            let chunks = self.file.write(shard, self.mask.len(), lists().map(|own| own.1), writer);
            chunks.map(|chunks| added.extend(lists().map(|own| own.0).zip(chunks)))
        })?;
        for (bucket, chunk) in added.into_iter().flatten() {
            self.states += chunk.states;
            self.buckets[bucket].push(chunk);
        }
        Ok(())
    }

    /// The states of a shard that belong in each bucket.
    fn sorted(&self, shard: &Shard) -> Vec<Vec<u32>> {
        let buckets = self.buckets.len();
        let mut members: Vec<_> =
            (0..buckets).map(|_| Vec::with_capacity(shard.len / buckets)).collect();
        let mut add = |state: usize, key: &[u64]| {
            let mut hasher = foldhash::quality::FixedState::with_seed(0).build_hasher();
            key.iter().zip(&self.mask).for_each(|(word, mask)| hasher.write_u64(word & mask));
            members[((hasher.finish() >> 32) as usize * buckets) >> 32].push(state as u32);
        };
        if self.mask.len() == 1 && shard.ends.is_empty() {
            // The usual state is one word, which needs no loop.
            shard.keys.iter().enumerate().for_each(|(state, &key)| add(state, &[key]));
        } else {
            (0..shard.len).for_each(|at| add(at, &shard.keys[shard.words_of(at, self.mask.len())]));
        }
        members
    }

    /// The next chunks, of about so many bytes with `extra` for each state. It divides
    /// a bucket only if that alone is too large.
    pub(super) fn next(&self, bytes: usize, extra: usize) -> Vec<Chunk> {
        let size = |chunk: &Chunk| chunk.bytes + chunk.states * extra;
        let (mut chunks, mut taken) = (Vec::new(), 0);
        for bucket in self.buckets.iter().rev() {
            if taken > 0 && taken + bucket.iter().map(size).sum::<usize>() > bytes {
                break;
            }
            for chunk in bucket.iter().rev() {
                if taken > 0 && taken >= bytes {
                    return chunks;
                }
                taken += size(chunk);
                chunks.push(chunk.clone());
            }
        }
        chunks
    }

    /// Forgets the chunks that [`Self::next`] gave.
    pub(super) fn remove(&mut self, chunks: &[Chunk]) {
        let mut left = chunks.len();
        for bucket in self.buckets.iter_mut().rev() {
            let own = left.min(bucket.len());
            bucket.truncate(bucket.len() - own);
            left -= own;
        }
        self.states -= chunks.iter().map(|chunk| chunk.states).sum::<usize>();
    }

    pub(super) fn chunks(&self) -> impl Iterator<Item = &Chunk> {
        self.buckets.iter().flatten()
    }
}
