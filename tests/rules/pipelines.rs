//! Normalization pipelines.

use proptest::prelude::*;
use tieout::value::CellKind;

use super::*;

/// What the steps make of a row with columns `a` and `b`. A failure is given as its message.
fn result_in(context: RuleContext, steps: &str, row: &str) -> String {
    let mut rules = compile(&format!("normalization: {{out: [{steps}]}}"), "a|b", context).unwrap();
    let row = apply(&mut rules, row, 1);
    let shown = row.rsplit('|').next().unwrap();
    rules.failed_steps().first().map_or(shown.to_owned(), |failed| {
        assert_eq!((failed.column, failed.input.as_str()), (2, shown));
        format!("{} {}", failed.input, failed.cause)
    })
}

fn result(steps: &str, row: &str) -> String {
    result_in(table(), steps, row)
}

#[track_caller]
fn check(op: &str, args: &str, cases: &[(&str, &str)]) {
    for (row, expected) in cases {
        assert_eq!(result(&format!("{{op: {op}, args: [{args}]}}"), row), *expected, "{op} {args} on {row}");
    }
}

#[test]
fn text_ops() {
    check("concat", "a, ' ', b, 007, 1.50, true", &[(" x|y", " x y0071.50true"), ("NULL|", " 0071.50true")]);
    check("concat", "'#', a, ' b'", &[("1|2", "#1 b")]);
    check("coalesce", "a, b, none", &[("x|y", "x"), (" |y ", "y "), ("null|NULL", "none")]);
    check("map", "a, 01, b, 1, one, 1, uno, x, null", &[(" 01 |y", "b"), ("1|", "one"), ("x|", ""), (" z|", " z")]);
    check("upper", "a", &[("straße é|", "STRAẞE É"), ("null|", "")]);
    check("lower", "a", &[("ÉCOLE Ab|", "école ab")]);
    check("trim", "a", &[("\t x y\u{a0}|", "x y")]);
    let caseless = RuleContext { cleanup: Cleanup::new(true, true, &[""]), ..table() };
    assert_eq!(result_in(caseless, "{op: map, args: [a, ' Yes', Y]}", "YES|"), "Y");
}

#[test]
fn substr_counts_characters_from_one() {
    let cases = [("2", "éllo"), ("2,2", "él"), ("0,2", "h"), ("-2", "lo"), ("3,-2", "hé"), ("-9,6", "hé"), ("9,2", "")];
    for (args, expected) in cases {
        check("substr", &format!("a, {args}"), &[("héllo|", expected), ("hello|", &expected.replace('é', "e"))]);
    }
}

#[test]
fn arithmetic_is_exact() {
    check(
        "add",
        "a, b",
        &[("0.1|0.2", "0.3"), ("1|2", "3.0"), ("1e16|0", "10000000000000000.0"), ("1|", ""), ("|1", "")],
    );
    check("sub", "a, b", &[("-1.5|-1.50", "0.0"), ("0|0.00001", "-0.00001"), (" 1_000 |+.5", "999.5")]);
    check("mul", "a, 100", &[("19.99|", "1999.0"), ("-0|", "0.0")]);
    check("mul", "a, b", &[("1.500000000000000000|2.000000000000000000000000000000", "3.0")]);
    check("div", "a, b", &[("1|4", "0.25"), ("2|3", "0.6666666666666666666666666667"), ("0|5", "0.0")]);
    let converted = "{op: div, args: [a, 3]}, {op: mul, args: [b]}, {op: add, args: [1000]}, {op: round, args: [2]}";
    assert_eq!(result(converted, "100|1234.5678"), "42152.26");
    let interrupted = converted.replace("{op: mul", "{op: coalesce, args: [0]}, {op: mul");
    assert_eq!(result(&interrupted, "100|1234.5678"), "42152.26");
    let (most, least) = ("-79228162514264337593543950335", "-0.0000000000000000000000000001");
    check("add", "a, 0", &[(&format!("{most}|"), &format!("{most}.0")), (&format!("{least}|"), least)]);
}

