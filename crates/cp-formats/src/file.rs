//! Loading a file within a limit on its size. The path `-` is standard input.
//!
//! Each error is a whole message that names the file.

use crate::{ReadError, decode};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// How messages call the file.
pub fn name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}

/// The file's bytes. More than `limit` are refused: before any is read if the size is known, and
/// otherwise as soon as they have come.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>, String> {
    if path == Path::new("-") {
        return read_up_to(io::stdin().lock(), 0, path, limit);
    }
    read_open(&File::open(path).map_err(|error| unreadable(path, &error))?, path, limit)
}

/// As [`read`], from a file that is already open.
pub fn read_open(file: &File, path: &Path, limit: u64) -> Result<Vec<u8>, String> {
    let size = file.metadata().map_err(|error| unreadable(path, &error))?.len();
    read_up_to(file, size, path, limit)
}

/// What `reader` makes of the text in the file's bytes.
pub fn parse<T>(
    path: &Path,
    bytes: &[u8],
    reader: impl FnOnce(&str) -> Result<T, ReadError>,
) -> Result<T, String> {
    let text = decode(bytes).map_err(|error| error.render(&name(path), ""))?;
    reader(&text).map_err(|error| error.render(&name(path), &text))
}

/// The error's text, without the number that Rust appends.
pub fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).to_owned()
}

fn read_up_to(source: impl Read, size: u64, path: &Path, limit: u64) -> Result<Vec<u8>, String> {
    if size <= limit {
        let mut bytes = Vec::with_capacity(size as usize);
        let size = source.take(limit + 1).read_to_end(&mut bytes);
        if size.map_err(|error| unreadable(path, &error))? as u64 <= limit {
            return Ok(bytes);
        }
    }
    Err(format!("{} is larger than the limit of {} MiB", name(path), limit >> 20))
}

fn unreadable(path: &Path, error: &io::Error) -> String {
    format!("cannot read {}: {}", name(path), cause(error))
}
