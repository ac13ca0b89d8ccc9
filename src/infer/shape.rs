//! Finds the delimiter and the header of a file whose columns nobody has named.
//!
//! The delimiter is the one under which most lines look like the same kind of row. The header is the line of words
//! that stands above those rows.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::readings::any_reading;
use crate::source::{FileSettings, Line, Unshaped};
use crate::value::{AmountFormat, Cell, DateFormat};

/// Room for a hundred lines of titles, and for more rows than that.
const LINES: usize = 250;
/// The cells of a line that are tried as dates and numbers, which is slow.
const CELLS_READ: usize = 100;

/// What a line looks like.
#[derive(Clone, Copy)]
struct Look {
    line: u64,
    width: usize,
    filled: usize,
    first_date: Option<usize>,
    values: usize,
}

impl Look {
    fn of(line: &Line) -> Look {
        let is_date = |cell: &String| any_reading::<DateFormat>(Cell::text(cell)).is_some();
        let is_value = |cell: &&String| any_reading::<AmountFormat>(Cell::text(cell)).is_some() || is_date(cell);
        Look {
            line: line.line,
            width: line.cells.len(),
            filled: line.cells.iter().filter(|cell| !cell.is_empty()).count(),
            first_date: line.cells.iter().take(CELLS_READ).position(is_date),
            values: line.cells.iter().take(CELLS_READ).filter(is_value).count(),
        }
    }

    /// What rows of one table have in common: where the date stands, or else their width.
    fn pattern(&self) -> Pattern {
        match self.first_date {
            Some(at) if self.values > 1 => Pattern::Dated(Reverse(at)),
            _ => Pattern::Plain(self.width),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pattern {
    Plain(usize),
    Dated(Reverse<usize>),
}

/// Sets `delimiter`, `skip_rows` and `has_header`. A file without a readable line is left for the reader to refuse.
pub fn find(file: &Unshaped, settings: &mut FileSettings) {
    let judge = |(delimiter, lines): (u8, Vec<Line>)| {
        let looks: Vec<Look> = lines.iter().map(Look::of).collect();
        let mut counts: BTreeMap<Pattern, usize> = BTreeMap::new();
        looks.iter().for_each(|look| *counts.entry(look.pattern()).or_default() += 1);
        // A row with a date and a number outweighs a few lines of titles or small print.
        let weight = |(pattern, count): (Pattern, usize)| match pattern {
            Pattern::Dated(_) => (count * 8, pattern),
            Pattern::Plain(width) => (if width > 1 { count } else { 0 }, pattern),
        };
        counts.into_iter().map(weight).max().map(|best| (best, delimiter, looks))
    };
    // If the first line cannot be read, that must be the error: a later line is no stand-in for the header.
    settings.skip_rows = Some(0);
    let judged = file.first_lines(LINES).into_iter().filter_map(judge);
    let Some(((_, pattern), delimiter, looks)) = judged.min_by_key(|(best, ..)| Reverse(*best)) else { return };
    let (first, has_header) = first_line(&looks, pattern);
    (settings.delimiter, settings.skip_rows) = (Some(delimiter), Some(first as usize - 1));
    settings.has_header = has_header;
}

/// The line at which the table starts, and whether that is a header.
fn first_line(looks: &[Look], pattern: Pattern) -> (u64, bool) {
    let is_row = |look: &Look| look.pattern() == pattern;
    let first_row = looks.iter().position(is_row).expect("the pattern is some line's");
    if let Pattern::Plain(_) = pattern {
        // Titles may be padded to the table's width, but they fill few cells.
        let mut rows = looks.iter().filter(|look| is_row(look));
        let first = rows.find(|look| look.filled * 2 > look.width).unwrap_or(&looks[first_row]);
        return (first.line, first.values * 2 < first.filled.min(CELLS_READ));
    }
    let last_row = looks.iter().rposition(is_row).unwrap_or(first_row);
    let may_be_header = |&at: &usize| {
        let look = &looks[at];
        // A heading may be a number, such as a year, but only above all rows can it be told from a row.
        let values_max = if at < first_row { (look.filled - 1) / 4 } else { 0 };
        look.first_date.is_none() && look.values <= values_max && look.filled * 2 > looks[last_row].filled
    };
    let rank = |&at: &usize| (Reverse(is_row(&looks[at + 1])), Reverse(looks[at].filled));
    match (0..last_row).filter(may_be_header).min_by_key(rank) {
        // A line or two of titles can look like rows. More than that are rows, and none may be lost.
        Some(at) if looks[..at].iter().filter(|look| is_row(look)).count() <= 2 => (looks[at].line, true),
        _ => {
            // A row whose date is missing is still a row, if it is as wide as the others.
            let is_like_rows = |look: &&Look| look.width == looks[first_row].width && look.values > 0;
            (looks.iter().find(is_like_rows).unwrap_or(&looks[first_row]).line, false)
        }
    }
}
