//! Real output against the published schemas.

use std::collections::BTreeSet;

use serde_json::Value;
use tieout::matching::kind::Kind;

use crate::common::{Folder, json_lines, source};

/// The part of JSON Schema that ours use. It is stricter than the standard: a field must be described to be allowed.
fn check(root: &Value, schema: &Value, value: &Value) -> Result<(), String> {
    let ensure = |holds: bool, keyword: &str| holds.then_some(()).ok_or_else(|| format!("{keyword}: {value}"));
    let Some(keywords) = schema.as_object() else { return ensure(schema == true, "not described") };
    for (keyword, rule) in keywords {
        let list = rule.as_array().map_or(std::slice::from_ref(rule), Vec::as_slice);
        match keyword.as_str() {
            "$ref" => check(root, root.pointer(&rule.as_str().unwrap()[1..]).unwrap(), value)?,
            "type" => ensure(list.iter().any(|name| is_a(value, name.as_str().unwrap())), keyword)?,
            "const" | "enum" => ensure(list.contains(value), keyword)?,
            "minimum" => ensure(value.as_f64().is_none_or(|number| Some(number) >= rule.as_f64()), keyword)?,
            "required" => list
                .iter()
                .try_for_each(|key| ensure(value.get(key.as_str().unwrap()).is_some(), &format!("no {key}")))?,
            "items" => value.as_array().into_iter().flatten().try_for_each(|item| check(root, rule, item))?,
            "oneOf" | "anyOf" => {
                let faults: Vec<String> = list.iter().filter_map(|one| check(root, one, value).err()).collect();
                let fits = list.len() - faults.len();
                let shortest = faults.into_iter().min_by_key(String::len).unwrap_or_default();
                (fits == 1 || (fits > 1 && keyword == "anyOf")).then_some(()).ok_or(shortest)?;
            }
            "properties" | "additionalProperties" => {
                for (key, field) in value.as_object().into_iter().flatten() {
                    let own = schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
                    check(root, own, field).map_err(|fault| format!("{key}: {fault}"))?;
                }
            }
            "$schema" | "$defs" | "title" | "description" | "format" | "default" => {}
            other => panic!("the test does not know the keyword {other}"),
        }
    }
    Ok(())
}

fn is_a(value: &Value, name: &str) -> bool {
    match value {
        Value::Number(number) => name == "number" || (name == "integer" && !number.is_f64()),
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

#[track_caller]
fn assert_fit(name: &str, values: &[Value]) {
    let schema = Folder::new().run(&format!("schema {name}")).exits(0).json();
    assert!(!values.is_empty() && check(&schema, &schema, &serde_json::json!({"schema": 1})).is_err());
    values.iter().for_each(|value| check(&schema, &schema, value).unwrap());
}

/// Rows written as `DAY AMOUNT REFERENCE NAME`, with a fee and a net amount that fit only an amount of 100.
fn file(rows: &str) -> String {
    let row = |row: &str| format!("2026-03-{},3,1,97\n", row.trim().replace(' ', ",").replace('_', ""));
    "date,amount,ref,name,fee,tax,net\n".to_owned() + &rows.split(';').map(row).collect::<String>()
}

#[test]
fn results_with_every_kind_of_event_fit_the_schema() {
    // Each book is a pass, the bank's rows and the ledger's.
    let books = [
        (
            "reference_one_to_one",
            "01 100 A a; 01 5 B b; 01 6 C c; 01 7 D d; 01 7 D d",
            "01 100 A a; 01 4 B b; 09 6 C c; 09 1 D d",
        ),
        ("name_tokens_one_to_one", "01 5 _ ann", "01 5 _ ann"),
        ("amount_date", "01 5 _ ann", "01 5 _ bo; 02 5 _ cy"),
        ("one_to_many", "01 5 A a; 01 5 B b; 01 5 C c; 01 1 D d; 01 2 D d", "01 5 A a; 01 4 B b; 09 5 C c; 01 3 D d"),
        ("many_to_many", "01 5 A a; 01 5 B b; 01 5 C c", "01 5 A a; 01 4 B b; 09 5 C c"),
        (
            "subset_sum, max_candidates: 3",
            "01 5 _ a; 10 5 _ b; 20 9 _ c",
            "01 2 _ a; 01 3 _ a; 10 2 _ b; 10 3 _ b; 10 5 _ b; 20 1 _ c; 20 2 _ c; 20 3 _ c; 20 4 _ c",
        ),
        ("reversals", "01 5 A a; 02 -5 A a", "01 1 B b"),
    ];
    let financials = ", financials: {gross_col: amount, net_col: net, fields: {fee: fee, tax: tax}, \
                      expectations: {fee: {percentage: {base: gross, rate: 3}}}}";
    let sources = [source("bank", financials), source("ledger", ""), source("cards", "")].concat();
    let (mut documents, mut lines) = (Vec::new(), Vec::new());
    for (pass, bank, ledger) in books {
        let folder = Folder::new();
        let pair = format!("{{left: bank, rights: [ledger, cards], date_window: 2d, passes: [{{type: {pass}}}]}}");
        let rules = "    standardize: {name: [uppercase]}\n    cleanse: {rules: [{condition: empty, action: null}]}\n";
        folder.write("tieout.yaml", format!("version: 1\nsources:\n{sources}{rules}pairs:\n  main: {pair}\n"));
        folder.write("bank.csv", file(bank)).write("ledger.csv", file(ledger));
        folder.write("cards.csv", file("28 EUR99 Z z; 28 USD99 Y _").replace("EUR", "EUR ").replace("USD", "USD "));
        documents.push(folder.run("reconcile --audit").exits(0).json());
        documents.push(folder.run("reconcile --format json-stream --result-mode summary_only").exits(0).json());
        lines.extend(json_lines(&folder.run("reconcile --audit --format ndjson").exits(0).stdout));
    }
    let seen: BTreeSet<&str> = lines.iter().map(|line| line["type"].as_str().unwrap()).collect();
    let missing: Vec<_> = Kind::ALL.map(Kind::name).into_iter().filter(|name| !seen.contains(name)).collect();
    assert_eq!(missing, [""; 0]);
    assert_fit("result", &documents);
    assert_fit("result", &lines);
}

#[test]
fn errors_and_progress_fit_their_schemas() {
    let folder = Folder::with_books(1);
    folder.run("reconcile --progress-out log").exits(0);
    assert_fit("progress", &json_lines(&folder.read("log")));
    let errors = ["reconcile --pair x", "reconcile --x", "reconcile -o spill/"]
        .map(|it| folder.run(&format!("{it} --agent")).stderr);
    assert_fit("diagnostic", &json_lines(&errors.concat()));
}

#[test]
fn both_dialects_have_a_schema() {
    let folder = Folder::new();
    assert!(folder.run("config schema").json()["properties"]["sources"].is_object());
    assert!(folder.run("config schema --table").json()["properties"]["keys"].is_object());
}
