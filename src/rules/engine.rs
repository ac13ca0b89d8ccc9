//! One source's rules, bound to its columns and run in order on each row.

use std::ops::Range;

use bumpalo::Bump;

use super::chain::ColumnChain;
use super::cleanse::Cleanser;
use super::cleanup::Cleanup;
use super::filter::Filter;
use super::normalize::{FailedStep, Normalizer, PipelineInfo};
use super::quality::DataQuality;
use super::settings::RuleSettings;
use super::transaction::scientific_id;
use crate::error::Result;
use crate::value::{AmountFormat, Cell, Columns, is_scientific};

/// The two front ends to the engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobKind {
    /// Arithmetic reads its operands as amounts. Filters run last, and see generated columns.
    Pair,
    /// Arithmetic reads plain numbers, unless the side has marks of its own. Filters run before the pipelines.
    Table,
}

/// What rules need to know besides their own settings.
#[derive(Clone, Debug)]
pub struct RuleContext {
    pub job: JobKind,
    /// How the source writes numbers.
    pub amounts: AmountFormat,
    /// The default one, for a transaction source.
    pub cleanup: Cleanup,
}

/// What became of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Kept,
    /// Dropped by a cleansing rule with `action: skip_row`. Generated columns are null.
    Skipped,
    /// Removed by `row_filters`. Generated columns are filled in, so that a report can show the row's key.
    Filtered,
}

/// The compiled rules of one source. Each worker needs its own clone.
#[derive(Clone, Debug)]
pub struct Rules {
    job: JobKind,
    columns: Columns,
    address_parts: Range<usize>,
    reads: Vec<usize>,
    warnings: Vec<String>,
    chains: Vec<ColumnChain>,
    cleanser: Option<Cleanser>,
    normalizer: Normalizer,
    filter: Filter,
    /// The columns that the rules make ids from.
    id_inputs: Vec<usize>,
    standardized_columns: Vec<usize>,
    quality: DataQuality,
}

impl Rules {
    /// Binds the settings to a file's columns.
    pub fn compile(settings: &RuleSettings, input: &Columns, context: RuleContext) -> Result<Rules> {
        settings.check()?;
        let (mut columns, mut quality, mut warnings) = (input.clone(), DataQuality::default(), Vec::new());
        let input_count = input.names().len();

        let chains = ColumnChain::compile_all(&settings.standardize, &mut columns, &mut quality.standardize)?;
        let address_parts = input_count..columns.names().len();
        let cleanser = settings.cleanse.as_ref();
        let cleanser =
            cleanser.map(|cleanse| Cleanser::compile(cleanse, &columns, input_count, &context, &mut quality));
        let cleanser = cleanser.transpose()?;
        let originals = columns.clone();
        let normalizer = Normalizer::compile(&settings.normalization, &mut columns, &context, &mut warnings)?;
        let filtered = if context.job == JobKind::Table { &originals } else { &columns };
        let filter = match &settings.row_filters {
            Some(filters) => Filter::compile(filters, filtered, &context.cleanup, &mut warnings)?,
            None => Filter::default(),
        };

        let mut reads: Vec<usize> = chains.iter().map(|chain| chain.column).collect();
        reads.extend(cleanser.iter().flat_map(Cleanser::columns));
        for pipeline in normalizer.infos() {
            reads.extend(pipeline.inputs.iter().chain([&pipeline.column]));
        }
        reads.extend(&filter.columns);
        reads.retain(|&column| column < input_count);
        reads.sort_unstable();
        reads.dedup();

        let (job, standardized_columns) = (context.job, Vec::new());
        Ok(Rules {
            job,
            columns,
            address_parts,
            reads,
            warnings,
            chains,
            cleanser,
            normalizer,
            filter,
            id_inputs: Vec::new(),
            standardized_columns,
            quality,
        })
    }

    /// Refuses a row whose id at one of `ids` is made from a number that a spreadsheet shortened. Once a rule has
    /// rewritten `4.41207E+15`, nothing shows that its digits are gone.
    pub fn guard_ids(&mut self, ids: impl IntoIterator<Item = usize>) {
        for id in ids {
            match self.normalizer.infos().iter().find(|pipeline| pipeline.column == id) {
                Some(pipeline) => self.id_inputs.extend(pipeline.inputs.iter().filter(|at| self.reads.contains(at))),
                None => self.id_inputs.extend(self.chains.iter().map(|chain| chain.column).find(|&at| at == id)),
            }
        }
    }

