//! Splits CSV text into records and cells, exactly as csv-core would.
//!
//! Regular text goes 64 bytes at a time through bitmasks (`regular`). A record with a quote in an odd place is
//! handed to csv-core (`irregular`), and the bitmasks take over again behind it. CR and LF each end a record, so
//! the LF of a CRLF ends an empty one, which is dropped.

mod column;
mod irregular;
mod masks;
mod records;
mod regular;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use regular::copy_regular;

use crate::error::Error;
use crate::short;
use crate::simd;
use crate::value::BATCH_ROWS;

/// How the cells of a record are to be taken from its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A cell is its text, less the quotes around it.
    Plain,
    /// Some cell also holds a doubled quote.
    Escaped,
    /// csv-core has copied the cells out.
    Decoded,
}

/// One record. Positions count from the start of the split.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: u32,
    /// The position of its line end.
    pub end: u32,
    /// Line breaks before it.
    pub lines_before: u32,
    first_bound: u32,
    pub cells: u32,
    pub form: Form,
    /// The [bit](Span::bit_of) of each cell that holds a doubled quote.
    escaped_cells: u16,
}

impl Span {
    /// Cells that are far apart share one.
    #[inline(always)]
    fn bit_of(cell: usize) -> u16 {
        1 << (cell % 16)
    }

    /// Whether its first `width` cells are there, and can be cut straight from the text.
    #[inline(always)]
    pub fn is_plain_for(&self, width: usize) -> bool {
        (self.form == Form::Plain) & (self.cells as usize >= width)
    }
}

/// Text that cannot be split. It ends the split.
#[derive(Debug)]
pub struct Fault {
    pub lines_before: u32,
    pub error: Error,
}

/// A splitter and its last result. The buffers are reused.
#[derive(Default)]
pub struct Split {
    pub spans: Vec<Span>,
    /// Where the split began in the text, and where the next one must begin.
    pub range: Range<usize>,
    /// Line breaks within `range`.
    pub lines: u32,
    pub empty_lines: u32,
    pub fault: Option<Fault>,
    /// The position before each record's first cell, then the one after each cell. Longer than `bounds_len`.
    bounds: Vec<u32>,
    bounds_len: usize,
    /// While regular text is split: a bit for each byte that ends a record, and where cells hold a line break or a quote.
    record_ends: Vec<u64>,
    marks: Vec<u32>,
    masks: Box<masks::Masks>,
    has_quotes: bool,
    decoded: Vec<u8>,
    reader: Option<(u8, Box<csv_core::Reader>)>,
}

/// The text of a split, known to be UTF-8.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    raw: &'a str,
    decoded: &'a str,
    bounds: &'a [u32],
    /// Whether any regular cell is in quotes.
    pub has_quotes: bool,
}

/// The cells of one record, still in their quotes unless the form is [`Form::Decoded`].
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    text: &'a str,
    bounds: &'a [u32],
    pub form: Form,
}

impl Split {
    /// Splits the records that begin from `start`, which must be where one begins, to before `stop`.
    #[inline]
    pub fn run(&mut self, text: &[u8], delimiter: u8, start: usize, stop: usize) {
        assert!(delimiter.is_ascii());
        self.spans.clear();
        self.decoded.clear();
        self.has_quotes = false;
        (self.range, self.lines, self.empty_lines, self.bounds_len, self.fault) = (start..start, 0, 0, 0, None);
        let stop = stop.min(text.len());
        while self.range.end < stop && self.fault.is_none() {
            self.split_regular(text, delimiter, stop);
            if self.range.end < stop {
                self.fault = self.split_irregular(text, delimiter).err();
            }
        }
    }

    /// The length of the record at `start`, without its line end. `None` if none begins there.
    #[cold]
    pub fn measure(&mut self, text: &[u8], delimiter: u8, start: usize) -> Option<usize> {
        self.run(text, delimiter, start, start + 1);
        self.spans.first().map(|span| span.end as usize)
    }

    /// Checks that the text is UTF-8. If it is not, the records from the faulty one on give way to a fault.
    #[inline]
    pub fn check_text<'t>(&mut self, text: &'t [u8]) -> &'t str {
        let raw = &text[self.range.clone()];
        short::text(raw).unwrap_or_else(|| self.cut_at_invalid_text(text))
    }

    /// `raw` is what [`Split::check_text`] returned.
    #[inline]
    pub fn text<'a>(&'a self, raw: &'a str) -> Text<'a> {
        // Dropping quotes keeps UTF-8 whole, so only records that were cut off above can be invalid here.
        let decoded = if self.decoded.is_empty() { "" } else { valid_prefix(&self.decoded) };
        Text { raw, decoded, bounds: &self.bounds, has_quotes: self.has_quotes }
    }

    #[cold]
    fn cut_at_invalid_text<'t>(&mut self, text: &'t [u8]) -> &'t str {
        let raw = &text[self.range.clone()];
        let starts_inside_crlf = text[..self.range.start].ends_with(b"\r") && raw.starts_with(b"\n");
        let valid = valid_prefix(raw);
        self.spans.retain(|span| (span.end as usize) < valid.len());
        let error = Error::bad_row(format!("the byte 0x{:02X} is not UTF-8 text", raw[valid.len()]))
            .with_help("name the file's encoding, such as `encoding: windows-1252`");
        let lines_before = count_lines(valid.as_bytes()) - u32::from(starts_inside_crlf);
        self.fault = Some(Fault { lines_before, error });
        valid
    }

    fn push_bound(&mut self, position: u32) {
        with_room(&mut self.bounds, self.bounds_len + 1)[self.bounds_len] = position;
        self.bounds_len += 1;
    }
}

