//! The many ways in which a source writes the same transactions.

use arbitrary::{Result, Unstructured};
use jiff::tz::{TimeZone, offset};

use crate::csv::{Dice, Shape};
use crate::models::books::Row;

const HEADER: [&str; 7] = ["date", "amount", "other", "currency", "ref", "name", "note"];
const NOTES: [&str; 6] = ["", "5\" nail", "a,b;c|d", "two\r\nlines\n", "\"é\"", "2025-01-01,1.00,,EUR,A,x,\n"];

/// Where an amount's direction is written.
#[derive(Clone, Copy)]
enum Direction {
    Signed,
    Inverted,
    /// Debits stand in `other`.
    TwoColumns,
    /// `other` holds D or C.
    SignColumn,
}

pub struct Spelling {
    shape: Shape,
    layout: &'static str,
    marks: (&'static str, &'static str),
    direction: Direction,
    has_currency_column: bool,
    signs: Dice,
    padding: Dice,
    notes: Dice,
}

impl Spelling {
    pub fn any(input: &mut Unstructured) -> Result<Spelling> {
        use Direction::*;
        Ok(Spelling {
            shape: Shape::any(input)?,
            layout: input.choose(&[
                "%Y-%m-%d",
                "%d.%m.%y",
                "%-m/%-d/%Y",
                "%d %b %Y",
                "%Y%m%d",
                "%Y-%m-%dT%H:%M:%S%z",
            ])?,
            marks: *input.choose(&[(".", ""), (".", ","), (",", "."), (",", " "), (".", "'")])?,
            direction: *input.choose(&[Signed, Inverted, TwoColumns, SignColumn])?,
            has_currency_column: !input.arbitrary()?,
            signs: input.arbitrary()?,
            padding: input.arbitrary()?,
            notes: input.arbitrary()?,
        })
    }

    /// The file, and the keys of its parser.
    pub fn write(&self, rows: &[Row]) -> (Vec<u8>, String) {
        let cells: Vec<_> = rows.iter().enumerate().map(|(at, row)| self.cells(at, row)).collect();
        let amount = match self.direction {
            Direction::Signed => "amount_col: amount",
            Direction::Inverted => "amount_col: amount, invert_sign: true",
            Direction::TwoColumns => "credit_col: amount, debit_col: other",
            Direction::SignColumn => "amount_col: amount, sign_col: other, sign_values: {negative: [D], positive: [C]}",
        };
        let currency = if self.has_currency_column { ", currency_col: currency" } else { "" };
        let zone = if self.layout.ends_with("%z") { ", tz: Asia/Tokyo" } else { "" };
        let (layout, (decimal, thousands)) = (self.layout, self.marks);
        let keys = format!("date_layout: '{layout}'{zone}, decimal: '{decimal}', thousands: \"{thousands}\", {amount}");
        (self.shape.write(&HEADER, &cells), keys + currency)
    }

    fn cells(&self, at: usize, row: &Row) -> [String; 7] {
        // A time in Tokyo, which is written as the clocks show it on the other side of the date line.
        let moment = row
            .date()
            .at(self.notes.roll(at, 24) as i8, 30, 0, 0)
            .to_zoned_datetime(TimeZone::fixed(offset(9)))
            .unwrap();
        let shown = TimeZone::fixed(offset(if self.layout.ends_with("%z") { -8 } else { 9 }));
        let date = moment.with_time_zone(shown).strftime(self.layout).to_string();

        let money = |minor| self.money(at, minor, row.currency);
        let (amount, other) = match self.direction {
            Direction::Signed => (money(row.amount), String::new()),
            Direction::Inverted => (money(-row.amount), String::new()),
            Direction::TwoColumns if row.amount < 0 => (String::new(), money(-row.amount)),
            Direction::TwoColumns => (money(row.amount), String::new()),
            Direction::SignColumn if row.amount < 0 => (money(row.amount), "d".to_owned()),
            Direction::SignColumn => (money(row.amount), "C".to_owned()),
        };
        let currency = if self.signs.roll(at, 3) == 1 { row.currency.to_lowercase() } else { row.currency.to_owned() };
        let note = NOTES[self.notes.roll(at, NOTES.len())].to_owned();
        let mut cells = [date, amount, other, currency, row.reference.clone(), row.name.clone(), note];
        for (column, cell) in cells[..6].iter_mut().enumerate() {
            match self.padding.roll(at * 8 + column, 8) {
                1 => *cell = format!("  {cell} "),
                2 => cell.push('\u{a0}'),
                3 => *cell = format!("=\"{cell}\""),
                _ => {}
            }
        }
        cells
    }

    fn money(&self, at: usize, minor: i64, currency: &str) -> String {
        let decimals = match currency {
            "JPY" => 0,
            "BHD" => 3,
            _ => 2,
        };
        let mut size = format!("{:01$}", minor.unsigned_abs(), decimals + 1);
        let whole_len = size.len() - decimals;
        size.insert_str(whole_len, if decimals > 0 { self.marks.0 } else { "" });
        (3..whole_len).step_by(3).for_each(|digits| size.insert_str(whole_len - digits, self.marks.1));

        let frames = match minor < 0 {
            true => ["-#", "(#)", "#-", "# DR", "−$#", "-#"],
            false => ["#", "+#", "# €", "#CR", "$ #", "#"],
        };
        let frame = self.signs.roll(at, frames.len());
        let code = if self.has_currency_column && frame != 5 { "" } else { currency };
        format!("{} {code}", frames[frame].replace('#', &size)).trim_end().to_owned()
    }
}
