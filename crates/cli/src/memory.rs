//! The memory budget, within what the system lets this process have.

use std::fs;
use std::path::{Path, PathBuf};

const DEFAULT: usize = 768 << 20;
/// Tables take up to twice their budget while they grow, and the model needs room too.
const SHARE_OF_A_CONTAINER: u64 = 3;
/// A limit on addresses also counts what each thread only reserves.
const SHARE_OF_ADDRESSES: u64 = 6;

/// Under a limit on addresses, starts this program afresh with one heap for all threads. glibc
/// would reserve 64 MB for each, and reads the setting only at start-up.
pub(crate) fn share_one_heap() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, getrlimit};
        use std::os::unix::process::CommandExt;
        use std::{env, process::Command};

        const SETTING: &str = "MALLOC_ARENA_MAX";
        if getrlimit(Resource::As).current.is_some()
            && env::var_os(SETTING).is_none()
            && let Ok(program) = env::current_exe()
        {
            _ = Command::new(program).args(env::args_os().skip(1)).env(SETTING, "1").exec();
        }
    }
}

/// The least of this process's limits on addresses and on data.
#[cfg(unix)]
fn address_limit() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    [Resource::As, Resource::Data].into_iter().filter_map(|limit| getrlimit(limit).current).min()
}

#[cfg(not(unix))]
fn address_limit() -> Option<u64> {
    None
}

/// The bytes that were asked for, or the default, but no more than the limits leave.
pub(crate) fn budget(wanted: Option<usize>) -> usize {
    let own = address_limit().map(|limit| limit / SHARE_OF_ADDRESSES);
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let shared = container_limit(&groups, Path::new("/sys/fs/cgroup"));
    let limits = own.into_iter().chain(shared.map(|limit| limit / SHARE_OF_A_CONTAINER));
    limits.filter_map(|limit| limit.try_into().ok()).fold(wanted.unwrap_or(DEFAULT), usize::min)
}

/// The least limit of the control groups that `groups` lists, and of those above them.
fn container_limit(groups: &str, root: &Path) -> Option<u64> {
    let files = groups.lines().filter_map(|line| {
        let (controllers, path) = line.split_once(':')?.1.split_once(":/")?;
        let (folder, file) = match controllers {
            "" => (root.to_owned(), "memory.max"),
            "memory" => (root.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        Some(Path::new(path).ancestors().map(move |group| folder.join(group).join(file)))
    });
    let limit = |file: PathBuf| fs::read_to_string(file).ok()?.trim().parse().ok();
    files.flatten().filter_map(limit).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_group_above_the_process_sets_the_limit() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("job/step/memory.max", "max"),
            ("job/memory.max", "5000"),
            ("other/memory.max", "1"),
            ("memory/memory.limit_in_bytes", "7000"),
        ] {
            fs::create_dir_all(root.path().join(file).parent().unwrap()).unwrap();
            fs::write(root.path().join(file), format!("{limit}\n")).unwrap();
        }
        assert_eq!(container_limit("0::/job/step\n", root.path()), Some(5000));
        assert_eq!(container_limit("3:cpu:/other\n4:memory:/box\n", root.path()), Some(7000));
        assert_eq!(container_limit("0::/\n", root.path()), None);
    }
}
