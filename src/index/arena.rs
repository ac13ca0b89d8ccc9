//! The right rows in memory: entries end to end in slabs of one huge page each.
//!
//! An entry is a head word (state and lengths), the row id, the body and the key, padded to a word. A left row
//! that settles with it writes its own id over the start of the body, so a match takes no further memory.
//!
//! The contract that makes sharing sound: while the arena is shared, head words are only touched atomically, ids
//! and keys are never written, and a body is only touched by the one thread that set its entry's `TAKEN` flag.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::groups::KeyedRow;
use crate::error::Result;
use crate::short;
use crate::simd;
use crate::source::RowId;
use crate::spill::{HUGE_PAGE_BYTES, Pages};

const WORD: usize = 4;
const SLAB_WORD_BITS: u32 = (HUGE_PAGE_BYTES / WORD).ilog2();
/// So that a place, and one more, fit in 32 bits.
pub const SLABS_MAX: usize = (1 << (32 - SLAB_WORD_BITS)) - 1;
/// A body must have room for a left row's id.
pub const BODY_BYTES_MIN: usize = size_of::<RowId>();

// The head word, from its lowest bit: flags, a note, the key's length, the body's length.
const TAKEN: u32 = 1;
const SETTLED: u32 = 2;
const CONTESTED: u32 = 4;
const FLAGS: u32 = TAKEN | SETTLED | CONTESTED;
const NOTE_SHIFT: u32 = 3;
const KEY_SHIFT: u32 = 5;
const BODY_SHIFT: u32 = 16;
/// As the key's length, it says that two more words hold both lengths.
const LONG: usize = (1 << (BODY_SHIFT - KEY_SHIFT)) - 1;

/// Where the parts of an entry lie, from its head word.
#[derive(Clone, Copy)]
struct Layout {
    id_at: usize,
    body_bytes: usize,
    key_bytes: usize,
}

impl Layout {
    #[inline(always)]
    fn of(row: &KeyedRow) -> Layout {
        let is_long = row.key.len() >= LONG || row.body.len() >> (32 - BODY_SHIFT) != 0;
        Layout { id_at: if is_long { 3 * WORD } else { WORD }, body_bytes: row.body.len(), key_bytes: row.key.len() }
    }

    #[inline(always)]
    fn body_at(self) -> usize {
        self.id_at + size_of::<RowId>()
    }

    #[inline(always)]
    fn key_at(self) -> usize {
        self.body_at() + self.body_bytes
    }

    #[inline(always)]
    fn bytes(self) -> usize {
        (self.key_at() + self.key_bytes).next_multiple_of(WORD)
    }
}

/// Entries that one worker has written.
pub struct Slab {
    pages: Pages,
    len: usize,
    rows: usize,
}

