//! The fast path: bitmasks over 64 bytes at a time.
//!
//! Text is regular while every quote opens a cell, closes one, or is doubled inside one. Then a byte is inside
//! quotes exactly when an odd number of quotes precede it, and no state machine is needed.
//!
//! This only lists where cells and records end, so that the lengths of rows cost it no branch.

use super::{Split, with_room};
use crate::short::Append;
use crate::simd::{self, VectorTask, Vectors};
use crate::source::header::BOM;
use crate::source::settings::{COLUMNS_MAX, RECORD_BYTES_MAX};

const PREFETCH_BYTES: usize = 2048;
const RUN_BLOCKS_MAX: usize = 64;
const RUN_BYTES_MAX: usize = 64 * RUN_BLOCKS_MAX;
/// So that a whole block's worth can be written after any number of entries below `RUN_BYTES_MAX`.
const RUN_ROOM: usize = RUN_BYTES_MAX + 64;

/// Of the block before, only the highest bits count.
#[derive(Clone, Copy)]
struct Masks {
    /// The bytes within quotes, the opening one included.
    inside: u64,
    closing_quotes: u64,
    /// Delimiters and line ends outside quotes.
    separators: u64,
    record_ends: u64,
    /// Line breaks and doubled quotes inside cells.
    marks: u64,
    /// The first bit is where the text stops being regular.
    irregular: u64,
}

impl Masks {
    const BEFORE_RECORD: Masks =
        Masks { inside: 0, closing_quotes: 0, separators: !0, record_ends: !0, marks: 0, irregular: 0 };

    /// The masks of the block after this one, a bit for each byte. It sets `has_quotes` if there are any.
    #[inline(always)]
    fn next(&self, vectors: impl Vectors, block: &[u8; 64], delimiter: u8, has_quotes: &mut bool) -> Masks {
        let after = |bits: u64, earlier: u64| bits << 1 | earlier >> 63;
        let (line_ends, quotes) = (line_ends(vectors, block), vectors.find(block, b'"'));
        let separators = vectors.find(block, delimiter) | line_ends;
        let mut masks = Masks { separators, record_ends: line_ends, ..Masks::BEFORE_RECORD };
        if quotes != 0 || (self.inside | self.closing_quotes) >> 63 != 0 {
            let inside = within_quotes(vectors, quotes, self.inside);
            let (opening, closing) = (quotes & inside, quotes & !inside);
            masks.separators &= !inside;
            masks.record_ends &= !inside;
            let after_separator = after(masks.separators, self.separators);
            let after_closing = after(closing, self.closing_quotes);
            masks.marks = opening & after_closing | line_ends & inside;
            masks.irregular =
                opening & !(after_separator | after_closing) | after_closing & !(masks.separators | opening);
            (masks.inside, masks.closing_quotes, *has_quotes) = (inside, closing, true);
        }
        // A record may begin with a byte order mark, where files were joined. Two of its bytes are enough to go by.
        let suspects = vectors.find(block, BOM.as_bytes()[0]);
        if suspects != 0 {
            let go_on_so = vectors.find(block, BOM.as_bytes()[1]) >> 1 | 1 << 63;
            masks.irregular |= suspects & go_on_so & after(masks.record_ends, self.record_ends);
        }
        masks
    }
}

#[inline(always)]
fn line_ends(vectors: impl Vectors, block: &[u8; 64]) -> u64 {
    vectors.find(block, b'\r') | vectors.find(block, b'\n')
}

/// `before` is what this returned for the block before.
#[inline(always)]
fn within_quotes(vectors: impl Vectors, quotes: u64, before: u64) -> u64 {
    vectors.prefix_xor(quotes) ^ ((before as i64) >> 63) as u64
}

/// How far the text has been listed.
struct Lists {
    /// Of the last block.
    masks: Masks,
    at: u32,
    bounds_len: u32,
    ends_len: u32,
}

