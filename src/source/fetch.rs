//! Reads records again by their ids. They are copied end to end, and then split like any chunk.

use super::batch::{Batch, Numbering};
use super::mapping::Sweep;
use super::open::{File, Source};
use super::record::Record;
use super::resident::Resident;
use super::row_id::RowId;
use super::split::{self, Split};
use crate::error::Result;
use crate::short::{Append, Pen};
use crate::simd::{self, AHEAD_ROWS, BURST_ROWS, VectorTask, Vectors};
use crate::spill::{Sorted, Workspace};
use crate::value::BATCH_ROWS;

/// A batch is full at this many bytes.
const BATCH_BYTES: usize = 64 << 10;
/// How far ahead of the record in hand the file is mapped, since a prefetch from a page that is not does nothing.
const MAPPED_AHEAD_BYTES: usize = 64 << 10;

/// A record that is to be read again.
#[derive(Clone, Copy)]
pub struct Wish<'a> {
    pub id: RowId,
    /// Its text from [`Fetcher::texts`], or empty if that is to be taken from the file.
    pub copy: &'a [u8],
}

/// Where the records of a source that has been scanned lie in memory.
#[derive(Clone, Copy)]
struct Whereabouts<'s> {
    source: &'s Source,
    resident: Option<&'s Resident>,
    /// The length of a record on average, within bounds, in whole cache lines.
    prefetch_bytes: usize,
}

impl<'s> Whereabouts<'s> {
    fn new(source: &'s Source, resident: Option<&'s Resident>) -> Whereabouts<'s> {
        let usual_bytes = (source.bytes() / source.rows().max(1)).clamp(1, 448) as usize;
        Whereabouts { source, resident, prefetch_bytes: usual_bytes.next_multiple_of(64) }
    }

    /// Asks for records that will soon be fetched. `rest` is the text from the record in hand, at `offset`, on.
    #[inline(always)]
    fn prefetch(&self, burst: &[Wish], offset: u64, rest: &[u8]) {
        let reach = burst[burst.len() - 1].id.offset().saturating_sub(offset);
        if self.resident.is_none() && reach <= MAPPED_AHEAD_BYTES as u64 {
            std::hint::black_box(rest.get(reach as usize).copied());
        }
        for wish in burst {
            let file = self.file_of(wish.id);
            let start = self.text_of(file).as_ptr().wrapping_add((wish.id.offset() - file.base) as usize);
            simd::prefetch_range(start, self.prefetch_bytes);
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

/// One worker's way back to the records of a source that has been scanned.
pub struct Fetcher<'s> {
    whereabouts: Whereabouts<'s>,
    rows_max: usize,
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
        let (whereabouts, rows_max) = (Whereabouts::new(self, resident), self.batch_rows());
        let (sweep, split, ids, text, ends) = Default::default();
        Fetcher { whereabouts, rows_max, sweep, split, ids, text, ends }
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
        Ok(self.ends.array_windows().map(|&[start, end]| &self.text[start..end - 1]))
    }

    /// The first few of `wishes`, as [`Fetcher::texts`] counts them.
    pub fn batch(&mut self, wishes: &[Wish]) -> Result<Batch<'_>> {
        simd::run_fastest(Gather { fetcher: self, wishes })?;
        let source = self.whereabouts.source;
        let file = wishes.first().map_or(&source.files[0], |wish| self.whereabouts.file_of(wish.id));
        self.split.run(&self.text, file.header.delimiter, 0, self.text.len());
        let raw = self.split.check_text(&self.text);
        if self.split.spans.len() != self.ids.len() {
            return Err(source.check_unchanged().err().unwrap_or_else(|| file.input.changed()));
        }
        Ok(Batch::new(file, self.split.text(raw), &self.split.spans, &self.ids, Numbering::ById(source)))
    }

    /// Gives back its buffers, and the pages that it has read last.
    pub fn rest(&mut self) {
        if !self.ids.is_empty() {
            *self = self.whereabouts.source.fetcher(self.whereabouts.resident);
        }
    }

    /// One record, as a batch of its own.
    pub fn fetch(&mut self, id: RowId) -> Result<Record<'_>> {
        Ok(self.batch(&[Wish { id, copy: &[] }])?.record(0))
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
        let Gather { fetcher: Fetcher { whereabouts, rows_max, sweep, split, ids, text: copies, ends }, wishes } = self;
        let (whereabouts, wishes) = (*whereabouts, &wishes[..wishes.len().min(*rows_max)]);
        let mut asked = 0;
        copies.clear();
        ends.resize(wishes.len() + 1, 0);
        let mut file = wishes.first().map_or(&whereabouts.source.files[0], |wish| whereabouts.file_of(wish.id));
        let (shape, mut text, mut base) = (file.shape, whereabouts.text_of(file), file.base);
        let (out, mut bytes, mut count) = (&mut Pen::new(copies), 0, 0);
        for (wish, end) in wishes.iter().zip(&mut ends[1..]) {
            if wish.id.offset().wrapping_sub(base) >= text.len() as u64 {
                file = whereabouts.file_of(wish.id);
                (text, base) = (whereabouts.text_of(file), file.base);
                if file.shape != shape {
                    break;
                }
            }
            let (start, mut len) = ((wish.id.offset() - base) as usize, wish.copy.len());
            if wish.copy.is_empty() {
                if asked <= count + AHEAD_ROWS && asked < wishes.len() {
                    let burst = &wishes[asked.max(count)..wishes.len().min(count + AHEAD_ROWS + BURST_ROWS)];
                    whereabouts.prefetch(burst, wish.id.offset(), &text[start..]);
                    asked = count + AHEAD_ROWS + BURST_ROWS;
                }
                let copied = match wish.id.is_irregular() {
                    false => split::copy_regular(vectors, &text[start..], out),
                    true => split
                        .measure(text, file.header.delimiter, start)
                        .inspect(|&len| out.append_short(&text[start..start + len])),
                };
                len = copied.ok_or_else(|| file.input.changed())?;
                if whereabouts.resident.is_none() {
                    sweep.touch(&file.input.mapping, start..start + len + MAPPED_AHEAD_BYTES);
                }
            } else {
                out.append_short(wish.copy);
            }
            out.append_array(*b"\n");
            (bytes, count) = (bytes + len + 1, count + 1);
            *end = bytes;
            if bytes >= BATCH_BYTES {
                break;
            }
        }
        ends.truncate(count + 1);
        ids.clear();
        ids.extend(wishes[..count].iter().map(|wish| wish.id));
        Ok(())
    }
}
