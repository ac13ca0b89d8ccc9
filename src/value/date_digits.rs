//! The short cut for dates whose digits stand in fixed places, such as `04.03.2025` and `2025-03-04T12:34:00+01:00`.
//!
//! The text is held against a template eight bytes at a time, and the numbers are then picked from known places. It
//! keeps nothing from row to row, so the order of the dates does not matter, and it has no branch, so a column can be
//! read in vector lanes.

use std::hint::select_unpredictable;

use super::date::{Date, day_number, is_day_of_every_year};
use super::date_layout::{Field, Item};
use super::date_scan::{full_year, place, split_fraction, split_offset};
use super::{CellKind, Cells, Zone};
use crate::simd;

const WORD_BYTES: usize = 8;
const ONES: u64 = u64::MAX / 255;

/// Eight bytes of the template.
#[derive(Clone, Copy, Debug)]
struct Word {
    at: usize,
    /// The literal bytes, and `'0'` for each digit.
    expected: u64,
    /// What may be added to each byte's difference from `expected` before it reaches the top bit.
    headroom: u64,
}

/// Where two digits stand. If the layout lacks them, the mask is zero and so are they.
#[derive(Clone, Copy, Debug, Default)]
struct Pair {
    word: usize,
    shift: u64,
    mask: u64,
}

/// A layout that is all fixed places, apart from a fraction and an offset at its end.
#[derive(Clone, Copy, Debug)]
pub(super) struct FixedHead {
    len: usize,
    /// They overlap where the head is shorter than all three, and so that no pair is cut in two.
    words: [Word; 3],
    /// The century, year, month, day, hour, minute and second.
    pairs: [Pair; 7],
    tail: Tail,
}

