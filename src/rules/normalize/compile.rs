//! From a pipeline's settings to its steps: which arguments are columns, and whether the rest make sense.

use ahash::AHashMap;
use bumpalo::Bump;

use super::settings::{Normalization, Op, PipelineStep};
use super::step::{Argument, Calculation, DateConversion, Literal, Operand, Step};
use crate::error::{Error, Result, nearest, quoted};
use crate::rules::cleanup::Cleanup;
use crate::rules::number::{DIGITS_MAX, Number, Operator};
use crate::rules::scalar::Scalar;
use crate::value::{Cell, CellKind, Columns, DatePattern};

/// Refuses what is wrong whatever the file holds.
pub fn check(settings: &Normalization) -> Result<()> {
    let cleanup = Cleanup::new(false, false, &[""]);
    let mut binder = Binder { columns: None, settings, cleanup: &cleanup, inputs: Vec::new(), warnings: Vec::new() };
    settings.0.iter().try_for_each(|(name, steps)| binder.pipeline(name, steps).map(drop))
}

/// The arguments that cannot be anything but columns.
pub fn sure_columns(steps: &[PipelineStep]) -> impl Iterator<Item = &String> {
    let input = steps.first().filter(|step| !step.op.takes_literals()).and_then(|step| step.args.first());
    let arithmetic = steps.iter().enumerate().filter(|(_, step)| step.op.is_arithmetic());
    let operands = arithmetic.filter_map(|(at, step)| step.args.get(usize::from(at == 0)));
    input.into_iter().chain(operands.filter(|arg| Number::plain(&arg.text).is_err())).map(|arg| &arg.text)
}

pub(super) struct Binder<'a> {
    /// The columns before any pipeline has run. `None` only checks the settings.
    pub columns: Option<&'a Columns>,
    pub settings: &'a Normalization,
    pub cleanup: &'a Cleanup,
    /// The columns that arguments have named so far.
    pub inputs: Vec<usize>,
    pub warnings: Vec<String>,
}

