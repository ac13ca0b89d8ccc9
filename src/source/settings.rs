//! The settings that describe a file's shape, for transaction sources and table jobs alike.

use std::path::PathBuf;

use encoding_rs::Encoding;

/// A record may not be longer than this.
pub const RECORD_BYTES_MAX: usize = 1 << 20;
/// A record may not have more cells than this.
pub const COLUMNS_MAX: usize = 16_384;

/// Where a source's files are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Files {
    /// Every file that `pattern` matches; a relative one starts at `folder`.
    Pattern { folder: PathBuf, pattern: String },
    /// This very file; `-` is standard input.
    Path(PathBuf),
    /// These very files, in this order.
    List(Vec<PathBuf>),
}

impl Files {
    /// The files in the order in which they are read. Having none is an error.
    pub fn expand(&self) -> crate::Result<Vec<PathBuf>> {
        match self {
            Files::Pattern { folder, pattern } => super::glob::expand(folder, pattern),
            Files::Path(path) => Ok(vec![path.clone()]),
            Files::List(paths) if paths.is_empty() => Err(crate::Error::config("the list of files is empty")),
            Files::List(paths) => Ok(paths.clone()),
        }
    }
}

/// What a file holds, once it is unpacked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FileType {
    /// By the file's extension, and CSV where that names no other type.
    #[default]
    Auto,
    Csv,
    Json,
    Xlsx,
}

/// How to get from a file to its header and records.
#[derive(Clone, Debug)]
pub struct FileSettings {
    pub file_type: FileType,
    /// `None` finds it with the header.
    pub delimiter: Option<u8>,
    /// Lines above the header. `None` finds the header.
    pub skip_rows: Option<usize>,
    pub has_header: bool,
    /// `None` is UTF-8. A byte order mark overrides it.
    pub encoding: Option<&'static Encoding>,
    /// `None` is a workbook's first sheet.
    pub sheet: Option<String>,
    /// The data ends at the first row whose first non-empty cell starts with this.
    pub footer_starts: Option<String>,
}

impl Default for FileSettings {
    fn default() -> FileSettings {
        FileSettings {
            file_type: FileType::Auto,
            delimiter: None,
            skip_rows: None,
            has_header: true,
            encoding: None,
            sheet: None,
            footer_starts: None,
        }
    }
}
