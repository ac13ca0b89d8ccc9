//! A sheet's cells to staged records.

use quick_xml::events::BytesStart;

use super::cell::{Cells, Stored};
use super::part::{Node, Part, attribute};
use super::{damaged, out_of_order, plain, strings, too_wide};
use crate::error::quoted;
use crate::source::settings::{COLUMNS_MAX, RECORD_BYTES_MAX};
use crate::source::stage::record::{Record, Records};
use crate::source::stage::{BLOCK_BYTES, Output, too_long};
use crate::value::CellKind;
use crate::{Error, Result};

const ROWS_MAX: u64 = 1 << 20;

/// A row's number, from 1, and a column's, from 0.
type Position = (u64, usize);

/// The attributes of a cell.
#[derive(Clone, Copy, Default)]
pub(super) struct CellTag {
    /// Without one, the cell follows the one before.
    pub position: Option<Position>,
    pub style: usize,
    pub stored: Stored,
}

struct Sheet<'a> {
    cells: &'a Cells,
    out: &'a mut Output<'a>,
    row_count: u64,
    next: Position,
    last: Option<Position>,
    record: Record,
    records: Records,
    buffer: String,
}

pub(super) fn stage<'a>(mut part: Part, cells: &'a Cells, out: &'a mut Output<'a>) -> Result<()> {
    let (record, records, buffer) = Default::default();
    let mut sheet = Sheet { cells, out, row_count: 0, next: (0, 0), last: None, record, records, buffer };
    let mut is_in_data = false;
    // Rows lie in `worksheet/sheetData`, and cells in rows.
    while !(is_in_data && part.depth < 2) {
        part.line = sheet.next.0.max(1);
        let depth = part.depth;
        let tag = match part.next()? {
            Node::Opening(tag) => tag,
            Node::Other => continue,
            Node::End => return Err(damaged("the sheet has no list of rows")),
        };
        match (tag.local_name().as_ref(), depth) {
            ("sheetData", 1) => is_in_data = true,
            ("row", 2) if is_in_data => {
                let line = parsed(&tag, "r", |text| text.parse::<u32>().ok())?;
                sheet.start_row(line.map_or(sheet.next.0 + 1, u64::from))?;
            }
            ("c", 3) if is_in_data => {
                let mut tag = CellTag::read(&tag)?;
                let text = read_value(&mut part, &mut tag)?;
                sheet.add(tag, &text)?;
                part.shortcut(|xml| sheet.add_plain_cells(xml))?;
            }
            ("c", _) if is_in_data => return Err(damaged("a cell lies outside the rows")),
            _ => {}
        }
    }
    sheet.end_record()?;
    part.finish()?;
    sheet.records.flush(sheet.out)
}

impl CellTag {
    fn read(tag: &BytesStart) -> Result<CellTag> {
        Ok(CellTag {
            position: parsed(tag, "r", |text| position(text.as_bytes()).filter(|it| it.1.is_empty()).map(|it| it.0))?,
            style: parsed(tag, "s", |text| text.parse().ok())?.unwrap_or(0),
            stored: parsed(tag, "t", |text| Stored::named(text.as_bytes()))?.unwrap_or_default(),
        })
    }
}

fn parsed<T>(tag: &BytesStart, name: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
    let value = attribute(tag, name)?.filter(|text| !text.is_empty());
    let invalid = |text: &str| damaged(format_args!("a row or a cell has {name}={}", quoted(text)));
    value.map(|text| parse(text.trim()).ok_or_else(|| invalid(&text))).transpose()
}

/// Reads a position such as `AB12`, and returns the text after it.
#[inline(always)]
pub(super) fn position(text: &[u8]) -> Option<(Position, &[u8])> {
    let (mut column, mut letters) = (0, 0);
    while let Some(letter) = text.get(letters).filter(|letter| letter.is_ascii_alphabetic() && letters < 4) {
        (column, letters) = (column * 26 + usize::from(letter & 0x1f), letters + 1);
    }
    let (line, rest) = plain::number(&text[letters..])?;
    Some(((line as u64, column.checked_sub(1)?), rest))
}

/// The stored text of the cell that was just opened.
fn read_value(part: &mut Part, tag: &mut CellTag) -> Result<String> {
    let (depth, mut text, mut has_value, mut formula) = (part.depth, String::new(), false, None);
    let known = |tag: &BytesStart| Ok(["v", "is", "f"].into_iter().find(|name| *name == tag.local_name().as_ref()));
    while let Some(child) = part.child(depth, known)? {
        let mut stored = String::new();
        match child {
            Some("f") => part.text(formula.insert(String::new()))?,
            Some("v") if text.is_empty() => {
                part.text(&mut stored)?;
                strings::push_unescaped(&mut text, &stored);
                has_value = tag.stored == Stored::Text || !text.trim_ascii().is_empty();
            }
            Some("is") => {
                strings::read_rich_text(part, &mut stored)?;
                (text, tag.stored, has_value) = (stored, Stored::Text, true);
            }
            _ => {}
        }
    }
    // A formula that was never calculated must not pass for a blank, which can mean zero.
    let Some(formula) = formula.filter(|_| !has_value) else { return Ok(text) };
    tag.stored = Stored::Text;
    Ok(format!("={}", if formula.is_empty() { "(shared formula)" } else { &formula }))
}

impl Sheet<'_> {
    fn add_plain_cells<'x>(&mut self, mut xml: &'x [u8]) -> Result<&'x [u8]> {
        loop {
            if let Some((tag, text, rest)) = plain::cell(xml) {
                self.add(tag, text)?;
                xml = rest;
            } else if let Some((line, rest)) = plain::row_break(xml) {
                self.start_row(line)?;
                xml = rest;
            } else {
                return Ok(xml);
            }
        }
    }

    fn start_row(&mut self, line: u64) -> Result<()> {
        (self.row_count, self.next) = (self.row_count + 1, (line, 0));
        if self.row_count > ROWS_MAX {
            return Err(Error::bad_row(format!("the sheet has more rows than the {ROWS_MAX} that Excel allows")));
        }
        Ok(())
    }

    #[inline(always)]
    fn add(&mut self, tag: CellTag, text: &str) -> Result<()> {
        let (line, column) = tag.position.unwrap_or(self.next);
        if self.last >= Some((line, column)) {
            return Err(out_of_order(line));
        }
        if column >= COLUMNS_MAX {
            return Err(too_wide(line));
        }
        if self.last.is_some_and(|(last_line, _)| last_line != line) {
            self.end_record()?;
        }
        (self.last, self.next) = (Some((line, column)), (line, column + 1));
        let cell =
            self.cells.read(text, tag.stored, tag.style, &mut self.buffer).map_err(|error| error.at_line(line))?;
        if self.record.text_bytes() + cell.text.len() > RECORD_BYTES_MAX {
            return Err(too_long("the row", line));
        }
        if cell.kind != CellKind::Null {
            self.record.push(column, cell.kind, cell.text.as_bytes());
        }
        Ok(())
    }

    fn end_record(&mut self) -> Result<()> {
        let Some((line, _)) = self.last.filter(|_| !self.record.is_empty()) else { return Ok(()) };
        let start = self.records.len();
        self.record.write(line, &[], &mut self.records).map_err(|_| out_of_order(line))?;
        if self.records.len() - start > RECORD_BYTES_MAX {
            return Err(too_long("the row", line));
        }
        if self.records.len() >= BLOCK_BYTES { self.records.flush(self.out) } else { Ok(()) }
    }
}