/// What became of an entry.
pub enum Fate<'a> {
    /// No other row has its key.
    Alone(KeyedRow<'a>),
    /// Other rows have its key, and are in the residue.
    Unsettled(KeyedRow<'a>),
    /// It settled with a left row. If it is contested, another left row came after.
    Settled { left: RowId, right: RowId, note: u8, is_contested: bool },
}

impl Slab {
    /// `bytes` is at most a huge page. `is_first` spares a small job the cost of zeroing one.
    pub fn new(bytes: usize, is_first: bool) -> Result<Slab> {
        assert!(bytes <= HUGE_PAGE_BYTES);
        Ok(Slab { pages: if is_first { Pages::new(bytes)? } else { Pages::huge(bytes)? }, len: 0, rows: 0 })
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Adds rows until the slab is full, and returns the rest.
    #[inline(never)]
    pub fn extend<'r, 'a>(&mut self, rows: &'r [KeyedRow<'a>]) -> &'r [KeyedRow<'a>] {
        let (mut free, mut count) = (&mut self.pages[self.len..], 0);
        for row in rows {
            assert!(row.body.len() >= BODY_BYTES_MIN);
            let layout = Layout::of(row);
            if layout.bytes() > free.len() {
                break;
            }
            let entry;
            (entry, free) = free.split_at_mut(layout.bytes());
            let mut head = (layout.key_bytes as u32) << KEY_SHIFT | (layout.body_bytes as u32) << BODY_SHIFT;
            let start = entry.as_mut_ptr();
            // SAFETY: the layout's parts lie within its `bytes`, which is how long the entry is.
            unsafe {
                if layout.id_at != WORD {
                    head = (LONG as u32) << KEY_SHIFT;
                    start
                        .add(WORD)
                        .cast::<[u32; 2]>()
                        .write_unaligned([layout.key_bytes as u32, layout.body_bytes as u32]);
                }
                start.cast::<u32>().write_unaligned(head);
                start.add(layout.id_at).cast::<RowId>().write_unaligned(row.id);
                short::copy_to(row.body, start.add(layout.body_at()));
                short::copy_to(row.key, start.add(layout.key_at()));
            }
            count += 1;
        }
        let free_bytes = free.len();
        (self.len, self.rows) = (self.pages.len() - free_bytes, self.rows + count);
        &rows[count..]
    }

    /// Hands over each entry's fate, and frees the slab.
    #[inline(never)]
    pub fn drain(mut self, mut each: impl FnMut(Fate) -> Result<()>) -> Result<()> {
        let arena = Arena::new(std::slice::from_mut(&mut self));
        for (_, entry) in arena.entries(0) {
            // SAFETY: this arena is local to one thread, which claims nothing while the body is borrowed.
            let body = unsafe { entry.bytes(entry.layout.body_at(), entry.layout.body_bytes) };
            let (head, right) = (entry.head().load(Relaxed), entry.id());
            each(match head & FLAGS {
                0 => Fate::Alone(KeyedRow { key: entry.key(), id: right, body }),
                flags if flags & SETTLED == 0 => Fate::Unsettled(KeyedRow { key: entry.key(), id: right, body }),
                flags => {
                    let left = bytemuck::pod_read_unaligned(&body[..BODY_BYTES_MIN]);
                    let note = (head >> NOTE_SHIFT & 3) as u8;
                    Fate::Settled { left, right, note, is_contested: flags & CONTESTED != 0 }
                }
            })?;
        }
        Ok(())
    }
}

/// An entry's slab and word. Only [`Arena::entries`] makes one; [`Place::bits`] lets a table store it.
#[derive(Clone, Copy)]
pub struct Place(u32);

impl Place {
    /// Never zero, and below [`Arena::place_bound`].
    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.0 + 1
    }

    /// # Safety
    /// `bits` must come from [`Place::bits`], of a place in the arena that this one will be used with.
    #[inline(always)]
    pub unsafe fn from_bits(bits: u32) -> Place {
        Place(bits - 1)
    }
}

/// All slabs, shared among the workers.
pub struct Arena<'a> {
    slabs: Vec<(*mut u8, usize)>,
    borrowed: PhantomData<&'a mut [Slab]>,
}

// SAFETY: see the module's contract; `Entry` offers no other access.
unsafe impl Sync for Arena<'_> {}

impl<'a> Arena<'a> {
    pub fn new(slabs: &'a mut [Slab]) -> Arena<'a> {
        assert!(slabs.len() <= SLABS_MAX);
        let slabs = slabs.iter_mut().map(|slab| (slab.pages.as_mut_ptr(), slab.len)).collect();
        Arena { slabs, borrowed: PhantomData }
    }

    pub fn slab_count(&self) -> usize {
        self.slabs.len()
    }

    pub fn place_bound(&self) -> u32 {
        ((self.slabs.len() as u32) << SLAB_WORD_BITS) + 1
    }

    #[inline(always)]
    pub fn entries(&self, slab: usize) -> impl Iterator<Item = (Place, Entry<'_>)> {
        let ((start, len), mut at) = (self.slabs[slab], 0);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let place = (at < len).then_some(Place(((slab << SLAB_WORD_BITS) | (at / WORD)) as u32))?;
                // Each entry says where the next one is, so the processor cannot run ahead by itself.
                simd::prefetch(start.wrapping_add(at + 2048));
                let entry = Spot::new(start.wrapping_add(at)).entry();
                at += entry.layout.bytes();
                Some((place, entry))
            },
        )
    }

    #[inline(always)]
    pub fn locate(&self, place: Place) -> Spot<'_> {
        let word = (place.0 & ((1 << SLAB_WORD_BITS) - 1)) as usize;
        Spot::new(self.slabs[(place.0 >> SLAB_WORD_BITS) as usize].0.wrapping_add(word * WORD))
    }

    #[inline(always)]
    pub fn entry(&self, place: Place) -> Entry<'_> {
        self.locate(place).entry()
    }
}

