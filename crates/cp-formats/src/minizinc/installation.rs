//! What the `minizinc` on the PATH says about itself.

use super::minizinc;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, OnceLock};
use std::{fmt, thread};

/// The release of MiniZinc and the place of its standard library. MiniZinc is asked for them once,
/// by the first of the [requests](super::Request::installation) that share this.
#[derive(Debug, Clone, Default)]
pub struct Installation(Arc<OnceLock<(Version, Option<PathBuf>)>>);

/// A release of MiniZinc.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Version(pub(super) [u32; 3]);

impl Installation {
    /// The release, and the folder of the standard library.
    pub(super) fn ask(&self) -> (Version, Option<PathBuf>) {
        let ask = || {
            thread::scope(|scope| {
                let version = scope.spawn(version);
                let standard = configured_folder("mznStdlibDir").map(|root| root.join("std"));
                (Version::of(&version.join().unwrap_or_default()), standard)
            })
        };
        self.0.get_or_init(ask).clone()
    }
}

/// The folder in which the `minizinc` on the `PATH` looks for its user's solvers.
pub fn user_folder() -> Option<PathBuf> {
    configured_folder("userSolverConfigDir")
}

/// The folder that `minizinc --config-dirs` gives under `key`.
fn configured_folder(key: &str) -> Option<PathBuf> {
    let answer = minizinc().arg("--config-dirs").stdin(Stdio::null()).output().ok()?;
    let folders: serde_json::Value = serde_json::from_slice(&answer.stdout).ok()?;
    folders[key].as_str().filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// The version of the `minizinc` on the `PATH`, such as `2.6.4`, or `unknown`.
pub fn version() -> String {
    let answer = minizinc().arg("--version").stdin(Stdio::null()).output();
    let text = answer.map(|answer| answer.stdout).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let mut words = text.split([' ', ',', '\r', '\n']).skip_while(|&word| word != "version");
    words.nth(1).unwrap_or("unknown").to_owned()
}

impl Version {
    /// What is no version is taken for a later one than any that is known.
    fn of(text: &str) -> Self {
        let mut parts = text.split('.').map(|part| part.parse().ok());
        Self([(); 3].map(|()| parts.next().flatten().unwrap_or(u32::MAX)))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(out, "{major}.{minor}.{patch}")
    }
}
