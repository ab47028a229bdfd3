//! Reading input files, within a limit on their size.

use crate::failure::{Failure, Result};
use crate::output::cause;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// How messages call the file.
pub(crate) fn name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}

/// The file's bytes, or standard input's for `-`. More than `limit` bytes are refused: before
/// any is read if the size is known, and otherwise as soon as they have come.
pub(crate) fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    if path == Path::new("-") {
        return read_up_to(io::stdin().lock(), 0, path, limit);
    }
    read_open(&File::open(path).map_err(|error| unreadable(path, &error))?, path, limit)
}

/// As [`read`], from a file that is already open.
pub(crate) fn read_open(file: &File, path: &Path, limit: u64) -> Result<Vec<u8>> {
    let size = file.metadata().map_err(|error| unreadable(path, &error))?.len();
    read_up_to(file, size, path, limit)
}

fn read_up_to(source: impl Read, known_size: u64, path: &Path, limit: u64) -> Result<Vec<u8>> {
    if known_size <= limit {
        let mut bytes = Vec::with_capacity(known_size as usize);
        let size = source.take(limit + 1).read_to_end(&mut bytes);
        if size.map_err(|error| unreadable(path, &error))? as u64 <= limit {
            return Ok(bytes);
        }
    }
    Err(Failure::Input(format!("{} is larger than the limit of {} MiB", name(path), limit >> 20)))
}

fn unreadable(path: &Path, error: &io::Error) -> Failure {
    Failure::Input(format!("cannot read {}: {}", name(path), cause(error)))
}
