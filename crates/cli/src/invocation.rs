//! How this command was called.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{env, io};

/// Under an interpreter, the process's own program and first arguments are the interpreter's.
static SCRIPT: OnceLock<Vec<OsString>> = OnceLock::new();

/// Says that the command is a script, which was called with these words. The first is its path.
pub fn run_by_script(words: Vec<OsString>) {
    SCRIPT.get_or_init(|| words);
}

/// The command's name, and then its arguments.
pub(crate) fn words() -> Vec<OsString> {
    SCRIPT.get().cloned().unwrap_or_else(|| env::args_os().collect())
}

/// The file that runs the command.
pub(crate) fn program() -> io::Result<PathBuf> {
    SCRIPT.get().and_then(|words| words.first()).map_or_else(env::current_exe, std::path::absolute)
}
