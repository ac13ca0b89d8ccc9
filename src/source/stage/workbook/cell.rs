//! A workbook's cell as text and a kind: by its value, not as it is displayed.

use std::fmt::{self, Write};

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time, date};

use super::damaged;
use super::strings::SharedStrings;
use super::styles::Shows;
use crate::Result;
use crate::error::quoted;
use crate::value::{Cell, CellKind};

const DAY_MILLISECONDS: i64 = 86_400_000;
/// Excel keeps this many digits of a number.
const DIGITS_MAX: usize = 15;

/// What a cell's stored text is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Stored {
    /// A number, or text if it is none.
    #[default]
    Untyped,
    Number,
    SharedString,
    Text,
    Boolean,
    IsoDate,
}

impl Stored {
    /// From the attribute `t`.
    #[inline(always)]
    pub(super) fn named(name: &[u8]) -> Option<Stored> {
        Some(match name {
            b"s" => Stored::SharedString,
            b"n" => Stored::Number,
            b"inlineStr" | b"is" | b"str" | b"e" => Stored::Text,
            b"b" => Stored::Boolean,
            b"d" => Stored::IsoDate,
            _ => return None,
        })
    }
}

/// What the workbook says about all of its cells.
pub(super) struct Cells {
    pub strings: SharedStrings,
    /// By style.
    pub shows: Vec<Shows>,
    pub is_1904: bool,
}

impl Cells {
    /// The cell's text is borrowed or written to `buffer`. An empty string is null, as it looks.
    #[inline(always)]
    pub(super) fn read<'a>(
        &'a self,
        text: &'a str,
        stored: Stored,
        style: usize,
        buffer: &'a mut String,
    ) -> Result<Cell<'a>> {
        let invalid = || damaged(format_args!("a cell holds {}, which does not fit its type", quoted(text)));
        let text_or_null = |text: &'a str| Ok(if text.is_empty() { Cell::NULL } else { Cell::text(text) });
        let (value, shows) = (text.trim_ascii(), self.shows.get(style).copied().unwrap_or(Shows::Number));
        buffer.clear();
        let kind = match stored {
            Stored::Text => return text_or_null(text),
            _ if value.is_empty() => CellKind::Null,
            Stored::SharedString => {
                return text_or_null(value.parse().ok().and_then(|at| self.strings.get(at)).ok_or_else(invalid)?);
            }
            Stored::Boolean => match value {
                "1" | "true" => put(buffer, CellKind::Boolean, true),
                "0" | "false" => put(buffer, CellKind::Boolean, false),
                _ => return Err(invalid()),
            },
            Stored::IsoDate => put_iso_date(buffer, value),
            _ if shows == Shows::Number && is_shortest(value) => {
                return Ok(Cell { text: value, kind: CellKind::Number });
            }
            _ => match value.parse() {
                Ok(number) if shows == Shows::Number => put_number(buffer, number),
                Ok(days) => put_serial(buffer, days, shows, self.is_1904),
                Err(_) if stored == Stored::Untyped => return text_or_null(text),
                Err(_) => return Err(invalid()),
            },
        };
        Ok(Cell { text: buffer, kind })
    }
}

/// Whether [`put_number`] would write this very text. A double holds any decimal of so few digits.
#[inline(always)]
fn is_shortest(text: &str) -> bool {
    let unsigned = text.strip_prefix('-').unwrap_or(text).as_bytes();
    let whole_digits = unsigned.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_fraction_short = match &unsigned[whole_digits..] {
        [] => text != "-0",
        [b'.', digits @ .., b'1'..=b'9'] => digits.iter().all(u8::is_ascii_digit),
        _ => false,
    };
    is_fraction_short && unsigned.len() <= DIGITS_MAX && (whole_digits == 1 || whole_digits > 1 && unsigned[0] != b'0')
}

fn put(buffer: &mut String, kind: CellKind, text: impl fmt::Display) -> CellKind {
    write!(buffer, "{text}").expect("a String takes any text");
    kind
}

/// Rust prints the shortest decimal that reads back as the same double.
fn put_number(buffer: &mut String, number: f64) -> CellKind {
    // Its last digits may be gone. In scientific notation it is still a number, but is refused as an id.
    if number.is_finite() && number.abs() >= 10_u64.pow(DIGITS_MAX as u32) as f64 {
        return put(buffer, CellKind::Number, format!("{number:E}").replace('E', "E+"));
    }
    // Adding zero turns -0 into 0.
    put(buffer, if number.is_finite() { CellKind::Number } else { CellKind::Text }, number + 0.0)
}

/// A count of days in a date or time format. One that is no date, time or duration stays a number.
fn put_serial(buffer: &mut String, days: f64, shows: Shows, is_1904: bool) -> CellKind {
    const DAYS_MAX: f64 = 3_000_000.0;
    if !(0.0..DAYS_MAX).contains(&days) {
        return put_number(buffer, days);
    }
    let milliseconds = (days * DAY_MILLISECONDS as f64).round() as i64;
    let epoch = match milliseconds / DAY_MILLISECONDS {
        _ if shows == Shows::Duration => return put_hours(buffer, milliseconds),
        0 => return put_hours(buffer, milliseconds),
        _ if is_1904 => date(1904, 1, 1),
        // Excel counts a 29 February 1900 that never was.
        ..60 => date(1899, 12, 31),
        60 => return put_number(buffer, days),
        _ => date(1899, 12, 30),
    };
    match DateTime::from(epoch).checked_add(SignedDuration::from_millis(milliseconds)) {
        Ok(moment) => put_date(buffer, moment),
        Err(_) => put_number(buffer, days),
    }
}

fn put_hours(buffer: &mut String, milliseconds: i64) -> CellKind {
    let seconds = milliseconds / 1000;
    put(buffer, CellKind::Text, format_args!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60));
    match milliseconds % 1000 {
        0 => CellKind::Text,
        fraction => put(buffer, CellKind::Text, format_args!(".{fraction:03}")),
    }
}

/// Strict workbooks store dates as text. One with an offset stays text, for a date cell could not keep the offset.
fn put_iso_date(buffer: &mut String, text: &str) -> CellKind {
    let has_offset = text.get("2026-03-02".len()..).is_some_and(|time| time.contains(['+', '-']));
    let moment = text.trim_end_matches('Z').parse::<DateTime>();
    match moment.and_then(|moment| moment.round(jiff::Unit::Millisecond)) {
        Ok(moment) if !has_offset => put_date(buffer, moment),
        _ => put(buffer, CellKind::Text, text),
    }
}

fn put_date(buffer: &mut String, moment: DateTime) -> CellKind {
    if moment.time() == Time::midnight() {
        put(buffer, CellKind::Date, moment.date())
    } else {
        put(buffer, CellKind::Date, moment)
    }
}
