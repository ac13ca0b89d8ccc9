//! Which conditions a cell meets, worked out only as far as some rule asks.

use super::Condition;
use crate::value::{AmountFormat, Cell, CellKind, Sign};

/// A set of conditions, one bit each.
pub(super) type Mask = u8;

pub(super) const fn bit(condition: Condition) -> Mask {
    1 << condition as u8
}

const EMPTY: Mask = bit(Condition::Empty);
const TEXT: Mask = bit(Condition::Text);
const INVALID_NUMBER: Mask = bit(Condition::InvalidNumber);
const POSITIVE: Mask = bit(Condition::Positive);
const NEGATIVE: Mask = bit(Condition::Negative);
const ZERO: Mask = bit(Condition::Zero);
const NON_FINITE: Mask = bit(Condition::NonFinite);
const EXCEL_ERROR: Mask = bit(Condition::ExcelError);
const NUMERIC: Mask = INVALID_NUMBER | POSITIVE | NEGATIVE | ZERO;

#[rustfmt::skip]
const EXCEL_ERRORS: [&str; 16] = [
    "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A", "#GETTING_DATA",
    "#SPILL!", "#CALC!", "#FIELD!", "#BLOCKED!", "#CONNECT!", "#BUSY!", "#UNKNOWN!", "#PYTHON!",
];

/// The conditions that a cell may meet, going by its first byte. This settles most cells of a text column.
static POSSIBLE: [Mask; 256] = {
    let mut possible = [Mask::MAX; 256];
    let mut byte = b'!';
    while byte <= b'~' {
        possible[byte as usize] = match byte {
            b'#' => TEXT | NUMERIC | EXCEL_ERROR,
            b'+' | b'-' | b'n' | b'N' | b'i' | b'I' => TEXT | NUMERIC | NON_FINITE,
            _ => TEXT | NUMERIC,
        };
        byte += 1;
    }
    possible
};

#[derive(Clone, Debug)]
pub(super) struct Classifier {
    pub amounts: AmountFormat,
    pub whitespace_is_empty: bool,
}

impl Classifier {
    /// Those of the `asked` conditions that the cell meets.
    #[inline]
    pub fn classify(&self, cell: Cell<'_>, asked: Mask) -> Mask {
        let Some(&first) = cell.text.as_bytes().first() else { return asked & EMPTY };
        let open = asked & POSSIBLE[usize::from(first)];
        if open == 0 { 0 } else { open & self.examine(cell, open) }
    }

    fn examine(&self, cell: Cell<'_>, asked: Mask) -> Mask {
        let trimmed = cell.trimmed();
        if trimmed.is_empty() {
            return if self.whitespace_is_empty { EMPTY } else { TEXT | INVALID_NUMBER };
        }
        let text = if matches!(cell.kind, CellKind::Number | CellKind::Boolean) { 0 } else { TEXT };
        if asked & NUMERIC != 0 {
            match self.amounts.sign_of(cell) {
                Some(Sign::Positive) => return text | POSITIVE,
                Some(Sign::Negative) => return text | NEGATIVE,
                Some(Sign::Zero) => return text | ZERO,
                None => {}
            }
        }
        let special = match trimmed.as_bytes()[0] {
            b'#' if EXCEL_ERRORS.iter().any(|error| error.eq_ignore_ascii_case(trimmed)) => EXCEL_ERROR,
            _ if is_non_finite(trimmed) => NON_FINITE,
            _ => 0,
        };
        text | INVALID_NUMBER | special
    }
}

fn is_non_finite(text: &str) -> bool {
    let word = text.strip_prefix(['+', '-', '\u{2212}']).unwrap_or(text);
    ["nan", "inf", "infinity", "∞"].iter().any(|known| known.eq_ignore_ascii_case(word))
}
