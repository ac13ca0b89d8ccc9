//! The many files that hold one table.

use arbitrary::{Arbitrary, Result, Unstructured};

/// Chooses, from one byte, what happens to each row or cell. It takes none of the fuzzer's input as it goes, so a
/// change of shape leaves the rows as they are.
#[derive(Clone, Copy)]
pub struct Dice(u8);

impl Arbitrary<'_> for Dice {
    fn arbitrary(input: &mut Unstructured) -> Result<Dice> {
        input.arbitrary().map(Dice)
    }
}

impl Dice {
    /// Always 0 for the byte 0, which makes the plainest file.
    pub fn roll(self, place: usize, sides: usize) -> usize {
        let mixed = (place as u64 + 1).pow(2).wrapping_mul(u64::from(self.0)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> 40) as usize % sides
    }
}

pub struct Shape {
    delimiter: &'static str,
    line_end: &'static str,
    start: &'static str,
    has_last_line_end: bool,
    first_column: usize,
    quotes_all: bool,
    quotes: Dice,
    gaps: Dice,
}

impl Shape {
    pub fn any(input: &mut Unstructured) -> Result<Shape> {
        Ok(Shape {
            delimiter: input.choose(&[",", ";", "\t", "|"])?,
            line_end: input.choose(&["\n", "\r\n", "\r"])?,
            start: input.choose(&["", "\u{feff}", "Statement \"7\"\n\n"])?,
            has_last_line_end: !input.arbitrary()?,
            first_column: input.choose_index(8)?,
            quotes_all: input.arbitrary()?,
            quotes: input.arbitrary()?,
            gaps: input.arbitrary()?,
        })
    }

    pub fn write(&self, header: &[&str], rows: &[impl AsRef<[String]>]) -> Vec<u8> {
        let header = self.line(0, header);
        let mut lines = vec![header.clone()];
        for (number, row) in (1..).zip(rows) {
            match self.gaps.roll(number, 12) {
                1 => lines.push(String::new()),
                2 => lines.push(self.delimiter.repeat(row.as_ref().len() - 1)),
                3 => lines.push(header.clone()),
                _ => {}
            }
            lines.push(self.line(number, row.as_ref()));
        }
        let end = if self.has_last_line_end { self.line_end } else { "" };
        format!("{}{}{end}", self.start, lines.join(self.line_end)).into_bytes()
    }

    fn line(&self, number: usize, cells: &[impl AsRef<str>]) -> String {
        let cell = |at: usize| {
            let text = cells[(at + self.first_column) % cells.len()].as_ref();
            let needs_quotes = text.contains(self.delimiter) || text.contains(['\r', '\n']) || text.starts_with('"');
            match needs_quotes || self.quotes_all || self.quotes.roll(number * 8 + at, 4) == 1 {
                true => format!("\"{}\"", text.replace('"', "\"\"")),
                false => text.to_owned(),
            }
        };
        Vec::from_iter((0..cells.len()).map(cell)).join(self.delimiter)
    }
}
