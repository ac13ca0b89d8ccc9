//! Equal blocks of bytes: the first few megabytes in memory, the rest in a handful of temporary files.
//!
//! Every spool of a run shares these files, so the number of descriptors does not grow with the partitions.
//! Freed blocks are written again, so the files grow only to what is alive at one time.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::{Mutex, MutexGuard, OnceLock};

use super::budget::Budget;
use super::disk::Disk;
use super::pages::{HUGE_PAGE_BYTES, Pages};
use crate::error::{Error, Result};

/// The kernel lets one thread write to a file at a time, so each of up to this many workers gets its own.
const FILES_MAX: usize = 15;
const IN_MEMORY: usize = FILES_MAX;
const SLOT_BITS: u32 = 28;

/// A block's shelf (a file, or memory) and its slot there.
#[derive(Clone, Copy, Debug)]
pub struct Block(u32);

impl Block {
    fn new(shelf: usize, slot: u32) -> Block {
        Block((shelf as u32) << SLOT_BITS | slot)
    }

    fn shelf(self) -> usize {
        (self.0 >> SLOT_BITS) as usize
    }

    fn slot(self) -> u32 {
        self.0 & ((1 << SLOT_BITS) - 1)
    }
}

#[derive(Default)]
struct Slots {
    freed: Vec<u32>,
    used: u32,
}

#[derive(Default)]
struct FileShelf {
    file: OnceLock<File>,
    slots: Mutex<Slots>,
    writing: Mutex<()>,
}

pub struct Store {
    pub disk: Disk,
    block_bytes: usize,
    memory_slots: Mutex<Slots>,
    memory_slots_max: u32,
    slabs: Vec<Mutex<Option<Pages>>>,
    files: Vec<FileShelf>,
}

impl Store {
    pub fn new(budget: &Budget, disk: Disk) -> Store {
        // A slab is resident as a whole once it is touched, so the pool holds whole slabs.
        let slabs = (budget.pool_bytes / HUGE_PAGE_BYTES).max(1);
        Store {
            disk,
            block_bytes: budget.block_bytes,
            memory_slots: Mutex::default(),
            memory_slots_max: (budget.pool_bytes.min(slabs * HUGE_PAGE_BYTES) / budget.block_bytes) as u32,
            slabs: (0..slabs).map(|_| Mutex::new(None)).collect(),
            files: (0..budget.workers.min(FILES_MAX)).map(|_| FileShelf::default()).collect(),
        }
    }

    #[inline]
    pub fn block_bytes(&self) -> usize {
        self.block_bytes
    }

    /// Stores up to one block of bytes.
    pub fn write(&self, bytes: &[u8]) -> Result<Block> {
        assert!(bytes.len() <= self.block_bytes);
        if let Some(slot) = self.take_memory_slot() {
            let (slab, at) = self.slab_of(slot);
            let mut pages = self.slabs[slab].lock().unwrap();
            let pages = match &mut *pages {
                Some(pages) => pages,
                None if slab == 0 => pages.insert(Pages::new(HUGE_PAGE_BYTES)?),
                None => pages.insert(Pages::huge(HUGE_PAGE_BYTES)?),
            };
            pages[at..at + bytes.len()].copy_from_slice(bytes);
            return Ok(Block::new(IN_MEMORY, slot));
        }
        let (number, _writing) = self.idle_file();
        let shelf = &self.files[number];
        if shelf.file.get().is_none() {
            shelf.file.set(self.disk.create()?).expect("only the writer creates the file");
        }
        let slot = self.take_file_slot(shelf)?;
        let file = shelf.file.get().expect("the file was just created");
        file.write_all_at(bytes, self.file_offset(slot)).map_err(|cause| self.disk.fault("write", cause))?;
        Ok(Block::new(number, slot))
    }

    /// Fills `bytes` from the start of the block.
    pub fn read(&self, block: Block, bytes: &mut [u8]) -> Result<()> {
        if block.shelf() == IN_MEMORY {
            let (slab, at) = self.slab_of(block.slot());
            let pages = self.slabs[slab].lock().unwrap();
            bytes.copy_from_slice(&pages.as_ref().expect("the block was written")[at..at + bytes.len()]);
            return Ok(());
        }
        let file = self.files[block.shelf()].file.get().expect("the block was written");
        file.read_exact_at(bytes, self.file_offset(block.slot())).map_err(|cause| self.disk.fault("read", cause))
    }

    pub fn free(&self, block: Block) {
        let slots = if block.shelf() == IN_MEMORY { &self.memory_slots } else { &self.files[block.shelf()].slots };
        slots.lock().unwrap().freed.push(block.slot());
    }

    fn take_memory_slot(&self) -> Option<u32> {
        let mut slots = self.memory_slots.lock().unwrap();
        slots.freed.pop().or_else(|| {
            let slot = Some(slots.used).filter(|&slot| slot < self.memory_slots_max)?;
            slots.used += 1;
            Some(slot)
        })
    }

    fn take_file_slot(&self, shelf: &FileShelf) -> Result<u32> {
        let mut slots = shelf.slots.lock().unwrap();
        if let Some(slot) = slots.freed.pop() {
            return Ok(slot);
        }
        if slots.used >> SLOT_BITS != 0 {
            let limit_gib = self.file_offset(slots.used) >> 30;
            return Err(Error::failed(format!("a temporary file has reached its limit of {limit_gib} GiB")));
        }
        self.disk.grow(self.block_bytes as u64)?;
        slots.used += 1;
        Ok(slots.used - 1)
    }

    /// A file that nobody is writing to, preferably one with a freed block.
    fn idle_file(&self) -> (usize, MutexGuard<'_, ()>) {
        let numbered = || self.files.iter().enumerate();
        let with_room = numbered().filter(|(_, shelf)| !shelf.slots.lock().unwrap().freed.is_empty());
        let idle = with_room.chain(numbered()).find_map(|(at, shelf)| Some((at, shelf.writing.try_lock().ok()?)));
        idle.unwrap_or_else(|| (0, self.files[0].writing.lock().unwrap()))
    }

    fn slab_of(&self, slot: u32) -> (usize, usize) {
        let offset = slot as usize * self.block_bytes;
        (offset / HUGE_PAGE_BYTES, offset % HUGE_PAGE_BYTES)
    }

    fn file_offset(&self, slot: u32) -> u64 {
        u64::from(slot) * self.block_bytes as u64
    }
}
