//! Rows of cells, read as transactions, a column at a time.
//!
//! This runs for every row, once to match it and once to report it. It allocates only in the caller's arena, and only
//! for financial checks and for a currency that is neither in capitals nor an ISO code.

mod column;
mod debits;
mod money;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use bumpalo::Bump;

pub use column::{Faults, Grid, scientific_id};
pub use debits::DebitTally;
pub use settings::{AmountColumns, SignColumn, TransactionSettings};

use self::column::{Column, RowCells};
use self::money::{MoneyReader, Unit};
use super::Extractor;
use super::financial::{Check, FieldValue, Financials};
use crate::error::Result;
use crate::value::{BATCH_ROWS, Columns, Currency, Date, DateFormat, Sign};

/// One row's meaning. Its text is trimmed, and empty where the source has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Transaction<'a> {
    pub date: Date,
    /// In minor units.
    pub amount: i64,
    /// In capitals.
    pub currency: &'a str,
    pub reference: &'a str,
    pub name: &'a str,
    /// The `group_col` cell if that is set, else the reference.
    pub group_key: &'a str,
    /// Whether the amount had more decimals than its minor unit.
    pub was_rounded: bool,
    /// The sign of the debit cell as written, for a [`DebitTally`]. Zero if there is no such column.
    pub debit_sign: Sign,
    /// In name order. Empty without `financials`.
    pub financials: &'a [FieldValue<'a>],
    /// One for each financial field in name order, and the settlement last.
    pub checks: &'a [Check<'a>],
}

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
    pub fn read<'a>(
        &mut self,
        grid: Grid<'_, 'a>,
        faults: &mut Faults,
        scratch: &'a Bump,
    ) -> &'a mut [Transaction<'a>] {
        let rows = self.read_whole(grid, faults, scratch);
        if let Some(pattern) = &mut self.ref_pattern {
            for row in rows.iter_mut() {
                row.reference = pattern.extract(row.reference).unwrap_or_default().trim();
                row.group_key = if self.group.is_some() { row.group_key } else { row.reference };
            }
        }
        rows
    }

    /// As [`TransactionReader::read`], but a reference is its whole cell, whatever `ref_pattern` would drop.
    pub fn read_whole<'a>(
        &self,
        grid: Grid<'_, 'a>,
        faults: &mut Faults,
        scratch: &'a Bump,
    ) -> &'a mut [Transaction<'a>] {
        assert!(grid.rows <= BATCH_ROWS);
        let rows = scratch.alloc_slice_fill_copy(grid.rows, Transaction::default());
        self.read_dates(grid, rows, faults);
        self.money.read(grid, rows, faults, scratch);
        if let Some(column) = &self.reference {
            column.read_ids(grid, rows, faults, |row, id| (row.reference, row.group_key) = (id, id));
        }
        if let Some((financials, columns)) = &self.financials {
            for (at, row) in rows.iter_mut().enumerate() {
                let unit = Unit { currency: row.currency, multiplier: self.money.multiplier };
                match financials.check(|field| self.money.read_field(&columns[field], grid.row(at), unit), scratch) {
                    Ok(checked) => (row.financials, row.checks) = checked,
                    Err(error) => faults.add(at, error),
                }
            }
        }
        if let Some(column) = &self.group {
            column.read_ids(grid, rows, faults, |row, id| row.group_key = id);
        }
        if let Some(column) = &self.name {
            rows.iter_mut().zip(column.cells(grid)).for_each(|(row, cell)| row.name = cell.trimmed());
        }
        rows
    }

    #[inline(never)]
    fn read_dates(&self, grid: Grid, rows: &mut [Transaction], faults: &mut Faults) {
        let cells = self.date.cells(grid);
        for at in self.date_format.read_column(cells, |at, date| rows[at].date = date) {
            match self.date_format.read(cells[at]) {
                Ok(date) => rows[at].date = date,
                Err(error) => faults.add(at, self.date.blame(self.date_format.explain(error, cells[at]))),
            }
        }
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
