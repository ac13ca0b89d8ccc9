//! A hash table over the arena, which all workers fill and then probe.
//!
//! A bucket is one cache line, whose tags are all compared at once, so a look-up has no branch that depends on how full
//! it is. Nearly every access misses the cache, so both filling and probing ask for memory some rows before they
//! need it, and work on other rows meanwhile.
#![allow(unsafe_code)]

use std::sync::Mutex;

use bytemuck::{Pod, Zeroable};

use super::arena::{Arena, Entry, Place, Spot};
use super::groups::{KeyHasher, KeyedRow};
use crate::error::Result;
use crate::short;
use crate::simd::{self, AHEAD_ROWS, BURST_ROWS};
use crate::spill::{Pages, Workspace};
use crate::value::BATCH_ROWS;

const SLOTS: usize = 12;
/// Two slots in three are used.
pub const BYTES_PER_ROW: usize = 8;

/// The table is filled in shards, each under its own lock. One this large never draws more keys than it has slots.
const SHARD_BUCKETS_MIN: usize = 1024;
const SHARDS_MAX: usize = 64;
/// The rows that a worker collects for a shard before it takes the lock.
const WAITING_ROWS: usize = 512;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Bucket {
    /// A byte of each slot's hash. The last byte counts the slots in use.
    tags: [u8; 16],
    /// An entry's place, and more of its hash in the bits that this leaves.
    slots: [u32; SLOTS],
}

impl Bucket {
    #[inline(always)]
    fn len(&self) -> usize {
        usize::from(self.tags[15])
    }

    /// A bit for each slot that has the tag of `hash`.
    #[inline(always)]
    fn tagged(&self, hash: u64) -> u32 {
        simd::find_in_16(&self.tags, hash as u8) & ((1 << self.len()) - 1)
    }
}

/// Where hashes belong, and what a slot says.
#[derive(Clone, Copy)]
struct Scheme<'a> {
    arena: &'a Arena<'a>,
    shards: usize,
    shard_buckets: usize,
    place_mask: u32,
}

impl<'a> Scheme<'a> {
    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        scale(hash, self.shards * self.shard_buckets)
    }

    #[inline(always)]
    fn slot(&self, hash: u64, place: Place) -> u32 {
        (hash >> 8) as u32 & !self.place_mask | place.bits()
    }

    /// The place in the first of the `tagged` slots whose further bits of the hash fit. It untags those that it passes.
    #[inline(always)]
    fn next_candidate(&self, bucket: &Bucket, tagged: &mut u32, hash: u64) -> Option<Place> {
        loop {
            let slot = *bucket.slots.get(tagged.trailing_zeros() as usize)?;
            *tagged &= *tagged - 1;
            if (slot ^ (hash >> 8) as u32) & !self.place_mask == 0 {
                // SAFETY: a slot in use holds nothing but the bits of a place in this arena under the mask.
                return Some(unsafe { Place::from_bits(slot & self.place_mask) });
            }
        }
    }

    /// The entry that has `key`, or else the bucket where it would go. `at` is its home within `shard`.
    #[inline(never)]
    fn find<'k>(
        &self,
        shard: &[Bucket],
        mut at: usize,
        hash: u64,
        key: impl Fn() -> &'k [u8],
    ) -> Result<Entry<'a>, usize> {
        for _ in 0..shard.len() {
            let (bucket, mut tagged) = (&shard[at], shard[at].tagged(hash));
            while let Some(place) = self.next_candidate(bucket, &mut tagged, hash) {
                let entry = self.arena.entry(place);
                if short::equal(entry.key(), key()) {
                    return Ok(entry);
                }
            }
            if bucket.len() < SLOTS {
                return Err(at);
            }
            at = if at + 1 == shard.len() { 0 } else { at + 1 };
        }
        unreachable!("a shard has half as many slots again as it draws keys")
    }

    /// Enters `rows`, which all belong in the shard `number`. Rows that share a key are marked as contested.
    #[inline(never)]
    fn insert(&self, number: usize, shard: &mut [Bucket], rows: &[(u64, Place)]) {
        let home = |hash| self.home(hash) - number * self.shard_buckets;
        let prefetch =
            |&(hash, _): &(u64, Place), shard: &[Bucket]| simd::prefetch(shard.as_ptr().wrapping_add(home(hash)));
        rows.iter().take(AHEAD_ROWS).for_each(|row| prefetch(row, shard));
        for (number, &(hash, place)) in rows.iter().enumerate() {
            if let Some(ahead) = rows.get(number + AHEAD_ROWS) {
                prefetch(ahead, shard);
            }
            let mut at = home(hash);
            if shard[at].tagged(hash) != 0 || shard[at].len() == SLOTS {
                match self.find(shard, at, hash, || self.arena.entry(place).key()) {
                    Ok(other) => {
                        self.arena.entry(place).contest();
                        other.contest();
                        continue;
                    }
                    Err(with_room) => at = with_room,
                }
            }
            let bucket = &mut shard[at];
            let len = bucket.len();
            (bucket.slots[len], bucket.tags[len], bucket.tags[15]) =
                (self.slot(hash, place), hash as u8, len as u8 + 1);
        }
    }
}

