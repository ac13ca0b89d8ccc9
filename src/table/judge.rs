//! Finds the cells in which two packed rows differ.

use bumpalo::Bump;

use super::layout::Shared;
use super::packed::{self, Cells, FAILED, OWN_MARKS};
use crate::short;
use crate::value::{AmountFormat, Cell};

/// One worker's comparisons, in the order of a body's cells.
pub struct Judge {
    columns: Vec<Shared>,
    scratch: Bump,
}

impl Judge {
    pub fn new(columns: &[Shared]) -> Judge {
        Judge { columns: columns.to_vec(), scratch: Bump::new() }
    }

    /// Hands over the place and the two cells of each difference. Only cells whose bytes differ are cleaned.
    #[inline(always)]
    pub fn differences<'a>(&mut self, left: &'a [u8], right: &'a [u8], mut each: impl FnMut(usize, [&'a [u8]; 2])) {
        let (mut left, mut right, mut place) = (Cells(left), Cells(right), 0);
        while !short::equal(left.0, right.0) {
            place += packed::skip_equal(&mut left, &mut right);
            let Some(column) = self.columns.get_mut(place) else { return };
            let (left, right) = left.next().zip(right.next()).expect("a body holds every compared cell");
            if !column.comparison.plainly_agree(left, right) && !column.agree(left, right, &mut self.scratch) {
                each(place, [left, right]);
            }
            place += 1;
        }
    }

    pub fn agree(&mut self, left: &[u8], right: &[u8]) -> bool {
        let mut agree = true;
        self.differences(left, right, |_, _| agree = false);
        agree
    }

    /// Whether rows can agree though their cleaned cells are not equal.
    pub fn is_loose(&self) -> bool {
        self.columns.iter().any(|column| column.comparison.unfit_for_key().is_some())
    }

    /// Appends a body's compared cells, cleaned. Rows of opposite sides for which these are equal agree.
    pub fn push_cleaned(&mut self, side: usize, body: &[u8], out: &mut Vec<u8>) {
        self.push_cleaned_where(side, body, out, |_| true);
    }

    /// The same for the columns that are not loose. Rows of opposite sides for which these differ do not agree.
    pub fn push_strict(&mut self, side: usize, body: &[u8], out: &mut Vec<u8>) {
        self.push_cleaned_where(side, body, out, |column| column.comparison.unfit_for_key().is_none());
    }

    fn push_cleaned_where(&mut self, side: usize, body: &[u8], out: &mut Vec<u8>, keep: impl Fn(&Shared) -> bool) {
        self.scratch.reset();
        for (column, cell) in self.columns.iter_mut().zip(Cells(body)).filter(|(column, _)| keep(column)) {
            match column.clean(side, cell, &self.scratch) {
                Some(cleaned) => packed::push_cell(out, cleaned.text),
                None => out.push(FAILED[side]),
            }
        }
    }
}

impl Shared {
    #[inline(never)]
    fn agree(&mut self, left: &[u8], right: &[u8], scratch: &mut Bump) -> bool {
        scratch.reset();
        let cleaned = self.clean(0, left, scratch).zip(self.clean(1, right, scratch));
        cleaned.is_some_and(|(left, right)| self.comparison.agree(left, right))
    }

    /// `None` for a cell whose pipeline failed, which agrees with nothing.
    #[inline(always)]
    fn clean<'a>(&mut self, side: usize, cell: &'a [u8], scratch: &'a Bump) -> Option<Cell<'a>> {
        let mark = cell.first().copied();
        if mark == Some(FAILED[side]) {
            return None;
        }
        let cleaned = self.comparison.clean(Cell::text(packed::text(cell)), scratch);
        let marks = self.own_marks[side].filter(|_| mark == Some(OWN_MARKS[side]));
        Some(marks.map_or(cleaned, |marks| plain_number(cleaned, marks, scratch)))
    }
}

/// `1.234,50` as `1234.50`. Anything but digits, a sign and well-placed marks stays as it is.
pub fn plain_number<'a>(cell: Cell<'a>, marks: AmountFormat, scratch: &'a Bump) -> Cell<'a> {
    let digits = cell.trimmed().strip_prefix(['-', '+']).unwrap_or(cell.trimmed());
    let is_mark = |c: char| c.is_whitespace() || matches!(c, '.' | ',' | '\'' | '’');
    if !digits.chars().all(|c| c.is_ascii_digit() || is_mark(c)) || marks.number(cell).is_none() {
        return cell;
    }
    let plain = scratch.alloc_slice_fill_copy(cell.text.len(), 0);
    let kept = cell
        .text
        .chars()
        .filter_map(|c| if c == marks.decimal() { Some(b'.') } else { (!is_mark(c)).then_some(c as u8) });
    let len = plain.iter_mut().zip(kept).map(|(slot, byte)| *slot = byte).count();
    Cell::text(packed::text(&plain[..len]))
}
