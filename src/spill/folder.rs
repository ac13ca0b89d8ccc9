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
    let help = "name a writable folder with --spill-dir or `index.spill_dir`";
    match requested {
        Some(path) => create_private(path).and_then(|()| examine(path)).map_err(|cause| {
            Error::io(format_args!("write temporary files in {}", path.display()), cause).with_help(help)
        }),
        None => {
            let candidates = [std::env::temp_dir(), "/var/tmp".into(), "/tmp".into(), ".".into()];
            best_of(candidates.iter().filter_map(|path| examine(path).ok()))
                .ok_or_else(|| Error::failed("no folder for temporary files is writable").with_help(help))
        }
    }
}

fn best_of(usable: impl Iterator<Item = SpillFolder>) -> Option<SpillFolder> {
    let mut in_memory = None;
    for folder in usable {
        if !folder.is_in_memory {
            return Some(folder);
        }
        in_memory.get_or_insert(folder);
    }
    in_memory
}

fn examine(path: &Path) -> io::Result<SpillFolder> {
    // Permissions do not tell of a read-only mount; making a file does.
    let file = tempfile::tempfile_in(path)?;
    Ok(SpillFolder { path: path.to_owned(), is_in_memory: is_in_memory(&file) })
}

/// The file is asked, since the table of mounts also lists those that others hide.
fn is_in_memory(file: &fs::File) -> bool {
    const TMPFS_MAGIC: u32 = 0x0102_1994;
    const RAMFS_MAGIC: u32 = 0x8584_58f6;
    rustix::fs::fstatfs(file).is_ok_and(|system| matches!(system.f_type as u32, TMPFS_MAGIC | RAMFS_MAGIC))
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
    #[cfg(target_os = "linux")]
    fn a_file_tells_whether_it_is_in_memory() {
        let in_memory = rustix::fs::memfd_create("test", rustix::fs::MemfdFlags::CLOEXEC).unwrap();
        assert!(is_in_memory(&in_memory.into()));
        assert!(!is_in_memory(&fs::File::open("/proc/self/status").unwrap()));
    }

    #[test]
    fn a_disk_is_preferred_and_memory_is_the_last_resort() {
        let folders = [("ram", true), ("more ram", true), ("disk", false)]
            .map(|(name, is_in_memory)| SpillFolder { path: name.into(), is_in_memory });
        let best_of_first = |count| best_of(folders.iter().take(count).cloned());
        assert_eq!([3, 2, 0].map(best_of_first), [Some(folders[2].clone()), Some(folders[0].clone()), None]);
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
