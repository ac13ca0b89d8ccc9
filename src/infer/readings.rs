//! The ways in which a column could be read, and how many of its cells each one fits.

use crate::value::{Amount, AmountFormat, Cell, CellKind, Date, DateFormat, common_layouts};

/// A format that has fitted none of this many cells is not tried again.
const TRIAL_CELLS: u64 = 50;
/// Days from 1970 to 1900 and to 2200. Outside them, eight digits are an id and no date.
const LIKELY_DAYS: std::ops::Range<i32> = -25_567..84_006;

/// A date layout, or a pair of marks for amounts.
pub trait Format: Sized + 'static {
    type Value: Copy + PartialEq;

    /// Plainest first.
    fn common() -> &'static [Self];
    fn value_of(&self, cell: Cell) -> Option<Self::Value>;
    /// Whether every format gives the same answer for the cell.
    fn is_alike_for_all(cell: Cell) -> bool;
}

impl Format for DateFormat {
    type Value = Date;

    fn common() -> &'static [DateFormat] {
        common_layouts()
    }

    fn value_of(&self, cell: Cell) -> Option<Date> {
        self.read_fixed(cell).or_else(|| self.read(cell).ok()).filter(|date| LIKELY_DAYS.contains(&date.day))
    }

    fn is_alike_for_all(cell: Cell) -> bool {
        cell.kind == CellKind::Date || !cell.text.bytes().any(|byte| byte.is_ascii_digit())
    }
}

impl Format for AmountFormat {
    type Value = Amount;

    fn common() -> &'static [AmountFormat] {
        &AmountFormat::COMMON
    }

    fn value_of(&self, cell: Cell) -> Option<Amount> {
        self.read(cell).ok()
    }

    fn is_alike_for_all(cell: Cell) -> bool {
        cell.kind == CellKind::Number || cell.text.bytes().all(|byte| byte.is_ascii_digit())
    }
}

/// The cell's value in the first common format that fits it.
pub fn any_reading<F: Format>(cell: Cell) -> Option<F::Value> {
    let tried = if F::is_alike_for_all(cell) { 1 } else { usize::MAX };
    F::common().iter().take(tried).find_map(|format| format.value_of(cell))
}

/// The first cell to which two formats gave different values.
#[derive(Clone)]
pub struct Dispute {
    formats: (usize, usize),
    pub line: u64,
    pub text: String,
}

#[derive(Clone, Copy)]
struct Candidate {
    /// Its position in [`Format::common`].
    format: usize,
    fits: u64,
}

/// The formats still in the running for one column.
#[derive(Clone)]
pub struct Readings<F: Format> {
    candidates: Vec<Candidate>,
    /// Cells on which the candidates were tried one by one.
    tried: u64,
    fits_all: u64,
    disputes: Vec<Dispute>,
    /// The values of the cell in hand, kept for their allocation.
    values: Vec<(usize, F::Value)>,
}

impl<F: Format> Readings<F> {
    pub fn new() -> Readings<F> {
        Readings::of(0..F::common().len())
    }

    fn of(formats: impl Iterator<Item = usize>) -> Readings<F> {
        let candidates = formats.map(|format| Candidate { format, fits: 0 }).collect();
        Readings { candidates, tried: 0, fits_all: 0, disputes: Vec::new(), values: Vec::new() }
    }

    /// A fresh count for the formats that have done best; for none, if there were cells and none fitted.
    pub fn narrowed(&self, had_cells: bool) -> Readings<F> {
        Readings::of(self.leaders().filter(|_| self.fits() > 0 || !had_cells))
    }

    /// Counts a trimmed cell that is not empty, and returns its first reading.
    #[inline]
    pub fn add(&mut self, cell: Cell, line: u64) -> Option<F::Value> {
        let (first, formats) = (self.candidates.first()?.format, F::common());
        if F::is_alike_for_all(cell) {
            return formats[first].value_of(cell).inspect(|_| self.fits_all += 1);
        }
        self.values.clear();
        for candidate in &mut self.candidates {
            let Some(value) = formats[candidate.format].value_of(cell) else { continue };
            candidate.fits += 1;
            for (other, _) in self.values.iter().filter(|(_, other)| *other != value) {
                let formats = (*other, candidate.format);
                if self.disputes.iter().all(|dispute| dispute.formats != formats) {
                    self.disputes.push(Dispute { formats, line, text: cell.text.to_owned() });
                }
            }
            self.values.push((candidate.format, value));
        }
        self.tried += 1;
        if self.tried == TRIAL_CELLS && self.candidates.len() > AmountFormat::COMMON.len() {
            self.candidates.retain(|candidate| candidate.fits > 0);
        }
        self.values.first().map(|(_, value)| *value)
    }

    /// Whether a format that is still in the running fits the cell. Nothing is counted.
    #[inline]
    pub fn accepts(&self, cell: Cell) -> bool {
        self.candidates.iter().any(|candidate| F::common()[candidate.format].value_of(cell).is_some())
    }

    pub fn merge(&mut self, other: Readings<F>) {
        for theirs in other.candidates {
            match self.candidates.iter_mut().find(|own| own.format == theirs.format) {
                Some(own) => own.fits += theirs.fits,
                None => self.candidates.push(theirs),
            }
        }
        self.candidates.sort_by_key(|candidate| candidate.format);
        self.fits_all += other.fits_all;
        self.disputes.extend(other.disputes);
        self.disputes.sort_by_key(|dispute| dispute.line);
    }

    /// The cells that the best format fits.
    pub fn fits(&self) -> u64 {
        self.fits_all + self.candidates.iter().map(|candidate| candidate.fits).max().unwrap_or(0)
    }

    fn leaders(&self) -> impl Iterator<Item = usize> {
        let best = self.fits() - self.fits_all;
        self.candidates.iter().filter(move |candidate| candidate.fits == best).map(|candidate| candidate.format)
    }

    fn dispute_of(&self, formats: (usize, usize)) -> Option<&Dispute> {
        self.disputes.iter().find(|dispute| dispute.formats == formats)
    }

    /// The plainest of the formats that fit the most cells.
    pub fn best(&self) -> &'static F {
        &F::common()[self.leaders().next().unwrap_or(0)]
    }

    /// Formats that fit equally well but give different values, with a cell that shows it.
    pub fn rivals(&self) -> Option<(Vec<&'static F>, &Dispute)> {
        let mut rivals: Vec<usize> = Vec::new();
        for format in self.leaders() {
            if rivals.iter().all(|&rival| self.dispute_of((rival, format)).is_some()) {
                rivals.push(format);
            }
        }
        let dispute = self.dispute_of((*rivals.first()?, *rivals.get(1)?))?;
        Some((rivals.into_iter().map(|format| &F::common()[format]).collect(), dispute))
    }
}
