//! The files beside a log that hold each sweep's latest layer, since a sweep is one long unit.
//!
//! One is only a head start. If it is damaged, or another build wrote it, it is passed over. The
//! bytes themselves say which sweep they are a layer of, and the engine checks that.

use super::{Event, Observer};
use cp_core::Snapshots;
use sha2::{Digest, Sha256};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{env, fs, io};

const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);
/// Counting goes on for so many times as long as the last save took.
const INTERVAL_FACTOR: u32 = 30;

static LIBRARY: OnceLock<PathBuf> = OnceLock::new();

/// Names the shared library that holds the engine, where an interpreter has loaded one. A sweep's
/// saved layer is then read only by that build of the library.
pub fn built_into(library: PathBuf) {
    LIBRARY.get_or_init(|| library);
}

pub(super) struct LayerFiles {
    /// What their paths begin with.
    stem: PathBuf,
    /// Says which count it belongs to.
    owner: String,
    stamp: OnceLock<Option<Vec<u8>>>,
    due: Mutex<Instant>,
    observer: Observer,
}

impl LayerFiles {
    pub(super) fn new(log: &Path, owner: String, observer: Observer) -> Self {
        let mut path = log.as_os_str().to_owned();
        path.push(".layer-");
        let due = Mutex::new(Instant::now() + SHORTEST_INTERVAL);
        Self { stem: path.into(), owner, stamp: OnceLock::new(), due, observer }
    }

    /// Removes the files of this run and of any earlier one.
    pub(super) fn remove(&self) {
        let Some(stem) = self.stem.file_name().map(OsStr::as_encoded_bytes) else { return };
        let folder = self.stem.parent().filter(|folder| !folder.as_os_str().is_empty());
        for entry in fs::read_dir(folder.unwrap_or(Path::new("."))).into_iter().flatten().flatten()
        {
            let is_key = |rest: &[u8]| rest.len() == 16 && rest.iter().all(u8::is_ascii_hexdigit);
            let name = entry.file_name();
            if name
                .as_encoded_bytes()
                .strip_prefix(stem)
                .is_some_and(|rest| rest == b"new" || is_key(rest))
            {
                _ = fs::remove_file(entry.path());
            }
        }
    }

    fn path(&self, ending: &str) -> PathBuf {
        let mut path = self.stem.clone().into_os_string();
        path.push(ending);
        path.into()
    }

    fn path_of(&self, key: u64) -> PathBuf {
        self.path(&format!("{key:016x}"))
    }

    /// A hash of the count and of this very program, which alone knows what a state's bits mean.
    fn stamp(&self) -> Option<&[u8]> {
        let stamp = self.stamp.get_or_init(|| {
            let program = LIBRARY.get().cloned().map_or_else(env::current_exe, Ok);
            let program = program.and_then(fs::read).ok()?;
            // The program may be an interpreter, which stays the same when this library changes.
            let build = Sha256::new().chain_update(program).chain_update(super::RELEASE);
            Some(build.chain_update(&self.owner).finalize().to_vec())
        });
        stamp.as_deref()
    }

    /// The stamp, the layer, and the checksum of both.
    fn write(&self, key: u64, layer: Writer) -> io::Result<()> {
        let draft = self.path("new");
        let mut file =
            File::options().read(true).write(true).create(true).truncate(true).open(&draft)?;
        let mut out = BufWriter::new(&file);
        out.write_all(self.stamp().ok_or(io::ErrorKind::NotFound)?)?;
        layer(&mut out)?;
        let len = out.into_inner()?.stream_position()?;
        let sum = checksum(&file, len)?;
        file.write_all(&sum)?;
        file.sync_data()?;
        fs::rename(draft, self.path_of(key))
    }
}

type Writer<'a> = &'a mut dyn FnMut(&mut dyn Write) -> io::Result<()>;

/// That of a file's first bytes, which it leaves behind.
fn checksum(mut file: &File, len: u64) -> io::Result<[u8; 4]> {
    file.rewind()?;
    let (mut reader, mut hasher) =
        (BufReader::with_capacity(1 << 16, file.take(len)), crc32fast::Hasher::new());
    while let bytes @ [_, ..] = reader.fill_buf()? {
        hasher.update(bytes);
        let len = bytes.len();
        reader.consume(len);
    }
    Ok(hasher.finalize().to_le_bytes())
}

impl Snapshots for LayerFiles {
    fn load(&self, key: u64) -> Option<Box<dyn Read>> {
        let (mut file, stamp) = (File::open(self.path_of(key)).ok()?, self.stamp()?);
        let (mut sum, mut own) = ([0; 4], vec![0; stamp.len()]);
        let len = file.metadata().ok()?.len().checked_sub(sum.len() as u64)?;
        let expected = checksum(&file, len).ok()?;
        file.read_exact(&mut sum).and_then(|()| file.rewind()).ok()?;
        let mut reader = BufReader::new(file.take(len));
        reader.read_exact(&mut own).ok()?;
        if sum == expected && own == stamp { Some(Box::new(reader)) } else { None }
    }

    fn is_due(&self) -> bool {
        Instant::now() >= *self.due.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn save(&self, key: u64, layer: Writer) {
        self.stamp();
        let began = Instant::now();
        if let Err(error) = self.write(key, layer) {
            _ = fs::remove_file(self.path("new"));
            let warning = format!("cannot write {}: {error}", self.path_of(key).display());
            (self.observer)(Event::Warning(warning));
        }
        let interval = SHORTEST_INTERVAL.max(began.elapsed() * INTERVAL_FACTOR);
        *self.due.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now() + interval;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_intact_layer_of_the_same_count_is_loaded() {
        let folder = tempfile::tempdir().unwrap();
        let open = |owner: &str| {
            LayerFiles::new(&folder.path().join("a.log"), owner.into(), std::sync::Arc::new(|_| {}))
        };
        let file = open("ours");
        let load =
            |files: &LayerFiles, key| files.load(key).map(|own| io::read_to_string(own).unwrap());
        file.save(1, &mut |out| out.write_all(b"states"));
        file.save(2, &mut |out| out.write_all(b"others"));
        file.save(2, &mut |out| out.write_all(b"torn").and(Err(io::ErrorKind::StorageFull.into())));
        assert_eq!(
            [1, 2, 3].map(|key| load(&file, key)),
            [Some("states".into()), Some("others".into()), None]
        );
        assert_eq!(load(&open("theirs"), 1), None);
        let intact = fs::read(file.path_of(1)).unwrap();
        for at in 0..intact.len() {
            let mut changed = intact.clone();
            changed[at] ^= 1 << (at % 8);
            for bytes in [&changed, &intact[..at], &[&intact, &intact[at..]].concat()] {
                fs::write(file.path_of(1), bytes).unwrap();
                assert_eq!(load(&file, 1), None);
            }
        }
        fs::write(file.path("notes"), "").unwrap();
        file.remove();
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
