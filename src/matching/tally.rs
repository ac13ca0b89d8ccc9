//! Running totals. Each worker keeps its own, and they are added up at the end.

use std::ops::{AddAssign, Neg};

use super::item::CurrencyId;
use super::kind::{Bucket, Kind};
use crate::simd;
use crate::value::BATCH_ROWS;

/// Rows and their money. One worker may take back what another counted, so its own figures can be negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sum {
    pub rows: i64,
    pub amount: i128,
    pub absolute: i128,
}

impl Sum {
    #[inline(always)]
    pub fn of(amount: i64) -> Sum {
        Sum { rows: 1, amount: amount.into(), absolute: amount.unsigned_abs().into() }
    }

    /// Of a batch. The halves of the amounts are added apart, so that they fit vector lanes.
    pub fn of_batch(amounts: &[i64]) -> Sum {
        assert!(amounts.len() <= BATCH_ROWS);
        simd::vectorized(
            #[inline(always)]
            || {
                let (mut amount, mut absolute) = ((0_i64, 0_i64), (0_i64, 0_i64));
                for &signed in amounts {
                    let size = signed.unsigned_abs();
                    amount = (amount.0 + (signed >> 32), amount.1 + (signed & 0xffff_ffff));
                    absolute = (absolute.0 + (size >> 32) as i64, absolute.1 + (size & 0xffff_ffff) as i64);
                }
                let joined = |(high, low): (i64, i64)| (i128::from(high) << 32) + i128::from(low);
                Sum { rows: amounts.len() as i64, amount: joined(amount), absolute: joined(absolute) }
            },
        )
    }
}

impl AddAssign for Sum {
    #[inline(always)]
    fn add_assign(&mut self, other: Sum) {
        self.rows += other.rows;
        self.amount += other.amount;
        self.absolute += other.absolute;
    }
}

impl Neg for Sum {
    type Output = Sum;

    fn neg(self) -> Sum {
        Sum { rows: -self.rows, amount: -self.amount, absolute: -self.absolute }
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(128))]
pub struct CurrencyTally {
    /// By side, then by bucket.
    pub sums: [[Sum; Bucket::COUNT]; 2],
    pub amount_diff_total: i128,
    pub within_tolerance_total: i128,
}

impl AddAssign<&CurrencyTally> for CurrencyTally {
    fn add_assign(&mut self, other: &CurrencyTally) {
        let pairs = self.sums.as_flattened_mut().iter_mut().zip(other.sums.as_flattened());
        pairs.for_each(|(sum, other)| *sum += *other);
        self.amount_diff_total += other.amount_diff_total;
        self.within_tolerance_total += other.within_tolerance_total;
    }
}

/// What happened between the left source and one counterpart.
///
/// Aligned so that two workers never write to one cache line.
#[derive(Clone, Debug, Default)]
#[repr(align(128))]
pub struct Tally {
    pub currencies: Vec<CurrencyTally>,
    pub events: [i64; Kind::COUNT],
    pub duplicate_rows: u64,
}

impl Tally {
    #[inline(always)]
    pub fn of(&mut self, currency: CurrencyId) -> &mut CurrencyTally {
        if usize::from(currency) >= self.currencies.len() {
            self.currencies.resize(usize::from(currency) + 1, CurrencyTally::default());
        }
        &mut self.currencies[usize::from(currency)]
    }
}

impl AddAssign<&Tally> for Tally {
    fn add_assign(&mut self, other: &Tally) {
        other.currencies.iter().enumerate().for_each(|(id, sums)| *self.of(id as CurrencyId) += sums);
        self.events.iter_mut().zip(other.events).for_each(|(count, other)| *count += other);
        self.duplicate_rows += other.duplicate_rows;
    }
}
