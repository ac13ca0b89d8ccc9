//! A hash table over the arena, which all workers fill and probe at once.
//!
//! A slot is 32 bits: an entry's place, and in the bits that this leaves, a tag from the hash. Nearly every access
//! misses the cache, so both filling and probing go in batches that ask for memory well before they need it.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::arena::{Arena, Entry, Place};
use super::groups::{KeyedRow, RowSink, hash};
use crate::error::Result;
use crate::short::{self, Append};
use crate::simd;
use crate::source::RowId;
use crate::spill::{Pages, Workspace};

const BATCH_ROWS: usize = 128;
const BATCH_BYTES_MAX: usize = 64 << 10;
/// Two slots in three are used.
pub const BYTES_PER_ROW: usize = 6;

pub struct Table<'a> {
    arena: &'a Arena<'a>,
    slots: &'a [AtomicU32],
    place_mask: u32,
}

impl<'a> Table<'a> {
    pub fn memory_for(rows: usize) -> Result<Pages> {
        Pages::huge((rows * BYTES_PER_ROW + 8).next_multiple_of(size_of::<AtomicU32>()))
    }

    /// Enters every row of the arena. Rows that share a key are marked as contested.
    pub fn build(arena: &'a Arena, memory: &'a mut Pages, workspace: &Workspace) -> Result<Table<'a>> {
        let words: &mut [u32] = bytemuck::cast_slice_mut(memory);
        // SAFETY: `AtomicU32` has the size of `u32`, pages are aligned for it, and the borrow is exclusive.
        let slots = unsafe { &*(std::ptr::from_mut(words) as *const [AtomicU32]) };
        let table = Table { arena, slots, place_mask: u32::MAX >> arena.place_bound().leading_zeros() };
        workspace.spread(&mut workspace.per_worker(|| ()), arena.slab_count(), |(), slab| {
            let (mut entries, mut batch) = (arena.entries(slab), Vec::with_capacity(BATCH_ROWS));
            loop {
                let hashed = |(place, entry): (Place, Entry)| (table.prefetch_slot(entry.key()), place);
                batch.extend(entries.by_ref().take(BATCH_ROWS).map(hashed));
                if batch.is_empty() {
                    return Ok(());
                }
                batch.drain(..).for_each(|(hash, place)| table.insert(hash, place));
            }
        })?;
        Ok(table)
    }

    /// Returns the key's hash.
    #[inline(always)]
    fn prefetch_slot(&self, key: &[u8]) -> u64 {
        let hash = hash(key);
        simd::prefetch(self.slots.as_ptr().wrapping_add(self.home(hash)));
        hash
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.slots.len() as u128) >> 64) as usize
    }

    #[inline(always)]
    fn after(&self, at: usize) -> usize {
        if at + 1 == self.slots.len() { 0 } else { at + 1 }
    }

    /// From `at` on, the first slot that is empty or has the tag of `hash`, with its entry's place.
    #[inline(always)]
    fn candidate(&self, hash: u64, mut at: usize) -> (usize, Option<Place>) {
        loop {
            let slot = self.slots[at].load(Relaxed);
            if slot == 0 {
                return (at, None);
            }
            if (slot ^ hash as u32) & !self.place_mask == 0 {
                // SAFETY: `insert` writes nothing but the bits of a place in this arena under the mask.
                return (at, Some(unsafe { Place::from_bits(slot & self.place_mask) }));
            }
            at = self.after(at);
        }
    }

    #[inline(always)]
    fn insert(&self, hash: u64, place: Place) {
        let (slot, mut at) = (hash as u32 & !self.place_mask | place.bits(), self.home(hash));
        loop {
            let other;
            (at, other) = self.candidate(hash, at);
            let Some(other) = other else {
                if self.slots[at].compare_exchange(0, slot, Relaxed, Relaxed).is_ok() {
                    return;
                }
                continue;
            };
            let (own, other) = (self.arena.entry(place), self.arena.entry(other));
            if own.key() == other.key() {
                own.contest();
                return other.contest();
            }
            at = self.after(at);
        }
    }
}

struct Pending {
    hash: u64,
    id: RowId,
    key_bytes: usize,
    body_bytes: usize,
    candidate: (usize, Option<Place>),
}

/// One worker's left rows, waiting for their slots and entries to arrive in the cache.
#[repr(align(128))]
pub struct Probe<'a> {
    table: &'a Table<'a>,
    pending: Vec<Pending>,
    bytes: Vec<u8>,
}

impl RowSink for Probe<'_> {
    #[inline(always)]
    fn push(&mut self, row: KeyedRow) -> Result<()> {
        let (hash, key_bytes, body_bytes) = (self.table.prefetch_slot(row.key), row.key.len(), row.body.len());
        self.pending.push(Pending { hash, id: row.id, key_bytes, body_bytes, candidate: (0, None) });
        self.bytes.append_short(row.key);
        self.bytes.append_short(row.body);
        Ok(())
    }
}

impl<'a> Probe<'a> {
    pub fn new(table: &'a Table) -> Probe<'a> {
        Probe { table, pending: Vec::new(), bytes: Vec::new() }
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.pending.len() >= BATCH_ROWS || self.bytes.len() >= BATCH_BYTES_MAX
    }

    /// Hands over each waiting row with its hash, and the entry of its key if there is one.
    #[inline(never)]
    pub fn flush(&mut self, mut each: impl FnMut(u64, KeyedRow, Option<Entry>) -> Result<()>) -> Result<()> {
        let table = self.table;
        for row in &mut self.pending {
            row.candidate = table.candidate(row.hash, table.home(row.hash));
            if let Some(place) = row.candidate.1 {
                table.arena.prefetch(place, row.key_bytes + row.body_bytes);
            }
        }
        let mut bytes = self.bytes.as_slice();
        for row in self.pending.drain(..) {
            let (key, body);
            (key, bytes) = bytes.split_at(row.key_bytes);
            (body, bytes) = bytes.split_at(row.body_bytes);
            let mut candidate = row.candidate;
            let entry = loop {
                match candidate.1.map(|place| table.arena.entry(place)) {
                    Some(other) if !short::equal(other.key(), key) => {
                        candidate = table.candidate(row.hash, table.after(candidate.0))
                    }
                    found => break found,
                }
            };
            each(row.hash, KeyedRow { key, id: row.id, body }, entry)?;
        }
        self.bytes.clear();
        Ok(())
    }
}
