//! A workbook's cell as text and a kind: by its value, not as it is displayed.

use std::fmt::{self, Write};

use calamine::{DataRef, ExcelDateTime, XlsxFormulaMetadata};
use jiff::SignedDuration;
use jiff::civil::{DateTime, Time, date};

use crate::value::{Cell, CellKind};

const DAY_MILLISECONDS: i64 = 86_400_000;

/// The cell's text is borrowed from `value` or written to `buffer`. An empty string is null, as it looks.
pub(super) fn read<'a>(
    value: &'a DataRef,
    formula: Option<&XlsxFormulaMetadata>,
    is_1904: bool,
    buffer: &'a mut String,
) -> Cell<'a> {
    let text_or_null = |text: &'a str| if text.is_empty() { Cell::NULL } else { Cell::text(text) };
    buffer.clear();
    let kind = match value {
        DataRef::SharedString(text) => return text_or_null(text),
        DataRef::String(text) | DataRef::DurationIso(text) => return text_or_null(text),
        DataRef::Int(number) => put(buffer, CellKind::Number, number),
        DataRef::Float(number) => put_number(buffer, *number),
        DataRef::Bool(truth) => put(buffer, CellKind::Boolean, truth),
        DataRef::DateTime(serial) => put_serial(buffer, serial, is_1904),
        DataRef::DateTimeIso(text) => put_iso_date(buffer, text),
        DataRef::Error(error) => put(buffer, CellKind::Text, error),
        // A formula that was never calculated must not pass for a blank, which can mean zero.
        DataRef::Empty => match formula {
            None => CellKind::Null,
            Some(XlsxFormulaMetadata::Normal { formula } | XlsxFormulaMetadata::Shared { formula, .. }) => {
                put(buffer, CellKind::Text, format_args!("={formula}"))
            }
            Some(_) => put(buffer, CellKind::Text, "=(shared formula)"),
        },
    };
    Cell { text: buffer, kind }
}

fn put(buffer: &mut String, kind: CellKind, text: impl fmt::Display) -> CellKind {
    write!(buffer, "{text}").expect("a String takes any text");
    kind
}

/// Rust prints the shortest decimal that reads back as the same double, and never an exponent.
fn put_number(buffer: &mut String, number: f64) -> CellKind {
    // Adding zero turns -0 into 0.
    put(buffer, if number.is_finite() { CellKind::Number } else { CellKind::Text }, number + 0.0)
}

/// A count of days in a date or time format. One that is no date, time or duration stays a number.
fn put_serial(buffer: &mut String, serial: &ExcelDateTime, is_1904: bool) -> CellKind {
    const DAYS_MAX: f64 = 3_000_000.0;
    let days = serial.as_f64();
    if !(0.0..DAYS_MAX).contains(&days) {
        return put_number(buffer, days);
    }
    let milliseconds = (days * DAY_MILLISECONDS as f64).round() as i64;
    let epoch = match milliseconds / DAY_MILLISECONDS {
        _ if serial.is_duration() => return put_hours(buffer, milliseconds),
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
