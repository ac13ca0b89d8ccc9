//! Zip archives: the one file inside, or the parts of a workbook.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use zip::ZipArchive;
use zip::result::ZipError;

use super::{read_error, unpack};
use crate::error::quoted;
use crate::{Error, Result};

/// The directory is loaded whole, at several times its size. This much lists some thousands of files.
const DIRECTORY_BYTES_MAX: u64 = 512 << 10;

pub(super) struct Archive<'a> {
    zip: ZipArchive<Rationed<'a>>,
    /// By index.
    names: Vec<String>,
    file: &'a File,
}

impl<'a> Archive<'a> {
    pub(super) fn open(mut file: &'a File) -> Result<Archive<'a>> {
        file.rewind().map_err(read_error)?;
        let ration_bytes = Arc::new(AtomicU64::new(DIRECTORY_BYTES_MAX));
        let zip = ZipArchive::new(Rationed { file, ration_bytes: ration_bytes.clone() });
        if ration_bytes.swap(u64::MAX, Relaxed) == 0 {
            return Err(Error::bad_row("the zip archive is cut short, or holds thousands of files")
                .with_help("download or export the file again, or unpack the file to read"));
        }
        let zip = zip.map_err(damaged)?;
        // An archive that has lost its end can pass for one stored inside it.
        if zip.offset() != 0 {
            return Err(damaged("its directory is not where it should be"));
        }
        let names = zip.file_names().map(|name| name.map(String::from)).collect::<Result<_, _>>().map_err(damaged)?;
        let archive = Archive { zip, names, file };
        if archive.count_listed() != archive.names.len() {
            return Err(Error::bad_row("the zip archive holds several files of the same name")
                .with_help("unpack the file to read"));
        }
        Ok(archive)
    }

    /// Counts the directory's entries, since the library keeps only the last of those that share a name.
    fn count_listed(&self) -> usize {
        let (mut offset, mut count) = (self.zip.central_directory_start(), 0);
        let mut entry = [0; 46];
        while self.file.read_exact_at(&mut entry, offset).is_ok() && entry.starts_with(b"PK\x01\x02") {
            // The lengths of the name, the extra field and the comment.
            let lengths = [28, 30, 32].map(|at| u64::from(u16::from_le_bytes([entry[at], entry[at + 1]])));
            offset += entry.len() as u64 + lengths.iter().sum::<u64>();
            count += 1;
        }
        count
    }

    /// Finds a part of a workbook, in any case and with either kind of slash.
    pub(super) fn index_of(&self, path: &str) -> Option<usize> {
        self.names.iter().position(|name| name.replace('\\', "/").eq_ignore_ascii_case(path))
    }

    /// Whether this is an Office package. A spreadsheet in a format that is not read is an error.
    pub(super) fn is_workbook(&self) -> Result<bool> {
        let holds = |path| self.index_of(path).is_some();
        if holds("xl/workbook.bin") || (holds("mimetype") && holds("content.xml")) {
            return Err(Error::bad_row("this is an .xlsb or .ods workbook")
                .with_help("open it in a spreadsheet and save it as .xlsx, or as CSV"));
        }
        Ok(holds("_rels/.rels"))
    }

    /// The index and name of the only member that is neither a folder nor the Finder's notes on a file.
    pub(super) fn only_file(&self) -> Result<(usize, String)> {
        const LISTED_MAX: usize = 20;
        let is_file = |name: &str| {
            !name.ends_with(['/', '\\']) && !name.split('/').any(|part| matches!(part, "__MACOSX" | ".DS_Store"))
        };
        let files: Vec<(usize, &String)> = self.names.iter().enumerate().filter(|(_, name)| is_file(name)).collect();
        match files[..] {
            [] => Err(Error::bad_row("the zip archive holds no file")),
            [(index, name)] => Ok((index, name.clone())),
            _ => {
                let names: Vec<String> = files.iter().take(LISTED_MAX).map(|(_, name)| quoted(name)).collect();
                let more = if files.len() > LISTED_MAX { ", …" } else { "" };
                let message = format!("the zip archive holds {} files: {}{more}", files.len(), names.join(", "));
                Err(Error::bad_row(message).with_help("unpack it and name the files to read"))
            }
        }
    }

    /// A member's content. Its checksum is checked when the end is read.
    pub(super) fn member(&mut self, index: usize) -> Result<impl Read + Send> {
        self.zip.by_index(index).map_err(|cause| match cause {
            ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
                Error::bad_row("the zip archive has a password, or is compressed by a method other than Deflate")
                    .with_help("unpack it first")
            }
            cause => damaged(cause),
        })
    }
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    unpack::damaged("zip archive", cause)
}

/// Fails once it has read its ration.
struct Rationed<'a> {
    file: &'a File,
    ration_bytes: Arc<AtomicU64>,
}

impl Read for Rationed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let ration_bytes = self.ration_bytes.load(Relaxed);
        if ration_bytes == 0 {
            return Err(io::ErrorKind::QuotaExceeded.into());
        }
        let bytes = self.file.read(buffer)?;
        self.ration_bytes.store(ration_bytes.saturating_sub(bytes as u64), Relaxed);
        Ok(bytes)
    }
}

impl Seek for Rationed<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
