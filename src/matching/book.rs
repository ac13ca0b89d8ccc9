//! The sources of a pair job, opened, and the reader that turns their records into transactions.

use std::path::Path;

use bumpalo::Bump;

use super::plan::{PairPlan, SourcePlan};
use crate::error::{Error, Result};
use crate::rules::transaction::{Transaction, TransactionReader};
use crate::rules::{Cleanup, Fate, JobKind, RuleContext, Rules};
use crate::source::{Record, RowId, Source, SourceRequest, Wanted};
use crate::spill::Workspace;
use crate::value::{Cell, NameMatch};

/// The input files of a pair, opened and with their headers checked. No row has been read yet.
pub struct Books<'w> {
    pub(crate) workspace: &'w Workspace,
    pub(crate) plan: PairPlan,
    /// The left source, then each counterpart.
    pub(crate) books: Vec<Book>,
}

pub(crate) struct Book {
    pub plan: SourcePlan,
    pub source: Source,
    rules: Option<Rules>,
    transactions: TransactionReader,
    /// The file's columns that rules and transactions look at.
    reads: Vec<usize>,
    /// The file's columns and the generated ones.
    width: usize,
}

impl<'w> Books<'w> {
    /// Finds the files of `plan`, unpacks those that need it, and reads their headers.
    pub fn open(plan: &PairPlan, workspace: &'w Workspace) -> Result<Books<'w>> {
        let plans = || std::iter::once(&plan.left).chain(&plan.rights);
        let sources = Source::open_all(&plans().map(request).collect::<Vec<_>>(), workspace)?;
        let books = plans().zip(sources).map(|(plan, source)| Book::new(plan, source)).collect::<Result<_>>()?;
        Ok(Books { workspace, plan: plan.clone(), books })
    }

    /// Opens one source on its own, to [`list`](Books::list) its rows.
    pub fn open_source(source: &SourcePlan, workspace: &'w Workspace) -> Result<Books<'w>> {
        let (name, left, as_written) = (source.name.clone(), source.clone(), Default::default());
        Books::open(&PairPlan { name, left, rights: vec![], passes: vec![], result_mode: None, as_written }, workspace)
    }

    /// Each input file with the name of its source, left first.
    pub fn paths(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.books.iter().flat_map(|book| book.source.paths().map(|path| (book.source.name(), path)))
    }

    /// What the rules have to say about the columns that they found.
    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        self.books.iter().flat_map(|book| &book.rules).flat_map(Rules::warnings)
    }

    /// Fails if an input's size or time has changed since it was opened.
    pub fn check_unchanged(&self) -> Result<()> {
        self.books.iter().try_for_each(|book| book.source.check_unchanged())
    }

    /// The position of the source that holds `id`.
    #[inline]
    pub(crate) fn position_of(&self, id: RowId) -> usize {
        self.books[1..].iter().take_while(|book| book.source.first_id() <= id).count()
    }
}

fn request(plan: &SourcePlan) -> SourceRequest<'_> {
    let generated = plan.rules.generated_columns();
    let is_read = |name: &str| !generated.iter().any(|column| NameMatch::AnyCase.fits(name, column));
    let of_parser = plan.transaction.named_columns().into_iter().filter(|(_, name)| is_read(name));
    let of_parser = of_parser.map(|(key, name)| (format!("sources.{}.parser.{key}", plan.name), name.to_owned()));
    let of_rules = plan.rules.named_columns().into_iter().map(|name| (format!("sources.{}", plan.name), name));
    let wanted =
        Wanted { required: of_parser.chain(of_rules).collect(), expected: vec![], matching: NameMatch::AnyCase };
    SourceRequest { name: &plan.name, files: &plan.files, settings: &plan.file_settings, wanted }
}

impl Book {
    fn new(plan: &SourcePlan, source: Source) -> Result<Book> {
        let within_source = |error: Error| error.within(format_args!("sources.{}", plan.name));
        let amounts = plan.transaction.amount_format;
        let context = RuleContext { job: JobKind::Pair, amounts, cleanup: Cleanup::default() };
        let rules = (!plan.rules.is_empty()).then(|| Rules::compile(&plan.rules, source.columns(), context));
        let rules = rules.transpose().map_err(within_source)?;
        let columns = rules.as_ref().map_or(source.columns(), Rules::columns);
        let transactions = TransactionReader::new(&plan.transaction, columns).map_err(within_source)?;

        let mut reads: Vec<usize> =
            transactions.reads().iter().chain(rules.iter().flat_map(Rules::reads)).copied().collect();
        reads.retain(|&column| column < source.columns().names().len());
        reads.sort_unstable();
        reads.dedup();
        let width = columns.names().len();
        Ok(Book { plan: plan.clone(), source, rules, transactions, reads, width })
    }

