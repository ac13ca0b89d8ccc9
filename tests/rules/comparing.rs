//! Global settings, string rules and tolerance.

use proptest::prelude::*;
use tieout::rules::{Comparison, Extractor, StringRule};

use super::*;

fn comparison(cleanup: &Cleanup, rules: &str, tolerance: Option<&str>, is_numeric: bool) -> Result<Comparison> {
    let rules: Vec<StringRule> = from_yaml(rules)?;
    Comparison::compile(cleanup, &rules, tolerance.map(|limit| limit.parse().unwrap()), is_numeric)
}

fn with_rules(rules: &str) -> Comparison {
    comparison(&Cleanup::default(), rules, None, false).unwrap()
}

fn agree(comparison: &mut Comparison, left: &str, right: &str) -> bool {
    let scratch = Bump::new();
    let [left, right] = [left, right].map(|text| comparison.clean(Cell::text(text), &scratch));
    assert_eq!(comparison.agree(left, right), comparison.agree(right, left));
    comparison.agree(left, right)
}

#[track_caller]
fn check(mut comparison: Comparison, agreeing: &[&str], differing: &[&str]) {
    for (pairs, expected) in [(agreeing, true), (differing, false)] {
        for pair in pairs {
            let (left, right) = pair.split_once('|').unwrap();
            assert_eq!(agree(&mut comparison, left, right), expected, "{pair:?}");
        }
    }
}

#[test]
fn global_settings() {
    let global = |trims, ignores_case, nulls: &[&str]| {
        comparison(&Cleanup::new(trims, ignores_case, nulls), "[]", None, false).unwrap()
    };
    check(with_rules("[]"), &["\ta\u{3000}|a", " NULL |", "null| "], &["A|a", "1.0|1", "Null|", "a b|a  b"]);
    check(global(false, false, &["NULL"]), &["NULL|"], &[" a|a", " |", " NULL|"]);
    check(global(true, true, &["N/A", "Ø"]), &["ΟΔΟΣ|οδος", "n/a|", "ø|", "İ|i", "Ⱥ|ⱥ"], &["ß|ss", "NULL|"]);
    check(global(true, false, &["- "]), &["- |"], &["-|"]);
}

#[test]
fn rules_run_in_the_order_listed() {
    let untrimmed = Cleanup::new(false, false, &[""]);
    check(comparison(&untrimmed, "[trim, case_insensitive]", None, false).unwrap(), &[" AB |ab", " |"], &["a b|ab"]);
    let lot = r"{regex_extract: {pattern: 'LOT-(\w+)'}}";
    check(with_rules(&format!("[{lot}]")), &["old LOT-9|9"], &["lost|found", "LOT-café|LOT-cafè", "lot-9|9"]);
    check(with_rules(&format!("[case_insensitive, {lot}]")), &["lot-A|a", "LOT-A|a"], &[]);
    check(with_rules(&format!("[{lot}, case_insensitive]")), &["LOT-A|a"], &["lot-A|a"]);
    check(with_rules(&format!(r"[{lot}, {{regex_extract: {{pattern: '\d+', group: 0}}}}]")), &["5 LOT-x9|9"], &[]);
    check(with_rules("[{regex_extract: {pattern: '(a)|b'}}]"), &["xa|a"], &["b1|b2"]);
}

#[test]
fn contains_is_literal_and_a_blank_holds_nothing() {
    check(with_rules("[contains, case_insensitive]"), &["Oak|OAK shelf", " |"], &["M_8|M-8 bolt", "2%|20", " |x"]);
    check(comparison(&Cleanup::new(false, false, &[""]), "[contains]", None, false).unwrap(), &[], &[" |a b"]);
}

#[test]
fn phonetic_values_sound_alike() {
    check(with_rules("[{phonetic: soundex}]"), &["Robert|Rupert"], &["Robert|Rubin", "Robert|"]);
}

