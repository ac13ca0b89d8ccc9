//! The staged form of a JSON object or a sheet's row: a CSV record whose first cell says where it came from.
//!
//! That cell is the line, then, if any cell is not text, a space and a letter for each cell up to the last such one.
//! `12 tn0,abc,1.50,,xyz` is line 12: a text, a number, a null and another text.

use std::ops::Range;

use super::Output;
use crate::short::{Append, Pen, push_integer};
use crate::value::CellKind;

/// What the first cell of a staged record says about the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin<'a> {
    /// The sheet's row number, or the physical line on which the JSON object starts.
    pub line: u64,
    kinds: Kinds<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds<'a>(&'a [u8]);

impl<'a> Origin<'a> {
    /// Reads the first cell of a staged record.
    #[inline]
    pub fn decode(cell: &'a [u8]) -> Origin<'a> {
        let digits = cell.iter().take_while(|&&byte| byte != b' ');
        let line = digits.fold(0u64, |line, byte| line.wrapping_mul(10).wrapping_add(u64::from(byte & 0xf)));
        Origin { line, kinds: Origin::decode_kinds(cell) }
    }

    /// The same, less the line.
    #[inline(always)]
    pub fn decode_kinds(cell: &'a [u8]) -> Kinds<'a> {
        Kinds(cell.iter().rposition(|&byte| byte == b' ').map_or(&[], |space| &cell[space + 1..]))
    }

    #[inline]
    pub fn kind(&self, column: usize) -> CellKind {
        self.kinds.of(column)
    }
}

impl Kinds<'_> {
    /// As `==`, without a call for so few bytes.
    #[inline(always)]
    pub fn is_like(self, other: Kinds) -> bool {
        self.0.len() == other.0.len() && self.0.iter().zip(other.0).all(|(own, other)| own == other)
    }

    /// The kind of a cell that the record holds, counting from 0 after the origin.
    #[inline(always)]
    pub fn of(self, column: usize) -> CellKind {
        match self.0.get(column) {
            Some(b'0') => CellKind::Null,
            Some(b'n') => CellKind::Number,
            Some(b'b') => CellKind::Boolean,
            Some(b'd') => CellKind::Date,
            _ => CellKind::Text,
        }
    }
}

const fn letter(kind: CellKind) -> u8 {
    match kind {
        CellKind::Text => b't',
        CellKind::Null => b'0',
        CellKind::Number => b'n',
        CellKind::Boolean => b'b',
        CellKind::Date => b'd',
    }
}

/// A copy of this fixed length is two instructions, where any other is a call.
const COPY_BYTES: usize = 32;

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
    /// By column.
    cells: Vec<Placed>,
    /// The columns up to the last that has a cell.
    width: usize,
    text_bytes: usize,
    /// The cells that had to be rewritten.
    own_text: Vec<u8>,
    repeated: Option<usize>,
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
    /// Drops the cells of a record that will not be written.
    pub(super) fn clear(&mut self) {
        self.cells[..self.width].fill(ABSENT);
        self.own_text.clear();
        (self.width, self.text_bytes, self.repeated) = (0, 0, None);
    }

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
        if cell.text != Whose::Absent {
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
        let cells = &mut self.cells[..self.width];
        let out = &mut Pen::new(&mut records.0);
        push_integer(out, line);
        if let Some(last) = cells.iter().rposition(|cell| cell.letter != letter(CellKind::Text)) {
            out.append_array(*b" ");
            cells[..=last].iter().for_each(|cell| out.append_array([cell.letter]));
        }
        for cell in cells {
            let Placed { start, bytes, text, .. } = std::mem::replace(cell, ABSENT);
            let (text, bytes) = (if text == Whose::Own { &self.own_text } else { source }, bytes as usize);
            let from = &text[start as usize..];
            out.append_array(*b",");
            match from.first_chunk::<COPY_BYTES>() {
                Some(chunk) if bytes <= COPY_BYTES => out.append_start(*chunk, bytes),
                _ => out.append_short(&from[..bytes]),
            }
        }
        out.append_array(*b"\n");
        self.own_text.clear();
        (self.width, self.text_bytes) = (0, 0);
        Ok(())
    }
}
