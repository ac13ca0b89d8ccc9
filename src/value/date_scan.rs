//! Reads a date by a compiled layout, item by item, and places it in a zone.

use super::calendar::{checked_day_number, day_number, full_year, is_leap};
use super::date::{Date, DateError};
use super::date_digits::FixedHead;
use super::date_layout::{Field, Item};
use super::number::count_digits;
use super::{Zone, amount::POWERS_OF_TEN};

pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(super) const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// A layout ready for reading.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    items: Vec<Item>,
    pub head: Option<FixedHead>,
}

impl Layout {
    pub fn new(items: Vec<Item>) -> Layout {
        Layout { head: FixedHead::new(&items), items }
    }

    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// The short cut alone: `None` means only that [`Layout::read`] must decide.
    #[inline(always)]
    pub fn read_fixed(&self, text: &[u8], zone: Option<&Zone>) -> Option<Date> {
        self.head.as_ref()?.read(text, zone)
    }

    /// `text` is trimmed.
    pub fn read(&self, text: &[u8], zone: Option<&Zone>) -> Result<Date, DateError> {
        self.read_fixed(text, zone).map_or_else(|| self.read_by_items(text, zone), Ok)
    }

    pub fn read_by_items(&self, text: &[u8], zone: Option<&Zone>) -> Result<Date, DateError> {
        let mut parts = Parts::default();
        let mut rest = text;
        for item in &self.items {
            rest = parts.take(*item, rest).ok_or(DateError::Shape)?;
        }
        if rest.is_empty() { parts.resolve(zone) } else { Err(DateError::Shape) }
    }
}

/// What the items found, not yet checked against the calendar.
#[derive(Default)]
pub(super) struct Parts<'a> {
    numbers: [Option<u16>; Field::COUNT],
    is_afternoon: Option<bool>,
    nanosecond: u32,
    offset_seconds: Option<i32>,
    zone_name: &'a [u8],
    is_after_space: bool,
}

