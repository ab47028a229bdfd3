//! Layers that do not fit in memory: external hashing, with delayed duplicate detection.
//!
//! Such a layer goes to a file, in buckets by a hash of the bits that the next few steps leave alone.
//! States in different buckets have no descendant in common within those steps, so a few buckets at
//! a time are taken through all of them. Equal states that do arise apart meet in a later bucket.

use super::layer::{Layer, Shard};
use super::program::Program;
use super::step::{Bits, common};
use std::hash::{BuildHasher, Hasher};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use tempfile::SpooledTempFile;

/// A bucket's share of one write should be at least so many bytes.
const CHUNK_BYTES: usize = 1 << 15;
const BUCKETS: (usize, usize) = (64, 4096);
/// The bits that sort the states should tell this many times more of them apart than there are parts.
const SPARE_GROUPS: f64 = 16.0;
/// The most steps between two files, and the most by which they may widen a part.
const MOST_STEPS: usize = 256;
const MOST_GROWTH_BITS: f64 = 1.0;
/// So much of a disk is left to other programs, or a twentieth of a small one.
const RESERVED_BYTES: u64 = 1 << 30;

/// Some states of one bucket, as a shard in the file.
#[derive(Clone, Copy)]
struct Chunk {
    start: u64,
    bytes: usize,
    states: usize,
}

/// The states before one step. Some may be there twice.
pub(super) struct Spill {
    /// It has no name, so nobody else can open it, and it goes with the process.
    file: SpooledTempFile,
    written: u64,
    /// The bits that sort the states. The steps before `end` leave them alone, unless that is the next.
    mask: Bits,
    pub(super) end: usize,
    /// The next to be read is last.
    buckets: Vec<Vec<Chunk>>,
    /// What has not been read yet.
    pub(super) states: usize,
    pub(super) bytes: usize,
}

/// Where the files go. `/tmp` is often in memory itself.
pub(super) fn folder() -> PathBuf {
    let is_chosen = std::env::var_os("TMPDIR").is_some_and(|folder| !folder.is_empty());
    if cfg!(unix) && !is_chosen { "/var/tmp".into() } else { std::env::temp_dir() }
}

#[cfg(unix)]
fn check_room(bytes: usize) -> io::Result<()> {
    let disk = rustix::fs::statvfs(folder())?;
    let reserved = RESERVED_BYTES.min(disk.f_blocks * disk.f_frsize / 20);
    if disk.f_bavail * disk.f_frsize < reserved + bytes as u64 {
        return Err(io::Error::new(io::ErrorKind::StorageFull, "the disk is nearly full"));
    }
    Ok(())
}

#[cfg(not(unix))]
fn check_room(_: usize) -> io::Result<()> {
    Ok(())
}

impl Spill {
    /// For about so many `states` before the step at `at`, to be read in so many `parts` of
    /// `part_bytes`.
    pub(super) fn new(
        program: &Program,
        at: usize,
        states: usize,
        parts: f64,
        part_bytes: usize,
    ) -> Self {
        let telling = (parts * SPARE_GROUPS).log2() / (states.max(2) as f64).log2();
        let (mut mask, mut end) = (Bits::from_elem(u64::MAX, program.words), at);
        if let Some(before) = at.checked_sub(1).map(|before| &program.steps[before]) {
            let least = f64::from(common(&before.live, &before.live)) * telling;
            for step in program.steps[at..program.counted_end].iter().take(MOST_STEPS) {
                let left: Bits =
                    mask.iter().zip(&step.touched).map(|(own, bits)| own & !bits).collect();
                if f64::from(common(&left, &before.live)) < least
                    || step.is_hidden
                    || step.width > before.width + MOST_GROWTH_BITS
                {
                    break;
                }
                (mask, end) = (left, end + 1);
            }
        }
        let buckets = (part_bytes / CHUNK_BYTES).clamp(BUCKETS.0, BUCKETS.1);
        Self {
            file: tempfile::spooled_tempfile_in(part_bytes / 4, folder()),
            written: 0,
            mask,
            // The hidden steps at the end are taken as one.
            end: if at == program.counted_end { program.steps.len() } else { end.max(at + 1) },
            buckets: vec![Vec::new(); buckets],
            states: 0,
            bytes: 0,
        }
    }