/// The address of an entry that has not been read yet.
#[derive(Clone, Copy)]
pub struct Spot<'a>(NonNull<u8>, PhantomData<&'a ()>);

impl<'a> Spot<'a> {
    #[inline(always)]
    fn new(start: *mut u8) -> Spot<'a> {
        Spot(NonNull::new(start).expect("it is within a slab"), PhantomData)
    }

    /// `row_bytes` is a guess at the size of its key and body.
    #[inline(always)]
    pub fn prefetch(self, row_bytes: usize) {
        simd::prefetch_range(self.0.as_ptr(), (row_bytes + WORD + size_of::<RowId>() - 1).min(512));
    }

    #[inline(always)]
    pub fn entry(self) -> Entry<'a> {
        let layout = Layout { id_at: WORD, body_bytes: 0, key_bytes: 0 };
        let mut entry = Entry { start: self.0.as_ptr(), layout, arena: PhantomData };
        let head = entry.head().load(Relaxed);
        entry.layout.key_bytes = (head >> KEY_SHIFT) as usize & LONG;
        entry.layout.body_bytes = (head >> BODY_SHIFT) as usize;
        if entry.layout.key_bytes == LONG {
            // SAFETY: a long entry has its lengths in the next two words, which are never written again.
            let [key_bytes, body_bytes]: [u32; 2] =
                bytemuck::pod_read_unaligned(unsafe { entry.bytes(WORD, 2 * WORD) });
            entry.layout = Layout { id_at: 3 * WORD, body_bytes: body_bytes as usize, key_bytes: key_bytes as usize };
        }
        entry
    }
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    start: *mut u8,
    layout: Layout,
    arena: PhantomData<&'a ()>,
}

impl<'a> Entry<'a> {
    #[inline(always)]
    fn head(self) -> &'a AtomicU32 {
        // SAFETY: entries start at a word of a page-aligned slab, and head words are only touched atomically.
        unsafe { AtomicU32::from_ptr(self.start.cast()) }
    }

    /// # Safety
    /// The range must lie within the entry, and nobody may write to it while the slice lives.
    #[inline(always)]
    unsafe fn bytes(self, at: usize, len: usize) -> &'a [u8] {
        // SAFETY: as the caller promises.
        unsafe { std::slice::from_raw_parts(self.start.add(at), len) }
    }

    #[inline(always)]
    fn id(self) -> RowId {
        // SAFETY: the layout is the one that the entry was written with, and ids are never written again.
        bytemuck::pod_read_unaligned(unsafe { self.bytes(self.layout.id_at, size_of::<RowId>()) })
    }

    #[inline(always)]
    pub fn key(self) -> &'a [u8] {
        // SAFETY: as for the id.
        unsafe { self.bytes(self.layout.key_at(), self.layout.key_bytes) }
    }

    /// Marks the key as one that several rows of a side have.
    #[inline]
    pub fn contest(self) {
        if self.head().load(Relaxed) & CONTESTED == 0 {
            self.head().fetch_or(CONTESTED | TAKEN, Relaxed);
        }
    }

    /// Offers the entry to the left row `left`. If that is the first with its key, `settle` sees the right row, and
    /// may settle the two by returning a note below 4. Returns whether it did.
    #[inline(always)]
    pub fn claim(self, left: RowId, settle: impl FnOnce(KeyedRow) -> Result<Option<u8>>) -> Result<bool> {
        // Most rows settle with note 0, and then this is the only atomic write.
        let free = self.head().load(Relaxed) & !FLAGS;
        if self.head().compare_exchange(free, free | TAKEN | SETTLED, Relaxed, Relaxed).is_err() {
            self.contest();
            return Ok(false);
        }
        // SAFETY: this thread set `TAKEN`, so no other touches the body, and the slice is gone before the write below.
        let body = unsafe { self.bytes(self.layout.body_at(), self.layout.body_bytes) };
        let Some(note) = settle(KeyedRow { key: self.key(), id: self.id(), body })? else {
            self.head().fetch_and(!SETTLED, Relaxed);
            return Ok(false);
        };
        // SAFETY: as above; `extend` made sure that the body has room for an id.
        unsafe { self.start.add(self.layout.body_at()).cast::<RowId>().write_unaligned(left) };
        if note != 0 {
            self.head().fetch_or(u32::from(note & 3) << NOTE_SHIFT, Relaxed);
        }
        Ok(true)
    }
}
