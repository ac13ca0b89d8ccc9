//! Numbers as programs write them, of any length, compared exactly and without allocating.

use core::fmt::NumBuffer;

use rust_decimal::Decimal;

use super::amount::{Amount, AmountError, Sign};

/// A number that still borrows its digits, so it has no limit of size or precision.
#[derive(Clone, Copy, Debug)]
pub struct PlainNumber<'a> {
    pub(super) is_negative: bool,
    /// The digits before and after the decimal mark. Any other byte in them is a group mark.
    pub(super) whole: &'a [u8],
    pub(super) fraction: &'a [u8],
    pub(super) exponent: i64,
}

/// Far from the ends of `i64`, so that adding a cell's length cannot wrap.
pub(super) const EXPONENT_MAX: i64 = 10_i64.pow(17);

impl<'a> PlainNumber<'a> {
    /// Reads `-12.5`, `+5`, `5.`, `.5`, `007`, `1e3` or `1_000`, with white space around it.
    /// `1,000`, `$5`, `0x10`, `NaN` and `inf` are not numbers.
    #[inline]
    pub fn parse(text: &'a str) -> Option<PlainNumber<'a>> {
        let (is_negative, rest) = split_sign(super::Cell::text(text).trimmed().as_bytes());
        let (whole, rest) = split_digits(rest);
        let (fraction, rest) = match rest {
            [b'.', rest @ ..] => split_digits(rest),
            _ => (&rest[..0], rest),
        };
        let (exponent, rest) = split_exponent(rest).unwrap_or((0, rest));
        let is_number = rest.is_empty() && whole.len() + fraction.len() > 0 && exponent.abs() < EXPONENT_MAX;
        is_number.then_some(PlainNumber { is_negative, whole, fraction, exponent })
    }

    /// Judged by the digits: `1e-999` is positive and `-0.0` is zero.
    pub fn sign(&self) -> Sign {
        let is_zero = !self.whole.iter().chain(self.fraction).any(|byte| (b'1'..=b'9').contains(byte));
        Sign::of(is_zero, self.is_negative)
    }

    /// The same value, if a [`Decimal`] holds it exactly.
    pub fn to_decimal(&self) -> Option<Decimal> {
        self.to_amount().ok()?.to_decimal().ok()
    }

    /// Whether the two are at most `tolerance` apart. Exact, however many digits they have.
    #[inline]
    pub fn is_within(&self, other: &PlainNumber<'_>, tolerance: Decimal) -> bool {
        self.is_within_by_integers(other, tolerance).unwrap_or_else(|| self.is_within_by_digits(other, tolerance))
    }

    /// Declines if the three do not fit 128 bits at a common scale.
    #[inline]
    fn is_within_by_integers(&self, other: &PlainNumber<'_>, tolerance: Decimal) -> Option<bool> {
        let (left, right, tolerance) = (self.to_amount().ok()?, other.to_amount().ok()?, Amount::from(tolerance));
        let scale = left.scale.max(right.scale).max(tolerance.scale);
        Some(left.at_scale(scale)?.checked_sub(right.at_scale(scale)?)?.checked_abs()? <= tolerance.at_scale(scale)?)
    }

    #[cold]
    fn is_within_by_digits(&self, other: &PlainNumber<'_>, tolerance: Decimal) -> bool {
        let mut buffer = NumBuffer::new();
        let tolerance = PlainNumber {
            is_negative: tolerance.is_sign_negative(),
            whole: tolerance.mantissa().unsigned_abs().format_into(&mut buffer).as_bytes(),
            fraction: &[],
            exponent: -i64::from(tolerance.scale()),
        };
        let exceeds = |high, low| is_sum_positive([(high, 1), (low, -1), (&tolerance, -1)]);
        !exceeds(self, other) && !exceeds(other, self)
    }

    /// The digits other than zero, highest first, each with its power of ten and with the number's sign.
    fn places(&self) -> impl Iterator<Item = (i64, i64)> {
        let top = self.exponent + digits_of(self.whole).count() as i64 - 1;
        let sign = if self.is_negative { -1 } else { 1 };
        let digits = digits_of(self.whole).chain(digits_of(self.fraction));
        digits.zip(0..).filter(|(digit, _)| *digit != 0).map(move |(digit, at)| (top - at, sign * i64::from(digit)))
    }

    #[inline]
    pub(super) fn to_amount(self) -> Result<Amount, AmountError> {
        let mut fraction = self.fraction;
        // Zeros that a database pads with must not use up the 38 digits.
        while let (true, [rest @ .., b'0' | b'_']) = (fraction.len() > 18, fraction) {
            fraction = rest;
        }
        let mut all_digits = digits_of(self.whole).chain(digits_of(fraction));
        let digits = if self.whole.len() + fraction.len() <= 19 {
            u128::from(all_digits.fold(0_u64, |sum, digit| sum * 10 + u64::from(digit)))
        } else {
            let push = |sum: u128, digit| sum.checked_mul(10)?.checked_add(u128::from(digit));
            all_digits.try_fold(0, push).ok_or(AmountError::TooManyDigits)?
        };
        let scale = digits_of(fraction).count() as i64 - self.exponent;
        let (digits, scale) = match u32::try_from(scale) {
            Ok(scale) => (digits, scale),
            Err(_) if digits == 0 => (0, 0),
            Err(_) => {
                let power = u32::try_from(-scale).ok().and_then(|zeros| 10_u128.checked_pow(zeros));
                (power.and_then(|power| digits.checked_mul(power)).ok_or(AmountError::TooManyDigits)?, 0)
            }
        };
        Ok(Amount { digits, scale, is_negative: self.is_negative, has_sign: self.is_negative, currency: None })
    }
}

/// Adds three numbers, each times its factor of 1 or -1, from the highest place down until the sign is certain.
fn is_sum_positive(terms: [(&PlainNumber<'_>, i64); 3]) -> bool {
    let mut terms = terms.map(|(number, factor)| (number.places().peekable(), factor));
    let (mut sum, mut sum_place) = (0_i64, i64::MAX);
    while let Some(place) = terms.iter_mut().filter_map(|(places, _)| Some(places.peek()?.0)).max() {
        // All that is left of three numbers is less than 3 in the place above their highest digit.
        if sum.abs() >= 3 || (sum != 0 && sum_place - place > 1) {
            break;
        }
        (sum, sum_place) = (sum * 10, place);
        for (places, factor) in &mut terms {
            sum += places.next_if(|(at, _)| *at == place).map_or(0, |(_, digit)| digit * *factor);
        }
    }
    sum > 0
}

#[inline]
fn digits_of(bytes: &[u8]) -> impl Iterator<Item = u8> {
    bytes.iter().map(|byte| byte.wrapping_sub(b'0')).filter(|digit| *digit < 10)
}

#[inline]
fn split_sign(bytes: &[u8]) -> (bool, &[u8]) {
    let first = bytes.first().copied();
    (first == Some(b'-'), &bytes[usize::from(matches!(first, Some(b'-' | b'+')))..])
}

#[inline]
pub(super) fn count_digits(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

/// Takes digits, and single underscores between them.
#[inline]
fn split_digits(bytes: &[u8]) -> (&[u8], &[u8]) {
    let mut end = count_digits(bytes);
    while let (1.., [b'_', rest @ ..]) = (end, &bytes[end..])
        && let count @ 1.. = count_digits(rest)
    {
        end += 1 + count;
    }
    bytes.split_at(end)
}

/// Takes `e5`, `E+15` or `e-3`. The value stops growing at [`EXPONENT_MAX`].
#[inline]
pub(super) fn split_exponent(bytes: &[u8]) -> Option<(i64, &[u8])> {
    let [b'e' | b'E', rest @ ..] = bytes else { return None };
    let (is_negative, rest) = split_sign(rest);
    let (digits, rest) = rest.split_at(count_digits(rest));
    let size = digits_of(digits).fold(0, |sum, digit| (sum * 10 + i64::from(digit)).min(EXPONENT_MAX));
    (!digits.is_empty()).then_some((if is_negative { -size } else { size }, rest))
}

/// Whether an id looks as a spreadsheet shortens a long number: `4.41207E+15`, `4,41207E+15`, `1E+15`.
/// Ids such as `12E45`, `1E5` and `1E-23` do not. `text` is trimmed.
#[inline]
pub fn is_scientific(text: &str) -> bool {
    const BYTES_MAX: usize = 26;
    let bytes = text.strip_prefix('-').unwrap_or(text).as_bytes();
    bytes.len() <= BYTES_MAX && matches!(bytes, [_, b'.' | b',' | b'E' | b'e', ..]) && has_scientific_shape(bytes)
}

/// Whether [`is_scientific`] can be true of a text that begins with these eight bytes, the first in the lowest.
#[inline(always)]
pub fn may_be_scientific(word: u64) -> bool {
    let [first, second, third, ..] = word.to_le_bytes();
    (first == b'-') | (second == b'.') | (second == b',') | (third == b'+')
}

fn has_scientific_shape(bytes: &[u8]) -> bool {
    let exponent = match bytes {
        [b'1'..=b'9', b'.' | b',', rest @ ..] if count_digits(rest) > 0 => &rest[count_digits(rest)..],
        [b'1'..=b'9', _, b'+', ..] => &bytes[1..],
        _ => return false,
    };
    matches!(split_exponent(exponent), Some((-999..=999, [])))
}
