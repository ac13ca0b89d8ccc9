//! All of a result that is not an event.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::matching::plan::PairAsWritten;
use crate::matching::summary::Summary;
use crate::rules::DataQuality;
use crate::spill::Backend;

/// What was run, and its figures.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Heading {
    /// The pair's name.
    pub pair: String,
    /// The left source, then each counterpart.
    pub sources: Vec<String>,
    /// The audit record, if one was asked for.
    pub run_info: Option<RunInfo>,
    /// Where the index was kept.
    pub index_selection: IndexSelection,
    /// The figures of the whole run.
    pub summary: Summary,
    /// The figures of each counterpart, if there are several.
    pub by_source: BTreeMap<String, Summary>,
    /// What standardizing and cleansing did, for each source that has such rules.
    pub data_quality: BTreeMap<String, DataQuality>,
    /// The largest `multiplier` that a source sets.
    pub(crate) multiplier: Option<i64>,
}

impl Heading {
    /// How many minor units of `currency` make a major one, for showing amounts to people.
    pub fn minor_units(&self, currency: &str) -> i64 {
        let currency = if currency.is_empty() { self.summary.currency.as_deref().unwrap_or("") } else { currency };
        crate::value::Currency::multiplier_of(currency).unwrap_or(100).max(self.multiplier.unwrap_or(1))
    }
}

/// Where the index of the right side was kept. It describes the run, and has no bearing on the result.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct IndexSelection {
    /// `index.backend`.
    pub requested_backend: Backend,
    /// `memory` or `partitioned`.
    pub backend: Backend,
    /// Why, in prose.
    pub reason: String,
    /// The partitions that it started with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition_count: Option<usize>,
}

/// What an auditor needs to repeat the run.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RunInfo {
    /// Sixteen hex digits, from the inputs' digests and the time.
    pub run_id: String,
    /// RFC 3339, in UTC.
    pub timestamp: String,
    /// The version of tieout.
    pub tool_version: String,
    /// The first file of the left source.
    pub left_file: FileInfo,
    /// The first file of the first counterpart.
    pub right_file: FileInfo,
    /// Every input file, by source.
    pub files: BTreeMap<String, Vec<FileInfo>>,
    /// The config, if it is a file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_file: Option<FileInfo>,
    /// The pair's own settings.
    pub pair_config: PairAsWritten,
    /// The config that `--auto` inferred, as YAML.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inferred_config: Option<String>,
    /// How sure `--auto` was of each column.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inference_confidence: Option<serde_json::Value>,
}

/// One file, as it was when it was read.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct FileInfo {
    /// As the config or the command line gave it.
    pub path: String,
    /// The SHA-256 of its bytes, in hex.
    pub sha256: String,
    /// Its length.
    pub size_bytes: u64,
    /// When it was last changed: RFC 3339, in UTC.
    pub mod_time: String,
}