#[test]
fn halves_round_away_from_zero() {
    check("round", "a, 2", &[("1.005|", "1.01"), ("-1.005|", "-1.01"), ("12.5000|", "12.5"), ("-0.001|", "0.0")]);
    check("round", "a", &[("2.5|", "3.0"), ("7|", "7.0")]);
    check("round", "a, -1", &[("125|", "130.0"), ("4.9|", "0.0")]);
    check("round", "a, -28", &[("1e-28|", "0.0")]);
}

#[test]
fn a_step_that_fails_shows_its_input() {
    check("div", "a, b", &[("4|0.0", "4 is divided by zero"), ("4|x", "x is not a number")]);
    check("round", "a", &[("1,000|", "1,000 is not a number"), ("1e40|", "1e40 has more than 28 digits")]);
    check("add", "a, b", &[("1e20|1e-20", "1e20 gives a result of more than 28 digits")]);
    check("mul", "a, a", &[("1e-20|", "1e-20 gives a result of more than 28 digits")]);
    check("div", "a, b", &[("1e-20|1e20", "1e-20 gives a result of more than 28 digits")]);
}

#[test]
fn dates_are_read_and_written_by_pattern() {
    let cases =
        [(" 4 mar 69 |", "1969-03-04"), ("NULL|", ""), ("30 Feb 24|", "30 Feb 24 is not a date like \"%d %b %y\"")];
    check("date_format", "a, '%d %b %y', '%Y-%m-%d'", &cases);
    check("date_format", "a, '%H:%M%z', '%Y %-d %I:%M %p%z'", &[("23:30-0100|", "1900 2 12:30 AM+00")]);
    let yaml = "normalization: {a: [{op: date_format, args: [a, '%d.%m.%Y', '%Y%m%d']}]}";
    let (scratch, mut cells) = (Bump::new(), [Cell { text: "2026-03-02", kind: CellKind::Date }]);
    compile(yaml, "a", pair()).unwrap().apply(&mut cells, &scratch, 1).unwrap();
    assert_eq!(cells, [Cell::text("20260302")]);
}

#[test]
fn a_computed_amount_keeps_its_iso_code() {
    for (steps, row, expected) in [
        ("{op: sub, args: [a, b]}", "1.200|200 jpy", "1000.0 JPY"),
        ("{op: mul, args: [a, b]}", "3|BHD 1,005", "3.015 BHD"),
        ("{op: div, args: [a, b]}, {op: trim}, {op: round}, {op: lower}", "7 JPY|2", "4.0 JPY"),
        ("{op: add, args: [a, 0]}, {op: trim}, {op: add, args: [b]}", "7 JPY|2 EUR", "7.0 is summed with"),
        ("{op: add, args: [a, b]}, {op: concat, args: [' due']}", "7 JPY|2", "9.0 due"),
        ("{op: div, args: [a, b]}", "7 JPY|2 JPY", "3.5"),
        ("{op: mul, args: [a, b]}", "7 JPY|2 EUR", "14.0"),
    ] {
        assert_eq!(result_in(german(), steps, row).trim_end_matches(" an amount in another currency"), expected);
    }
    let filtered =
        "{normalization: {a: [{op: mul, args: [a, 2]}]}, row_filters: {rules: [{column: a, op: equals, value: 4.0}]}}";
    assert_eq!(apply(&mut compile(filtered, "a", pair()).unwrap(), "2 EUR", 1), "Filtered");
}

#[test]
fn a_transaction_source_reads_operands_as_amounts_and_gets_a_number() {
    assert_eq!(result_in(german(), "{op: add, args: [a, b]}, {op: mul, args: [0.5]}", "1.234,50 €|(4,50)"), "615.0");
    assert_eq!(result_in(german(), "{op: coalesce, args: [a, 1.234]}, {op: add, args: [b]}", "|1"), "2.234");
    assert!(result_in(german(), "{op: add, args: [a, b]}", "1.5|1").starts_with("1.5 is not"));
    assert!(result_in(pair(), "{op: sub, args: [a, b]}", "5 USD|1 EUR").ends_with("another currency"));
    let yaml = "normalization: {a: [{op: div, args: [a, 1000]}, {op: trim}]}";
    let (scratch, mut cells) = (Bump::new(), [Cell::text("1.234")]);
    compile(yaml, "a", german()).unwrap().apply(&mut cells, &scratch, 1).unwrap();
    assert_eq!(cells, [Cell { text: "1.234", kind: CellKind::Number }]);
}

