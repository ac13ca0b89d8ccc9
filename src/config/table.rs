//! A table job.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Deserialize;

use super::index::Index;
use super::node::Node;
use super::problems::{Place, Problems};
use super::scalars::Limit;
use super::side::{Csv, Inherited, Sides};
use crate::error::quoted;
use crate::rules::{
    ApplyTo, ByColumn, CleanseSettings, Cleanup, Comparison, Normalization, RowFilters, RuleSettings, Scalar,
    StandardizeSettings, StringRule,
};
use crate::table::plan::{DuplicateKeys, RowFilterDetails, TablePlan};

/// Two tables, and how to pair and compare their rows. Columns go by their names in the source.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "tieout table job")]
pub(super) struct TableFile {
    #[serde(rename = "type")]
    _kind: JobType,
    #[serde(rename = "format")]
    _format: Option<JobFormat>,
    /// The file or file pattern that is streamed. A relative one starts at the working directory.
    source: String,
    /// The file or file pattern that is indexed. A relative one starts at the working directory.
    target: String,
    /// The columns by which rows are paired.
    #[schemars(length(min = 1))]
    keys: Vec<String>,
    /// A source or generated column's name in the target.
    #[serde(default)]
    column_mapping: ByColumn<String>,
    #[serde(default)]
    compare: Compare,
    /// Columns that are not compared.
    #[serde(default)]
    ignore_columns: Vec<String>,
    /// How far apart two numbers in a column may be. The bound is inclusive.
    #[serde(default)]
    tolerance: ByColumn<Limit>,
    /// For each column, rules that run in order on both values.
    #[serde(default)]
    string_rules: ByColumn<Vec<StringRule>>,
    /// Columns to compute from others, in the source.
    #[serde(default)]
    normalization: Normalization,
    #[serde(default)]
    standardize: StandardizeSettings,
    cleanse: Option<CleanseSettings>,
    #[serde(default)]
    filters: Filters,
    #[serde(default)]
    csv: Csv,
    #[serde(default)]
    sides: Sides,
    #[serde(default)]
    duplicate_keys: DuplicateKeys,
    #[serde(default)]
    output: Output,
    index: Option<Index>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum JobType {
    Tabular,
}

/// Accepted for Reconlify's sake. A file's real type goes by its extension, or by `csv.type`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum JobFormat {
    Csv,
}

/// What applies to every column.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Compare {
    /// Ignore white space at the ends of a cell. The default is true.
    trim_whitespace: Option<bool>,
    /// Ignore case.
    case_insensitive: bool,
    /// The spellings of null. The default is `NULL` and `null`; an empty cell is always null.
    normalize_nulls: Option<Vec<String>>,
    /// Compare only these columns.
    include_columns: Option<Vec<String>>,
    /// Columns that are not compared.
    exclude_columns: Option<Vec<String>>,
}

/// Rows to leave out.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Filters {
    /// Keys to leave out on both sides. Each entry holds exactly the key columns.
    exclude_keys: Vec<ByColumn<Scalar>>,
    row_filters: Option<RowFilters>,
}

/// What the report holds besides its counts.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Output {
    /// List the rows that differ, are missing or were left out. The default is true.
    include_row_samples: Option<bool>,
    /// Count the mismatches of each column. The default is true.
    include_column_stats: Option<bool>,
}

/// The result is sound only if no problem was noted.
pub(super) fn compile(root: &Node, config_hash: String, problems: &mut Problems) -> Option<TablePlan> {
    if root.get("type").and_then(Node::text) == Some("text") {
        let reason = "tieout has no `text` jobs: it compares tables (`type: tabular`); use `diff` for plain text";
        problems.top().refuse("type", reason);
        return None;
    }
    let file: TableFile = problems.read(root.clone())?;
    let plan = file.compile(config_hash, problems.top());
    // A side's `csv` is checked with what it inherits, but the fault is where the key was written.
    for side in ["source", "target"] {
        let own = root.get("sides").and_then(|sides| sides.get(side)?.get("csv"));
        problems.relocate(&format!("sides.{side}.csv."), "csv.", |key| own.is_none_or(|own| own.get(key).is_none()));
    }
    Some(TablePlan { warnings: problems.warnings(), ..plan? })
}

