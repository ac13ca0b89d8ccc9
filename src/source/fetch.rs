//! Reads records again by their ids. They are copied end to end, and then split like any chunk.

use super::batch::{Batch, Numbering};
use super::mapping::Sweep;
use super::open::{File, Source};
use super::record::Record;
use super::row_id::RowId;
use super::split::Split;
use crate::error::Result;
use crate::short::Append;
use crate::simd;
use crate::spill::{Sorted, Workspace};
use crate::value::BATCH_ROWS;

/// A batch is full at this many bytes, or this many cells.
const BATCH_BYTES: usize = 64 << 10;
const BATCH_CELLS: usize = 16 << 10;

/// One worker's way back to the records of a source that has been scanned.
pub struct Fetcher<'s> {
    source: &'s Source,
    /// The cache lines that a record of average length touches.
    prefetch_lines: usize,
    rows_max: usize,
    sweep: Option<Sweep<'s>>,
    split: Split,
    /// The records taken so far, and the file of the first.
    ids: Vec<RowId>,
    text: Vec<u8>,
    first_file: &'s File,
}

impl Source {
    /// For ids that ascend. Pages are released behind it.
    pub fn sweeping_fetcher(&self) -> Fetcher<'_> {
        Fetcher { sweep: Some(Sweep::default()), ..self.random_fetcher() }
    }

    /// For ids in any order. All that it touches stays resident until [`Source::release`].
    pub fn random_fetcher(&self) -> Fetcher<'_> {
        let prefetch_lines = (self.bytes() / self.rows().max(1) / 64 + 2).min(8) as usize;
        let rows_max = (BATCH_CELLS / self.columns().names().len().max(1)).clamp(1, BATCH_ROWS);
        let (split, ids, text) = Default::default();
        Fetcher { source: self, prefetch_lines, rows_max, sweep: None, split, ids, text, first_file: &self.files[0] }
    }

    /// Hands the records whose ids are the keys of `ids` to the workers.
    pub fn visit<'w, S: Send>(
        &self,
        workspace: &'w Workspace,
        ids: Sorted<'w>,
        states: &mut [S],
        each: impl Fn(&mut S, &Batch) -> Result<()> + Sync,
    ) -> Result<()> {
        ids.for_each_part(workspace, states, |state, part| {
            let (mut fetcher, mut wanted) = (self.sweeping_fetcher(), Vec::new());
            let mut read = |wanted: &mut Vec<RowId>| {
                wanted.iter().for_each(|&id| fetcher.prefetch(id));
                for id in wanted.drain(..) {
                    if !fetcher.has_room_for(id) {
                        each(state, &fetcher.batch()?)?;
                        fetcher.clear();
                    }
                    fetcher.take(id, &[])?;
                }
                each(state, &fetcher.batch()?).map(|()| fetcher.clear())
            };
            part.for_each(|id, _| {
                wanted.push(RowId(id));
                if wanted.len() == BATCH_ROWS { read(&mut wanted) } else { Ok(()) }
            })?;
            read(&mut wanted)
        })
    }
}

impl<'s> Fetcher<'s> {
    /// Starts loading a record that will be taken soon.
    #[inline]
    pub fn prefetch(&self, id: RowId) {
        let (file, at) = self.place(id);
        let start = file.input.mapping.bytes().as_ptr().wrapping_add(at);
        simd::prefetch(start);
        simd::prefetch(start.wrapping_add(64));
        (2..self.prefetch_lines).for_each(|line| simd::prefetch(start.wrapping_add(64 * line)));
    }

    /// The bytes of a record, without its line end.
    #[inline(always)]
    pub fn text_of(&mut self, id: RowId) -> Result<&'s [u8]> {
        let (file, at) = self.place(id);
        let text = file.input.mapping.bytes();
        let bytes = self.split.measure(text, file.header.delimiter, at).ok_or_else(|| file.input.changed())?;
        if let Some(sweep) = &mut self.sweep {
            sweep.touch(&file.input.mapping, at..at + bytes);
        }
        Ok(&text[at..at + bytes])
    }

    /// Whether this record can join those taken so far.
    #[inline(always)]
    pub fn has_room_for(&self, id: RowId) -> bool {
        let is_full = self.ids.len() >= self.rows_max || self.text.len() >= BATCH_BYTES;
        self.ids.is_empty() || !is_full && self.place(id).0.shape == self.first_file.shape
    }

    /// Adds a record to the batch: `copy`, which came from [`Fetcher::text_of`], or if that is empty, the file's.
    #[inline(always)]
    pub fn take(&mut self, id: RowId, copy: &[u8]) -> Result<()> {
        if self.ids.is_empty() {
            self.first_file = self.place(id).0;
        }
        let text = if copy.is_empty() { self.text_of(id)? } else { copy };
        self.ids.push(id);
        self.text.append_short(text);
        self.text.push(b'\n');
        Ok(())
    }

    /// The records taken since the last [`Fetcher::clear`].
    pub fn batch(&mut self) -> Result<Batch<'_>> {
        let file = self.first_file;
        self.split.run(&self.text, file.header.delimiter, 0, self.text.len());
        let raw = self.split.check_text(&self.text);
        if self.split.spans.len() != self.ids.len() {
            return Err(self.source.check_unchanged().err().unwrap_or_else(|| file.input.changed()));
        }
        Ok(Batch::new(file, self.split.text(raw), &self.split.spans, &self.ids, Numbering::ById(self.source)))
    }

    pub fn clear(&mut self) {
        self.ids.clear();
        self.text.clear();
    }

    /// One record, as a batch of its own.
    pub fn fetch(&mut self, id: RowId) -> Result<Record<'_>> {
        self.clear();
        self.take(id, &[])?;
        Ok(self.batch()?.record(0))
    }

    #[inline(always)]
    fn place(&self, id: RowId) -> (&'s File, usize) {
        let file = &self.source.files[self.source.file_of(id)];
        (file, (id.offset() - file.base) as usize)
    }
}
