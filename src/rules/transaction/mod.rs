//! A row of cells, read as a transaction.
//!
//! This runs for every row, once to match it and once to report it. It allocates only in the caller's arena, and only
//! for financial checks and for a currency that is neither in capitals nor an ISO code.

mod debits;
mod money;
mod settings;
#[cfg(test)]
mod tests;

use bumpalo::Bump;
use regex::{CaptureLocations, Regex};

pub use debits::DebitTally;
pub use settings::{AmountColumns, SignColumn, TransactionSettings};

use self::money::{MoneyReader, Unit};
use super::financial::{Check, FieldValue, Financials};
use crate::error::{Error, Result, quoted};
use crate::value::{Cell, Columns, Date, DateError, DateFormat, Sign, is_scientific};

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

/// A configured column, found in a header.
#[derive(Clone, Debug)]
struct Column {
    at: usize,
    name: String,
}

impl Column {
    /// A short row, such as a footer, has nulls for its missing cells.
    #[inline(always)]
    fn cell<'a>(&self, cells: &[Cell<'a>]) -> Cell<'a> {
        cells.get(self.at).copied().unwrap_or(Cell::NULL)
    }

    #[cold]
    fn blame(&self, error: Error) -> Error {
        error.within(format_args!("column {}", quoted(&self.name)))
    }

    /// The cell as an id, which a spreadsheet must not have shortened.
    #[inline(always)]
    fn id<'a>(&self, cells: &[Cell<'a>]) -> Result<&'a str> {
        let text = self.cell(cells).trimmed();
        if is_scientific(text) { Err(self.blame(scientific_id(text))) } else { Ok(text) }
    }
}

/// The error for an id of which [`is_scientific`] is true.
#[cold]
pub fn scientific_id(text: &str) -> Error {
    Error::bad_row(format!("{} is an id that a spreadsheet turned into scientific notation", quoted(text)))
        .with_help("its digits are gone: export the file again, and do not save it from a spreadsheet")
}

/// Reads the rows under one header. Each worker has its own clone.
#[derive(Clone, Debug)]
pub struct TransactionReader {
    date: Column,
    date_format: DateFormat,
    money: MoneyReader,
    name: Option<Column>,
    reference: Option<Column>,
    ref_pattern: Option<(Regex, CaptureLocations)>,
    group: Option<Column>,
    financials: Option<(Financials, Vec<Column>)>,
    reads: Vec<usize>,
}

impl TransactionReader {
    /// Fails if a configured column is absent.
    pub fn new(settings: &TransactionSettings, columns: &Columns) -> Result<TransactionReader> {
        let named = settings.named_columns();
        let mut reads = named.iter().map(|(key, name)| columns.require(name, key)).collect::<Result<Vec<_>>>()?;
        reads.sort_unstable();
        reads.dedup();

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
            ref_pattern: settings.ref_pattern.clone().map(|pattern| (pattern.clone(), pattern.capture_locations())),
            group: find_optional(&settings.group_col)?,
            financials,
            reads,
        })
    }

    /// The positions of the cells that are looked at, ascending. The others need not be filled.
    pub fn reads(&self) -> &[usize] {
        &self.reads
    }

    /// Reads a row whose `cells` go by column position. An error names the column, but no file or line.
    #[inline(always)]
    pub fn read<'a>(&mut self, cells: &[Cell<'a>], scratch: &'a Bump) -> Result<Transaction<'a>> {
        // Taken apart, so that the short cut's result stays in registers. Passed whole, it would share the general
        // path's place on the stack, and reading it back from there stalls.
        let (day, second, nanosecond, offset_seconds) = match self.date_format.read_fixed(self.date.cell(cells)) {
            Some(date) => (date.day, date.second, date.nanosecond, date.offset_seconds),
            None => {
                let date = self.read_date(cells)?;
                (date.day, date.second, date.nanosecond, date.offset_seconds)
            }
        };
        let money = self.money.read(cells, scratch)?;
        let mut reference = self.reference.as_ref().map_or(Ok(""), |column| column.id(cells))?;
        if let Some((pattern, groups)) = &mut self.ref_pattern {
            reference = extract(pattern, groups, reference);
        }
        let (financials, checks) = match &self.financials {
            Some((financials, columns)) => self.read_financials(financials, columns, cells, money.currency, scratch)?,
            None => (&[][..], &[][..]),
        };
        Ok(Transaction {
            date: Date { day, second, nanosecond, offset_seconds },
            amount: money.amount,
            currency: money.currency,
            reference,
            name: self.name.as_ref().map_or("", |column| column.cell(cells).trimmed()),
            group_key: self.group.as_ref().map_or(Ok(reference), |column| column.id(cells))?,
            was_rounded: money.was_rounded,
            debit_sign: money.debit_sign,
            financials,
            checks,
        })
    }

    /// The row's date alone. A last row without one is likely a footer.
    #[inline(never)]
    pub fn read_date(&self, cells: &[Cell<'_>]) -> Result<Date> {
        self.date_format.read(self.date.cell(cells)).map_err(|error| self.bad_date(error, cells))
    }

    #[cold]
    fn bad_date(&self, error: DateError, cells: &[Cell<'_>]) -> Error {
        self.date.blame(self.date_format.explain(error, self.date.cell(cells)))
    }

    /// The amount of a control-total row, in minor units. Such a row may leave its sign column and its currency blank;
    /// `rows_currency` then sets the scale, and may be empty too.
    pub fn read_amount(&self, cells: &[Cell<'_>], rows_currency: &str) -> Result<i64> {
        self.money.read_total(cells, rows_currency)
    }

    #[inline(never)]
    fn read_financials<'a>(
        &self,
        financials: &Financials,
        columns: &[Column],
        cells: &[Cell<'a>],
        currency: &str,
        scratch: &'a Bump,
    ) -> Result<(&'a [FieldValue<'a>], &'a [Check<'a>])> {
        let unit = Unit { currency, multiplier: self.money.multiplier };
        financials.check(|field| self.money.read_field(&columns[field], cells, unit), scratch)
    }
}

/// The first group that took part in the match, or the whole match if the pattern has no groups.
fn extract<'a>(pattern: &Regex, groups: &mut CaptureLocations, text: &'a str) -> &'a str {
    let span = match groups.len() {
        1 => pattern.find(text).map(|found| (found.start(), found.end())),
        count => pattern.captures_read(groups, text).and_then(|_| (1..count).find_map(|group| groups.get(group))),
    };
    span.map_or("", |(start, end)| text[start..end].trim())
}
