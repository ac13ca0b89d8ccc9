//! A vector that pages itself out, so that a pass is written once for groups of any size.
//!
//! While it fits its share of memory it is a plain `Vec`. Beyond that, the same memory becomes a cache of blocks:
//! reading in order, or with a few cursors, stays fast, while reading at random costs a system call each time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use bytemuck::Pod;

use super::store::{Block, Store};
use super::workspace::Workspace;
use crate::error::Result;

const FRAMES_MIN: usize = 4;
const NOT_CACHED: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Page {
    /// `None` while the cached copy is newer than any stored one.
    block: Option<Block>,
    frame: u32,
}

pub struct SpillVec<'w, T: Pod> {
    store: &'w Store,
    /// The items, or once `pages` is not empty, the frames of the cache.
    items: Vec<T>,
    len: usize,
    page_shift: u32,
    frames: usize,
    pages: Vec<Page>,
    page_in_frame: Vec<usize>,
    next_victim: usize,
}

impl<'w, T: Pod> SpillVec<'w, T> {
    pub fn new(workspace: &'w Workspace, memory_bytes: usize) -> SpillVec<'w, T> {
        let page_shift = (workspace.budget.block_bytes / size_of::<T>()).ilog2();
        let frames = (memory_bytes / (size_of::<T>() << page_shift)).max(FRAMES_MIN);
        let (items, pages, page_in_frame) = (Vec::new(), Vec::new(), Vec::new());
        SpillVec { store: &workspace.store, items, len: 0, page_shift, frames, pages, page_in_frame, next_victim: 0 }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn push(&mut self, item: T) -> Result<()> {
        self.len += 1;
        if self.pages.is_empty() && self.items.len() < self.capacity() {
            self.items.push(item);
            return Ok(());
        }
        self.push_paged(item)
    }

    #[inline]
    pub fn extend_from_slice(&mut self, items: &[T]) -> Result<()> {
        if self.pages.is_empty() && self.items.len() + items.len() <= self.capacity() {
            self.items.extend_from_slice(items);
            self.len += items.len();
            return Ok(());
        }
        items.iter().try_for_each(|&item| self.push(item))
    }

    /// The items in `range`. If they are paged, they are gathered in `buffer`.
    #[inline]
    pub fn slice<'a>(&'a mut self, range: Range<usize>, buffer: &'a mut Vec<T>) -> Result<&'a [T]> {
        if self.pages.is_empty() {
            return Ok(&self.items[range]);
        }
        buffer.clear();
        while buffer.len() < range.len() {
            let at = range.start + buffer.len();
            let page_end = ((at >> self.page_shift) + 1) << self.page_shift;
            let cached = self.cached(at)?;
            buffer.extend_from_slice(&self.items[cached..cached + (page_end.min(range.end) - at)]);
        }
        Ok(buffer)
    }

    #[inline]
    pub fn get(&mut self, at: usize) -> Result<T> {
        let at = if self.pages.is_empty() { at } else { self.cached(at)? };
        Ok(self.items[at])
    }

    #[inline]
    pub fn set(&mut self, at: usize, item: T) -> Result<()> {
        if self.pages.is_empty() {
            self.items[at] = item;
            return Ok(());
        }
        let cached = self.cached(at)?;
        self.items[cached] = item;
        if let Some(outdated) = self.pages[at >> self.page_shift].block.take() {
            self.store.free(outdated);
        }
        Ok(())
    }

    #[inline]
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        if !self.pages.is_empty() {
            if self.len > 0 {
                return;
            }
            self.free_pages();
        }
        self.items.truncate(len);
    }

    /// Keeps the items that `keep` returns true for, in order. It may change them.
    #[inline]
    pub fn retain(&mut self, mut keep: impl FnMut(&mut T) -> Result<bool>) -> Result<()> {
        let mut kept = 0;
        for at in 0..self.len {
            let mut item = self.get(at)?;
            if keep(&mut item)? {
                self.set(kept, item)?;
                kept += 1;
            }
        }
        self.truncate(kept);
        Ok(())
    }

    #[inline]
    pub fn for_each(&mut self, mut each: impl FnMut(T) -> Result<()>) -> Result<()> {
        (0..self.len).try_for_each(|at| each(self.get(at)?))
    }

    /// The first position from `start` on whose item `is_before` denies. It must hold for a prefix only.
    /// The search gallops, so it costs the logarithm of the distance rather than of the length.
    pub fn partition_point(&mut self, start: usize, mut is_before: impl FnMut(&T) -> bool) -> Result<usize> {
        let (mut low, mut step) = (start, 1);
        while low + step <= self.len && is_before(&self.get(low + step - 1)?) {
            low += step;
            step *= 2;
        }
        let mut high = (low + step - 1).min(self.len);
        while low < high {
            let middle = low.midpoint(high);
            if is_before(&self.get(middle)?) { low = middle + 1 } else { high = middle }
        }
        Ok(low)
    }

    /// Not stable: make the key unique.
    #[inline]
    pub fn sort_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) -> Result<()> {
        if self.pages.is_empty() {
            self.items.sort_unstable_by_key(key);
            return Ok(());
        }
        self.sort_paged(key)
    }

    #[inline]
    fn capacity(&self) -> usize {
        self.frames << self.page_shift
    }

    fn push_paged(&mut self, item: T) -> Result<()> {
        if self.pages.is_empty() {
            self.pages = (0..self.frames).map(|frame| Page { block: None, frame: frame as u32 }).collect();
            self.page_in_frame = (0..self.frames).collect();
        }
        if (self.len - 1) >> self.page_shift == self.pages.len() {
            self.pages.push(Page { block: None, frame: NOT_CACHED });
        }
        self.set(self.len - 1, item)
    }

