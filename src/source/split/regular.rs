//! The fast path: bitmasks over 64 bytes at a time.
//!
//! Text is regular while every quote opens a cell, closes one, or is doubled inside one. Then a byte is inside
//! quotes exactly when an odd number of quotes precede it, and no state machine is needed.
//!
//! A first loop only lists where cells and records end, so that the lengths of rows cost it no branch. A second makes
//! the records of that.

use std::ops::Range;

use super::{Form, Span, Split, with_room};
use crate::simd::{self, VectorTask, Vectors};
use crate::source::header::BOM;
use crate::source::settings::{COLUMNS_MAX, RECORD_BYTES_MAX};

const PREFETCH_BYTES: usize = 2048;
const RUN_BLOCKS_MAX: usize = 64;

/// Splits from `split.range.end` up to `stop`, or up to a record that it must leave to csv-core.
pub(super) struct Task<'a> {
    pub split: &'a mut Split,
    pub text: &'a [u8],
    pub delimiter: u8,
    pub stop: usize,
}

/// What the last byte of the block before was, each in the lowest bit.
struct Carry {
    /// All ones or all zeros.
    inside: u64,
    separator: u64,
    record_end: u64,
    closing_quote: u64,
    /// Of all blocks so far.
    has_quotes: bool,
}

/// One block, a bit for each byte.
struct Masks {
    /// Delimiters and line ends outside quotes.
    separators: u64,
    /// Only those up to where the text is regular.
    record_ends: u64,
    /// Line breaks and doubled quotes inside cells.
    marks: u64,
    /// The first bit is where the text stops being regular.
    irregular: u64,
}

impl Carry {
    const AT_RECORD_START: Carry =
        Carry { inside: 0, separator: 1, record_end: 1, closing_quote: 0, has_quotes: false };

    #[inline(always)]
    fn classify(&mut self, vectors: impl Vectors, block: &[u8; 64], delimiter: u8) -> Masks {
        let (returns, feeds) = (vectors.find(block, b'\r'), vectors.find(block, b'\n'));
        let quotes = vectors.find(block, b'"');
        let mut masks = Masks {
            separators: vectors.find(block, delimiter) | returns | feeds,
            record_ends: returns | feeds,
            marks: 0,
            irregular: 0,
        };
        if quotes | self.inside | self.closing_quote != 0 {
            let inside = vectors.prefix_xor(quotes) ^ self.inside;
            let (opening, closing) = (quotes & inside, quotes & !inside);
            masks.separators &= !inside;
            masks.record_ends &= !inside;
            let after_separator = masks.separators << 1 | self.separator;
            let after_closing = closing << 1 | self.closing_quote;
            masks.marks = opening & after_closing | (returns | feeds) & inside;
            masks.irregular =
                opening & !(after_separator | after_closing) | after_closing & !(masks.separators | opening);
            self.inside = ((inside as i64) >> 63) as u64;
            (self.closing_quote, self.has_quotes) = (closing >> 63, true);
        }
        // A record may begin with a byte order mark, where files were joined. Two of its bytes are enough to go by.
        let suspects = vectors.find(block, BOM.as_bytes()[0]) & (masks.record_ends << 1 | self.record_end);
        if suspects != 0 {
            masks.irregular |= suspects & (vectors.find(block, BOM.as_bytes()[1]) >> 1 | 1 << 63);
        }
        masks.record_ends &= masks.irregular.wrapping_sub(1) & !masks.irregular;
        (self.separator, self.record_end) = (masks.separators >> 63, masks.record_ends >> 63);
        masks
    }
}

impl VectorTask for Task<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, vectors: impl Vectors) {
        let Task { split, text, delimiter, stop } = self;
        let origin = split.range.start;
        let (start, stop) = ((split.range.end - origin) as u32, (stop - origin) as u32);
        let first_bound = split.bounds_len as u32;
        split.push_bound(start.wrapping_sub(1));
        split.marks.clear();

