//! Tells a footer from a transaction that has lost its date.

use super::money::Money;
use super::readings::any_reading;
use super::survey::{Row, Survey};
use super::words::{self, is_among, mentions};
use crate::value::AmountFormat;

pub struct Footer {
    pub starts: String,
    /// Whether its first row claims to be the sum of the rows.
    pub is_total: bool,
}

/// The footer, if the rows after the last dated one are clearly that, and the first other row without a date.
pub fn find<'a>(survey: &'a Survey, money: Option<&Money>) -> (Option<Footer>, Option<&'a Row>) {
    let undated = &survey.counts.undated;
    let (within, after) = undated.split_at(undated.partition_point(|row| row.line < survey.counts.last_line));
    let is_amount = |row: &Row, column: usize| any_reading::<AmountFormat>(row.cell(column)).is_some();
    let has_amount = |row: &Row| money.into_iter().flat_map(Money::columns).any(|column| is_amount(row, column));
    let is_footer = |row: &Row| {
        let texts = row.cells().enumerate().filter(|(at, cell)| !cell.text.is_empty() && !is_amount(row, *at)).count();
        let is_labelled = mentions(label(row), words::TOTAL) || mentions(label(row), words::BALANCE);
        !has_amount(row) && texts <= 2 || is_labelled && texts <= 3
    };
    let stray = within.first().or_else(|| after.iter().find(|row| !is_footer(row)));
    let Some(first) = after.first().filter(|_| after.iter().all(is_footer)) else { return (None, stray) };

    // Numbers in a footer change from one download to the next.
    let starts: String = label(first).chars().take_while(|letter| !letter.is_ascii_digit()).take(24).collect();
    if starts.trim().is_empty() {
        return (None, stray.or(Some(first)));
    }
    // "Total debits" is not the sum of all rows.
    let is_total = has_amount(first)
        && !words::split(&starts).is_empty()
        && words::split(&starts).iter().all(|word| is_among(word, words::TOTAL));
    (Some(Footer { starts: starts.trim().to_owned(), is_total }), stray)
}

fn label(row: &Row) -> &str {
    row.cells().map(|cell| cell.text).find(|text| !text.is_empty()).unwrap_or("")
}
