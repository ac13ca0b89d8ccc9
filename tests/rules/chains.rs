//! Chains of standardizers, in both forms.

use serde_json::{json, to_value};
use tieout::rules::Chain;
use tieout::value::CellKind;

use super::*;

const LONG_FORM: &str = "
standardize:
- {attributeDefId: ref, ruleType: standardize, executionOrder: 1,
   ruleConfig: {standardizer: strip, options: {pattern: '[^A-Z0-9]'}}}
- {attributeDefId: ref, ruleType: standardize, ruleConfig: {standardizer: uppercase}, metadata: {owner: [a, 1]}}
- {attributeDefId: ref, ruleType: standardize, ruleConfig: {standardizer: lowercase}, isActive: false}
- {attributeDefId: memo, ruleType: standardize, isActive: false}
";

#[test]
fn long_rules_run_by_execution_order_and_are_counted() {
    let mut rules = compile(LONG_FORM, "memo|ref", table()).unwrap();
    for (row, expected, changed) in [("x|inv-1", "x|INV1", true), ("x|A1", "x|A1", false), ("x|-", "x|-", false)] {
        assert_eq!(apply(&mut rules, row, 1), expected);
        assert_eq!(rules.standardized_columns() == [1], changed);
    }
    assert_eq!(apply(&mut rules, "x| ", 4), "x| ");
    let expected = json!([
        {"column": "ref", "standardizer": "uppercase", "changed": 1, "unchanged": 2, "kept": 0,
         "metadata": {"owner": ["a", 1]}},
        {"column": "ref", "standardizer": "strip", "changed": 1, "unchanged": 1, "kept": 1},
    ]);
    assert_eq!(to_value(rules.take_quality().standardize).unwrap(), expected);
    assert_eq!(rules.take_quality().standardize[0].changed, 0);
}

#[test]
fn a_tie_in_execution_order_is_warned_of() {
    assert!(settings(LONG_FORM).unwrap().check().unwrap().is_empty());
    let tied = settings(&LONG_FORM.replace("executionOrder: 1", "executionOrder: 0")).unwrap();
    assert!(tied.check().unwrap()[0].contains("executionOrder 0"));
}

#[test]
fn wrong_rules_are_refused_even_when_inactive() {
    assert_refused(&LONG_FORM.replace("lowercase", "lowercas"), "lowercas");
    assert_refused(&LONG_FORM.replace("standardize, isActive: false", "standardize"), "names no `standardizer`");
    assert_refused(&LONG_FORM.replace("isActive", "isActiv"), "isActiv");
    assert_refused(&LONG_FORM.replace("ruleType: standardize", "ruleType: mask"), "mask");
    assert_refused("standardize: {a: strip}", "pattern");
    assert_refused("standardize: {a: []}", "empty");
    assert_refused("standardize: {a: {uppercase: {}, lowercase: {}}}", "share a step");
    assert!(compile(LONG_FORM, "ref", table()).unwrap_err().message().contains("memo"));
    let clash = compile("standardize: {a: address}", "a|a.city", table()).unwrap_err();
    assert!(clash.message().contains("a.city"));
}

#[test]
fn a_chain_by_itself_shows_each_step() {
    let trace = |yaml, input| to_value(Chain::compile(&from_yaml(yaml).unwrap()).unwrap().trace(input)).unwrap();
    let expected = json!({"input": "a-b", "output": "A-B", "status": "changed", "steps": [
        {"standardizer": "strip", "output": "a-b", "status": "kept"},
        {"standardizer": "uppercase", "output": "A-B", "status": "changed"},
    ]});
    assert_eq!(trace(r"[{strip: {pattern: '\D'}}, uppercase]", "a-b"), expected);
    assert_eq!(trace("email", "nobody")["status"], "kept");
    let long = "{ruleType: standardize, attributeDefId: a, ruleConfig: {standardizer: lowercase}}";
    assert_eq!(trace(long, "AB")["output"], "ab");
    assert_eq!(trace("address", "12 Elm St")["parts"], json!({"number": "12", "street": "ELM", "suffix": "STREET"}));
}

#[test]
fn address_parts_are_columns_and_are_reset_for_each_row() {
    let mut rules = compile("standardize: {a: address}", "a", table()).unwrap();
    let (scratch, mut cells) = (Bump::new(), cells(&rules, "12 Elm St"));
    rules.apply(&mut cells, &scratch, 1).unwrap();
    assert_eq!(cells[rules.columns().require("a.street", "").unwrap()].text, "ELM");
    cells[0] = Cell::text("");
    rules.apply(&mut cells, &scratch, 2).unwrap();
    assert!(cells.iter().all(|cell| cell.text.is_empty()));
}

#[test]
fn a_typed_number_stays_one() {
    let mut rules = compile("standardize: {a: {strip: {pattern: '-'}}}", "a", german()).unwrap();
    let (scratch, mut cells) = (Bump::new(), [Cell { text: "-1.234", kind: CellKind::Number }]);
    rules.apply(&mut cells, &scratch, 1).unwrap();
    assert_eq!(cells, [Cell { text: "1.234", kind: CellKind::Number }]);
}
