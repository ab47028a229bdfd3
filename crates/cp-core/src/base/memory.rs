//! The memory budget, within what the system lets this process have.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};
use sysinfo::{MemoryRefreshKind, System};

/// Tables take up to twice their budget while they grow, and the model needs room too.
const SHARE_OF_ALL: u64 = 3;
const SHARE_OF_FREE: u64 = 2;
/// A limit on addresses also counts what each thread only reserves.
const SHARE_OF_ADDRESSES: u64 = 6;
/// The environment variable that gives the number of processes that share the machine's memory.
const JOBS: &str = "TALLYFD_JOBS";
/// The default where the system does not say how much it has.
const GUESS: u64 = 768 << 20;

/// The default budget. It stays the same from run to run while most of the memory is free.
pub(crate) static DEFAULT: LazyLock<usize> = LazyLock::new(|| {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let whole = match system.total_memory() {
        0 => GUESS,
        all => (all / SHARE_OF_ALL).min(system.available_memory() / SHARE_OF_FREE),
    };
    let jobs = env::var(JOBS).ok().and_then(|jobs| jobs.parse().ok()).unwrap_or(1_usize);
    usize::try_from(whole).unwrap_or(usize::MAX).min(*LIMIT) / jobs.max(1)
});

/// The largest budget that the limits of the process and of its container leave.
pub(crate) static LIMIT: LazyLock<usize> = LazyLock::new(|| {
    let own = address_limit().map(|limit| limit / SHARE_OF_ADDRESSES);
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let shared = container_limit(&groups, Path::new("/sys/fs/cgroup"));
    let limits = own.into_iter().chain(shared.map(|limit| limit / SHARE_OF_ALL));
    limits.filter_map(|limit| limit.try_into().ok()).fold(usize::MAX, usize::min)
});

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
