//! The fast path: it lists where cells end, from the bitmasks of a few thousand bytes at a time.
//!
//! The lengths of rows cost it no branch.

use super::masks::{RUN_BLOCKS_MAX, line_ends, within_quotes};
use super::{Split, with_room};
use crate::short::Append;
use crate::simd::{self, VectorTask, Vectors};
use crate::source::settings::{COLUMNS_MAX, RECORD_BYTES_MAX};

/// After an irregular record, runs start this short and then double: the next such record wastes the rest of its run.
const RUN_BLOCKS_MIN: usize = 4;
const RUN_BYTES_MAX: usize = 64 * RUN_BLOCKS_MAX;

/// How far the text has been listed.
struct Lists {
    at: u32,
    bounds_len: u32,
}

impl Split {
    /// Splits from `self.range.end` up to `stop`, or up to a record that it must leave to csv-core.
    pub(super) fn split_regular(&mut self, text: &[u8], delimiter: u8, stop: usize) {
        let origin = self.range.start;
        let (start, stop) = ((self.range.end - origin) as u32, (stop - origin) as u32);
        let first_bound = self.bounds_len as u32;
        self.push_bound(start.wrapping_sub(1));
        self.marks.clear();
        self.record_ends.clear();
        self.masks.start_record();

        let mut lists = Lists { at: start, bounds_len: first_bound + 1 };
        let mut bounds_at_stop = lists.bounds_len;
        let mut blocks_max = if start == 0 { RUN_BLOCKS_MAX } else { RUN_BLOCKS_MIN };
        while let Some(rest) = text.get(origin + lists.at as usize..).filter(|_| self.masks.is_regular) {
            // Whole blocks before the one that reaches `stop` go in a run, with nothing to check between them.
            let bytes_before_stop = (stop - 1).saturating_sub(lists.at);
            let blocks = &rest.as_chunks().0[..(bytes_before_stop as usize / 64).min(blocks_max)];
            if !blocks.is_empty() {
                simd::run_fastest(Run { split: self, lists: &mut lists, blocks, delimiter });
                (bounds_at_stop, blocks_max) = (lists.bounds_len, RUN_BLOCKS_MAX.min(2 * blocks_max));
                continue;
            }
            simd::run_fastest(Run { split: self, lists: &mut lists, blocks: &[first_block(rest)], delimiter });
            if self.masks.record_ends()[0] >> bytes_before_stop != 0
                || (lists.at - stop) as usize > RECORD_BYTES_MAX
                || (lists.bounds_len - bounds_at_stop) as usize > 2 * COLUMNS_MAX
            {
                break;
            }
        }
        simd::vectorized(
            #[inline(always)]
            || self.make_records(text, start..stop, first_bound..lists.bounds_len),
        );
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
        let Run { split: Split { masks, bounds, record_ends, marks, has_quotes, .. }, lists, blocks, delimiter } = self;
        masks.advance(vectors, blocks, delimiter);
        *has_quotes |= masks.has_quotes;
        let Lists { at, bounds_len } = *lists;
        let bounds = &mut with_room(bounds, bounds_len as usize + RUN_BYTES_MAX)[bounds_len as usize..];
        let bounds_len = bounds_len + vectors.list_positions(masks.separators(), at, bounds) as u32;
        record_ends.extend_from_slice(masks.record_ends());
        for (block, &bits) in (0..).zip(masks.marks()).filter(|(_, bits)| **bits != 0) {
            push_marks(marks, at + 64 * block, bits);
        }
        *lists = Lists { at: at + 64 * masks.separators().len() as u32, bounds_len };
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
