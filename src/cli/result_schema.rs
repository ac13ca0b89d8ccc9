//! The JSON Schema of a result.
//!
//! The summary and the other metadata are described by the very types that are written. Rows and events are written
//! by hand, for speed, so the types here only describe them; a test holds real results of every kind against them.

#![allow(dead_code)]

use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};
use tieout::matching::kind::Kind;
use tieout::matching::summary::Summary;
use tieout::report::{IndexSelection, RunInfo};
use tieout::rules::DataQuality;

const NAME: &str = "reconify.engine.result.v1";

/// One row of a source. Amounts are in minor units.
#[derive(JsonSchema)]
struct Transaction {
    /// The source's name, a hyphen, and the number of the data row.
    id: String,
    /// RFC 3339.
    date: String,
    amount: i64,
    /// Empty if the row has none, as are `reference` and `name`.
    currency: String,
    reference: String,
    name: String,
    source: String,
    /// Every cell, after `standardize` and `cleanse`. Absent with `skip_raw`.
    #[schemars(skip_serializing_if = "BTreeMap::is_empty")]
    raw: BTreeMap<String, String>,
    /// What duplicates share: the `group_col` cell, else the reference.
    #[schemars(skip_serializing_if = "String::is_empty")]
    group_key: String,
    #[schemars(skip_serializing_if = "BTreeMap::is_empty")]
    financials: BTreeMap<String, i64>,
    #[schemars(skip_serializing_if = "Vec::is_empty")]
    financial_checks: Vec<Check>,
    file: String,
    /// The physical line on which the row starts, from 1.
    line: u64,
    /// The columns that standardizing changed.
    #[schemars(skip_serializing_if = "Vec::is_empty")]
    standardized: Vec<String>,
}

/// One financial field against its expectation, in minor units.
#[derive(JsonSchema)]
struct Check {
    field: String,
    actual: i128,
    expected: i128,
    /// `actual` less `expected`.
    diff_minor: i128,
    tolerance_minor: u64,
    #[schemars(extend("enum" = ["match", "diff", "unchecked"]))]
    status: String,
}

/// A row that no pass took.
#[derive(JsonSchema)]
struct Unmatched {
    #[schemars(flatten)]
    transaction: Transaction,
    /// Why a pass passed over it.
    #[schemars(skip_serializing_if = "String::is_empty")]
    reason: String,
    /// The id of an unmatched row opposite with the same reference.
    #[schemars(skip_serializing_if = "String::is_empty")]
    near: String,
    /// The ids of rows that it could equally have been paired with.
    #[schemars(skip_serializing_if = "Vec::is_empty")]
    candidates: Vec<String>,
}

/// What a pass says of the rows that it put together.
#[derive(JsonSchema)]
struct Pairing {
    /// The pass's `type`.
    pass: String,
    /// Left less right, in an amount difference.
    #[schemars(skip_serializing_if = "Option::is_none")]
    diff_minor: Option<i128>,
    /// The most days between a left and a right row, in a timing difference.
    #[schemars(skip_serializing_if = "Option::is_none")]
    days_diff: Option<u32>,
}

/// One row of each side.
#[derive(JsonSchema)]
struct OneToOne {
    left: Transaction,
    right: Transaction,
    #[schemars(flatten)]
    pairing: Pairing,
    /// How alike the names are, from 0 to 1, if a name pass paired the rows.
    #[schemars(skip_serializing_if = "Option::is_none")]
    score: Option<f64>,
    /// The codec, if that pass counts words that sound alike as shared.
    #[schemars(skip_serializing_if = "Option::is_none")]
    phonetic: Option<String>,
}

/// One left row against the sum of right rows.
#[derive(JsonSchema)]
struct OneToMany {
    left: Transaction,
    rights: Vec<Transaction>,
    #[schemars(flatten)]
    pairing: Pairing,
}

/// Sum against sum.
#[derive(JsonSchema)]
struct ManyToMany {
    lefts: Vec<Transaction>,
    rights: Vec<Transaction>,
    #[schemars(flatten)]
    pairing: Pairing,
}

/// Rows of one source that share a group key.
#[derive(JsonSchema)]
struct Duplicate {
    source: String,
    /// The group key.
    reference: String,
    transactions: Vec<Transaction>,
}

/// A key that several left rows hold, so that none can claim its right rows.
#[derive(JsonSchema)]
struct AmbiguousGroup {
    /// The key.
    reference: String,
    left_rows: Vec<Transaction>,
    rights: Vec<Transaction>,
    pass: String,
}

/// A left row that several sets of right rows add up to.
#[derive(JsonSchema)]
struct AmbiguousSubset {
    left: Transaction,
    alternatives: Vec<Vec<Transaction>>,
    pass: String,
}

