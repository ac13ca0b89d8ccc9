//! Reads records again by their ids. They are copied end to end, and then split like any chunk.

use super::batch::{Batch, Numbering};
use super::mapping::Sweep;
use super::open::{File, Source};
use super::record::Record;
use super::resident::Resident;
use super::row_id::RowId;
use super::split::Split;
use crate::error::Result;
use crate::short::Append;
use crate::simd::{self, VectorTask, Vectors};
use crate::spill::{Sorted, Workspace};
use crate::value::BATCH_ROWS;

/// A batch is full at this many bytes.
const BATCH_BYTES: usize = 64 << 10;

/// A record that is to be read again.
#[derive(Clone, Copy)]
pub struct Wish<'a> {
    pub id: RowId,
    /// Its text from [`Fetcher::texts`], or empty if that is to be taken from the file.
    pub copy: &'a [u8],
}

/// One worker's way back to the records of a source that has been scanned.
pub struct Fetcher<'s> {
    source: &'s Source,
    /// The cache lines that a record of average length touches.
    prefetch_lines: usize,
    rows_max: usize,
    resident: Option<&'s Resident>,
    sweep: Sweep<'s>,
    split: Split,
    /// The records in hand, and their texts with an LF after each.
    ids: Vec<RowId>,
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Source {
    /// Unless the source is `resident` it is quick only for ids that ascend, since it releases the pages behind it.
    pub fn fetcher<'s>(&'s self, resident: Option<&'s Resident>) -> Fetcher<'s> {
        let prefetch_lines = (self.bytes() / self.rows().max(1) / 64 + 2).min(8) as usize;
        let rows_max = self.batch_rows();
        let (sweep, split, ids, text, ends) = Default::default();
        Fetcher { source: self, prefetch_lines, rows_max, resident, sweep, split, ids, text, ends }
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
            let (mut fetcher, mut wishes) = (self.fetcher(None), Vec::new());
            let mut read = |wishes: &mut Vec<Wish>| {
                while !wishes.is_empty() {
                    let batch = fetcher.batch(wishes)?;
                    each(state, &batch)?;
                    wishes.drain(..batch.ids.len());
                }
                Ok(())
            };
            part.for_each(|id, _| {
                wishes.push(Wish { id: RowId(id), copy: &[] });
                if wishes.len() == BATCH_ROWS { read(&mut wishes) } else { Ok(()) }
            })?;
            read(&mut wishes)
        })
    }
}

impl<'s> Fetcher<'s> {
    /// The texts of the first few of `wishes`, without their line ends. There is one at least, unless none is wished.
    pub fn texts(&mut self, wishes: &[Wish]) -> Result<impl ExactSizeIterator<Item = &[u8]>> {
        simd::run_fastest(Gather { fetcher: self, wishes })?;
        Ok(self.ends.windows(2).map(|ends| &self.text[ends[0]..ends[1] - 1]))
    }

    /// The first few of `wishes`, as [`Fetcher::texts`] counts them.
    pub fn batch(&mut self, wishes: &[Wish]) -> Result<Batch<'_>> {
        simd::run_fastest(Gather { fetcher: self, wishes })?;
        let file = wishes.first().map_or(&self.source.files[0], |wish| self.file_of(wish.id));
        self.split.run(&self.text, file.header.delimiter, 0, self.text.len());
        let raw = self.split.check_text(&self.text);
        if self.split.spans.len() != self.ids.len() {
            return Err(self.source.check_unchanged().err().unwrap_or_else(|| file.input.changed()));
        }
        Ok(Batch::new(file, self.split.text(raw), &self.split.spans, &self.ids, Numbering::ById(self.source)))
    }

    /// Gives back its buffers, and the pages that it has read last.
    pub fn rest(&mut self) {
        if !self.ids.is_empty() {
            *self = self.source.fetcher(self.resident);
        }
    }

    /// One record, as a batch of its own.
    pub fn fetch(&mut self, id: RowId) -> Result<Record<'_>> {
        Ok(self.batch(&[Wish { id, copy: &[] }])?.record(0))
    }

    /// All in one go, since only then do their misses of the TLB overlap.
    #[inline(always)]
    fn prefetch(&self, wishes: &[Wish]) {
        for wish in wishes.iter().filter(|wish| wish.copy.is_empty()) {
            let file = self.file_of(wish.id);
            let start = self.text_of(file).as_ptr().wrapping_add((wish.id.offset() - file.base) as usize);
            simd::prefetch(start);
            simd::prefetch(start.wrapping_add(64));
            let mut line = 2;
            while line < self.prefetch_lines {
                simd::prefetch(start.wrapping_add(64 * line));
                line += 1;
            }
        }
    }

    #[inline(always)]
    fn file_of(&self, id: RowId) -> &'s File {
        &self.source.files[self.source.file_of(id)]
    }

    #[inline(always)]
    fn text_of(&self, file: &'s File) -> &'s [u8] {
        self.resident.map_or(file.input.mapping.bytes(), |resident| resident.text_of(file))
    }
}

/// Copies records end to end, up to a full batch or to a file of another shape.
struct Gather<'a, 's> {
    fetcher: &'a mut Fetcher<'s>,
    wishes: &'a [Wish<'a>],
}

impl VectorTask for Gather<'_, '_> {
    type Output = Result<()>;

    #[inline(always)]
    fn run(self, vectors: impl Vectors) -> Result<()> {
        let Gather { fetcher, wishes } = self;
        fetcher.prefetch(&wishes[..wishes.len().min(fetcher.rows_max)]);
        let (mut out, mut ends) = (std::mem::take(&mut fetcher.text), [0; BATCH_ROWS + 1]);
        out.clear();
        let mut file = wishes.first().map_or(&fetcher.source.files[0], |wish| fetcher.file_of(wish.id));
        let (shape, delimiter, mut text, mut count) = (file.shape, file.header.delimiter, fetcher.text_of(file), 0);
        for (wish, end) in wishes.iter().zip(&mut ends[1..=fetcher.rows_max]) {
            if wish.id.offset().wrapping_sub(file.base) >= text.len() as u64 {
                file = fetcher.file_of(wish.id);
                text = fetcher.text_of(file);
                if file.shape != shape {
                    break;
                }
            }
            let (start, mut record) = ((wish.id.offset() - file.base) as usize, wish.copy);
            if record.is_empty() {
                let bytes = fetcher.split.measure(vectors, text, delimiter, start);
                let range = start..start + bytes.ok_or_else(|| file.input.changed())?;
                record = &text[range.clone()];
                if fetcher.resident.is_none() {
                    fetcher.sweep.touch(&file.input.mapping, range);
                }
            }
            out.append_short(record);
            out.push(b'\n');
            (*end, count) = (out.len(), count + 1);
            if out.len() >= BATCH_BYTES {
                break;
            }
        }
        fetcher.text = out;
        ends[..=count].clone_into(&mut fetcher.ends);
        fetcher.ids.clear();
        fetcher.ids.extend(wishes[..count].iter().map(|wish| wish.id));
        Ok(())
    }
}
