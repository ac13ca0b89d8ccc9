//! Whether two amounts or two days are close enough for a pass.

use super::plan::Limits;

/// A percentage has at most six decimals, so it is a whole number of these parts.
const WHOLE_PARTS: u128 = 100_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// `u32::MAX` if dates are not compared.
    pub window_days: u32,
    pub minor: u64,
    /// Of the left amount, in hundred-millionths.
    pub parts: u64,
}

/// How a left and a right side, of one row or several, stand to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agreement {
    Match,
    AmountDiffers,
    DateDiffers,
}

impl Tolerance {
    pub fn new(limits: &Limits) -> Tolerance {
        let mut percentage = limits.tolerance_pct;
        percentage.rescale(6);
        let window_days = limits.window_days.unwrap_or(u32::MAX);
        Tolerance { window_days, minor: limits.tolerance_minor, parts: percentage.mantissa() as u64 }
    }

    /// Whether amounts must be equal.
    pub fn is_exact(&self) -> bool {
        self.minor == 0 && self.parts == 0
    }

    /// The widest gap allowed beside this left amount.
    #[inline(always)]
    pub fn gap_max(&self, left_amount: i128) -> u128 {
        if self.parts == 0 {
            return u128::from(self.minor);
        }
        let (size, parts) = (left_amount.unsigned_abs(), u128::from(self.parts));
        let share = size / WHOLE_PARTS * parts + size % WHOLE_PARTS * parts / WHOLE_PARTS;
        share.max(u128::from(self.minor))
    }

    #[inline(always)]
    pub fn amounts_agree(&self, left: i128, right: i128) -> bool {
        left == right || left.abs_diff(right) <= self.gap_max(left)
    }

    #[inline(always)]
    pub fn days_agree(&self, one: i32, other: i32) -> bool {
        one.abs_diff(other) <= self.window_days
    }

    /// `None` if both the amounts and the days are too far apart.
    #[inline(always)]
    pub fn judge(&self, left: i128, right: i128, days: u32) -> Option<Agreement> {
        match (self.amounts_agree(left, right), days <= self.window_days) {
            (true, true) => Some(Agreement::Match),
            (false, true) => Some(Agreement::AmountDiffers),
            (true, false) => Some(Agreement::DateDiffers),
            (false, false) => None,
        }
    }
}
