//! What the cells of one column look like, counted in constant memory.

use super::readings::Readings;
use crate::value::{AmountFormat, Cell, DateFormat, Sign};

/// A column with more values than this, or longer ones, is no list of currencies, signs or states.
const CODES_MAX: usize = 200;
const CODE_BYTES_MAX: usize = 12;

#[derive(Clone)]
pub struct Tally {
    pub filled: u64,
    pub dates: Readings<DateFormat>,
    pub amounts: Readings<AmountFormat>,
    pub negative: u64,
    pub positive: u64,
    /// Amounts that are digits alone, but for a sign.
    pub integers: u64,
    pub booleans: u64,
    /// Every value, sorted, while they are few and short.
    pub codes: Option<Vec<String>>,
}

impl Tally {
    pub fn new() -> Tally {
        Tally::of(Readings::new(), Readings::new(), Some(Vec::new()))
    }

    fn of(dates: Readings<DateFormat>, amounts: Readings<AmountFormat>, codes: Option<Vec<String>>) -> Tally {
        Tally { filled: 0, dates, amounts, negative: 0, positive: 0, integers: 0, booleans: 0, codes }
    }

    /// A fresh tally that tries only what this one has left possible.
    pub fn narrowed(&self) -> Tally {
        let had_cells = self.filled > 0;
        let codes = self.codes.as_ref().map(|_| Vec::new());
        Tally::of(self.dates.narrowed(had_cells), self.amounts.narrowed(had_cells), codes)
    }

    /// Counts a trimmed cell.
    #[inline]
    pub fn add(&mut self, cell: Cell, line: u64) {
        if cell.text.is_empty() {
            return;
        }
        self.filled += 1;
        self.dates.add(cell, line);
        if let Some(amount) = self.amounts.add(cell, line) {
            self.negative += u64::from(amount.sign() == Sign::Negative);
            self.positive += u64::from(amount.sign() == Sign::Positive);
            let digits = cell.text.strip_prefix(['-', '+']).unwrap_or(cell.text);
            self.integers += u64::from(digits.bytes().all(|byte| byte.is_ascii_digit()));
        }
        self.booleans +=
            u64::from(["true", "false", "yes", "no"].iter().any(|word| cell.text.eq_ignore_ascii_case(word)));
        self.add_code(cell.text);
    }

    fn add_code(&mut self, text: &str) {
        let Some(codes) = &mut self.codes else { return };
        let Err(at) = codes.binary_search_by(|code| code.as_str().cmp(text)) else { return };
        if codes.len() == CODES_MAX || text.len() > CODE_BYTES_MAX {
            self.codes = None;
        } else {
            codes.insert(at, text.to_owned());
        }
    }

    pub fn merge(&mut self, other: Tally) {
        self.filled += other.filled;
        self.dates.merge(other.dates);
        self.amounts.merge(other.amounts);
        self.negative += other.negative;
        self.positive += other.positive;
        self.integers += other.integers;
        self.booleans += other.booleans;
        match other.codes {
            Some(codes) => codes.iter().for_each(|code| self.add_code(code)),
            None => self.codes = None,
        }
    }

    /// Half is enough: the cells that do not fit are then reported as bad, which says more than "no date column".
    pub fn holds_dates(&self) -> bool {
        self.filled > 0 && self.dates.fits() * 2 >= self.filled
    }

    pub fn holds_amounts(&self) -> bool {
        self.filled > 0 && self.amounts.fits() * 2 >= self.filled
    }

    /// Whether some amounts have decimals, symbols or a minus, as ids do not.
    pub fn looks_like_money(&self) -> bool {
        self.holds_amounts() && (self.integers < self.amounts.fits() || self.negative > 0)
    }
}