/// A left row whose search for a subset was not finished.
#[derive(JsonSchema)]
struct SkippedSubset {
    left: Transaction,
    /// `candidate_limit_exceeded` or `timeout`.
    reason: String,
    pass: String,
}

/// A row and its reversal.
#[derive(JsonSchema)]
struct Offset {
    source: String,
    transactions: Vec<Transaction>,
    pass: String,
}

/// One check of one row.
#[derive(JsonSchema)]
struct Financial {
    transaction: Transaction,
    check: Check,
}

/// The figures of one counterpart.
#[derive(JsonSchema)]
struct SourceSummary {
    source: String,
    summary: Summary,
}

/// What the rules did to one source.
#[derive(JsonSchema)]
struct SourceQuality {
    source: String,
    data_quality: DataQuality,
}

/// A whole result in `json` or `json-stream`.
#[derive(JsonSchema)]
struct Document {
    #[schemars(extend("const" = NAME))]
    schema: String,
    run_info: Option<RunInfo>,
    index_selection: IndexSelection,
    pair: String,
    left_source: String,
    /// The counterparts, joined by commas.
    right_source: String,
    summary: Summary,
    /// The figures of each counterpart, if there are several.
    by_source: Option<BTreeMap<String, Summary>>,
    /// What the rules did, for each source that has any.
    data_quality: Option<BTreeMap<String, DataQuality>>,
}

fn payload(kind: Kind, generator: &mut SchemaGenerator) -> Schema {
    use Kind::*;
    let mut schema = match kind {
        Match | AmountDiff | TimingDiff => generator.subschema_for::<OneToOne>(),
        UnmatchedLeft | UnmatchedRight => generator.subschema_for::<Unmatched>(),
        Duplicate => generator.subschema_for::<self::Duplicate>(),
        GroupedMatch | GroupedAmountDiff | GroupedTimingDiff | SubsetSumMatch => generator.subschema_for::<OneToMany>(),
        ManyToManyMatch | ManyToManyAmountDiff | ManyToManyTimingDiff => generator.subschema_for::<ManyToMany>(),
        AmbiguousGroup => generator.subschema_for::<self::AmbiguousGroup>(),
        SubsetSumAmbiguous => generator.subschema_for::<AmbiguousSubset>(),
        SubsetSumSkipped => generator.subschema_for::<SkippedSubset>(),
        Offset => generator.subschema_for::<self::Offset>(),
        _ => generator.subschema_for::<Financial>(),
    };
    let gap = [(kind.is_amount_diff(), "diff_minor"), (kind.is_timing_diff(), "days_diff")];
    if let Some((_, field)) = gap.into_iter().find(|(has_it, _)| *has_it) {
        schema.insert("required".to_owned(), json!([field]));
    }
    schema
}

/// Fits a whole document, and each line of `ndjson`.
pub fn schema(mut generator: SchemaGenerator) -> Schema {
    let mut document = Document::json_schema(&mut generator).to_value();
    let mut lines = vec![
        ("run_info", generator.subschema_for::<RunInfo>()),
        ("index_selection", generator.subschema_for::<IndexSelection>()),
        ("data_quality", generator.subschema_for::<SourceQuality>()),
        ("source_summary", generator.subschema_for::<SourceSummary>()),
        ("summary", generator.subschema_for::<Summary>()),
    ];
    let mut required = json!(["schema", "index_selection", "pair", "left_source", "right_source", "summary"]);
    for kind in Kind::ALL {
        let payload = payload(kind, &mut generator);
        document["properties"][kind.section()] = json!({"type": "array", "items": payload});
        required.as_array_mut().expect("it is a list").extend((kind <= Kind::Duplicate).then(|| kind.section().into()));
        lines.push((kind.name(), payload));
    }
    document["required"] = required;
    let line = |(name, data): (&str, Schema)| {
        let properties = json!({"schema": {"const": NAME}, "type": {"const": name}, "data": data});
        json!({"type": "object", "properties": properties, "required": ["schema", "type", "data"]})
    };
    let lines: Vec<Value> = lines.into_iter().map(line).collect();
    let mut definitions: Map<String, Value> = generator.take_definitions(true);
    definitions.insert("Document".to_owned(), document);
    definitions.insert("Line".to_owned(), json!({"description": "One line of `ndjson`.", "oneOf": lines}));
    json_schema!({
        "$schema": generator.settings().meta_schema,
        "title": NAME,
        "oneOf": [{"$ref": "#/$defs/Document"}, {"$ref": "#/$defs/Line"}],
        "$defs": definitions,
    })
}