/// What a head says. It has no meaning unless it is valid.
struct Clock {
    is_valid: bool,
    day: i32,
    second: u32,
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
                Item::Byte(byte) if !byte.is_ascii_digit() && byte.is_ascii() && byte != 0 => (byte, 0x7f, 1),
                Item::Space => (b' ', 0x7f, 1),
                Item::Number { field: Field::DayOfYear | Field::Hour12, .. } => return None,
                Item::Number { field, .. } => {
                    places[field as usize] = Some(expected.len());
                    (b'0', 0x7f - 9, field.width())
                }
                _ => return None,
            };
            expected.resize(expected.len() + count, byte);
            headroom.resize(expected.len(), room);
        }
        let at = |field: Field| places[field as usize];
        let has_time = at(Field::Hour).or(at(Field::Minute)).or(at(Field::Second)).is_some();
        if has_time && at(Field::Hour).and(at(Field::Minute)).is_none() {
            return None;
        }
        let year_at = at(Field::Year).map(|century_at| century_at + 2).or(at(Field::ShortYear))?;
        let date_places = [at(Field::Year), Some(year_at), Some(at(Field::Month)?), Some(at(Field::Day)?)];
        let places = [&date_places[..], &[at(Field::Hour), at(Field::Minute), at(Field::Second)]].concat();

        let (len, last_start) = (expected.len(), expected.len().checked_sub(WORD_BYTES)?);
        let after =
            |start: usize| (start + WORD_BYTES - usize::from(places.contains(&Some(start + 7)))).min(last_start);
        let starts = Some([0, after(0), after(after(0))]).filter(|starts| starts[2] == last_start)?;
        let load =
            |bytes: &[u8], at: usize| u64::from_le_bytes(bytemuck::pod_read_unaligned(&bytes[at..][..WORD_BYTES]));
        let pair = |at: usize| {
            let word =
                starts.iter().position(|start| at + 2 <= start + WORD_BYTES).expect("the last word ends the head");
            Pair { word, shift: 8 * (at - starts[word]) as u64, mask: 0xff }
        };
        Some(FixedHead {
            len,
            words: starts.map(|at| Word { at, expected: load(&expected, at), headroom: load(&headroom, at) }),
            pairs: std::array::from_fn(|field| places[field].map(pair).unwrap_or_default()),
            tail,
        })
    }

    /// Declines whatever is unusual or wrong.
    #[inline(always)]
    pub fn read(&self, text: &[u8], zone: Option<&Zone>) -> Option<Date> {
        let clock = Some(self.clock(self.load(text)?)).filter(|clock| clock.is_valid)?;
        self.finish(Date { second: clock.second, ..Date::from_day(clock.day) }, text, zone)
    }

    /// As [`FixedHead::read`] for each cell. It returns the positions of those that it declines.
    #[inline(always)]
    pub fn read_column(&self, cells: Cells, zone: Option<&Zone>, dates: &mut [Date]) -> Vec<usize> {
        const DECLINED: u32 = u32::MAX;
        let (head, dates) = (*self, &mut dates[..cells.len()]);
        let are_all_whole = simd::vectorized(
            #[inline(always)]
            || {
                let words_at = |word: usize| cells.words_at(|start, _| start + head.words[word].at as u32);
                let (mut firsts, middles) = (cells.first_words(), words_at(1));
                let further = (head.words[2].at != head.words[1].at).then(|| words_at(2));
                let lasts = further.as_ref().unwrap_or(&middles);
                // A zero byte fits no layout.
                cells.positions_of(CellKind::Date).for_each(|at| firsts[at] = 0);
                let mut are_all_whole = true;
                for (at, (date, len)) in dates.iter_mut().zip(cells.lengths()).enumerate() {
                    let clock = head.clock([firsts[at], middles[at], lasts[at]]);
                    let second = select_unpredictable(clock.is_valid, clock.second, DECLINED);
                    *date = Date { second, ..Date::from_day(clock.day) };
                    are_all_whole &= clock.is_valid & (len == head.len as u32);
                }
                are_all_whole
            },
        );
        let mut declined = Vec::new();
        if are_all_whole && zone.is_none() && self.tail.may_be_empty() {
            return declined;
        }
        for (at, date) in dates.iter_mut().enumerate() {
            match if date.second == DECLINED { None } else { self.finish(*date, cells.text(at).as_bytes(), zone) } {
                Some(finished) => *date = finished,
                None => declined.push(at),
            }
        }
        declined
    }

    #[inline(always)]
    fn load(&self, text: &[u8]) -> Option<[u64; 3]> {
        let head = text.get(..self.len)?;
        let word = |at: usize| head.get(at..)?.first_chunk().map(|bytes| u64::from_le_bytes(*bytes));
        Some([word(0)?, word(self.words[1].at)?, word(self.words[2].at)?])
    }

    #[inline(always)]
    fn clock(&self, [first, middle, last]: [u64; 3]) -> Clock {
        let mut misfits = 0;
        let mut to_pairs = |text: u64, word: &Word| {
            // A top bit is set if a byte does not fit. A carry can only come from a byte that has set one already.
            let digits = text ^ word.expected;
            misfits |= digits.wrapping_add(word.headroom) | digits;
            // Each byte becomes the number that it makes with the next.
            (digits << 3).wrapping_add(digits << 1).wrapping_add(digits >> 8)
        };
        let (first, middle, last) =
            (to_pairs(first, &self.words[0]), to_pairs(middle, &self.words[1]), to_pairs(last, &self.words[2]));
        let two = |field: usize| {
            let Pair { word, shift, mask } = self.pairs[field];
            (select_unpredictable(word == 0, first, select_unpredictable(word == 1, middle, last)) >> (shift & 63)
                & mask
                & 0xff) as u32
        };
        let year = select_unpredictable(self.pairs[0].mask == 0, full_year(two(1)), two(0) * 100 + two(1));
        let (month, day, hour, minute, second) = (two(2), two(3), two(4), two(5), two(6));
        let is_time = (hour < 24) & (minute < 60) & (second < 60);
        Clock {
            is_valid: (misfits & (ONES * 0x80) == 0) & is_day_of_every_year(month, day) & is_time,
            day: day_number(year, month, day),
            second: hour * 3600 + minute * 60 + second,
        }
    }

    /// Reads what follows the head, and places the clock in its zone. It declines a text that is shorter than the head.
    #[inline(always)]
    fn finish(&self, clock: Date, text: &[u8], zone: Option<&Zone>) -> Option<Date> {
        match text.get(self.len..)? {
            [] if self.tail.may_be_empty() => place(clock, None, zone).ok(),
            rest => self.tail.read(clock, rest, zone),
        }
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
