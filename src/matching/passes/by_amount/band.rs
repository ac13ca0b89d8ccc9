//! Fixed ranges of amounts, two to an octave, that workers take side by side when there is a tolerance.

use crate::matching::tolerance::Tolerance;

/// One for each top byte of a key.
pub const COUNT: usize = 256;

/// The amounts whose logarithmic keys have the same top byte. They depend on no budget or thread count.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Band {
    /// The nearest amounts outside.
    below: i128,
    above: i128,
}

impl Band {
    #[inline]
    pub fn of(amount: i64) -> Band {
        let size = i128::from(if amount < 0 { !amount } else { amount }) + 1;
        let width = 1 << size.ilog2().saturating_sub(1);
        let least = size & !(width - 1);
        if amount < 0 {
            Band { below: -least - width, above: -least + 1 }
        } else {
            Band { below: least - 2, above: least + width - 1 }
        }
    }

    #[inline]
    pub fn contains(self, amount: i64) -> bool {
        self.below < amount.into() && self.above > amount.into()
    }
}

/// Whether every amount that `amount` could pair with lies in its own band.
#[inline]
pub fn is_inland(amount: i64, tolerance: Tolerance) -> bool {
    let band = Band::of(amount);
    !are_near(amount.into(), band.below, tolerance) && !are_near(amount.into(), band.above, tolerance)
}

/// Whether two amounts agree with either of them on the left.
#[inline]
pub fn are_near(one: i128, other: i128, tolerance: Tolerance) -> bool {
    tolerance.amounts_agree(one, other) || tolerance.amounts_agree(other, one)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matching::item::Item;
    use crate::matching::passes::by_amount::order::logarithmic;

    #[test]
    fn a_band_is_the_amounts_of_one_top_byte() {
        let top_byte = |amount| logarithmic(&Item { amount, ..bytemuck::Zeroable::zeroed() }) >> 56;
        for amount in (-5000..5000).chain([i64::MIN, i64::MAX - 1, (3 << 60) - 2, -(3 << 60)]) {
            let is_one_band = top_byte(amount) == top_byte(amount + 1);
            assert!(Band::of(amount).contains(amount), "{amount}");
            assert_eq!(Band::of(amount).contains(amount + 1), is_one_band, "{amount}");
            assert_eq!(Band::of(amount + 1).contains(amount), is_one_band, "{amount}");
        }
    }
}
