//! Input files as memory, and keeping only the part in use resident.
//!
//! The contract: nobody changes a file while it is mapped. We cannot enforce that, so the run checks each input's
//! size and time before it publishes a result, and the command line reports the SIGBUS of a file that shrank.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Range;

use memmap2::{Mmap, UncheckedAdvice};

/// One page fault may map this much (a large folio), but never beyond such a boundary.
const WINDOW_BYTES: usize = 2 << 20;
/// Other workers read just behind this one. Pages that are released under them have to be mapped again.
const LAG_BYTES: usize = 768 << 10;

pub struct Mapping(Mmap);

impl Mapping {
    pub fn new(file: &File) -> io::Result<Mapping> {
        // SAFETY: the map is only read, and the module's contract covers a file that changes meanwhile.
        unsafe { Mmap::map(file) }.map(Mapping)
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Takes all pages out of the process's resident memory. They are read again when touched.
    pub fn release_all(&self) {
        self.release(0..usize::MAX);
    }

    /// The windows, numbered by address, that hold `range`.
    #[inline]
    fn windows(&self, range: Range<usize>) -> Range<usize> {
        let base = self.0.as_ptr().addr();
        (base + range.start) / WINDOW_BYTES..(base + range.end) / WINDOW_BYTES + 1
    }

    fn release(&self, windows: Range<usize>) {
        let base = self.0.as_ptr().addr();
        let offset = |window: usize| window.saturating_mul(WINDOW_BYTES).saturating_sub(base).min(self.0.len());
        let (start, end) = (offset(windows.start), offset(windows.end));
        if start < end {
            // SAFETY: the map is shared and never written, so a page that is dropped comes back with the same bytes.
            unsafe { self.0.unchecked_advise_range(UncheckedAdvice::DontNeed, start, end - start) }.ok();
        }
    }
}

/// One reader's way through the files. It releases the pages that the reader has left behind.
#[derive(Default)]
pub struct Sweep<'m> {
    held: Option<(&'m Mapping, Range<usize>)>,
}

impl<'m> Sweep<'m> {
    /// Says that the reader has just read `range`, and is done with all that it read before.
    #[inline]
    pub fn touch(&mut self, mapping: &'m Mapping, range: Range<usize>) {
        // The splitter looks up to a block beyond a record.
        let windows = mapping.windows(range.start.saturating_sub(LAG_BYTES)..range.end + 64);
        if !matches!(&self.held, Some((held, at)) if std::ptr::eq(*held, mapping) && *at == windows) {
            self.move_to(mapping, windows);
        }
    }

    #[cold]
    fn move_to(&mut self, mapping: &'m Mapping, windows: Range<usize>) {
        match self.held.replace((mapping, windows.clone())) {
            Some((held, old)) if std::ptr::eq(held, mapping) => {
                held.release(old.start..old.end.min(windows.start));
                held.release(old.start.max(windows.end)..old.end);
            }
            Some((held, old)) => held.release(old),
            None => {}
        }
    }
}

impl Drop for Sweep<'_> {
    fn drop(&mut self) {
        if let Some((mapping, windows)) = self.held.take() {
            mapping.release(windows);
        }
    }
}
