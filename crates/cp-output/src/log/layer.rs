//! The file beside a log that holds a sweep's latest layer, since a sweep is one long unit.
//!
//! It is only a head start. One that is damaged, or that another build wrote, is passed over. The
//! bytes themselves say which sweep they are a layer of, and the engine checks that.

use super::{Event, Observer};
use cp_core::Snapshots;
use sha2::{Digest, Sha256};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{env, fs, io};

const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);
/// Counting goes on for so many times as long as the last save took.
const INTERVAL_FACTOR: u32 = 30;

pub(super) struct LayerFile {
    path: PathBuf,
    /// Says which count it belongs to.
    owner: String,
    stamp: OnceLock<Option<Vec<u8>>>,
    due: Mutex<Instant>,
    observer: Observer,
}

impl LayerFile {
    pub(super) fn new(log: &Path, owner: String, observer: Observer) -> Self {
        let mut path = log.as_os_str().to_owned();
        path.push(".layer");
        let due = Mutex::new(Instant::now() + SHORTEST_INTERVAL);
        Self { path: path.into(), owner, stamp: OnceLock::new(), due, observer }
    }

    pub(super) fn remove(&self) {
        _ = fs::remove_file(&self.path);
        _ = fs::remove_file(self.draft());
    }

    fn draft(&self) -> PathBuf {
        self.path.with_extension("layer-new")
    }

    /// A hash of the count and of this very program, which alone knows what a state's bits mean.
    fn stamp(&self) -> Option<&[u8]> {
        let stamp = self.stamp.get_or_init(|| {
            let program = env::current_exe().and_then(fs::read).ok()?;
            // The program may be an interpreter, which stays the same when this library changes.
            let build = Sha256::new().chain_update(program).chain_update(super::RELEASE);
            Some(build.chain_update(&self.owner).finalize().to_vec())
        });
        stamp.as_deref()
    }

    fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let mut file = fs::File::create(self.draft())?;
        let stamp = self.stamp().ok_or(io::ErrorKind::NotFound)?;
        for part in [stamp, &crc32fast::hash(bytes).to_le_bytes(), bytes] {
            file.write_all(part)?;
        }
        file.sync_data()?;
        fs::rename(self.draft(), &self.path)
    }
}

impl Snapshots for LayerFile {
    fn load(&self) -> Option<Vec<u8>> {
        let mut bytes = fs::read(&self.path).ok()?;
        let (sum, layer) = bytes.strip_prefix(self.stamp()?)?.split_first_chunk()?;
        if u32::from_le_bytes(*sum) != crc32fast::hash(layer) {
            return None;
        }
        bytes.drain(..bytes.len() - layer.len());
        Some(bytes)
    }

    fn is_due(&self) -> bool {
        Instant::now() >= *self.due.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn save(&self, bytes: &[u8]) {
        self.stamp();
        let began = Instant::now();
        if let Err(error) = self.write(bytes) {
            _ = fs::remove_file(self.draft());
            let warning = format!("cannot write {}: {error}", self.path.display());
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
            LayerFile::new(&folder.path().join("a.log"), owner.into(), std::sync::Arc::new(|_| {}))
        };
        let file = open("ours");
        file.save(b"states");
        assert_eq!(file.load().unwrap(), b"states");
        assert_eq!(open("theirs").load(), None);
        let intact = fs::read(&file.path).unwrap();
        for at in 0..intact.len() {
            let mut changed = intact.clone();
            changed[at] ^= 1 << (at % 8);
            for bytes in [&changed, &intact[..at], &[&intact, &intact[at..]].concat()] {
                fs::write(&file.path, bytes).unwrap();
                assert_eq!(file.load(), None);
            }
        }
        file.remove();
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
