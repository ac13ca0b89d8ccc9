//! Cleansing: conditions, actions and counts.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use tieout::ErrorKind;
use tieout::rules::DataQuality;

use super::*;

const CONDITIONS: [&str; 8] =
    ["empty", "text", "invalid_number", "positive", "negative", "zero", "non_finite", "excel_error"];

fn cleanser(rules: &str, header: &str, context: RuleContext) -> Rules {
    compile(&format!("cleanse: {{rules: [{rules}]}}"), header, context).unwrap()
}

fn conditions_of(cell: &str, options: &str, context: fn() -> RuleContext) -> String {
    let holds = |condition: &&str| {
        let yaml = format!("cleanse: {{rules: [{{condition: {condition}, action: skip_row}}], {options}}}");
        apply(&mut compile(&yaml, "a", context()).unwrap(), cell, 1) == "Skipped"
    };
    CONDITIONS.into_iter().filter(holds).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_cell_meets_just_its_conditions() {
    let table: [(&[&str], &str); 7] = [
        (&["", " ", "\t\u{a0}"], "empty"),
        (&["12", " 0.01 ", "+5", "$5", "5CR", "1e999", "1e-999"], "text positive"),
        (&["-12", "(5)", "5-", "5 DR", "\u{2212}5", "-1e3"], "text negative"),
        (&["0", "-0", "0.00", "(0)"], "text zero"),
        (&["nan", "NaN", "-inf", " +Infinity", "∞", "-∞"], "text invalid_number non_finite"),
        (&["#N/A", " #div/0! ", "#PYTHON!"], "text invalid_number excel_error"),
        (&["NULL", "info", "#N/A?", "#5", "1.2.3", "-", "é"], "text invalid_number"),
    ];
    for (cells, expected) in table {
        cells.iter().for_each(|cell| assert_eq!(conditions_of(cell, "", pair), expected, "{cell:?}"));
    }
    assert_eq!(conditions_of(" ", "whitespace_empty: false", pair), "text invalid_number");
    assert_eq!(conditions_of("", "whitespace_empty: false", pair), "empty");
    assert_eq!(conditions_of("1.234,5", "", german), "text positive");
    assert_eq!(conditions_of("1.5", "", german), "text invalid_number");
}

#[test]
fn replace_sets_a_typed_value() {
    let fill = |value: &str, context| {
        let text = "{condition: text, action: replace, value: was text}";
        apply(
            &mut cleanser(&format!("{{condition: empty, action: replace, value: {value}}}, {text}"), "a", context),
            "",
            1,
        )
    };
    for (value, expected) in [("0", "0"), ("1.50", "1.50"), ("+.5", "0.5"), ("true", "true"), ("null", "")] {
        assert_eq!(fill(value, pair()), expected);
    }
    assert_eq!(fill("'0'", pair()), "was text");
    assert_eq!(fill("1.50", german()), "1,50");
}

#[test]
fn signs_are_forced_and_non_numbers_stay() {
    let mut rules = cleanser(
        "{fields: [a], condition: text, action: positive}, {fields: [b], condition: text, action: negative}",
        "a|b",
        pair(),
    );
    for (row, expected) in [("-5.10|5.10", "5.10|-5.10"), ("(5)|(5)", "5|-5"), ("+5|-0", "5|0"), ("x|-5", "x|-5")] {
        assert_eq!(apply(&mut rules, row, 1), expected);
    }
    let totals = rules.take_quality().totals;
    assert_eq!((totals.matches, totals.cells_changed, totals.not_applied), (8, 6, 1));
}

#[test]
fn later_rules_see_earlier_changes_and_a_skip_is_final() {
    let list = "{condition: excel_error, action: null}, {fields: [b], condition: empty, action: skip_row},
        {fields: [a], condition: empty, action: replace, value: -1}, {condition: negative, action: positive}";
    let mut rules = cleanser(list, "a|b", pair());
    assert_eq!(apply(&mut rules, "#REF!|x", 1), "1|x");
    assert_eq!(apply(&mut rules, "-3|#N/A", 2), "Skipped");
    let quality = rules.take_quality();
    assert_eq!((quality.rows_in, quality.rows_out, quality.totals.rows_skipped), (2, 1, 1));
    let examples: Vec<_> = quality.examples.iter().map(|e| (e.rule, e.row, e.field.as_str())).collect();
    assert_eq!(examples, [(1, 1, "a"), (3, 1, "a"), (4, 1, "a"), (1, 2, "b"), (2, 2, "b")]);
}

#[test]
fn an_error_names_the_place_and_never_the_value() {
    let mut rules = cleanser("{condition: negative, action: error}", "id|amount", pair());
    let error = rules.apply(&mut cells(&rules, "1|-8123"), &Bump::new(), 7).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::DataQuality);
    assert_eq!(error.message(), "DATA_QUALITY: cleansing rule 1 matched data row 7: field \"amount\" is `negative`");
}

