//! Takes one side's records through its rules, and packs each into a key and a body.
//!
//! A body holds the cells of [`SideLayout::body`]. The key's cells follow only if cleaning changed them.

use std::collections::BTreeMap;
use std::ops::Range;

use ahash::AHashSet;
use bumpalo::Bump;

use super::judge::plain_number;
use super::layout::{Layout, Shared, SideLayout};
use super::packed::{self, END, FAILED, OWN_MARKS, PADDING};
use super::plan::TablePlan;
use super::sample::Reason;
use crate::error::{Error, Result};
use crate::index::{KeyedRow, Side};
use crate::rules::transaction::scientific_id;
use crate::rules::{DataQuality, Fate, Rules};
use crate::short;
use crate::source::{Batch, Record, Role, RowId, Stretches};
use crate::value::{Cell, CellKind, Cells, is_scientific};

/// One step in packing a body.
#[derive(Clone)]
enum Piece {
    /// Adjacent columns that go in as the file has them.
    Stretch(Range<usize>),
    /// A column that the rules may have changed, or that needs a mark.
    Cell { column: usize, has_own_marks: bool },
}

/// The batch in hand.
struct Sheet<'b, 'a> {
    batch: &'b Batch<'a>,
    /// The loose ones are filled in.
    columns: &'a [Cells<'a>],
    stretches: Stretches<'b, 'a>,
    scratch: &'a Bump,
}

/// What became of one side's rows, short of comparing them.
#[derive(Clone, Default)]
pub struct SideTally {
    pub kept: u64,
    /// By [`Reason`].
    pub excluded: [u64; 2],
    pub skipped: u64,
    pub footers: u64,
    pub quality: DataQuality,
    /// For each column whose pipeline failed: how often, and the first time.
    pub failures: BTreeMap<usize, (u64, RowId, Error)>,
}

impl SideTally {
    pub fn merge(&mut self, other: SideTally) {
        self.kept += other.kept;
        self.excluded = [0, 1].map(|reason| self.excluded[reason] + other.excluded[reason]);
        self.skipped += other.skipped;
        self.footers += other.footers;
        self.quality.merge(other.quality);
        for (column, (count, id, error)) in other.failures {
            let own = self.failures.entry(column).or_insert((0, id, error.clone()));
            *own = if id < own.1 { (own.0 + count, id, error) } else { (own.0 + count, own.1, own.2.clone()) };
        }
    }
}

/// One worker's reader of one side.
#[derive(Clone)]
pub struct SideReader<'t> {
    side: usize,
    rules: Rules,
    has_rules: bool,
    file_width: usize,
    /// The file's columns that are needed as cells, ascending.
    loose_columns: Vec<usize>,
    keys: Vec<Shared>,
    pieces: Vec<Piece>,
    keeps_raw_keys: bool,
    excluded_keys: &'t AHashSet<Vec<u8>>,
    key: Vec<u8>,
    body: Vec<u8>,
    tally: SideTally,
    /// The tally as it stood when rows began to be read again.
    first_tally: Option<SideTally>,
}

/// The keys that `exclude_keys` lists, cleaned and packed.
pub fn excluded_keys(plan: &TablePlan, layout: &Layout) -> AHashSet<Vec<u8>> {
    let (mut keys, scratch) = (layout.keys.clone(), Bump::new());
    let pack = |values: &Vec<String>| {
        let mut key = Vec::new();
        for (shared, value) in keys.iter_mut().zip(values) {
            packed::push_key_part(&mut key, shared.comparison.clean(Cell::text(value), &scratch).text);
        }
        key
    };
    plan.exclude_keys.iter().map(pack).collect()
}

