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
    let unreadable =
        |error: io::Error| Failure::Input(format!("cannot read {}: {}", name(path), cause(&error)));
    let too_large = || {
        Failure::Input(format!("{} is larger than the limit of {} MiB", name(path), limit >> 20))
    };
    let (source, size): (Box<dyn Read>, _) = if path == Path::new("-") {
        (Box::new(io::stdin().lock()), 0)
    } else {
        let file = File::open(path).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        (Box::new(file), size)
    };
    if size > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    source.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}