#[test]
fn wrong_settings_are_refused() {
    let refused = |rule: &str, expected| assert_refused(&format!("cleanse: {{rules: [{rule}]}}"), expected);
    refused("", "1 to 100");
    refused(&"{condition: empty, action: null},".repeat(101), "not 101");
    refused("{condition: empty}", "action");
    refused("{condition: empty, action: }", "action");
    refused("{condition: blank, action: null}", "blank");
    refused("{condition: empty, action: replace}", "needs a `value`");
    refused("{condition: empty, action: skip_row, value: null}", "takes no `value`");
    refused("{condition: empty, action: replace, value: .inf}", "not a plain decimal");
    assert_refused("cleanse: {log_limit: 101, rules: [{condition: empty, action: null}]}", "log_limit");
}

fn any_rule() -> impl Strategy<Value = String> {
    let actions = vec!["null", "positive", "negative", "skip_row", "replace, value: -2", "replace, value: '#N/A'"];
    (subsequence(vec!["a", "b", "c"], 0..=3).prop_shuffle(), select(&CONDITIONS[..]), select(actions)).prop_map(
        |(fields, condition, action)| format!("{{fields: {fields:?}, condition: {condition}, action: {action}}}"),
    )
}

fn any_row() -> impl Strategy<Value = String> {
    let cell = select(vec!["", " ", "5", "-5", "(1)", "0", "nan", "#REF!", "word"]);
    prop::collection::vec(cell, 3).prop_map(|cells| cells.join("|"))
}

proptest! {
    #![proptest_config(seeded(128))]

    /// One engine for each rule classifies afresh every time, so it cannot be misled by a stale mask.
    #[test]
    fn a_list_of_rules_does_what_they_do_one_by_one(list in prop::collection::vec(any_rule(), 1..8), row in any_row()) {
        let scratch = Bump::new();
        let mut whole = cleanser(&list.join(","), "a|b|c", pair());
        let (mut together, mut apart) = (cells(&whole, &row), cells(&whole, &row));
        let fate = whole.apply(&mut together, &scratch, 1).unwrap();
        let is_skipped = list.iter().any(|rule| {
            cleanser(rule, "a|b|c", pair()).apply(&mut apart, &scratch, 1).unwrap() == Fate::Skipped
        });
        prop_assert_eq!((fate == Fate::Skipped, together), (is_skipped, apart));
    }

    #[test]
    fn counts_and_examples_do_not_depend_on_the_workers(
        list in prop::collection::vec(any_rule(), 1..5),
        rows in prop::collection::vec((any_row(), 0..3_usize), 0..30),
        log_limit in 0..12,
    ) {
        let yaml = format!("{{standardize: {{a: uppercase}}, cleanse: {{log_limit: {log_limit}, rules: [{}]}}}}", list.join(","));
        let mut alone = compile(&yaml, "a|b|c", pair()).unwrap();
        let mut workers = vec![alone.clone(); 3];
        for (number, (row, worker)) in (1..).zip(&rows) {
            prop_assert_eq!(apply(&mut alone, row, number), apply(&mut workers[*worker], row, number));
        }
        let mut merged = DataQuality::default();
        workers.iter_mut().rev().for_each(|worker| merged.merge(worker.take_quality()));
        prop_assert_eq!(merged.examples.len() as u64, merged.totals.matches.min(log_limit as u64));
        prop_assert_eq!(merged, alone.take_quality());
    }
}
