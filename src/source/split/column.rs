//! Cuts one column out of many records, in a loop that has no branch.
#![allow(unsafe_code)]

use bumpalo::Bump;

use super::{Form, Span, Text};
use crate::short;
use crate::simd;
use crate::value::{BATCH_ROWS, Cells};

const BOUND_BYTES: u32 = size_of::<u32>() as u32;

/// Some records of a split, ready to be cut.
pub struct Cutter<'a> {
    text: Text<'a>,
    width: usize,
    rows: usize,
    /// Where each record's first bound is, in bytes. One that cannot be cut has another's. Empty if none can.
    firsts: &'a [u32],
    /// The records with cells that cutting gets wrong, and those cells as in [`Span::escaped_cells`].
    odd: Vec<(usize, u16)>,
}

impl<'a> Text<'a> {
    /// `spans` are of this text, and most have `width` cells or more.
    #[inline]
    pub fn cutter(self, spans: &[Span], width: usize, scratch: &'a Bump) -> Cutter<'a> {
        let (rows, can_be_cut) =
            (spans.len(), |span: &Span| span.form != Form::Decoded && span.cells as usize >= width);
        let Some(stand_in) = spans.iter().find(|span| can_be_cut(span)) else {
            return Cutter { text: self, width, rows, firsts: &[], odd: (0..rows).map(|at| (at, u16::MAX)).collect() };
        };
        let mut odd = Vec::new();
        let firsts = short::collect_in(scratch, spans.iter().enumerate(), |(at, span)| {
            if span.is_plain_for(width) {
                return span.first_bound * BOUND_BYTES;
            }
            let (cells, cut) = if can_be_cut(span) { (span.escaped_cells, span) } else { (u16::MAX, stand_in) };
            odd.push((at, cells));
            cut.first_bound * BOUND_BYTES
        });
        Cutter { text: self, width, rows, firsts, odd }
    }
}

impl<'a> Cutter<'a> {
    /// The cells at `field`, without their quotes. They are null if that is beyond the width.
    #[inline(never)]
    pub fn column(&self, field: usize, scratch: &'a Bump) -> Cells<'a> {
        if field >= self.width || self.firsts.is_empty() {
            return Cells::nulls(self.rows);
        }
        let (raw, mut words) = (self.text.raw, [0; BATCH_ROWS]);
        let (starts, ends) = scratch.alloc_slice_fill_copy(2 * self.rows, 0).split_at_mut(self.rows);
        simd::gather_words(bytemuck::cast_slice(&self.text.bounds[field..]), self.firsts, &mut words);
        simd::vectorized(
            #[inline(always)]
            || {
                for ((start, end), two) in starts.iter_mut().zip(&mut *ends).zip(&words) {
                    (*start, *end) = (u32::from_le(*two as u32).wrapping_add(1), u32::from_le((two >> 32) as u32));
                }
                if self.text.has_quotes {
                    simd::gather_words(raw.as_bytes(), starts, &mut words);
                    for ((start, end), first) in starts.iter_mut().zip(&mut *ends).zip(&words) {
                        let quote = u32::from((*first as u8 == b'"') & (*end - *start >= 2));
                        (*start, *end) = (*start + quote, *end - quote);
                    }
                }
            },
        );
        // SAFETY: a cell of a regular record lies between its ends, ASCII separators or quotes.
        unsafe { Cells::new(raw, starts, ends) }
    }

    /// The records for which [`Cutter::column`] may be wrong.
    pub fn odd_in(&self, field: usize) -> impl Iterator<Item = usize> {
        self.odd.iter().filter(move |(_, cells)| cells & Span::bit_of(field) != 0).map(|&(at, _)| at)
    }
}
