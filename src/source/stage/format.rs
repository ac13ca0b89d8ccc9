//! Tells what an input is: its packing by its first bytes, so that pipes work, and its type by its name.

use crate::source::settings::{FileSettings, FileType};

/// A file that holds another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Container {
    Gzip,
    Zstd,
    /// An archive or a workbook.
    Zip,
    /// An Excel 97-2003 workbook, or an encrypted one of any age.
    OldOffice,
    /// Known only so that the refusal can name it.
    Unsupported(&'static str),
}

impl Container {
    pub(super) fn of(head: &[u8]) -> Option<Container> {
        Some(match head {
            [0x1f, 0x8b, ..] => Container::Gzip,
            // The second is a skippable frame, which parallel compressors put first.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Container::Zstd,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Container::Zip,
            [0xd0, 0xcf, 0x11, 0xe0, 0xa1, 0xb1, 0x1a, 0xe1, ..] => Container::OldOffice,
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', b'S', b'Y', ..] => Container::Unsupported("bzip2"),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Container::Unsupported("xz"),
            [b'7', b'z', 0xbc, 0xaf, 0x27, 0x1c, ..] => Container::Unsupported("7-Zip"),
            _ => return None,
        })
    }
}

/// The type of what is left once a file of this name is unpacked. Never `Auto`.
pub(super) fn file_type(name: &str, settings: &FileSettings) -> FileType {
    if settings.file_type != FileType::Auto {
        return settings.file_type;
    }
    let name = name.to_ascii_lowercase();
    let mut extensions = name.rsplit('.').take(name.matches('.').count());
    match extensions.find(|extension| !matches!(*extension, "gz" | "gzip" | "zst" | "zstd")) {
        Some("json" | "ndjson" | "jsonl") => FileType::Json,
        Some("xlsx" | "xlsm") => FileType::Xlsx,
        _ => FileType::Csv,
    }
}

/// Whether the name says that the file holds an object a line.
pub(super) fn is_json_lines(name: &str) -> bool {
    name.split('.').skip(1).any(|extension| ["ndjson", "jsonl"].iter().any(|it| extension.eq_ignore_ascii_case(it)))
}
