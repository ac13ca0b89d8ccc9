//! Pair configs: what they compile to, and what is refused with which words.

use std::path::Path;

use tieout::ErrorKind;
use tieout::config::{self, Config, Dialect, Document};
use tieout::matching::plan::{DuplicatePolicy, Files, GroupBy, Limits, Method, ResultMode};
use tieout::source::FileType;
use tieout::spill::Backend;

/// Sources `bank` and `books` and the pair `main`, with further keys for the bank's parser, the pair and the top.
fn text(parser: &str, pair: &str, top: &str) -> String {
    format!(
        "version: 1
sources:
  books:
    file_pattern: books.csv
    parser: &parser {{date_col: Date, date_layout: 20060102, amount_col: Amount, ref_col: Ref, name_col: Name}}
  bank:
    file_pattern: bank/*.csv
    parser: {{<<: *parser, {parser}}}
pairs:
  main: {{<<: {{left: books, right: bank}}, {pair}}}
{top}"
    )
}

fn parse(parser: &str, pair: &str, top: &str) -> tieout::Result<Config> {
    Config::parse(&text(parser, pair, top), Path::new("jobs"))
}

#[track_caller]
fn assert_refused(result: tieout::Result<Config>, start: &str) {
    let error = result.expect_err(start);
    assert_eq!(error.kind(), ErrorKind::Config);
    assert!(error.message().starts_with(start), "{start} is not the start of {error}");
}

#[test]
fn defaults_are_filled_in() {
    let config = parse("", "", "").unwrap();
    let plan = config.pair(None).unwrap();
    assert_eq!((plan.name.as_str(), plan.left.name.as_str()), ("main", "books"));
    assert_eq!(plan.rights[0].files, Files::Pattern { folder: "jobs".into(), pattern: "bank/*.csv".into() });
    assert_eq!(plan.rights[0].duplicate_policy, DuplicatePolicy::Flag);
    assert!(matches!(&plan.passes[..], [pass] if matches!(pass.method, Method::Reference)));
    assert_eq!(plan.passes[0].limits, Limits::default());
    assert_eq!(config.resources().backend, Backend::Auto);
    assert!(config.warnings().is_empty());
}

#[test]
fn empty_strings_and_zeros_select_the_default() {
    let parser = "type: '', tz: '', thousands: '', decimal: '', currency_col: '', duplicate_policy: '', sheet: ''";
    let pair = "date_window: '', name_mode: '', result_mode: '', name_match_threshold: 0, rights: []";
    let config = parse(parser, pair, "timezone: ''\nindex: {backend: '', max_memory_mb: 0, spill_dir: ''}").unwrap();
    assert_eq!(config.pair(None).unwrap().passes[0].limits, Limits::default());
    assert_eq!((config.resources().max_memory_mb, config.resources().spill_dir), (None, None));
}

#[test]
fn settings_reach_the_plan() {
    let parser = "type: ' CSV ', delimiter: '\\t', skip_rows: 2, encoding: latin-1, footer_starts: Total, \
        control_total: yes, files_overlap: 1, on_bad_row: reject, duplicate_policy: latest, skip_raw: true";
    let top = "index: {backend: disk, max_memory_mb: 64, partition_count: 8}";
    let config = parse(parser, "name_mode: tokens, date_window: 0D, result_mode: summary_only", top).unwrap();
    let bank = config.source("bank").unwrap();
    let shape = &bank.file_settings;
    assert_eq!((shape.file_type, shape.delimiter, shape.skip_rows), (FileType::Csv, Some(b'\t'), Some(2)));
    assert_eq!(shape.encoding.unwrap().name(), "windows-1252");
    assert!(bank.control_total && bank.files_overlap && bank.rejects_bad_rows && bank.skip_raw);
    assert_eq!(bank.duplicate_policy, DuplicatePolicy::Latest);

    let plan = config.pair(Some("main")).unwrap();
    assert!(matches!(&plan.passes[1].method, Method::Names(names) if names.threshold == 0.5));
    assert_eq!((plan.passes[1].limits.window_days, plan.result_mode), (Some(0), Some(ResultMode::SummaryOnly)));
    let resources = config.resources();
    assert_eq!(
        (resources.backend, resources.max_memory_mb, resources.partition_count),
        (Backend::Disk, Some(64), Some(8))
    );
}

#[test]
fn timezone_is_the_default_for_tz() {
    let config = parse("tz: Asia/Tokyo, date_layout: [02.01.06, '%Y%m%d']", "", "timezone: Europe/Berlin").unwrap();
    let [bank, books] = ["bank", "books"].map(|name| config.source(name).unwrap().transaction.date_format);
    assert_eq!([&bank, &books].map(|dates| dates.zone().unwrap().name()), ["Asia/Tokyo", "Europe/Berlin"]);
    assert_eq!([bank.layouts(), books.layouts()].concat(), ["02.01.06", "%Y%m%d", "20060102"]);
}

#[test]
fn a_pass_replaces_only_the_limits_that_it_sets() {
    let pair = "date_window: 3d, amount_tolerance_minor: 5, amount_tolerance_pct: 0.10, passes: [
        {type: many_to_one, group_by: name, amount_tolerance_minor: 0},
        {type: subset_sum, date_window: 9d, max_candidates: 0, max_subset_size: 4, candidate_filters: {same_sign: no}}]";
    let passes = parse("", pair, "").unwrap().pair(None).unwrap().passes;
    let tolerance_pct = "0.1".parse().unwrap();
    assert_eq!(passes[0].limits, Limits { window_days: Some(3), tolerance_minor: 0, tolerance_pct });
    assert_eq!(passes[1].limits, Limits { window_days: Some(9), tolerance_minor: 5, tolerance_pct });
    assert!(matches!(passes[0].method, Method::ManyToOne(GroupBy::Name)));
    let Method::SubsetSum(subset) = passes[1].method else { panic!("the second pass is a subset sum") };
    assert_eq!((subset.candidates_max, subset.subset_size_max), (24, 4));
    assert!(subset.filter_by_date && !subset.filter_by_sign);
}

#[test]
fn a_wrong_parser_key_is_refused_by_its_path() {
    for (parser, start) in [
        ("ref_colum: x", ".ref_colum: unknown key; did you mean \"ref_col\"?"),
        ("type: cvs", ".type: \"cvs\" is unknown; did you mean \"csv\"?"),
        ("date_col: ''", ".date_col: is required"),
        ("date_col: [a]", ".date_col: expected text"),
        ("date_layout: []", ".date_layout:"),
        ("date_layout: YYYY-MM-DD", ".date_layout:"),
        ("tz: Europe/Berlim", ".tz:"),
        ("multiplier: 0", ".multiplier:"),
        ("decimal: ',', thousands: ','", ".thousands:"),
        ("delimiter: ';;'", ".delimiter:"),
        ("type: xlsx, delimiter: ';'", ".delimiter: does nothing"),
        ("encoding: klingon", ".encoding:"),
        ("amount_col: ~", ".amount_col: is required"),
        ("debit_col: Out, credit_col: In", ".amount_col: cannot stand beside"),
        ("amount_col: ~, debit_col: Out", ".debit_col: needs `credit_col`"),
        ("debit_is_signed: true", ".debit_is_signed: needs `debit_col`"),
        ("sign_values: {negative: [S], positive: [H]}", ".sign_values: needs `sign_col`"),
        ("sign_col: Side", ".sign_col: needs `sign_values`"),
        ("sign_col: Side, sign_values: {negative: S}", ".sign_values.negative: expected a list"),
        ("control_total: true", ".control_total: needs `footer_starts`"),
        ("ref_col: ~, ref_pattern: x", ".ref_pattern: needs `ref_col`"),
        ("ref_pattern: '('", ".ref_pattern:"),
        ("header: false, date_col: 1, amount_col: 2, ref_col: 3", ".name_col: with `header: false`"),
        ("financials: {gross_col: Gross}", ".financials.net_col:"),
    ] {
        assert_refused(parse(parser, "", ""), &format!("sources.bank.parser{start}"));
    }
}

#[test]
fn a_wrong_pair_key_is_refused_by_its_path() {
    for (pair, start) in [
        ("left: book", ".left: \"book\" is not a source; did you mean \"books\"?"),
        ("left: bank", ".right: \"bank\" is in this pair already"),
        ("right: ~", ": `right` or `rights` is required"),
        ("right: ~, rights: [bank, bank]", ".rights[1]: \"bank\" is in this pair already"),
        ("date_window: 3", ".date_window: \"3\" is not a number of days"),
        ("date_window: -1d", ".date_window:"),
        ("amount_tolerance_minor: 0.05", ".amount_tolerance_minor: expected a whole number"),
        ("amount_tolerance_pct: 101", ".amount_tolerance_pct: must be from 0 to 100"),
        ("amount_tolerance_pct: .inf", ".amount_tolerance_pct: expected a number"),
        ("name_match_threshold: 1", ".name_match_threshold:"),
        ("passes: []", ".passes: is empty"),
        ("passes: [{type: subset_sun}]", ".passes[0].type: \"subset_sun\" is unknown"),
        ("name_mode: tokens, passes: [{type: amount_date}]", ".name_mode:"),
        ("passes: [{type: amount_date, phonetic: soundex}]", ".passes[0].phonetic:"),
        ("passes: [{type: reversals, amount_tolerance_minor: 1}]", ".passes[0].amount_tolerance_minor:"),
        (
            "passes: [{type: subset_sum, candidate_filters: {currency: false}}]",
            ".passes[0].candidate_filters.currency:",
        ),
    ] {
        assert_refused(parse("", pair, ""), &format!("pairs.main{start}"));
    }
}

#[test]
fn all_problems_are_listed_together() {
    let text = text("multiplier: many, tz: Mars", "date_window: soon", "timezone: Moon\nindex: {spill_dir: ../x}");
    let document = Document::parse(&text.replace("version: 1", "version: 2"), Path::new("")).unwrap();
    let paths: Vec<String> = document.check().problems.into_iter().map(|problem| problem.path).collect();
    let parser = |key| format!("sources.bank.parser.{key}");
    let expected =
        [&parser("multiplier"), "version", "timezone", "index.spill_dir", &parser("tz"), "pairs.main.date_window"];
    assert_eq!(paths, expected);
    assert_refused(document.to_pairs(), "6 problems:\n  sources.bank.parser.multiplier: ");
}

#[test]
fn a_list_item_keeps_its_position_after_an_unreadable_one() {
    let error =
        parse("", "passes: [{type: x}, {type: amount_date}, {type: amount_date, date_window: x}]", "").unwrap_err();
    let paths: Vec<&str> = error.message().lines().skip(1).map(|line| line.split(':').next().unwrap().trim()).collect();
    assert_eq!(paths, ["pairs.main.passes[0].type", "pairs.main.passes[2].date_window"]);
}

#[test]
fn a_source_with_a_fault_does_not_fault_its_pairs_too() {
    let text = text("", "", "").replace("    file_pattern: books.csv\n", "");
    assert_refused(Config::parse(&text, Path::new("")), "sources.books: `file_pattern` is required");
}

#[test]
fn each_rule_section_of_a_source_is_checked() {
    let rules = "standardize: {Ref: [upercase]}
    cleanse: {rules: [{condition: empty, action: replace}]}
    row_filters: {apply_to: target, rules: [{column: State, op: equals}]}
    file_pattern: books.csv";
    let document = Document::parse(&text("", "", "").replace("file_pattern: books.csv", rules), Path::new("")).unwrap();
    let paths: Vec<String> = document.check().problems.into_iter().map(|problem| problem.path).collect();
    let expected = ["standardize", "cleanse.rules[0]", "row_filters.rules[0]", "row_filters.apply_to"];
    assert_eq!(paths, expected.map(|key| format!("sources.books.{key}")));
}

#[test]
fn idle_settings_that_reconify_tolerates_only_warn() {
    let pair = "passes: [{type: reference_one_to_one, group_by: name, timeout_ms: 5}]";
    let config = parse("type: csv, sheet: March, ref_col: ~", pair, "").unwrap();
    let paths: Vec<&str> = config.warnings().iter().map(|warning| warning.split(':').next().unwrap()).collect();
    let pass = |key| format!("pairs.main.passes[0].{key}");
    assert_eq!(paths, ["sources.bank.parser.sheet", &pass("group_by"), &pass("timeout_ms"), "pairs.main"]);
}

#[test]
fn several_pairs_need_a_name() {
    let config = parse("", "", "  back: {left: bank, right: books}").unwrap();
    assert_eq!(config.pair_names(), ["back", "main"]);
    assert!(config.pair(None).unwrap_err().help().unwrap().contains("--pair: \"back\", \"main\""));
    assert!(config.pair(Some("mian")).unwrap_err().help().unwrap().starts_with("did you mean \"main\"?"));
}

#[test]
fn a_file_anchors_its_patterns_and_is_named_in_errors() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tieout.yaml");
    assert_eq!(Config::load(&path).unwrap_err().file(), Some(path.as_path()));
    std::fs::write(&path, text("", "", "")).unwrap();
    let files = Config::load(&path).unwrap().source("books").unwrap().files;
    assert_eq!(files, Files::Pattern { folder: folder.path().to_owned(), pattern: "books.csv".into() });
    let error = config::load_table(&path).unwrap_err();
    assert!(error.file() == Some(&path) && error.help().unwrap().contains("tieout reconcile"));
}

#[test]
fn the_manual_has_a_valid_example_and_lists_every_key() {
    let manual = include_str!("../docs/config.md");
    let example = manual.split("```").nth(1).unwrap().strip_prefix("yaml").unwrap();
    assert_eq!(Config::parse(example, Path::new("")).unwrap().pair(None).unwrap().passes.len(), 2);

    let schema = config::schema(Dialect::Pairs).to_value();
    assert_eq!(schema["required"], serde_json::json!(["version", "sources"]));
    assert_eq!(schema["$defs"]["Parser"]["properties"]["date_col"]["type"][1], "integer");
    let parts = ["Source", "Parser", "Pair", "Pass", "CandidateFilters", "Index"].map(|name| &schema["$defs"][name]);
    for part in parts.into_iter().chain([&schema]) {
        assert_eq!(part["additionalProperties"], false);
        for key in part["properties"].as_object().unwrap().keys() {
            assert!(manual.contains(&format!("`{key}`")), "docs/config.md lacks {key}");
        }
    }
}
