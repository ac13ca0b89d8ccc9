//! A table job as the engine sees it: checked as far as that can be done without the files, with defaults filled in.
//!
//! Columns go by their names in the source, on both sides.

use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::index::Side;
use crate::rules::{ApplyTo, Cleanup, FilterMode, RuleSettings, StringRule};
use crate::source::{FileSettings, Files};
use crate::spill::Resources;
use crate::value::AmountFormat;

/// Two tables, and how to pair and compare their rows.
#[derive(Clone, Debug)]
pub struct TablePlan {
    /// The left side, which streams.
    pub source: SidePlan,
    /// The right side, which is indexed.
    pub target: SidePlan,
    /// Never empty, and no name twice.
    pub keys: Vec<String>,
    /// Source name and target name, in the config's order, identity pairs included. No target name twice.
    pub column_mapping: Vec<(String, String)>,
    /// `None` compares every column that both sides have.
    pub include_columns: Option<Vec<String>>,
    /// Beats `include_columns`.
    pub exclude_columns: Vec<String>,
    /// The same as `exclude_columns`, under the config's other name for it.
    pub ignore_columns: Vec<String>,
    pub cleanup: Cleanup,
    /// The inclusive limit for each column that has one. Never a key, never negative.
    pub tolerances: Vec<(String, Decimal)>,
    /// A key's rules only clean its value.
    pub string_rules: Vec<(String, Vec<StringRule>)>,
    /// Each entry's values as written, in the order of `keys`. Null is the empty text.
    pub exclude_keys: Vec<Vec<String>>,
    /// For the report; `None` without rules. The filters themselves are among the rules of the sides they apply to.
    pub row_filters: Option<RowFilterDetails>,
    pub duplicate_keys: DuplicateKeys,
    pub include_row_samples: bool,
    pub include_column_stats: bool,
    pub csv: CsvAsWritten,
    /// SHA-256 in hex. Comments and layout do not change it.
    pub config_hash: String,
    pub resources: Resources,
    /// Settings that are legal, but probably not meant.
    pub warnings: Vec<String>,
}

impl TablePlan {
    pub(super) fn side(&self, side: Side) -> &SidePlan {
        if side == Side::Left { &self.source } else { &self.target }
    }

    /// Each setting that names a column in order to compare it, with that name.
    pub(super) fn named_columns(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let included = self.include_columns.iter().flatten().map(|name| ("compare.include_columns", name));
        included
            .chain(self.tolerances.iter().map(|(name, _)| ("tolerance", name)))
            .chain(self.string_rules.iter().map(|(name, _)| ("string_rules", name)))
            .chain(self.column_mapping.iter().map(|(name, _)| ("column_mapping", name)))
    }
}

/// One side, with the job's settings and its own merged.
#[derive(Clone, Debug)]
pub struct SidePlan {
    pub files: Files,
    pub file_settings: FileSettings,
    /// How this side writes numbers.
    pub amounts: AmountFormat,
    pub rules: RuleSettings,
}

/// What becomes of a key that one side holds more than once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DuplicateKeys {
    /// The run fails.
    #[default]
    Error,
    /// Equal rows pair off first, the rest in file order, and the surplus is missing.
    Pair,
}

/// The job's row filters, as the report describes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct RowFilterDetails {
    pub count: usize,
    pub apply_to: ApplyTo,
    pub mode: FilterMode,
}

/// The job's top-level `csv` settings, for the report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct CsvAsWritten {
    pub delimiter: String,
    pub encoding: String,
    pub header: bool,
}
