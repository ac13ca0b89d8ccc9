//! Tells most rows from blank rows, repeated headers and footers by their first two bytes.

use std::hint::select_unpredictable;

use super::open::File;
use super::split::{Form, Span, Text};
use crate::simd;
use crate::value::{BATCH_ROWS, Cell};

#[derive(Clone, Copy)]
pub(super) struct Sieve {
    delimiter: u8,
    /// How the header and the footer begin: a mask of the first byte or two, and those bytes.
    suspect_starts: [(u32, u32); 2],
    /// Whether the header's first cell is not empty.
    is_named: bool,
    is_typed: bool,
}

impl Sieve {
    pub fn new(file: &File, footer_starts: Option<&str>) -> Sieve {
        let first_name = file.header.names.first().map(String::as_str);
        let suspect_starts = [first_name, footer_starts].map(|start| match *start.unwrap_or("").as_bytes() {
            // A zero byte is suspect anyway.
            [] => (0xff, 0),
            [first] => (0xff, first.into()),
            [first, second, ..] => (0xffff, u16::from_le_bytes([first, second]).into()),
        });
        let is_named = first_name.is_some_and(|name| !matches!(name, "" | "column0"));
        Sieve { delimiter: file.header.delimiter, suspect_starts, is_named, is_typed: file.input.is_typed() }
    }

    /// The positions of the records that may be something else than data.
    #[inline(never)]
    pub fn doubts(self, text: Text, spans: &[Span]) -> Vec<usize> {
        let mut doubts = Vec::new();
        let may_be_misread = self.is_typed || text.has_decoded_records();
        for (number, spans) in spans.chunks(BATCH_ROWS).enumerate() {
            let words = text.first_words(spans, self.is_typed);
            let mut are_sure = simd::vectorized(
                #[inline(always)]
                || {
                    let mut are_sure = [false; BATCH_ROWS];
                    are_sure
                        .iter_mut()
                        .zip(&words)
                        .for_each(|(is_sure, &word)| *is_sure = self.starts_data(word as u32));
                    are_sure
                },
            );
            let are_sure = &mut are_sure[..spans.len()];
            if may_be_misread {
                for (is_sure, span) in are_sure.iter_mut().zip(spans) {
                    *is_sure &= (span.form != Form::Decoded) & (span.cells > u32::from(self.is_typed));
                }
            }
            if !simd::all(&*are_sure, |&is_sure| is_sure) {
                doubts.extend((0..spans.len()).filter(|&at| !are_sure[at]).map(|at| number * BATCH_ROWS + at));
            }
        }
        doubts
    }

    #[inline(always)]
    fn starts_data(&self, bytes: u32) -> bool {
        // After an empty first cell, the second one tells.
        let bytes = select_unpredictable(self.is_named & (bytes as u8 == self.delimiter), bytes >> 8, bytes);
        let bytes = select_unpredictable(bytes as u8 == b'"', bytes >> 8, bytes);
        let (first, [(header_mask, header), (footer_mask, footer)]) = (bytes as u8, self.suspect_starts);
        let may_be_blank = !Cell::is_visible(first) | (first == b'=') | (first == b'"') | (first == self.delimiter);
        !may_be_blank & (bytes & header_mask != header) & (bytes & footer_mask != footer)
    }
}
