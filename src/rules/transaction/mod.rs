//! Rows of cells, read as transactions, a column at a time.
//!
//! This runs for every row, once to match it and once to report it. What it returns lies in the caller's arena.

mod column;
mod currencies;
mod debits;
mod money;
mod rows;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use bumpalo::Bump;

pub use column::{Faults, Grid, scientific_id};
pub use debits::DebitTally;
pub use rows::{MoneyColumns, Transaction, Transactions};
pub use settings::{AmountColumns, SignColumn, TransactionSettings};

use self::column::{Column, RowCells};
use self::money::{MoneyReader, Unit};
use super::Extractor;
use super::financial::Financials;
use crate::error::Result;
use crate::short;
use crate::value::{BATCH_ROWS, Cells, Columns, Currency, Date, DateFormat};

/// Reads the rows under one header. Each worker has its own clone.
#[derive(Clone, Debug)]
pub struct TransactionReader {
    date: Column,
    date_format: DateFormat,
    money: MoneyReader,
    name: Option<Column>,
    reference: Option<Column>,
    ref_pattern: Option<Extractor>,
    group: Option<Column>,
    financials: Option<(Financials, Vec<Column>)>,
    reads: Vec<usize>,
    /// The same, less a column that only gives the name.
    reads_unnamed: Vec<usize>,
}

impl TransactionReader {
    /// Fails if a configured column is absent.
    pub fn new(settings: &TransactionSettings, columns: &Columns) -> Result<TransactionReader> {
        let positions = |wants_name: bool| -> Result<Vec<usize>> {
            let named = settings.named_columns().into_iter().filter(|(key, _)| wants_name || *key != "name_col");
            let positions: BTreeSet<_> = named.map(|(key, name)| columns.require(name, key)).collect::<Result<_>>()?;
            Ok(positions.into_iter().collect())
        };
        let (reads, reads_unnamed) = (positions(true)?, positions(false)?);

        // Every name is known to be there by now.
        let find = |name: &str| columns.require(name, "column").map(|at| Column { at, name: name.to_owned() });
        let find_optional = |name: &Option<String>| name.as_deref().map(find).transpose();
        let financials = match &settings.financials {
            Some(financials) => Some((financials.clone(), financials.columns().map(find).collect::<Result<_>>()?)),
            None => None,
        };
        Ok(TransactionReader {
            date: find(&settings.date_col)?,
            date_format: settings.date_format.clone(),
            money: MoneyReader::new(settings, find)?,
            name: find_optional(&settings.name_col)?,
            reference: find_optional(&settings.ref_col)?,
            ref_pattern: settings.ref_pattern.clone(),
            group: find_optional(&settings.group_col)?,
            financials,
            reads,
            reads_unnamed,
        })
    }

    /// The positions of the reference and the group key.
    pub fn id_columns(&self) -> impl Iterator<Item = usize> {
        self.reference.iter().chain(&self.group).map(|column| column.at)
    }

    /// The positions of the columns that are looked at, ascending. The others need not be filled.
    pub fn reads(&self, wants_name: bool) -> &[usize] {
        if wants_name { &self.reads } else { &self.reads_unnamed }
    }

    /// Reads each row of `grid`. One that gets a fault has no meaning; its error names the column, but no file or line.
    pub fn read<'a>(&mut self, grid: Grid<'_, 'a>, faults: &mut Faults, scratch: &'a Bump) -> Transactions<'a> {
        let mut rows = self.read_whole(grid, faults, scratch);
        if let Some(pattern) = &mut self.ref_pattern {
            rows.references =
                rows.references.narrowed(scratch, |text| pattern.extract(text).unwrap_or_default().trim());
            rows.group_keys = if self.group.is_some() { rows.group_keys } else { rows.references };
        }
        rows
    }

    /// As [`TransactionReader::read`], but a reference is its whole cell, whatever `ref_pattern` would drop.
    pub fn read_whole<'a>(&self, grid: Grid<'_, 'a>, faults: &mut Faults, scratch: &'a Bump) -> Transactions<'a> {
        assert!(grid.rows <= BATCH_ROWS);
        let blank = Cells::nulls(grid.rows);
        let dates = self.read_dates(grid, faults, scratch);
        let money = self.money.read(grid, faults, scratch);
        let references = self.reference.as_ref().map_or(blank, |column| column.read_ids(grid, faults, scratch));
        let financials = self.financials.as_ref().map_or(&[][..], |(financials, columns)| {
            short::collect_in(scratch, 0..grid.rows, |at| {
                let unit = Unit { currency: money.currency(at), multiplier: self.money.multiplier };
                let checked =
                    financials.check(|field| self.money.read_field(&columns[field], grid.row(at), unit), scratch);
                checked.map_err(|error| faults.add(at, error)).unwrap_or_default()
            })
        });
        let group_keys = self.group.as_ref().map_or(references, |column| column.read_ids(grid, faults, scratch));
        let names = self.name.as_ref().map(|column| column.cells(grid)).filter(|cells| !cells.is_empty());
        let names = names.map_or(blank, |cells| cells.trimmed(scratch));
        Transactions { dates, money, references, names, group_keys, financials }
    }

    #[inline(never)]
    fn read_dates<'a>(&self, grid: Grid, faults: &mut Faults, scratch: &'a Bump) -> &'a [Date] {
        let (cells, dates) = (self.date.cells(grid), scratch.alloc_slice_fill_copy(grid.rows, Date::default()));
        for at in self.date_format.read_column(cells, dates) {
            match self.date_format.read(cells.get(at)) {
                Ok(date) => dates[at] = date,
                Err(error) => faults.add(at, self.date.blame(self.date_format.explain(error, cells.get(at)))),
            }
        }
        dates
    }

    /// A last row without a date is likely a footer.
    pub fn has_date(&self, row: RowCells) -> bool {
        self.date_format.read(self.date.cell(row)).is_ok()
    }

    /// The amount of a control-total row, in minor units, and its currency. Such a row may leave its sign column blank
    /// and name no ISO code; `rows_currency` then stands in, and may be empty too.
    pub fn read_amount(&self, row: RowCells, rows_currency: &str) -> Result<(i64, Option<Currency>)> {
        self.money.read_total(row, rows_currency)
    }
}
