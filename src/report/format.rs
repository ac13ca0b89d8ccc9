//! The formats of a result, and the choice among them.

use std::io::Write;
use std::path::Path;
use std::str::FromStr;

use super::{Reconciliation, csv, html, json, ndjson, table, xlsx};
use crate::error::{Error, ErrorKind, Result, choices, quoted};
use crate::matching::kind::Kind;

/// How a result is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// One indented document.
    #[default]
    Json,
    /// The same document, with the financial sections present even when they are empty.
    JsonStream,
    /// One JSON object a line.
    Ndjson,
    /// One line for each row or pair of rows.
    Csv,
    /// Aligned columns, for a terminal.
    Table,
    /// One self-contained page.
    Html,
    /// A workbook.
    Xlsx,
}

impl Format {
    /// Every format.
    pub const ALL: [Format; 7] =
        [Format::Json, Format::JsonStream, Format::Ndjson, Format::Csv, Format::Table, Format::Html, Format::Xlsx];

    /// As `--format` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Format::Json => "json",
            Format::JsonStream => "json-stream",
            Format::Ndjson => "ndjson",
            Format::Csv => "csv",
            Format::Table => "table",
            Format::Html => "html",
            Format::Xlsx => "xlsx",
        }
    }

    /// The format that a file's extension stands for, in any letter case.
    pub fn from_extension(path: &Path) -> Option<Format> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "json" => Some(Format::Json),
            "ndjson" | "jsonl" => Some(Format::Ndjson),
            "csv" => Some(Format::Csv),
            "html" | "htm" => Some(Format::Html),
            "xlsx" => Some(Format::Xlsx),
            _ => None,
        }
    }

    /// Whether a result in this format holds the audit record.
    pub fn holds_run_info(self) -> bool {
        !matches!(self, Format::Csv | Format::Table)
    }

    /// Whether it lists every cell of a row, under `raw`.
    pub(super) fn shows_raw(self) -> bool {
        matches!(self, Format::Json | Format::JsonStream | Format::Ndjson)
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Format> {
        Format::ALL.into_iter().find(|format| format.name().eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
            let help = choices(name, "formats", Format::ALL.map(Format::name));
            Error::new(ErrorKind::Usage, format!("unknown format {}", quoted(name))).with_help(help)
        })
    }
}

impl std::fmt::Display for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.name())
    }
}

impl Reconciliation<'_, '_> {
    /// Writes the whole result, and flushes `out`. It writes in large blocks, so `out` needs no buffer.
    pub fn write(self, format: Format, out: &mut (dyn Write + Send)) -> Result<()> {
        let counts = Kind::ALL.map(|kind| self.count(kind));
        let (heading, mut events) = self.into_events(format.shows_raw())?;
        match format {
            Format::Json | Format::JsonStream => json::write(&heading, &mut events, format, out),
            Format::Ndjson => ndjson::write(&heading, &mut events, out),
            Format::Csv => csv::write(&heading, &mut events, out),
            Format::Table => table::write(&heading, &mut events, out),
            Format::Html => html::write(&heading, &counts, &mut events, out),
            Format::Xlsx => xlsx::write(&heading, &counts, &mut events, out),
        }?;
        out.flush().map_err(write_fault)
    }
}

/// Hands finished bytes to the output.
pub(crate) fn send(out: &mut dyn Write, bytes: &[u8]) -> Result<()> {
    out.write_all(bytes).map_err(write_fault)
}

pub(crate) fn write_fault(cause: std::io::Error) -> Error {
    Error::io("write the result", cause)
}
