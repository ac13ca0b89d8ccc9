//! Turns an input that cannot be mapped as it is into one that can.
//!
//! A pipe, a compressed file, another encoding, JSON or a workbook is streamed once into UTF-8 text for the CSV
//! splitter. Memory does not grow with the input, a workbook's shared strings aside, and damage is always an error,
//! never a short result.

mod archive;
mod file;
mod format;
mod gzip;
mod hints;
mod json;
mod origin;
mod record;
mod relay;
mod text;
mod unpack;
mod workbook;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

pub(super) use self::file::StagedFile;
use self::format::Container;
pub use self::origin::{Kinds, Origin};
use super::settings::{FileSettings, FileType, RECORD_BYTES_MAX};
use crate::{Error, Result};

/// How many of a file's first bytes [`is_plain`] looks at.
pub const HEAD_BYTES: usize = 16;

/// How much is read or written at a time: few system calls, and still within a core's cache.
const BLOCK_BYTES: usize = 256 << 10;

/// The two ends of staging, which threads use in turn.
type Stream<'a> = dyn Read + Send + 'a;
type Output<'a> = dyn Write + Send + 'a;

/// One input to stage, and the means to do it with.
pub struct StageJob<'a> {
    /// Gives the type by its extension, and names the input in errors.
    pub path: &'a Path,
    /// A regular file is read from its start. Nothing may have been read from a pipe.
    pub input: File,
    pub settings: &'a FileSettings,
    /// At least 12 MiB.
    pub memory_bytes: usize,
    pub threads: usize,
    /// Makes a private temporary file, for a zip archive or a workbook that arrives as a stream.
    pub make_temporary: &'a dyn Fn() -> Result<File>,
    /// Is told of the bytes of a packed stream within another, or about to be written to such a file, and may refuse
    /// them. The files are closed on return.
    pub count_temporary: &'a (dyn Fn(u64) -> Result<()> + Sync),
}

/// What [`stage`] wrote.
///
/// Rows and objects are comma-separated records that end in LF and are quoted only where needed. Each starts with
/// an extra cell, its [`Origin`]. A record may stop short of the last column; the cells it lacks are null.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Staged {
    /// The CSV text, line for line, without a byte order mark. Text that was UTF-8 already has not been checked.
    Text,
    /// Every row of a sheet that is not empty, titles and header too.
    Rows,
    /// A record for each JSON object. `columns` are the top-level keys in order of first appearance.
    Objects { columns: Vec<String> },
}

/// Whether a regular file that starts with `head` is UTF-8 CSV, which needs no staging.
pub fn is_plain(path: &Path, head: &[u8], settings: &FileSettings) -> bool {
    Container::of(head).is_none()
        && format::file_type(&path.to_string_lossy(), settings) == FileType::Csv
        && text::encoding_of(head, settings).0 == encoding_rs::UTF_8
}

/// Streams the input into `out`, in large writes.
pub fn stage(job: StageJob, out: &mut (dyn Write + Send)) -> Result<Staged> {
    unpack::stage_file(&job, out).map_err(|error| error.in_file(job.path))
}

fn write(out: &mut Output, bytes: &[u8]) -> Result<()> {
    out.write_all(bytes).map_err(|cause| Error::io("write a temporary file", cause))
}

fn read_error(cause: io::Error) -> Error {
    Error::io("read the file", cause)
}

/// `what` is a line, a row or an object.
fn too_long(what: &str, line: u64) -> Error {
    Error::bad_row(format!("{what} is longer than the limit of {} MiB for a record", RECORD_BYTES_MAX >> 20))
        .at_line(line)
}
