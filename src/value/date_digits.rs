//! The short cut for dates whose digits stand in fixed places, such as `04.03.2025` and `2025-03-04T12:34:00+01:00`.
//!
//! The text is held against a template eight bytes at a time, and the numbers are then picked from known places. It
//! keeps nothing from row to row, so the order of the dates does not matter, and it has no branch, so a column can be
//! read in vector lanes.

use super::calendar::{are_days_of_every_year, day_numbers, full_years};
use super::date::Date;
use super::date_layout::{Field, Item};
use super::date_scan::{place, split_fraction, split_offset};
use super::{BATCH_ROWS, CellKind, Cells, Zone};
use crate::simd::{self, LaneKind, Lanes, OneLane, VectorTask, Vectors};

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

/// Where two digits stand.
#[derive(Clone, Copy, Debug)]
struct Pair {
    word: usize,
    shift: u64,
}

/// A layout that is all fixed places, apart from a fraction and an offset at its end.
#[derive(Clone, Copy, Debug)]
pub(super) struct FixedHead {
    len: usize,
    /// They overlap where the head is shorter than all three, and so that no pair is cut in two.
    words: [Word; 3],
    /// The century, year, month, day, hour, minute and second.
    pairs: [Option<Pair>; 7],
    tail: Tail,
}

/// The second of a head that is not valid.
const DECLINED: u32 = u32::MAX;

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
            Pair { word, shift: 8 * (at - starts[word]) as u64 }
        };
        Some(FixedHead {
            len,
            words: starts.map(|at| Word { at, expected: load(&expected, at), headroom: load(&headroom, at) }),
            pairs: std::array::from_fn(|field| places[field].map(pair)),
            tail,
        })
    }

    /// Declines whatever is unusual or wrong.
    #[inline(always)]
    pub fn read(&self, text: &[u8], zone: Option<&Zone>) -> Option<Date> {
        let clock = self.clock(self.load(text)?.map(|word| OneLane.splat(word)));
        self.finish(unpack(clock.get()), text, zone)
    }

    /// As [`FixedHead::read`] for each cell. It returns the positions of those that it declines.
    #[inline(always)]
    pub fn read_column(&self, cells: Cells, zone: Option<&Zone>, dates: &mut [Date]) -> Vec<usize> {
        let dates = &mut dates[..cells.len()];
        let are_all_whole = simd::run_fastest(Column { head: self, cells, dates });
        let mut declined = Vec::new();
        if are_all_whole && zone.is_none() && self.tail.may_be_empty() {
            return declined;
        }
        for (at, date) in dates.iter_mut().enumerate() {
            match self.finish(*date, cells.text(at).as_bytes(), zone) {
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

    /// The day in the low half, and the second or [`DECLINED`] in the high one.
    #[inline(always)]
    fn clock<K: LaneKind>(&self, mut words: [Lanes<K>; 3]) -> Lanes<K> {
        let zero = words[0].same(0);
        let mut misfits = zero;
        for (digits, word) in words.iter_mut().zip(&self.words) {
            // A top bit is set if a byte does not fit. A carry can only come from a byte that has set one already.
            *digits = *digits ^ word.expected;
            misfits = misfits | (*digits + word.headroom) | *digits;
        }
        let [century, year, month, day, hour, minute, second] = self.pairs;
        let year = match century {
            Some(_) => two(century, &words) * 100 + two(year, &words),
            None => full_years(two(year, &words)),
        };
        let (month, day, mut seconds) = (two(month, &words), two(day, &words), zero);
        let mut is_valid = (misfits & (ONES * 0x80)).equals(0) & are_days_of_every_year(month, day);
        if hour.is_some() {
            let (hour, minute, second) = (two(hour, &words), two(minute, &words), two(second, &words));
            is_valid = is_valid & hour.is_less(24) & minute.is_less(60) & second.is_less(60);
            seconds = hour * 3600 + minute * 60 + second;
        }
        (seconds | !is_valid) << 32 | day_numbers(year, month, day) & 0xffff_ffff
    }

    /// Reads what follows the head, and places the clock in its zone. It declines a text that is shorter than the head.
    #[inline(always)]
    fn finish(&self, clock: Date, text: &[u8], zone: Option<&Zone>) -> Option<Date> {
        match text.get(self.len..).filter(|_| clock.second != DECLINED)? {
            [] if self.tail.may_be_empty() => place(clock, None, zone).ok(),
            rest => self.tail.read(clock, rest, zone),
        }
    }
}

/// The number that a pair of digits makes, or zero if the layout lacks it.
#[inline(always)]
fn two<K: LaneKind>(pair: Option<Pair>, digits: &[Lanes<K>; 3]) -> Lanes<K> {
    match pair {
        Some(Pair { word, shift }) => ((digits[word] >> (shift & 63)) * (10 << 8 | 1)) >> 8 & 0xff,
        None => digits[0].same(0),
    }
}

#[inline(always)]
fn unpack(clock: u64) -> Date {
    Date { second: (clock >> 32) as u32, ..Date::from_day(clock as i32) }
}

/// Sets each of `dates` to what its head says. Returns whether all are valid, and have nothing after the head.
struct Column<'a> {
    head: &'a FixedHead,
    cells: Cells<'a>,
    dates: &'a mut [Date],
}

impl VectorTask for Column<'_> {
    type Output = bool;

    #[inline(always)]
    fn run(self, vectors: impl Vectors) -> bool {
        let (head, cells, lanes) = (*self.head, self.cells, vectors.lanes());
        let words_at = |word: usize| cells.words_at(|start, _| start + head.words[word].at as u32);
        let (mut firsts, middles, further) = (cells.first_words(), words_at(1), head.words[2].at != head.words[1].at);
        let lasts = if further { &words_at(2) } else { &middles };
        // A zero byte fits no layout.
        cells.positions_of(CellKind::Date).for_each(|at| firsts[at] = 0);
        let clocks: &mut [u64; BATCH_ROWS] = &mut firsts;
        for at in lanes.steps(cells.len()) {
            head.clock([lanes.load(clocks, at), lanes.load(&middles, at), lanes.load(lasts, at)]).store(clocks, at);
        }
        let clocks = &clocks[..cells.len()];
        self.dates.iter_mut().zip(clocks).for_each(|(date, &clock)| *date = unpack(clock));
        simd::all(clocks, |&clock| clock as i64 >= 0) & simd::all(cells.lengths(), |len| len == head.len as u32)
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
