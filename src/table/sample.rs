//! The rows that a report lists: how they are spooled, and how a writer sees them.
//!
//! A spooled sample starts with its key and row ids, so its bytes sort as the report does. Then come the key's raw
//! cells, and either the row's cells or, for each difference, a column number and two cells.

use super::layout::Layout;
use super::order::Unsorted;
use super::packed::{self, Cells, END};
use crate::error::Result;
use crate::index::KeyedRow;
use crate::source::{RowId, Source};
use crate::spill::{Workspace, framing};

/// The four lists of a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SampleKind {
    MissingInTarget,
    MissingInSource,
    ValueMismatch,
    Excluded,
}

impl SampleKind {
    /// In the order of a report.
    pub const ALL: [SampleKind; 4] =
        [SampleKind::MissingInTarget, SampleKind::MissingInSource, SampleKind::ValueMismatch, SampleKind::Excluded];

    /// What one sample is called.
    pub fn name(self) -> &'static str {
        ["missing_in_target", "missing_in_source", "value_mismatch", "excluded"][self as usize]
    }

    /// What the list is called.
    pub fn list_name(self) -> &'static str {
        if self == SampleKind::ValueMismatch { "value_mismatches" } else { self.name() }
    }
}

/// The setting that left a row out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    ExcludeKeys,
    RowFilters,
}

impl Reason {
    pub fn name(self) -> &'static str {
        ["exclude_keys", "row_filters"][self as usize]
    }
}

/// The names of the cells in samples.
#[derive(Clone, Debug, Default)]
pub struct SampleNames {
    /// Those of [`Sample::key`].
    pub keys: Vec<String>,
    /// What [`Difference::column`] counts in. They are sorted.
    pub compared: Vec<String>,
    /// Those of [`Sample::row`], for the source and for the target.
    pub rows: [Vec<String>; 2],
    /// How many of `rows` come from the file. The rest are generated, and an excluded row does not show them.
    pub read_cells: [usize; 2],
}

/// One listed row, or pair of rows. Cells are as they were before comparing, and an empty one is null.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub kind: SampleKind,
    /// The data row in the source and in the target, from 1.
    pub line_numbers: [Option<u64>; 2],
    /// Set for an excluded row.
    pub reason: Option<Reason>,
    key: &'a [u8],
    rest: &'a [u8],
}

/// One cell in which two paired rows differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Difference<'a> {
    /// Its place in [`SampleNames::compared`].
    pub column: usize,
    pub source: &'a str,
    pub target: &'a str,
}

impl<'a> Sample<'a> {
    #[inline]
    pub(super) fn decode(kind: SampleKind, record: &'a [u8], key_parts: usize, sources: &[Source; 2]) -> Sample<'a> {
        let (_, mut rest) = packed::split_key(record, key_parts);
        let mut reason = None;
        if kind == SampleKind::Excluded {
            reason = Some([Reason::ExcludeKeys, Reason::RowFilters][usize::from(rest[0])]);
            rest = &rest[1..];
        }
        let mut line_numbers = [None; 2];
        for _ in 0..1 + usize::from(kind == SampleKind::ValueMismatch) {
            let (id, after) = rest.split_first_chunk().expect("a sample holds its row ids");
            let id = RowId(u64::from_be_bytes(*id));
            let side = usize::from(id >= sources[1].first_id());
            (line_numbers[side], rest) = (Some(sources[side].row_of(id)), after);
        }
        let mut cells = Cells(rest);
        cells.nth(key_parts - 1);
        Sample { kind, line_numbers, reason, key: &rest[..rest.len() - cells.0.len()], rest: cells.0 }
    }

    /// Whose row it shows: 0 for the source, 1 for the target.
    #[inline]
    pub fn side(&self) -> usize {
        usize::from(self.line_numbers[0].is_none())
    }

    /// The key's cells. For a mismatch they are the source's.
    #[inline]
    pub fn key(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        Cells(self.key).map(packed::text)
    }

    /// The other cells of a missing or excluded row. A mismatch has none.
    #[inline]
    pub fn row(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        Cells(if self.kind == SampleKind::ValueMismatch { &[] } else { self.rest }).map(packed::text)
    }

    /// The cells of a mismatch, by column name.
    #[inline]
    pub fn differences(&self) -> impl Iterator<Item = Difference<'a>> + use<'a> {
        let mut cells = Cells(if self.kind == SampleKind::ValueMismatch { self.rest } else { &[] });
        std::iter::from_fn(move || {
            let column;
            (column, cells.0) = framing::take_length(cells.0)?;
            Some(Difference { column, source: packed::text(cells.next()?), target: packed::text(cells.next()?) })
        })
    }
}

/// One worker's samples.
pub(super) struct Sampler<'t> {
    layout: &'t Layout,
    pub lists: [Unsorted<'t>; 4],
    record: Vec<u8>,
    /// Where each cell of the row at hand starts, and where the last one ends.
    bounds: Vec<usize>,
}

impl<'t> Sampler<'t> {
    pub fn new(layout: &'t Layout, workspace: &'t Workspace) -> Sampler<'t> {
        Sampler { layout, lists: SampleKind::ALL.map(|_| Unsorted::new(workspace)), record: vec![], bounds: vec![] }
    }

