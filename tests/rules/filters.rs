//! Row filters.

use tieout::ErrorKind;

use super::*;

fn matching(rule: &str) -> Vec<&'static str> {
    let mut rules = compile(&format!("row_filters: {{rules: [{{column: a, {rule}}}]}}"), "a", table()).unwrap();
    let cells = ["007", "7", " 007 ", "Tmp_1", "tmpl", "", "NULL"];
    cells.into_iter().filter(|cell| apply(&mut rules, cell, 1) == "Filtered").collect()
}

#[test]
fn each_op_matches_what_it_says() {
    assert_eq!(matching("op: equals, value: 007"), ["007", " 007 "]);
    assert_eq!(matching("op: equals, value: 007, trim_whitespace: false"), ["007"]);
    assert_eq!(matching("op: not_equals, value: 007"), ["7", "Tmp_1", "tmpl", "", "NULL"]);
    assert_eq!(matching("op: contains, value: mp_"), ["Tmp_1"]);
    assert_eq!(matching("op: contains, value: TMP, case_insensitive: true"), ["Tmp_1", "tmpl"]);
    assert_eq!(matching("op: in, values: [7, tmpl, 'NULL']"), ["7", "tmpl"]);
    assert_eq!(matching("op: regex, pattern: '^T|^$'"), ["Tmp_1"]);
    assert_eq!(matching("op: regex, pattern: '^T', case_insensitive: true"), ["Tmp_1", "tmpl"]);
    assert_eq!(matching("op: is_null"), ["", "NULL"]);
    assert_eq!(matching("op: not_null").len(), 5);
}

#[test]
fn all_rules_must_hold_and_no_rule_filters_nothing() {
    let yaml = "row_filters: {mode: include, rules: [{column: a, op: not_null}, {column: b, op: equals, value: x}]}";
    let mut rules = compile(yaml, "a|b", table()).unwrap();
    assert_eq!(["1|x", "|x", "1|y"].map(|row| apply(&mut rules, row, 1)), ["1|x", "Filtered", "Filtered"]);
    assert_eq!(apply(&mut compile("row_filters: {mode: include}", "a", table()).unwrap(), "1", 1), "1");
}

#[test]
fn tables_filter_before_pipelines_and_pairs_after() {
    let yaml =
        "{normalization: {a: [{op: upper, args: [a]}]}, row_filters: {rules: [{column: a, op: equals, value: X}]}}";
    assert_eq!(apply(&mut compile(yaml, "a", table()).unwrap(), "x", 1), "X");
    assert_eq!(apply(&mut compile(yaml, "a", pair()).unwrap(), "x", 1), "Filtered");
    let generated = yaml.replace("{a:", "{b:").replace("column: a", "column: b");
    assert_eq!(compile(&generated, "a", table()).unwrap_err().kind(), ErrorKind::RowFilter);
}

#[test]
fn a_failed_step_is_forgiven_only_if_the_filter_does_not_depend_on_it() {
    let yaml = "{normalization: {c: [{op: add, args: [a, 1]}]}, row_filters: {rules: [{column: b, op: not_null}]}}";
    let mut rules = compile(yaml, "a|b", pair()).unwrap();
    assert_eq!((apply(&mut rules, "?|x", 1).as_str(), rules.failed_steps().len()), ("Filtered", 0));
    let mut rules = compile(&yaml.replace("column: b", "column: c"), "a|b", pair()).unwrap();
    assert_eq!((apply(&mut rules, "?|x", 1).as_str(), rules.failed_steps().len()), ("?|x|?", 1));
}

#[test]
fn wrong_rules_are_refused_and_useless_ones_warned_of() {
    let yaml = |rule: &str| format!("row_filters: {{rules: [{{column: a, {rule}}}]}}");
    assert_refused(&yaml("op: equals"), "needs `value`");
    assert_refused(&yaml("op: contains, value: ''"), "not empty");
    assert_refused(&yaml("op: in, values: []"), "list of `values`");
    assert_refused(&yaml("op: regex, pattern: '('"), "unclosed group");
    assert_refused(&yaml("op: is_null, value: 1"), "takes none");
    assert!(compile(&yaml("op: equals, value: ''"), "a", table()).unwrap().warnings()[0].contains("is_null"));
}
