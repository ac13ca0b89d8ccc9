//! The staged form of a JSON object or a sheet's row: a CSV record whose first cell says where it came from.
//!
//! That cell is the line, then, if any cell is not text, a space and a letter for each cell up to the last such one.
//! `12 tn0,abc,1.50,,xyz` is line 12: a text, a number, a null and another text.

use std::ops::Range;

use crate::value::CellKind;

/// What the first cell of a staged record says about the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin<'a> {
    /// The sheet's row number, or the physical line on which the JSON object starts.
    pub line: u64,
    letters: &'a [u8],
}

impl<'a> Origin<'a> {
    /// Reads the first cell of a staged record.
    #[inline]
    pub fn decode(cell: &'a [u8]) -> Origin<'a> {
        let mut line = 0u64;
        for (at, &byte) in cell.iter().enumerate() {
            if byte == b' ' {
                return Origin { line, letters: &cell[at + 1..] };
            }
            line = line.wrapping_mul(10).wrapping_add(u64::from(byte & 0xf));
        }
        Origin { line, letters: &[] }
    }

    /// The kind of a cell that the record holds, counting from 0 after the origin.
    #[inline]
    pub fn kind(&self, column: usize) -> CellKind {
        match self.letters.get(column) {
            Some(b'0') => CellKind::Null,
            Some(b'n') => CellKind::Number,
            Some(b'b') => CellKind::Boolean,
            Some(b'd') => CellKind::Date,
            _ => CellKind::Text,
        }
    }
}

fn letter(kind: CellKind) -> u8 {
    match kind {
        CellKind::Text => b't',
        CellKind::Null => b'0',
        CellKind::Number => b'n',
        CellKind::Boolean => b'b',
        CellKind::Date => b'd',
    }
}

/// Collects a record's cells, in any order, and writes it.
#[derive(Clone, Default)]
pub(super) struct Record {
    /// Each cell after its comma, in the order they came.
    text: Vec<u8>,
    cells: Vec<Placed>,
    /// Whether a column was skipped, or came out of turn.
    is_irregular: bool,
}

#[derive(Clone)]
struct Placed {
    column: usize,
    kind: CellKind,
    text: Range<usize>,
}

/// A column that was given two cells.
pub(super) struct Repeated(pub usize);

impl Record {
    pub(super) fn clear(&mut self) {
        self.text.clear();
        self.cells.clear();
        self.is_irregular = false;
    }

    pub(super) fn text_bytes(&self) -> usize {
        self.text.len()
    }

    pub(super) fn cell_count(&self) -> usize {
        self.cells.len()
    }

    pub(super) fn push(&mut self, column: usize, kind: CellKind, text: &[u8]) {
        if !text.iter().any(|byte| matches!(byte, b',' | b'"' | b'\r' | b'\n')) {
            return self.push_bare(column, kind, text, text.len());
        }
        let start = self.text.len();
        self.text.extend_from_slice(b",\"");
        for piece in text.split_inclusive(|&byte| byte == b'"') {
            self.text.extend_from_slice(piece);
            if piece.ends_with(b"\"") {
                self.text.push(b'"');
            }
        }
        self.text.push(b'"');
        self.place(column, kind, start);
    }

    /// Adds the first `bytes` of `source`, which are fit to stand in a record as they are.
    #[inline(always)]
    pub(super) fn push_bare(&mut self, column: usize, kind: CellKind, source: &[u8], bytes: usize) {
        let start = self.text.len();
        self.text.push(b',');
        match source.first_chunk::<32>() {
            // A copy of fixed length is two instructions, where any other is a call.
            Some(chunk) if bytes <= chunk.len() => {
                self.text.extend_from_slice(chunk);
                self.text.truncate(start + 1 + bytes);
            }
            _ => self.text.extend_from_slice(&source[..bytes]),
        }
        self.place(column, kind, start);
    }

    #[inline(always)]
    fn place(&mut self, column: usize, kind: CellKind, start: usize) {
        self.is_irregular |= column != self.cells.len();
        self.cells.push(Placed { column, kind, text: start..self.text.len() });
    }

    /// Appends the record to `out`. Columns that were skipped are null.
    #[inline]
    pub(super) fn write(&mut self, line: u64, out: &mut Vec<u8>) -> Result<(), Repeated> {
        out.extend_from_slice(itoa::Buffer::new().format(line).as_bytes());
        if self.is_irregular {
            return self.write_irregular(out);
        }
        if let Some(last) = self.cells.iter().rposition(|cell| cell.kind != CellKind::Text) {
            out.push(b' ');
            out.extend(self.cells[..=last].iter().map(|cell| letter(cell.kind)));
        }
        out.extend_from_slice(&self.text);
        out.push(b'\n');
        Ok(())
    }

    fn write_irregular(&mut self, out: &mut Vec<u8>) -> Result<(), Repeated> {
        self.cells.sort_unstable_by_key(|cell| cell.column);
        if let Some(pair) = self.cells.windows(2).find(|pair| pair[0].column == pair[1].column) {
            return Err(Repeated(pair[0].column));
        }
        out.push(b' ');
        let letters_start = out.len();
        for cell in &self.cells {
            out.resize(letters_start + cell.column, letter(CellKind::Null));
            out.push(letter(cell.kind));
        }
        while out.pop_if(|last| *last == letter(CellKind::Text) || *last == b' ').is_some() {}
        let mut next_column = 0;
        for cell in &self.cells {
            out.resize(out.len() + cell.column - next_column, b',');
            out.extend_from_slice(&self.text[cell.text.clone()]);
            next_column = cell.column + 1;
        }
        out.push(b'\n');
        Ok(())
    }
}