impl TableFile {
    fn compile(self, config_hash: String, mut top: Place<'_>) -> Option<TablePlan> {
        let cleanup = self.compare.cleanup();
        self.check_names(&mut top);
        self.check_comparisons(&cleanup, &mut top);
        let exclude_keys = self.exclude_keys(&mut top);
        let both_piped = self.source == "-" && self.target == "-";
        top.refuse_if(both_piped, "target", "only one side can be standard input");

        let TableFile { standardize, cleanse, normalization, .. } = self;
        let row_filters = self.filters.row_filters.filter(|filters| !filters.rules.is_empty());
        let rules = RuleSettings { standardize, cleanse, normalization, row_filters: None };
        super::rules::check(&rules, &mut top);
        top.at("filters").take_keyed(row_filters.as_ref().map_or(Ok(()), RowFilters::check));

        let inherited = |pattern, rules, side| {
            let row_filters = row_filters.clone().filter(|filters| [ApplyTo::Both, side].contains(&filters.apply_to));
            Inherited { pattern, csv: self.csv.clone(), rules: RuleSettings { row_filters, ..rules } }
        };
        let target_rules = RuleSettings { normalization: Normalization::default(), ..rules.clone() };
        let source = self.sides.source.compile("source", inherited(self.source, rules, ApplyTo::Source), &mut top);
        let target = inherited(self.target, target_rules, ApplyTo::Target);
        let target = self.sides.target.compile("target", target, &mut top);
        let resources = self.index.unwrap_or_default().compile(top.at("index"));

        let describe = |RowFilters { apply_to, mode, rules }| RowFilterDetails { count: rules.len(), apply_to, mode };
        Some(TablePlan {
            source: source?,
            target: target?,
            keys: self.keys,
            column_mapping: self.column_mapping.0,
            include_columns: self.compare.include_columns,
            exclude_columns: self.compare.exclude_columns.unwrap_or_default(),
            ignore_columns: self.ignore_columns,
            cleanup,
            tolerances: self.tolerance.0.into_iter().map(|(column, Limit(limit))| (column, limit)).collect(),
            string_rules: self.string_rules.0,
            exclude_keys,
            row_filters: row_filters.map(describe),
            duplicate_keys: self.duplicate_keys,
            include_row_samples: self.output.include_row_samples.unwrap_or(true),
            include_column_stats: self.output.include_column_stats.unwrap_or(true),
            csv: self.csv.as_written(),
            config_hash,
            resources,
            warnings: Vec::new(),
        })
    }

    fn check_names(&self, top: &mut Place<'_>) {
        top.refuse_if(self.keys.is_empty(), "keys", "at least one key column is required");
        let mut seen = HashSet::new();
        for key in &self.keys {
            top.refuse_if(key.trim().is_empty(), "keys", "a name is blank");
            top.refuse_if(!seen.insert(key), "keys", format_args!("{} is listed twice", quoted(key)));
        }
        let mut owners = HashMap::new();
        for (source, target) in &self.column_mapping.0 {
            let key = format!("column_mapping.{source}");
            top.refuse_if(source.trim().is_empty() || target.trim().is_empty(), &key, "a name is blank");
            if let Some(owner) = owners.insert(target, source) {
                top.refuse(&key, format_args!("{} is the counterpart of {} already", quoted(target), quoted(owner)));
            }
        }
    }

    fn check_comparisons(&self, cleanup: &Cleanup, top: &mut Place<'_>) {
        let keys: HashSet<&String> = self.keys.iter().collect();
        let reason = "cannot apply to a key, since rows are paired by equal keys";
        for (column, _) in &self.tolerance.0 {
            top.refuse_if(keys.contains(column), &format!("tolerance.{column}"), format_args!("`tolerance` {reason}"));
        }
        for (column, rules) in &self.string_rules.0 {
            let path = format!("string_rules.{column}");
            let comparison = top.take(&path, Comparison::compile(cleanup, rules, None, false));
            if let Some(rule) = comparison.and_then(|found| found.unfit_for_key()).filter(|_| keys.contains(column)) {
                top.refuse(&path, format_args!("`{rule}` {reason}"));
            }
        }
    }

    fn exclude_keys(&self, top: &mut Place<'_>) -> Vec<Vec<String>> {
        let mut excluded = Vec::new();
        for (at, ByColumn(entry)) in self.filters.exclude_keys.iter().enumerate() {
            let written: HashMap<&String, &str> =
                entry.iter().map(|(key, value)| (key, value.text_or_empty())).collect();
            let values = self.keys.iter().map(|key| Some((*written.get(key)?).to_owned())).collect::<Option<Vec<_>>>();
            match values.filter(|values| values.len() == entry.len()) {
                Some(values) => excluded.push(values),
                None => top.refuse(&format!("filters.exclude_keys[{at}]"), "must hold exactly the columns in `keys`"),
            }
        }
        excluded
    }
}

impl Compare {
    fn cleanup(&self) -> Cleanup {
        let nulls = self.normalize_nulls.clone().unwrap_or_else(|| Cleanup::DEFAULT_NULLS.map(String::from).into());
        Cleanup::new(self.trim_whitespace.unwrap_or(true), self.case_insensitive, &nulls)
    }
}
