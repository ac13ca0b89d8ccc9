//! The numbers that pipelines compute with: decimals of up to 28 digits.
//!
//! Sums and products are exact or they fail. Only a quotient, and what is computed from it, is ever rounded unasked.

use core::fmt::NumBuffer;
use std::fmt;

use bumpalo::Bump;

use crate::short;
use crate::value::{AmountError, AmountFormat, Cell, CellKind, Currency, Decimal, PlainNumber};

pub(super) const DIGITS_MAX: u32 = 28;
const MANTISSA_BITS: u32 = 96;

static POWERS_OF_TEN: [u128; 39] = {
    let (mut powers, mut at) = ([1; 39], 1);
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};

#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    /// The value is `digits / 10^scale`, and always fits a [`Decimal`].
    digits: i128,
    scale: u32,
    /// It comes from a quotient that filled all the digits, so its last ones are not exact.
    pub is_rounded: bool,
    /// The ISO code that stood in its cell, or in those that it was computed from.
    pub currency: Option<Currency>,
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
    #[inline(always)]
    fn new(digits: i128, scale: u32) -> Option<Number> {
        let fits = digits.unsigned_abs() >> MANTISSA_BITS == 0 && scale <= DIGITS_MAX;
        fits.then_some(Number { digits, scale, is_rounded: false, currency: None })
    }

    #[inline(always)]
    fn from_decimal(value: Decimal) -> Number {
        Number { digits: value.mantissa(), scale: value.scale(), is_rounded: false, currency: None }
    }

    fn to_decimal(self) -> Decimal {
        Decimal::from_i128_with_scale(self.digits, self.scale)
    }

    /// Reads a number as programs write it.
    pub fn plain(text: &str) -> Result<Number, Fault> {
        Number::read(Cell::text(text), None)
    }

    /// Reads an amount in the given format or, with none, a plain number.
    #[inline(always)]
    pub fn read(cell: Cell<'_>, amounts: Option<&AmountFormat>) -> Result<Number, Fault> {
        match amounts.copied().unwrap_or_default().read_bare(cell).map(|short| short.to_decimal()) {
            Some(Ok(value)) => Ok(Number::from_decimal(value)),
            _ => Number::read_spelled(cell, amounts),
        }
    }

    fn read_spelled(cell: Cell<'_>, amounts: Option<&AmountFormat>) -> Result<Number, Fault> {
        let Some(amounts) = amounts else {
            let number = PlainNumber::parse(cell.text).ok_or(Fault::NotANumber)?;
            return number.to_decimal().map(Number::from_decimal).ok_or(Fault::TooLong);
        };
        let fault = |error| if error == AmountError::TooManyDigits { Fault::TooLong } else { Fault::NotAnAmount };
        let amount = amounts.read(cell).map_err(fault)?;
        Ok(Number { currency: amount.currency(), ..Number::from_decimal(amount.to_decimal().map_err(fault)?) })
    }

    #[inline(always)]
    pub fn apply(self, operator: Operator, other: Number) -> Result<Number, Fault> {
        let currency = match (operator, self.currency, other.currency) {
            // A ratio of amounts, or an amount at a rate that names another currency, is in neither.
            (Operator::Divide, _, Some(_)) | (Operator::Multiply, Some(_), Some(_)) => None,
            (_, Some(left), Some(right)) if left != right => return Err(Fault::MixedCurrencies),
            (_, left, right) => left.or(right),
        };
        let is_rounded = self.is_rounded || other.is_rounded;
        let result = match self.apply_small(operator, other) {
            Some(result) => result,
            None => apply_large(operator, self.to_decimal(), other.to_decimal(), is_rounded)?,
        };
        Ok(Number { is_rounded: is_rounded || result.is_rounded, currency, ..result })
    }

    /// The short cut for numbers of 64 bits, whose sums and products cannot overflow 128. Declines all else.
    #[inline(always)]
    fn apply_small(self, operator: Operator, other: Number) -> Option<Number> {
        let small = |digits: i128| i64::try_from(digits).ok().map(i128::from);
        let (left, right, scale) = (small(self.digits)?, small(other.digits)?, self.scale.max(other.scale));
        let factor = |own_scale: u32| small(POWERS_OF_TEN[(scale - own_scale) as usize] as i128);
        match operator {
            Operator::Add => Number::new(left * factor(self.scale)? + right * factor(other.scale)?, scale),
            Operator::Subtract => Number::new(left * factor(self.scale)? - right * factor(other.scale)?, scale),
            Operator::Multiply => Number::new(left * right, self.scale + other.scale),
            Operator::Divide => None,
        }
    }

    /// Halves go away from zero. Negative places round to tens, hundreds and so on.
    #[inline(always)]
    pub fn round(self, places: i32) -> Result<Number, Fault> {
        let Ok(dropped @ 1..) = usize::try_from(self.scale as i32 - places) else { return Ok(self) };
        let kept = POWERS_OF_TEN.get(dropped).map_or(0, |unit| (self.digits.unsigned_abs() + unit / 2) / unit);
        let size = kept * POWERS_OF_TEN[places.min(0).unsigned_abs() as usize];
        let rounded = Number::new(size as i128 * self.digits.signum(), places.max(0) as u32);
        Ok(Number { currency: self.currency, ..rounded.ok_or(Fault::ResultTooLong)? })
    }

    /// Written plainly, with at least one decimal and no other trailing zero: `3.0`, `10.75`.
    #[inline(always)]
    pub fn write(self, scratch: &Bump) -> &str {
        let (size, mut narrow, mut wide) = (self.digits.unsigned_abs(), NumBuffer::new(), NumBuffer::new());
        let digits = match u64::try_from(size) {
            Ok(small) => small.format_into(&mut narrow),
            Err(_) => size.format_into(&mut wide),
        };
        lay_out(self.digits < 0, digits.as_bytes(), self.scale as usize, scratch)
    }
}

