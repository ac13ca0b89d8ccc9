//! What one file holds, column by column.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::share;
use super::survey::{Survey, UnknownFile};
use super::tally::Tally;
use crate::error::Result;
use crate::source::FileType;
use crate::spill::Workspace;
use crate::value::AmountFormat;

/// A type that is not this far ahead of the next is ambiguous.
const LEAD_MIN: f64 = 0.095;

/// How much of a file to read and show.
#[derive(Clone, Copy, Debug)]
pub struct ProfileOptions {
    /// Read every row, and not just the first thousand.
    pub is_full: bool,
    /// How many distinct values of each column to show.
    pub sample_values: usize,
}

/// The shape of a file, and the types of its columns.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(title = "tieout file profile")]
pub struct Profile {
    /// `reconify.engine.profile.v1`.
    pub schema: &'static str,
    /// The path as it was given.
    pub file: String,
    /// `csv`, `json` or `xlsx`.
    pub format: &'static str,
    /// What parts the cells of a CSV file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<char>,
    /// The line of the header, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header_line: Option<u64>,
    /// How much was read.
    pub scan: Scan,
    /// In the file's order.
    pub columns: Vec<Column>,
}

/// How much of a file a profile rests on.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Scan {
    /// Whether every row was asked for.
    pub full: bool,
    /// The data rows that were read.
    pub rows_scanned: u64,
    /// Whether the file has more.
    pub truncated: bool,
}

/// One column of a file.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Column {
    /// Its heading, or its position from 1.
    pub name: String,
    /// Cells with a value.
    pub non_empty_count: u64,
    /// Blank cells.
    pub null_count: u64,
    /// `date`, `amount`, `integer`, `boolean`, `text` or `empty`.
    pub inferred_type: &'static str,
    /// Whether another type, layout or pair of marks fits about as well.
    pub ambiguous: bool,
    /// The types that fit some cells, best first.
    pub candidates: Vec<Candidate>,
    /// The layout of a column of dates, if only one fits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date_layout: Option<String>,
    /// The layouts that fit, if there are several and they give different dates.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub possible_date_layouts: Vec<String>,
    /// The marks of a column of amounts, if only one pair fits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amount_format: Option<Marks>,
    /// The marks that fit, if there are several pairs and they give different amounts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub possible_amount_formats: Vec<Marks>,
    /// Its first distinct values.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sample_values: Vec<String>,
}

/// A type that a column could have.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Candidate {
    /// Its name.
    #[serde(rename = "type")]
    pub name: &'static str,
    /// The share of the filled cells that have it.
    pub confidence: f64,
}

/// How amounts are written.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Marks {
    /// The decimal mark.
    pub decimal: char,
    /// The mark between groups of digits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thousands: Option<char>,
    /// The first symbol or code that stands beside an amount.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub currency_symbol: Option<String>,
    /// Whether parentheses mark negative amounts.
    pub parenthesized_negative: bool,
}

/// Profiles a file.
pub fn inspect(file: &UnknownFile, options: ProfileOptions, workspace: &Workspace) -> Result<Profile> {
    let mut survey = Survey::open(file, false, workspace)?;
    if options.is_full && !survey.is_complete {
        survey.read_all(workspace, |(), _, _| ())?;
    }
    let (delimiter, header_line) = survey.source.shape();
    Ok(Profile {
        schema: "reconify.engine.profile.v1",
        file: file.path.to_string_lossy().into_owned(),
        format: survey.format_name(),
        delimiter: (survey.file_type == FileType::Csv).then_some(char::from(delimiter)),
        header_line,
        scan: Scan { full: options.is_full, rows_scanned: survey.rows_read, truncated: !survey.is_complete },
        columns: survey.columns().map(|(at, name, tally)| column(&survey, at, name, tally, options)).collect(),
    })
}

fn candidates(tally: &Tally) -> Vec<Candidate> {
    let typed = [
        ("date", tally.dates.fits()),
        ("amount", tally.amounts.fits()),
        ("integer", tally.integers),
        ("boolean", tally.booleans),
    ];
    let best = typed.iter().map(|(_, cells)| *cells).max().unwrap_or(0);
    let mut types: Vec<_> =
        typed.into_iter().chain([("text", tally.filled - best)]).filter(|(_, cells)| *cells > 0).collect();
    types.sort_by_key(|(_, cells)| std::cmp::Reverse(*cells));
    types.into_iter().map(|(name, cells)| Candidate { name, confidence: share(cells, tally.filled) }).collect()
}

fn column(survey: &Survey, at: usize, name: &str, tally: &Tally, options: ProfileOptions) -> Column {
    let candidates = candidates(tally);
    let inferred_type = candidates.first().map_or("empty", |best| best.name);
    let marks = |format: &AmountFormat| Marks {
        decimal: format.decimal(),
        thousands: format.thousands(),
        currency_symbol: survey
            .values(at)
            .filter(|text| format.read(crate::value::Cell::text(text)).is_ok())
            .find_map(symbol),
        parenthesized_negative: survey.values(at).any(|text| text.contains('(')),
    };
    let (is_date, is_amount) = (inferred_type == "date", inferred_type == "amount");
    let layouts = tally.dates.rivals().filter(|_| is_date).map(|(rivals, _)| rivals).unwrap_or_default();
    let formats = tally.amounts.rivals().filter(|_| is_amount).map(|(rivals, _)| rivals).unwrap_or_default();
    let is_close = matches!(candidates[..], [best, next, ..] if best.confidence - next.confidence < LEAD_MIN);
    let mut seen = HashSet::new();
    Column {
        name: name.to_owned(),
        non_empty_count: tally.filled,
        null_count: survey.rows_read - tally.filled,
        inferred_type,
        ambiguous: is_close || !layouts.is_empty() || !formats.is_empty(),
        candidates,
        date_layout: (is_date && layouts.is_empty()).then(|| tally.dates.best().layouts()[0].clone()),
        possible_date_layouts: layouts.iter().map(|format| format.layouts()[0].clone()).collect(),
        amount_format: (is_amount && formats.is_empty()).then(|| marks(tally.amounts.best())),
        possible_amount_formats: formats.into_iter().map(marks).collect(),
        sample_values: survey
            .values(at)
            .filter(|text| seen.insert(*text))
            .take(options.sample_values)
            .map(str::to_owned)
            .collect(),
    }
}

/// What is left of an amount without its digits, marks and sign.
fn symbol(amount: &str) -> Option<String> {
    let is_symbol =
        |letter: &char| !letter.is_ascii_digit() && !letter.is_whitespace() && !".,'’+-−–()".contains(*letter);
    let symbol: String = amount.chars().filter(is_symbol).collect();
    (!["", "DR", "CR"].contains(&&*symbol.to_uppercase())).then_some(symbol)
}