    pub fn reader(&self) -> RowReader<'_> {
        RowReader {
            book: self,
            rules: self.rules.clone(),
            transactions: self.transactions.clone(),
            scratch: Bump::new(),
        }
    }
}

/// One worker's way from a record to a transaction.
pub(crate) struct RowReader<'b> {
    pub book: &'b Book,
    pub rules: Option<Rules>,
    transactions: TransactionReader,
    scratch: Bump,
}

/// A row with the cells that a report shows.
pub(crate) struct ShownRow<'a> {
    pub transaction: Transaction<'a>,
    pub raw: &'a [Cell<'a>],
    pub standardized: &'a [usize],
}

impl RowReader<'_> {
    /// Hands the record's transaction to `kept`. If a rule removes the row, `removed` gets it instead, or `None` if
    /// it would not have read.
    #[inline(always)]
    pub fn read<S, T>(
        &mut self,
        record: &Record,
        state: &mut S,
        kept: impl FnOnce(&mut S, &Transaction) -> T,
        removed: impl FnOnce(&mut S, Option<&Transaction>) -> T,
    ) -> Result<T> {
        record.check_width()?;
        self.scratch.reset();
        let (book, scratch) = (self.book, &self.scratch);
        let cells = record.cells(&book.reads, book.width, scratch);
        if let Some(rules) = &mut self.rules {
            let fate = rules.apply(cells, scratch, record.row);
            if fate.map_err(|error| error.within(format_args!("source {:?}", book.plan.name)))? != Fate::Kept {
                return Ok(removed(state, self.transactions.read(cells, scratch).ok().as_ref()));
            }
            if let Some(failed) = rules.failed_steps().first() {
                return Err(failed.to_error(rules.columns()));
            }
        }
        match &self.transactions.read(cells, scratch) {
            Ok(transaction) => Ok(kept(state, transaction)),
            Err(error) if self.transactions.read_date(cells).is_err() => Err(record.advise_footer(error.clone())),
            Err(error) => Err(error.clone()),
        }
    }

    /// Reads a row again that is known to be good.
    #[inline(always)]
    pub fn show<'a>(&'a mut self, record: &Record<'a>, shows_raw: bool) -> Result<ShownRow<'a>> {
        self.scratch.reset();
        let (book, scratch) = (self.book, &self.scratch);
        let cells = record.cells(&book.reads, book.width, scratch);
        let raw_width = if shows_raw { book.source.columns().names().len() } else { 0 };
        cells[..raw_width].iter_mut().enumerate().for_each(|(column, cell)| *cell = record.cell(column, scratch));
        let Some(rules) = &mut self.rules else {
            return Ok(ShownRow {
                transaction: self.transactions.read(cells, scratch)?,
                raw: &cells[..raw_width],
                standardized: &[],
            });
        };
        let mut raw = Vec::new();
        if shows_raw {
            rules.apply_keeping_raw(cells, &mut raw, scratch, record.row)?;
        } else {
            rules.apply(cells, scratch, record.row)?;
        }
        let (raw, standardized) = (scratch.alloc_slice_copy(&raw), rules.standardized_columns());
        Ok(ShownRow { transaction: self.transactions.read(cells, scratch)?, raw, standardized })
    }

    /// Whether a record has the makings of a transaction, even if it would not read as one.
    pub fn has_date_and_amount(&mut self, record: &Record) -> bool {
        self.scratch.reset();
        let (book, cells) = (self.book, record.cells(&self.book.reads, self.book.width, &self.scratch));
        let named = book.plan.transaction.named_columns().into_iter();
        let amounts = named.filter(|(key, _)| matches!(*key, "amount_col" | "debit_col" | "credit_col"));
        let mut amounts = amounts.filter_map(|(_, name)| book.source.columns().position(name).ok().flatten());
        self.transactions.read_date(cells).is_ok() && amounts.any(|column| !cells[column].trimmed().is_empty())
    }

    /// The cells of a footer row after the rules, to be read once the rows' currency is known.
    pub fn total_cells(&mut self, record: &Record) -> Vec<(String, crate::value::CellKind)> {
        self.scratch.reset();
        let cells = record.cells(&self.book.reads, self.book.width, &self.scratch);
        if let Some(rules) = &mut self.rules {
            // A total is no data row, so a rule that would stop at it has no say.
            rules.apply(cells, &self.scratch, record.row).ok();
        }
        cells.iter().map(|cell| (cell.text.to_owned(), cell.kind)).collect()
    }

    pub fn read_total(&self, cells: &[Cell], rows_currency: &str) -> Result<i64> {
        self.transactions.read_amount(cells, rows_currency)
    }
}
