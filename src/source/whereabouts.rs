//! Where records that are read again lie in memory, and asking for them ahead of time.

use super::fetch::{BATCH_BYTES, Wish};
use super::open::{File, Source};
use super::resident::Resident;
use super::row_id::RowId;
use crate::simd::{self, AHEAD_ROWS, BURST_ROWS};
use crate::value::BATCH_ROWS;

/// Where the records of a source that has been scanned lie in memory.
#[derive(Clone, Copy)]
pub(super) struct Whereabouts<'s> {
    pub source: &'s Source,
    pub resident: Option<&'s Resident>,
    /// The length of a record on average, within bounds, in cache lines.
    prefetch_lines: usize,
}

impl<'s> Whereabouts<'s> {
    pub fn new(source: &'s Source, resident: Option<&'s Resident>) -> Whereabouts<'s> {
        let usual_bytes = source.bytes() / source.rows().max(1);
        Whereabouts { source, resident, prefetch_lines: usual_bytes.clamp(1, 448).div_ceil(64) as usize }
    }

    /// The first few of `wishes`, if they follow each other in one file with little between them.
    pub fn neighbours<'w, 'a>(&self, wishes: &'w [Wish<'a>]) -> Option<&'w [Wish<'a>]> {
        let [Wish { id: first, copy: [] }, .., last] = *wishes else { return None };
        if self.source.file_of(first) != self.source.file_of(last.id)
            || !wishes.array_windows().all(|[wish, next]| wish.id < next.id && next.copy.is_empty())
        {
            return None;
        }
        let [(first_row, first_line), (last_row, last_line)] =
            [first, last.id].map(|id| self.source.checkpoints().locate(id));
        // Splitting a third more costs about as much as copying does. Rows that a scan skips count only as lines.
        let steps = wishes.len() as u64 - 1;
        let is_dense = last_row - first_row <= steps * 4 / 3 && last_line - first_line <= steps * 3;
        let is_in_reach = |wish: &Wish| wish.id.offset() - first.offset() < BATCH_BYTES as u64;
        is_dense.then(|| &wishes[..wishes.partition_point(is_in_reach)])
    }

    /// Where each of `wishes` starts in memory.
    #[inline(never)]
    pub fn addresses(&self, wishes: &[Wish]) -> [*const u8; BATCH_ROWS] {
        let (mut addresses, mut text, mut base) = ([std::ptr::null(); BATCH_ROWS], &[][..], 0);
        for (address, wish) in addresses.iter_mut().zip(wishes) {
            if wish.id.offset().wrapping_sub(base) >= text.len() as u64 {
                let file = self.file_of(wish.id);
                (text, base) = (self.text_of(file), file.base);
            }
            *address = text.as_ptr().wrapping_add((wish.id.offset() - base) as usize);
        }
        addresses
    }

    /// Asks for the start of a burst of records, and for the rest of those that the last call began. Asking for
    /// more of a page while its miss of the TLB is under way would hold up the other misses.
    #[inline(always)]
    pub fn prefetch(&self, upcoming: &[*const u8], is_first: bool) {
        let burst = |ahead: usize| upcoming.iter().take(ahead + BURST_ROWS).skip(if is_first { 0 } else { ahead });
        burst(AHEAD_ROWS).for_each(|&start| simd::prefetch(start));
        for start in burst(AHEAD_ROWS - BURST_ROWS) {
            (1..=self.prefetch_lines).for_each(|line| simd::prefetch(start.wrapping_add(64 * line)));
        }
    }

    #[inline(always)]
    pub fn file_of(&self, id: RowId) -> &'s File {
        &self.source.files[self.source.file_of(id)]
    }

    #[inline(always)]
    pub fn text_of(&self, file: &'s File) -> &'s [u8] {
        self.resident.map_or(file.input.mapping.bytes(), |resident| resident.text_of(file))
    }
}
