//! Our own Prolog code, as `swipl` loads it: from its sources, or from a saved state.

use super::swipl::{cannot_start, swipl};
use crate::LoadError;
use crate::child::{no_scratch_space, private_folder, wait};
use cp_core::Cancel;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};
use tempfile::TempDir;

macro_rules! sources {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!($name))),*] };
}

const SOURCES: &[(&str, &str)] = sources![
    "answer.pl",
    "channel.pl",
    "dialects.pl",
    "engine.pl",
    "graphs.pl",
    "interpreter.pl",
    "labeling.pl",
    "main.pl",
    "messages.pl",
    "predicates.pl",
    "record.pl",
    "repairs.pl",
    "report.pl",
    "script.pl",
    "stated.pl",
    "unlabelled.pl",
    "weights.pl",
];

const STATE: &str = "state";

/// `library(clpfd)` and our own Prolog code, compiled once for all the
/// [queries](super::Query::runtime) that share this. Compiling is most of what a short query costs.
/// Each query still has a new process, and loads its program afresh.
///
/// It keeps a temporary folder until it is dropped.
#[derive(Debug, Clone, Default)]
pub struct Runtime(Arc<OnceLock<Option<TempDir>>>);

impl Runtime {
    /// A `swipl` that starts from the saved state, unless it cannot save one.
    pub(super) fn command(&self, cancel: &Cancel) -> Option<Command> {
        let folder = self.0.get_or_init(|| save(cancel).ok().flatten()).as_ref()?;
        let mut command = swipl();
        command.arg("-x").arg(folder.path().join(STATE)).args(options("main"));
        Some(command)
    }
}

/// A `swipl` that loads the sources, which this writes into `folder`, and then calls `goal`.
pub(super) fn from_sources(folder: &Path, goal: &str) -> Result<Command, LoadError> {
    for (name, text) in SOURCES {
        fs::write(folder.join(name), text).map_err(no_scratch_space)?;
    }
    let mut command = swipl();
    command.args(options(goal)).arg(folder.join("main.pl"));
    Ok(command)
}

fn options(goal: &str) -> [String; 8] {
    let goal = format!("tallyfd_main:{goal}");
    ["-q", "-f", "none", "--no-tty", "-g", &goal, "-t", "halt"].map(String::from)
}

fn save(cancel: &Cancel) -> Result<Option<TempDir>, LoadError> {
    let folder = private_folder()?;
    let mut command = from_sources(folder.path(), "save")?;
    command.arg("--").arg(folder.path().join(STATE));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let status = wait(command.spawn().map_err(cannot_start)?, cancel)?;
    Ok(status.success().then_some(folder))
}
