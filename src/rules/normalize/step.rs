//! The steps of a pipeline, and what each does to a value.

use ahash::AHashMap;
use bumpalo::Bump;

use crate::rules::cleanup::{self, Cleanup};
use crate::rules::number::{self, Number, Operator};
use crate::rules::scalar::Scalar;
use crate::value::{AmountFormat, Cell, CellKind, DatePattern};

#[derive(Clone, Debug)]
pub(super) enum Step {
    Concat(Vec<Argument>),
    Coalesce(Vec<Argument>),
    Map(AHashMap<String, Literal>),
    Substr { start: i32, length: Option<i32> },
    Upper,
    Lower,
    Trim,
    Arithmetic(Operator, Operand),
    Round { places: i32 },
    DateFormat(Box<DateConversion>),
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

    fn cell<'a>(&self, scratch: &'a Bump) -> Cell<'a> {
        Cell { text: scratch.alloc_str(&self.text), kind: self.kind }
    }
}

/// What passes from step to step. Empty text is null.
#[derive(Clone, Copy)]
enum Value<'a> {
    Cell(Cell<'a>),
    Number(Number),
}

/// Why a step failed. `cause` follows the text in a sentence.
pub(super) struct Failure<'a> {
    pub cell: Cell<'a>,
    pub cause: String,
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
    pub fn run<'a>(
        &mut self,
        input: &Argument,
        steps: &[Step],
        cells: &[Cell<'a>],
        scratch: &'a Bump,
    ) -> Result<Cell<'a>, Failure<'a>> {
        let mut value = Value::Cell(self.argument(input, cells, scratch));
        for step in steps {
            let is_null = matches!(value, Value::Cell(cell) if cell.text.is_empty());
            value = match step {
                Step::Concat(parts) => Value::Cell(self.concat(value.into_cell(scratch), parts, cells, scratch)),
                Step::Coalesce(others) if is_null => {
                    let mut others = others.iter().map(|other| self.argument(other, cells, scratch));
                    Value::Cell(others.find(|other| !other.text.is_empty()).unwrap_or(Cell::NULL))
                }
                Step::Coalesce(_) => value,
                _ if is_null => value,
                Step::Arithmetic(operator, operand) => self.compute(value, *operator, operand, cells, scratch)?,
                Step::Round { places } => {
                    let rounded = self.number(value)?.round(*places);
                    Value::Number(rounded.map_err(|cause| value.failure(cause, scratch))?)
                }
                Step::Map(codes) => match codes.get(self.cleanup.clean(value.into_cell(scratch), scratch)) {
                    Some(replacement) => Value::Cell(replacement.cell(scratch)),
                    None => value,
                },
                Step::Substr { start, length } => value.rewrite(scratch, |text| substr(text, *start, *length)),
                Step::Upper => value.rewrite(scratch, |text| cleanup::upper(text, scratch)),
                Step::Lower => value.rewrite(scratch, |text| cleanup::lower(text, scratch)),
                Step::Trim => value.rewrite(scratch, |text| Cell::text(text).trimmed()),
                Step::DateFormat(dates) => Value::Cell(self.convert(value.into_cell(scratch), dates, scratch)?),
            };
        }
        let cell = value.into_cell(scratch);
        Ok(if cell.text.is_empty() { Cell::NULL } else { cell })
    }

    #[inline]
    fn column<'a>(&self, column: usize, cells: &[Cell<'a>]) -> Cell<'a> {
        if self.cleanup.is_null(cells[column]) { Cell::NULL } else { cells[column] }
    }

    #[inline]
    fn argument<'a>(&self, argument: &Argument, cells: &[Cell<'a>], scratch: &'a Bump) -> Cell<'a> {
        match argument {
            Argument::Column(column) => self.column(*column, cells),
            Argument::Literal(literal) => literal.cell(scratch),
        }
    }

    fn concat<'a>(&mut self, first: Cell<'a>, parts: &[Argument], cells: &[Cell<'a>], scratch: &'a Bump) -> Cell<'a> {
        self.buffer.clear();
        self.buffer.extend_from_slice(first.text.as_bytes());
        let mut has_number = first.kind == CellKind::Number;
        for part in parts {
            let part = match part {
                Argument::Column(column) => self.column(*column, cells),
                Argument::Literal(literal) => Cell::text(&literal.text),
            };
            has_number |= part.kind == CellKind::Number;
            self.buffer.extend_from_slice(part.text.as_bytes());
        }
        let text = self.buffered(scratch);
        // A sign put before a typed number must not turn its point into a thousands mark.
        let kind = if has_number && number::is_json(text) { CellKind::Number } else { CellKind::Text };
        Cell { text, kind }
    }

    #[inline]
    fn compute<'a>(
        &self,
        value: Value<'a>,
        operator: Operator,
        operand: &Operand,
        cells: &[Cell<'a>],
        scratch: &'a Bump,
    ) -> Result<Value<'a>, Failure<'a>> {
        let left = self.number(value)?;
        let right = match operand {
            Operand::Number(number) => *number,
            Operand::Column(column) if self.cleanup.is_null(cells[*column]) => return Ok(Value::Cell(Cell::NULL)),
            Operand::Column(column) => self.number(Value::Cell(cells[*column]))?,
        };
        left.apply(operator, right).map(Value::Number).map_err(|cause| value.failure(cause, scratch))
    }

    #[inline]
    fn number<'a>(&self, value: Value<'a>) -> Result<Number, Failure<'a>> {
        let cell = match value {
            Value::Number(number) => return Ok(number),
            Value::Cell(cell) => cell,
        };
        let number = match &self.amounts {
            Some(amounts) => number::read_amount(cell, amounts),
            None => number::read_plain(cell.text),
        };
        number.map_err(|cause| Failure { cell, cause: cause.to_string() })
    }

    fn convert<'a>(
        &mut self,
        cell: Cell<'a>,
        dates: &DateConversion,
        scratch: &'a Bump,
    ) -> Result<Cell<'a>, Failure<'a>> {
        let date = dates.reader.read(cell).map_err(|_| Failure { cell, cause: dates.misfit.clone() })?;
        self.buffer.clear();
        dates.writer.write(date, &mut self.buffer);
        Ok(Cell::text(self.buffered(scratch)))
    }

    fn buffered<'a>(&self, scratch: &'a Bump) -> &'a str {
        scratch.alloc_str(simdutf8::basic::from_utf8(&self.buffer).expect("only text is buffered"))
    }
}

impl<'a> Value<'a> {
    #[inline]
    fn into_cell(self, scratch: &'a Bump) -> Cell<'a> {
        match self {
            Value::Cell(cell) => cell,
            Value::Number(number) => number.to_cell(scratch),
        }
    }

    #[inline]
    fn rewrite(self, scratch: &'a Bump, change: impl FnOnce(&'a str) -> &'a str) -> Value<'a> {
        let cell = self.into_cell(scratch);
        Value::Cell(number::rewritten(cell, change(cell.text)))
    }

    #[cold]
    fn failure(self, cause: impl ToString, scratch: &'a Bump) -> Failure<'a> {
        Failure { cell: self.into_cell(scratch), cause: cause.to_string() }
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
