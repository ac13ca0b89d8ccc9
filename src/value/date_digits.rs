//! The short cut for dates whose digits stand in fixed places, such as `04.03.2025` and `2025-03-04T12:34:00+01:00`.
//!
//! The text is held against a template eight bytes at a time, and the numbers are then picked from known places. It
//! keeps nothing from row to row, so the order of the dates does not matter.

use super::Zone;
use super::date::{Date, checked_day_number};
use super::date_layout::{Field, Item};
use super::date_scan::{checked_second, full_year, place, split_fraction, split_offset};

const WORD_BYTES: usize = 8;
const HEAD_BYTES_MAX: usize = 3 * WORD_BYTES;
const TOP_BITS: u64 = u64::MAX / 255 * 0x80;

/// Eight bytes of the template.
#[derive(Clone, Copy, Debug)]
struct Word {
    at: u8,
    /// The literal bytes, and `'0'` for each digit.
    expected: u64,
    /// What may be added to each byte's difference from `expected` before it reaches the top bit.
    headroom: u64,
}

impl Word {
    /// Sets a top bit if any byte does not fit. A carry can only come from a byte that has set one already.
    #[inline(always)]
    fn misfits(&self, text: &[u8]) -> Option<u64> {
        let at = usize::from(self.at);
        let difference = u64::from_le_bytes(text.get(at..at + WORD_BYTES)?.try_into().ok()?) ^ self.expected;
        Some(difference.wrapping_add(self.headroom) | difference)
    }
}

/// A layout that is all fixed places, apart from a fraction and an offset at its end.
#[derive(Clone, Debug)]
pub(super) struct FixedHead {
    len: usize,
    /// They overlap where the head is shorter than all three.
    words: [Word; 3],
    /// Where the year's first two digits and its last two stand.
    century_at: Option<u8>,
    year_at: u8,
    month_at: u8,
    day_at: u8,
    hour_and_minute_at: Option<(u8, u8)>,
    second_at: Option<u8>,
    tail: Tail,
}

#[derive(Clone, Copy, Debug, Default)]
struct Tail {
    /// The least and most bytes of the fraction, with its mark.
    fraction_len: (usize, usize),
    has_space: bool,
    offset: Option<Item>,
}

impl FixedHead {
    pub fn new(items: &[Item]) -> Option<FixedHead> {
        let (items, tail) = split_tail(items);
        let (mut expected, mut headroom, mut places) = (Vec::new(), Vec::new(), [None; Field::COUNT]);
        for item in items {
            let (byte, room, count) = match *item {
                Item::Byte(byte) if !byte.is_ascii_digit() && byte.is_ascii() => (byte, 0x7f, 1),
                Item::Space => (b' ', 0x7f, 1),
                Item::Number { field: Field::DayOfYear | Field::Hour12, .. } => return None,
                Item::Number { field, .. } => {
                    places[field as usize] = Some(u8::try_from(expected.len()).ok()?);
                    (b'0', 0x7f - 9, field.width())
                }
                _ => return None,
            };
            expected.resize(expected.len() + count, byte);
            headroom.resize(expected.len(), room);
        }
        let len = Some(expected.len()).filter(|len| (WORD_BYTES..=HEAD_BYTES_MAX).contains(len))?;
        let word = |at: usize| {
            let at = at.min(len - WORD_BYTES);
            let load = |bytes: &[u8]| bytes[at..].first_chunk().copied().map(u64::from_le_bytes);
            Some(Word { at: at as u8, expected: load(&expected)?, headroom: load(&headroom)? })
        };
        let at = |field: Field| places[field as usize];
        let hour_and_minute_at = at(Field::Hour).zip(at(Field::Minute));
        if hour_and_minute_at.is_none() && at(Field::Hour).or(at(Field::Minute)).or(at(Field::Second)).is_some() {
            return None;
        }
        Some(FixedHead {
            len,
            words: [word(0)?, word(WORD_BYTES)?, word(2 * WORD_BYTES)?],
            century_at: at(Field::Year),
            year_at: at(Field::Year).map(|century_at| century_at + 2).or(at(Field::ShortYear))?,
            month_at: at(Field::Month)?,
            day_at: at(Field::Day)?,
            hour_and_minute_at,
            second_at: at(Field::Second),
            tail,
        })
    }

    /// Declines whatever is unusual or wrong.
    #[inline(always)]
    pub fn read(&self, text: &[u8], zone: Option<&Zone>) -> Option<Date> {
        let (head, rest) = text.split_at_checked(self.len)?;
        let mut misfits = self.words[0].misfits(head)? | self.words[1].misfits(head)?;
        if self.len > 2 * WORD_BYTES {
            misfits |= self.words[2].misfits(head)?;
        }
        if misfits & TOP_BITS != 0 {
            return None;
        }
        let two = |at: u8| {
            let digits = head.get(usize::from(at)..usize::from(at) + 2)?;
            Some(u32::from(digits[0]) * 10 + u32::from(digits[1]) - 11 * u32::from(b'0'))
        };
        let year = match self.century_at {
            Some(at) => two(at)? * 100 + two(self.year_at)?,
            None => full_year(two(self.year_at)?),
        };
        let mut clock = Date::from_day(checked_day_number(year, two(self.month_at)?, two(self.day_at)?)?);
        if let Some((hour_at, minute_at)) = self.hour_and_minute_at {
            clock.second = checked_second(two(hour_at)?, two(minute_at)?, self.second_at.map_or(Some(0), two)?)?;
        }
        if rest.is_empty() && self.tail.may_be_empty() {
            return place(clock, None, zone).ok();
        }
        self.tail.read(clock, rest, zone)
    }
}

impl Tail {
    #[inline(always)]
    fn may_be_empty(&self) -> bool {
        self.offset.is_none() && self.fraction_len.0 == 0
    }

    #[inline(always)]
    fn read(&self, clock: Date, text: &[u8], zone: Option<&Zone>) -> Option<Date> {
        let (nanosecond, rest) = split_fraction(text).unwrap_or((0, text));
        if !(self.fraction_len.0..=self.fraction_len.1).contains(&(text.len() - rest.len())) {
            return None;
        }
        let rest = if self.has_space { rest.strip_prefix(b" ")? } else { rest };
        let offset_seconds = match (self.offset, rest) {
            (None, []) => None,
            (Some(_), b"Z") => Some(0),
            (Some(Item::Offset), _) => Some(split_offset(rest).filter(|(_, rest)| rest.is_empty())?.0),
            _ => return None,
        };
        place(Date { nanosecond, ..clock }, offset_seconds, zone).ok()
    }
}

fn split_tail(items: &[Item]) -> (&[Item], Tail) {
    let (items, has_space, offset) = match items {
        [rest @ .., Item::Space, offset @ (Item::Offset | Item::Utc)] => (rest, true, Some(*offset)),
        [rest @ .., offset @ (Item::Offset | Item::Utc)] => (rest, false, Some(*offset)),
        _ => (items, false, None),
    };
    let (items, fraction_len) = match items {
        [rest @ .., Item::OptionalFraction] => (rest, (0, usize::MAX)),
        [rest @ .., Item::Fraction { digits }] => (rest, (1 + digits, 1 + digits)),
        _ => (items, (0, 0)),
    };
    (items, Tail { fraction_len, has_space, offset })
}
