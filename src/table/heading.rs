//! All of a table report but its samples.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::plan::{CsvAsWritten, RowFilterDetails, TablePlan};
use crate::error::{Error, ErrorKind};
use crate::rules::DataQuality;

/// What a table job found, in counts. Fields are in the order of the JSON report.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct TableHeading {
    /// Always `tabular`.
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// The version of the report's format.
    pub version: &'static str,
    /// When the report was made, in UTC.
    pub generated_at: String,
    /// SHA-256 of the config's settings, in hex. Empty if the config could not be read.
    pub config_hash: String,
    pub summary: Summary,
    pub details: Details,
    /// What standardizing and cleansing did, for each side that has such rules.
    #[serde(skip_serializing_if = "BTreeMap::is_empty", default)]
    pub data_quality: BTreeMap<&'static str, DataQuality>,
    #[serde(skip_serializing_if = "Vec::is_empty", default)]
    pub warnings: Vec<String>,
    /// Set if the job failed. The counts are then zero.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ErrorDetails>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Summary {
    /// Rows that were compared: those read, less those filtered out or dropped by cleansing.
    pub source_rows: u64,
    pub target_rows: u64,
    pub missing_in_target: u64,
    pub missing_in_source: u64,
    pub rows_with_mismatches: u64,
    pub mismatched_cells: u64,
    pub comparison_time_seconds: f64,
}

impl Summary {
    /// Whether any row is missing or differs.
    pub fn has_differences(&self) -> bool {
        self.missing_in_target + self.missing_in_source + self.rows_with_mismatches > 0
    }
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Details {
    /// Always `csv`.
    pub format: &'static str,
    pub keys: Vec<String>,
    /// In byte order.
    pub compared_columns: Vec<String>,
    #[serde(skip_serializing_if = "UncomparedColumns::is_empty", default)]
    pub uncompared_columns: UncomparedColumns,
    /// Source names, and the different names that they have in the target.
    #[serde(skip_serializing_if = "Map::is_empty", default)]
    pub column_mapping: Map<String, Value>,
    pub read_rows_source: u64,
    pub read_rows_target: u64,
    /// Lines that were not read as rows, for each side that has any.
    #[serde(skip_serializing_if = "BTreeMap::is_empty", default)]
    pub skipped_rows: BTreeMap<&'static str, SkippedRows>,
    pub filters_applied: FiltersApplied,
    pub column_stats: BTreeMap<String, ColumnStats>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub csv: Option<CsvAsWritten>,
}

/// Columns that only one side has, and that the config neither uses nor leaves out.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct UncomparedColumns {
    pub source: Vec<String>,
    pub target: Vec<String>,
}

impl UncomparedColumns {
    pub fn is_empty(&self) -> bool {
        self.source.is_empty() && self.target.is_empty()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct SkippedRows {
    pub blank_rows: u64,
    pub repeated_headers: u64,
    pub footer_rows: u64,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct FiltersApplied {
    /// The entries of `exclude_keys`.
    pub exclude_keys_count: usize,
    pub source_excluded_rows: u64,
    pub target_excluded_rows: u64,
    pub source_excluded_rows_exclude_keys: u64,
    pub target_excluded_rows_exclude_keys: u64,
    pub source_excluded_rows_row_filters: u64,
    pub target_excluded_rows_row_filters: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row_filters: Option<RowFilterDetails>,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct ColumnStats {
    pub mismatched_count: u64,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ErrorDetails {
    pub code: ErrorCode,
    /// The cause.
    pub message: String,
    /// The cause with its file, its line and what to change.
    pub details: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ErrorCode {
    ConfigValidationError,
    InvalidColumnMapping,
    InvalidRowFilters,
    DuplicateKeys,
    DataQuality,
    RuntimeError,
}

impl TableHeading {
    fn bare(config_hash: &str) -> TableHeading {
        TableHeading {
            kind: "tabular",
            version: "1.3",
            generated_at: jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S%.6f+00:00").to_string(),
            config_hash: config_hash.to_owned(),
            summary: Summary::default(),
            details: Details { format: "csv", ..Details::default() },
            data_quality: BTreeMap::new(),
            warnings: Vec::new(),
            error: None,
        }
    }

    /// What the config alone says.
    pub(super) fn of_plan(plan: &TablePlan) -> TableHeading {
        let mut heading = TableHeading::bare(&plan.config_hash);
        heading.details.keys = plan.keys.clone();
        heading.details.csv = Some(plan.csv.clone());
        heading.details.filters_applied.exclude_keys_count = plan.exclude_keys.len();
        heading.details.filters_applied.row_filters = plan.row_filters;
        heading
    }

    /// The heading of a config that cannot be run.
    pub fn of_bad_config(config_hash: &str, error: &Error) -> TableHeading {
        TableHeading::bare(config_hash).failed(ErrorCode::ConfigValidationError, error)
    }

    /// The heading of a run that failed.
    pub fn of_failure(plan: &TablePlan, error: &Error) -> TableHeading {
        let code = match error.kind() {
            ErrorKind::ColumnMapping => ErrorCode::InvalidColumnMapping,
            ErrorKind::RowFilter => ErrorCode::InvalidRowFilters,
            ErrorKind::DuplicateKeys => ErrorCode::DuplicateKeys,
            ErrorKind::DataQuality => ErrorCode::DataQuality,
            ErrorKind::InputUnreadable => ErrorCode::RuntimeError,
            _ => return TableHeading::bare(&plan.config_hash).failed(ErrorCode::RuntimeError, error),
        };
        TableHeading::of_plan(plan).failed(code, error)
    }

    fn failed(self, code: ErrorCode, error: &Error) -> TableHeading {
        let error = ErrorDetails { code, message: error.message().to_owned(), details: error.to_string() };
        TableHeading { error: Some(error), ..self }
    }

    /// Whether it is that of a failure which left nothing of the job to describe.
    pub fn is_bare(&self) -> bool {
        self.details.csv.is_none()
    }
}
