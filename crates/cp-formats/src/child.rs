//! Running an outside program that works in a temporary folder.

use crate::file::cause;
use cp_core::Cancel;
use std::path::PathBuf;
use std::process::{Child, ExitStatus};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{fs, io, thread};
use tempfile::TempDir;

const POLL: Duration = Duration::from_millis(2);

static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Why a model could not be loaded through an outside program, such as `swipl` or `minizinc`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    /// The model or the request is at fault, or the program is not installed.
    #[error("{0}")]
    Input(String),
    /// The [`Cancel`] was set.
    #[error("the run was stopped")]
    Stopped,
    /// Anything else, such as a full disk or a crash of the program.
    #[error("{0}")]
    Other(String),
}

impl From<cp_core::Error> for LoadError {
    fn from(error: cp_core::Error) -> Self {
        match error {
            cp_core::Error::Stopped => Self::Stopped,
            refusal => Self::Input(refusal.to_string()),
        }
    }
}

/// A temporary folder that only its owner can enter, since it holds copies of the user's model.
/// It is removed when it is dropped.
pub fn private_folder() -> Result<TempDir, LoadError> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let mut folders = FOLDERS.lock().unwrap_or_else(PoisonError::into_inner);
    let folder = builder.prefix("tallyfd").tempdir().map_err(no_scratch_space)?;
    folders.retain(|earlier| earlier.exists());
    folders.push(folder.path().to_owned());
    Ok(folder)
}

/// Removes every [`private_folder`] that is still there. Call it before a process exits while
/// another thread may be loading a model, since that thread will drop nothing.
pub fn remove_private_folders() {
    for folder in FOLDERS.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
        _ = fs::remove_dir_all(folder);
    }
}

/// Waits for the child to end, or ends it if the run is stopped first.
pub fn wait(child: Child, cancel: &Cancel) -> Result<ExitStatus, LoadError> {
    wait_unless(child, || cancel.is_cancelled())
}

pub(crate) fn wait_unless(
    mut child: Child,
    is_stopped: impl Fn() -> bool,
) -> Result<ExitStatus, LoadError> {
    let outcome = loop {
        let status = child.try_wait();
        // Ctrl-C reaches the child too, and its death is then no failure of its own.
        if is_stopped() {
            break LoadError::Stopped;
        }
        match status {
            #[cfg(unix)]
            Ok(Some(status))
                if std::os::unix::process::ExitStatusExt::signal(&status)
                    == Some(libc::SIGXCPU) =>
            {
                break LoadError::Stopped;
            }
            Ok(Some(status)) => return Ok(status),
            Ok(None) => thread::sleep(POLL),
            Err(error) => break LoadError::Other(format!("cannot wait: {}", cause(&error))),
        }
    };
    let _ = child.kill().and_then(|()| child.wait());
    Err(outcome)
}

/// The error for a temporary file that cannot be made, written or read.
pub fn no_scratch_space(error: io::Error) -> LoadError {
    let folder = std::env::temp_dir();
    LoadError::Other(format!(
        "cannot use a temporary file in {}: {}",
        folder.display(),
        cause(&error)
    ))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    #[test]
    fn only_its_owner_can_enter_the_folder() {
        let folder = super::private_folder().unwrap();
        assert_eq!(folder.path().metadata().unwrap().permissions().mode() & 0o777, 0o700);
    }
}
