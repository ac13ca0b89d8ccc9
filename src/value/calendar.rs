//! From a year, a month and a day to a count of days. Each formula serves one date, or a vector of them.

use std::ops::RangeInclusive;

use crate::simd::{LaneKind, Lanes, OneLane};

/// Days from 1 March of the year -400 to 1970. Counting from a March puts leap days last and keeps all sums unsigned.
pub(super) const EPOCH_DAYS: i32 = 719_468 + 146_097;

/// The four-digit years.
pub(super) const DAYS: RangeInclusive<i64> = -719_528..=2_932_896;

/// Days since 1970 of a day that exists, in a year up to 9999.
#[inline(always)]
pub(super) fn day_numbers<K: LaneKind>(year: Lanes<K>, month: Lanes<K>, day: Lanes<K>) -> Lanes<K> {
    let is_early = month.is_less(3);
    let (year, month_from_march) = (year + 400 + is_early, month + (is_early & 12) - 3);
    // This divides by 100.
    let century = (year * 5243) >> 19;
    // The months from March on have 30.6 days each, give or take.
    let day_of_year = ((month_from_march * 979 + 15) >> 5) + day;
    ((year * 1461) >> 2) - century + (century >> 2) + day_of_year - (1 + EPOCH_DAYS as u64)
}

/// A mask of the days that exist, and are not 29 February.
#[inline(always)]
pub(super) fn are_days_of_every_year<K: LaneKind>(month: Lanes<K>, day: Lanes<K>) -> Lanes<K> {
    /// Five bits for each month. A shift for any other month leaves no days.
    const MONTH_DAYS: u64 = {
        let (days, mut packed, mut month) = ([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31], 0, 0);
        while month < days.len() {
            packed |= days[month] << (5 * month);
            month += 1;
        }
        packed
    };
    let month_days = month.same(MONTH_DAYS) >> (month * 5 - 5) & 31;
    !(month_days.is_less(day) | day.equals(0))
}

/// The year that two digits mean.
#[inline(always)]
pub(super) fn full_years<K: LaneKind>(short_year: Lanes<K>) -> Lanes<K> {
    short_year + 1900 + (short_year.is_less(69) & 100)
}

#[inline(always)]
fn one(number: u32) -> Lanes<OneLane> {
    OneLane.splat(number.into())
}

#[inline(always)]
pub(super) fn full_year(short_year: u32) -> u32 {
    full_years(one(short_year)).get() as u32
}

#[inline(always)]
pub(super) fn day_number(year: u32, month: u32, day: u32) -> i32 {
    day_numbers(one(year), one(month), one(day)).get() as i32
}

/// Days since 1970, if there is such a day.
#[inline(always)]
pub(super) fn checked_day_number(year: u32, month: u32, day: u32) -> Option<i32> {
    let exists = are_days_of_every_year(one(month), one(day)).any() || (month == 2 && day == 29 && is_leap(year));
    if exists { Some(day_number(year, month, day)) } else { None }
}

pub(super) fn is_leap(year: u32) -> bool {
    year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400))
}