    /// Lists a row that the other side lacks, or that is left out for `reason`.
    pub fn push_row(&mut self, side: usize, row: KeyedRow, reason: Option<Reason>) -> Result<()> {
        let (mut kind, mut shown) = (SampleKind::ALL[side], &self.layout.sides[side].shown[..]);
        self.record.clear();
        if let Some(reason) = reason {
            (kind, shown) = (SampleKind::Excluded, &shown[..self.layout.names.read_cells[side]]);
            self.push_excluded_key(row.key);
            self.record.push(reason as u8);
        } else {
            self.record.extend_from_slice(row.key);
        }
        self.record.extend_from_slice(&row.id.0.to_be_bytes());
        self.push_raw_key(side, row);
        for &place in shown {
            self.record.extend_from_slice(&row.body[self.bounds[place]..self.bounds[place + 1]]);
        }
        self.lists[kind as usize].push(&self.record)
    }

    /// `differences` holds each column's place among the sorted names, and its two cells.
    pub fn push_mismatch(&mut self, left: KeyedRow, right: RowId, differences: &[(usize, [&[u8]; 2])]) -> Result<()> {
        self.record.clear();
        self.record.extend_from_slice(left.key);
        [left.id, right].iter().for_each(|id| self.record.extend_from_slice(&id.0.to_be_bytes()));
        self.push_raw_key(0, left);
        for (column, cells) in differences {
            framing::put_length(&mut self.record, *column);
            for cell in cells {
                self.record.extend_from_slice(cell);
                self.record.push(END);
            }
        }
        self.lists[SampleKind::ValueMismatch as usize].push(&self.record)
    }

    /// In this list alone, Reconlify sorts a null as the word `None`, and so do we.
    fn push_excluded_key(&mut self, key: &[u8]) {
        packed::push_key_as_cells(&mut self.record, key);
        let cells = std::mem::take(&mut self.record);
        for part in Cells(&cells).map(packed::text) {
            packed::push_key_part(&mut self.record, if part.is_empty() { "None" } else { part });
        }
    }

    /// Also finds the bounds of the row's cells.
    fn push_raw_key(&mut self, side: usize, row: KeyedRow) {
        self.bounds.clear();
        self.bounds.push(0);
        let mut cells = Cells(row.body);
        while cells.next().is_some() {
            self.bounds.push(row.body.len() - cells.0.len());
        }
        match self.bounds[self.layout.sides[side].body.len()..] {
            [start, .., end] => self.record.extend_from_slice(&row.body[start..end]),
            _ => packed::push_key_as_cells(&mut self.record, row.key),
        }
    }
}
