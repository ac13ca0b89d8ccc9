//! A row's amount and currency: which cells they come from, their direction, and the size of a minor unit.

use std::hint::select_unpredictable;

use bumpalo::Bump;

use super::column::{Column, Faults, Grid, RowCells};
use super::currencies::CurrencyNames;
use super::{AmountColumns, MoneyColumns, SignColumn, TransactionSettings};
use crate::error::{Error, Result, quoted};
use crate::simd;
use crate::value::{
    Amount, AmountError, AmountFormat, BATCH_ROWS, Cell, Cells, Currency, Multiplier, NameMatch, Rounded, Sign,
};

struct Money<'a> {
    amount: i64,
    currency: &'a str,
    was_rounded: bool,
    debit_sign: Sign,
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
            amount,
            debit,
            debit_is_signed,
            sign: sign.transpose()?,
            invert_sign: settings.invert_sign,
            currency: settings.currency_col.as_deref().map(find).transpose()?,
        })
    }

    /// Each row's amount and currency.
    #[inline(never)]
    pub fn read<'a>(&self, grid: Grid<'_, 'a>, faults: &mut Faults, scratch: &'a Bump) -> MoneyColumns<'a> {
        let (mut names, currencies) = (CurrencyNames::new(), scratch.alloc_slice_fill_copy(grid.rows, 0));
        if let Some(column) = &self.currency {
            names.read_column(column.cells(grid), currencies, scratch);
        }
        let multiplier_of = |&currency| Multiplier::new(Unit { currency, multiplier: self.multiplier }.multiplier());
        let of_names: Vec<_> = names.0.iter().map(multiplier_of).collect();
        let mut multipliers = [of_names[0]; BATCH_ROWS];
        if of_names.iter().any(|multiplier| *multiplier != of_names[0]) {
            multipliers.iter_mut().zip(&*currencies).for_each(|(own, &name)| *own = of_names[usize::from(name)]);
        }
        let debit_signs = scratch.alloc_slice_fill_copy(grid.rows, Sign::Zero);
        let were_rounded = scratch.alloc_slice_fill_copy(grid.rows, false);
        let amounts = scratch.alloc_slice_copy(&self.read_plain_amounts(grid, &multipliers, debit_signs)[..grid.rows]);
        let are_all_read = simd::vectorized(
            #[inline(always)]
            || simd::all(&*amounts, |&amount| amount != AmountFormat::DECLINED),
        );
        if self.invert_sign || !are_all_read {
            for (at, amount) in amounts.iter_mut().enumerate() {
                if *amount != AmountFormat::DECLINED {
                    *amount = if self.invert_sign { -*amount } else { *amount };
                    continue;
                }
                match self.read_in_full(grid.row(at), names.0[usize::from(currencies[at])], None) {
                    Ok(money) => {
                        (*amount, currencies[at]) = (money.amount, names.position_of(money.currency));
                        (were_rounded[at], debit_signs[at]) = (money.was_rounded, money.debit_sign);
                    }
                    Err(error) => faults.add(at, error),
                }
            }
        }
        MoneyColumns {
            amounts,
            currencies,
            currency_names: scratch.alloc_slice_copy(&names.0),
            were_rounded,
            debit_signs,
        }
    }

    /// The short cut for the amounts, before `invert_sign`. It declines the rows that `read_in_full` must decide.
    #[inline(always)]
    fn read_plain_amounts(
        &self,
        grid: Grid,
        multipliers: &[Multiplier; BATCH_ROWS],
        debit_signs: &mut [Sign],
    ) -> [i64; BATCH_ROWS] {
        const DECLINED: i64 = AmountFormat::DECLINED;
        let credit_cells = self.amount.cells(grid);
        let mut minors = self.format.read_column(credit_cells, multipliers);
        if let Some(column) = &self.debit {
            let (cells, direction) = (column.cells(grid), if self.debit_is_signed { 1 } else { -1 });
            let debits = self.format.read_column(cells, multipliers);
            for (at, debit_sign) in debit_signs.iter_mut().enumerate() {
                let or_zero = |cells: Cells, minor: i64| select_unpredictable(cells.text(at).is_empty(), 0, minor);
                let (credit, debit) = (or_zero(credit_cells, minors[at]), or_zero(cells, debits[at]));
                let is_read = credit != DECLINED && debit != DECLINED && self.sign.is_none();
                minors[at] = if is_read { credit + debit * direction } else { DECLINED };
                *debit_sign = Sign::of(debit == 0, debit < 0);
            }
        } else if let Some((column, values)) = &self.sign {
            // A negative amount may contradict the column.
            for (at, minor) in minors[..grid.rows].iter_mut().enumerate() {
                *minor = match direction_of(column.cell(grid.row(at)).trimmed(), values) {
                    Some(direction) if *minor > 0 => *minor * direction,
                    _ => DECLINED,
                };
            }
        }
        minors
    }

    pub fn read_total(&self, cells: RowCells, rows_currency: &str) -> Result<(i64, Option<Currency>)> {
        // In a total row, the currency column may as well hold the label or a dash.
        let named = self.currency.as_ref().and_then(|column| Currency::from_typed(column.cell(cells).trimmed()));
        let money = self.read_in_full(cells, named.map_or("", Currency::code), Some(rows_currency))?;
        Ok((money.amount, Currency::from_code(money.currency)))
    }

    /// One more amount of the row, such as a fee.
    pub fn read_field(&self, column: &Column, cells: RowCells, mut unit: Unit<'_>) -> Result<i64> {
        let amount = self.read_cell(column, cells, &mut unit.currency)?;
        let amount = amount.ok_or_else(|| self.bad_amount(AmountError::Empty, column, cells))?;
        Ok(self.in_minor_units(&amount, column, cells, unit)?.minor)
    }

    /// `total_of` is set for a control total, to the currency of the rows above it.
    #[inline(never)]
    fn read_in_full<'a>(&self, cells: RowCells, mut currency: &'a str, total_of: Option<&'a str>) -> Result<Money<'a>> {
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
            let direction =
                i128::from(direction_of(text, values).ok_or_else(|| column.blame(unknown_sign(text, values)))?);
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
    fn read_cell(&self, column: &Column, cells: RowCells, currency: &mut &str) -> Result<Option<Amount>> {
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
    fn in_minor_units(&self, amount: &Amount, column: &Column, cells: RowCells, unit: Unit<'_>) -> Result<Rounded> {
        let rounded = amount.to_minor(unit.multiplier()).map_err(|error| self.bad_amount(error, column, cells))?;
        if rounded.was_rounded {
            unit.check_rounding(amount, column.cell(cells)).map_err(|error| column.blame(error))?;
        }
        Ok(rounded)
    }

    #[cold]
    fn bad_amount(&self, error: AmountError, column: &Column, cells: RowCells) -> Error {
        column.blame(self.format.explain(error, column.cell(cells)))
    }
}

/// -1 or 1.
#[inline]
fn direction_of(text: &str, values: &SignColumn) -> Option<i64> {
    #[inline(always)]
    fn find(values: &SignColumn, fits: impl Fn(&str) -> bool) -> Option<i64> {
        let holds = |list: &[String]| i64::from(list.iter().fold(false, |holds, value| holds | fits(value)));
        Some(holds(&values.positive) - holds(&values.negative)).filter(|sign| *sign != 0)
    }
    find(values, |value| value.eq_ignore_ascii_case(text))
        .or_else(|| find(values, |value| NameMatch::AnyCase.fits(value, text)))
}

#[cold]
fn unknown_sign(text: &str, values: &SignColumn) -> Error {
    let SignColumn { negative, positive, .. } = values;
    Error::bad_row(format!("{} is not a known sign", quoted(text)))
        .with_help(format!("add it to sign_values, which has negative: {negative:?} and positive: {positive:?}"))
}
