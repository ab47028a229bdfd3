//! Runs of states in temporary files.

use super::layer::{Shard, read_list, write_list};
use crate::Error;
use crate::algebra::Shape;
use crate::base::{Stop, locked};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use tempfile::SpooledTempFile;

/// So much of a disk is left to other programs, or a twentieth of a small one.
#[cfg(unix)]
const RESERVED_BYTES: u64 = 1 << 30;
/// Chunks are written together once they have so many bytes.
const BUFFER_BYTES: usize = 1 << 18;

pub(super) const NO_ROOM: &str = "a layer fits neither in memory nor on disk";

/// It has no name, so nobody else can open it. It goes with its last chunk, or with the process.
#[derive(Clone)]
pub(super) struct TempFile(Arc<Mutex<SpooledTempFile>>);

/// Some states in a file, and perhaps the *origin* of each: its place in the layer that it came from.
#[derive(Clone)]
pub(super) struct Chunk {
    file: TempFile,
    start: u64,
    /// The bytes of the states, and of the origins after them.
    pub(super) bytes: usize,
    origin_bytes: usize,
    pub(super) states: usize,
    /// On a tape: the segment that wrote it.
    pub(super) writer: Option<usize>,
}

/// Where the files go. `/tmp` is often in memory itself.
fn folder() -> PathBuf {
    let is_chosen = std::env::var_os("TMPDIR").is_some_and(|folder| !folder.is_empty());
    if cfg!(unix) && !is_chosen { "/var/tmp".into() } else { std::env::temp_dir() }
}

/// Ends the run after an error of the disk.
pub(super) fn give_up(stop: &Stop, error: &io::Error) -> &'static str {
    stop.raise(Error::Storage(format!(
        "a layer does not fit in memory, and cannot be kept in {}: {error}. Give more memory, or \
         name another folder in TMPDIR",
        folder().display()
    )));
    NO_ROOM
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

impl TempFile {
    /// It stays in memory up to so many bytes.
    pub(super) fn new(bytes: usize) -> Self {
        Self(Arc::new(tempfile::spooled_tempfile_in(bytes, folder()).into()))
    }

    /// Writes a chunk for each list of a shard's states. With a `writer`, those have their origins.
    pub(super) fn write<'s>(
        &self,
        shard: &Shard,
        words: usize,
        lists: impl Iterator<Item = &'s [u32]>,
        writer: Option<usize>,
    ) -> io::Result<Vec<Chunk>> {
        let (mut chunks, mut buffer, mut written) = (Vec::new(), Vec::new(), 0);
        let mut lists = lists.peekable();
        while let Some(states) = lists.next() {
            let start = buffer.len();
            shard.selection(states, words).write(&mut buffer)?;
            let end = buffer.len();
            if writer.is_some() {
                write_list(&mut buffer, states)?;
            }
            chunks.push(Chunk {
                file: self.clone(),
                start: start as u64,
                bytes: end - start,
                origin_bytes: buffer.len() - end,
                states: states.len(),
                writer,
            });
            if buffer.len() >= BUFFER_BYTES || lists.peek().is_none() {
                let first = self.append(&buffer)?;
                chunks[written..].iter_mut().for_each(|chunk| chunk.start += first);
                written = chunks.len();
                buffer.clear();
            }
        }
        Ok(chunks)
    }

    /// Gives the place of the first byte.
    fn append(&self, bytes: &[u8]) -> io::Result<u64> {
        let mut file = locked(&self.0);
        if file.is_rolled() {
            check_room(bytes.len())?;
        }
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(bytes).map(|()| start)
    }

    fn read(&self, start: u64, len: usize) -> io::Result<Vec<u8>> {
        let (mut bytes, mut file) = (vec![0; len], locked(&self.0));
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut bytes).map(|()| bytes)
    }
}

impl Chunk {
    /// Its states, as [`Shard::write`] wrote them.
    pub(super) fn raw(&self) -> io::Result<Vec<u8>> {
        self.file.read(self.start, self.bytes)
    }

    pub(super) fn origins(&self) -> io::Result<Vec<u32>> {
        read_list(&mut &self.file.read(self.start + self.bytes as u64, self.origin_bytes)?[..])
    }
}

/// The states of the chunks in turn, in the algebra of `shape`.
pub(super) fn read(chunks: &[Chunk], shape: Shape, words: usize) -> io::Result<Shard> {
    let (mut whole, states) = (Shard::default(), chunks.iter().map(|own| own.states).sum());
    whole.tally.reset(shape);
    for chunk in chunks {
        whole.append(&Shard::read(&mut &chunk.raw()?[..], shape)?, words, states);
    }
    Ok(whole)
}
