//! Which signals stop a run, and what becomes of the others.

use signal_hook::consts::{SIGINT, SIGTERM};
use std::ffi::c_int;
use std::io;

/// The signals that ask a run to end in good order, with their names.
pub(crate) fn stops() -> Vec<(c_int, &'static str)> {
    let everywhere = [(SIGINT, "SIGINT"), (SIGTERM, "SIGTERM")];
    everywhere.into_iter().chain(system::stops()).collect()
}

/// Makes a full disk and exhausted memory end the run as other failures do.
pub(crate) fn catch_failures() -> io::Result<()> {
    system::catch_failures()
}

#[cfg(unix)]
#[allow(unsafe_code)]
mod system {
    use signal_hook::consts::{SIGABRT, SIGHUP, SIGXCPU, SIGXFSZ};
    use signal_hook::low_level;
    use std::ffi::c_int;
    use std::sync::Arc;
    use std::{io, mem, ptr};

    pub(super) fn stops() -> Vec<(c_int, &'static str)> {
        let mut stops = vec![(SIGXCPU, "SIGXCPU")];
        // `nohup` ignores the signal so that a long count outlives its terminal.
        if !is_ignored(SIGHUP) {
            stops.push((SIGHUP, "SIGHUP"));
        }
        stops
    }

    fn is_ignored(signal: c_int) -> bool {
        // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
        }
    }

    pub(super) fn catch_failures() -> io::Result<()> {
        // With a handler, a write past `ulimit -f` fails as on a full disk, and does not kill.
        signal_hook::flag::register(SIGXFSZ, Arc::default())?;
        // A failed allocation says so and aborts, on a thread whose `errno` still has the cause.
        // Any other abort is a fault, and must look like one.
        let on_abort = || {
            if io::Error::last_os_error().kind() == io::ErrorKind::OutOfMemory {
                low_level::exit(1);
            }
            _ = low_level::emulate_default_handler(SIGABRT);
        };
        // SAFETY: the handler reads `errno` and calls only async-signal-safe functions.
        unsafe { low_level::register(SIGABRT, on_abort) }.map(drop)
    }
}

#[cfg(not(unix))]
mod system {
    pub(super) fn stops() -> Vec<(std::ffi::c_int, &'static str)> {
        Vec::new()
    }

    pub(super) fn catch_failures() -> std::io::Result<()> {
        Ok(())
    }
}