impl Binder<'_> {
    /// A pipeline's input and its steps.
    pub fn pipeline(&mut self, name: &str, steps: &[PipelineStep]) -> Result<(Argument, Vec<Step>)> {
        if name.trim().is_empty() {
            return Err(Error::config("normalization: a column's name is blank"));
        }
        let setting = |at: usize| format!("normalization.{name}[{at}]");
        let first = steps.first().ok_or_else(|| Error::config(format!("normalization.{name}: there are no steps")))?;
        let input = match first.args.first() {
            Some(arg) if first.op.takes_literals() => self.column_or_literal(arg, &setting(0))?,
            Some(arg) => Argument::Column(self.column(arg, &setting(0))?),
            None => {
                let message = format!("{}: the first step needs its input as its first argument", setting(0));
                return Err(Error::config(message).with_help("add `args: [COLUMN]`"));
            }
        };
        let mut bound = Vec::new();
        for (at, step) in steps.iter().enumerate() {
            match (bound.last_mut(), self.step(step, at == 0, &setting(at))?) {
                (Some(Step::Arithmetic(earlier)), Step::Arithmetic(later)) => earlier.extend(later),
                (_, step) => bound.push(step),
            }
        }
        Ok((input, bound))
    }

    fn step(&mut self, step: &PipelineStep, is_first: bool, setting: &str) -> Result<Step> {
        let args = &step.args[usize::from(is_first)..];
        let within = |error: Error| error.within(setting);
        Ok(match (step.op, args) {
            (Op::Concat | Op::Coalesce, _) => {
                let args = args.iter().map(|arg| self.column_or_literal(arg, setting)).collect::<Result<_>>()?;
                if step.op == Op::Concat { Step::Concat(args) } else { Step::Coalesce(args) }
            }
            (Op::Map, [_, ..]) if args.len().is_multiple_of(2) => Step::Map(self.codes(args, setting)),
            (Op::Substr, [start]) => Step::Substr { start: whole(start).map_err(within)?, length: None },
            (Op::Substr, [start, length]) => {
                Step::Substr { start: whole(start).map_err(within)?, length: Some(whole(length).map_err(within)?) }
            }
            (Op::Upper, []) => Step::Upper,
            (Op::Lower, []) => Step::Lower,
            (Op::Trim, []) => Step::Trim,
            (Op::Add, [operand]) => self.arithmetic(Operator::Add, operand, setting)?,
            (Op::Sub, [operand]) => self.arithmetic(Operator::Subtract, operand, setting)?,
            (Op::Mul, [operand]) => self.arithmetic(Operator::Multiply, operand, setting)?,
            (Op::Div, [operand]) => self.arithmetic(Operator::Divide, operand, setting)?,
            (Op::Round, []) => Step::Arithmetic(vec![Calculation::Round { places: 0 }]),
            (Op::Round, [places]) => match whole(places).map_err(within)? {
                places if places.unsigned_abs() <= DIGITS_MAX => Step::Arithmetic(vec![Calculation::Round { places }]),
                _ => return Err(within(Error::config(format!("places must be from -{DIGITS_MAX} to {DIGITS_MAX}")))),
            },
            (Op::DateFormat, [from, to]) => {
                let reader = DatePattern::for_reading(&from.text).map_err(within)?;
                let writer = DatePattern::new(&to.text).map_err(within)?;
                let misfit = format!("is not a date like {}", quoted(&from.text));
                Step::DateFormat(Box::new(DateConversion { reader, writer, misfit }))
            }
            (op, _) => {
                let (usage, count) = (op.usage(), args.len());
                let message = format!("{setting}: after its input this op takes {usage}; it is given {count}");
                let help = "the first step's input is its first argument; a later step's is the result before it";
                return Err(Error::config(message).with_help(help));
            }
        })
    }

    /// A map's replacements by cleaned code. The first of two equal codes wins.
    fn codes(&mut self, pairs: &[Scalar], setting: &str) -> AHashMap<String, Literal> {
        let (scratch, mut codes) = (Bump::new(), AHashMap::new());
        for pair in pairs.as_chunks::<2>().0 {
            let code = self.cleanup.clean(Cell::text(pair[0].text_or_empty()), &scratch);
            if code.is_empty() {
                let advice = "is a spelling of null, which `map` leaves alone; use `coalesce`";
                self.warnings.push(format!("{setting}: the code {} {advice}", quoted(&pair[0].text)));
            }
            codes.entry(code.to_owned()).or_insert_with(|| Literal::new(&pair[1]));
        }
        codes
    }

    fn arithmetic(&mut self, operator: Operator, arg: &Scalar, setting: &str) -> Result<Step> {
        Ok(Step::Arithmetic(vec![Calculation::Apply(operator, self.operand(arg, setting)?)]))
    }

    fn operand(&mut self, arg: &Scalar, setting: &str) -> Result<Operand> {
        if let Some(column) = self.find(arg, setting)? {
            return Ok(Operand::Column(column));
        }
        let number = match Number::plain(&arg.text) {
            Ok(number) => number,
            Err(_) if arg.kind == CellKind::Text => return self.column(arg, setting).map(Operand::Column),
            Err(cause) => return Err(Error::config(format!("{setting}: {} {cause}", quoted(&arg.text)))),
        };
        if self.names().any(|name| name == arg.text) {
            let text = &arg.text;
            self.warnings.push(format!("{setting}: {text} is taken as a number; write \"{text}\" for that column"));
        }
        Ok(Operand::Number(number))
    }

    fn column_or_literal(&mut self, arg: &Scalar, setting: &str) -> Result<Argument> {
        if let Some(column) = self.find(arg, setting)? {
            return Ok(Argument::Column(column));
        }
        // Every short text is one edit away from every short name.
        let may_be_slip = arg.kind == CellKind::Text && arg.text.trim().chars().count() > 2;
        if may_be_slip && let Some(name) = nearest(&arg.text, self.names()) {
            let (text, name) = (quoted(&arg.text), quoted(name));
            self.warnings.push(format!("{setting}: {text} is taken as literal text; did you mean the column {name}?"));
        }
        Ok(Argument::Literal(Literal::new(arg)))
    }

    fn column(&mut self, arg: &Scalar, setting: &str) -> Result<usize> {
        if arg.kind != CellKind::Text {
            let message = format!("{setting}: the input must be a column, not the value {}", arg.text);
            return Err(Error::config(message).with_help("if a column has that name, put it in quotes"));
        }
        if let Some(column) = self.find(arg, setting)? {
            return Ok(column);
        }
        let column = self.columns.map_or(Ok(0), |columns| columns.require(&arg.text, setting))?;
        self.inputs.push(column);
        Ok(column)
    }

    /// The column that `arg` names, if it names one.
    fn find(&mut self, arg: &Scalar, setting: &str) -> Result<Option<usize>> {
        // Names are matched without their padding, but a padded argument is a separator or a label.
        let may_be_name = arg.kind == CellKind::Text && !arg.text.is_empty() && arg.text.trim() == arg.text;
        let Some(columns) = self.columns.filter(|_| may_be_name) else { return Ok(None) };
        let column = columns.position(&arg.text).map_err(|error| error.within(setting))?;
        if column.is_none() && self.settings.0.iter().any(|(name, _)| columns.matching().fits(&arg.text, name)) {
            let message = format!("{setting}: {} is made by a pipeline, and is not in the file", quoted(&arg.text));
            return Err(
                Error::config(message).with_help("a pipeline reads original columns only: repeat the steps here")
            );
        }
        self.inputs.extend(column);
        Ok(column)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().flat_map(|columns| columns.names()).map(String::as_str)
    }
}

fn whole(arg: &Scalar) -> Result<i32> {
    arg.text
        .parse()
        .map_err(|_| Error::config(format!("{} is not a whole number of up to nine digits", quoted(&arg.text))))
}
