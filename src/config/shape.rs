//! The keys about a file's shape, which a source's `parser` and a table job's `csv` share.

use encoding_rs::{Encoding, UTF_8};
use schemars::JsonSchema;
use serde::Deserialize;

use super::problems::Place;
use crate::error::quoted;
use crate::source::{FileSettings, FileType};
use crate::value::AmountFormat;
use crate::{Error, Result};

/// What a file holds, once it is unpacked.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Format {
    /// By the file's extension; CSV where that names no other type.
    Auto,
    /// Delimited text.
    Csv,
    /// An array of objects, or one object after another.
    Json,
    /// An Excel workbook.
    Xlsx,
}

/// Declares a struct with these keys after its own, and `shape` to read them. Serde's `flatten` would lose how scalars
/// were written, and could not refuse unknown keys.
macro_rules! with_shape_keys {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident { $($own:tt)* }) => {
        $(#[$attribute])*
        $visibility struct $name {
            $($own)*
            /// The default is `auto`.
            #[serde(rename = "type", deserialize_with = "super::scalars::word")]
            format: Option<super::shape::Format>,
            /// One ASCII character, or `\t`. By default it is found with the header.
            delimiter: Option<String>,
            /// Lines above the header. By default the header is found.
            skip_rows: Option<usize>,
            /// With `false`, columns are positions from 1; in a table job, `column0`, `column1` and so on.
            header: Option<bool>,
            /// A WHATWG label, such as `windows-1252`. The default is UTF-8.
            #[serde(deserialize_with = "super::scalars::filled")]
            encoding: Option<String>,
            /// A workbook's sheet. The default is the first.
            #[serde(deserialize_with = "super::scalars::filled")]
            sheet: Option<String>,
            /// The data ends at the first row whose first non-empty cell starts with this.
            #[serde(deserialize_with = "super::scalars::filled")]
            footer_starts: Option<String>,
            /// The decimal mark. The default is `.`, or `,` where `thousands` is `.`.
            decimal: Option<String>,
            /// The mark between groups of digits. The default is none.
            thousands: Option<String>,
        }

        impl $name {
            pub fn shape(&self) -> super::shape::Shape<'_> {
                super::shape::Shape {
                    format: self.format,
                    delimiter: self.delimiter.as_deref(),
                    skip_rows: self.skip_rows,
                    header: self.header,
                    encoding: self.encoding.as_deref(),
                    sheet: self.sheet.as_deref(),
                    footer_starts: self.footer_starts.as_deref(),
                    decimal: self.decimal.as_deref(),
                    thousands: self.thousands.as_deref(),
                }
            }
        }
    };
}
pub(super) use with_shape_keys;

pub(super) struct Shape<'a> {
    pub format: Option<Format>,
    pub delimiter: Option<&'a str>,
    pub skip_rows: Option<usize>,
    pub header: Option<bool>,
    pub encoding: Option<&'a str>,
    pub sheet: Option<&'a str>,
    pub footer_starts: Option<&'a str>,
    pub decimal: Option<&'a str>,
    pub thousands: Option<&'a str>,
}

impl Shape<'_> {
    pub fn file_settings(self, place: &mut Place<'_>) -> FileSettings {
        let file_type = match self.format {
            None | Some(Format::Auto) => FileType::Auto,
            Some(Format::Csv) => FileType::Csv,
            Some(Format::Json) => FileType::Json,
            Some(Format::Xlsx) => FileType::Xlsx,
        };
        let has_header = self.header.unwrap_or(true);
        let (is_json, is_xlsx) = (file_type == FileType::Json, file_type == FileType::Xlsx);
        for (is_idle, key) in [
            (self.delimiter.is_some() && (is_json || is_xlsx), "delimiter"),
            (self.encoding.is_some() && is_xlsx, "encoding"),
            (self.skip_rows.is_some() && is_json, "skip_rows"),
            (!has_header && is_json, "header"),
        ] {
            place.refuse_if(is_idle, key, "does nothing with this `type` of file");
        }
        place.warn_if(
            self.sheet.is_some() && (is_json || file_type == FileType::Csv),
            "sheet",
            "only a workbook has sheets",
        );
        FileSettings {
            file_type,
            delimiter: self.delimiter.and_then(|text| place.take("delimiter", delimiter(text))),
            skip_rows: self.skip_rows,
            has_header,
            encoding: self
                .encoding
                .and_then(|label| place.take("encoding", encoding(label)))
                .filter(|found| *found != UTF_8),
            sheet: self.sheet.map(str::to_owned),
            footer_starts: self.footer_starts.map(|start| start.trim_start().to_owned()),
        }
    }

    pub fn amounts(self, place: &mut Place<'_>) -> Option<AmountFormat> {
        place.take("decimal", AmountFormat::new(self.decimal, None))?;
        place.take("thousands", AmountFormat::new(self.decimal, self.thousands))
    }
}

fn delimiter(text: &str) -> Result<u8> {
    match text.as_bytes() {
        b"\\t" => Ok(b'\t'),
        [byte] if !b"\"\r\n".contains(byte) => Ok(*byte),
        _ => Err(Error::config(format!("{} cannot be a delimiter", quoted(text)))
            .with_help("use one ASCII character other than a quote or a line end, or \\t for a tab")),
    }
}

fn encoding(label: &str) -> Result<&'static Encoding> {
    let find = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
    // Python's spellings, such as `euc_jp`, `latin-1` and `utf_16_le`, differ from the labels only in punctuation. Its
    // `utf-8-sig` drops a byte order mark, as every encoding does here.
    let dashed = label.to_ascii_lowercase().replace('_', "-").replace("utf-16-", "utf-16").replace("-sig", "");
    find(label).or_else(|| find(&dashed)).or_else(|| find(&dashed.replace('-', ""))).ok_or_else(|| {
        Error::config(format!("{} is not an encoding", quoted(label)))
            .with_help("use a WHATWG label, such as utf-8, windows-1252, iso-8859-2 or shift_jis")
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn python_s_names_for_encodings_are_understood() {
        let names = ["euc_jp", "utf_16_le", "UTF-8-SIG", "iso8859_2", "koi8_r", "shift_jis"];
        let found = names.map(|name| super::encoding(name).unwrap().name());
        assert_eq!(found, ["EUC-JP", "UTF-16LE", "UTF-8", "ISO-8859-2", "KOI8-R", "Shift_JIS"]);
    }
}
