//! Finds a file's delimiter and header, by the columns that the job asks for.

use super::input::Input;
use super::mapping::Sweep;
use super::record::unwrap_text_cell;
use super::settings::{COLUMNS_MAX, FileSettings, RECORD_BYTES_MAX};
use super::split::{Fault, Span, Split};
use super::stage::{Origin, Staged};
use crate::error::{Error, Result};
use crate::value::NameMatch;

const HEADER_LINES_MAX: usize = 100;
/// Blank lines do not count among those, so this ends the search in a file of nothing else.
const BLANK_BYTES_MAX: usize = RECORD_BYTES_MAX;
const DELIMITERS: [u8; 4] = *b",;\t|";
/// How many rows decide whether a last column without a name holds data.
const UNNAMED_SAMPLE_BYTES: usize = 64 << 10;
/// Enough for the first two rows of most files, which show whether rows end in empty cells.
const SURPLUS_SAMPLE_BYTES: usize = 4 << 10;
pub(super) const BOM: &str = "\u{feff}";

/// The columns that a job asks of each file.
#[derive(Clone, Debug)]
pub struct Wanted {
    /// Each must be there: the setting that names it, and the name.
    pub required: Vec<(String, String)>,
    /// These only help to find the header.
    pub expected: Vec<String>,
    /// [`NameMatch::Exact`] is a table job: there every column is data, named or not.
    pub matching: NameMatch,
}

/// Where a file's data starts, and what its rows look like.
#[derive(Debug, Default)]
pub(super) struct Header {
    pub delimiter: u8,
    pub names: Vec<String>,
    /// Whether `names` were read from a line, which may then come again.
    pub is_in_file: bool,
    pub line: Option<u64>,
    pub data_start: usize,
    pub data_line: u64,
    pub surplus: Surplus,
}

/// The empty cells that a row may have beyond the named ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Surplus {
    #[default]
    None,
    /// The header ends in a delimiter. A row may have `cells` in all: as many as the header or the first rows.
    UpTo { cells: usize },
    /// The first row, at `line`, has `cells` in all, so every row must.
    AsFirstRow { cells: usize, line: u64 },
}

/// One record, read on its own.
pub struct Line {
    /// Trimmed.
    pub cells: Vec<String>,
    pub line: u64,
    end: usize,
    next_line: u64,
}

struct Finder<'a> {
    input: &'a Input,
    split: Split,
}

pub(super) fn too_many_columns() -> Error {
    Error::bad_row(format!("the record has more cells than the limit of {COLUMNS_MAX} columns"))
}

pub(super) fn find(input: &Input, settings: &FileSettings, wanted: &Wanted) -> Result<Header> {
    let header = Finder { input, split: Split::default() }.find(settings, wanted);
    input.mapping.release_all();
    let header = header?;
    if header.names.len() > COLUMNS_MAX {
        return Err(too_many_columns().at_line(header.line.unwrap_or(1)));
    }
    Ok(header)
}

/// The first records under each delimiter that the file may have. A fault ends a list, and is left for a scan to find.
pub(super) fn first_lines(input: &Input, count: usize) -> Vec<(u8, Vec<Line>)> {
    let text = input.mapping.bytes();
    let start = if text.starts_with(BOM.as_bytes()) { BOM.len() } else { 0 };
    let (delimiters, start) = match declared_delimiter(&text[start..]) {
        _ if input.is_typed() => (vec![b','], (start, 1)),
        Some(delimiter) => (vec![delimiter], (next_line(text, start), 2)),
        None => (DELIMITERS.to_vec(), (start, 1)),
    };
    let mut finder = Finder { input, split: Split::default() };
    let lines_under = |delimiter| {
        let (mut lines, (mut at, mut line), mut cells) = (Vec::new(), start, 0);
        while at < text.len().min(RECORD_BYTES_MAX) && lines.len() < count && cells < 4 * COLUMNS_MAX {
            match finder.line_at(at, line, delimiter) {
                Ok(Some(found)) => {
                    (at, line, cells) = (found.end, found.next_line, cells + found.cells.len());
                    lines.extend(found.cells.iter().any(|cell| !cell.is_empty()).then_some(found));
                }
                // A record ends at the CR of a CRLF, and has counted that line.
                Ok(None) if at > 0 && text[at - 1..].starts_with(b"\r\n") => at += 1,
                Ok(None) => (at, line) = (next_line(text, at), line + 1),
                Err(_) => break,
            }
        }
        (delimiter, lines)
    };
    delimiters.into_iter().map(lines_under).collect()
}

