//! Writes a JSON object or a sheet's row as a CSV record, whose first cell is its [`Origin`](super::Origin).

use std::ops::Range;

use super::Output;
use super::origin::letter;
use crate::short::{Append, Pen, push_integer};
use crate::value::CellKind;

/// A copy of this fixed length is a few instructions, where any other is a call.
pub(super) const COPY_BYTES: usize = 64;
const LEAD_CELLS_MAX: usize = 128;

/// Staged records that are not written yet.
#[derive(Default)]
pub(super) struct Records(Vec<u8>);

impl Records {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    pub(super) fn flush(&mut self, out: &mut Output) -> crate::Result<()> {
        super::write(out, &self.0).map(|()| self.clear())
    }
}

/// Collects a record's cells, in any order, and writes it. Most stay in the source's text until then.
#[derive(Clone, Default)]
pub(super) struct Record {
    lead: Box<Lead>,
    /// By column. Those of the lead are absent.
    cells: Vec<Placed>,
    /// The columns up to the last that has a cell.
    width: usize,
    text_bytes: usize,
    /// The cells that had to be rewritten.
    own_text: Vec<u8>,
    repeated: Option<usize>,
}

/// The first cells of a record, if they come in order and are short. They are copied end to end as they come.
#[derive(Clone)]
struct Lead {
    /// A comma before each cell.
    text: [u8; LEAD_CELLS_MAX * (1 + COPY_BYTES)],
    letters: [u8; LEAD_CELLS_MAX],
    bytes: usize,
    width: usize,
    /// The cells up to the last that is not text.
    typed_width: usize,
}

impl Lead {
    #[inline(always)]
    fn clear(&mut self) {
        (self.bytes, self.width, self.typed_width) = (0, 0, 0);
    }
}

impl Default for Lead {
    fn default() -> Lead {
        Lead { text: [0; _], letters: [0; _], bytes: 0, width: 0, typed_width: 0 }
    }
}

#[derive(Clone, Copy)]
struct Placed {
    start: u32,
    bytes: u32,
    letter: u8,
    text: Whose,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Whose {
    Absent,
    Source,
    Own,
}

const ABSENT: Placed = Placed { start: 0, bytes: 0, letter: letter(CellKind::Null), text: Whose::Absent };

/// A column that was given two cells.
pub(super) struct Repeated(pub usize);

impl Record {
    /// Starts an empty record with the cells that `cell_of` gives for each column in turn: a kind, and a length of text
    /// that is fit to stand in a record as it is. Returns how many there were.
    #[inline(always)]
    pub(super) fn lead<'t>(
        &mut self,
        mut cell_of: impl FnMut(usize) -> Option<(CellKind, &'t [u8; COPY_BYTES], usize)>,
    ) -> usize {
        let (lead, mut bytes, mut width, mut typed_width) = (&mut *self.lead, 0, 0, 0);
        while width < LEAD_CELLS_MAX
            && let Some((kind, text, len)) = cell_of(width)
        {
            let (comma, room) = lead.text[bytes..][..=COPY_BYTES].split_at_mut(1);
            (comma[0], lead.letters[width]) = (b',', letter(kind));
            room.copy_from_slice(text);
            (bytes, width) = (bytes + 1 + len, width + 1);
            typed_width = if kind == CellKind::Text { typed_width } else { width };
        }
        (lead.bytes, lead.width, lead.typed_width) = (bytes, width, typed_width);
        width
    }

    /// Drops the cells of a record that will not be written.
    pub(super) fn clear(&mut self) {
        self.lead.clear();
        self.cells[..self.width].fill(ABSENT);
        self.own_text.clear();
        (self.width, self.text_bytes, self.repeated) = (0, 0, None);
    }

    /// Not counting the lead.
    pub(super) fn text_bytes(&self) -> usize {
        self.text_bytes
    }

    pub(super) fn is_empty(&self) -> bool {
        self.width == 0
    }

    /// Adds a copy of `text`, in quotes if it needs them.
    #[inline]
    pub(super) fn push(&mut self, column: usize, kind: CellKind, text: &[u8]) {
        let start = self.own_text.len();
        // Without an early exit, the test is done on many bytes at once.
        if text.iter().fold(false, |found, byte| found | matches!(byte, b',' | b'"' | b'\r' | b'\n')) {
            self.own_text.resize(start + 2 * text.len() + 2, b'"');
            let (quoted, mut end) = (&mut self.own_text[start..], 1);
            for &byte in text {
                quoted[end] = byte;
                end += 1 + usize::from(byte == b'"');
            }
            self.own_text.truncate(start + end + 1);
        } else {
            self.own_text.append_short(text);
        }
        self.place(column, kind, Whose::Own, start..self.own_text.len());
    }

    /// Adds a piece of the source that is fit to stand in a record as it is.
    #[inline(always)]
    pub(super) fn refer(&mut self, column: usize, kind: CellKind, piece: Range<usize>) {
        self.place(column, kind, Whose::Source, piece);
    }

    #[inline(always)]
    fn place(&mut self, column: usize, kind: CellKind, text: Whose, Range { start, end }: Range<usize>) {
        if column >= self.cells.len() {
            self.cells.resize(column + 1, ABSENT);
        }
        let cell = &mut self.cells[column];
        if cell.text != Whose::Absent || column < self.lead.width {
            self.repeated.get_or_insert(column);
        }
        *cell = Placed { start: start as u32, bytes: (end - start) as u32, letter: letter(kind), text };
        self.width = self.width.max(column + 1);
        self.text_bytes += end - start;
    }

    /// Moves the record to `records`, under its `line`. Columns that were skipped are null.
    #[inline(always)]
    pub(super) fn write(&mut self, line: u64, source: &[u8], records: &mut Records) -> Result<(), Repeated> {
        if let Some(column) = self.repeated {
            return Err(Repeated(column));
        }
        let (lead, out) = (&mut *self.lead, &mut Pen::new(&mut records.0));
        let cells = self.cells.get_mut(lead.width..self.width).unwrap_or_default();
        push_integer(out, line);
        let last_typed = cells.iter().rposition(|cell| cell.letter != letter(CellKind::Text));
        if last_typed.is_some() || lead.typed_width > 0 {
            out.append_array(*b" ");
            let letters = if last_typed.is_some() { lead.width } else { lead.typed_width };
            append_start_of(out, &lead.letters, letters);
            cells[..last_typed.map_or(0, |last| last + 1)].iter().for_each(|cell| out.append_array([cell.letter]));
        }
        append_start_of(out, &lead.text, lead.bytes);
        lead.clear();
        for cell in cells {
            let Placed { start, bytes, text, .. } = std::mem::replace(cell, ABSENT);
            let (text, bytes) = (if text == Whose::Own { &self.own_text } else { source }, bytes as usize);
            out.append_array(*b",");
            append_start_of(out, &text[start as usize..], bytes);
        }
        out.append_array(*b"\n");
        self.own_text.clear();
        (self.width, self.text_bytes) = (0, 0);
        Ok(())
    }
}

#[inline(always)]
fn append_start_of(out: &mut Pen, text: &[u8], bytes: usize) {
    match text.first_chunk::<COPY_BYTES>() {
        Some(chunk) if bytes <= COPY_BYTES => out.append_start(*chunk, bytes),
        _ => out.append_short(&text[..bytes]),
    }
}
