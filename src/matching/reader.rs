//! One worker's way from a source's records to its transactions.

use bumpalo::Bump;

use super::book::Book;
use crate::error::{Error, Result};
use crate::rules::transaction::{Faults, Grid, TransactionReader, Transactions};
use crate::rules::{Fate, Rules};
use crate::source::{Batch, Record};
use crate::value::{Cell, CellKind, Cells, Currency};

pub(crate) struct RowReader<'b> {
    pub book: &'b Book,
    pub rules: Option<Rules>,
    transactions: TransactionReader,
}

/// What a batch is read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Names may be left empty.
    Matching,
    MatchingByName,
    /// To tell copies of a row from other rows. References are left whole.
    FindingOverlap,
    /// The rows are known to be good.
    Showing,
    ShowingRaw,
}

/// What a batch of records means.
pub(crate) struct Readings<'a> {
    pub transactions: Transactions<'a>,
    /// The rows that did not read. Their transactions mean nothing.
    pub faults: Faults,
    /// One for each row, or none at all if there are no rules and raw cells are not shown.
    pub remarks: &'a [Remarks<'a>],
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Remarks<'a> {
    /// Whether a rule took the row out. Then it need not read.
    pub is_removed: bool,
    /// For showing only, as is `standardized`.
    pub raw: &'a [Cell<'a>],
    pub standardized: &'a [usize],
}

impl Readings<'_> {
    pub fn are_all_kept(&self) -> bool {
        self.faults.is_empty() && !self.remarks.iter().any(|remarks| remarks.is_removed)
    }

    #[inline(always)]
    pub fn is_removed(&self, row: usize) -> bool {
        self.remarks.get(row).is_some_and(|remarks| remarks.is_removed)
    }
}

impl<'b> RowReader<'b> {
    pub fn new(book: &'b Book, rules: Option<Rules>, transactions: TransactionReader) -> RowReader<'b> {
        RowReader { book, rules, transactions }
    }

    pub fn read<'a>(&mut self, batch: &Batch<'a>, purpose: Purpose, scratch: &'a Bump) -> Readings<'a> {
        let mut faults = Faults::default();
        if !matches!(purpose, Purpose::Showing | Purpose::ShowingRaw) {
            batch.width_faults().for_each(|(row, error)| faults.add(row, error));
        }
        let (book, rows) = (self.book, batch.ids.len());
        let wanted = self.transactions.reads(purpose != Purpose::Matching);
        let (columns, remarks) = match &mut self.rules {
            None if purpose != Purpose::ShowingRaw => (batch.columns(wanted, book.width, scratch), &[][..]),
            rules => Ruler::new(book, rules.as_mut(), purpose, scratch).apply(batch, wanted, &mut faults),
        };
        if rows == 0 {
            return Readings { transactions: Transactions::default(), faults, remarks };
        }
        let (grid, earlier_faults) = (Grid { columns, rows }, faults.iter_mut().count());
        let mut transactions = match purpose {
            Purpose::FindingOverlap => self.transactions.read_whole(grid, &mut faults, scratch),
            _ => self.transactions.read(grid, &mut faults, scratch),
        };
        for (row, error) in faults.iter_mut().skip(earlier_faults) {
            if !self.transactions.has_date(grid.row(*row)) {
                *error = batch.record(*row).advise_footer(error.clone());
            }
        }
        if !faults.is_empty() {
            // Whatever stands in the currency column of such a row must not count against the limit of currencies.
            let currencies = scratch.alloc_slice_copy(transactions.money.currencies);
            faults.iter_mut().for_each(|(row, _)| currencies[*row] = 0);
            transactions.money.currencies = currencies;
        }
        Readings { transactions, faults, remarks }
    }

    /// Whether one record reads as a transaction. One that does not is an error, unless a rule removes it.
    pub fn try_one(&mut self, batch: &Batch, at: usize) -> Result<bool> {
        batch.record(at).check_width()?;
        let scratch = Bump::new();
        let mut readings = self.read(&batch.only(at), Purpose::Matching, &scratch);
        readings.faults.take(0).map_or(Ok(true), |error| if readings.is_removed(0) { Ok(false) } else { Err(error) })
    }

    /// Whether a record has the makings of a transaction, even if it would not read as one.
    pub fn has_date_and_amount(&self, record: &Record) -> bool {
        let scratch = Bump::new();
        let (book, cells) = (self.book, record.cells(&self.book.reads, self.book.width, &scratch));
        let named = book.plan.transaction.named_columns().into_iter();
        let amounts = named.filter(|(key, _)| matches!(*key, "amount_col" | "debit_col" | "credit_col"));
        let mut amounts = amounts.filter_map(|(_, name)| book.source.columns().position(name).ok().flatten());
        self.transactions.has_date(Grid::of_one_row(cells, &scratch).row(0))
            && amounts.any(|column| !cells[column].trimmed().is_empty())
    }

    /// The cells of a footer row after the rules, to be read once the rows' currency is known.
    pub fn total_cells(&mut self, record: &Record) -> Vec<(String, CellKind)> {
        let scratch = Bump::new();
        let cells = record.cells(&self.book.reads, self.book.width, &scratch);
        if let Some(rules) = &mut self.rules {
            // A total is no data row, so a rule that would stop at it has no say.
            rules.apply(cells, &scratch, record.row).ok();
        }
        cells.iter().map(|cell| (cell.text.to_owned(), cell.kind)).collect()
    }

    pub fn read_total(&self, cells: &[(String, CellKind)], rows_currency: &str) -> Result<(i64, Option<Currency>)> {
        let cells: Vec<Cell> = cells.iter().map(|(text, kind)| Cell { text, kind: *kind }).collect();
        self.transactions.read_amount(Grid::of_one_row(&cells, &Bump::new()).row(0), rows_currency)
    }
}

/// Takes the records of one batch through the rules, a row at a time.
struct Ruler<'r, 'a> {
    book: &'r Book,
    rules: Option<&'r mut Rules>,
    purpose: Purpose,
    /// The row in hand.
    cells: &'a mut [Cell<'a>],
    raw: Vec<Cell<'a>>,
    scratch: &'a Bump,
}

