//! The memory and processors that this process may use, from `/proc` and its control groups.
//!
//! A limit can stand on any group from the process's own up to the root, so the least one counts.

use std::fs;
use std::path::{Path, PathBuf};

/// Taken where the system does not say how much memory it has.
const MEMORY_BYTES_ASSUMED: u64 = 2 << 30;
/// Version 1 of control groups writes "no limit" as a number above this.
const UNLIMITED_BYTES_MIN: u64 = 1 << 60;

/// What the machine or container allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine {
    /// The least limit of any control group or of `ulimit -d`, capped by the RAM that is available.
    pub memory_bytes: u64,
    /// Whether a control group limits memory.
    pub is_container: bool,
    /// The processors that the process may run on, capped by its quota, rounded up. At least 1.
    pub cpus: usize,
}

impl Machine {
    /// Asks the running system.
    pub fn detect() -> Machine {
        Machine::read_under(Path::new("/"))
    }

    /// Reads `proc` and `sys` in the folder `root`.
    pub fn read_under(root: &Path) -> Machine {
        let membership = read(&root.join("proc/self/cgroup"));
        let limit_bytes = Groups::of(root, &membership, "memory").and_then(|groups| groups.memory_limit_bytes());
        let quota_cpus = Groups::of(root, &membership, "cpu").and_then(|groups| groups.quota_cpus());
        let cpus = allowed_cpus(root).unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        let bounds = [limit_bytes, data_limit_bytes(root), available_bytes(root)];
        Machine {
            memory_bytes: bounds.into_iter().flatten().min().unwrap_or(MEMORY_BYTES_ASSUMED),
            is_container: limit_bytes.is_some(),
            cpus: cpus.min(quota_cpus.unwrap_or(usize::MAX)).max(1),
        }
    }
}

/// The folders of the control groups that hold this process, its own first.
struct Groups {
    folders: Vec<PathBuf>,
    is_version_2: bool,
}

impl Groups {
    /// `membership` has one line of `id:controllers:path` a hierarchy. Version 2 lists no controllers.
    fn of(root: &Path, membership: &str, controller: &str) -> Option<Groups> {
        let mut lines = membership.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
        let version_1 = lines.clone().find(|(controllers, _)| controllers.split(',').any(|name| name == controller));
        let (controllers, path) = version_1.or_else(|| lines.find(|(controllers, _)| controllers.is_empty()))?;
        let base = root.join("sys/fs/cgroup");
        // A host with both versions mounts version 2 in a folder of its own.
        let is_hybrid = controllers.is_empty() && !base.join("cgroup.controllers").exists();
        let names = if is_hybrid { ["unified", ""] } else { [controllers, controller] };
        let mount = names.iter().map(|name| base.join(name)).find(|mount| mount.is_dir())?;

        // In a container the mount starts partway down the path, so only its tail is visible.
        let names: Vec<&str> = path.split('/').filter(|name| !matches!(*name, "" | "..")).collect();
        let mut tails = (0..=names.len()).map(|hidden| mount.join(names[hidden..].join("/")));
        let own = tails.find(|folder| folder.is_dir())?;
        let folders = own.ancestors().take_while(|folder| folder.starts_with(&mount)).map(Path::to_owned).collect();
        Some(Groups { folders, is_version_2: controllers.is_empty() })
    }

    fn memory_limit_bytes(&self) -> Option<u64> {
        // Above `memory.high` a process is not killed, but slowed to a crawl.
        let files: &[&str] =
            if self.is_version_2 { &["memory.max", "memory.high"] } else { &["memory.limit_in_bytes"] };
        let visible = self.folders.iter().flat_map(|folder| files.iter().filter_map(|file| number(&folder.join(file))));
        // Version 1 also tells of the groups above the mount.
        let top = self.folders.last().filter(|_| !self.is_version_2);
        let inherited =
            top.and_then(|top| field(&read(&top.join("memory.stat")), "hierarchical_memory_limit")?.parse().ok());
        visible.chain(inherited).filter(|bytes| *bytes < UNLIMITED_BYTES_MIN).min()
    }

    fn quota_cpus(&self) -> Option<usize> {
        let quota = |folder: &PathBuf| {
            // "No quota" is written `max` or `-1`, and neither parses.
            let (quota_us, period_us): (u64, u64) = if self.is_version_2 {
                let text = read(&folder.join("cpu.max"));
                let (quota, period) = text.trim().split_once(' ')?;
                (quota.parse().ok()?, period.parse().ok()?)
            } else {
                (number(&folder.join("cpu.cfs_quota_us"))?, number(&folder.join("cpu.cfs_period_us"))?)
            };
            usize::try_from(quota_us.div_ceil(period_us.max(1))).ok()
        };
        self.folders.iter().filter_map(quota).min()
    }
}

/// Linux counts all private memory against this limit. "unlimited" does not parse.
fn data_limit_bytes(root: &Path) -> Option<u64> {
    field(&read(&root.join("proc/self/limits")), "Max data size")?.parse().ok()
}

