//! Which conditions a cell meets, worked out only as far as some rule asks.

use bumpalo::Bump;

use super::Condition;
use crate::value::{AmountFormat, Cell, CellKind, Sign};

/// A set of conditions, one bit each.
pub(super) type Mask = u8;

#[inline]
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

/// The last bytes of `nan`, `inf` and `infinity`, and any byte that may belong to `∞` or to white space.
static MAY_END_NON_FINITE: [bool; 256] = {
    let mut may_end = [true; 256];
    let mut byte = b'!';
    while byte <= b'~' {
        may_end[byte as usize] = matches!(byte.to_ascii_lowercase(), b'n' | b'f' | b'y');
        byte += 1;
    }
    may_end
};

#[derive(Clone, Debug)]
pub(super) struct Classifier {
    pub amounts: AmountFormat,
    pub whitespace_is_empty: bool,
}

impl Classifier {
    /// Those of the `asked` conditions that the cell meets.
    #[inline(always)]
    pub fn classify(&self, cell: Cell<'_>, asked: Mask) -> Mask {
        let Some(&first) = cell.text.as_bytes().first() else { return asked & EMPTY };
        let open = asked & POSSIBLE[usize::from(first)];
        if open & !NON_FINITE == 0 {
            // Many names start with an I or an N, and whether this one does is hard to predict. Its end is not.
            let last = cell.text.as_bytes()[cell.text.len() - 1];
            if !((open != 0) & MAY_END_NON_FINITE[usize::from(last)]) {
                return 0;
            }
        } else if open & NUMERIC != 0
            && let Some(amount) = self.amounts.read_bare(cell)
        {
            return open & (text_bit(cell) | sign_bit(amount.sign()));
        }
        open & self.examine(cell, open)
    }

    fn examine(&self, cell: Cell<'_>, asked: Mask) -> Mask {
        let trimmed = cell.trimmed();
        if trimmed.is_empty() {
            return if self.whitespace_is_empty { EMPTY } else { TEXT | INVALID_NUMBER };
        }
        if asked & NUMERIC != 0
            && let Some(sign) = self.amounts.sign_of(cell)
        {
            return text_bit(cell) | sign_bit(sign);
        }
        let special = match trimmed.as_bytes()[0] {
            b'#' if EXCEL_ERRORS.iter().any(|error| error.eq_ignore_ascii_case(trimmed)) => EXCEL_ERROR,
            _ if is_non_finite(trimmed) => NON_FINITE,
            _ => 0,
        };
        text_bit(cell) | INVALID_NUMBER | special
    }

    /// The cell with the sign forced, and the conditions that it then meets. `None` if it is no number.
    #[inline(always)]
    pub fn force_sign<'a>(&self, cell: Cell<'a>, sign: Sign, scratch: &'a Bump) -> Option<(Cell<'a>, Mask)> {
        if sign == Sign::Positive
            && let Some(amount) = self.amounts.read_bare(cell)
        {
            let text = &cell.text[usize::from(amount.has_sign())..];
            return Some((Cell { text, kind: cell.kind }, if amount.sign() == Sign::Zero { ZERO } else { POSITIVE }));
        }
        let signed = self.amounts.with_sign(cell, sign, scratch)?;
        Some((signed, self.amounts.sign_of(signed).map_or(INVALID_NUMBER, sign_bit)))
    }
}

#[inline(always)]
fn text_bit(cell: Cell<'_>) -> Mask {
    if matches!(cell.kind, CellKind::Number | CellKind::Boolean) { 0 } else { TEXT }
}

#[inline(always)]
fn sign_bit(sign: Sign) -> Mask {
    [NEGATIVE, ZERO, POSITIVE][(sign as i8 + 1) as usize]
}

fn is_non_finite(text: &str) -> bool {
    let word = text.strip_prefix(['+', '-', '\u{2212}']).unwrap_or(text);
    ["nan", "inf", "infinity", "∞"].iter().any(|known| known.eq_ignore_ascii_case(word))
}
