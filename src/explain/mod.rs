//! Sums up a result that was written earlier, in any of the JSON formats.
//!
//! The result is streamed. Memory follows the number of exceptions asked for, not the result's size.

mod read;

use std::collections::BTreeMap;
use std::io::Read;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::error::{Error, Result};
use crate::matching::kind::Kind;

/// The kinds that are listed first, and even where there are none.
const BASIC_KINDS: [Kind; 13] = [
    Kind::Match,
    Kind::UnmatchedLeft,
    Kind::UnmatchedRight,
    Kind::AmountDiff,
    Kind::TimingDiff,
    Kind::Duplicate,
    Kind::GroupedMatch,
    Kind::GroupedAmountDiff,
    Kind::GroupedTimingDiff,
    Kind::ManyToManyMatch,
    Kind::ManyToManyAmountDiff,
    Kind::ManyToManyTimingDiff,
    Kind::AmbiguousGroup,
];

/// A result in short.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(title = "tieout explanation")]
pub struct Explanation {
    /// `reconify.engine.explanation.v1`.
    pub schema: &'static str,
    /// The result's summary, as it was written.
    #[schemars(with = "BTreeMap<String, Value>")]
    pub summary: Box<RawValue>,
    /// The summary of each counterpart, if there are several.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(with = "BTreeMap<String, BTreeMap<String, Value>>")]
    pub by_source: BTreeMap<String, Box<RawValue>>,
    /// The summary's count of each kind of outcome.
    pub findings: Vec<Finding>,
    /// The first exceptions, in the order of `findings`.
    pub top_exceptions: Vec<Exception>,
    /// All exceptions. A group of duplicates is one, and is not counted if the result lists no events.
    pub exceptions_total: u64,
    /// Whether there are more exceptions than are shown.
    pub truncated: bool,
}

/// How often one kind of outcome occurred.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Finding {
    /// The kind.
    pub category: &'static str,
    /// Its events; for `duplicates`, their rows.
    pub count: u64,
}

/// One event that someone has to look at.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Exception {
    /// The event's `type`.
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// Its fields. A long list of rows is cut short, and `rows_omitted` then says by how many.
    #[schemars(with = "BTreeMap<String, Value>")]
    pub data: BTreeMap<String, Field>,
}

/// One field of an [`Exception`].
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Field {
    /// A difference of sums, which may need more than 64 bits.
    Money(i128),
    /// Anything else.
    Json(Value),
}

/// Reads a whole result, and keeps its first `top` exceptions. A result that is cut short is an error.
pub fn explain(result: impl Read, top: usize) -> Result<Explanation> {
    let mut found = read::read(result, top)?;
    let summary = found.summary.take().ok_or_else(|| cut_short("it has no summary"))?;
    let figures: BTreeMap<String, Value> =
        serde_json::from_str(summary.get()).map_err(|_| not_a_result("its summary is no object"))?;
    let lists_events = figures.get("result_mode").is_none_or(|mode| mode != "summary_only");
    let lists_matches = figures.get("result_mode").is_none_or(|mode| mode == "all");

    let (mut findings, mut top_exceptions, mut exceptions_total) = (Vec::new(), Vec::new(), 0_u64);
    for kind in BASIC_KINDS.into_iter().chain(Kind::ALL.into_iter().filter(|kind| !BASIC_KINDS.contains(kind))) {
        let (count, listed) =
            (figures.get(&counter(kind)).and_then(Value::as_u64).unwrap_or(0), found.listed[kind as usize]);
        let should_list = if kind.is_exception() { lists_events } else { lists_matches };
        // The summary counts the rows of duplicates, and the result lists their groups.
        let is_whole = if kind == Kind::Duplicate { (count == 0) == (listed == 0) } else { count == listed };
        if should_list && !is_whole {
            return Err(cut_short(&format!("its summary has {count} for {}, but it lists {listed}", counter(kind))));
        }
        if count > 0 || BASIC_KINDS.contains(&kind) {
            findings.push(Finding {
                category: if kind == Kind::AmbiguousGroup { kind.name() } else { kind.section() },
                count,
            });
        }
        if kind.is_exception() {
            exceptions_total = exceptions_total.saturating_add(if kind == Kind::Duplicate { listed } else { count });
            top_exceptions.append(&mut found.kept[kind as usize]);
        }
    }
    top_exceptions.truncate(top);
    let truncated = exceptions_total > top_exceptions.len() as u64;
    let (schema, by_source) = ("reconify.engine.explanation.v1", found.by_source);
    Ok(Explanation { schema, summary, by_source, findings, top_exceptions, exceptions_total, truncated })
}

/// The key under which a summary counts a kind.
fn counter(kind: Kind) -> String {
    match kind {
        Kind::Match | Kind::UnmatchedLeft | Kind::UnmatchedRight => kind.section().to_owned(),
        Kind::Duplicate | Kind::AmbiguousGroup | Kind::Offset => format!("{}_count", kind.name()),
        _ => format!("{}_count", kind.section()),
    }
}

fn cut_short(sign: &str) -> Error {
    Error::bad_row(format!("the result is cut short: {sign}"))
        .with_help("run the reconciliation again, or copy the whole file")
}

fn not_a_result(sign: &str) -> Error {
    Error::bad_row(format!("this is not a result of tieout reconcile: {sign}"))
        .with_help("give a file that was written with --format json, json-stream or ndjson")
}
