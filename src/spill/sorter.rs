//! Sorts any number of records, by key and then by body, within the budget.
//!
//! Workers deal records into parts by ranges of the key. Parts are independent, so they are sorted in parallel
//! and never merged with each other. A part that is too large for a worker's buffer is dealt again into narrower
//! ranges; where that does not help (one huge key), it is sorted in runs, which are merged.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use super::merge;
use super::sort_buffer::SortBuffer;
use super::spool::Spool;
use super::workspace::Workspace;
use crate::error::Result;
use crate::short::Pen;

/// Parts of this size are sorted within the processor's cache.
const PART_BYTES_WANTED: u64 = 1 << 20;

/// Equal ranges of keys, numbered in order.
#[derive(Clone, Copy, Debug)]
pub struct Ranges {
    low: u64,
    /// A fraction with 64 bits after the point, to multiply by.
    scale: u64,
    count: usize,
}

impl Ranges {
    /// Covers the keys from `low` to `high`, inclusive, with at most `count` ranges.
    pub fn new(low: u64, high: u64, count: usize) -> Ranges {
        let keys = u128::from(high.saturating_sub(low)) + 1;
        let count = (count.max(1) as u128).min(keys);
        let scale = if count == keys { u64::MAX } else { ((count << 64) / keys) as u64 };
        Ranges { low, scale, count: count as usize }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn of(&self, key: u64) -> usize {
        ((u128::from(key - self.low) * u128::from(self.scale)) >> 64) as usize
    }
}

impl Workspace {
    /// How many parts a sorter should have for about this many bytes.
    pub fn parts_for(&self, bytes: u64) -> usize {
        let part_bytes = PART_BYTES_WANTED.min(self.budget.sort_bytes as u64 / 4);
        bytes.div_ceil(part_bytes).clamp(1, self.budget.parts_max as u64) as usize
    }
}

/// One worker's way into a sorter. Make one for each worker, then join them with [`Sorted::from_sorters`].
pub struct Sorter<'w> {
    ranges: Ranges,
    spools: Vec<Spool<'w>>,
}

impl<'w> Sorter<'w> {
    pub fn new(workspace: &'w Workspace, ranges: Ranges) -> Sorter<'w> {
        Sorter { ranges, spools: (0..ranges.count()).map(|_| workspace.spool()).collect() }
    }

    #[inline(always)]
    pub fn push(&mut self, key: u64, body: &[u8]) -> Result<()> {
        self.spool_for(key).push(key, body)
    }

    /// See [`Spool::push_with`].
    #[inline(always)]
    pub fn push_with(&mut self, key: u64, body_bytes: usize, write: impl FnOnce(&mut Pen)) -> Result<()> {
        self.spool_for(key).push_with(key, body_bytes, write)
    }

    #[inline(always)]
    fn spool_for(&mut self, key: u64) -> &mut Spool<'w> {
        &mut self.spools[self.ranges.of(key)]
    }
}

/// Everything that was pushed, ready to be read in order, once.
#[derive(Default)]
pub struct Sorted<'w> {
    parts: Vec<Part<'w>>,
}

impl<'w> Sorted<'w> {
    /// All of `sorters` must have the same ranges.
    pub fn from_sorters(sorters: impl IntoIterator<Item = Sorter<'w>>) -> Result<Sorted<'w>> {
        let mut parts: Vec<Part> = Vec::new();
        for sorter in sorters {
            parts.resize_with(sorter.spools.len(), Part::default);
            for (part, mut spool) in parts.iter_mut().zip(sorter.spools).filter(|(_, spool)| spool.records() > 0) {
                spool.seal()?;
                part.spools.push(spool);
            }
        }
        parts.retain(|part| !part.spools.is_empty());
        Ok(Sorted { parts })
    }

    pub fn records(&self) -> u64 {
        self.parts.iter().map(Part::records).sum()
    }

    pub fn bytes(&self) -> u64 {
        self.parts.iter().map(Part::bytes).sum()
    }

    /// Hands over every record in order, on this thread.
    pub fn for_each(self, workspace: &'w Workspace, mut each: impl FnMut(u64, &[u8]) -> Result<()>) -> Result<()> {
        let mut buffer = SortBuffer::new(workspace.budget.sort_bytes);
        self.parts.into_iter().try_for_each(|part| part.for_each(workspace, &mut buffer, &mut each))
    }

    /// Spreads the parts over workers. Records with one key are all in one part.
    pub fn for_each_part<S: Send>(
        self,
        workspace: &'w Workspace,
        states: &mut [S],
        each: impl Fn(&mut S, SortedPart<'_, 'w>) -> Result<()> + Sync,
    ) -> Result<()> {
        let parts: Vec<_> = self.parts.into_iter().map(Mutex::new).collect();
        let with_buffer = |state| (state, SortBuffer::new(workspace.budget.sort_bytes));
        let mut workers: Vec<_> = states.iter_mut().map(with_buffer).collect();
        workspace.spread(&mut workers, parts.len(), |(state, buffer), number| {
            let part = std::mem::take(&mut *parts[number].lock().unwrap());
            let records = part.records();
            each(state, SortedPart { workspace, buffer, part })?;
            workspace.progress.advance(records, records);
            Ok(())
        })
    }
}

/// One range of keys, in the hands of one worker.
pub struct SortedPart<'a, 'w> {
    workspace: &'w Workspace,
    buffer: &'a mut SortBuffer,
    part: Part<'w>,
}

impl SortedPart<'_, '_> {
    pub fn for_each(self, mut each: impl FnMut(u64, &[u8]) -> Result<()>) -> Result<()> {
        self.part.for_each(self.workspace, self.buffer, &mut each)
    }
}

#[derive(Default)]
struct Part<'w> {
    spools: Vec<Spool<'w>>,
}