/// The list, at least `len` long.
#[inline(always)]
fn with_room(list: &mut Vec<u32>, len: usize) -> &mut [u32] {
    if list.len() < len {
        list.resize(len.max(list.len() * 3 / 2), 0);
    }
    list
}

impl<'a> Text<'a> {
    #[inline(always)]
    pub fn fields(&self, span: &Span) -> Fields<'a> {
        let text = if span.form == Form::Decoded { self.decoded } else { self.raw };
        Fields { text, bounds: &self.bounds[span.first_bound as usize..][..=span.cells as usize], form: span.form }
    }

    pub fn has_decoded_records(&self) -> bool {
        !self.decoded.is_empty()
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.raw.as_bytes()
    }

    /// Where adjacent cells of a regular record lie in [`Text::bytes`].
    #[inline(always)]
    pub fn range_of(&self, span: &Span, cells: Range<usize>) -> Range<usize> {
        let bound = |at: usize| self.bounds[span.first_bound as usize + at];
        bound(cells.start).wrapping_add(1) as usize..bound(cells.end) as usize
    }

    /// For up to a batch of records, eight bytes from the first or second cell on.
    /// They mean nothing unless the record is regular.
    #[inline(always)]
    pub fn first_words(&self, spans: &[Span], is_second: bool) -> [u64; BATCH_ROWS] {
        let (mut starts, mut words) = ([0; BATCH_ROWS], [0; BATCH_ROWS]);
        if is_second {
            let second = |span: &Span| self.bounds[span.first_bound as usize + 1].wrapping_add(1);
            starts.iter_mut().zip(spans).for_each(|(start, span)| *start = second(span));
        } else {
            starts.iter_mut().zip(spans).for_each(|(start, span)| *start = span.start);
        }
        simd::gather_words(self.raw.as_bytes(), &starts[..spans.len()], &mut words);
        words
    }

    /// The record as the file has it, without its line end.
    #[inline(always)]
    pub fn line(&self, span: &Span) -> &'a str {
        &self.raw[span.start as usize..span.end as usize]
    }
}

impl<'a> Fields<'a> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// A cell without the quotes around it. In the form [`Form::Escaped`], its own quotes are still doubled.
    #[inline(always)]
    pub fn get(&self, at: usize) -> &'a str {
        let (before, end) = (self.bounds[at], self.bounds[at + 1]);
        match self.form {
            Form::Decoded => &self.text[before.wrapping_add(1) as usize..end as usize],
            _ => unquoted(self.text, before, end),
        }
    }

    /// Whether a cell of the form [`Form::Decoded`] stood in quotes.
    pub fn was_quoted(&self, at: usize) -> bool {
        self.text.as_bytes()[self.bounds[at + 1] as usize] == b'"'
    }

    /// A cell as csv-core reads it.
    pub fn unescaped(&self, at: usize) -> std::borrow::Cow<'a, str> {
        let cell = self.get(at);
        if self.form == Form::Escaped && cell.contains('"') { cell.replace("\"\"", "\"").into() } else { cell.into() }
    }

    /// All but the first cell.
    #[inline(always)]
    pub fn rest(&self) -> Fields<'a> {
        Fields { bounds: &self.bounds[1..], ..*self }
    }
}

/// The regular cell between two bounds.
#[inline(always)]
fn unquoted(text: &str, before: u32, end: u32) -> &str {
    let start = before.wrapping_add(1) as usize;
    let quote = usize::from(text.as_bytes().get(start) == Some(&b'"'));
    &text[start + quote..end as usize - quote]
}

fn valid_prefix(bytes: &[u8]) -> &str {
    simdutf8::basic::from_utf8(bytes).unwrap_or_else(|_| bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()))
}

/// Counts LF, CRLF and CR alike. `bytes` must not begin inside a CRLF.
pub fn count_lines(bytes: &[u8]) -> u32 {
    let ends_line = |&at: &usize| bytes[at] == b'\r' || at == 0 || bytes[at - 1] != b'\r';
    memchr::memchr2_iter(b'\r', b'\n', bytes).filter(ends_line).count() as u32
}
