//! What a log knows of the flattening of its MiniZinc model, on which its fingerprint depends.

use super::read::Log;
use super::record::Header;
use cp_formats::minizinc::Flattening;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

/// Far longer than any header.
const OPENING_BYTES: u64 = 1 << 16;

/// The flattening that the log at `path` was begun with, if that is not today's.
pub fn flattening_of(path: &Path) -> Option<Flattening> {
    if header(path)?.minizinc.is_some() {
        return None;
    }
    // Release 0.1 left these to MiniZinc's decompositions.
    let graphs = ["connected", "path", "reachable", "steiner", "subcircuit", "tree"];
    let mut library = Flattening::default().library;
    library.retain(|name, _| !graphs.iter().any(|graph| name.contains(graph)));
    Some(Flattening { library, flags: vec!["--output-mode", "dzn"], counts_flat_outputs: true })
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