#[test]
fn arguments_mean_the_original_columns() {
    let swap = "normalization: {a: [{op: trim, args: [b]}], b: [{op: trim, args: [a]}]}";
    assert_eq!(apply(&mut compile(swap, "a|b", table()).unwrap(), "1|2", 1), "2|1");
    let chained = "normalization: {loud: [{op: upper, args: [a]}], c: [{op: concat, args: [a, loud]}]}";
    assert!(compile(chained, "a", table()).unwrap_err().message().contains("\"loud\" is made by a pipeline"));
}

#[test]
fn misspelt_arguments_are_refused_or_warned_of() {
    let bind = |step: &str| compile(&format!("normalization: {{out: [{step}]}}"), "amount|2", table());
    for step in ["{op: upper, args: [amuont]}", "{op: add, args: [amount, amuont]}"] {
        assert!(bind(step).unwrap_err().to_string().contains("did you mean \"amount\""));
    }
    assert!(bind("{op: concat, args: [amuont]}").unwrap().warnings()[0].contains("\"amount\""));
    assert!(bind("{op: concat, args: [amount, '-', EUR]}").unwrap().warnings().is_empty());
    assert!(bind("{op: add, args: [amount, 2]}").unwrap().warnings()[0].contains("taken as a number"));
    assert_eq!(bind("{op: add, args: [amount, '2']}").unwrap().reads(), [0, 1]);

    let refused = |steps: &str, expected| assert_refused(&format!("normalization: {{out: [{steps}]}}"), expected);
    refused("", "no steps");
    refused("{op: upper}", "needs its input");
    refused("{op: uper, args: [a]}", "uper");
    refused("{op: add, args: [3, 4]}", "in quotes");
    refused("{op: add, args: [a]}", "one column or number");
    refused("{op: add, args: [a, b, c]}", "given 2");
    refused("{op: map, args: [a, x]}", "pairs");
    refused("{op: substr, args: [a, one]}", "whole number");
    refused("{op: round, args: [a, 29]}", "-28 to 28");
    refused("{op: date_format, args: [a, '%Q', '%Y']}", "%Q");
}

fn decimal(units: i128, places: u32) -> String {
    let digits = format!("{:01$}", units.abs(), places as usize + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places as usize);
    format!("{}{whole}.{:0<1}", if units < 0 { "-" } else { "" }, fraction.trim_end_matches('0'))
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn arithmetic_agrees_with_integers(a in any::<i32>(), b in any::<i32>(), places in 0..7_u32, shift in 0..31) {
        let (a, b) = (i128::from(a) * 977, i128::from(b >> shift));
        let row = format!("{}|{}", decimal(a, places), decimal(b, 3));
        let [wide_a, wide_b] = [a * 10_i128.pow(6 - places), b * 1000];
        prop_assert_eq!(result("{op: add, args: [a, b]}", &row), decimal(wide_a + wide_b, 6));
        prop_assert_eq!(result("{op: sub, args: [a, b]}", &row), decimal(wide_a - wide_b, 6));
        prop_assert_eq!(result("{op: mul, args: [a, b]}", &row), decimal(a * b, places + 3));
        prop_assume!(b != 0);
        let cents = (200 * wide_a.abs() + wide_b.abs()) / (2 * wide_b.abs()) * (a * b).signum();
        prop_assert_eq!(result("{op: div, args: [a, b]}, {op: round, args: [2]}", &row), decimal(cents, 2));
    }

    #[test]
    fn a_result_is_a_number_or_a_named_failure(
        row in r"-?[0-9]{1,32}(\.[0-9]{1,32})?(e-?[0-9]{1,2})?\|-?[0-9]{1,20}(\.[0-9]{1,20})?",
        op in "add|sub|mul|div",
        places in -28..=28,
    ) {
        let text = result(&format!("{{op: {op}, args: [a, b]}}, {{op: round, args: [{places}]}}"), &row);
        prop_assert!(text.parse::<f64>().is_ok() || text.ends_with("28 digits") || text.ends_with("by zero"), "{}", text);
    }
}
