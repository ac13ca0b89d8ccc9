//! Reads records again by their ids. They are copied end to end unless they lie so, and then split like any chunk.

use super::batch::{Batch, Numbering};
use super::mapping::Sweep;
use super::open::{File, Source};
use super::record::Record;
use super::resident::Resident;
use super::row_id::RowId;
use super::split::{self, Split};
use super::whereabouts::Whereabouts;
use crate::error::Result;
use crate::short::{Append, Pen};
use crate::simd::{self, AHEAD_ROWS, BURST_ROWS, VectorTask, Vectors};
use crate::spill::{Sorted, Workspace};
use crate::value::BATCH_ROWS;

/// A batch is full at this many bytes.
pub(super) const BATCH_BYTES: usize = 64 << 10;
/// How far ahead of the record in hand the file is mapped, since a prefetch from a page that is not does nothing.
const MAPPED_AHEAD_BYTES: usize = 64 << 10;

/// A record that is to be read again.
#[derive(Clone, Copy)]
pub struct Wish<'a> {
    pub id: RowId,
    /// Its text from [`Fetcher::texts`], or empty if that is to be taken from the file.
    pub copy: &'a [u8],
}

/// One worker's way back to the records of a source that has been scanned.
pub struct Fetcher<'s> {
    whereabouts: Whereabouts<'s>,
    rows_max: usize,
    sweep: Sweep<'s>,
    split: Split,
    /// The records in hand, and if they were copied, their texts with an LF after each.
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

    /// The first few of `wishes`: one at least, unless none is wished.
    pub fn batch(&mut self, wishes: &[Wish]) -> Result<Batch<'_>> {
        let (source, wishes) = (self.whereabouts.source, &wishes[..wishes.len().min(self.rows_max)]);
        let file = wishes.first().map_or(&source.files[0], |wish| self.whereabouts.file_of(wish.id));
        let raw = if let Some(neighbours) = self.whereabouts.neighbours(wishes) {
            self.split_in_place(file, neighbours)
        } else {
            simd::run_fastest(Gather { fetcher: self, wishes })?;
            self.split.run(&self.text, file.header.delimiter, 0, self.text.len());
            self.split.check_text(&self.text)
        };
        if self.split.spans.len() != self.ids.len() {
            return Err(source.check_unchanged().err().unwrap_or_else(|| file.input.changed()));
        }
        Ok(Batch::new(file, self.split.text(raw), &self.split.spans, &self.ids, Numbering::ById(source)))
    }

    /// Splits all from the first of `neighbours` to the last, and drops the records between them.
    fn split_in_place(&mut self, file: &'s File, neighbours: &[Wish]) -> &'s str {
        let (text, first) = (self.whereabouts.text_of(file), neighbours[0].id.offset());
        let (start, reach) = ((first - file.base) as usize, neighbours[neighbours.len() - 1].id.offset() - first);
        self.split.run(text, file.header.delimiter, start, start + reach as usize + 1);
        let raw = self.split.check_text(text);
        if self.whereabouts.resident.is_none() {
            self.sweep.touch(&file.input.mapping, self.split.range.clone());
        }
        self.ids.clear();
        self.ids.extend(neighbours.iter().map(|wish| wish.id));
        // Which records are wished is hard to foresee, so this has no branch on it.
        let (spans, mut kept) = (&mut self.split.spans, 0);
        for at in 0..spans.len() {
            let (span, Some(wished)) = (spans[at], self.ids.get(kept)) else { break };
            spans[kept] = span;
            kept += usize::from(first + u64::from(span.start) == wished.offset());
        }
        spans.truncate(kept);
        raw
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
        let (mut next_burst, addresses) = (0, whereabouts.addresses(wishes));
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
                if count >= next_burst {
                    let furthest = &wishes[wishes.len().min(count + AHEAD_ROWS + BURST_ROWS) - 1];
                    let reach = furthest.id.offset().saturating_sub(wish.id.offset());
                    if whereabouts.resident.is_none() && reach <= MAPPED_AHEAD_BYTES as u64 {
                        std::hint::black_box(text.get(start + reach as usize).copied());
                    }
                    whereabouts.prefetch(&addresses[count..wishes.len()], next_burst == 0);
                    next_burst = count + BURST_ROWS;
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