impl Finder<'_> {
    fn find(&mut self, settings: &FileSettings, wanted: &Wanted) -> Result<Header> {
        let names: Vec<&str> =
            wanted.required.iter().map(|(_, name)| name).chain(&wanted.expected).map(String::as_str).collect();
        if let Staged::Objects { columns } = &self.input.staged {
            // With no objects there are no keys, and nothing is wrong.
            let mut columns = columns.clone();
            if self.input.mapping.bytes().is_empty() {
                columns = names.iter().map(|&name| name.to_owned()).collect();
                columns.sort();
                columns.dedup();
            }
            return Ok(Header { delimiter: b',', names: columns, ..Header::default() });
        }

        let text = self.input.mapping.bytes();
        let mut at = if text.starts_with(BOM.as_bytes()) { BOM.len() } else { 0 };
        let mut line = 1;
        let declared = declared_delimiter(&text[at..]);
        let delimiters = match settings.delimiter.or(declared) {
            _ if self.input.is_typed() => vec![b','],
            Some(delimiter) => vec![delimiter],
            None if settings.has_header => DELIMITERS.to_vec(),
            None => vec![b','],
        };
        let skipped = settings.skip_rows.unwrap_or(0).max(usize::from(declared.is_some())) as u64;
        while line <= skipped && at < text.len() && !self.input.is_typed() {
            (at, line) = (next_line(text, at), line + 1);
        }

        // The best line so far: the names that it holds, and its cells.
        let mut best: Option<((usize, usize), u8, usize, Line)> = None;
        let mut first_fault = None;
        let is_fixed = settings.skip_rows.is_some() || !settings.has_header;
        let (mut tried, first, mut sweep) = (0, at, Sweep::default());
        while at < text.len() && (tried < HEADER_LINES_MAX || best.is_none() && first_fault.is_none()) {
            if best.is_none() && first_fault.is_none() && at - first > BLANK_BYTES_MAX {
                let message = format!("the file starts with more than {} MiB of blank rows", BLANK_BYTES_MAX >> 20);
                return Err(Error::bad_row(message).with_help("export it again"));
            }
            let mut next = next_line(text, at);
            sweep.touch(&self.input.mapping, at..next);
            for &delimiter in &delimiters {
                let candidate = match self.line_at(at, line, delimiter) {
                    Ok(Some(candidate)) => candidate,
                    Ok(None) => continue,
                    Err(error) => {
                        first_fault.get_or_insert((line, error));
                        continue;
                    }
                };
                next = if self.input.is_typed() { candidate.end } else { next };
                let filled = candidate.cells.iter().filter(|cell| !cell.is_empty()).count();
                if filled == 0 || candidate.line <= skipped {
                    continue;
                }
                let holds = |name: &&&str| candidate.cells.iter().any(|cell| wanted.matching.fits(name, cell));
                let score = (names.iter().filter(holds).count(), filled);
                // More cells decide between the delimiters of one line, or where no line holds any name.
                let beats = |(held, cells): (usize, usize), start| {
                    score.0 > held || score.0 == held && score.1 > cells && (start == at || held == 0)
                };
                if best.as_ref().is_none_or(|(score, _, start, _)| beats(*score, *start)) {
                    best = Some((score, delimiter, at, candidate));
                }
            }
            let is_complete = |held: usize| held == names.len() && held > 0;
            if best.as_ref().is_some_and(|((held, _), ..)| is_fixed || is_complete(*held)) {
                break;
            }
            if is_fixed && first_fault.is_some() {
                break;
            }
            tried += 1;
            (at, line) = (next, line + 1);
        }

        // A line that cannot be read may well be the header that is missing.
        let lacks_names = best.as_ref().is_none_or(|((held, _), ..)| *held < wanted.required.len());
        if let Some((line, error)) = first_fault
            && lacks_names
            && best.as_ref().is_none_or(|((held, _), _, _, found)| line < found.line || *held == 0 && !is_fixed)
        {
            return Err(error);
        }
        let Some((_, delimiter, start, found)) = best else {
            return self.empty(settings, &names, delimiters[0]);
        };
        if !settings.has_header {
            let names = positional_names(found.cells.len(), wanted.matching);
            return Ok(Header { delimiter, names, data_start: start, data_line: found.line, ..Header::default() });
        }
        Ok(self.under_header(found, delimiter, wanted.matching))
    }

    fn empty(&self, settings: &FileSettings, names: &[&str], delimiter: u8) -> Result<Header> {
        if settings.has_header {
            return Err(Error::bad_row("the file is empty: it has no header").with_help("export it again"));
        }
        let mut names: Vec<String> = names.iter().map(|&name| name.to_owned()).collect();
        names.sort();
        names.dedup();
        Ok(Header { delimiter, names, data_start: self.input.mapping.bytes().len(), ..Header::default() })
    }

    fn under_header(&mut self, header: Line, delimiter: u8, matching: NameMatch) -> Header {
        let Line { cells: mut names, line, end: data_start, next_line: data_line } = header;
        let mut width = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let ends_in_delimiter = width < names.len();

        let text = self.input.mapping.bytes();
        let keeps_unnamed = matching == NameMatch::Exact && ends_in_delimiter;
        let sample_bytes = if keeps_unnamed { UNNAMED_SAMPLE_BYTES } else { SURPLUS_SAMPLE_BYTES };
        self.split.run(text, delimiter, data_start, data_start + sample_bytes);
        let raw = self.split.check_text(text);
        let (sample, skip) = (self.split.text(raw), self.input.origin_cells());
        // Of each row that is not blank: its cells, its last filled cell, and its line.
        let shape = |span: &Span| {
            let fields = sample.fields(span);
            let last = (skip..fields.len()).rposition(|at| !fields.get(at).trim().is_empty())?;
            Some((fields.len(), last, data_line + u64::from(span.lines_before)))
        };
        let rows: Vec<_> = self.split.spans.iter().filter_map(shape).collect();
        if keeps_unnamed {
            width = rows.iter().fold(width, |width, (_, last, _)| width.max(last + 1)).min(names.len());
        }
        // One row alone proves no habit where a comma inside an amount would give it a surplus too.
        let is_alone = rows.len() == 1 && self.split.range.end == text.len() && delimiter == b',';
        let common_cells = rows.iter().take(2).map(|(cells, ..)| *cells).min().filter(|_| !is_alone).unwrap_or(0);
        let surplus = match rows.first() {
            _ if ends_in_delimiter => Surplus::UpTo { cells: common_cells.max(names.len()) },
            Some(&(cells, last, line)) if cells == common_cells && cells > width && last < width && skip == 0 => {
                Surplus::AsFirstRow { cells, line }
            }
            _ => Surplus::None,
        };
        names.truncate(width);
        for (at, name) in names.iter_mut().enumerate().filter(|(_, name)| name.is_empty()) {
            *name = format!("column{at}");
        }
        Header { delimiter, names, is_in_file: true, line: Some(line), data_start, data_line, surplus }
    }

    /// The record that starts at `at`, with its cells trimmed. `None` for an empty line.
    fn line_at(&mut self, at: usize, line: u64, delimiter: u8) -> Result<Option<Line>> {
        let text = self.input.mapping.bytes();
        self.split.run(text, delimiter, at, at + 1);
        let raw = self.split.check_text(text);
        if let Some(Fault { lines_before, error }) = self.split.fault.take() {
            return Err(error.at_line(line + u64::from(lines_before)));
        }
        let Some(span) = self.split.spans.first() else { return Ok(None) };
        let (mut fields, mut line) = (self.split.text(raw).fields(span), line);
        if self.input.is_typed() {
            (line, fields) = (Origin::decode(fields.get(0).as_bytes()).line, fields.rest());
        }
        let cell = |at| unwrap_text_cell(&fields.unescaped(at)).trim_start_matches(BOM).trim().to_owned();
        let (end, next_line) = (self.split.range.end, line + u64::from(self.split.lines));
        Ok(Some(Line { cells: (0..fields.len()).map(cell).collect(), line, end, next_line }))
    }
}

