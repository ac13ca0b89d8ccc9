//! One input file, opened and mapped, by way of a temporary file if it is not plain CSV.

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::mapping::Mapping;
use super::settings::FileSettings;
use super::stage::{self, StageJob, Staged};
use crate::error::{Error, ErrorKind, Result};
use crate::spill::{Disk, Workspace};

pub(super) struct Input {
    pub path: PathBuf,
    pub mapping: Mapping,
    pub staged: Staged,
    /// `None` for a stream, which cannot be read twice.
    stamp: Option<Stamp>,
}

/// What tells that a file has changed.
#[derive(PartialEq, Eq)]
struct Stamp {
    inode: u64,
    bytes: u64,
    modified: (i64, i64),
}

impl Stamp {
    fn of(metadata: &Metadata) -> Stamp {
        Stamp { inode: metadata.ino(), bytes: metadata.len(), modified: (metadata.mtime(), metadata.mtime_nsec()) }
    }
}

impl Input {
    /// `at_once` is how many inputs are being opened side by side, and so share the budget.
    pub fn open(path: &Path, settings: &FileSettings, workspace: &Workspace, at_once: usize) -> Result<Input> {
        let unreadable = |cause: io::Error| {
            Error::new(ErrorKind::InputUnreadable, format!("cannot read the file: {cause}")).in_file(path)
        };
        let is_stdin = path == Path::new("-");
        let file = if is_stdin { io::stdin().as_fd().try_clone_to_owned().map(File::from) } else { File::open(path) };
        let file = file.map_err(unreadable)?;
        let metadata = file.metadata().map_err(unreadable)?;
        if metadata.is_dir() {
            return Err(unreadable(io::ErrorKind::IsADirectory.into()));
        }
        let stamp = (metadata.is_file() && !is_stdin).then(|| Stamp::of(&metadata));
        if stamp.is_some() {
            let mut head = [0; stage::HEAD_BYTES];
            let head_bytes = file.read_at(&mut head, 0).map_err(unreadable)?;
            // A file system that cannot map gets its files copied, like any other stream.
            if stage::is_plain(path, &head[..head_bytes], settings)
                && let Ok(mapping) = Mapping::new(&file)
            {
                return Ok(Input { path: path.to_owned(), mapping, staged: Staged::Text, stamp });
            }
        }

        let (disk, budget) = (&workspace.store.disk, &workspace.budget);
        let job = StageJob {
            path,
            input: file,
            settings,
            memory_bytes: budget.staging_bytes / at_once,
            threads: (budget.workers / at_once).max(1),
            make_temporary: &|| disk.create(),
            count_temporary: &|bytes| disk.grow(bytes),
        };
        let mut copy = CountedFile { file: disk.create()?, disk };
        let staged = stage::stage(job, &mut copy)?;
        let mapping = Mapping::new(&copy.file).map_err(|cause| disk.fault("map", cause))?;
        Ok(Input { path: path.to_owned(), mapping, staged, stamp })
    }

    /// Whether each record starts with a cell that gives its original line and its cells' kinds.
    #[inline]
    pub fn is_typed(&self) -> bool {
        !matches!(self.staged, Staged::Text)
    }

    pub fn check_unchanged(&self) -> Result<()> {
        let now = || self.path.metadata().ok().map(|metadata| Stamp::of(&metadata));
        if self.stamp.is_none() || self.stamp == now() {
            return Ok(());
        }
        Err(self.changed())
    }

    #[cold]
    pub fn changed(&self) -> Error {
        let error = Error::failed("the file changed during the run").in_file(&self.path);
        error.with_help("run again once it is completely written")
    }
}

struct CountedFile<'a> {
    file: File,
    disk: &'a Disk,
}

impl Write for CountedFile<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.disk.grow(bytes.len() as u64)?;
        self.file.write_all(bytes).map_err(|cause| self.disk.fault("write", cause))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