impl<'t> SideReader<'t> {
    pub fn new(plan: &TablePlan, layout: &Layout, side: Side, excluded_keys: &'t AHashSet<Vec<u8>>) -> Self {
        let (has_rules, side) = (!plan.side(side).rules.is_empty(), side as usize);
        let SideLayout { rules, body, .. } = &layout.sides[side];
        let file_width = rules.address_parts().start;
        let mut loose_columns = rules.reads().to_vec();
        loose_columns.extend(layout.keys.iter().map(|key| key.columns[side]));
        let mut pieces = Vec::new();
        for (place, &column) in body.iter().enumerate() {
            let has_own_marks = layout.compared.get(place).is_some_and(|shared| shared.own_marks[side].is_some());
            match pieces.last_mut() {
                _ if has_own_marks || column >= file_width || rules.reads().binary_search(&column).is_ok() => {
                    loose_columns.push(column);
                    pieces.push(Piece::Cell { column, has_own_marks });
                }
                Some(Piece::Stretch(columns)) if columns.end == column => columns.end += 1,
                _ => pieces.push(Piece::Stretch(column..column + 1)),
            }
        }
        loose_columns.retain(|&column| column < file_width);
        loose_columns.sort_unstable();
        loose_columns.dedup();
        let mut rules = rules.clone();
        rules.guard_ids(layout.keys.iter().map(|key| key.columns[side]));
        SideReader {
            side,
            rules,
            has_rules,
            file_width,
            loose_columns,
            keys: layout.keys.clone(),
            pieces,
            keeps_raw_keys: plan.include_row_samples,
            excluded_keys,
            key: Vec::new(),
            body: Vec::new(),
            tally: SideTally::default(),
            first_tally: None,
        }
    }

    /// Call it before reading a row for the second time. Every first reading must be over.
    pub fn stop_counting(&mut self) {
        if self.first_tally.is_none() {
            self.first_tally = Some(self.take_tally());
        }
    }

    pub fn take_tally(&mut self) -> SideTally {
        let so_far = || SideTally { quality: self.rules.take_quality(), ..std::mem::take(&mut self.tally) };
        self.first_tally.take().unwrap_or_else(so_far)
    }