/// The delimiter that Excel's `sep=;` line names.
fn declared_delimiter(text: &[u8]) -> Option<u8> {
    let text = text.strip_prefix(b"\"").unwrap_or(text);
    let ([word @ .., delimiter], rest) = text.split_first_chunk::<5>()?;
    let ends_there = rest.first().is_none_or(|next| b"\"\r\n".contains(next) || next == delimiter);
    let is_usable = delimiter.is_ascii() && !b"\"\r\n".contains(delimiter);
    (word.eq_ignore_ascii_case(b"sep=") && ends_there && is_usable).then_some(*delimiter)
}

/// The start of the next physical line. Past the record limit it gives up, since that line is an error anyway.
fn next_line(text: &[u8], at: usize) -> usize {
    let reach = text.len().min(at + RECORD_BYTES_MAX + 1);
    match memchr::memchr2(b'\r', b'\n', &text[at..reach]) {
        Some(end) if text[at + end..].starts_with(b"\r\n") => at + end + 2,
        Some(end) => at + end + 1,
        None => text.len(),
    }
}

fn positional_names(count: usize, matching: NameMatch) -> Vec<String> {
    let digits = (count - 1).to_string().len();
    let name = |at: usize| match matching {
        NameMatch::Exact => format!("column{at:0digits$}"),
        NameMatch::AnyCase => (at + 1).to_string(),
    };
    (0..count).map(name).collect()
}
