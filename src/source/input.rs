//! One input file, opened and mapped, by way of a temporary file if it is not plain CSV.

use std::fs::{File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::mapping::Mapping;
use super::settings::FileSettings;
use super::stage::{self, StageJob, Staged, StagedFile};
use crate::error::{Error, ErrorKind, Result};
use crate::spill::Workspace;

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
        // A file system that cannot map gets its files copied, like any other stream.
        if stamp.is_some()
            && is_plain(&file, path, settings).map_err(unreadable)?
            && let Ok(mapping) = Mapping::new(&file)
        {
            return Ok(Input { path: path.to_owned(), mapping, staged: Staged::Text, stamp });
        }

        let (disk, budget) = (&workspace.store.disk, &workspace.budget);
        let job = StageJob {
            path,
            input: file,
            settings,
            memory_bytes: budget.staging_bytes / at_once,
            threads: budget.workers.div_ceil(at_once),
            make_temporary: &|| disk.create(),
            count_temporary: &|bytes| disk.grow(bytes),
        };
        let mut copy = StagedFile::create(disk)?;
        let staged = stage::stage(job, &mut copy)?;
        let mapping = Mapping::new(&copy.finish()?).map_err(|cause| disk.fault("map", cause))?;
        Ok(Input { path: path.to_owned(), mapping, staged, stamp })
    }

    /// Whether opening `path` would stage more than `bytes`. A stream may have any number.
    pub fn stages_more_than(bytes: u64, path: &Path, settings: &FileSettings) -> bool {
        let Some(metadata) = path.metadata().ok().filter(Metadata::is_file) else { return true };
        metadata.len() > bytes && !File::open(path).and_then(|file| is_plain(&file, path, settings)).unwrap_or(true)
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

fn is_plain(file: &File, path: &Path, settings: &FileSettings) -> io::Result<bool> {
    let mut head = [0; stage::HEAD_BYTES];
    let head_bytes = file.read_at(&mut head, 0)?;
    Ok(stage::is_plain(path, &head[..head_bytes], settings))
}