    /// The file's columns, then the parts of addresses, then the new columns of pipelines.
    pub fn columns(&self) -> &Columns {
        &self.columns
    }

    /// The columns that `address` added. A job uses them only where it names them.
    pub fn address_parts(&self) -> Range<usize> {
        self.address_parts.clone()
    }

    /// The file's columns that the rules look at or write, ascending.
    pub fn reads(&self) -> &[usize] {
        &self.reads
    }

    /// The warnings that took the file's columns to find. [`RuleSettings::check`] gives the others.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The pipelines, in the config's order.
    pub fn pipelines(&self) -> &[PipelineInfo] {
        self.normalizer.infos()
    }

    /// The column of each row filter.
    pub fn filter_columns(&self) -> &[usize] {
        &self.filter.columns
    }

    /// Runs the rules on one row, in place.
    ///
    /// `cells` has a slot for each of [`columns`](Self::columns), with those of [`reads`](Self::reads) filled.
    /// `row` counts data rows from 1. Errors come from a cleansing rule with `action: error`, and from a guarded id.
    #[inline]
    pub fn apply<'a>(&mut self, cells: &mut [Cell<'a>], scratch: &'a Bump, row: u64) -> Result<Fate> {
        self.run(cells, scratch, row, |_| {})
    }

    /// As [`apply`](Self::apply), and sets `raw` to the file's cells as they stood between cleansing and the pipelines.
    pub fn apply_keeping_raw<'a>(
        &mut self,
        cells: &mut [Cell<'a>],
        raw: &mut Vec<Cell<'a>>,
        scratch: &'a Bump,
        row: u64,
    ) -> Result<Fate> {
        let input_count = self.address_parts.start;
        raw.clear();
        self.run(cells, scratch, row, |cleansed| raw.extend_from_slice(&cleansed[..input_count]))
    }

    /// The pipelines that failed on the last row, if it was kept. Each one's cell holds the text at fault.
    #[inline]
    pub fn failed_steps(&self) -> &[FailedStep] {
        &self.normalizer.failures
    }

    /// The columns that standardizing changed in the last row.
    #[inline]
    pub fn standardized_columns(&self) -> &[usize] {
        &self.standardized_columns
    }

    /// The counts since the last call.
    pub fn take_quality(&mut self) -> DataQuality {
        self.quality.take()
    }

    #[inline]
    fn run<'a>(
        &mut self,
        cells: &mut [Cell<'a>],
        scratch: &'a Bump,
        row: u64,
        see_cleansed: impl FnOnce(&[Cell<'a>]),
    ) -> Result<Fate> {
        self.quality.rows_in += 1;
        self.normalizer.failures.clear();
        self.standardized_columns.clear();
        let shortened = self.id_inputs.iter().map(|&column| cells[column].trimmed()).find(|text| is_scientific(text));
        for chain in &mut self.chains {
            if chain.apply(cells, scratch, &mut self.quality.standardize) {
                self.standardized_columns.push(chain.column);
            }
        }
        let fate = match &mut self.cleanser {
            Some(cleanser) => cleanser.apply(cells, scratch, row, &mut self.quality)?,
            None => Fate::Kept,
        };
        see_cleansed(cells);
        if fate == Fate::Skipped {
            cells[self.address_parts.end..].fill(Cell::NULL);
            return Ok(fate);
        }

        let is_filtered_early = self.job == JobKind::Table && self.filter.removes(cells, scratch);
        self.normalizer.apply(cells, scratch);
        let is_filtered_late = self.job == JobKind::Pair && self.filter.removes(cells, scratch) && self.can_filter();
        // Filters see the bare number, and a table job compares it.
        if self.job == JobKind::Pair {
            self.normalizer.restore_codes(cells, scratch);
        }
        if is_filtered_early || is_filtered_late {
            self.normalizer.failures.clear();
            return Ok(Fate::Filtered);
        }
        shortened.map_or(Ok(Fate::Kept), |text| Err(scientific_id(text)))
    }

    /// A row must not drop out on the strength of a value that could not be computed.
    fn can_filter(&self) -> bool {
        !self.failed_steps().iter().any(|failed| self.filter.columns.contains(&failed.column))
    }
}
