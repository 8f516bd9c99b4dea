//! How much memory and how many processors the process may use.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::address_space::HEAP;

static PROCESSORS: OnceLock<usize> = OnceLock::new();

/// Sets `-XX:ActiveProcessorCount`. Must precede the first [`processor_count`].
pub fn set_processor_count(count: usize) {
    PROCESSORS.get_or_init(|| count.max(1));
}

/// The processors that affinity and the control group's quota allow.
pub fn processor_count() -> usize {
    *PROCESSORS.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// The machine's memory in bytes, or the control group's limit if that is less.
pub fn physical_memory() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    let installed = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let membership = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    control_group_limit(&membership, Path::new("/sys/fs/cgroup")).map_or(installed, |limit| limit.min(installed))
}

/// The maximum heap size when none is given.
pub fn default_max_size(percentage: Option<f64>) -> usize {
    let share = share_of_memory(physical_memory(), percentage);
    share.min(address_space_limit().map_or(usize::MAX, |limit| limit / 4)).clamp(8 << 20, HEAP.len())
}

fn share_of_memory(memory: usize, percentage: Option<f64>) -> usize {
    /// As on HotSpot, a small machine gives up to half of its memory to get a heap of this size.
    const MODEST_HEAP: usize = 126 << 20;
    match percentage {
        Some(percentage) => (memory as f64 * percentage / 100.0) as usize,
        None => (memory / 4).max((memory / 2).min(MODEST_HEAP)),
    }
}

/// What `ulimit -v` has set.
pub fn address_space_limit() -> Option<usize> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    (limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur as usize)
}

/// The tightest memory limit on the process's group and its ancestors. A container sees its own group at the root of
/// the mount, whatever path `membership` gives, and the walk upwards ends there.
fn control_group_limit(membership: &str, mount: &Path) -> Option<usize> {
    let group = |controller: &str| {
        membership.lines().find_map(|line| {
            let (controllers, path) = line.split_once(':')?.1.split_once(":/")?;
            controllers.split(',').any(|name| name == controller).then(|| PathBuf::from(path))
        })
    };
    let (group, mount, file) = match group("memory") {
        Some(version_1) => (version_1, mount.join("memory"), "memory.limit_in_bytes"),
        None => (group("")?, mount.to_owned(), "memory.max"),
    };
    let limit = |group| std::fs::read_to_string(mount.join(group).join(file)).ok()?.trim().parse().ok();
    group.ancestors().filter_map(limit).min()
}

#[cfg(test)]
mod tests {
    use super::{control_group_limit, share_of_memory};

    fn limit(membership: &str, files: &[(&str, &str)]) -> Option<usize> {
        let mount = tempfile::tempdir().unwrap();
        for (path, content) in files {
            let path = mount.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
        control_group_limit(membership, mount.path())
    }

    #[test]
    fn an_ancestor_limits_its_descendants() {
        assert_eq!(limit("0::/a/b\n", &[("a/b/memory.max", "max\n"), ("a/memory.max", "4096\n")]), Some(4096));
    }

    #[test]
    fn version_1_is_found_at_the_root_of_a_container() {
        assert_eq!(limit("4:cpu,memory:/docker/x\n0::/\n", &[("memory/memory.limit_in_bytes", "8192\n")]), Some(8192));
    }

    #[test]
    fn no_group_means_no_limit() {
        assert_eq!(limit("", &[]), None);
        assert_eq!(limit("0::/\n", &[("memory.max", "max\n")]), None);
    }

    #[test]
    fn a_small_machine_gives_a_larger_share() {
        assert_eq!(share_of_memory(8 << 30, None), 2 << 30);
        assert_eq!(share_of_memory(128 << 20, None), 64 << 20);
        assert_eq!(share_of_memory(1 << 30, Some(75.0)), 768 << 20);
    }
}
