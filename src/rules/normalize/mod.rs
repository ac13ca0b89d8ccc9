//! Normalization: pipelines that compute a column from the others.
//!
//! Every pipeline reads the row as it was before any of them ran, so their order does not matter.

mod compile;
mod settings;
mod step;

use bumpalo::Bump;
use compile::Binder;
pub(super) use compile::{check, sure_columns};
pub use settings::{Normalization, Op, PipelineStep};
use step::{Argument, Carried, Runner, Step};

use super::engine::{JobKind, RuleContext};
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::value::{Cell, Columns, Currency};

/// What a job needs to know about a pipeline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PipelineInfo {
    /// The column that it makes or replaces.
    pub column: usize,
    /// The columns that it reads, ascending.
    pub inputs: Vec<usize>,
    /// Whether it ends in arithmetic or `round`, so that its result compares as a number.
    pub is_numeric: bool,
}

/// A pipeline that could not compute its column for one row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailedStep {
    /// The pipeline's column.
    pub column: usize,
    /// The text that the step could not use.
    pub input: String,
    /// Follows the input in a sentence: `is not a number`.
    pub cause: String,
}

impl FailedStep {
    /// The failure as a bad row, without its place. `columns` are those of the rules.
    pub fn to_error(&self, columns: &Columns) -> Error {
        let name = &columns.names()[self.column];
        Error::new(ErrorKind::BadRow, format!("normalization.{name}: {} {}", quoted(&self.input), self.cause))
    }
}

/// The pipelines, bound to a file's columns.
#[derive(Clone, Debug)]
pub(super) struct Normalizer {
    infos: Vec<PipelineInfo>,
    programs: Vec<(Argument, Vec<Step>)>,
    runner: Runner,
    original_count: usize,
    /// The original columns that pipelines replace, in the pipelines' order.
    replaced: Vec<usize>,
    /// Those of the last row.
    pub failures: Vec<FailedStep>,
    /// The last row's columns that were computed from amounts with an ISO code.
    currencies: Vec<(usize, Currency)>,
}

impl Normalizer {
    /// Adds the new columns to `columns`.
    pub fn compile(
        settings: &Normalization,
        columns: &mut Columns,
        context: &RuleContext,
        warnings: &mut Vec<String>,
    ) -> Result<Normalizer> {
        let (originals, cleanup) = (columns.clone(), &context.cleanup);
        let mut binder = Binder { columns: Some(&originals), settings, cleanup, inputs: vec![], warnings: vec![] };
        let (mut infos, mut programs) = (Vec::<PipelineInfo>::new(), Vec::new());
        for (name, steps) in &settings.0 {
            programs.push(binder.pipeline(name, steps)?);
            let column = columns.position(name).map_err(|error| error.within("normalization"))?;
            let column = column.unwrap_or_else(|| columns.push(name.clone()));
            if infos.iter().any(|other| other.column == column) {
                return Err(Error::config(format!("normalization: two pipelines make the column {}", quoted(name))));
            }
            let mut inputs = std::mem::take(&mut binder.inputs);
            inputs.sort_unstable();
            inputs.dedup();
            let is_numeric = steps.last().is_some_and(|step| step.op.is_arithmetic());
            infos.push(PipelineInfo { column, inputs, is_numeric });
        }
        warnings.append(&mut binder.warnings);
        let has_own_marks = context.amounts != Default::default();
        let amounts = (context.job == JobKind::Pair || has_own_marks).then_some(context.amounts);
        let runner = Runner { cleanup: cleanup.clone(), amounts, buffer: Vec::new() };
        let original_count = originals.names().len();
        let replaced = infos.iter().map(|info| info.column).filter(|&column| column < original_count).collect();
        Ok(Normalizer {
            infos,
            programs,
            runner,
            original_count,
            replaced,
            failures: Vec::new(),
            currencies: Vec::new(),
        })
    }

    pub fn infos(&self) -> &[PipelineInfo] {
        &self.infos
    }

    #[inline]
    pub fn apply<'a>(&mut self, cells: &mut [Cell<'a>], scratch: &'a Bump) {
        if !self.infos.is_empty() {
            self.run_all(cells, scratch);
        }
    }

    /// Gives each computed amount of the last row its ISO code back, which sets a transaction's currency and scale.
    #[inline]
    pub fn restore_codes<'a>(&mut self, cells: &mut [Cell<'a>], scratch: &'a Bump) {
        for &(column, currency) in &self.currencies {
            cells[column] = self.runner.with_code(cells[column], currency, scratch);
        }
    }

    fn run_all<'a>(&mut self, cells: &mut [Cell<'a>], scratch: &'a Bump) {
        self.currencies.clear();
        // A result that replaces a column must wait, since later pipelines may read the original.
        let waiting = scratch.alloc_slice_fill_copy(self.replaced.len(), Cell::NULL);
        let mut slots = waiting.iter_mut();
        for (&PipelineInfo { column, .. }, (input, steps)) in self.infos.iter().zip(&self.programs) {
            let mut carried = Carried::default();
            let result = match self.runner.run(input, steps, &mut carried, cells, scratch) {
                Ok(result) => {
                    self.currencies.extend(carried.currency.map(|currency| (column, currency)));
                    result
                }
                Err(failure) => {
                    let input = failure.cell.text.to_owned();
                    self.failures.push(FailedStep { column, input, cause: failure.cause });
                    failure.cell
                }
            };
            let slot = if column < self.original_count { slots.next() } else { None };
            *slot.unwrap_or(&mut cells[column]) = result;
        }
        for (&column, result) in self.replaced.iter().zip(waiting) {
            cells[column] = *result;
        }
    }
}