impl<'r, 'a> Ruler<'r, 'a> {
    fn new(book: &'r Book, rules: Option<&'r mut Rules>, purpose: Purpose, scratch: &'a Bump) -> Self {
        let cells = scratch.alloc_slice_fill_copy(book.width, Cell::NULL);
        Ruler { book, rules, purpose, cells, raw: Vec::new(), scratch }
    }

    /// Returns the `wanted` columns as the rules leave them. A row that has a fault is passed over.
    fn apply(
        mut self,
        batch: &Batch<'a>,
        wanted: &[usize],
        faults: &mut Faults,
    ) -> (&'a mut [Cells<'a>], &'a [Remarks<'a>]) {
        let (book, scratch, rows) = (self.book, self.scratch, batch.ids.len());
        let file_width = book.source.columns().names().len();
        let reads = match self.purpose {
            Purpose::ShowingRaw => scratch.alloc_slice_fill_iter(0..file_width),
            _ => &book.reads[..],
        };
        let columns = batch.columns(reads, book.width, scratch);
        let found = scratch.alloc_slice_fill_copy(wanted.len() * rows, Cell::NULL);
        let remarks = scratch.alloc_slice_fill_default(rows);
        for (row, remarks) in remarks.iter_mut().enumerate() {
            if !faults.has(row) {
                reads.iter().for_each(|&column| self.cells[column] = columns[column].get(row));
                self.cells[file_width..].fill(Cell::NULL);
                self.apply_to_row(batch.place(row).row, remarks).unwrap_or_else(|error| faults.add(row, error));
                wanted.iter().enumerate().for_each(|(at, &column)| found[at * rows + row] = self.cells[column]);
            }
        }
        for (cells, &column) in found.chunks_exact(rows.max(1)).zip(wanted) {
            let as_read = columns[column];
            let is_as_read = |(row, cell): (usize, &Cell)| {
                let before = as_read.get(row);
                std::ptr::eq(cell.text, before.text) && cell.kind == before.kind
            };
            if as_read.is_empty() || !cells.iter().enumerate().all(is_as_read) {
                columns[column] = Cells::copied(cells, scratch);
            }
        }
        (columns, remarks)
    }

    #[inline(always)]
    fn apply_to_row(&mut self, number: u64, remarks: &mut Remarks<'a>) -> Result<()> {
        let (book, scratch, shows_raw) = (self.book, self.scratch, self.purpose == Purpose::ShowingRaw);
        let Some(rules) = &mut self.rules else {
            remarks.raw = scratch.alloc_slice_copy(self.cells);
            return Ok(());
        };
        let fate = match shows_raw {
            true => rules.apply_keeping_raw(self.cells, &mut self.raw, scratch, number),
            false => rules.apply(self.cells, scratch, number),
        };
        let within_source = |error: Error| error.within(format_args!("source {:?}", book.plan.name));
        remarks.is_removed = fate.map_err(within_source)? != Fate::Kept;
        if matches!(self.purpose, Purpose::Showing | Purpose::ShowingRaw) {
            remarks.raw = scratch.alloc_slice_copy(&self.raw);
            remarks.standardized = scratch.alloc_slice_copy(rules.standardized_columns());
        }
        match rules.failed_steps().first() {
            Some(failed) if !remarks.is_removed => Err(failed.to_error(rules.columns())),
            _ => Ok(()),
        }
    }
}