/// Maps the hashes evenly and in order onto the numbers below `count`.
#[inline(always)]
fn scale(hash: u64, count: usize) -> usize {
    ((u128::from(hash) * count as u128) >> 64) as usize
}

pub struct Table<'a> {
    scheme: Scheme<'a>,
    memory: Pages,
}

impl<'a> Table<'a> {
    /// Enters every row of the arena, of which there are `rows`.
    pub fn build(arena: &'a Arena, rows: usize, workspace: &Workspace) -> Result<Table<'a>> {
        let buckets = rows * BYTES_PER_ROW / size_of::<Bucket>() + 1;
        let shards = (buckets / SHARD_BUCKETS_MIN).clamp(1, SHARDS_MAX);
        let place_mask = u32::MAX >> arena.place_bound().leading_zeros();
        let scheme = Scheme { arena, shards, shard_buckets: buckets.div_ceil(shards), place_mask };
        let mut memory = Pages::huge(shards * scheme.shard_buckets * size_of::<Bucket>())?;

        let locked: Vec<_> =
            bytemuck::cast_slice_mut(&mut memory).chunks_mut(scheme.shard_buckets).map(Mutex::new).collect();
        let insert = |shard: usize, rows: &mut Vec<(u64, Place)>| {
            scheme.insert(shard, &mut locked[shard].lock().unwrap(), rows);
            rows.clear();
        };
        let mut workers = workspace.per_worker(|| Waiting(std::array::from_fn(|_| Vec::new())));
        workspace.spread(&mut workers, arena.slab_count(), |Waiting(waiting), slab| {
            let hasher = KeyHasher::new();
            for (place, entry) in arena.entries(slab) {
                let hash = hasher.hash(entry.key());
                let shard = scale(hash, shards);
                waiting[shard].push((hash, place));
                if waiting[shard].len() == WAITING_ROWS {
                    insert(shard, &mut waiting[shard]);
                }
            }
            Ok(())
        })?;
        for Waiting(waiting) in &mut workers {
            waiting[..shards].iter_mut().enumerate().for_each(|(shard, rows)| insert(shard, rows));
        }
        Ok(Table { scheme, memory })
    }

    /// Hands over each of a batch of rows with its hash, and the entry of its key if there is one.
    #[inline(never)]
    pub fn probe(
        &self,
        rows: &[KeyedRow],
        mut each: impl FnMut(u64, &KeyedRow, Option<Entry>) -> Result<()>,
    ) -> Result<()> {
        let (scheme, hasher, buckets) =
            (self.scheme, KeyHasher::new(), bytemuck::cast_slice::<_, Bucket>(&self.memory));
        assert!(rows.len() <= BATCH_ROWS);
        let (mut hashes, mut candidates) = ([0; BATCH_ROWS], [None; BATCH_ROWS]);
        let entry_bytes = rows.first().map_or(0, |row| row.key.len() + row.body.len());
        for step in (0..rows.len() + 2 * AHEAD_ROWS).step_by(BURST_ROWS) {
            let burst =
                |behind: usize| step.saturating_sub(behind)..rows.len().min((step + BURST_ROWS).saturating_sub(behind));
            burst(0).for_each(|at| hashes[at] = hasher.hash(rows[at].key));
            burst(0).for_each(|at| simd::prefetch(buckets.as_ptr().wrapping_add(scheme.home(hashes[at]))));
            for at in burst(AHEAD_ROWS) {
                let bucket = &buckets[scheme.home(hashes[at])];
                let place = scheme.next_candidate(bucket, &mut bucket.tagged(hashes[at]), hashes[at]);
                candidates[at] = place.map(|place| scheme.arena.locate(place));
                if place.is_none() && bucket.len() == SLOTS {
                    simd::prefetch(std::ptr::from_ref(bucket).wrapping_add(1));
                }
            }
            burst(AHEAD_ROWS).filter_map(|at| candidates[at]).for_each(|spot| spot.prefetch(entry_bytes));
            for at in burst(2 * AHEAD_ROWS) {
                let (row, hash) = (&rows[at], hashes[at]);
                let entry = match candidates[at].map(Spot::entry) {
                    Some(entry) if short::equal(entry.key(), row.key) => Some(entry),
                    None if buckets[scheme.home(hash)].len() < SLOTS => None,
                    _ => {
                        let first = scale(hash, scheme.shards) * scheme.shard_buckets;
                        let shard = &buckets[first..first + scheme.shard_buckets];
                        scheme.find(shard, scheme.home(hash) - first, hash, || row.key).ok()
                    }
                };
                each(hash, row, entry)?;
            }
        }
        Ok(())
    }
}

/// One worker's rows for each shard.
#[repr(align(128))]
struct Waiting([Vec<(u64, Place)>; SHARDS_MAX]);