impl<'w> Part<'w> {
    fn records(&self) -> u64 {
        self.spools.iter().map(Spool::records).sum()
    }

    fn bytes(&self) -> u64 {
        self.spools.iter().map(Spool::bytes).sum()
    }

    fn key_range(&self) -> (u64, u64) {
        self.spools.iter().map(Spool::key_range).fold((!0, 0), |a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    fn for_each(
        self,
        workspace: &'w Workspace,
        buffer: &mut SortBuffer,
        each: &mut impl FnMut(u64, &[u8]) -> Result<()>,
    ) -> Result<()> {
        // A stack, with the lowest range on top. The flag says whether dealing it again may help.
        let mut pending = vec![(self, true)];
        while let Some((part, may_split)) = pending.pop() {
            let (bytes, records, (low, high)) = (part.bytes(), part.records(), part.key_range());
            if buffer.holds(bytes, records) {
                buffer.load(part.spools)?;
                buffer.drain_sorted(low, high, each)?;
            } else if may_split && low < high {
                workspace.counters.repartitions.fetch_add(1, Relaxed);
                // The worker's own sorters are alive meanwhile, so these tails come out of the sort buffer's share.
                buffer.release();
                let count = workspace.parts_for(bytes).min(workspace.budget.parts_max / 2).max(3);
                let mut sorter = Sorter::new(workspace, Ranges::new(low, high, count));
                part.spools.into_iter().try_for_each(|spool| spool.for_each(|key, body| sorter.push(key, body)))?;
                for narrower in Sorted::from_sorters([sorter])?.parts.into_iter().rev() {
                    let has_shrunk = narrower.bytes() <= bytes / 4 * 3;
                    pending.push((narrower, has_shrunk));
                }
            } else {
                workspace.counters.merges.fetch_add(1, Relaxed);
                merge::sort_in_runs(workspace, buffer, part.spools, each)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_in_order_and_in_bounds() {
        for (low, high, count) in [(0, u64::MAX, 256), (5, 5, 4), (5, 6, 4), (10, 13, 4), (0, 1000, 7), (9, !0, 1)] {
            let ranges = Ranges::new(low, high, count);
            let parts = [low, low + (high - low) / 3, low + (high - low) / 2, high].map(|key| ranges.of(key));
            assert!(parts.is_sorted() && parts[0] == 0 && parts[3] < ranges.count(), "{low}..={high}: {parts:?}");
        }
    }

    #[test]
    fn records_come_back_sorted_however_the_keys_are_skewed() {
        let shapes: [fn(u64) -> u64; 4] = [|n| n, |n| n % 3, |n| n >> (n % 64), |n| if n % 2 == 0 { 7 } else { n }];
        let workspace = Workspace::toy(2048, 2);
        for key_of in shapes {
            let random = (1..3000u64).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15));
            let body_of = |n: u64| n.to_be_bytes().repeat(if n.is_multiple_of(97) { 400 } else { (n % 4) as usize });
            let mut expected: Vec<_> = random.map(|n| (key_of(n), body_of(n))).collect();
            let mut sorters = [0, 1].map(|_| Sorter::new(&workspace, Ranges::new(0, u64::MAX, 4)));
            for (at, (key, body)) in expected.iter().enumerate() {
                sorters[at % 2].push(*key, body).unwrap();
            }
            let mut found = Vec::new();
            let collect = |key, body: &[u8]| {
                found.push((key, body.to_vec()));
                Ok(())
            };
            Sorted::from_sorters(sorters).unwrap().for_each(&workspace, collect).unwrap();
            expected.sort();
            assert!(found == expected);
        }
        let usage = workspace.usage();
        assert!(usage.temp_disk_bytes > 0 && usage.repartitions > 0 && usage.merges > 0, "{usage:?}");
    }
}
