//! An index of the classes of one slab: by a key of the pass's choice, then currency, then day.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::cluster::Class;
use crate::error::Result;
use crate::matching::item::{CurrencyId, currencies_agree};
use crate::spill::{SpillVec, Workspace};

/// A search starts from the nearest fence, so that it touches one page of an index that is paged out.
const FENCE_SPACING_MIN: usize = 8;
const FENCES_MAX: usize = 1 << 14;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Posting {
    /// Usually a hash. It finds classes to look at, and decides nothing.
    pub key: u32,
    pub currency: CurrencyId,
    padding: u16,
    pub day: i32,
    pub class: u32,
    /// What the pass wants to know without fetching the class.
    pub sketch: [u32; 2],
}

/// A key, a currency and a day in one number, which compares without a branch. Its low bits are free for a class.
type Place = u128;

#[inline]
fn place(key: u32, currency: CurrencyId, day: i32) -> Place {
    Place::from(key) << 80 | Place::from(currency) << 64 | Place::from((day ^ i32::MIN).cast_unsigned()) << 32
}

impl Posting {
    #[inline]
    pub fn new(key: u32, at: usize, class: &Class, sketch: [u32; 2]) -> Posting {
        Posting { key, currency: class.currency, padding: 0, day: class.day, class: at as u32, sketch }
    }

    #[inline]
    fn place(&self) -> Place {
        place(self.key, self.currency, self.day)
    }
}

/// The last search among the postings of one currency. Classes come in order of day, so the next ends close by.
struct Cursor {
    currency: CurrencyId,
    key: u32,
    day: i32,
    found: Range<usize>,
}

pub struct Postings<'w> {
    list: SpillVec<'w, Posting>,
    window_days: u32,
    /// In order of currency.
    cursors: Vec<Cursor>,
    fences: Vec<Place>,
    fence_spacing: usize,
}

impl<'w> Postings<'w> {
    pub fn new(workspace: &'w Workspace, window_days: u32, memory_bytes: usize) -> Postings<'w> {
        let list = SpillVec::new(workspace, memory_bytes);
        Postings { list, window_days, cursors: Vec::new(), fences: Vec::new(), fence_spacing: FENCE_SPACING_MIN }
    }

    pub fn clear(&mut self) {
        self.list.clear();
        self.cursors.clear();
    }

    #[inline]
    pub fn push(&mut self, posting: Posting) -> Result<()> {
        if self.cursors.first().is_none_or(|first| first.currency != posting.currency)
            && let Err(at) = self.cursors.binary_search_by_key(&posting.currency, |cursor| cursor.currency)
        {
            self.cursors.insert(at, Cursor { currency: posting.currency, key: 0, day: i32::MAX, found: 0..0 });
        }
        self.list.push(posting)
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    #[inline]
    pub fn get(&mut self, at: usize) -> Result<Posting> {
        self.list.get(at)
    }

    /// Call this between the last push and the first search.
    pub fn sort(&mut self) -> Result<()> {
        self.list.sort_by_key(|posting| posting.place() | Place::from(posting.class))?;
        self.fence_spacing = (self.list.len() / FENCES_MAX).max(FENCE_SPACING_MIN);
        self.fences.clear();
        for at in (self.fence_spacing..self.list.len()).step_by(self.fence_spacing) {
            self.fences.push(self.list.get(at)?.place());
        }
        Ok(())
    }

    /// Appends the runs of postings under `key` whose currency and day suit `class`. Each is in order of day.
    #[inline]
    pub fn find(&mut self, key: u32, class: &Class, spans: &mut Vec<Range<usize>>) -> Result<()> {
        let first_day = class.day.saturating_sub_unsigned(self.window_days);
        let last_day = class.day.saturating_add_unsigned(self.window_days);
        for cursor in self.cursors.iter_mut().filter(|cursor| currencies_agree(cursor.currency, class.currency)) {
            let (first, last) = (place(key, cursor.currency, first_day), place(key, cursor.currency, last_day));
            let from = if cursor.key == key && cursor.day <= class.day {
                cursor.found.clone()
            } else {
                self.fences.partition_point(|&place| place < first) * self.fence_spacing..0
            };
            let start = self.list.partition_point(from.start, |posting| posting.place() < first)?;
            let end = self.list.partition_point(from.end.max(start), |posting| posting.place() <= last)?;
            (cursor.key, cursor.day, cursor.found) = (key, class.day, start..end);
            if start < end {
                spans.push(start..end);
            }
        }
        Ok(())
    }

    /// The first posting of `span` that is not before `day`.
    pub fn split_at_day(&mut self, span: &Range<usize>, day: i32) -> Result<usize> {
        let first = self.list.get(span.start)?;
        let place = place(first.key, first.currency, day);
        Ok(self.list.partition_point(span.start, |posting| posting.place() < place)?.min(span.end))
    }
}

/// FNV-1a with a final mix. Collisions count against limits, so it must be the same in every run and on every host.
#[inline]
pub fn fixed_hash(bytes: &[u8]) -> u32 {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = bytes.iter().fold(0xcbf2_9ce4_8422_2325, step);
    ((hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}
