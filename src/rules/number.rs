//! The numbers that pipelines compute with: decimals of up to 28 digits.
//!
//! Sums and products are exact or they fail. Only a quotient, and what is computed from it, is ever rounded unasked.

use std::fmt;

use bumpalo::Bump;

use crate::value::{AmountError, AmountFormat, Cell, CellKind, Currency, Decimal, PlainNumber};

pub(super) const DIGITS_MAX: u32 = 28;

#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    value: Decimal,
    /// It comes from a quotient that filled all the digits, so its last ones are not exact.
    is_rounded: bool,
    /// The ISO code that stood in its cell.
    currency: Option<Currency>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

/// Why there is no number. It reads as the rest of a sentence about the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    NotANumber,
    NotAnAmount,
    MixedCurrencies,
    TooLong,
    ResultTooLong,
    DivisionByZero,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fault::NotANumber => f.write_str("is not a number"),
            Fault::NotAnAmount => f.write_str("is not an amount with the source's `decimal` and `thousands`"),
            Fault::MixedCurrencies => f.write_str("is summed with an amount in another currency"),
            Fault::TooLong => write!(f, "has more than {DIGITS_MAX} digits"),
            Fault::ResultTooLong => write!(f, "gives a result of more than {DIGITS_MAX} digits"),
            Fault::DivisionByZero => f.write_str("is divided by zero"),
        }
    }
}

impl Number {
    /// `digits` times ten to the power of `exponent`.
    #[inline]
    fn new(digits: i128, exponent: i64) -> Option<Number> {
        let places = u32::try_from(exponent.unsigned_abs()).ok()?;
        let value = match exponent {
            _ if digits == 0 => Ok(Decimal::ZERO),
            ..=0 => Decimal::try_from_i128_with_scale(digits, places),
            1.. => Decimal::try_from_i128_with_scale(digits.checked_mul(10_i128.checked_pow(places)?)?, 0),
        };
        value.ok().map(Number::exact)
    }

    #[inline]
    fn exact(value: Decimal) -> Number {
        Number { value, is_rounded: false, currency: None }
    }

    #[inline]
    pub fn apply(self, operator: Operator, other: Number) -> Result<Number, Fault> {
        let (left, right) = (self.value, other.value);
        let is_rounded = self.is_rounded || other.is_rounded;
        let currency = match (operator, self.currency, other.currency) {
            // A rate may well turn one currency into another.
            (Operator::Multiply | Operator::Divide, ..) => None,
            (_, Some(left), Some(right)) if left != right => return Err(Fault::MixedCurrencies),
            (_, left, right) => left.or(right),
        };
        let (value, is_exact) = match operator {
            Operator::Divide if right.is_zero() => return Err(Fault::DivisionByZero),
            _ => compute(operator, left, right).ok_or(Fault::ResultTooLong)?,
        };
        let has_vanished = value.is_zero() && matches!(operator, Operator::Multiply | Operator::Divide);
        if is_exact || (!has_vanished && (is_rounded || operator == Operator::Divide)) {
            return Ok(Number { value, is_rounded: is_rounded || !is_exact, currency });
        }
        // Trailing zeros may be all that did not fit.
        match compute(operator, left.normalize(), right.normalize()) {
            Some((value, true)) => Ok(Number { value, is_rounded, currency }),
            _ => Err(Fault::ResultTooLong),
        }
    }

    /// Halves go away from zero. Negative places round to tens, hundreds and so on.
    #[inline]
    pub fn round(self, places: i32) -> Result<Number, Fault> {
        let Ok(dropped @ 1..) = u32::try_from(self.value.scale() as i32 - places) else { return Ok(self) };
        let digits = self.value.mantissa();
        let kept = 10_u128.checked_pow(dropped).map_or(0, |unit| (digits.unsigned_abs() + unit / 2) / unit);
        let rounded = Number::new(kept as i128 * digits.signum(), -i64::from(places)).ok_or(Fault::ResultTooLong)?;
        Ok(Number { currency: self.currency, ..rounded })
    }

