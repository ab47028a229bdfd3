//! The heap and the stack that a command runs with.

use std::{panic, thread};

/// What the main thread has on Linux and macOS.
pub(crate) const STACK_BYTES: usize = 8 << 20;

/// Under a limit on addresses, starts this program afresh with one heap for all threads. glibc
/// would reserve 64 MB for each, and reads the setting only at start-up.
pub(crate) fn share_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        use crate::invocation;
        use rustix::process::{Resource, getrlimit};
        use std::os::unix::process::CommandExt;
        use std::{env, process::Command};

        const SETTING: &str = "MALLOC_ARENA_MAX";
        if getrlimit(Resource::As).current.is_some()
            && env::var_os(SETTING).is_none()
            && let Ok(program) = invocation::program()
        {
            _ = Command::new(program).args(&invocation::words()[1..]).env(SETTING, "1").exec();
        }
    }
}

/// Runs a command with the stack that the limits on nesting assume. The main thread of Windows has
/// an eighth of that.
pub(crate) fn with_full_stack<T: Send>(command: impl FnOnce() -> T + Send) -> T {
    if !cfg!(windows) {
        return command();
    }
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, command);
        thread.expect("a first thread starts").join().unwrap_or_else(|at| panic::resume_unwind(at))
    })
}
