//! Counts that record their finished work, to be resumed or merged. docs/long-runs.md describes
//! the log's format.

mod file;
mod layer;
mod line;
mod log;
mod merge;
mod origin;
mod plan;
mod record;
mod resume;
mod shard;

pub(crate) use merge::{Gaps, Merged, merge};
pub(crate) use origin::flattening_of;
pub(crate) use plan::Job;
pub(crate) use resume::count;
pub(crate) use shard::Shard;

use crate::failure::{Failure, Result};
use crate::input;
use log::{Fault, Log};
use std::path::Path;

fn read(path: &Path, bytes: &[u8]) -> Result<Log> {
    Log::read(bytes).map_err(|Fault { line, cause }| {
        Failure::Input(format!("{}:{line}: {cause}", input::name(path)))
    })
}

/// For fuzzing: reads `bytes` as a log, and panics if the reader contradicts itself.
pub fn fuzz_log(bytes: &[u8]) {
    // Hardly any mutation would get past a checksum, so try again with those put right.
    let resealed = bytes.split(|&byte| byte == b'\n').map(|text| {
        match serde_json::from_slice::<serde_json::Map<_, _>>(text) {
            Ok(mut record) => {
                record.shift_remove("crc");
                line::seal(&record)
            }
            Err(_) => String::from_utf8_lossy(text).into_owned(),
        }
    });
    for bytes in [bytes, resealed.collect::<String>().as_bytes()] {
        let Ok(log) = Log::read(bytes) else { continue };
        let mended = [&bytes[..log.sound_length], b"\n"].concat();
        let again = Log::read(&mended).expect("a log without its torn line can be read");
        assert_eq!((&again.done, again.units.len()), (&log.done, log.units.len()));
        let mut merger = merge::Merger::default();
        for log in [log, again] {
            merger.add("log".into(), log).expect("a log agrees with itself");
        }
        merger.finish();
    }
}
