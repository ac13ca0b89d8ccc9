//! Financial checks, from settings to results.

use serde_json::{Value, json};

use super::*;

fn compile(expectations: Value) -> Result<Financials, Vec<Problem>> {
    let fields = json!({"fee": "Fee", "tax": "Tax"});
    let settings = json!({"gross_col": "Gross", "net_col": "Net", "fields": fields, "expectations": expectations});
    serde_json::from_value::<FinancialSettings>(settings).unwrap().compile()
}

/// `row` is fee, gross, net and tax.
fn check(expectations: Value, row: [i64; 4]) -> Result<Vec<String>> {
    let scratch = Bump::new();
    let (_, checks) = compile(expectations).unwrap().check(|at| Ok(row[at]), &scratch)?;
    let show = |check: &Check<'_>| {
        format!("{} {} {} {} {}", check.field, check.actual, check.expected, check.diff_minor, check.status.name())
    };
    Ok(checks.iter().map(show).collect())
}

#[test]
fn each_field_is_checked_and_then_the_settlement() {
    let fee = json!({"fixed_plus_percentage": {"fixed": 30, "percentage": {"base": "gross", "rate": "2.9"}}});
    let rules = json!({"fee": fee, "tax": {"fixed": 5, "operation": "add", "tolerance_minor": 1}});
    let expected = [
        "fee 325 320 5 diff",
        "gross 10000 0 0 unchecked",
        "net 9680 0 0 unchecked",
        "tax 6 5 1 match",
        "settlement 9680 9681 -1 match",
    ];
    assert_eq!(check(rules, [325, 10_000, 9680, 6]).unwrap(), expected);
}

#[test]
fn forms_give_their_expected_values() {
    let fee = |rule: Value, gross| check(json!({"fee": rule}), [0, gross, 1, 20]).map(|checks| checks[0].clone());
    let share = json!({"percentage": {"base": "gross", "rate": "2.9"}});
    assert_eq!(fee(share.clone(), 500).unwrap(), "fee 0 15 -15 diff");
    assert_eq!(fee(share, -500).unwrap(), "fee 0 -15 15 diff");
    assert_eq!(fee(json!({"field": "tax"}), 0).unwrap(), "fee 0 20 -20 diff");
    assert_eq!(fee(json!({"components": ["tax", "net"]}), 0).unwrap(), "fee 0 21 -21 diff");
    assert!(fee(json!({"components": ["tax", "gross"]}), i64::MAX).unwrap_err().message().contains("overflows"));
}

#[test]
fn wrong_rules_are_refused_with_their_place() {
    for (rules, key) in [
        (json!({"fees": {"fixed": 1}}), "expectations.fees"),
        (json!({"fee": {}}), "expectations.fee"),
        (json!({"fee": {"fixed": 1, "field": "tax"}}), "expectations.fee"),
        (json!({"fee": {"field": "vat"}}), "expectations.fee"),
        (json!({"fee": {"components": ["fee"]}}), "expectations.fee"),
        (json!({"fee": {"field": "tax"}, "tax": {"field": "fee"}, "net": {"field": "fee"}}), "expectations.fee.field"),
    ] {
        let keys: Vec<String> = compile(rules).unwrap_err().into_iter().map(|(key, _)| key).collect();
        assert_eq!(keys, [key]);
    }
    assert!(FinancialSettings { gross_col: Some("Gross".into()), ..Default::default() }.compile().is_err());
    assert!(["-1", "inf"].iter().all(|rate| serde_json::from_value::<Rate>(json!(rate)).is_err()));
}
