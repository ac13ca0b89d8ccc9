//! Where temporary files go.
//!
//! Files on a tmpfs are charged to the container's memory, so a folder on a real disk is preferred.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// A folder in which temporary files can be made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpillFolder {
    pub path: PathBuf,
    /// Whether files there take memory rather than disk.
    pub is_in_memory: bool,
}

/// The `requested` folder, which is created if absent; else the first usable one of the system's.
pub fn choose(requested: Option<&Path>) -> Result<SpillFolder> {
    let mounts = fs::read("/proc/self/mounts").unwrap_or_default();
    let mounts = String::from_utf8_lossy(&mounts);
    let help = "name a writable folder with --spill-dir or `index.spill_dir`";
    match requested {
        Some(path) => create_private(path).and_then(|()| examine(path, &mounts)).map_err(|cause| {
            Error::io(format_args!("write temporary files in {}", path.display()), cause).with_help(help)
        }),
        None => {
            let candidates = [std::env::temp_dir(), "/var/tmp".into(), "/tmp".into(), ".".into()];
            best_of(&candidates, &mounts)
                .ok_or_else(|| Error::failed("no folder for temporary files is writable").with_help(help))
        }
    }
}

fn best_of(candidates: &[PathBuf], mounts: &str) -> Option<SpillFolder> {
    let mut in_memory = None;
    for folder in candidates.iter().filter_map(|path| examine(path, mounts).ok()) {
        if !folder.is_in_memory {
            return Some(folder);
        }
        in_memory.get_or_insert(folder);
    }
    in_memory
}

fn examine(path: &Path, mounts: &str) -> io::Result<SpillFolder> {
    let real_path = path.canonicalize()?;
    // Permissions do not tell of a read-only mount; making a file does.
    tempfile::tempfile_in(path)?;
    Ok(SpillFolder { path: path.to_owned(), is_in_memory: is_in_memory(&real_path, mounts) })
}

/// `mounts` has a line of `device mount-point type ...` for each mount; a later one hides an earlier one.
fn is_in_memory(real_path: &Path, mounts: &str) -> bool {
    let holders = mounts.lines().filter_map(|line| {
        let mut words = line.split(' ').skip(1);
        let (point, kind) = (words.next()?.replace("\\040", " "), words.next()?);
        real_path.starts_with(&point).then_some((point.len(), kind))
    });
    matches!(holders.max_by_key(|(length, _)| *length), Some((_, "tmpfs" | "ramfs" | "devtmpfs")))
}

fn create_private(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn the_deepest_and_latest_mount_decides() {
        let mounts = "a / ext4 rw\nb /tmp tmpfs rw\nc /tmp/my\\040disk xfs rw\nd /run ext4 rw\ne /run ramfs rw\n";
        for (path, expected) in [("/tmp/x", true), ("/tmpx", false), ("/tmp/my disk/x", false), ("/run", true)] {
            assert_eq!(is_in_memory(Path::new(path), mounts), expected, "{path}");
        }
    }

    #[test]
    fn a_disk_is_preferred_and_memory_is_the_last_resort() {
        let root = tempfile::tempdir().unwrap();
        let [absent, ram, disk] = ["absent", "ram", "disk"].map(|name| root.path().canonicalize().unwrap().join(name));
        fs::create_dir(&ram).unwrap();
        fs::create_dir(&disk).unwrap();
        let mounts = format!("a / ext4 rw\nb {} tmpfs rw\n", ram.display());
        let candidates = [absent, ram.clone(), disk.clone()];
        assert_eq!(best_of(&candidates, &mounts), Some(SpillFolder { path: disk, is_in_memory: false }));
        assert_eq!(best_of(&candidates[..2], &mounts), Some(SpillFolder { path: ram, is_in_memory: true }));
        assert_eq!(best_of(&candidates[..1], &mounts), None);
    }

    #[test]
    fn a_requested_folder_is_created_private_and_left_empty() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("new/spill");
        assert_eq!(choose(Some(&path)).unwrap().path, path);
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o077, 0);
        assert_eq!(fs::read_dir(&path).unwrap().count(), 0);
    }

    #[test]
    fn an_unusable_request_is_an_error_rather_than_a_fallback() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert!(choose(Some(file.path())).unwrap_err().to_string().contains("--spill-dir"));
    }
}
