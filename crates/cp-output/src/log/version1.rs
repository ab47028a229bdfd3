//! What a log knows of the flattening of its MiniZinc model, on which its fingerprint depends.

use super::read::Log;
use super::record::Header;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

/// Far longer than any header.
const OPENING_BYTES: u64 = 1 << 16;

/// Whether there is a log at `path` that names no MiniZinc, as none of release 0.1 does.
pub fn lacks_minizinc(path: &Path) -> bool {
    header(path).is_some_and(|header| header.minizinc.is_none())
}

/// Whatever is wrong with the file is reported when it is opened in earnest.
fn header(path: &Path) -> Option<Header> {
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    let mut lines = BufReader::new(file.take(OPENING_BYTES)).split(b'\n').map_while(Result::ok);
    lines.find_map(|line| Log::read(&line).ok()?.header)
}

/// Says so if two logs' models were flattened by different versions of MiniZinc.
pub(super) fn upgrade(first: Option<&str>, second: Option<&str>) -> Option<String> {
    let (first, second) = first.zip(second).filter(|(first, second)| first != second)?;
    Some(format!(
        "MiniZinc has changed from {} to {}, and may flatten the same model differently",
        first.escape_debug(),
        second.escape_debug()
    ))
}
