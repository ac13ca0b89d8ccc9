//! Sort keys that bring the rows of an amount together, in order of day.
//!
//! Where an amount leaves no room for the day, the key ties and the record, which starts with both, decides.

use crate::matching::item::Item;

/// Enough for the 10,000 years that a date can name.
const DAY_BITS: u32 = 22;
const DAY_MAX: u64 = (1 << DAY_BITS) - 1;

/// Spreads amounts evenly. The top half depends on the amount alone.
#[inline]
pub fn scattered(item: &Item) -> u64 {
    // Multiplying by an odd number takes no two small amounts to one value.
    let top = u64::from((item.amount as u32).wrapping_mul(0x9e37_79b9)) << 32;
    top | if i32::try_from(item.amount).is_ok() { day_bits(item) } else { DAY_MAX + 1 }
}

/// Never falls as the amount rises, and spreads everyday amounts over many parts of a sorter.
#[inline]
pub fn logarithmic(item: &Item) -> u64 {
    let size = if item.amount < 0 { !item.amount } else { item.amount }.cast_unsigned() + 1;
    let fraction = size << size.leading_zeros() << 1;
    let logarithm = u64::from(size.ilog2()) << 57 | fraction >> 7;
    let signed = if item.amount < 0 { u64::MAX / 2 - logarithm } else { 1 << 63 | logarithm };
    signed & !DAY_MAX | if size.ilog2() <= 57 - DAY_BITS { day_bits(item) } else { 0 }
}

#[inline]
fn day_bits(item: &Item) -> u64 {
    // Day 0 is in 1970, so the year 0 is some 720,000 days before it.
    (i64::from(item.day) + (1 << 20)).clamp(0, DAY_MAX as i64) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In order of amount and day, with the amounts at which the keys change their form.
    fn items() -> Vec<Item> {
        let near = |power: u32| [-2, -1, 0, 1].map(|step| (1_i64 << power) + step);
        let sizes = [1, 10, 31, 32, 35, 36, 37, 60].into_iter().flat_map(near);
        let mut amounts: Vec<i64> = sizes.flat_map(|size| [size, -size]).chain([i64::MIN, i64::MAX]).collect();
        amounts.sort();
        amounts.dedup();
        let item = |amount, day| Item { amount, day, ..bytemuck::Zeroable::zeroed() };
        amounts.into_iter().flat_map(|amount| [-719_528, -1, 0, 2_932_896].map(|day| item(amount, day))).collect()
    }

    #[test]
    fn logarithmic_keys_keep_the_order_of_amounts_and_days() {
        assert!(items().iter().map(logarithmic).is_sorted());
    }

    #[test]
    fn scattered_keys_keep_each_amount_together_in_order_of_day() {
        let mut sorted = items();
        sorted.sort_by_key(scattered);
        for amount in sorted.chunk_by(|one, other| one.amount == other.amount) {
            assert!(amount.len() == 4 && amount.is_sorted_by_key(|item| item.day), "{}", amount[0].amount);
        }
    }
}