fn available_bytes(root: &Path) -> Option<u64> {
    let text = read(&root.join("proc/meminfo"));
    let kib: u64 = field(&text, "MemAvailable:").or_else(|| field(&text, "MemTotal:"))?.parse().ok()?;
    Some(kib.saturating_mul(1024))
}

fn allowed_cpus(root: &Path) -> Option<usize> {
    let allowed = count_cpus(field(&read(&root.join("proc/self/status")), "Cpus_allowed_list:")?)?;
    // A virtual machine's list also names processors that are not plugged in.
    Some(allowed.min(count_cpus(read(&root.join("sys/devices/system/cpu/online")).trim())?))
}

/// Counts a list such as `0-3,8`.
fn count_cpus(list: &str) -> Option<usize> {
    let count = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(usize::from(last.parse::<u16>().ok()?.checked_sub(first.parse().ok()?)?) + 1)
    };
    list.split(',').map(count).sum()
}

/// The word after `name`, on the line that starts with it.
fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()
}

fn number(file: &Path) -> Option<u64> {
    read(file).trim().parse().ok()
}

/// A file that cannot be read sets no limit.
fn read(file: &Path) -> String {
    fs::read_to_string(file).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    /// A host with 8 processors and 4 GiB available; `files` lie under its cgroup mount.
    fn machine(membership: &str, files: &[(&str, &str)]) -> Machine {
        let root = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        };
        write("proc/meminfo", "MemTotal:  16777216 kB\nMemAvailable:   4194304 kB");
        write("proc/self/status", "Name:\ttieout\nCpus_allowed_list:\t0-6,9");
        write("sys/devices/system/cpu/online", "0-15");
        write("proc/self/cgroup", membership);
        for (name, text) in files {
            write(&format!("sys/fs/cgroup/{name}"), text);
        }
        Machine::read_under(root.path())
    }

    fn container(memory_mib: u64, cpus: usize) -> Machine {
        Machine { memory_bytes: memory_mib * MIB, is_container: true, cpus }
    }

    #[test]
    fn without_a_limit_the_host_counts() {
        let host = Machine { memory_bytes: 4096 * MIB, is_container: false, cpus: 8 };
        assert_eq!(machine("", &[]), host);
        assert_eq!(machine("0::/a", &[("a/memory.max", "max"), ("a/cpu.max", "max 100000")]), host);
        let unlimited = [("memory/memory.limit_in_bytes", "9223372036854771712"), ("cpu/cpu.cfs_quota_us", "-1")];
        assert_eq!(machine("4:memory:/\n1:cpu:/\n0::/", &unlimited), host);
    }

    #[test]
    fn the_least_limit_on_the_way_to_the_root_counts() {
        let files = [
            ("pod/memory.max", "67108864"),
            ("pod/cpu.max", "150000 100000"),
            ("pod/job/memory.max", "268435456"),
            ("pod/job/cpu.max", "400000 100000"),
            ("other/memory.max", "1048576"),
        ];
        assert_eq!(machine("0::/pod/job", &files), container(64, 2));
        assert_eq!(machine("0::/", &[("memory.max", "max"), ("memory.high", "134217728")]), container(128, 8));
    }

    #[test]
    fn version_1_wins_on_a_host_that_has_both() {
        let files = [
            ("memory/a/memory.limit_in_bytes", "134217728"),
            ("memory/a/b/memory.limit_in_bytes", "9223372036854771712"),
            ("cpu,cpuacct/a/cpu.cfs_quota_us", "50000"),
            ("cpu,cpuacct/a/cpu.cfs_period_us", "100000"),
        ];
        assert_eq!(machine("5:cpuset:/\n4:memory:/a/b\n3:cpu,cpuacct:/a\n0::/", &files), container(128, 1));
    }

    #[test]
    fn a_controller_that_version_1_leaves_is_found_in_the_unified_folder() {
        assert_eq!(machine("1:cpu:/\n0::/a", &[("unified/a/memory.max", "67108864")]), container(64, 8));
        let only_named_so =
            [("cgroup.controllers", "memory"), ("unified/memory.max", "1"), ("a/memory.max", "67108864")];
        assert_eq!(machine("0::/a", &only_named_so), container(64, 8));
    }

    #[test]
    fn a_container_sees_only_the_tail_of_its_path() {
        let files = [("memory/memory.limit_in_bytes", "268435456"), ("memory/job/memory.limit_in_bytes", "67108864")];
        assert_eq!(machine("4:memory:/docker/f00d", &files), container(256, 8));
        assert_eq!(machine("4:memory:/docker/f00d/job", &files), container(64, 8));
        assert_eq!(machine("0::/../../f00d", &[("memory.max", "67108864")]), container(64, 8));
        let inherited = [("memory/memory.stat", "cache 0\nhierarchical_memory_limit 134217728")];
        assert_eq!(machine("4:memory:/pod/f00d", &inherited), container(128, 8));
    }

    #[test]
    fn available_ram_caps_a_generous_limit() {
        assert_eq!(machine("0::/", &[("memory.max", "68719476736")]), container(4096, 8));
    }
}