    /// Written plainly, with at least one decimal and no other trailing zero: `3.0`, `10.75`.
    pub fn to_cell(self, scratch: &Bump) -> Cell<'_> {
        let (magnitude, mut buffer) = (self.value.mantissa().unsigned_abs(), itoa::Buffer::new());
        let digits = match u64::try_from(magnitude) {
            Ok(small) => buffer.format(small),
            Err(_) => buffer.format(magnitude),
        };
        let (places, is_negative) = (self.value.scale() as usize, self.value.mantissa() < 0);
        let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(places));
        let point = usize::from(is_negative) + whole.len().max(1);
        let text = scratch.alloc_slice_fill_copy(point + 1 + places.max(1), b'0');
        if is_negative {
            text[0] = b'-';
        }
        text[point - whole.len()..point].copy_from_slice(whole);
        text[point] = b'.';
        text[point + 1 + places - fraction.len()..][..fraction.len()].copy_from_slice(fraction);
        let end = text.iter().rposition(|&byte| byte != b'0').unwrap_or(point).max(point + 1) + 1;
        Cell { text: str::from_utf8(&text[..end]).expect("digits are ASCII"), kind: CellKind::Number }
    }
}

/// The result, and whether it is sure to be exact. The library drops decimal places to make a result fit.
#[inline]
fn compute(operator: Operator, left: Decimal, right: Decimal) -> Option<(Decimal, bool)> {
    let (value, places) = match operator {
        Operator::Add => (left.checked_add(right)?, left.scale().max(right.scale())),
        Operator::Subtract => (left.checked_sub(right)?, left.scale().max(right.scale())),
        Operator::Multiply => (left.checked_mul(right)?, left.scale() + right.scale()),
        Operator::Divide => {
            let value = left.checked_div(right)?;
            let has_room = value.scale() < DIGITS_MAX - 8 && value.mantissa().unsigned_abs() < 10_u128.pow(20);
            return Some((value, left.is_zero() || (has_room && !value.is_zero())));
        }
    };
    Some((value, value.scale() >= places || left.is_zero() || right.is_zero()))
}

/// Reads a number as programs write it.
#[inline]
pub(super) fn read_plain(text: &str) -> Result<Number, Fault> {
    let value = match AmountFormat::default().read_bare(Cell::text(text)) {
        Some(short) => short.to_decimal().ok(),
        None => PlainNumber::parse(text).ok_or(Fault::NotANumber)?.to_decimal(),
    };
    value.map(Number::exact).ok_or(Fault::TooLong)
}

/// Reads a number as the source writes amounts.
#[inline]
pub(super) fn read_amount(cell: Cell<'_>, amounts: &AmountFormat) -> Result<Number, Fault> {
    let fault = |error| if error == AmountError::TooManyDigits { Fault::TooLong } else { Fault::NotAnAmount };
    let amount = amounts.read(cell).map_err(fault)?;
    Ok(Number { currency: amount.currency(), ..Number::exact(amount.to_decimal().map_err(fault)?) })
}

/// A number from a config, as a cell of that kind holds it.
pub(super) fn typed(text: &str) -> Option<String> {
    if is_json(text) { Some(text.to_owned()) } else { Some(read_plain(text).ok()?.value.to_string()) }
}

/// The one spelling that all equal plain numbers share. Other text is left as it is.
pub(super) fn respelled<'a>(text: &'a str, scratch: &'a Bump) -> &'a str {
    read_plain(text).map_or(text, |number| number.to_cell(scratch).text)
}

/// Whether a cell of kind `Number` may hold this text.
pub(super) fn is_json(text: &str) -> bool {
    text.starts_with(|first: char| first == '-' || first.is_ascii_digit())
        && text.ends_with(|last: char| last.is_ascii_digit())
        && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

/// `cell` with its text changed. A typed number stays one if it can: as text it would be read with the source's marks.
#[inline]
pub(super) fn rewritten<'a>(cell: Cell<'a>, text: &'a str) -> Cell<'a> {
    let keeps_kind =
        cell.kind == CellKind::Text || text == cell.text || (cell.kind == CellKind::Number && is_json(text));
    Cell { text, kind: if keeps_kind { cell.kind } else { CellKind::Text } }
}
