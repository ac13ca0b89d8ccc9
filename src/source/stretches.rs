//! Adjacent cells of a batch as one run of bytes, with a chosen byte after each cell.
//!
//! Where a record has no quotes, that is its own text with other separators, so a whole batch is made in one loop.

use std::ops::Range;

use bumpalo::Bump;

use super::batch::Batch;
use crate::short::Append;
use crate::simd;
use crate::value::BATCH_ROWS;

pub struct Stretches<'b, 'a> {
    batch: &'b Batch<'a>,
    end: u8,
    /// The batch's text from the position `start` on, with `end` for each delimiter and line end.
    text: &'a [u8],
    start: usize,
    /// The records for which that text will not do.
    is_odd: [bool; BATCH_ROWS],
}

impl<'a> Batch<'a> {
    pub fn stretches(&self, end: u8, scratch: &'a Bump) -> Stretches<'_, 'a> {
        let (spans, delimiter) = (self.spans, self.file.header.delimiter);
        let mut stretches = Stretches { batch: self, end, text: &[], start: 0, is_odd: [true; BATCH_ROWS] };
        let Some((first, last)) = spans.first().zip(spans.last()).filter(|_| self.file.is_in_order) else {
            return stretches;
        };
        let (raw, width) = (self.text.bytes(), self.file.record_width());
        for (span, is_odd) in spans.iter().zip(&mut stretches.is_odd) {
            let has_quotes = || memchr::memchr(b'"', self.text.line(span).as_bytes()).is_some();
            *is_odd = !span.is_plain_for(width) || self.text.has_quotes && has_quotes();
        }
        if stretches.is_odd.contains(&false) {
            stretches.start = first.start as usize;
            let raw = &raw[stretches.start..raw.len().min(last.end as usize + 1)];
            let copy = scratch.alloc_slice_copy(raw);
            simd::vectorized(
                #[inline(always)]
                || separate(copy, delimiter, end),
            );
            stretches.text = copy;
        }
        stretches
    }
}

#[inline(always)]
fn separate(text: &mut [u8], delimiter: u8, end: u8) {
    for byte in text {
        *byte = if (*byte == delimiter) | (*byte == b'\r') | (*byte == b'\n') { end } else { *byte };
    }
}

impl<'a> Stretches<'_, 'a> {
    /// The `columns` of one record, if they need no copying.
    #[inline(always)]
    pub fn get(&self, at: usize, columns: &Range<usize>) -> Option<&'a [u8]> {
        let Batch { file, text, spans, .. } = self.batch;
        if self.is_odd[at] || columns.end > file.header.names.len() {
            return None;
        }
        let first = file.input.origin_cells();
        let cells = text.range_of(&spans[at], first + columns.start..first + columns.end);
        // The last record of a file may lack its line end.
        self.text.get(cells.start - self.start..cells.end + 1 - self.start)
    }

    #[inline(always)]
    pub fn push(&self, at: usize, columns: &Range<usize>, out: &mut Vec<u8>, scratch: &'a Bump) {
        match self.get(at, columns) {
            Some(bytes) => out.append_short(bytes),
            None => self.push_cell_by_cell(at, columns, out, scratch),
        }
    }

    #[inline(never)]
    fn push_cell_by_cell(&self, at: usize, columns: &Range<usize>, out: &mut Vec<u8>, scratch: &'a Bump) {
        let record = self.batch.record(at);
        for column in columns.clone() {
            out.append_short(record.cell(column, scratch).text.as_bytes());
            out.push(self.end);
        }
    }
}