    /// Packs the rows of a batch, and returns those that take part. `exclude` gets those that a setting leaves out.
    pub fn read<'a>(
        &mut self,
        batch: &Batch<'a>,
        scratch: &'a Bump,
        mut exclude: impl FnMut(KeyedRow, Reason) -> Result<()>,
    ) -> Result<&'a [KeyedRow<'a>]> {
        if batch.role != Role::Data {
            return batch.for_each(|record| self.pass_footer(record, scratch)).map(|()| &[][..]);
        }
        let columns = batch.columns(&self.loose_columns, self.file_width, scratch);
        let sheet = Sheet { batch, columns, stretches: batch.stretches(END, scratch), scratch };
        let ruled_width = if self.has_rules { self.rules.columns().names().len() } else { 0 };
        let cells = scratch.alloc_slice_fill_copy(ruled_width, Cell::NULL);
        let (rows, mut kept) = (scratch.alloc_slice_fill_copy(batch.ids.len(), KeyedRow::default()), 0);
        let misshapen = batch.width_faults().next();
        for at in 0..misshapen.as_ref().map_or(batch.ids.len(), |(at, _)| *at) {
            match self.pack(&sheet, at, cells).map_err(|error| batch.locate(at, error))? {
                Some((row, None)) => (rows[kept], kept) = (row, kept + 1),
                Some((row, Some(reason))) => exclude(row, reason)?,
                None => {}
            }
        }
        misshapen.map_or(Ok(&rows[..kept]), |(at, error)| Err(batch.locate(at, error)))
    }

    /// One row, and why it is left out if it is. `None` if cleansing drops it. The rules work in `cells`.
    #[inline(always)]
    fn pack<'a>(
        &mut self,
        &Sheet { batch, columns, ref stretches, scratch }: &Sheet<'_, 'a>,
        at: usize,
        cells: &mut [Cell<'a>],
    ) -> Result<Option<(KeyedRow<'a>, Option<Reason>)>> {
        let mut fate = Fate::Kept;
        if self.has_rules {
            self.loose_columns.iter().for_each(|&column| cells[column] = columns[column].get(at));
            cells[self.file_width..].fill(Cell::NULL);
            fate = self.rules.apply(cells, scratch, batch.place(at).row)?;
            if fate == Fate::Skipped {
                self.tally.skipped += 1;
                return Ok(None);
            }
        }
        let cell = |column: usize| if column < cells.len() { cells[column] } else { columns[column].get(at) };

        self.key.clear();
        let (mut is_key_raw, mut scientific) = (true, None);
        for Shared { columns, comparison, own_marks } in &mut self.keys {
            let raw = cell(columns[self.side]);
            let marks = own_marks[self.side].filter(|_| raw.kind == CellKind::Text);
            let cleaned = comparison.clean(marks.map_or(raw, |marks| plain_number(raw, marks, scratch)), scratch).text;
            is_key_raw &= std::ptr::eq(cleaned, raw.text) || cleaned == raw.text;
            scientific = scientific.or(Some(raw.trimmed()).filter(|text| is_scientific(text)));
            packed::push_key_part(&mut self.key, cleaned);
        }
        let is_excluded = !self.excluded_keys.is_empty() && self.excluded_keys.contains(&self.key);
        let filtered = (fate == Fate::Filtered).then_some(Reason::RowFilters);
        let reason = if is_excluded { Some(Reason::ExcludeKeys) } else { filtered };
        match (reason, scientific) {
            (Some(reason), _) => self.tally.excluded[reason as usize] += 1,
            (None, Some(text)) => return Err(scientific_id(text)),
            (None, None) => self.tally.kept += 1,
        }
        if reason.is_none() && !self.rules.failed_steps().is_empty() {
            self.note_failures(&batch.record(at))?;
        }

        let (key, id) = (short::copy_in(scratch, &self.key), batch.ids[at]);
        let adds_raw_key = !is_key_raw && self.keeps_raw_keys;
        if let ([Piece::Stretch(columns)], false) = (&self.pieces[..], adds_raw_key)
            && let Some(body) = stretches.get(at, columns).filter(|body| body.len() >= size_of::<RowId>())
        {
            return Ok(Some((KeyedRow { key, id, body }, reason)));
        }
        self.body.clear();
        for piece in &self.pieces {
            match *piece {
                Piece::Stretch(ref columns) => stretches.push(at, columns, &mut self.body, scratch),
                Piece::Cell { column, has_own_marks } => {
                    let Cell { text, kind } = cell(column);
                    if self.rules.failed_steps().iter().any(|failed| failed.column == column) {
                        self.body.push(FAILED[self.side]);
                    } else if has_own_marks && kind == CellKind::Text {
                        self.body.push(OWN_MARKS[self.side]);
                    }
                    packed::push_cell(&mut self.body, text);
                }
            }
        }
        if adds_raw_key {
            self.keys.iter().for_each(|key| packed::push_cell(&mut self.body, cell(key.columns[self.side]).text));
        }
        if self.body.len() < size_of::<RowId>() {
            self.body.resize(size_of::<RowId>(), PADDING);
        }
        Ok(Some((KeyedRow { key, id, body: short::copy_in(scratch, &self.body) }, reason)))
    }

    /// Data that merely starts like a footer must not take the rest of the file with it.
    #[cold]
    fn pass_footer(&mut self, record: &Record, scratch: &Bump) -> Result<()> {
        self.tally.footers += 1;
        let filled = (0..self.file_width).filter(|&column| !record.cell(column, scratch).trimmed().is_empty()).count();
        let may_be_data = record.role != Role::FooterStart { is_inside_word: false };
        if may_be_data && record.check_width().is_ok() && (filled > 1 || self.file_width == 1) {
            let error = Error::bad_row("this row looks like data, but `footer_starts` ends the data here or above");
            return Err(error.with_help("make `footer_starts` longer, so that it fits the footer alone"));
        }
        Ok(())
    }

    #[cold]
    fn note_failures(&mut self, record: &Record) -> Result<()> {
        for failed in self.rules.failed_steps() {
            let error = || record.locate(failed.to_error(self.rules.columns()));
            if self.keys.iter().any(|key| key.columns[self.side] == failed.column) {
                return Err(error().with_help("a row cannot be paired without its key: correct it, or filter it out"));
            }
            // A worker gets its rows in file order.
            self.tally.failures.entry(failed.column).or_insert_with(|| (0, record.id, error())).0 += 1;
        }
        Ok(())
    }
}
