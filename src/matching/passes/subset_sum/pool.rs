//! The free right rows, arranged so that those which cannot fit are passed over without being looked at.
//!
//! Rows lie on shelves, one for each currency, sign and day. Above their absolute amounts stands a tree of minima,
//! so a search costs the logarithm of the rows for each row that it finds, however wide the date window is.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::error::Result;
use crate::matching::item::{CurrencyId, Item, currencies_agree};
use crate::spill::{SpillVec, Workspace};

const FAN_OUT: usize = 16;
/// Above every absolute amount.
const TAKEN: u64 = u64::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Shelf {
    key: u64,
    start: usize,
}

/// Orders shelves by currency, sign and day.
#[inline]
pub fn shelf_key(currency: CurrencyId, is_negative: bool, day: i32) -> u64 {
    u64::from(currency) << 33 | u64::from(is_negative) << 32 | u64::from(day.cast_unsigned() ^ 1 << 31)
}

pub struct Pool<'w> {
    items: SpillVec<'w, Item>,
    shelves: SpillVec<'w, Shelf>,
    /// Level 0 holds each row's absolute amount; each entry above, the least of [`FAN_OUT`] below it.
    levels: Vec<SpillVec<'w, u64>>,
    currencies: Vec<CurrencyId>,
}

impl<'w> Pool<'w> {
    pub fn new(workspace: &'w Workspace, rows: usize, memory_bytes: usize) -> Pool<'w> {
        let depth = rows.max(1).ilog(FAN_OUT) + 1;
        let level = |level| SpillVec::new(workspace, memory_bytes / 2 / 8usize.pow(level));
        Pool {
            items: SpillVec::new(workspace, memory_bytes / 8 * 3),
            shelves: SpillVec::new(workspace, memory_bytes / 32),
            levels: (0..depth).map(level).collect(),
            currencies: Vec::new(),
        }
    }

    /// Rows must come in the order of their keys.
    pub fn push(&mut self, key: u64, item: Item) -> Result<()> {
        let mut at = self.items.len();
        if at == 0 || self.shelves.get(self.shelves.len() - 1)?.key != key {
            self.shelves.push(Shelf { key, start: at })?;
        }
        if self.currencies.last() != Some(&item.currency) {
            self.currencies.push(item.currency);
        }
        self.items.push(item)?;
        let magnitude = item.amount.unsigned_abs();
        for level in &mut self.levels {
            if at == level.len() {
                level.push(magnitude)?;
            } else if magnitude < level.get(at)? {
                level.set(at, magnitude)?;
            }
            at /= FAN_OUT;
        }
        Ok(())
    }

    pub fn get(&mut self, at: usize) -> Result<Item> {
        self.items.get(at)
    }

    /// Appends the places of the free rows that `wanted` describes. It stops when there are `found_max` places.
    pub fn find(&mut self, wanted: &Wanted, found_max: usize, found: &mut Vec<usize>) -> Result<()> {
        for at in 0..self.currencies.len() {
            let currency = self.currencies[at];
            if currencies_agree(currency, wanted.currency) {
                let [first, last] = wanted.days.map(|day| shelf_key(currency, wanted.is_negative, day));
                let first = self.shelves.partition_point(0, |shelf| shelf.key < first)?;
                let end = self.shelves.partition_point(first, |shelf| shelf.key <= last)?;
                let rows = self.start_of(first)?..self.start_of(end)?;
                let mut descent =
                    Descent { rows, magnitude_max: wanted.magnitude_max.min(TAKEN - 1), found_max, found };
                descent.visit(&mut self.levels, 0)?;
            }
        }
        Ok(())
    }

    pub fn take(&mut self, mut at: usize) -> Result<()> {
        let mut least = TAKEN;
        for level in &mut self.levels {
            if level.get(at)? == least {
                break;
            }
            level.set(at, least)?;
            at /= FAN_OUT;
            for sibling in at * FAN_OUT..level.len().min((at + 1) * FAN_OUT) {
                least = least.min(level.get(sibling)?);
            }
        }
        Ok(())
    }

    pub fn for_each_free(&mut self, mut each: impl FnMut(Item) -> Result<()>) -> Result<()> {
        for at in 0..self.items.len() {
            if self.levels[0].get(at)? != TAKEN {
                each(self.items.get(at)?)?;
            }
        }
        Ok(())
    }

    fn start_of(&mut self, shelf: usize) -> Result<usize> {
        Ok(if shelf == self.shelves.len() { self.items.len() } else { self.shelves.get(shelf)?.start })
    }
}

/// The right rows of one sign that may be part of a left row's sum.
pub struct Wanted {
    pub currency: CurrencyId,
    pub is_negative: bool,
    /// The first and the last.
    pub days: [i32; 2],
    pub magnitude_max: u64,
}

struct Descent<'a> {
    rows: Range<usize>,
    magnitude_max: u64,
    found_max: usize,
    found: &'a mut Vec<usize>,
}

impl Descent<'_> {
    /// Looks below the children of `parent`, which are in the last of `levels`.
    fn visit(&mut self, levels: &mut [SpillVec<u64>], parent: usize) -> Result<()> {
        let Some((level, below)) = levels.split_last_mut() else {
            self.found.push(parent);
            return Ok(());
        };
        let rows_each = FAN_OUT.pow(below.len() as u32);
        let first = (parent * FAN_OUT).max(self.rows.start / rows_each);
        let end = ((parent + 1) * FAN_OUT).min(self.rows.end.div_ceil(rows_each));
        for child in first..end {
            if self.found.len() < self.found_max && level.get(child)? <= self.magnitude_max {
                self.visit(below, child)?;
            }
        }
        Ok(())
    }
}
