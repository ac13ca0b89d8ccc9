//! Sorts the records that fit one worker's share of memory.

use super::framing::{self, HEAD_BYTES_MAX};
use super::sorter::Ranges;
use super::spool::Spool;
use crate::error::Result;
use crate::simd;

/// One counting pass leaves about one record a bucket, up to this many.
const BUCKETS_MAX: usize = 1 << 16;
/// Up to this many records of a bucket are put in order by insertion.
const INSERTED_MAX: u32 = 8;
const PREFETCH_RECORDS: usize = 16;
/// A [`Slot`], and its share of the bucket counts.
const BYTES_PER_RECORD: u64 = 20;

#[derive(Clone, Copy, Default)]
struct Slot {
    key: u64,
    body_start: u32,
    body_end: u32,
}

#[repr(align(128))]
pub struct SortBuffer {
    capacity_bytes: u64,
    bytes: Vec<u8>,
    /// How much of `bytes` holds records. The rest is kept so that it need not be zeroed again.
    filled: usize,
    records: usize,
    slots: Vec<Slot>,
    bucket_ends: Vec<u32>,
}

impl SortBuffer {
    pub fn new(capacity_bytes: usize) -> SortBuffer {
        let capacity_bytes = capacity_bytes as u64;
        SortBuffer { capacity_bytes, bytes: vec![], filled: 0, records: 0, slots: vec![], bucket_ends: vec![] }
    }

    pub fn capacity_bytes(&self) -> usize {
        self.capacity_bytes as usize
    }

    pub fn holds(&self, bytes: u64, records: u64) -> bool {
        bytes + records * BYTES_PER_RECORD <= self.capacity_bytes || records <= 1
    }

    /// Gives the memory back.
    pub fn release(&mut self) {
        *self = SortBuffer::new(self.capacity_bytes());
    }

    /// Replaces the contents with the records of `spools`, which it must be able to hold.
    pub fn load(&mut self, spools: Vec<Spool>) -> Result<()> {
        let bytes = spools.iter().map(Spool::bytes).sum::<u64>() as usize;
        let records = spools.iter().map(Spool::records).sum::<u64>() as usize;
        // Long records after short ones, or the reverse, would otherwise keep both buffers at their largest.
        if !self.holds(bytes.max(self.bytes.len()) as u64, records.max(self.slots.len()) as u64) {
            self.release();
        }
        if self.bytes.len() < bytes {
            self.bytes.reserve_exact(bytes - self.bytes.len());
            self.bytes.resize(bytes, 0);
        }
        (self.filled, self.records) = (0, records);
        for spool in spools {
            let start = self.filled;
            self.filled += spool.bytes() as usize;
            spool.load(&mut self.bytes[start..self.filled])?;
        }
        Ok(())
    }

    /// Adds one record, unless the buffer is full.
    pub fn try_push(&mut self, key: u64, body: &[u8]) -> bool {
        let fits = self.holds((self.filled + HEAD_BYTES_MAX + body.len()) as u64, self.records as u64 + 1);
        if fits {
            self.bytes.truncate(self.filled);
            framing::put_head(&mut self.bytes, key, body.len());
            self.bytes.extend_from_slice(body);
            (self.filled, self.records) = (self.bytes.len(), self.records + 1);
        }
        fits
    }

    /// Hands over the records in order, and empties the buffer. All keys lie from `low` to `high`.
    #[inline]
    pub fn drain_sorted(&mut self, low: u64, high: u64, each: &mut impl FnMut(u64, &[u8]) -> Result<()>) -> Result<()> {
        self.sort(low, high);
        let records = std::mem::take(&mut self.records);
        self.filled = 0;
        let slots = &self.slots[..records];
        slots.iter().enumerate().try_for_each(|(at, slot)| {
            // Whoever takes the records may well push the buffer out of the cache.
            if let Some(ahead) = slots.get(at + PREFETCH_RECORDS) {
                simd::prefetch(self.bytes.as_ptr().wrapping_add(ahead.body_start as usize));
                simd::prefetch(self.bytes.as_ptr().wrapping_add(ahead.body_end as usize));
            }
            each(slot.key, body(&self.bytes, slot))
        })
    }

    fn sort(&mut self, low: u64, high: u64) {
        let bytes = &self.bytes[..self.filled];
        if self.slots.len() < self.records {
            self.slots.reserve_exact(self.records - self.slots.len());
            self.slots.resize(self.records, Slot::default());
        }
        let buckets = Ranges::new(low, high, self.records.min(BUCKETS_MAX));
        let bucket_of = |key: u64| buckets.of(key);

        let ends = &mut self.bucket_ends;
        ends.clear();
        ends.resize(buckets.count(), 0);
        framing::records(bytes).for_each(|(key, _)| ends[bucket_of(key)] += 1);
        let mut start = 0;
        for end in ends.iter_mut() {
            start += std::mem::replace(end, start);
        }
        for (key, body) in framing::records(bytes) {
            let end = &mut ends[bucket_of(key)];
            let body_start = (body.as_ptr().addr() - bytes.as_ptr().addr()) as u32;
            self.slots[*end as usize] = Slot { key, body_start, body_end: body_start + body.len() as u32 };
            *end += 1;
        }

        let order = |a: &Slot, b: &Slot| a.key.cmp(&b.key).then_with(|| body(bytes, a).cmp(body(bytes, b)));
        let (slots, mut start) = (&mut self.slots[..self.records], 0);
        for &end in ends.iter() {
            if end - start > INSERTED_MAX {
                slots[start as usize..end as usize].sort_unstable_by(order);
            }
            start = end;
        }
        // One pass over all has fewer branches to get wrong than one for each bucket.
        for next in 1..slots.len() {
            let (slot, mut at) = (slots[next], next);
            while at > 0 && slots[at - 1].key >= slot.key && order(&slots[at - 1], &slot).is_gt() {
                (slots[at], at) = (slots[at - 1], at - 1);
            }
            slots[at] = slot;
        }
    }
}

#[inline(always)]
fn body<'a>(bytes: &'a [u8], slot: &Slot) -> &'a [u8] {
    &bytes[slot.body_start as usize..slot.body_end as usize]
}
