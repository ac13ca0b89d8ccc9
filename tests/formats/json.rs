//! `json`, `json-stream` and `ndjson`.

use serde_json::{Value, json};
use tieout::matching::kind::Kind;

use super::{Job, MARKUP};

#[test]
fn the_document_is_laid_out_as_serde_would_with_markup_escaped() {
    for job in [Job::plain(), Job::grouped(), Job::new("", "", "")] {
        let expected = serde_json::to_string_pretty(&job.document()).unwrap() + "\n";
        assert_eq!(job.text("json"), expected.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026"));
    }
}

#[test]
fn the_summary_comes_first_and_basic_sections_are_never_absent() {
    let job = Job::new("", "", "");
    let keys = |format| -> Vec<String> {
        serde_json::from_str::<Value>(&job.text(format)).unwrap().as_object().unwrap().keys().cloned().collect()
    };
    let basic = "schema index_selection pair left_source right_source summary \
                 matched amount_diff timing_diff unmatched_left unmatched_right duplicates";
    let financial = "financial_effect_match financial_effect_diff financial_unchecked settlement_match settlement_diff";
    assert_eq!(keys("json").join(" "), basic);
    assert_eq!(keys("json-stream").join(" "), format!("{basic} {financial}"));
    assert_eq!(job.document()["matched"], json!([]));
}

#[test]
fn a_row_says_where_it_is_and_what_came_near() {
    let open = Job::plain().document()["unmatched_left"].take();
    assert_eq!(open[0]["name"], MARKUP);
    let check =
        json!({"field": "fee", "actual": 0, "expected": 0, "diff_minor": 0, "tolerance_minor": 0, "status": "match"});
    let expected = json!({
        "id": "bank-5", "date": "2026-03-06T00:00:00Z", "amount": 100, "currency": "EUR", "reference": "É",
        "name": "x", "source": "bank",
        "raw": {"amount": "1.00", "ccy": "EUR", "date": "2026-03-06", "fee": "0", "name": "x", "ref": "É"},
        "group_key": "É", "financials": {"fee": 0}, "financial_checks": [check],
        "file": "bank.csv", "line": 7, "near": "books-4",
    });
    assert_eq!(open[1].to_string(), expected.to_string());
}

/// The same value with each row reduced to its id.
fn outline(value: &Value) -> Value {
    match value {
        Value::Object(fields) if fields.contains_key("id") => fields["id"].clone(),
        Value::Object(fields) => fields.iter().map(|(name, value)| (name.clone(), outline(value))).collect(),
        Value::Array(items) => items.iter().map(outline).collect(),
        other => other.clone(),
    }
}

#[test]
fn events_of_several_rows_have_their_shapes() {
    let found = outline(&Job::grouped().document());
    let expected = json!({
        "offsets": {"source": "bank", "transactions": ["bank-1", "bank-2"], "pass": "reversals"},
        "duplicates": {"source": "bank", "reference": "R", "transactions": ["bank-1", "bank-2"]},
        "grouped_matched": {"left": "bank-3", "rights": ["books-1", "books-2"], "pass": "one_to_many"},
        "grouped_amount_diff": {
            "left": "bank-4", "rights": ["books-3", "books-4"], "diff_minor": 100, "pass": "one_to_many",
        },
        "ambiguous_groups": {"reference": "X", "left_rows": ["bank-5", "bank-6"], "rights": [], "pass": "one_to_many"},
        "subset_sum_ambiguous": {
            "left": "bank-7", "alternatives": [["books-7", "books-8"], ["books-5", "books-6"]], "pass": "subset_sum",
        },
    });
    for (section, first) in expected.as_object().unwrap() {
        assert_eq!(found[section][0], *first, "{section}");
    }
}

#[test]
fn ndjson_holds_the_events_of_the_document_in_order() {
    for job in [Job::plain(), Job::grouped()] {
        let document = job.document();
        let mut expected = vec![("index_selection", &document["index_selection"])];
        for kind in Kind::ALL {
            expected.extend(document[kind.section()].as_array().into_iter().flatten().map(|data| (kind.name(), data)));
        }
        expected.push(("summary", &document["summary"]));
        let line = |(name, data): &(&str, &Value)| json!({"schema": document["schema"], "type": name, "data": data});
        let found: Vec<Value> = job.text("ndjson").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(found, expected.iter().map(line).collect::<Vec<_>>());
    }
}
