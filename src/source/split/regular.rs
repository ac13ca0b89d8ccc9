//! The fast path: bitmasks over 64 bytes at a time.
//!
//! Text is regular while every quote opens a cell, closes one, or is doubled inside one. Then a byte is inside
//! quotes exactly when an odd number of quotes precede it, and no state machine is needed.

use super::{Form, Span, Split};
use crate::simd::{self, VectorTask, Vectors};
use crate::source::settings::{COLUMNS_MAX, RECORD_BYTES_MAX};

const PREFETCH_BYTES: u32 = 2048;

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
    closing_quote: u64,
    carriage_return: u64,
}

/// One block, a bit for each byte.
struct Masks {
    /// Delimiters and line ends outside quotes.
    separators: u64,
    record_ends: u64,
    /// A CR, or an LF that follows none; inside quotes too.
    line_breaks: u64,
    doubled_quotes: u64,
    /// The first bit is where the text stops being regular.
    irregular: u64,
}

impl Carry {
    #[inline(always)]
    fn classify(&mut self, vectors: impl Vectors, block: &[u8; 64], delimiter: u8) -> Masks {
        let (returns, feeds) = (vectors.find(block, b'\r'), vectors.find(block, b'\n'));
        let quotes = vectors.find(block, b'"');
        let mut masks = Masks {
            separators: vectors.find(block, delimiter) | returns | feeds,
            record_ends: returns | feeds,
            line_breaks: returns | feeds & !(returns << 1 | self.carriage_return),
            doubled_quotes: 0,
            irregular: 0,
        };
        if quotes | self.inside | self.closing_quote != 0 {
            let inside = vectors.prefix_xor(quotes) ^ self.inside;
            let (opening, closing) = (quotes & inside, quotes & !inside);
            masks.separators &= !inside;
            masks.record_ends &= !inside;
            let after_separator = masks.separators << 1 | self.separator;
            let after_closing = closing << 1 | self.closing_quote;
            masks.doubled_quotes = opening & after_closing;
            masks.irregular =
                opening & !(after_separator | after_closing) | after_closing & !(masks.separators | opening);
            self.inside = ((inside as i64) >> 63) as u64;
            self.closing_quote = closing >> 63;
        }
        self.separator = masks.separators >> 63;
        self.carriage_return = returns >> 63;
        masks
    }
}

impl VectorTask for Task<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, vectors: impl Vectors) {
        let Task { split, text, delimiter, stop } = self;
        let origin = split.range.start;
        let stop = (stop - origin) as u32;
        let carriage_return = u64::from(text[split.range.end] == b'\n' && text[..split.range.end].ends_with(b"\r"));
        let mut carry = Carry { inside: 0, separator: 1, closing_quote: 0, carriage_return };

        // The record in hand.
        let mut start = (split.range.end - origin) as u32;
        let (mut first_bound, mut lines_before, mut doubled_before) = (split.bounds_len as u32, split.lines, 0);
        split.push_bound(start.wrapping_sub(1));

        let (mut at, mut lines, mut doubled) = (start, split.lines, 0);
        'blocks: while origin + at as usize <= text.len() {
            let rest = &text[origin + at as usize..];
            // The processor's own prefetcher stops at each page's end.
            if at + PREFETCH_BYTES < stop {
                simd::prefetch(rest.as_ptr().wrapping_add(PREFETCH_BYTES as usize));
            }
            let masks = match rest.first_chunk() {
                Some(block) => carry.classify(vectors, block, delimiter),
                None => carry.classify(vectors, &last_block(rest), delimiter),
            };
            let bounds_before = split.bounds_len as u32;
            split.push_bounds(at, masks.separators);

            let mut ends = masks.record_ends & masks.irregular.wrapping_sub(1) & !masks.irregular;
            while ends != 0 {
                let (end, up_to_end) = (at + ends.trailing_zeros(), ends ^ (ends - 1));
                let last_bound = bounds_before + (masks.separators & up_to_end).count_ones() - 1;
                let lines_after = lines + (masks.line_breaks & up_to_end).count_ones();
                let doubled_after = doubled + (masks.doubled_quotes & up_to_end).count_ones();
                let cells = last_bound - first_bound;
                if end == start {
                    split.empty_lines += lines_after - lines_before;
                } else if (end - start) as usize > RECORD_BYTES_MAX || cells as usize > COLUMNS_MAX + 1 {
                    break 'blocks;
                } else {
                    let form = if doubled_after == doubled_before { Form::Plain } else { Form::Escaped };
                    split.spans.push(Span { start, end, lines_before, first_bound, cells, form });
                }
                (start, first_bound, lines_before, doubled_before) = (end + 1, last_bound, lines_after, doubled_after);
                if start >= stop {
                    break 'blocks;
                }
                ends &= ends - 1;
            }
            let is_past_limit = at.saturating_sub(start) as usize > RECORD_BYTES_MAX
                || split.bounds_len - first_bound as usize > 2 * COLUMNS_MAX;
            if masks.irregular != 0 || is_past_limit {
                break;
            }
            at += 64;
            lines += masks.line_breaks.count_ones();
            doubled += masks.doubled_quotes.count_ones();
        }
        split.bounds_len = first_bound as usize + 1;
        split.range.end = text.len().min(origin + start as usize);
        split.lines = lines_before;
    }
}

/// The end of the text, with the line end that it may lack.
#[cold]
fn last_block(rest: &[u8]) -> [u8; 64] {
    let mut block = [b'\n'; 64];
    block[..rest.len()].copy_from_slice(rest);
    block
}

impl Split {
    /// Appends the position of each bit. It writes eight at a time, needed or not, to spare the branches.
    #[inline(always)]
    fn push_bounds(&mut self, at: u32, mut bits: u64) {
        let count = bits.count_ones() as usize;
        for eight in self.spare_bounds(64).as_chunks_mut::<8>().0 {
            for bound in eight {
                *bound = at + bits.trailing_zeros();
                bits &= bits.wrapping_sub(1);
            }
            if bits == 0 {
                break;
            }
        }
        self.bounds_len += count;
    }
}
