//! Lines for people. Whatever text an input holds, no control character of it reaches the terminal.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::globals::ErrorFormat;

static HAS_JSON_ERRORS: AtomicBool = AtomicBool::new(false);

pub fn set_error_format(format: ErrorFormat) {
    HAS_JSON_ERRORS.store(format == ErrorFormat::Json, Relaxed);
}

pub fn has_json_errors() -> bool {
    HAS_JSON_ERRORS.load(Relaxed)
}

/// `text` on one line, with escapes for control characters and for those that reorder text.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_disruptive(letter) {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    shown
}

/// Escapes what a JSON writer leaves as it is, and a terminal would act on.
pub fn printable_json(json: String) -> String {
    let needs_escape = |letter: char| letter > '~' && is_disruptive(letter);
    if !json.contains(needs_escape) {
        return json;
    }
    json.chars().map(|it| if needs_escape(it) { format!("\\u{:04x}", u32::from(it)) } else { it.into() }).collect()
}

fn is_disruptive(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// [`printable`] for text of several lines. Each gets a line end.
pub fn printable_lines(text: impl Display) -> String {
    text.to_string().split('\n').map(|line| printable(line) + "\n").collect()
}

/// Writes one or more lines to standard error. A run does not fail because nobody reads them.
pub fn note(text: impl Display) {
    let _ = std::io::stderr().write_all(printable_lines(text).as_bytes());
}

/// One line, in green or yellow where colour is welcome.
pub fn note_verdict(is_good: bool, text: impl Display) {
    if !is_watched() || std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
        return note(text);
    }
    let colour = if is_good { 32 } else { 33 };
    let _ = writeln!(std::io::stderr(), "\x1b[1;{colour}m{}\x1b[0m", printable(&text.to_string()));
}

pub fn warn(text: impl Display) {
    note(format_args!("warning: {text}"));
}

/// Whether a person is likely to be watching standard error.
pub fn is_watched() -> bool {
    !has_json_errors() && std::io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// Rows as lines, each column as wide as its widest cell. Columns from `first_number` on are aligned to the right.
pub fn aligned(rows: &[Vec<String>], first_number: usize) -> String {
    let rows: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let width_of = |at| rows.iter().filter_map(|row| row.get(at)).map(|cell: &String| cell.chars().count()).max();
    let widths: Vec<usize> = (0..).map_while(width_of).collect();
    let padded = |(at, cell): (usize, &String)| {
        let gap = " ".repeat(widths[at] - cell.chars().count());
        if at < first_number { format!("{cell}{gap}  ") } else { format!("{gap}{cell}  ") }
    };
    rows.iter().map(|row| row.iter().enumerate().map(padded).collect::<String>().trim_end().to_owned() + "\n").collect()
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: impl Into<i128>) -> String {
    tieout::report::grouped(number.into(), 0)
}
