//! What is learnt about a source while it is first read, and the checks that need all of its rows.

use std::collections::BTreeSet;

use super::book::Book;
use super::item::{CurrencyId, Items, NO_CURRENCY, currencies_agree};
use super::reader::RowReader;
use crate::error::{Error, Result, quoted};
use crate::rules::DataQuality;
use crate::rules::transaction::{AmountColumns, DebitTally, MoneyColumns};
use crate::source::Record;
use crate::value::{CellKind, Currency};

#[derive(Default)]
pub struct Intake {
    pub quality: DataQuality,
    pub rounded_rows: u64,
    debits: DebitTally,
    /// One for each file, with `control_total`.
    controls: Vec<Control>,
}

#[derive(Clone, Default)]
struct Control {
    sum: i128,
    /// The rows' currency, which gives the total its scale.
    currency: CurrencyId,
    has_several_currencies: bool,
    /// Those of rejected rows, which have no id.
    rejected_currencies: BTreeSet<&'static str>,
    /// Rows whose amounts were rounded, or were rejected and do not read.
    inexact_rows: u64,
    total_row: Option<(u64, Vec<(String, CellKind)>)>,
}

impl Intake {
    pub fn new(book: &Book) -> Intake {
        let files = if book.plan.control_total { book.source.paths().len() } else { 0 };
        Intake { controls: vec![Control::default(); files], ..Intake::default() }
    }

    pub fn add(&mut self, book: &Book, money: &MoneyColumns, items: Items) {
        self.rounded_rows += u64::from(money.were_rounded.iter().map(|&was| u8::from(was)).sum::<u8>());
        if matches!(book.plan.transaction.amount, AmountColumns::DebitCredit { .. }) {
            money.debit_signs.iter().for_each(|&sign| self.debits.add(sign));
        }
        if !self.controls.is_empty() {
            for (&was_rounded, item) in money.were_rounded.iter().zip(items.iter()) {
                let control = &mut self.controls[book.source.file_of(item.id)];
                control.sum += i128::from(item.amount);
                control.inexact_rows += u64::from(was_rounded);
                control.note_currency(item.currency);
            }
        }
    }

    /// The file's own total includes the rows that we set aside.
    pub fn add_rejected(&mut self, reader: &mut RowReader, record: &Record) {
        let Some(control) = self.controls.get_mut(reader.book.source.file_of(record.id)) else { return };
        let cells = reader.total_cells(record);
        match record.check_width().and_then(|()| reader.read_total(&cells, "")) {
            Ok((amount, currency)) => {
                control.sum += i128::from(amount);
                control.rejected_currencies.extend(currency.map(Currency::code));
            }
            Err(_) => control.inexact_rows += 1,
        }
    }

    pub fn add_total_row(&mut self, reader: &mut RowReader, record: &Record) {
        if let Some(control) = self.controls.get_mut(reader.book.source.file_of(record.id)) {
            control.total_row = Some((record.line, reader.total_cells(record)));
        }
    }

    pub fn merge(&mut self, other: Intake) {
        self.quality.merge(other.quality);
        self.rounded_rows += other.rounded_rows;
        self.debits.merge(other.debits);
        for (own, other) in self.controls.iter_mut().zip(other.controls) {
            own.sum += other.sum;
            own.inexact_rows += other.inexact_rows;
            own.has_several_currencies |= other.has_several_currencies;
            own.note_currency(other.currency);
            own.rejected_currencies.extend(other.rejected_currencies);
            own.total_row = own.total_row.take().or(other.total_row);
        }
    }

    pub fn check(&self, book: &Book, currencies: &[String]) -> Result<()> {
        let within_source = |error: Error| error.within(format_args!("source {:?}", book.plan.name));
        self.debits.check(&book.plan.transaction).map_err(within_source)?;
        let mut controls = self.controls.iter().zip(book.source.paths());
        controls.try_for_each(|(control, path)| control.check(book, currencies).map_err(|error| error.in_file(path)))
    }
}

impl Control {
    fn note_currency(&mut self, currency: CurrencyId) {
        self.has_several_currencies |= !currencies_agree(self.currency, currency);
        self.currency = self.currency.max(currency);
    }

    fn check(&self, book: &Book, currencies: &[String]) -> Result<()> {
        let Some((line, cells)) = &self.total_row else {
            let error = Error::bad_row("there is no total row for `control_total` to check");
            return Err(error.with_help("the file may be cut short; else check `footer_starts`"));
        };
        let mut named: BTreeSet<&str> = self.rejected_currencies.clone();
        named.extend((self.currency != NO_CURRENCY).then(|| currencies[usize::from(self.currency)].as_str()));
        if self.has_several_currencies || named.len() > 1 {
            let error = Error::bad_row("one control total cannot check rows in several currencies").at_line(*line);
            return Err(error.with_help("export each currency to a file of its own, or remove `control_total`"));
        }
        let total = read_total(book, cells, named.first().unwrap_or(&""));
        let total = i128::from(total.map_err(|error| error.within("the control total").at_line(*line))?);
        if total == self.sum {
            return Ok(());
        }
        let (sum, gap) = (self.sum, total - self.sum);
        let message = format!("the control total is {total} minor units, but the rows add up to {sum}: {gap} apart");
        let help = match self.inexact_rows {
            0 => "a row is missing or altered; export the file again".to_owned(),
            rows => {
                format!("{rows} amounts were rounded or could not be read; correct them, or remove `control_total`")
            }
        };
        Err(Error::bad_row(message).at_line(*line).with_help(help))
    }
}

/// The amount of a total row, unless it is in another currency than the rows, or at another scale.
fn read_total(book: &Book, cells: &[(String, CellKind)], rows_currency: &str) -> Result<i64> {
    let (total, currency) = book.reader().read_total(cells, rows_currency)?;
    match currency.map(Currency::code) {
        Some(code) if rows_currency.is_empty() && total != 0 => book.plan.transaction.check_bare_rows_may_meet(code)?,
        Some(code) if !rows_currency.is_empty() && code != rows_currency => {
            let error = Error::bad_row(format!("it is in {code}, but the rows are in {}", quoted(rows_currency)));
            return Err(error.with_help("export the total in the rows' currency, or remove `control_total`"));
        }
        _ => {}
    }
    Ok(total)
}
