//! A log on disk, locked for one process to append to.

use super::{Error, Event, MAX_BYTES, Observer, Result};
use cp_formats::file::{cause, read_open};
use std::fs::{File, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

/// A process that was killed a moment ago may not have let go of its lock yet.
const LOCK_PATIENCE: Duration = Duration::from_millis(200);

pub(super) struct LogFile<'a> {
    path: &'a Path,
    file: File,
    unsynced: AtomicBool,
}

impl<'a> LogFile<'a> {
    /// Opens or creates the file, locks it, and gives what it holds. It changes nothing.
    pub(super) fn open(path: &'a Path, observer: &Observer) -> Result<(Self, Vec<u8>)> {
        let name = path.display();
        if path == Path::new("-") || path.metadata().is_ok_and(|found| !found.is_file()) {
            return Err(Error::Refused(format!("{name} cannot be a log: it is no ordinary file")));
        }
        // Windows cannot shorten a file that is open for appending. There the lock alone keeps
        // other writers out.
        let mut options = File::options();
        let file = options.read(true).write(true).append(!cfg!(windows)).create(true).open(path);
        let file = file.map_err(|error| {
            let message = format!("cannot open {name}: {}", cause(&error));
            match error.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    Error::Unrecorded(message)
                }
                _ => Error::Refused(message),
            }
        })?;
        let start = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) if start.elapsed() < LOCK_PATIENCE => {
                    thread::sleep(LOCK_PATIENCE / 20);
                }
                Err(TryLockError::WouldBlock) => {
                    return Err(Error::Refused(format!("{name} is in use by another process")));
                }
                // Some cluster file systems have no locks. Two writers could spoil the log, but
                // the checksums would show it.
                Err(TryLockError::Error(error)) => {
                    let cause = cause(&error);
                    observer(Event::Warning(format!(
                        "cannot lock {name} ({cause}): run it only once at a time"
                    )));
                    break;
                }
            }
        }
        let bytes = read_open(&file, path, MAX_BYTES).map_err(Error::Refused)?;
        Ok((Self { path, file, unsynced: AtomicBool::new(false) }, bytes))
    }

    fn failure(&self, error: &io::Error) -> Error {
        Error::Unrecorded(format!(
            "cannot write to {}: {}\nThe work recorded so far is kept. Put that right, and run \
             the same command again to resume.",
            self.path.display(),
            cause(error)
        ))
    }

    /// Drops all but the `sound` bytes at the file's start, and makes sure that they end a line.
    pub(super) fn keep(&self, sound: &[u8]) -> Result<()> {
        let shortened = self.file.set_len(sound.len() as u64);
        let at_end = shortened.and_then(|()| (&self.file).seek(SeekFrom::End(0)));
        at_end.map_err(|error| self.failure(&error))?;
        if sound.is_empty() {
            // A new file outlives a power cut only with its folder. Not every system can do this.
            let folder = self.path.parent().filter(|folder| *folder != Path::new(""));
            let _ = File::open(folder.unwrap_or(Path::new("."))).and_then(|f| f.sync_all());
        }
        if matches!(sound.last(), None | Some(b'\n')) { Ok(()) } else { self.append("\n") }
    }

    /// Hands the lines to the system at once, so that they outlive this process. After a failure
    /// nothing more may be appended, since it would follow a torn line.
    pub(super) fn append(&self, lines: &str) -> Result<()> {
        let written = (&self.file).write_all(lines.as_bytes());
        self.unsynced.store(true, Ordering::SeqCst);
        written.map_err(|error| self.failure(&error))
    }

    /// Waits until the disk has what was appended, so that it outlives the machine.
    pub(super) fn sync(&self) -> Result<()> {
        if self.unsynced.swap(false, Ordering::SeqCst) {
            self.file.sync_data().map_err(|error| self.failure(&error))?;
        }
        Ok(())
    }
}