impl<'a> Parts<'a> {
    /// Reads one item and returns the text after it.
    #[inline(always)]
    fn take(&mut self, item: Item, text: &'a [u8]) -> Option<&'a [u8]> {
        let was_after_space = std::mem::replace(&mut self.is_after_space, item == Item::Space);
        match item {
            Item::Byte(byte) => text.strip_prefix(&[byte]),
            Item::Space => Some(skip_spaces(text)).filter(|rest| was_after_space || rest.len() < text.len()),
            Item::Padding => Some(skip_spaces(text)),
            Item::Number { field, digits_min, .. } => {
                let (digits, rest) = text.split_at(count_digits(&text[..text.len().min(field.width())]));
                self.numbers[field as usize] = Some(value_of(digits) as u16);
                (digits.len() >= usize::from(digits_min)).then_some(rest)
            }
            Item::MonthName { .. } => {
                let (month, rest) = split_name(text, &MONTHS)?;
                self.numbers[Field::Month as usize] = Some(month as u16 + 1);
                Some(if month == 8 {
                    strip_any_case(text, b"Sept").filter(|short| short.len() < rest.len()).unwrap_or(rest)
                } else {
                    rest
                })
            }
            Item::WeekdayName { .. } => Some(split_name(text, &WEEKDAYS)?.1),
            Item::HalfOfDay => {
                let (half, rest) = split_name(text, &["AM", "PM"])?;
                self.is_afternoon = Some(half == 1);
                Some(rest)
            }
            Item::Fraction { digits } => {
                let rest = self.take_fraction(split_fraction(text))?;
                (text.len() - rest.len() == 1 + digits).then_some(rest)
            }
            Item::OptionalFraction => Some(self.take_fraction(split_fraction(text)).unwrap_or(text)),
            Item::BareFraction { .. } => self.take_fraction(split_bare_fraction(text)),
            Item::Offset => self.take_offset(split_offset(text)),
            Item::Utc => self.take_offset(Some((0, text.strip_prefix(b"Z")?))),
            Item::ZoneName => {
                let capitals = text.iter().take_while(|byte| byte.is_ascii_uppercase()).count();
                // Guam's is the only abbreviation with a small letter.
                let (name, rest) = text.split_at(if text.starts_with(b"ChST") { 4 } else { capitals });
                match name {
                    b"" => self.take_offset(split_offset(rest)),
                    b"UTC" | b"GMT" | b"Z" if self.offset_seconds.is_some() => Some(rest),
                    b"UTC" | b"GMT" | b"Z" => self.take_offset(split_offset(rest).or(Some((0, rest)))),
                    _ => {
                        self.zone_name = name;
                        (3..=5).contains(&name.len()).then_some(rest)
                    }
                }
            }
        }
    }

    fn take_fraction(&mut self, found: Option<(u32, &'a [u8])>) -> Option<&'a [u8]> {
        let (nanosecond, rest) = found?;
        self.nanosecond = nanosecond;
        Some(rest)
    }

    fn take_offset(&mut self, found: Option<(i32, &'a [u8])>) -> Option<&'a [u8]> {
        let (offset_seconds, rest) = found?;
        self.offset_seconds = Some(offset_seconds);
        Some(rest)
    }

    /// Absent parts are those of 1900-01-01 00:00:00.
    #[inline(always)]
    fn resolve(&self, zone: Option<&Zone>) -> Result<Date, DateError> {
        let number = |field: Field| self.numbers[field as usize].map(u32::from);
        let year = number(Field::Year).or(number(Field::ShortYear).map(full_year)).unwrap_or(1900);
        let day = match number(Field::DayOfYear) {
            Some(day) => (1..=365 + u32::from(is_leap(year))).contains(&day).then(|| day_number(year, 1, day)),
            None => checked_day_number(year, number(Field::Month).unwrap_or(1), number(Field::Day).unwrap_or(1)),
        };
        let hour = match (number(Field::Hour12).or(number(Field::Hour)).unwrap_or(0), self.is_afternoon) {
            (13.., _) if number(Field::Hour12).is_some() => return Err(DateError::Impossible),
            (12, Some(false)) => 0,
            (hour @ 0..12, Some(true)) => hour + 12,
            (hour, _) => hour,
        };
        let second = checked_second(hour, number(Field::Minute).unwrap_or(0), number(Field::Second).unwrap_or(0));
        let (day, second) = day.zip(second).ok_or(DateError::Impossible)?;
        let clock = Date { day, second, nanosecond: self.nanosecond, offset_seconds: 0 };

        // With no zone set, an abbreviation changes nothing: the day is counted as it is written.
        let offset_seconds = match (self.offset_seconds, zone) {
            (None, Some(zone)) if !self.zone_name.is_empty() => {
                Some(zone.offset_named(self.zone_name, clock.clock_seconds()).ok_or(DateError::ZoneName)?)
            }
            (written, _) => written,
        };
        place(clock, offset_seconds, zone)
    }
}

/// Gives a clock time its offset. One that came with an offset is moved to the zone, if there is one.
#[inline(always)]
pub(super) fn place(clock: Date, written_offset: Option<i32>, zone: Option<&Zone>) -> Result<Date, DateError> {
    let written = Date { offset_seconds: written_offset.unwrap_or(0), ..clock };
    match (zone, written_offset) {
        (None, _) => Ok(written),
        (Some(zone), None) => Ok(Date { offset_seconds: zone.offset_of_clock(clock.clock_seconds()), ..clock }),
        // The last second of 9999, which ledgers use for "never", has no day further east.
        (Some(zone), Some(_)) => written.at_offset(zone.offset_at(written.instant().0)).or(Ok(written)),
    }
}

#[inline(always)]
pub(super) fn checked_second(hour: u32, minute: u32, second: u32) -> Option<u32> {
    (hour < 24 && minute < 60 && second < 60).then(|| hour * 3600 + minute * 60 + second)
}

#[inline(always)]
fn value_of(digits: &[u8]) -> u32 {
    digits.iter().fold(0, |sum, digit| sum * 10 + u32::from(digit - b'0'))
}

/// No-break spaces count: newer date libraries put one before `PM`.
fn skip_spaces(mut text: &[u8]) -> &[u8] {
    while let [b' ', rest @ ..] | [0xc2, 0xa0, rest @ ..] | [0xe2, 0x80, 0xaf, rest @ ..] = text {
        text = rest;
    }
    text
}

fn strip_any_case<'a>(text: &'a [u8], prefix: &[u8]) -> Option<&'a [u8]> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

/// Takes one of `names`, whole or as its first three letters, and returns its index.
#[inline(always)]
fn split_name<'a>(text: &'a [u8], names: &[&str]) -> Option<(usize, &'a [u8])> {
    let short_len = names[0].len().min(3);
    let key = |word: &[u8]| word[..short_len].iter().fold(0, |key, letter| key << 8 | u32::from(letter | 0x20));
    let (start, rest) = text.split_at_checked(short_len)?;
    // No early exit: months come in no order that a branch could predict.
    let hits = names
        .iter()
        .zip(0..)
        .fold(0_u32, |hits, (name, at)| hits | u32::from(key(name.as_bytes()) == key(start)) << at);
    let at = hits.trailing_zeros() as usize;
    let ending = &names.get(at)?.as_bytes()[short_len..];
    let is_longer = rest.first().is_some_and(u8::is_ascii_alphabetic);
    Some((at, if is_longer { strip_any_case(rest, ending).unwrap_or(rest) } else { rest }))
}

/// Takes a mark and digits, as nanoseconds.
#[inline(always)]
pub(super) fn split_fraction(text: &[u8]) -> Option<(u32, &[u8])> {
    let [b'.' | b',', rest @ ..] = text else { return None };
    split_bare_fraction(rest)
}

#[inline(always)]
fn split_bare_fraction(text: &[u8]) -> Option<(u32, &[u8])> {
    let (digits, rest) = text.split_at(count_digits(text));
    let kept = &digits[..digits.len().min(9)];
    (!kept.is_empty()).then(|| (value_of(kept) * POWERS_OF_TEN[9 - kept.len()] as u32, rest))
}

/// Takes `Z`, `+1`, `+01`, `+0100`, `+01:00` or one of these with seconds. No two of them can be mistaken for each other.
#[inline(always)]
pub(super) fn split_offset(text: &[u8]) -> Option<(i32, &[u8])> {
    let (sign, rest) = match text.split_first()? {
        (b'Z', rest) => return Some((0, rest)),
        (sign @ (b'+' | b'-'), rest) => (i32::from(b',') - i32::from(*sign), rest),
        _ => return None,
    };
    let next = |text| split_two_digits(<[u8]>::strip_prefix(text, b":").unwrap_or(text));
    let (hour, rest) = match rest {
        [digit @ b'0'..=b'9'] => (value_of(&[*digit]), &rest[1..]),
        _ => split_two_digits(rest)?,
    };
    let (minute, rest) = next(rest).unwrap_or((0, rest));
    let (second, rest) = next(rest).unwrap_or((0, rest));
    Some((sign * checked_second(hour, minute, second)? as i32, rest))
}

#[inline(always)]
fn split_two_digits(text: &[u8]) -> Option<(u32, &[u8])> {
    let (digits, rest) = text.split_first_chunk::<2>()?;
    digits.iter().all(u8::is_ascii_digit).then(|| (value_of(digits), rest))
}