impl Split {
    /// Splits from `self.range.end` up to `stop`, or up to a record that it must leave to csv-core.
    pub(super) fn split_regular(&mut self, text: &[u8], delimiter: u8, stop: usize) {
        let origin = self.range.start;
        let (start, stop) = ((self.range.end - origin) as u32, (stop - origin) as u32);
        let first_bound = self.bounds_len as u32;
        self.push_bound(start.wrapping_sub(1));
        self.marks.clear();

        let mut lists = Lists { masks: Masks::BEFORE_RECORD, at: start, bounds_len: first_bound + 1, ends_len: 0 };
        let mut bounds_at_stop = lists.bounds_len;
        while let Some(rest) = text.get(origin + lists.at as usize..).filter(|_| lists.masks.irregular == 0) {
            // Whole blocks before the one that reaches `stop` go in a run, with nothing to check between them.
            let bytes_before_stop = (stop - 1).saturating_sub(lists.at);
            let blocks = &rest.as_chunks().0[..(bytes_before_stop as usize / 64).min(RUN_BLOCKS_MAX)];
            if !blocks.is_empty() {
                simd::run_fastest(Run { split: self, lists: &mut lists, blocks, delimiter });
                bounds_at_stop = lists.bounds_len;
                continue;
            }
            simd::run_fastest(Run { split: self, lists: &mut lists, blocks: &[first_block(rest)], delimiter });
            if lists.masks.record_ends >> bytes_before_stop != 0
                || (lists.at - stop) as usize > RECORD_BYTES_MAX
                || (lists.bounds_len - bounds_at_stop) as usize > 2 * COLUMNS_MAX
            {
                break;
            }
        }
        self.make_records(text, start..stop, first_bound, lists.ends_len as usize);
    }
}

/// Lists up to [`RUN_BLOCKS_MAX`] blocks, or up to where the text stops being regular.
struct Run<'a> {
    split: &'a mut Split,
    lists: &'a mut Lists,
    blocks: &'a [[u8; 64]],
    delimiter: u8,
}

impl VectorTask for Run<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, vectors: impl Vectors) {
        #[inline(always)]
        fn window(list: &mut Vec<u32>, len: u32) -> &mut [u32; RUN_ROOM] {
            with_room(list, len as usize + RUN_ROOM)[len as usize..].first_chunk_mut().expect("it is that long")
        }
        #[inline(always)]
        fn room(window: &mut [u32; RUN_ROOM], used: u32) -> &mut [u32; 64] {
            // The remainder only spares a bounds check.
            window[used as usize % RUN_BYTES_MAX..].first_chunk_mut().expect("it is that long")
        }
        let Run { split: Split { bounds, ends, marks, has_quotes, .. }, lists, blocks, delimiter } = self;
        let (bounds, ends) = (window(bounds, lists.bounds_len), window(ends, lists.ends_len));
        let Lists { mut masks, mut at, bounds_len, .. } = *lists;
        let (mut new_bounds, mut new_ends) = (0, 0);
        for block in blocks {
            // The processor's own prefetcher stops at each page's end.
            simd::prefetch(block.as_ptr().wrapping_add(PREFETCH_BYTES));
            masks = masks.next(vectors, block, delimiter, has_quotes);
            vectors.write_positions(masks.separators, at, room(bounds, new_bounds));
            vectors.write_ranks(masks.record_ends, masks.separators, bounds_len + new_bounds, room(ends, new_ends));
            new_bounds += masks.separators.count_ones();
            new_ends += masks.record_ends.count_ones();
            at += 64;
            if masks.marks | masks.irregular != 0 {
                push_marks(marks, at - 64, masks.marks);
                if masks.irregular != 0 {
                    new_ends -= (masks.record_ends >> masks.irregular.trailing_zeros()).count_ones();
                    break;
                }
            }
        }
        *lists = Lists { masks, at, bounds_len: bounds_len + new_bounds, ends_len: lists.ends_len + new_ends };
    }
}

/// Appends the regular record with which `text` begins, without its line end. Returns its length, if it has an end.
#[inline(always)]
pub fn copy_regular(vectors: impl Vectors, text: &[u8], out: &mut impl Append) -> Option<usize> {
    let (mut inside, mut at) = (0, 0);
    while at <= RECORD_BYTES_MAX {
        let block = first_block(text.get(at..)?);
        inside = within_quotes(vectors, vectors.find(&block, b'"'), inside);
        let ends = line_ends(vectors, &block) & !inside;
        out.append_start(block, ends.trailing_zeros() as usize);
        if ends != 0 {
            return Some(at + ends.trailing_zeros() as usize);
        }
        at += 64;
    }
    None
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

#[cold]
fn push_marks(marks: &mut Vec<u32>, at: u32, mut bits: u64) {
    while bits != 0 {
        marks.push(at + bits.trailing_zeros());
        bits &= bits - 1;
    }
}
