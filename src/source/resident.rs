//! A source that stays in memory, to be read at random.
//!
//! A mapped file mostly has small pages, and then each random read first misses the TLB. Where rows are short, that
//! costs more than copying the whole text to huge pages does.

use std::sync::Mutex;

use super::mapping::Sweep;
use super::open::{File, Source};
use crate::error::Result;
use crate::spill::{HUGE_PAGE_BYTES, Pages, Workspace};

const COPIED_ROW_BYTES_MAX: u64 = 128;
/// What one worker copies at a time: enough that two rarely wait for the same page.
const PIECE_BYTES: usize = 4 * HUGE_PAGE_BYTES;

pub struct Resident {
    /// The files, as far apart as their offsets are. `None` if they are read where they are mapped.
    copy: Option<Pages>,
    base: u64,
}

impl Source {
    pub fn make_resident(&self, workspace: &Workspace) -> Result<Resident> {
        let base = self.first_id().offset();
        if self.bytes() > self.rows() * COPIED_ROW_BYTES_MAX {
            return Ok(Resident { copy: None, base });
        }
        let mut pages = Pages::huge((self.last_id().offset() - base) as usize)?;
        let (mut rest, mut pieces) = (&mut pages[..], Vec::new());
        for mapping in self.files.iter().map(|file| &file.input.mapping) {
            let copy;
            (copy, rest) = rest.split_at_mut(mapping.bytes().len() + 1);
            let copies = copy[..mapping.bytes().len()].chunks_mut(PIECE_BYTES).enumerate();
            pieces.extend(copies.map(|(number, copy)| (mapping, number * PIECE_BYTES, Mutex::new(copy))));
        }
        workspace.spread(&mut workspace.per_worker(Sweep::default), pieces.len(), |sweep, number| {
            let (mapping, mut start, ref copy) = pieces[number];
            for copy in copy.lock().unwrap().chunks_mut(workspace.budget.chunk_bytes) {
                let range = start..start + copy.len();
                copy.copy_from_slice(&mapping.bytes()[range.clone()]);
                start = range.end;
                sweep.touch(mapping, range);
            }
            Ok(())
        })?;
        Ok(Resident { copy: Some(pages), base })
    }
}

impl Resident {
    #[inline(always)]
    pub(super) fn text_of<'a>(&'a self, file: &'a File) -> &'a [u8] {
        let mapped = file.input.mapping.bytes();
        self.copy.as_ref().map_or(mapped, |copy| &copy[(file.base - self.base) as usize..][..mapped.len()])
    }
}
