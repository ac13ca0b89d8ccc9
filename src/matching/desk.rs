//! All that one worker keeps through a run. It reads records, and sees that each is counted once.

use bumpalo::Bump;

use super::book::Books;
use super::intake::Intake;
use super::item::{Currencies, CurrencyIds, Items, NO_CURRENCY, too_many_currencies};
use super::kind::{Bucket, Kind};
use super::outcomes::Outcomes;
use super::plan::ResultMode;
use super::reader::{Purpose, Readings, RowReader};
use super::tally::Sum;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::index::Side;
use crate::report::rejects;
use crate::rules::financial::{Check, CheckStatus};
use crate::rules::transaction::Transactions;
use crate::source::{Batch, Record, Role};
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

    /// The rows of a batch that take part, as transactions and as items. `source` is its position.
    pub fn read<'a>(
        &mut self,
        (source, is_first): (usize, bool),
        batch: &Batch<'a>,
        purpose: Purpose,
        scratch: &'a Bump,
    ) -> Result<(Transactions<'a>, Items<'a>)> {
        if batch.role != Role::Data {
            batch.for_each(|record| if is_first { self.read_footer(source, batch, record) } else { Ok(()) })?;
            return Ok((Transactions::default(), Items::default()));
        }
        let Inlet { first_reader, later_reader, .. } = &mut self.inlets[source];
        let mut readings = if is_first { first_reader } else { later_reader }.read(batch, purpose, scratch);
        let (mut transactions, mut items) =
            (readings.transactions, self.currencies.make_items(&readings.transactions, batch.ids, scratch));
        if items.ids.len() < batch.ids.len() || !readings.are_all_kept() {
            let [kept, removed] = self.weed((source, is_first), batch, &mut readings, items.ids.len())?;
            let select = |rows: &[usize]| (transactions.select(rows, scratch), items.select(rows, scratch));
            let (removed, removed_items) = select(&removed);
            self.count(source, &Transactions { financials: &[], ..removed }, removed_items)?;
            self.outcomes.count_all(Bucket::Filtered, side_of(source), removed_items);
            (transactions, items) = select(&kept);
        }
        if is_first {
            self.count(source, &transactions, items)?;
        }
        Ok((transactions, items))
    }

    /// Counts rows that are read for the first time, and reports their financial checks.
    fn count(&mut self, source: usize, transactions: &Transactions, items: Items) -> Result<()> {
        let Inlet { first_reader, intake, .. } = &mut self.inlets[source];
        self.outcomes.count_all(Bucket::Read, side_of(source), items);
        intake.add(first_reader.book, &transactions.money, items);
        for ((_, checks), &id) in transactions.financials.iter().zip(items.ids) {
            let mut checks = checks.iter().enumerate();
            checks.try_for_each(|(position, check)| self.outcomes.check(kind_of(check), id, position))?;
        }
        Ok(())
    }

    /// Deals with the rows that do not read. Returns those that are kept, and those to count as removed by a rule.
    fn weed(
        &mut self,
        (source, is_first): (usize, bool),
        batch: &Batch,
        readings: &mut Readings,
        items_made: usize,
    ) -> Result<[Vec<usize>; 2]> {
        let book = self.inlets[source].first_reader.book;
        // An error that names a line already is about another row than this one.
        let may_reject =
            |error: &Error| book.plan.rejects_bad_rows && error.kind() == ErrorKind::BadRow && error.line().is_none();
        let [mut kept, mut removed] = [(); 2].map(|()| Vec::with_capacity(batch.ids.len()));
        for at in 0..batch.ids.len() {
            let is_removed = readings.is_removed(at);
            match readings.faults.take(at) {
                Some(error) if !is_removed && !may_reject(&error) => return Err(batch.locate(at, error)),
                _ if at == items_made => {
                    return Err(batch.locate(at, too_many_currencies(readings.transactions.money.currency(at))));
                }
                None if !is_removed => kept.push(at),
                _ if !is_first => {}
                Some(error) => self.set_aside(source, &batch.record(at), (!is_removed).then_some(error))?,
                None => removed.push(at),
            }
        }
        Ok([kept, removed])
    }

    /// Counts a row that does not read: as rejected for `error`, or without one, as removed by a rule.
    #[cold]
    fn set_aside(&mut self, source: usize, record: &Record, error: Option<Error>) -> Result<()> {
        for bucket in [Bucket::Read, if error.is_some() { Bucket::Rejected } else { Bucket::Filtered }] {
            self.outcomes.count(bucket, side_of(source), NO_CURRENCY, Sum::of(0));
        }
        let Some(error) = error else { return Ok(()) };
        let Inlet { later_reader, intake, .. } = &mut self.inlets[source];
        intake.add_rejected(later_reader, record);
        self.rejects.push(record.id.0, &rejects::line(&later_reader.book.plan.name, record, &error))
    }

    #[cold]
    fn read_footer(&mut self, source: usize, batch: &Batch, record: &Record) -> Result<()> {
        let Inlet { later_reader: reader, intake, .. } = &mut self.inlets[source];
        if reader.try_one(batch, 0).unwrap_or(false) || reader.has_date_and_amount(record) {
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

pub fn side_of(source: usize) -> Side {
    if source == 0 { Side::Left } else { Side::Right }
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
