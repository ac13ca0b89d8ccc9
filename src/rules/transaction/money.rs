//! A row's amount and currency: which cells they come from, their direction, and the size of a minor unit.

use bumpalo::Bump;

use super::{AmountColumns, Column, SignColumn, TransactionSettings};
use crate::error::{Error, Result, quoted};
use crate::value::{Amount, AmountError, AmountFormat, Cell, Currency, NameMatch, Rounded, Sign};

pub(super) struct Money<'a> {
    pub amount: i64,
    pub currency: &'a str,
    pub was_rounded: bool,
    pub debit_sign: Sign,
}

/// What decides a row's minor unit.
#[derive(Clone, Copy)]
pub(super) struct Unit<'a> {
    pub currency: &'a str,
    pub multiplier: Option<i64>,
}

impl Unit<'_> {
    #[inline(always)]
    fn multiplier(&self) -> i64 {
        self.multiplier.or_else(|| Currency::multiplier_of(self.currency)).unwrap_or(Currency::DEFAULT_MULTIPLIER)
    }

    /// Decimals beyond the currency's own may be rounded away; its real minor units may not.
    #[cold]
    fn check_rounding(&self, amount: &Amount, cell: Cell<'_>) -> Result<()> {
        let (currency, multiplier) = (self.currency, self.multiplier());
        let help = match (Currency::multiplier_of(currency), self.multiplier) {
            (Some(own), Some(_)) if own > multiplier => {
                let is_lost =
                    |own_minor: Rounded| i128::from(own_minor.minor) * i128::from(multiplier) % i128::from(own) != 0;
                if !amount.to_minor(own).map_or(true, is_lost) {
                    return Ok(());
                }
                format!("remove multiplier so that each currency sets its own, or set it to {own}")
            }
            (None, None) if !currency.is_empty() => "ISO 4217 gives it no minor unit, so set multiplier".to_owned(),
            _ => return Ok(()),
        };
        let (text, currency) = (quoted(cell.trimmed()), quoted(currency));
        Err(Error::bad_row(format!("multiplier {multiplier} would drop decimals of {text} in {currency}"))
            .with_help(help))
    }
}

#[derive(Clone, Debug)]
pub(super) struct MoneyReader {
    format: AmountFormat,
    pub multiplier: Option<i64>,
    /// `amount_col`, or `credit_col` if there is a debit column.
    amount: Column,
    debit: Option<Column>,
    debit_is_signed: bool,
    sign: Option<(Column, SignColumn)>,
    invert_sign: bool,
    currency: Option<Column>,
    /// Whether the amount cell holds the amount as it is.
    is_direct: bool,
}

impl MoneyReader {
    pub fn new(settings: &TransactionSettings, find: impl Fn(&str) -> Result<Column>) -> Result<MoneyReader> {
        if let Some(multiplier @ ..=0) = settings.multiplier {
            return Err(Error::config(format!("multiplier must be above 0, not {multiplier}")));
        }
        let (amount, debit, debit_is_signed) = match &settings.amount {
            AmountColumns::One(name) => (find(name)?, None, false),
            AmountColumns::DebitCredit { debit_col, credit_col, debit_is_signed } => {
                (find(credit_col)?, Some(find(debit_col)?), *debit_is_signed == Some(true))
            }
        };
        if debit.as_ref().is_some_and(|debit| debit.at == amount.at) {
            let error = Error::config("debit_col and credit_col are the same column, so every amount would be wrong");
            return Err(error.with_help("use amount_col, with sign_col if another column gives the direction"));
        }
        let sign = settings.sign.as_ref().map(|sign| find(&sign.column).map(|column| (column, sign.clone())));
        Ok(MoneyReader {
            format: settings.amount_format,
            multiplier: settings.multiplier,
            is_direct: debit.is_none() && sign.is_none() && !settings.invert_sign,
            amount,
            debit,
            debit_is_signed,
            sign: sign.transpose()?,
            invert_sign: settings.invert_sign,
            currency: settings.currency_col.as_deref().map(find).transpose()?,
        })
    }

