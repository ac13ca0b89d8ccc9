//! A moment as a source's own calendar and clock show it, and how it is printed.

use core::fmt::NumBuffer;
use std::cell::Cell;

use super::calendar::{DAYS, EPOCH_DAYS};
use crate::short::Append;

pub(super) const DAY_SECONDS: i64 = 86_400;

const TWO_DIGITS: [[u8; 2]; 128] = {
    let mut table = [[b'0'; 2]; 128];
    let mut number = 0;
    while number < 100 {
        table[number] = [b'0' + number as u8 / 10, b'0' + number as u8 % 10];
        number += 1;
    }
    table
};

/// A date and time in its source's zone. Dates sort by that calendar and clock; see also [`Date::instant`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date {
    /// Calendar days since 1970-01-01.
    pub day: i32,
    /// Seconds since midnight.
    pub second: u32,
    pub nanosecond: u32,
    /// How far the clock is ahead of UTC.
    pub offset_seconds: i32,
}

/// Why a cell is not a date. [`DateFormat::explain`](super::DateFormat::explain) gives the message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DateError {
    // In rising order of how much was understood: of several layouts' errors, the greatest is reported.
    Empty,
    /// The text has another shape than the layout.
    Shape,
    /// The shape fits, but there is no such day or time.
    Impossible,
    /// An abbreviation such as `EST` that the source's zone does not use.
    ZoneName,
}

impl Date {
    /// Midnight UTC of a day counted from 1970-01-01.
    pub const fn from_day(day: i32) -> Date {
        Date { day, second: 0, nanosecond: 0, offset_seconds: 0 }
    }

    /// Seconds since 1970 in UTC, and nanoseconds.
    #[inline]
    pub fn instant(&self) -> (i64, u32) {
        (self.clock_seconds() - i64::from(self.offset_seconds), self.nanosecond)
    }

    /// Seconds since 1970 as if the clock showed UTC.
    #[inline]
    pub(super) fn clock_seconds(&self) -> i64 {
        i64::from(self.day) * DAY_SECONDS + i64::from(self.second)
    }

    /// The same instant on a clock with another offset.
    #[inline(always)]
    pub(super) fn at_offset(&self, offset_seconds: i32) -> Result<Date, DateError> {
        let since_start = self.instant().0 + i64::from(offset_seconds) - DAYS.start() * DAY_SECONDS;
        // Unsigned division is cheaper, and a time before the start wraps to far beyond the end.
        let (days, second) = (since_start as u64 / DAY_SECONDS as u64, since_start as u64 % DAY_SECONDS as u64);
        let day = days as i64 + DAYS.start();
        if !DAYS.contains(&day) {
            return Err(DateError::Impossible);
        }
        Ok(Date { day: day as i32, second: second as u32, nanosecond: self.nanosecond, offset_seconds })
    }

    /// Year, month from 1, and day from 1.
    #[inline]
    pub fn year_month_day(&self) -> (u32, u32, u32) {
        // The method of Neri and Schneider, "Euclidean affine functions and their application to calendar algorithms".
        let quarters = 4 * (i64::from(self.day).clamp(*DAYS.start(), *DAYS.end()) as i32 + EPOCH_DAYS) as u32 + 3;
        let (century, in_century) = (quarters / 146_097, (quarters % 146_097) | 3);
        let (year, day_from_march) = (100 * century + in_century / 1461, in_century % 1461 / 4);
        let packed = 2141 * day_from_march + 197_913;
        let is_next_year = u32::from(day_from_march >= 306);
        (year + is_next_year - 400, (packed >> 16) - 12 * is_next_year, (packed & 0xffff) / 2141 + 1)
    }

    /// Appends `2026-03-02`.
    #[inline]
    pub fn write_day(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.day_text());
    }

    /// Appends `2026-03-02T14:30:00.25+01:00`, with `Z` for no offset, and a fraction only if there is one.
    #[inline]
    pub fn write_rfc3339(&self, out: &mut Vec<u8>) {
        self.append_rfc3339(out);
    }

    #[inline(always)]
    pub(crate) fn append_rfc3339(&self, out: &mut impl Append) {
        self.write_day_and_time(out);
        if self.nanosecond != 0 {
            out.with_vec(|out| self.write_fraction(out));
        }
        self.write_offset(out);
    }

    #[inline(never)]
    fn write_fraction(&self, out: &mut Vec<u8>) {
        out.push(b'.');
        write_padded(self.nanosecond, 9, out);
        while out.pop_if(|digit| *digit == b'0').is_some() {}
    }

    /// As [`Date::write_rfc3339`], but never with a fraction.
    #[inline]
    pub fn write_rfc3339_seconds(&self, out: &mut Vec<u8>) {
        self.append_rfc3339_seconds(out);
    }

    #[inline(always)]
    pub(crate) fn append_rfc3339_seconds(&self, out: &mut impl Append) {
        self.write_day_and_time(out);
        self.write_offset(out);
    }

    /// Books have few days, so each thread keeps the texts of those that it has met.
    #[inline(always)]
    fn day_text(&self) -> [u8; 10] {
        const KEPT_DAYS: usize = 1024;
        thread_local! {
            /// The text of no day is all zeros.
            static KEPT: [Cell<(i32, [u8; 10])>; KEPT_DAYS] = const { [const { Cell::new((0, [0; 10])) }; KEPT_DAYS] };
        }
        KEPT.with(
            #[inline(always)]
            |kept| {
                let slot = &kept[self.day as usize % KEPT_DAYS];
                if slot.get().0 != self.day || slot.get().1[0] == 0 {
                    slot.set((self.day, self.spell_day()));
                }
                slot.get().1
            },
        )
    }

    #[cold]
    #[inline(never)]
    fn spell_day(&self) -> [u8; 10] {
        let (year, month, day) = self.year_month_day();
        let ([y1, y2], [y3, y4], [m1, m2], [d1, d2]) = (two(year / 100), two(year % 100), two(month), two(day));
        [y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2]
    }

    #[inline(always)]
    fn write_day_and_time(&self, out: &mut impl Append) {
        out.append_array(self.day_text());
        if self.second == 0 {
            return out.append_array(*b"T00:00:00");
        }
        let ([h1, h2], [m1, m2], [s1, s2]) =
            (two(self.second / 3600), two(self.second / 60 % 60), two(self.second % 60));
        out.append_array([b'T', h1, h2, b':', m1, m2, b':', s1, s2]);
    }

    #[inline(always)]
    fn write_offset(&self, out: &mut impl Append) {
        if self.offset_seconds == 0 {
            return out.append_array(*b"Z");
        }
        let minutes = self.offset_seconds.unsigned_abs() / 60;
        let ([h1, h2], [m1, m2]) = (two(minutes / 60), two(minutes % 60));
        out.append_array([if self.offset_seconds < 0 { b'-' } else { b'+' }, h1, h2, b':', m1, m2]);
    }
}

/// RFC 3339.
impl std::fmt::Display for Date {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut text = Vec::new();
        self.write_rfc3339(&mut text);
        f.pad(&String::from_utf8_lossy(&text))
    }
}

#[inline(always)]
fn two(number: u32) -> [u8; 2] {
    // The mask only spares a bounds check.
    TWO_DIGITS[number as usize & 127]
}

/// Appends a number with zeros before it up to `width`.
pub(super) fn write_padded(number: u32, width: usize, out: &mut Vec<u8>) {
    let mut buffer = NumBuffer::new();
    let digits = number.format_into(&mut buffer);
    out.resize(out.len() + width.saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits.as_bytes());
}
