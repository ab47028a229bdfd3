//! The heap under a limit on addresses.

/// Under a limit on addresses, starts this program afresh with one heap for all threads. glibc
/// would reserve 64 MB for each, and reads the setting only at start-up.
pub(crate) fn share_one_heap() {
    #[cfg(unix)]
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
