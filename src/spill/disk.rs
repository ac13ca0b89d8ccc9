//! Temporary files: private, without a name from the start, and counted against one cap.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::budget::{Budget, MIB};
use super::folder::{self, SpillFolder};
use super::machine::Machine;
use super::settings::Resources;
use crate::error::{Error, Result};

pub struct Disk {
    requested_folder: Option<PathBuf>,
    /// Chosen on first use, so that a small job runs where nothing is writable.
    folder: OnceLock<Result<SpillFolder>>,
    cap_bytes: Option<u64>,
    /// What the machine has beyond the budget: all that a folder in memory may take.
    spare_memory_bytes: u64,
    used_bytes: AtomicU64,
}

impl Disk {
    pub fn new(resources: &Resources, machine: &Machine, budget: &Budget) -> Disk {
        Disk {
            requested_folder: resources.spill_dir.clone(),
            folder: OnceLock::new(),
            cap_bytes: resources.max_temp_disk_mb.map(|mib| mib.saturating_mul(MIB as u64)),
            spare_memory_bytes: machine.memory_bytes.saturating_sub(budget.total_bytes as u64),
            used_bytes: AtomicU64::new(0),
        }
    }

    fn folder(&self) -> Result<&SpillFolder> {
        self.folder.get_or_init(|| folder::choose(self.requested_folder.as_deref())).as_ref().map_err(Error::clone)
    }

    /// For a library that makes its own temporary files.
    pub fn folder_path(&self) -> Result<&std::path::Path> {
        Ok(&self.folder()?.path)
    }

    /// A new file that only this process can reach, and that vanishes with it.
    pub fn create(&self) -> Result<File> {
        let file = tempfile::tempfile_in(&self.folder()?.path).map_err(|cause| self.fault("create", cause))?;
        // A file that never had a name gets the umask's mode, and /proc still leads to it. That way is open only
        // to those who may read this process's memory, so a mount that refuses modes (FAT, SMB) is no reason to fail.
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o600);
        file.set_permissions(private).ok();
        Ok(file)
    }

    /// Asks before a temporary file grows by `bytes`.
    pub fn grow(&self, bytes: u64) -> Result<()> {
        let used_bytes = self.used_bytes.fetch_add(bytes, Relaxed) + bytes;
        if let Some(cap_bytes) = self.cap_bytes.filter(|&cap_bytes| used_bytes > cap_bytes) {
            let message = format!("temporary files need more than index.max_temp_disk_mb ({} MiB)", cap_bytes >> 20);
            return Err(Error::failed(message).with_help("raise index.max_temp_disk_mb, or the memory budget"));
        }
        let folder = self.folder()?;
        if folder.is_in_memory && used_bytes > self.spare_memory_bytes {
            let (path, spare_mib) = (folder.path.display(), self.spare_memory_bytes >> 20);
            let message = format!("the spill folder {path} is in memory, and only {spare_mib} MiB are left for it");
            return Err(Error::failed(message).with_help("set --spill-dir to a folder on a disk"));
        }
        Ok(())
    }

    pub fn used_bytes(&self) -> u64 {
        self.used_bytes.load(Relaxed)
    }

    /// The folder, if files were written to one that lives in memory.
    pub fn folder_in_memory(&self) -> Option<&std::path::Path> {
        self.folder.get()?.as_ref().ok().filter(|folder| folder.is_in_memory).map(|folder| folder.path.as_path())
    }

    #[cold]
    pub fn fault(&self, verb: &str, cause: io::Error) -> Error {
        let path = self.folder().map(|folder| folder.path.display().to_string()).unwrap_or_default();
        Error::io(format_args!("{verb} a temporary file in {path}"), cause)
            .with_help("free some space there, or choose another folder with --spill-dir")
    }
}