    /// Where in the cache the item at `at` is, after loading it if need be.
    #[inline]
    fn cached(&mut self, at: usize) -> Result<usize> {
        assert!(at < self.len);
        let page = at >> self.page_shift;
        if self.pages[page].frame == NOT_CACHED {
            self.load(page, self.next_victim)?;
            self.next_victim = (self.next_victim + 1) % self.frames;
        }
        Ok((self.pages[page].frame as usize) << self.page_shift | at & ((1 << self.page_shift) - 1))
    }

    #[cold]
    fn load(&mut self, page: usize, frame: usize) -> Result<()> {
        self.evict(frame)?;
        if let Some(block) = self.pages[page].block {
            self.store.read(block, self.frame_bytes(frame))?;
        }
        self.pages[page].frame = frame as u32;
        self.page_in_frame[frame] = page;
        Ok(())
    }

    fn evict(&mut self, frame: usize) -> Result<()> {
        let page = self.page_in_frame[frame];
        if self.pages.get(page).is_some_and(|page| page.frame as usize == frame) {
            if self.pages[page].block.is_none() {
                self.pages[page].block = Some(self.store.write(self.frame_bytes(frame))?);
            }
            self.pages[page].frame = NOT_CACHED;
        }
        Ok(())
    }

    fn frame_bytes(&mut self, frame: usize) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.items[frame << self.page_shift..(frame + 1) << self.page_shift])
    }

    fn free_pages(&mut self) {
        self.pages.drain(..).filter_map(|page| page.block).for_each(|block| self.store.free(block));
    }

    #[cold]
    fn sort_paged<K: Ord>(&mut self, key: impl Fn(&T) -> K) -> Result<()> {
        let mut sorted_len = 1;
        while sorted_len < self.len && key(&self.get(sorted_len - 1)?) <= key(&self.get(sorted_len)?) {
            sorted_len += 1;
        }
        if sorted_len == self.len {
            return Ok(());
        }
        let mut run_len = self.capacity();
        for start in (0..self.len).step_by(run_len) {
            let len = run_len.min(self.len - start);
            (0..self.frames).try_for_each(|frame| self.evict(frame))?;
            for frame in 0..len.div_ceil(1 << self.page_shift) {
                let page = (start >> self.page_shift) + frame;
                self.load(page, frame)?;
                self.pages[page].block.take().into_iter().for_each(|block| self.store.free(block));
            }
            self.items[..len].sort_unstable_by_key(&key);
        }
        while run_len < self.len {
            run_len = self.merge_runs(run_len, &key)?;
        }
        Ok(())
    }

    /// Merges as many neighbouring runs as the cache can follow, and returns the length of the new runs.
    fn merge_runs<K: Ord>(&mut self, run_len: usize, key: impl Fn(&T) -> K) -> Result<usize> {
        let (merged_len, page_len) = (run_len.saturating_mul(self.frames / 2), 1 << self.page_shift);
        let (mut pages, mut page) = (Vec::new(), Vec::with_capacity(page_len));
        let mut written = 0;
        for start in (0..self.len).step_by(merged_len) {
            let end = self.len.min(start.saturating_add(merged_len));
            let mut heads = BinaryHeap::new();
            for at in (start..end).step_by(run_len) {
                heads.push(Reverse((key(&self.get(at)?), at)));
            }
            while let Some(mut head) = heads.peek_mut() {
                let at = head.0.1;
                page.push(self.get(at)?);
                written += 1;
                if page.len() == page_len || written == self.len {
                    page.resize(page_len, T::zeroed());
                    pages.push(Page { block: Some(self.store.write(bytemuck::cast_slice(&page))?), frame: NOT_CACHED });
                    page.clear();
                }
                if at + 1 < end && (at + 1) % run_len != 0 {
                    head.0 = (key(&self.get(at + 1)?), at + 1);
                } else {
                    std::collections::binary_heap::PeekMut::pop(head);
                }
            }
        }
        self.free_pages();
        self.pages = pages;
        Ok(merged_len)
    }
}

impl<T: Pod> Drop for SpillVec<'_, T> {
    fn drop(&mut self) {
        self.free_pages();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contents(vec: &mut SpillVec<u64>) -> Vec<u64> {
        (0..vec.len()).map(|at| vec.get(at).unwrap()).collect()
    }

    #[test]
    fn it_behaves_as_a_vec_at_every_size() {
        let workspace = Workspace::toy(1024, 1);
        let mut vec = SpillVec::new(&workspace, 1024);
        for len in [0, 1, 127, 128, 129, 256, 1000, 5000, 3] {
            let mut model: Vec<u64> = (1..=len).map(|n: u64| n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 50).collect();
            vec.clear();
            model.iter().for_each(|&item| vec.push(item).unwrap());
            assert_eq!(contents(&mut vec), model);

            model.retain(|item| item % 3 != 0);
            vec.retain(|item| Ok(*item % 3 != 0)).unwrap();
            model.extend(0..len / 8);
            vec.extend_from_slice(&Vec::from_iter(0..len / 8)).unwrap();
            let middle = model.len() / 3..model.len() / 2;
            assert_eq!(vec.slice(middle.clone(), &mut Vec::new()).unwrap(), &model[middle]);
            model.sort();
            vec.sort_by_key(|&item| item).unwrap();
            assert_eq!(contents(&mut vec), model);

            for bound in [0, 9, 5000, u64::MAX] {
                let found = vec.partition_point(0, |&item| item < bound).unwrap();
                assert_eq!(found, model.partition_point(|&item| item < bound));
            }
        }
        assert!(workspace.usage().temp_disk_bytes > 0);
    }
}
