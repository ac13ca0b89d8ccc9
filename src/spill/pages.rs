//! Zeroed memory straight from the kernel, which gets it back the moment it is dropped.
//!
//! The allocator may keep what is freed, and that would count against the budget.

use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;

use crate::error::{Error, Result};

pub const HUGE_PAGE_BYTES: usize = 2 << 20;

pub struct Pages {
    map: MmapMut,
    start: usize,
    len: usize,
}

impl Pages {
    /// Resident only where it is touched, so a small job pays for what it uses.
    pub fn new(len: usize) -> Result<Pages> {
        let map = Pages::map(len.max(1))?;
        #[cfg(target_os = "linux")]
        map.advise(memmap2::Advice::NoHugePage).ok();
        Ok(Pages { map, start: 0, len })
    }

    /// For memory that will be filled: huge pages save page faults, and misses of the TLB on random access.
    pub fn huge(len: usize) -> Result<Pages> {
        if len < HUGE_PAGE_BYTES {
            return Pages::new(len);
        }
        let map = Pages::map(len + HUGE_PAGE_BYTES)?;
        let start = map.as_ptr().align_offset(HUGE_PAGE_BYTES);
        // Only advice: a kernel without huge pages refuses it, and nothing is lost but speed.
        #[cfg(target_os = "linux")]
        map.advise_range(memmap2::Advice::HugePage, start, len).ok();
        Ok(Pages { map, start, len })
    }

    fn map(len: usize) -> Result<MmapMut> {
        MmapMut::map_anon(len).map_err(|cause| Error::io(format_args!("allocate {len} bytes"), cause))
    }
}

impl Deref for Pages {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.map[self.start..self.start + self.len]
    }
}

impl DerefMut for Pages {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.map[self.start..self.start + self.len]
    }
}