    #[inline(always)]
    pub fn read<'a>(&self, cells: &[Cell<'a>], scratch: &'a Bump) -> Result<Money<'a>> {
        let currency = self.currency.as_ref().map_or("", |column| in_capitals(column.cell(cells), scratch));
        if self.is_direct
            && let Some(amount) = self.format.read_bare(self.amount.cell(cells))
            && let unit = (Unit { currency, multiplier: self.multiplier })
            && let Ok(Rounded { minor, was_rounded: false }) = amount.to_minor(unit.multiplier())
        {
            return Ok(Money { amount: minor, currency, was_rounded: false, debit_sign: Sign::Zero });
        }
        // Taken apart for the same reason as the date in `TransactionReader::read`.
        let Money { amount, currency, was_rounded, debit_sign } = self.read_in_full(cells, currency, None)?;
        Ok(Money { amount, currency, was_rounded, debit_sign })
    }

    pub fn read_total(&self, cells: &[Cell<'_>], rows_currency: &str) -> Result<i64> {
        let currency = self.currency.as_ref().map_or("", |column| column.cell(cells).trimmed()).to_uppercase();
        Ok(self.read_in_full(cells, &currency, Some(rows_currency))?.amount)
    }

    /// One more amount of the row, such as a fee.
    pub fn read_field(&self, column: &Column, cells: &[Cell<'_>], mut unit: Unit<'_>) -> Result<i64> {
        let amount = self.read_cell(column, cells, &mut unit.currency)?;
        let amount = amount.ok_or_else(|| self.bad_amount(AmountError::Empty, column, cells))?;
        Ok(self.in_minor_units(&amount, column, cells, unit)?.minor)
    }

    /// `total_of` is set for a control total, to the currency of the rows above it.
    #[inline(never)]
    fn read_in_full<'a>(
        &self,
        cells: &[Cell<'_>],
        mut currency: &'a str,
        total_of: Option<&'a str>,
    ) -> Result<Money<'a>> {
        let amount = self.read_cell(&self.amount, cells, &mut currency)?;
        let debit = match &self.debit {
            Some(column) => self.read_cell(column, cells, &mut currency)?.map(|debit| (debit, column)),
            None if amount.is_none() => return Err(self.bad_amount(AmountError::Empty, &self.amount, cells)),
            None => None,
        };
        let currency = total_of.filter(|_| currency.is_empty()).unwrap_or(currency);
        let unit = Unit { currency, multiplier: self.multiplier };

        // Wide, so that one check at the end covers the subtraction and both changes of sign.
        let (mut sum, mut was_rounded, mut debit_sign) = (0_i128, false, Sign::Zero);
        if let Some(amount) = &amount {
            let rounded = self.in_minor_units(amount, &self.amount, cells, unit)?;
            (sum, was_rounded) = (rounded.minor.into(), rounded.was_rounded);
        }
        if let Some((debit, column)) = &debit {
            let rounded = self.in_minor_units(debit, column, cells, unit)?;
            sum += i128::from(rounded.minor) * if self.debit_is_signed { 1 } else { -1 };
            (was_rounded, debit_sign) = (was_rounded | rounded.was_rounded, debit.sign());
        }
        if let Some((column, values)) = &self.sign
            && let text = column.cell(cells).trimmed()
            && !(total_of.is_some() && text.is_empty())
        {
            let direction = direction_of(text, values).map_err(|error| column.blame(error))?;
            let has_sign = debit_sign != Sign::Zero || amount.is_some_and(|amount| amount.has_sign());
            if has_sign && sum.signum() == -direction {
                let message = format!("{} contradicts the amount's own sign", quoted(text));
                return Err(column.blame(Error::bad_row(message).with_help("correct the row, or remove sign_col")));
            }
            sum = sum.abs() * direction;
        }
        match i64::try_from(if self.invert_sign { -sum } else { sum }) {
            Ok(amount) => Ok(Money { amount, currency, was_rounded, debit_sign }),
            Err(_) => {
                Err(self.bad_amount(AmountError::TooLarge, debit.map_or(&self.amount, |(_, column)| column), cells))
            }
        }
    }

    /// `None` for a blank. An ISO code in the cell becomes the row's currency, or must agree with it.
    #[inline(always)]
    fn read_cell(&self, column: &Column, cells: &[Cell<'_>], currency: &mut &str) -> Result<Option<Amount>> {
        let cell = column.cell(cells);
        if cell.text.is_empty() {
            return Ok(None);
        }
        let amount = match self.format.read(cell) {
            Ok(amount) => amount,
            Err(AmountError::Empty) => return Ok(None),
            Err(error) => return Err(self.bad_amount(error, column, cells)),
        };
        if let Some(code) = amount.currency().map(Currency::code) {
            if !currency.is_empty() && *currency != code {
                let (text, currency) = (quoted(cell.trimmed()), quoted(currency));
                let error = Error::bad_row(format!("{text} is in {code}, but the row's currency is {currency}"));
                return Err(column.blame(error.with_help("correct the row, or currency_col")));
            }
            *currency = code;
        }
        Ok(Some(amount))
    }

    #[inline(always)]
    fn in_minor_units(&self, amount: &Amount, column: &Column, cells: &[Cell<'_>], unit: Unit<'_>) -> Result<Rounded> {
        let rounded = amount.to_minor(unit.multiplier()).map_err(|error| self.bad_amount(error, column, cells))?;
        if rounded.was_rounded {
            unit.check_rounding(amount, column.cell(cells)).map_err(|error| column.blame(error))?;
        }
        Ok(rounded)
    }

    #[cold]
    fn bad_amount(&self, error: AmountError, column: &Column, cells: &[Cell<'_>]) -> Error {
        column.blame(self.format.explain(error, column.cell(cells)))
    }
}

/// -1 or 1.
#[inline]
fn direction_of(text: &str, values: &SignColumn) -> Result<i128> {
    let find = |fits: fn(&str, &str) -> bool| {
        let holds = |list: &[String]| list.iter().any(|value| fits(value, text));
        Some(i128::from(holds(&values.positive)) - i128::from(holds(&values.negative))).filter(|sign| *sign != 0)
    };
    find(str::eq_ignore_ascii_case).or_else(|| find(|value, text| NameMatch::AnyCase.fits(value, text))).ok_or_else(
        || {
            let help = format!(
                "add it to sign_values, which has negative: {:?} and positive: {:?}",
                values.negative, values.positive
            );
            Error::bad_row(format!("{} is not a known sign", quoted(text))).with_help(help)
        },
    )
}

#[inline(always)]
fn in_capitals<'a>(cell: Cell<'a>, scratch: &'a Bump) -> &'a str {
    match cell.text.as_bytes() {
        [b'A'..=b'Z', b'A'..=b'Z', b'A'..=b'Z'] => cell.text,
        _ => to_capitals(cell.trimmed(), scratch),
    }
}

fn to_capitals<'a>(text: &'a str, scratch: &'a Bump) -> &'a str {
    if let Some(currency) = Currency::from_code(text).or_else(|| Currency::from_typed(text)) {
        currency.code()
    } else if !text.contains(char::is_lowercase) {
        text
    } else if text.is_ascii() {
        let copy = scratch.alloc_str(text);
        copy.make_ascii_uppercase();
        copy
    } else {
        scratch.alloc_str(&text.to_uppercase())
    }
}