#[test]
fn tolerance_is_exact_and_inclusive() {
    let within = |rules| comparison(&Cleanup::default(), rules, Some("0.01"), false).unwrap();
    let differing = ["1234567890123456.10|1234567890123456.12", "5|5.011", "1,000|1000", "0|", "inf|Inf"];
    check(within("[]"), &["100.00|100.01", "1e3|1_000", "NaN|NaN", "+5|5."], &differing);
    check(within("[contains]"), &["10 EUR|10"], &["10|100"]);
}

#[test]
fn computed_columns_compare_as_numbers_and_can_be_keys() {
    let numeric = |rules| comparison(&Cleanup::default(), rules, None, true).unwrap();
    check(numeric("[]"), &["7.0|007", "0.0|-0", "1000.0|1e3"], &["7.0|7.01", "0.0|"]);
    check(numeric("[contains]"), &["7.0|7", "7.0|7.0 kg"], &["7.0|17.0"]);
    let scratch = Bump::new();
    assert_eq!(numeric("[]").clean(Cell::text("7"), &scratch).text, "7.0");
    assert_eq!(numeric("[trim]").unfit_for_key(), None);
    assert_eq!(with_rules("[contains]").unfit_for_key(), Some("contains"));
    assert_eq!(with_rules("[{phonetic: nysiis}]").unfit_for_key(), Some("phonetic"));
    assert_eq!(comparison(&Cleanup::default(), "[]", Some("0"), true).unwrap().unfit_for_key(), Some("tolerance"));
}

#[test]
fn wrong_rules_are_refused() {
    for (rules, expected) in [
        ("[{regex_extract: {pattern: 'a'}}]", "no group 1"),
        ("[{regex_extract: {pattern: ''}}]", "empty"),
        ("[{regex_extract: {pattern: '(a)', group: 10}}]", "more than 9"),
        ("[{regex_extract: {pattern: '(?=a)'}}]", "look-around"),
        ("[trimm]", "trimm"),
    ] {
        let error = comparison(&Cleanup::default(), rules, None, false).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn the_other_case_of_any_character_fits() {
    let mut rules = compile("normalization: {b: [{op: upper, args: [a]}, {op: lower}]}", "a", table()).unwrap();
    for c in ('\u{80}'..'\u{1e950}').filter(|c| c.is_lowercase() || c.is_uppercase()) {
        assert_eq!(apply(&mut rules, &c.to_string(), 1).chars().count(), 3);
    }
}

#[rustfmt::skip]
const PATTERN_PARTS: [&str; 18] = [
    "a", "é", "k", ".", ".{2}", "a*", "^", "$", r"\b", "|", "(?:a|é.)", "(?:ab|é1)",
    "(.)", "(.*?)", "([a-k]+)", "(a)?", "(b|(1.))", "(.){2}",
];

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn extraction_agrees_with_tracked_groups(
        parts in prop::collection::vec(prop::sample::select(&PATTERN_PARTS[..]), 1..5),
        texts in prop::collection::vec("[abkéÉ\u{212a}1 ]{0,6}", 24),
        ignores_case: bool,
    ) {
        let pattern = parts.concat();
        let model = regex::RegexBuilder::new(&pattern).case_insensitive(ignores_case).build().unwrap();
        for group in 0..model.captures_len() {
            let mut extractor = Extractor::new(&pattern, group, ignores_case).unwrap();
            for text in &texts {
                let expected = model.captures(text).and_then(|found| found.get(group)).map(|part| part.as_str());
                prop_assert_eq!(extractor.extract(text), expected, "{} {} {:?}", pattern, group, text);
            }
        }
    }

    #[test]
    fn ignoring_case_is_lowering_each_character(left in "[aAéÉσΣς ]{0,3}", right in "[aAéÉσΣς ]{0,3}") {
        let model = |text: &str| text.trim().to_lowercase().replace('ς', "σ");
        prop_assert_eq!(agree(&mut with_rules("[case_insensitive]"), &left, &right), model(&left) == model(&right));
    }
}
