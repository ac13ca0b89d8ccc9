//! Reads records again by their ids.

use super::mapping::Sweep;
use super::open::{File, Source};
use super::record::Record;
use super::row_id::{Checkpoints, RowId};
use super::split::Split;
use crate::error::Result;
use crate::simd;
use crate::spill::{Sorted, Workspace};

/// One worker's way back to the records of a source that has been scanned.
pub struct Fetcher<'s> {
    source: &'s Source,
    checkpoints: &'s Checkpoints,
    /// The cache lines that a record of average length touches.
    prefetch_lines: usize,
    split: Split,
    sweep: Option<Sweep<'s>>,
}

impl Source {
    /// For ids that ascend. Pages are released behind it.
    pub fn sweeping_fetcher(&self) -> Fetcher<'_> {
        Fetcher { sweep: Some(Sweep::default()), ..self.random_fetcher() }
    }

    /// For ids in any order. All that it touches stays resident until [`Source::release`].
    pub fn random_fetcher(&self) -> Fetcher<'_> {
        let checkpoints = self.checkpoints.get().expect("ids come from a scan");
        let prefetch_lines = (self.bytes() / checkpoints.rows.max(1) / 64 + 2).min(8) as usize;
        Fetcher { source: self, checkpoints, prefetch_lines, split: Split::default(), sweep: None }
    }

    /// Hands the record of each key in `ids` to a worker, with the body that was sorted along with it.
    pub fn visit<'w, S: Send>(
        &self,
        workspace: &'w Workspace,
        ids: Sorted<'w>,
        states: &mut [S],
        each: impl Fn(&mut S, &Record, &[u8]) -> Result<()> + Sync,
    ) -> Result<()> {
        ids.for_each_part(workspace, states, |state, part| {
            let mut fetcher = self.sweeping_fetcher();
            part.for_each(|id, body| {
                let record = fetcher.fetch(RowId(id))?;
                each(state, &record, body).map_err(|error| record.locate(error))
            })
        })
    }
}

impl<'s> Fetcher<'s> {
    /// Starts loading a record that will be fetched soon.
    #[inline]
    pub fn prefetch(&self, id: RowId) {
        let (file, at) = self.place(id);
        let start = file.input.mapping.bytes().as_ptr().wrapping_add(at);
        (0..self.prefetch_lines).for_each(|line| simd::prefetch(start.wrapping_add(64 * line)));
    }

    #[inline(always)]
    pub fn fetch(&mut self, id: RowId) -> Result<Record<'_>> {
        let file = self.split_at(id);
        self.record(file, id, file.input.mapping.bytes())
    }

    /// The bytes of a record, for [`Fetcher::read_copy`].
    #[inline]
    pub fn text_of(&mut self, id: RowId) -> Result<&[u8]> {
        let file = self.split_at(id);
        let span = self.split.spans.first().ok_or_else(|| file.input.changed())?;
        Ok(&file.input.mapping.bytes()[self.split.range.start..][..span.end as usize])
    }

    #[inline(always)]
    fn split_at(&mut self, id: RowId) -> &'s File {
        let (file, at) = self.place(id);
        self.split.run(file.input.mapping.bytes(), file.header.delimiter, at, at + 1);
        if let Some(sweep) = &mut self.sweep {
            sweep.touch(&file.input.mapping, self.split.range.clone());
        }
        file
    }

    /// The record `id`, from a copy of its [`Record::text`].
    #[inline(always)]
    pub fn read_copy<'a>(&'a mut self, id: RowId, text: &'a [u8]) -> Result<Record<'a>> {
        let (file, _) = self.place(id);
        self.split.run(text, file.header.delimiter, 0, 1);
        self.record(file, id, text)
    }

    #[inline(always)]
    fn place(&self, id: RowId) -> (&'s File, usize) {
        let file = &self.source.files[self.source.file_of(id)];
        (file, (id.offset() - file.base) as usize)
    }

    #[inline(always)]
    fn record<'a>(&'a mut self, file: &'s File, id: RowId, text: &'a [u8]) -> Result<Record<'a>> {
        let raw = self.split.check_text(text);
        let span = self.split.spans.first().ok_or_else(|| file.input.changed())?;
        let (row, line) = self.checkpoints.locate(id);
        let text = self.split.text(raw);
        Ok(Record::new(file, text.fields(span), text.line(span), id, row, line))
    }
}
