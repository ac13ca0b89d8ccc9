//! The steps of a pipeline, and what each does to a value.

use ahash::AHashMap;
use bumpalo::Bump;

use crate::rules::cleanup::{self, Cleanup};
use crate::rules::number::{self, Number, Operator, rewritten};
use crate::rules::scalar::Scalar;
use crate::short::{self, Append};
use crate::value::{AmountFormat, Cell, CellKind, Currency, DatePattern};

#[derive(Clone, Debug)]
pub(super) enum Step {
    Concat(Vec<Argument>),
    Coalesce(Vec<Argument>),
    Map(AHashMap<String, Literal>),
    Substr {
        start: i32,
        length: Option<i32>,
    },
    Upper,
    Lower,
    Trim,
    /// Neighbouring arithmetic steps are joined, so that a number is read and written once.
    Arithmetic(Vec<Calculation>),
    DateFormat(Box<DateConversion>),
}

#[derive(Clone, Debug)]
pub(super) enum Calculation {
    Apply(Operator, Operand),
    Round { places: i32 },
}

#[derive(Clone, Debug)]
pub(super) struct DateConversion {
    pub reader: DatePattern,
    pub writer: DatePattern,
    /// The cause to give for a cell that does not fit the reader.
    pub misfit: String,
}

#[derive(Clone, Debug)]
pub(super) enum Argument {
    Column(usize),
    Literal(Literal),
}

#[derive(Clone, Debug)]
pub(super) enum Operand {
    Column(usize),
    Number(Number),
}

/// Text from the config. A number stays one, so that `0.5` is a half whatever marks the source uses.
#[derive(Clone, Debug)]
pub(super) struct Literal {
    text: String,
    kind: CellKind,
}

impl Literal {
    pub fn new(scalar: &Scalar) -> Literal {
        let is_number = scalar.kind == CellKind::Number && number::is_json(&scalar.text);
        let kind = if is_number { CellKind::Number } else { CellKind::Text };
        Literal { text: scalar.text_or_empty().to_owned(), kind }
    }

    #[inline]
    fn cell<'a>(&self, scratch: &'a Bump) -> Cell<'a> {
        Cell { text: scratch.alloc_str(&self.text), kind: self.kind }
    }
}

/// Why a step failed. `cause` follows the cell's text in a sentence.
pub(super) struct Failure<'a> {
    pub cell: Cell<'a>,
    pub cause: String,
}

