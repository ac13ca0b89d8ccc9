//! One record of a source: where it is, and its cells.

use bumpalo::Bump;

use super::header::{BOM, Surplus};
use super::open::File;
use super::row_id::RowId;
use super::settings::COLUMNS_MAX;
use super::split::{Fields, Form};
use super::stage::Origin;
use crate::error::{Error, Result, quoted};
use crate::value::{Cell, CellKind};

/// A record this close to the end of its file may be a total or a disclaimer.
const NEAR_END_BYTES: u64 = 2 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Data,
    /// The row that `footer_starts` found. It may have found only the start of a word, as in `TotalEnergies`.
    FooterStart {
        is_inside_word: bool,
    },
    /// A row after that one.
    Footer,
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// Means nothing for a footer.
    pub id: RowId,
    /// The data row, from 1.
    pub row: u64,
    /// The physical line, from 1.
    pub line: u64,
    pub role: Role,
    /// The record as the mapped file has it, without its line end.
    pub text: &'a str,
    pub(super) file: &'a File,
    pub(super) fields: Fields<'a>,
    pub(super) origin: Option<Origin<'a>>,
}

impl<'a> Record<'a> {
    #[inline(always)]
    pub(super) fn new(file: &'a File, fields: Fields<'a>, text: &'a str, id: RowId, row: u64, line: u64) -> Self {
        let mut record = Record { id, row, line, role: Role::Data, text, file, fields, origin: None };
        if file.input.is_typed() {
            let origin = Origin::decode(fields.get(0).as_bytes());
            (record.line, record.fields, record.origin) = (origin.line, fields.rest(), Some(origin));
        }
        record
    }

