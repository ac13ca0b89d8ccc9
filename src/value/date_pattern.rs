//! A `%` pattern that both reads and prints, for rules that rewrite a date.

use super::calendar::day_number;
use super::date::write_padded;
use super::date_format::read_cell;
use super::date_layout::{Field, Item, compile_percent, repeated_part};
use super::date_scan::{Layout, MONTHS, WEEKDAYS};
use super::{Cell, Date, DateError, amount::POWERS_OF_TEN};
use crate::error::{Error, Result, quoted};

/// A compiled pattern such as `%d/%m/%Y`.
#[derive(Clone, Debug)]
pub struct DatePattern {
    layout: Layout,
}

impl DatePattern {
    /// A pattern to print with.
    pub fn new(pattern: &str) -> Result<DatePattern> {
        Ok(DatePattern { layout: Layout::new(compile_percent(pattern)?) })
    }

    /// A pattern to read with, which may name no part twice.
    pub fn for_reading(pattern: &str) -> Result<DatePattern> {
        let compiled = DatePattern::new(pattern.trim())?;
        match repeated_part(compiled.layout.items()) {
            Some(part) => Err(Error::config(format!("the date pattern {} names the {part} twice", quoted(pattern)))
                .with_help("%m is the month and %M the minute")),
            None => Ok(compiled),
        }
    }

    /// Reads a cell and moves it to UTC. Absent parts are those of 1900-01-01 00:00. A date cell is read by value.
    #[inline]
    pub fn read(&self, cell: Cell<'_>) -> Result<Date, DateError> {
        read_cell(cell, [&self.layout], None)?.at_offset(0)
    }

    /// Appends the date. What is appended is UTF-8.
    pub fn write(&self, date: Date, out: &mut Vec<u8>) {
        let (year, month, day) = date.year_month_day();
        let hour = date.second / 3600;
        let name = |name: &'static str, is_long: bool| if is_long { name.as_bytes() } else { &name.as_bytes()[..3] };
        for item in self.layout.items() {
            match *item {
                Item::Byte(byte) => out.push(byte),
                Item::Space => out.push(b' '),
                Item::Utc => out.push(b'Z'),
                Item::Number { field, is_padded, .. } => {
                    let number = match field {
                        Field::Year => year,
                        Field::ShortYear => year % 100,
                        Field::Month => month,
                        Field::Day => day,
                        Field::DayOfYear => date.day.abs_diff(day_number(year, 1, 1)) + 1,
                        Field::Hour => hour,
                        Field::Hour12 => (hour + 11) % 12 + 1,
                        Field::Minute => date.second / 60 % 60,
                        Field::Second => date.second % 60,
                    };
                    write_padded(number, if is_padded { field.width() } else { 0 }, out);
                }
                Item::MonthName { is_long } => out.extend_from_slice(name(MONTHS[month as usize - 1], is_long)),
                Item::WeekdayName { is_long } => {
                    // 1970 began on a Thursday.
                    out.extend_from_slice(name(WEEKDAYS[(date.day.rem_euclid(7) as usize + 3) % 7], is_long));
                }
                Item::HalfOfDay => out.extend_from_slice(if hour < 12 { b"AM" } else { b"PM" }),
                Item::BareFraction { digits } => {
                    write_padded(date.nanosecond / POWERS_OF_TEN[9 - digits] as u32, digits, out)
                }
                Item::Offset => {
                    let minutes = date.offset_seconds.unsigned_abs() / 60;
                    out.push(if date.offset_seconds < 0 { b'-' } else { b'+' });
                    write_padded(minutes / 60, 2, out);
                    if !minutes.is_multiple_of(60) {
                        out.push(b':');
                        write_padded(minutes % 60, 2, out);
                    }
                }
                // Only Go layouts have these.
                Item::Padding | Item::Fraction { .. } | Item::OptionalFraction | Item::ZoneName => {}
            }
        }
    }
}