fn lay_out<'a>(is_negative: bool, digits: &[u8], places: usize, scratch: &'a Bump) -> &'a str {
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
    // Room for a sign, 29 digits or a zero and 28, a point and a decimal zero.
    let text = scratch.alloc([b'0'; 32]);
    let point = usize::from(is_negative) + whole.len().max(1);
    text[0] = if is_negative { b'-' } else { b'0' };
    text[point - whole.len()..point].copy_from_slice(whole);
    text[point] = b'.';
    let mut end = point + 1 + places;
    text[end - fraction.len()..end].copy_from_slice(fraction);
    while text[end - 1] == b'0' {
        end -= 1;
    }
    &short::text(text).expect("digits are ASCII")[..end.max(point + 2)]
}

/// `may_round` says that an operand is inexact already.
fn apply_large(operator: Operator, left: Decimal, right: Decimal, may_round: bool) -> Result<Number, Fault> {
    if operator == Operator::Divide && right.is_zero() {
        return Err(Fault::DivisionByZero);
    }
    let (value, is_exact) = compute(operator, left, right).ok_or(Fault::ResultTooLong)?;
    let has_vanished = value.is_zero() && matches!(operator, Operator::Multiply | Operator::Divide);
    if is_exact || (!has_vanished && (may_round || operator == Operator::Divide)) {
        return Ok(Number { is_rounded: !is_exact, ..Number::from_decimal(value) });
    }
    // Trailing zeros may be all that did not fit.
    match compute(operator, left.normalize(), right.normalize()) {
        Some((value, true)) => Ok(Number::from_decimal(value)),
        _ => Err(Fault::ResultTooLong),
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

/// A number from a config, as a cell of that kind holds it.
pub(super) fn typed(text: &str) -> Option<String> {
    if is_json(text) { Some(text.to_owned()) } else { Some(Number::plain(text).ok()?.to_decimal().to_string()) }
}

/// The one spelling that all equal plain numbers share. Other text is left as it is.
pub(super) fn respelled<'a>(text: &'a str, scratch: &'a Bump) -> &'a str {
    Number::plain(text).map_or(text, |number| number.write(scratch))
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
