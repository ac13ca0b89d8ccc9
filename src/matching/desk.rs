//! All that one worker keeps through a run. It reads records, and sees that each is counted once.

use super::book::{Books, RowReader};
use super::intake::Intake;
use super::item::{Currencies, CurrencyIds, Item, NO_CURRENCY};
use super::kind::{Bucket, Kind};
use super::outcomes::Outcomes;
use super::plan::ResultMode;
use super::tally::Sum;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::index::Side;
use crate::report::escape::push_csv_cell;
use crate::rules::financial::{Check, CheckStatus};
use crate::rules::transaction::Transaction;
use crate::source::{Record, Role};
use crate::spill::Spool;

/// Aligned so that two workers never write to one cache line.
#[repr(align(128))]
pub struct Desk<'b, 'w> {
    pub outcomes: Outcomes<'w>,
    /// A line of CSV for each row that was set aside, by id.
    pub rejects: Spool<'w>,
    currencies: CurrencyIds<'b>,
    inlets: Vec<Inlet<'b>>,
}

/// The readers of one source. Only the first one's counts are kept.
struct Inlet<'b> {
    first_reader: RowReader<'b>,
    later_reader: RowReader<'b>,
    intake: Intake,
}

impl<'b, 'w> Desk<'b, 'w> {
    pub fn new(books: &'b Books<'w>, currencies: &'b Currencies, mode: ResultMode) -> Desk<'b, 'w> {
        let inlet = |book: &'b super::book::Book| Inlet {
            first_reader: book.reader(),
            later_reader: book.reader(),
            intake: Intake::new(book),
        };
        Desk {
            outcomes: Outcomes::new(books.workspace, books.books.len(), mode),
            rejects: books.workspace.spool(),
            currencies: CurrencyIds::new(currencies),
            inlets: books.books.iter().map(inlet).collect(),
        }
    }

    /// Hands `each` the row of a record of the source at `source`, unless it has none that takes part.
    #[inline(always)]
    pub fn read(
        &mut self,
        source: usize,
        is_first: bool,
        record: &Record,
        each: impl FnOnce(&mut Outcomes<'w>, Item, &Transaction) -> Result<()>,
    ) -> Result<()> {
        if record.role != Role::Data {
            return if is_first { self.read_footer(source, record) } else { Ok(()) };
        }
        let side = if source == 0 { Side::Left } else { Side::Right };
        let Inlet { first_reader, later_reader, intake } = &mut self.inlets[source];
        let reader = if is_first { first_reader } else { later_reader };
        let book = reader.book;
        let read = reader.read(
            record,
            &mut (&mut self.outcomes, &mut self.currencies, intake),
            #[inline(always)]
            |(outcomes, currencies, intake), transaction| {
                let (id, amount, currency) = (record.id, transaction.amount, currencies.of(transaction.currency)?);
                if is_first {
                    outcomes.count(Bucket::Read, side, currency, Sum::of(amount));
                    intake.add(book, id, transaction, currency);
                    for (position, check) in transaction.checks.iter().enumerate() {
                        outcomes.check(kind_of(check), id, position)?;
                    }
                }
                each(outcomes, Item { id, amount, day: transaction.date.day, currency, mark: 0 }, transaction)
            },
            |(outcomes, currencies, intake), transaction| {
                if is_first {
                    let currency = transaction.map_or(Ok(NO_CURRENCY), |row| currencies.of(row.currency))?;
                    let sum = Sum::of(transaction.map_or(0, |row| row.amount));
                    [Bucket::Read, Bucket::Filtered]
                        .into_iter()
                        .for_each(|bucket| outcomes.count(bucket, side, currency, sum));
                    transaction.inspect(|row| intake.add(book, record.id, row, currency));
                }
                Ok(())
            },
        );
        read.unwrap_or_else(|error| self.reject(source, is_first, record, error))
    }

    #[cold]
    fn reject(&mut self, source: usize, is_first: bool, record: &Record, error: Error) -> Result<()> {
        let plan = &self.inlets[source].first_reader.book.plan;
        // An error that names a line already is about another row than this one.
        if !plan.rejects_bad_rows || error.kind() != ErrorKind::BadRow || error.line().is_some() {
            return Err(error);
        }
        if !is_first {
            return Ok(());
        }
        let Inlet { later_reader, intake, .. } = &mut self.inlets[source];
        intake.add_rejected(later_reader, record);
        let side = if source == 0 { Side::Left } else { Side::Right };
        [Bucket::Read, Bucket::Rejected]
            .into_iter()
            .for_each(|bucket| self.outcomes.count(bucket, side, NO_CURRENCY, Sum::of(0)));
        let mut line = Vec::new();
        for cell in [&plan.name, record.path(), &record.line.to_string(), error.message(), record.original_text()] {
            push_csv_cell(&mut line, cell);
            line.push(b',');
        }
        line.pop();
        line.push(b'\n');
        self.rejects.push(record.id.0, &line)
    }

    #[cold]
    fn read_footer(&mut self, source: usize, record: &Record) -> Result<()> {
        let Inlet { later_reader: reader, intake, .. } = &mut self.inlets[source];
        let is_whole = reader.read(record, &mut (), |(), _| true, |(), row| row.is_some()).unwrap_or(false);
        if is_whole || reader.has_date_and_amount(record) {
            let start = quoted(reader.book.plan.file_settings.footer_starts.as_deref().unwrap_or(""));
            let place = if record.role != Role::Footer { "starts" } else { "comes after a row that starts" };
            let message = format!("this row {place} with {start}, which ends the data, yet it reads as a transaction");
            return Err(
                Error::bad_row(message).with_help("make `footer_starts` long enough to fit the last total only")
            );
        }
        if record.role != Role::Footer {
            intake.add_total_row(reader, record);
        }
        Ok(())
    }

    /// What was learnt about each source.
    pub fn take_intakes(&mut self) -> impl Iterator<Item = Intake> {
        self.inlets.drain(..).map(|mut inlet| {
            inlet.first_reader.rules.iter_mut().for_each(|rules| inlet.intake.quality = rules.take_quality());
            inlet.intake
        })
    }
}

fn kind_of(check: &Check) -> Kind {
    match (check.status, check.is_settlement) {
        (CheckStatus::Match, false) => Kind::FinancialEffectMatch,
        (CheckStatus::Diff, false) => Kind::FinancialEffectDiff,
        (CheckStatus::Match, true) => Kind::SettlementMatch,
        (CheckStatus::Diff, true) => Kind::SettlementDiff,
        (CheckStatus::Unchecked, _) => Kind::FinancialUnchecked,
    }
}
