//! An amount exactly as it was written, and its conversion to minor units.

use rust_decimal::Decimal;

use super::Currency;

pub(super) const POWERS_OF_TEN: [u64; 20] = {
    let mut powers = [1; 20];
    let mut at = 1;
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};

/// Which side of zero a number is on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sign {
    Negative = -1,
    #[default]
    Zero = 0,
    Positive = 1,
}

impl Sign {
    #[inline]
    pub(crate) fn of(is_zero: bool, is_negative: bool) -> Sign {
        match (is_zero, is_negative) {
            (true, _) => Sign::Zero,
            (false, true) => Sign::Negative,
            (false, false) => Sign::Positive,
        }
    }
}

/// Why a cell is not an amount. [`AmountFormat::explain`](super::AmountFormat::explain) gives the message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AmountError {
    Empty,
    /// No digits, or something beside them that is no sign and no currency.
    NotANumber,
    /// The marks among the digits are not the configured ones, or stand in the wrong places.
    Marks,
    TwoSigns,
    /// `5.-`: a whole positive amount in some countries, a negative one in some ledgers.
    DashForDecimals,
    /// `1.2E+07` in a text cell: digits may be gone.
    Exponent,
    TooManyDigits,
    /// The minor units do not fit 64 bits.
    TooLarge,
}

/// An exact number of major units, with the currency that was written beside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Amount {
    /// The size is `digits / 10^scale`.
    pub(super) digits: u128,
    pub(super) scale: u32,
    pub(super) is_negative: bool,
    pub(super) has_sign: bool,
    pub(super) currency: Option<Currency>,
}

/// A whole number of minor units, and whether anything was lost on the way to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rounded {
    pub minor: i64,
    pub was_rounded: bool,
}

impl Amount {
    /// The ISO code that stood in the cell. A symbol names no currency: `$` has many.
    #[inline]
    pub fn currency(&self) -> Option<Currency> {
        self.currency
    }

    #[inline]
    pub fn sign(&self) -> Sign {
        Sign::of(self.digits == 0, self.is_negative)
    }

    /// Whether the cell states a direction, as `-5`, `+5` and `5 CR` do.
    #[inline]
    pub fn has_sign(&self) -> bool {
        self.has_sign
    }

    /// The amount times `multiplier`, with halves rounded away from zero.
    #[inline(always)]
    pub fn to_minor(&self, multiplier: i64) -> Result<Rounded, AmountError> {
        let factor = multiplier.unsigned_abs();
        let (size, was_rounded) = match (u64::try_from(self.digits), POWERS_OF_TEN.get(self.scale as usize)) {
            (Ok(digits), Some(&divisor)) if divisor == factor => (digits, false),
            (Ok(digits), Some(&divisor)) if digits.checked_mul(factor).is_some() => {
                let (quotient, remainder) = (digits * factor / divisor, digits * factor % divisor);
                (quotient + u64::from(remainder >= divisor - remainder), remainder != 0)
            }
            _ => multiply_by_digits(self.digits, self.scale, factor).ok_or(AmountError::TooLarge)?,
        };
        // A multiplication, because the signs in a file come in no order that a branch could predict.
        let sign = 1 - 2 * i64::from(self.is_negative != (multiplier < 0));
        match i64::try_from(size) {
            Ok(size) => Ok(Rounded { minor: size * sign, was_rounded }),
            Err(_) if size == i64::MIN.unsigned_abs() && sign < 0 => Ok(Rounded { minor: i64::MIN, was_rounded }),
            Err(_) => Err(AmountError::TooLarge),
        }
    }

    /// The same value; an error if a [`Decimal`] cannot hold it exactly.
    #[inline]
    pub fn to_decimal(&self) -> Result<Decimal, AmountError> {
        let mut short = *self;
        loop {
            let signed = short.at_scale(short.scale);
            match signed.and_then(|signed| Decimal::try_from_i128_with_scale(signed, short.scale).ok()) {
                Some(decimal) => return Ok(decimal),
                None if short.digits == 0 => return Ok(Decimal::ZERO),
                None if short.scale > 0 && short.digits.is_multiple_of(10) => {
                    (short.digits, short.scale) = (short.digits / 10, short.scale - 1);
                }
                None => return Err(AmountError::TooManyDigits),
            }
        }
    }

    /// This amount as a rate in percent of `base_minor`, with halves rounded away from zero.
    #[inline]
    pub fn percent_of(&self, base_minor: i64) -> Result<i64, AmountError> {
        Ok(Amount { scale: self.scale.saturating_add(2), ..*self }.to_minor(base_minor)?.minor)
    }

    /// The value in units of `10^-scale`, where `scale` is at least this amount's own.
    #[inline]
    pub(super) fn at_scale(&self, scale: u32) -> Option<i128> {
        let power = *POWERS_OF_TEN.get((scale - self.scale) as usize)?;
        let size = i128::try_from(self.digits.checked_mul(u128::from(power))?).ok()?;
        Some(if self.is_negative { -size } else { size })
    }
}

impl From<Decimal> for Amount {
    #[inline]
    fn from(decimal: Decimal) -> Amount {
        let (digits, is_negative) = (decimal.mantissa().unsigned_abs(), decimal.is_sign_negative());
        Amount { digits, scale: decimal.scale(), is_negative, has_sign: is_negative, currency: None }
    }
}

/// Long multiplication from the last decimal up, for products that would overflow 64 bits before the division.
#[cold]
fn multiply_by_digits(mut digits: u128, scale: u32, factor: u64) -> Option<(u64, bool)> {
    let factor = u128::from(factor);
    let (mut carry, mut first_decimal, mut was_rounded) = (0, 0, false);
    // 39 digits times 20 digits: past that many places only zeros are left.
    for _ in 0..scale.min(64) {
        let product = digits % 10 * factor + carry;
        (digits, carry, first_decimal) = (digits / 10, product / 10, product % 10);
        was_rounded |= first_decimal != 0;
    }
    let size = digits.checked_mul(factor)?.checked_add(carry + u128::from(first_decimal >= 5))?;
    Some((u64::try_from(size).ok()?, was_rounded))
}