#[cold]
fn failure(cell: Cell<'_>, cause: impl ToString) -> Box<Failure<'_>> {
    Box::new(Failure { cell, cause: cause.to_string() })
}

/// What a number's text does not say, remembered across the text steps after it.
#[derive(Clone, Copy, Default)]
pub(super) struct Carried {
    is_rounded: bool,
    pub currency: Option<Currency>,
}

/// Runs pipelines.
#[derive(Clone, Debug)]
pub(super) struct Runner {
    pub cleanup: Cleanup,
    /// How operands are written, unless they are plain numbers.
    pub amounts: Option<AmountFormat>,
    pub buffer: Vec<u8>,
}

impl Runner {
    /// From step to step, empty text is null.
    #[inline(always)]
    pub fn run<'a>(
        &mut self,
        input: &Argument,
        steps: &[Step],
        carried: &mut Carried,
        cells: &[Cell<'a>],
        scratch: &'a Bump,
    ) -> Result<Cell<'a>, Box<Failure<'a>>> {
        let mut cell = self.argument(input, cells, scratch);
        for step in steps {
            cell = match step {
                Step::Concat(parts) => self.concat(cell, parts, cells, scratch),
                Step::Coalesce(others) if cell.text.is_empty() => {
                    let mut others = others.iter().map(|other| self.argument(other, cells, scratch));
                    others.find(|other| !other.text.is_empty()).unwrap_or(Cell::NULL)
                }
                Step::Coalesce(_) => continue,
                _ if cell.text.is_empty() => continue,
                Step::Arithmetic(calculations) => self.calculate(cell, calculations, carried, cells, scratch)?,
                Step::Map(codes) => match codes.get(self.cleanup.clean(cell, scratch)) {
                    Some(replacement) => replacement.cell(scratch),
                    None => continue,
                },
                Step::Substr { start, length } => rewritten(cell, substr(cell.text, *start, *length)),
                Step::Upper => rewritten(cell, cleanup::upper(cell.text, scratch)),
                Step::Lower => rewritten(cell, cleanup::lower(cell.text, scratch)),
                Step::Trim => rewritten(cell, cell.trimmed()),
                Step::DateFormat(dates) => self.convert(cell, dates, scratch)?,
            };
        }
        Ok(Cell { text: cell.text, kind: if cell.text.is_empty() { CellKind::Null } else { cell.kind } })
    }

    #[inline(always)]
    fn column<'a>(&self, column: usize, cells: &[Cell<'a>]) -> Cell<'a> {
        let cell = cells[column];
        Cell { text: if self.cleanup.is_null(cell) { "" } else { cell.text }, kind: cell.kind }
    }

    #[inline(always)]
    fn argument<'a>(&self, argument: &Argument, cells: &[Cell<'a>], scratch: &'a Bump) -> Cell<'a> {
        match argument {
            Argument::Column(column) => self.column(*column, cells),
            Argument::Literal(literal) => literal.cell(scratch),
        }
    }

    #[inline(always)]
    fn concat<'a>(&mut self, first: Cell<'a>, parts: &[Argument], cells: &[Cell<'a>], scratch: &'a Bump) -> Cell<'a> {
        self.buffer.clear();
        self.buffer.append_short(first.text.as_bytes());
        let mut has_number = first.kind == CellKind::Number;
        for part in parts {
            let part = match part {
                Argument::Column(column) => self.column(*column, cells),
                Argument::Literal(literal) => Cell::text(&literal.text),
            };
            has_number |= part.kind == CellKind::Number;
            self.buffer.append_short(part.text.as_bytes());
        }
        let text = self.buffered(scratch);
        // A sign put before a typed number must not turn its point into a thousands mark.
        let kind = if has_number && number::is_json(text) { CellKind::Number } else { CellKind::Text };
        Cell { text, kind }
    }

    #[inline(always)]
    fn calculate<'a>(
        &self,
        input: Cell<'a>,
        calculations: &[Calculation],
        carried: &mut Carried,
        cells: &[Cell<'a>],
        scratch: &'a Bump,
    ) -> Result<Cell<'a>, Box<Failure<'a>>> {
        let mut number = self.number(input)?;
        (number.is_rounded, number.currency) = (carried.is_rounded, number.currency.or(carried.currency));
        for calculation in calculations {
            let result = match *calculation {
                Calculation::Round { places } => number.round(places),
                Calculation::Apply(operator, Operand::Number(operand)) => number.apply(operator, operand),
                Calculation::Apply(operator, Operand::Column(column)) if !self.cleanup.is_null(cells[column]) => {
                    number.apply(operator, self.number(cells[column])?)
                }
                Calculation::Apply(..) => return Ok(Cell::NULL),
            };
            number = result.map_err(|cause| failure(input, cause))?;
        }
        *carried = Carried { is_rounded: number.is_rounded, currency: number.currency };
        Ok(Cell { text: number.write(scratch), kind: CellKind::Number })
    }

    #[inline(always)]
    fn number<'a>(&self, cell: Cell<'a>) -> Result<Number, Box<Failure<'a>>> {
        Number::read(cell, self.amounts.as_ref()).map_err(|cause| failure(cell, cause))
    }

    #[inline(always)]
    fn convert<'a>(
        &mut self,
        cell: Cell<'a>,
        dates: &DateConversion,
        scratch: &'a Bump,
    ) -> Result<Cell<'a>, Box<Failure<'a>>> {
        let date = dates.reader.read(cell).map_err(|_| failure(cell, &dates.misfit))?;
        self.buffer.clear();
        dates.writer.write(date, &mut self.buffer);
        Ok(Cell::text(self.buffered(scratch)))
    }

    /// `cell` with the code behind it, if it is an amount that has none.
    pub fn with_code<'a>(&mut self, cell: Cell<'a>, currency: Currency, scratch: &'a Bump) -> Cell<'a> {
        if !self.amounts.unwrap_or_default().read(cell).is_ok_and(|amount| amount.currency().is_none()) {
            return cell;
        }
        self.buffer.clear();
        [cell.text, " ", currency.code()].iter().for_each(|part| self.buffer.extend_from_slice(part.as_bytes()));
        Cell { text: self.buffered(scratch), kind: cell.kind }
    }

    fn buffered<'a>(&self, scratch: &'a Bump) -> &'a str {
        short::text(short::copy_in(scratch, &self.buffer)).expect("only text is buffered")
    }
}

/// As in SQL: characters count from 1, a negative start counts from the end, and a negative length runs backwards.
fn substr(text: &str, start: i32, length: Option<i32>) -> &str {
    let is_ascii = text.is_ascii();
    let count = if is_ascii { text.len() } else { text.chars().count() } as i64;
    let anchor = if start < 0 { count + i64::from(start) } else { i64::from(start) - 1 };
    let other_end = length.map_or(i64::MAX, |length| anchor + i64::from(length));
    let offset = |position: i64| {
        let position = position.clamp(0, count) as usize;
        if is_ascii { position } else { text.char_indices().nth(position).map_or(text.len(), |(offset, _)| offset) }
    };
    &text[offset(anchor.min(other_end))..offset(anchor.max(other_end))]
}
