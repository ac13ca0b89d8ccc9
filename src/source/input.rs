//! One input file, opened and mapped, by way of a temporary file if it is not plain CSV.

use std::fs::{File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::header::BOM;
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
        if stamp.is_some() && is_plain(&file, path, settings).map_err(unreadable)? {
            match Mapping::new(&file) {
                Ok(mapping) => return Ok(Input { path: path.to_owned(), mapping, staged: Staged::Text, stamp }),
                Err(cause) if cause.kind() == io::ErrorKind::OutOfMemory => return Err(no_room_to_map(path)),
                // A file system that cannot map gets its files copied, like any other stream.
                Err(_) => {}
            }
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
        let mapping = Mapping::new(&copy.finish()?).map_err(|cause| match cause.kind() {
            io::ErrorKind::OutOfMemory => no_room_to_map(path),
            _ => disk.fault("map", cause),
        })?;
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

    /// How many cells staging has put before a record's own.
    #[inline]
    pub fn origin_cells(&self) -> usize {
        usize::from(self.is_typed())
    }

    /// Advice for a file that lacks a column, if it may have been read in the wrong way or at the wrong place.
    #[cold]
    pub fn why_columns_may_lack(&self) -> Option<&'static str> {
        let text = self.mapping.bytes();
        let start = &text[..text.len().min(stage::HEAD_BYTES)];
        match (&self.staged, start.strip_prefix(BOM.as_bytes()).unwrap_or(start).trim_ascii_start()) {
            (Staged::Rows, _) => Some("if the table is on another sheet, set `sheet`"),
            (Staged::Objects { .. }, _) if memchr::memchr_iter(b'\n', text).nth(1).is_none() => {
                Some("if the rows are in an array inside this one object, extract that array first")
            }
            (Staged::Text, [b'{' | b'[', ..]) => Some("if the file is JSON, set `type: json`"),
            (Staged::Text, [b'<', ..]) => {
                Some("if the file is HTML or XML, save it from a spreadsheet as .xlsx or CSV")
            }
            _ => None,
        }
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

fn no_room_to_map(path: &Path) -> Error {
    let error = Error::failed("the process has no address space left to map the file").in_file(path);
    error.with_help("raise `ulimit -v`, which counts every input at its full size; limit memory with --max-memory-mb")
}

fn is_plain(file: &File, path: &Path, settings: &FileSettings) -> io::Result<bool> {
    let mut head = [0; stage::HEAD_BYTES];
    let head_bytes = file.read_at(&mut head, 0)?;
    Ok(stage::is_plain(path, &head[..head_bytes], settings))
}
