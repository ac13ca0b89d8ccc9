//! A few records at a time, so that they can be read column by column.
//!
//! A loop over one column is short, and has its settings in registers. A loop over whole rows is neither.

use bumpalo::Bump;

use super::open::{File, Source};
use super::record::{Record, Role};
use super::row_id::RowId;
use super::split::{Span, Text};
use super::stage::{Kinds, Origin};
use crate::error::{Error, Result};
use crate::short;
use crate::value::{BATCH_ROWS, CellKind, Cells};

/// The most cells of a batch, unless one record has more.
const BATCH_CELLS: usize = 16 << 10;

/// Up to [`BATCH_ROWS`] records that have one role, from files of one shape.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub ids: &'a [RowId],
    pub role: Role,
    pub(super) file: &'a File,
    pub(super) text: Text<'a>,
    pub(super) spans: &'a [Span],
    numbering: Numbering<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Numbering<'a> {
    /// The records follow each other in their file. Their spans count lines from `first_line`.
    Counted { first_row: u64, first_line: u64 },
    /// They were fetched from anywhere in this source.
    ById(&'a Source),
}

/// Where a record stands. See [`Record`].
pub struct Place<'a> {
    pub path: &'a str,
    pub row: u64,
    pub line: u64,
}

impl Source {
    /// The most records of a batch.
    pub(super) fn batch_rows(&self) -> usize {
        (BATCH_CELLS / self.columns().names().len().max(1)).clamp(1, BATCH_ROWS)
    }
}

impl<'a> Batch<'a> {
    pub(super) fn new(
        file: &'a File,
        text: Text<'a>,
        spans: &'a [Span],
        ids: &'a [RowId],
        numbering: Numbering<'a>,
    ) -> Batch<'a> {
        Batch { ids, role: Role::Data, file, text, spans, numbering }
    }

    /// A bound on the bytes of its records.
    pub fn text_bytes(&self) -> usize {
        self.text.bytes().len()
    }

    /// One record, as a batch of its own.
    pub fn only(&self, at: usize) -> Batch<'a> {
        let mut numbering = self.numbering;
        if let Numbering::Counted { first_row, .. } = &mut numbering {
            *first_row += at as u64;
        }
        Batch { ids: &self.ids[at..=at], spans: &self.spans[at..=at], numbering, ..*self }
    }

    #[inline(always)]
    fn file_row_and_line(&self, at: usize) -> (&'a File, u64, u64) {
        match self.numbering {
            Numbering::Counted { first_row, first_line } => {
                (self.file, first_row + at as u64, first_line + u64::from(self.spans[at].lines_before))
            }
            Numbering::ById(source) => {
                let (row, line) = source.checkpoints().locate(self.ids[at]);
                (&source.files[source.file_of(self.ids[at])], row, line)
            }
        }
    }

    #[inline(always)]
    pub fn record(&self, at: usize) -> Record<'a> {
        let ((file, row, line), span) = (self.file_row_and_line(at), &self.spans[at]);
        let record = Record::new(file, self.text.fields(span), self.text.line(span), self.ids[at], row, line);
        Record { role: self.role, ..record }
    }

    #[inline(always)]
    pub fn place(&self, at: usize) -> Place<'a> {
        let (file, row, line) = self.file_row_and_line(at);
        let line = if file.input.is_typed() { self.origin(&self.spans[at]).line } else { line };
        Place { path: &file.shown_path, row, line }
    }

    /// Hands over each of `items` with the place of its record.
    #[inline(always)]
    pub fn for_each_place<T>(&self, items: &mut [T], each: impl Fn(&mut T, Place<'a>)) {
        match self.numbering {
            Numbering::ById(source) if source.files.len() == 1 && !self.file.input.is_typed() => {
                let path = self.file.shown_path.as_str();
                for (item, (row, line)) in items.iter_mut().zip(source.checkpoints().locate_all(self.ids)) {
                    each(item, Place { path, row, line });
                }
            }
            _ => items.iter_mut().enumerate().for_each(|(at, item)| each(item, self.place(at))),
        }
    }

    #[inline(always)]
    fn origin(&self, span: &Span) -> Origin<'a> {
        Origin::decode(self.text.fields(span).get(0).as_bytes())
    }

    /// Hands over each record. An error names its file and line.
    #[inline(always)]
    pub fn for_each(&self, mut each: impl FnMut(&Record<'a>) -> Result<()>) -> Result<()> {
        for at in 0..self.ids.len() {
            each(&self.record(at)).map_err(|error| self.locate(at, error))?;
        }
        Ok(())
    }

    #[cold]
    pub fn locate(&self, at: usize, error: Error) -> Error {
        self.record(at).locate(error)
    }

    /// The records of a scan that fail [`Record::check_width`].
    pub fn width_faults(&self) -> impl Iterator<Item = (usize, Error)> {
        let usual = self.file.usual_width() + self.file.input.origin_cells();
        let are_all_usual = self.spans.iter().fold(0, |others, span| others | (span.cells ^ usual as u32)) == 0;
        let spans = if are_all_usual { &[] } else { self.spans };
        let odd = spans.iter().enumerate().filter(move |(_, span)| span.cells as usize != usual);
        odd.filter_map(|(at, _)| Some((at, self.record(at).check_width().err()?)))
    }

    /// `width` columns, of which those at `wanted` have a cell for each record. The others are empty.
    pub fn columns(&self, wanted: &[usize], width: usize, scratch: &'a Bump) -> &'a mut [Cells<'a>] {
        let (input, file_width) = (&self.file.input, self.file.header.names.len());
        let cutter = self.text.cutter(self.spans, self.file.record_width(), scratch);
        let origins = if input.is_typed() { cutter.column(0, scratch) } else { Cells::default() };
        let common_kinds = Kinds::common_to(origins);
        let differing = if common_kinds.is_some() { Cells::default() } else { origins };
        let kinds = &*short::collect_in(scratch, differing.texts(), |origin| Origin::decode_kinds(origin.as_bytes()));
        let columns = scratch.alloc_slice_fill_default(width);
        for &column in wanted {
            let position = self.file.positions[column] as usize;
            let field = position + input.origin_cells();
            let mut cells = cutter.column(field, scratch);
            cells = match common_kinds.map(|kinds| kinds.of(position)) {
                _ if position >= file_width || origins.is_empty() => cells,
                Some(CellKind::Text) => cells,
                Some(kind) => cells.with_kinds(scratch.alloc_slice_fill_copy(origins.len(), kind)),
                None => cells.with_kinds(short::collect_in(scratch, kinds, |kinds| kinds.of(position))),
            };
            if cutter.odd_in(field).next().is_some() {
                let mended = short::collect_in(scratch, 0..cells.len(), |at| cells.get(at));
                cutter.odd_in(field).for_each(|at| mended[at] = self.record(at).cell(column, scratch));
                cells = Cells::copied(mended, scratch);
            }
            columns[column] = cells;
        }
        columns
    }
}