    #[inline]
    pub fn path(&self) -> &'a str {
        &self.file.shown_path
    }

    /// The record's text, without the cell that staging put before it.
    pub fn original_text(&self) -> &'a str {
        if self.origin.is_some() { self.text.split_once(',').map_or("", |(_, cells)| cells) } else { self.text }
    }

    /// The cell of the source's column at `column`; null if this record has none.
    #[inline(always)]
    pub fn cell(&self, column: usize, scratch: &'a Bump) -> Cell<'a> {
        let at = self.file.positions[column] as usize;
        if at >= self.fields.len() {
            return Cell::NULL;
        }
        let text = if self.fields.form == Form::Plain { self.fields.get(at) } else { self.unescaped(at, scratch) };
        Cell { text, kind: self.origin.map_or(CellKind::Text, |origin| origin.kind(at)) }
    }

    /// `width` cells, of which those at `wanted` are filled in.
    #[inline(always)]
    pub fn cells(&self, wanted: &[usize], width: usize, scratch: &'a Bump) -> &'a mut [Cell<'a>] {
        let cells = scratch.alloc_slice_fill_copy(width, Cell::NULL);
        wanted.iter().for_each(|&column| cells[column] = self.cell(column, scratch));
        cells
    }

    fn unescaped(&self, at: usize, scratch: &'a Bump) -> &'a str {
        let text = self.fields.get(at);
        if self.fields.form == Form::Decoded || !text.contains('"') {
            // In a quoted cell, a space and more quotes are text, whatever the rest of the record is like.
            let is_literal = self.fields.form == Form::Decoded && text.starts_with(' ') && self.fields.was_quoted(at);
            return if is_literal { text } else { unwrap_text_cell(text) };
        }
        let copy = scratch.alloc_slice_fill_copy(text.len(), 0);
        let mut len = 0;
        for piece in text.split_inclusive("\"\"") {
            let piece = piece.strip_suffix('"').unwrap_or(piece);
            copy[len..len + piece.len()].copy_from_slice(piece.as_bytes());
            len += piece.len();
        }
        let copy: &'a [u8] = copy;
        let text = std::str::from_utf8(&copy[..len]).expect("only quotes were dropped");
        if text.starts_with('=') { unwrap_text_cell(text) } else { text }
    }

    /// Fails if the record does not have the header's number of cells.
    #[inline(always)]
    pub fn check_width(&self) -> Result<()> {
        if self.fields.len() == self.file.usual_width() { Ok(()) } else { self.check_odd_width() }
    }

    fn check_odd_width(&self) -> Result<()> {
        let (header, cells) = (&self.file.header, self.fields.len());
        let width = header.names.len();
        let is_surplus_empty = (width..cells).all(|at| self.fields.get(at).trim().is_empty());
        let wrong = |cells: usize| {
            let measure = if header.is_in_file { "the header" } else { "the first row" };
            Error::bad_row(format!("the row has {cells} fields, but {measure} has {width}"))
        };
        let quote_it = format!("put quotes around any cell that holds {:?}", char::from(header.delimiter));
        match header.surplus {
            _ if self.origin.is_some() && is_surplus_empty => Ok(()),
            // A note beside a sheet's table shifts no cell.
            _ if self.origin.is_some() && header.is_in_file => Ok(()),
            Surplus::UpTo { cells: most } if (width..=most).contains(&cells) && is_surplus_empty => Ok(()),
            Surplus::AsFirstRow { cells: first, .. } if cells == first && is_surplus_empty => Ok(()),
            // Then it is the first row that is odd, and it has been read already, so no row can be set aside for it.
            Surplus::AsFirstRow { cells: first, line } if cells == width => {
                Err(wrong(first).at_line(line).with_help(quote_it))
            }
            _ if cells > width => Err(wrong(cells).within(quoted(self.text)).with_help(quote_it)),
            _ => Err(self.advise_footer(wrong(cells).within(quoted(self.text)).with_help("complete the row"))),
        }
    }

    /// Adds the setting that would help if the record is no transaction but a footer.
    #[cold]
    pub fn advise_footer(&self, error: Error) -> Error {
        let end = self.file.base + self.file.input.mapping.bytes().len() as u64;
        let first = self.first_text();
        if end - self.id.offset() > NEAR_END_BYTES || first.starts_with(|first: char| first.is_ascii_digit()) {
            return error;
        }
        let start: String = first.chars().take(24).take_while(|letter| !letter.is_ascii_digit()).collect();
        let mut advice = format!("if the data ends above this row, set `footer_starts: {}`", quoted(start.trim()));
        if self.row == 1 {
            advice =
                format!("if this is a second line of headings or units, leave it out with `row_filters`; {advice}");
        }
        let help = error.help().map_or_else(|| advice.clone(), |help| format!("{advice}; else {help}"));
        error.with_help(help)
    }

    /// Names this record's file and line in `error`.
    #[cold]
    pub fn locate(&self, error: Error) -> Error {
        error.in_file(&self.file.input.path).at_line(self.line)
    }

    /// The first cell that is not blank, trimmed. Empty if all are.
    pub(super) fn first_text(&self) -> &'a str {
        let mut cells = (0..self.fields.len()).map(|at| self.fields.get(at).trim_start_matches(BOM).trim());
        cells.find(|cell| !cell.is_empty()).unwrap_or("")
    }

    /// The role of a record whose first text begins with `footer_starts`.
    #[cold]
    pub(super) fn footer_start(&self, footer_starts: &str) -> Role {
        let goes_on = self.first_text()[footer_starts.len()..].starts_with(char::is_alphanumeric);
        Role::FooterStart { is_inside_word: goes_on && footer_starts.ends_with(char::is_alphanumeric) }
    }

    pub(super) fn repeats_header(&self) -> bool {
        let (names, fields) = (&self.file.header.names, &self.fields);
        let repeats = |(at, name): (usize, &String)| {
            let cell = fields.unescaped(at);
            let cell = unwrap_text_cell(&cell).trim_start_matches(BOM).trim();
            cell == name || cell.is_empty() && *name == format!("column{at}")
        };
        // A lone cell that equals its heading is as likely a value.
        self.file.header.is_in_file
            && (2..=fields.len()).contains(&names.len())
            && names.iter().enumerate().all(repeats)
    }
}

impl File {
    /// The cells that the splitter finds in a record that has one for each heading.
    #[inline(always)]
    pub(super) fn record_width(&self) -> usize {
        self.input.origin_cells() + self.header.names.len()
    }

    /// The number of cells that is right whatever they hold. No record has it if the surplus must be looked at.
    #[inline(always)]
    pub(super) fn usual_width(&self) -> usize {
        if matches!(self.header.surplus, Surplus::AsFirstRow { .. }) {
            COLUMNS_MAX + 2
        } else {
            self.header.names.len()
        }
    }
}

/// Takes off what marks a cell as text: a spreadsheet's `="…"`, or quotes that a space kept from being read as such.
pub(super) fn unwrap_text_cell(cell: &str) -> &str {
    let marked = cell.strip_prefix('=').or_else(|| cell.starts_with(' ').then(|| cell.trim()));
    let inside = marked.and_then(|marked| marked.strip_circumfix('"', '"'));
    inside.filter(|inside| !inside.contains('"')).unwrap_or(cell)
}
