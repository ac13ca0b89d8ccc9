//! What holds for every list of passes: each row lands in one bucket, and the proof adds those up.

use std::collections::BTreeSet;

use serde_json::Value;

use super::books::{Events, Limits, Row, position};

const BUCKETS: [&str; 5] = ["matched", "differing", "ambiguous", "offset", "unmatched"];

pub const PASS_KINDS: [&str; 11] = [
    "reference_one_to_one",
    "name_tokens_one_to_one",
    "name_tokens_one_to_one, phonetic: double_metaphone",
    "amount_date",
    "one_to_many",
    "one_to_many, group_by: name",
    "many_to_one, group_by: name",
    "many_to_many",
    "subset_sum, max_candidates: 10",
    "subset_sum, max_candidates: 10, candidate_filters: {same_sign: false}",
    "reversals",
];

pub fn pass_yaml(kind: &str, limits: Limits) -> String {
    match kind {
        "reversals" => "{type: reversals}".to_owned(),
        _ => format!("{{type: {kind}, {}}}", limits.yaml()),
    }
}

/// Where the rows of an event are counted, unless it only remarks on them.
fn bucket_of(kind: &str) -> Option<&'static str> {
    match kind {
        "unmatched_left" | "unmatched_right" => Some("unmatched"),
        "ambiguous_group" => Some("ambiguous"),
        "offset" => Some("offset"),
        _ if kind.ends_with("match") => Some("matched"),
        _ if kind.ends_with("_diff") => Some("differing"),
        _ => None,
    }
}

fn rows_in(value: &Value) -> Vec<&Value> {
    match value {
        Value::Object(fields) if fields.contains_key("id") => vec![value],
        Value::Object(fields) => fields.values().flat_map(rows_in).collect(),
        Value::Array(items) => items.iter().flat_map(rows_in).collect(),
        _ => Vec::new(),
    }
}

pub fn check_buckets(books: &[Vec<Row>], events: &Events) {
    let mut buckets: Vec<Vec<Option<&str>>> = books.iter().map(|rows| vec![None; rows.len()]).collect();
    let source_of = |value: &Value| value["source"].as_str().unwrap()[1..].parse::<usize>().unwrap();
    for event in &events.0 {
        let Some(bucket) = bucket_of(event["type"].as_str().unwrap()) else { continue };
        let mut currencies = BTreeSet::new();
        for row in rows_in(&event["data"]) {
            assert_eq!(buckets[source_of(row)][position(row)].replace(bucket), None, "{row} is taken twice");
            currencies.extend(row["currency"].as_str().filter(|currency| !currency.is_empty()));
        }
        assert!(currencies.len() <= 1, "{event} mixes currencies");
    }
    assert!(buckets.iter().flatten().all(Option::is_some), "a row is lost");

    let mut rows_proved = 0;
    for proof in events.of("summary").next().unwrap()["proof"].as_array().unwrap() {
        let rows = books[source_of(proof)].iter().zip(&buckets[source_of(proof)]);
        for bucket in BUCKETS {
            let own = rows.clone().filter(|(row, found)| proof["currency"] == row.currency && **found == Some(bucket));
            let (rows, amount) = own.fold((0, 0), |(rows, amount), (row, _)| (rows + 1, amount + row.amount));
            assert_eq!(proof[bucket], serde_json::json!({"rows": rows, "amount": amount}), "{bucket} of {proof}");
            rows_proved += rows;
        }
    }
    assert_eq!(rows_proved, books.iter().map(Vec::len).sum::<usize>());
}
