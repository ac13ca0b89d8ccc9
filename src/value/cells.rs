//! One column of a batch: a text, and where each cell lies in it.
//!
//! A reader gathers a word from each cell, and then works on all of those in vector lanes.
#![allow(unsafe_code)]

use bumpalo::Bump;

use super::{BATCH_ROWS, Cell, CellKind};
use crate::short::{self, Append};
use crate::simd;

/// Up to [`BATCH_ROWS`] cells.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cells<'a> {
    text: &'a str,
    /// There are as many of each. A start and its end are in order, and boundaries of characters in `text`.
    starts: &'a [u32],
    ends: &'a [u32],
    /// Empty if all are text.
    kinds: &'a [CellKind],
}

impl<'a> Cells<'a> {
    /// # Safety
    /// Each start and its end must be in order, and boundaries of characters in `text`.
    #[inline(always)]
    pub unsafe fn new(text: &'a str, starts: &'a [u32], ends: &'a [u32]) -> Cells<'a> {
        assert!(starts.len() == ends.len() && starts.len() <= BATCH_ROWS);
        debug_assert!(starts.iter().zip(ends).all(|(&start, &end)| text.get(start as usize..end as usize).is_some()));
        Cells { text, starts, ends, kinds: &[] }
    }

    pub fn with_kinds(self, kinds: &'a [CellKind]) -> Cells<'a> {
        Cells { kinds, ..self }
    }

    pub fn nulls(count: usize) -> Cells<'a> {
        static ZEROS: [u32; BATCH_ROWS] = [0; BATCH_ROWS];
        static KINDS: [CellKind; BATCH_ROWS] = [CellKind::Null; BATCH_ROWS];
        Cells { text: "", starts: &ZEROS[..count], ends: &ZEROS[..count], kinds: &KINDS[..count] }
    }

    /// Brings cells from anywhere together.
    pub fn copied(cells: &[Cell], scratch: &'a Bump) -> Cells<'a> {
        let mut text = Vec::with_capacity(cells.iter().map(|cell| cell.text.len()).sum());
        let bounds = scratch.alloc_slice_fill_copy(cells.len() + 1, 0);
        for (cell, end) in cells.iter().zip(&mut bounds[1..]) {
            text.append_short(cell.text.as_bytes());
            *end = u32::try_from(text.len()).expect("a batch is under 4 GiB");
        }
        let is_typed = cells.iter().any(|cell| cell.kind != CellKind::Text);
        let kinds = short::collect_in(scratch, if is_typed { cells } else { &[] }, |cell| cell.kind);
        // SAFETY: it is whole texts end to end, and the bounds are where they meet.
        unsafe {
            let text = str::from_utf8_unchecked(scratch.alloc_slice_copy(&text));
            Cells::new(text, &bounds[..cells.len()], &bounds[1..]).with_kinds(kinds)
        }
    }

    /// The cells at `positions`.
    pub fn select(&self, positions: &[usize], scratch: &'a Bump) -> Cells<'a> {
        assert!(positions.len() <= BATCH_ROWS);
        let [starts, ends] = [self.starts, self.ends].map(|list| short::select_in(scratch, list, positions));
        Cells { text: self.text, starts, ends, kinds: short::select_in(scratch, self.kinds, positions) }
    }

    /// What `narrow` leaves of each text, which must be a part of it or empty.
    #[inline(always)]
    pub fn narrowed(&self, scratch: &'a Bump, mut narrow: impl FnMut(&'a str) -> &'a str) -> Cells<'a> {
        let [starts, ends] = [(); 2].map(|()| scratch.alloc_slice_fill_copy(self.len(), 0));
        for at in 0..self.len() {
            let part = narrow(self.text(at));
            let range = if part.is_empty() { 0..0 } else { self.text.substr_range(part).expect("it is a part").into() };
            (starts[at], ends[at]) = (range.start as u32, range.end as u32);
        }
        Cells { starts, ends, ..*self }
    }

    /// Without white space at the ends of the texts.
    #[inline]
    pub fn trimmed(&self, scratch: &'a Bump) -> Cells<'a> {
        if self.are_trimmed_and(|_| true) { *self } else { self.narrowed(scratch, |text| Cell::text(text).trimmed()) }
    }

    /// Whether each text is empty, or surely trimmed and such that its first word `fits`.
    #[inline(always)]
    pub fn are_trimmed_and(&self, fits: impl Fn(u64) -> bool) -> bool {
        simd::vectorized(
            #[inline(always)]
            || {
                let (firsts, lasts) = (self.first_words(), self.words_at(|_, end| end.saturating_sub(1)));
                let mut misfits = 0;
                for (at, len) in self.lengths().enumerate() {
                    let is_trimmed = Cell::is_visible(firsts[at] as u8) & Cell::is_visible(lasts[at] as u8);
                    misfits |= if is_trimmed & fits(firsts[at]) { 0 } else { len };
                }
                misfits == 0
            },
        )
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.starts.len().min(BATCH_ROWS)
    }

    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> Cell<'a> {
        Cell { text: self.text(at), kind: self.kinds.get(at).copied().unwrap_or_default() }
    }

    #[inline(always)]
    pub fn text(&self, at: usize) -> &'a str {
        let start = self.starts[at];
        // SAFETY: see the fields.
        unsafe { self.text.get_unchecked(start as usize..*self.ends.get_unchecked(at) as usize) }
    }

    #[inline(always)]
    pub fn texts(self) -> impl ExactSizeIterator<Item = &'a str> {
        (0..self.starts.len()).map(move |at| self.text(at))
    }

    #[inline(always)]
    pub fn lengths(&self) -> impl ExactSizeIterator<Item = u32> + use<'a> {
        self.starts[..self.len()].iter().zip(&self.ends[..self.len()]).map(|(start, end)| end - start)
    }

    /// As [`Cells::words_at`] their starts.
    #[inline(always)]
    pub fn first_words(&self) -> [u64; BATCH_ROWS] {
        let mut words = [0; BATCH_ROWS];
        simd::gather_words(self.text.as_bytes(), self.starts, &mut words);
        words
    }

    /// For each cell, the eight bytes at the position that `place` makes of its start and end, the first in the lowest.
    /// They may reach beyond the cell.
    #[inline(always)]
    pub(crate) fn words_at(&self, mut place: impl FnMut(u32, u32) -> u32) -> [u64; BATCH_ROWS] {
        let (mut positions, mut words, len) = ([0; BATCH_ROWS], [0; BATCH_ROWS], self.len());
        for (position, (&start, &end)) in positions.iter_mut().zip(self.starts[..len].iter().zip(&self.ends[..len])) {
            *position = place(start, end);
        }
        simd::gather_words(self.text.as_bytes(), &positions[..len], &mut words);
        words
    }

    /// The positions of the cells of a kind other than text.
    #[inline(always)]
    pub(super) fn positions_of(&self, kind: CellKind) -> impl Iterator<Item = usize> {
        self.kinds.iter().enumerate().filter(move |(_, own)| **own == kind).map(|(at, _)| at)
    }
}
