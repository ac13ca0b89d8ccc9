//! Cuts one column out of many records, in a loop that has no branch.
#![allow(unsafe_code)]

use bumpalo::Bump;

use super::{Span, Text};
use crate::short;
use crate::value::Cell;

/// Some records of a split, ready to be cut.
pub struct Cutter<'a> {
    text: Text<'a>,
    width: usize,
    /// Each record's first bound. An odd record has another's. Empty if all are odd.
    firsts: &'a [u32],
    /// The records that are too short or not plain. What is cut for them means nothing.
    pub odd: Vec<usize>,
}

impl<'a> Text<'a> {
    /// `spans` are of this text, and most have `width` cells or more.
    #[inline]
    pub fn cutter(self, spans: &[Span], width: usize, scratch: &'a Bump) -> Cutter<'a> {
        let Some(stand_in) = spans.iter().find(|span| span.is_plain_for(width)) else {
            return Cutter { text: self, width, firsts: &[], odd: (0..spans.len()).collect() };
        };
        let (mut odd, mut at) = (Vec::new(), 0);
        let firsts = short::collect_in(scratch, spans, |span| {
            at += 1;
            if span.is_plain_for(width) {
                return span.first_bound;
            }
            odd.push(at - 1);
            stand_in.first_bound
        });
        Cutter { text: self, width, firsts, odd }
    }
}

impl<'a> Cutter<'a> {
    /// The cells at `field`, without their quotes. They are null if that is beyond the width.
    #[inline(never)]
    pub fn column(&self, field: usize, scratch: &'a Bump) -> &'a mut [Cell<'a>] {
        match self.text.has_quotes {
            _ if field >= self.width || self.firsts.is_empty() => {
                scratch.alloc_slice_fill_copy(self.firsts.len().max(self.odd.len()), Cell::NULL)
            }
            true => self.cut::<true>(field, scratch),
            false => self.cut::<false>(field, scratch),
        }
    }

    #[inline(always)]
    #[expect(clippy::mut_from_ref, reason = "an arena hands out fresh memory")]
    fn cut<const MAY_BE_QUOTED: bool>(&self, field: usize, scratch: &'a Bump) -> &'a mut [Cell<'a>] {
        let (raw, bounds) = (self.text.raw.as_bytes(), &self.text.bounds[field..]);
        short::collect_in(scratch, self.firsts, |&first| {
            let end = bounds[first as usize + 1] as usize;
            let start = bounds[first as usize].wrapping_add(1) as usize;
            let quote = usize::from(MAY_BE_QUOTED && raw.get(start) == Some(&b'"'));
            // SAFETY: the text is UTF-8. A cell of a plain record lies between its ends, ASCII separators or quotes.
            Cell::text(unsafe { str::from_utf8_unchecked(&raw[start + quote..end - quote]) })
        })
    }
}
