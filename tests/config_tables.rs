//! Table jobs: what they compile to, and what is refused with which words.

use std::path::Path;

use tieout::config::{self, Config, Dialect, Document};
use tieout::matching::plan::Files;
use tieout::table::plan::{DuplicateKeys, TablePlan};

fn text(rest: &str) -> String {
    format!("<<: {{type: tabular, source: old.csv, target: new/*.csv, keys: [id, region]}}\n{rest}")
}

fn parse(rest: &str) -> tieout::Result<TablePlan> {
    config::parse_table(&text(rest))
}

#[test]
fn defaults_are_filled_in() {
    let plan = parse("").unwrap();
    assert_eq!(plan.target.files, Files::Pattern { folder: "".into(), pattern: "new/*.csv".into() });
    assert_eq!((plan.csv.delimiter.as_str(), plan.csv.encoding.as_str(), plan.csv.header), (",", "utf-8", true));
    assert_eq!((plan.source.file_settings.delimiter, plan.duplicate_keys), (None, DuplicateKeys::Error));
    assert!(plan.include_row_samples && plan.include_column_stats && plan.include_columns.is_none());
    assert!(plan.source.rules.is_empty() && plan.row_filters.is_none() && plan.warnings.is_empty());
}

#[test]
fn values_are_taken_as_written() {
    let plan = parse(
        "tolerance: {net: 0.1, tax: 1e-3, rate: 0.30000000000000000001}
filters: {exclude_keys: [{region: ~, id: 007}, {id: 1.50, region: true}]}",
    );
    let plan = plan.unwrap();
    assert_eq!(plan.exclude_keys, [["007", ""], ["1.50", "true"]]);
    let limits: Vec<String> = plan.tolerances.iter().map(|(_, limit)| limit.to_string()).collect();
    assert_eq!(limits, ["0.1", "0.001", "0.30000000000000000001"]);
}

#[test]
fn a_side_adds_to_the_settings_of_the_job() {
    let plan = parse(
        "csv: {delimiter: ';', encoding: UTF_8, thousands: ' '}
standardize: {name: [uppercase]}
cleanse: {rules: [{condition: excel_error, action: null}]}
normalization: {code: [{op: trim, args: [code]}]}
filters: {row_filters: {apply_to: target, rules: [{column: state, op: is_null}]}}
sides:
  target:
    csv: {decimal: ',', encoding: windows-1252}
    standardize: {city: [titlecase]}
    cleanse: {rules: [{condition: empty, action: skip_row}]}",
    );
    let TablePlan { source, target, row_filters, .. } = plan.unwrap();
    assert_eq!([&source, &target].map(|side| side.file_settings.delimiter), [Some(b';'); 2]);
    assert_eq!([&source, &target].map(|side| side.file_settings.encoding.is_some()), [false, true]);
    assert_eq!([&source, &target].map(|side| side.amounts.decimal()), ['.', ',']);
    let counts = [source.rules, target.rules].map(|rules| {
        let cleansing = rules.cleanse.unwrap().rules.len();
        (rules.standardize.chains.len(), cleansing, rules.normalization.0.len(), rules.row_filters.is_some())
    });
    assert_eq!(counts, [(1, 1, 1, false), (2, 2, 0, true)]);
    assert_eq!(row_filters.unwrap().count, 1);
}

#[test]
fn a_wrong_key_is_refused_once_by_its_path() {
    let pipeline = "normalization: {a: [{op: trim, args: [b]}]}";
    for (rest, start) in [
        ("type: text\nmode: line_by_line", "type: tieout has no `text` jobs"),
        ("format: parquet", "format: \"parquet\" is unknown"),
        ("compare: {trim_whitspace: no}", "compare.trim_whitspace: unknown key; did you mean \"trim_whitespace\"?"),
        ("compare:", "compare: expected a mapping, found no value"),
        ("compare: {normalize_nulls: [NULL]}", "compare.normalize_nulls[0]: expected text, found NULL, which without"),
        ("source: ''", "source: needs a file's path"),
        ("source: '-'\ntarget: '-'", "target: only one side"),
        ("keys: []", "keys: at least one"),
        ("keys: [id, id]", "keys: \"id\" is listed twice"),
        ("column_mapping: {a: x, b: x}", "column_mapping.b: \"x\" is the counterpart of \"a\""),
        ("tolerance: {net: -1}", "tolerance.net: expected a number of at least 0"),
        ("tolerance: {net: .nan}", "tolerance.net: expected a number of at least 0"),
        ("tolerance: {id: 1}", "tolerance.id: `tolerance` cannot apply to a key"),
        ("string_rules: {id: [contains]}", "string_rules.id: `contains` cannot apply to a key"),
        ("string_rules: {a: [regex_extract: {pattern: x}]}", "string_rules.a: regex_extract: the pattern \"x\" has no"),
        ("string_rules: {a: [regex_extract: {group: x, pattern: x}]}", "string_rules.a[0].regex_extract.group:"),
        ("filters: {exclude_keys: [{id: 1}]}", "filters.exclude_keys[0]: must hold exactly"),
        ("filters: {exclude_keys: [{id: 1, region: a, more: b}]}", "filters.exclude_keys[0]: must hold exactly"),
        ("filters: {row_filters: {rules: [{column: a, op: in}]}}", "filters.row_filters.rules[0]:"),
        ("csv: {delimiter: '||'}", "csv.delimiter:"),
        ("sides: {target: {csv: {delimiter: '||'}}}", "sides.target.csv.delimiter:"),
        ("standardize: {a: [shout]}", "standardize:"),
        ("tolerance: {net: 1e999}", "tolerance.net: expected a number"),
        ("normalization: {a: []}", "normalization"),
        (
            &format!("{pipeline}\nsides: {{source: {{{pipeline}}}}}"),
            "sides.source.normalization: \"a\" has a top-level",
        ),
        ("index: {partition_count: 1}", "index.partition_count:"),
    ] {
        let error = parse(rest).expect_err(rest);
        assert!(error.message().starts_with(start), "{start} is not the start of {error}");
    }
}

#[test]
fn the_hash_follows_the_settings_and_not_the_layout() {
    let hash = |rest| parse(rest).unwrap().config_hash;
    assert_eq!(hash("tolerance: {net: 1}"), hash("# cents\ntolerance:\r\n  'net':   1\n"));
    assert_ne!(hash("tolerance: {net: 1}"), hash("tolerance: {net: 2}"));
    assert_eq!(hash("").len(), 64);
}

#[test]
fn the_wrong_command_names_the_right_one() {
    let document = Document::parse(&text(""), Path::new("")).unwrap();
    assert_eq!(document.dialect(), Some(Dialect::Table));
    assert!(document.check().problems.is_empty());
    assert!(Config::parse(&text(""), Path::new("")).unwrap_err().help().unwrap().contains("tieout run"));
    assert_eq!(config::parse_table("# nothing yet").unwrap_err().message(), "the config is empty");
}

#[test]
fn the_schema_requires_what_the_loader_does() {
    let schema = config::schema(Dialect::Table).to_value();
    assert_eq!(schema["required"], serde_json::json!(["type", "source", "target", "keys"]));
}