        let Split { bounds, ends, marks, .. } = split;
        let mut lists = Lists { carry: Carry::AT_RECORD_START, at: start, bounds_len: first_bound + 1, ends_len: 0 };
        let mut bounds_at_stop = lists.bounds_len;
        'blocks: while let Some(rest) = text.get(origin + lists.at as usize..) {
            // Whole blocks before the one that reaches `stop` go in a run, with nothing to check between them.
            let run = ((stop - 1).saturating_sub(lists.at) as usize / 64).min(RUN_BLOCKS_MAX);
            let bounds = with_room(bounds, lists.bounds_len as usize + 64 * run.max(1));
            let ends = with_room(ends, lists.ends_len as usize + 64 * run.max(1));
            for block in &rest.as_chunks().0[..run] {
                // The processor's own prefetcher stops at each page's end.
                simd::prefetch(block.as_ptr().wrapping_add(PREFETCH_BYTES));
                if lists.add(vectors, block, delimiter, bounds, ends, marks).irregular != 0 {
                    break 'blocks;
                }
            }
            if run > 0 {
                bounds_at_stop = lists.bounds_len;
                continue;
            }
            let bits_before_stop = (stop - 1).saturating_sub(lists.at);
            let masks = lists.add(vectors, &first_block(rest), delimiter, bounds, ends, marks);
            if masks.irregular != 0
                || masks.record_ends >> bits_before_stop != 0
                || (lists.at - stop) as usize > RECORD_BYTES_MAX
                || (lists.bounds_len - bounds_at_stop) as usize > 2 * COLUMNS_MAX
            {
                break;
            }
        }
        split.has_quotes |= lists.carry.has_quotes;
        split.make_records(text, start..stop, first_bound, lists.ends_len as usize);
    }
}

/// How far the text has been listed.
struct Lists {
    carry: Carry,
    at: u32,
    bounds_len: u32,
    ends_len: u32,
}

impl Lists {
    #[inline(always)]
    fn add(
        &mut self,
        vectors: impl Vectors,
        block: &[u8; 64],
        delimiter: u8,
        bounds: &mut [u32],
        ends: &mut [u32],
        marks: &mut Vec<u32>,
    ) -> Masks {
        #[inline(always)]
        fn room(list: &mut [u32], len: u32) -> &mut [u32; 64] {
            list[len as usize..len as usize + 64].first_chunk_mut().expect("it is that long")
        }
        let masks = self.carry.classify(vectors, block, delimiter);
        vectors.write_positions(masks.separators, self.at, room(bounds, self.bounds_len));
        write_ranks(masks.record_ends, masks.separators, self.bounds_len, room(ends, self.ends_len));
        if masks.marks != 0 {
            push_marks(marks, self.at, masks.marks);
        }
        self.bounds_len += masks.separators.count_ones();
        self.ends_len += masks.record_ends.count_ones();
        self.at += 64;
        masks
    }
}

/// The length of the record with which `text` begins, if that is regular.
#[inline(always)]
pub(super) fn measure(vectors: impl Vectors, text: &[u8], delimiter: u8) -> Option<usize> {
    let (mut carry, mut at) = (Carry::AT_RECORD_START, 0);
    loop {
        let masks = match text.get(at..)?.first_chunk() {
            Some(block) => carry.classify(vectors, block, delimiter),
            None => carry.classify(vectors, &last_block(&text[at..]), delimiter),
        };
        if masks.record_ends != 0 {
            return Some(at + masks.record_ends.trailing_zeros() as usize);
        }
        at = Some(at + 64).filter(|&at| masks.irregular == 0 && at <= RECORD_BYTES_MAX)?;
    }
}

#[inline(always)]
fn first_block(rest: &[u8]) -> [u8; 64] {
    match rest.first_chunk() {
        Some(block) => *block,
        None => last_block(rest),
    }
}

/// The end of the text, with the line end that it may lack.
#[cold]
fn last_block(rest: &[u8]) -> [u8; 64] {
    let mut block = [b'\n'; 64];
    block[..rest.len()].copy_from_slice(rest);
    block
}

