//! Running an outside program that works in a temporary folder.

use crate::failure::{Failure, Result};
use crate::output::cause;
use cp_core::Cancel;
use std::process::{Child, ExitStatus};
use std::time::Duration;
use std::{io, thread};

const POLL: Duration = Duration::from_millis(2);

/// Waits for the child to end, or ends it if the run is stopped first.
pub(crate) fn wait(mut child: Child, cancel: &Cancel) -> Result<ExitStatus> {
    let outcome = loop {
        let status = child.try_wait();
        // Ctrl-C reaches the child too, and its death is then no failure of its own.
        if cancel.is_cancelled() {
            break Failure::Stopped;
        }
        match status {
            Ok(Some(status)) => return Ok(status),
            Ok(None) => thread::sleep(POLL),
            Err(error) => break Failure::Other(format!("cannot wait: {}", cause(&error))),
        }
    };
    let _ = child.kill().and_then(|()| child.wait());
    Err(outcome)
}

pub(crate) fn no_scratch_space(error: io::Error) -> Failure {
    let folder = std::env::temp_dir();
    Failure::Other(format!(
        "cannot use a temporary file in {}: {}",
        folder.display(),
        cause(&error)
    ))
}