    /// Adds all of a layer's states, in chunks of at most `most` states, or none if that fails.
    pub(super) fn write(&mut self, layer: &[Shard], most: usize) -> io::Result<()> {
        let (words, mut added, mut buffer) = (self.mask.len(), Vec::new(), Vec::new());
        if self.file.is_rolled() {
            check_room(super::layer::bytes(layer))?;
        }
        let mut start = self.file.seek(SeekFrom::Start(self.written))?;
        for shard in layer {
            let mut members = vec![Vec::new(); self.buckets.len()];
            for state in 0..shard.len {
                let mut hasher = foldhash::quality::FixedState::with_seed(0).build_hasher();
                let key = &shard.keys[shard.words_of(state, words)];
                key.iter().zip(&self.mask).for_each(|(word, mask)| hasher.write_u64(word & mask));
                members[((hasher.finish() >> 32) as usize * self.buckets.len()) >> 32]
                    .push(state as u32);
            }
            for (bucket, own) in members.iter().enumerate() {
                for states in own.chunks(most.max(1)) {
                    buffer.clear();
                    shard.selection(states, words).write(&mut buffer)?;
                    self.file.write_all(&buffer)?;
                    added
                        .push((bucket, Chunk { start, bytes: buffer.len(), states: states.len() }));
                    start += buffer.len() as u64;
                }
            }
        }
        self.written = start;
        for (bucket, chunk) in added {
            (self.states, self.bytes) = (self.states + chunk.states, self.bytes + chunk.bytes);
            self.buckets[bucket].push(chunk);
        }
        Ok(())
    }

    /// Takes about `bytes` of its states, or none if that fails. It divides a bucket only if that
    /// alone is too large.
    pub(super) fn take(&mut self, program: &Program, bytes: usize) -> io::Result<Layer> {
        let size = |bucket: &[Chunk]| bucket.iter().map(|chunk| chunk.bytes).sum::<usize>();
        let (mut chunks, mut taken) = (Vec::new(), 0);
        for bucket in self.buckets.iter().rev().filter(|bucket| !bucket.is_empty()) {
            if taken > 0 && taken + size(bucket) > bytes {
                break;
            }
            for &chunk in bucket.iter().rev() {
                if taken == 0 || taken < bytes {
                    taken += chunk.bytes;
                    chunks.push(chunk);
                } else {
                    break;
                }
            }
        }
        let mut layer = Layer::new();
        for chunk in &chunks {
            self.file.seek(SeekFrom::Start(chunk.start))?;
            let mut bytes = vec![0; chunk.bytes];
            self.file.read_exact(&mut bytes)?;
            layer.push(Shard::read(&mut &bytes[..], program.shape)?);
        }
        let mut left = chunks.len();
        for bucket in self.buckets.iter_mut().rev() {
            let own = left.min(bucket.len());
            bucket.truncate(bucket.len() - own);
            left -= own;
        }
        (self.states, self.bytes) =
            (self.states - super::layer::states(&layer), self.bytes - taken);
        Ok(layer)
    }

    /// Copies each of its unread shards as it is written, after `prefix`.
    pub(super) fn copy(&mut self, prefix: &[u8], out: &mut dyn Write) -> io::Result<()> {
        for chunk in self.buckets.iter().flatten() {
            self.file.seek(SeekFrom::Start(chunk.start))?;
            out.write_all(prefix)?;
            io::copy(&mut Read::take(&mut self.file, chunk.bytes as u64), out)?;
        }
        Ok(())
    }
}