/// For each of `bits`, writes how many of `among` lie below it, plus `base`. It writes two at a time, needed or not.
#[inline(always)]
fn write_ranks(mut bits: u64, among: u64, base: u32, out: &mut [u32; 64]) {
    for two in out.as_chunks_mut::<2>().0 {
        for rank in two {
            *rank = base + (among & bits.wrapping_sub(1) & !bits).count_ones();
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
}

#[cold]
fn push_marks(marks: &mut Vec<u32>, at: u32, mut bits: u64) {
    while bits != 0 {
        marks.push(at + bits.trailing_zeros());
        bits &= bits - 1;
    }
}

/// What a run of records has in common.
struct Like {
    cells: u32,
    /// Whether an LF comes before each, which ends an empty record.
    is_crlf: bool,
}

impl Like {
    /// How many such records `ends` begins with, from the bound `last` up to the position `limit`.
    #[inline(always)]
    fn count(&self, text: &[u8], bounds: &[u32], ends: &[u32], mut last: u32, limit: u32) -> u32 {
        if !self.is_crlf {
            let is_like =
                |&&end: &&u32| std::mem::replace(&mut last, end) + self.cells == end && bounds[end as usize] < limit;
            return ends.iter().take_while(is_like).count() as u32;
        }
        let is_like = |&&[feed, end]: &&[u32; 2]| {
            let before = bounds[std::mem::replace(&mut last, end) as usize] as usize;
            let is_whole = feed + self.cells == end && bounds[end as usize] < limit;
            is_whole && text.get(before..before + 2) == Some(b"\r\n")
        };
        ends.as_chunks().0.iter().take_while(is_like).count() as u32
    }
}

impl Split {
    /// Makes a span of each listed record that begins within `starts`, up to one that is past a limit.
    #[inline(never)]
    fn make_records(&mut self, text: &[u8], starts: Range<u32>, mut first_bound: u32, ends_len: usize) {
        let (origin, bounds, mut marks) = (self.range.start, &self.bounds[..], &self.marks[..]);
        let ends_crlf = |at: u32| matches!(text.get(..=origin + at as usize), Some([.., b'\r', b'\n']));
        let (mut start, mut lines, mut empty_lines) = (starts.start, self.lines, 0);
        let (mut ends, mut spans) = (&self.ends[..ends_len], std::mem::take(&mut self.spans));
        while let [last_bound, rest @ ..] = ends {
            let (end, cells) = (bounds[*last_bound as usize], last_bound - first_bound);
            if start >= starts.end || (end - start) as usize > RECORD_BYTES_MAX || cells as usize > COLUMNS_MAX + 1 {
                break;
            }
            let (mut form, lines_before) = (Form::Plain, lines);
            while let Some((&mark, later)) = marks.split_first().filter(|(mark, _)| **mark < end) {
                match text[origin + mark as usize] {
                    b'"' => form = Form::Escaped,
                    _ => lines += u32::from(!ends_crlf(mark)),
                }
                marks = later;
            }
            if end > start {
                spans.push(Span { start, end, lines_before, first_bound, cells, form });
                lines += 1;
            } else if !ends_crlf(end) {
                (lines, empty_lines) = (lines + 1, empty_lines + 1);
            }
            (start, first_bound, ends) = (end + 1, *last_bound, rest);

            // Mostly the next records are like this one: as many cells, the same line end, and nothing to remark.
            let is_crlf = ends_crlf(start);
            if cells > 1 {
                let limit = marks.first().map_or(starts.end, |&mark| starts.end.min(mark));
                let (like, limit) = (Like { cells, is_crlf }, limit.min(start + RECORD_BYTES_MAX as u32));
                let count = like.count(&text[origin..], bounds, ends, first_bound, limit);
                let stride = cells + u32::from(is_crlf);
                let first = first_bound + u32::from(is_crlf);
                spans.extend((0..count).map(|at| {
                    let (first_bound, lines_before) = (first + at * stride, lines + at);
                    let (before, end) = (bounds[first_bound as usize], bounds[(first_bound + cells) as usize]);
                    Span { start: before + 1, end, lines_before, first_bound, cells, form: Form::Plain }
                }));
                (first_bound, lines, ends) =
                    (first_bound + count * stride, lines + count, &ends[(count as usize) << u8::from(is_crlf)..]);
                start = bounds[first_bound as usize] + 1;
            }
        }
        (self.spans, self.lines, self.bounds_len) = (spans, lines, first_bound as usize + 1);
        self.empty_lines += empty_lines;
        self.range.end = text.len().min(origin + start as usize);
    }
}
