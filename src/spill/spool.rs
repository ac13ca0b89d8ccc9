//! An append-only list of records that is read once, in the order written.
//!
//! It holds one block in memory while it is written or read. The rest is in the [`Store`].

use super::framing::{self, HEAD_BYTES_MAX};
use super::store::{Block, Store};
use crate::error::Result;
use crate::short::{Append, Pen};
use crate::simd;

pub struct Spool<'w> {
    store: &'w Store,
    tail: Vec<u8>,
    blocks: Vec<Block>,
    stored_bytes: u64,
    records: u64,
    key_min: u64,
    key_max: u64,
}

impl<'w> Spool<'w> {
    pub fn new(store: &'w Store) -> Spool<'w> {
        Spool { store, tail: Vec::new(), blocks: Vec::new(), stored_bytes: 0, records: 0, key_min: !0, key_max: 0 }
    }

    #[inline(always)]
    pub fn push(&mut self, key: u64, body: &[u8]) -> Result<()> {
        self.push_with(
            key,
            body.len(),
            #[inline(always)]
            |out| out.append_short(body),
        )
    }

    /// Appends a record whose body, of exactly `body_bytes`, `write` appends.
    #[inline(always)]
    pub fn push_with(&mut self, key: u64, body_bytes: usize, write: impl FnOnce(&mut Pen)) -> Result<()> {
        self.records += 1;
        self.key_min = self.key_min.min(key);
        self.key_max = self.key_max.max(key);
        if self.tail.capacity() - self.tail.len() < HEAD_BYTES_MAX + body_bytes {
            self.make_room(HEAD_BYTES_MAX + body_bytes);
        }
        // A sorter writes to more spools than the processor's own prefetcher can follow.
        let start = self.tail.len();
        simd::prefetch(self.tail.as_ptr().wrapping_add(start + 2 * body_bytes + 64));
        let mut pen = Pen::new(&mut self.tail);
        framing::put_head(&mut pen, key, body_bytes);
        write(&mut pen);
        drop(pen);
        debug_assert_eq!(self.tail.len() - start, framing::length_bytes(body_bytes) + size_of::<u64>() + body_bytes);
        if self.tail.len() >= self.store.block_bytes() { self.store_full_blocks() } else { Ok(()) }
    }

    fn tail_bytes(&self) -> usize {
        self.store.block_bytes() + 256
    }

    #[cold]
    fn make_room(&mut self, bytes: usize) {
        self.tail.reserve_exact(bytes.max(self.tail_bytes() - self.tail.len()));
    }

    #[cold]
    fn store_full_blocks(&mut self) -> Result<()> {
        let full_bytes = self.tail.len() - self.tail.len() % self.store.block_bytes();
        for block in self.tail[..full_bytes].chunks(self.store.block_bytes()) {
            self.blocks.push(self.store.write(block)?);
        }
        self.stored_bytes += full_bytes as u64;
        self.tail.drain(..full_bytes);
        self.tail.shrink_to(self.tail_bytes());
        Ok(())
    }

    /// Gives up the buffer. Nothing may be pushed afterwards.
    pub fn seal(&mut self) -> Result<()> {
        let tail = std::mem::take(&mut self.tail);
        if !tail.is_empty() {
            self.blocks.push(self.store.write(&tail)?);
            self.stored_bytes += tail.len() as u64;
        }
        Ok(())
    }

    pub fn records(&self) -> u64 {
        self.records
    }

    pub fn bytes(&self) -> u64 {
        self.stored_bytes + self.tail.len() as u64
    }

    /// The least and the greatest key; inverted while there is none.
    pub fn key_range(&self) -> (u64, u64) {
        (self.key_min, self.key_max)
    }

    /// Copies all records to `out`, which is [`Spool::bytes`] long.
    pub fn load(self, out: &mut [u8]) -> Result<()> {
        let (stored, tail) = out.split_at_mut(self.stored_bytes as usize);
        tail.copy_from_slice(&self.tail);
        let mut pieces = self.blocks.iter().zip(stored.chunks_mut(self.store.block_bytes()));
        pieces.try_for_each(|(&block, piece)| self.store.read(block, piece))
    }

    pub fn into_reader(mut self) -> SpoolReader<'w> {
        self.blocks.reverse();
        SpoolReader { spool: self, buffer: Vec::new(), start: 0, next: 0 }
    }

    pub fn for_each(self, mut each: impl FnMut(u64, &[u8]) -> Result<()>) -> Result<()> {
        let mut reader = self.into_reader();
        while reader.advance()? {
            let (key, body) = reader.current();
            each(key, body)?;
        }
        Ok(())
    }
}

impl Drop for Spool<'_> {
    fn drop(&mut self) {
        self.blocks.iter().for_each(|&block| self.store.free(block));
    }
}

/// Reads a spool, and frees each block as it goes.
pub struct SpoolReader<'w> {
    /// Its blocks are reversed, and hold what has not been read.
    spool: Spool<'w>,
    buffer: Vec<u8>,
    start: usize,
    next: usize,
}

impl SpoolReader<'_> {
    /// Moves to the next record, if there is one.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        self.start = self.next;
        loop {
            if let Some((_, _, rest)) = framing::take_record(&self.buffer[self.start..]) {
                self.next = self.buffer.len() - rest.len();
                return Ok(true);
            }
            if !self.refill()? {
                return Ok(false);
            }
        }
    }

    #[inline]
    pub fn current(&self) -> (u64, &[u8]) {
        let (key, body, _) = framing::take_record(&self.buffer[self.start..]).expect("the reader is on a record");
        (key, body)
    }

    #[cold]
    fn refill(&mut self) -> Result<bool> {
        self.buffer.drain(..self.start);
        (self.start, self.next) = (0, 0);
        let (spool, kept) = (&mut self.spool, self.buffer.len());
        let Some(block) = spool.blocks.pop() else {
            self.buffer.append(&mut spool.tail);
            return Ok(self.buffer.len() > kept);
        };
        let bytes = spool.stored_bytes.min(spool.store.block_bytes() as u64);
        spool.stored_bytes -= bytes;
        self.buffer.resize(kept + bytes as usize, 0);
        let read = spool.store.read(block, &mut self.buffer[kept..]);
        spool.store.free(block);
        read.map(|()| true)
    }
}
