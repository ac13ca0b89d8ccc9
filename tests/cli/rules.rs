//! `rules test` and `rules list`.

use serde_json::json;

use crate::common::{Folder, HEADER, config};

#[test]
fn a_chain_shows_each_step() {
    let folder = Folder::new();
    let command = r"tieout rules test --rule '[{strip: {pattern: \D}}, uppercase]'";
    let traces = folder.shell(&format!("{command} --format json -- -12-3 n/a")).exits(0).json();
    assert_eq!((&traces[0]["output"], &traces[0]["steps"][1]["status"]), (&json!("123"), &json!("unchanged")));
    assert_eq!(traces[1]["steps"][0]["status"], "kept");
    let text = folder.shell(&format!("{command} -- 1-2")).stdout;
    assert_eq!(text, "input        \"1-2\"\n  strip      \"12\"   changed\n  uppercase  \"12\"   unchanged\n");
    folder.run("rules test --rule upercase -- a").fails(2, &["uppercase"]);
}

#[test]
fn the_list_has_every_standardizer_and_its_options() {
    let folder = Folder::new();
    assert_eq!(folder.run("rules list --format json").json().as_array().unwrap().len(), 13);
    assert!(folder.run("rules list").stdout.contains("  default_country"));
}

#[test]
fn configured_rules_run_on_the_first_rows() {
    let rules = "    standardize: {name: [uppercase]}
    cleanse: {rules: [{fields: [amount], condition: empty, action: replace, value: 0},
                      {fields: [ref], condition: empty, action: skip_row},
                      {fields: [amount], condition: negative, action: error}]}\n  ledger:";
    let folder = Folder::new();
    folder.write("tieout.yaml", config("").replace("  ledger:", rules));
    folder.write("bank.csv", format!("Statement\n{HEADER}d,,A,ann\nd,1,,bo\nd,-1,C,cy\nnot read\n"));
    let entries = folder.run("rules test --rows 3 --format json").exits(0).json();
    let of = |row: u64, column: &str| {
        entries.as_array().unwrap().iter().find(|entry| entry["row"] == row && entry["column"] == column).unwrap()
    };
    assert_eq!([&of(1, "name")["output"], &of(1, "amount")["output"]], ["ANN", "0"]);
    assert_eq!([1, 2, 3].map(|row| of(row, "ref")["row_status"].clone()), ["kept", "skipped", "error"]);
    assert!(folder.run("rules test --source bank --rows 1").stdout.starts_with("bank row 1 (bank.csv:3): kept\n"));
    folder.run("rules test").fails(1, &["bank.csv:6"]);
    folder.run("rules test --source ledger").fails(2, &["no rules"]);
    assert_eq!(folder.names(), ["bank.csv", "tieout.yaml"]);
}

#[test]
fn a_table_jobs_target_is_tested_under_the_sources_column_names() {
    let folder = Folder::new();
    let job = "{type: tabular, source: a.csv, target: b.csv, keys: [id], column_mapping: {mail: Email},
                standardize: {mail: [email]}}";
    folder.write("job.yaml", job).write("b.csv", "id,Email\n1,A.B@GMail.com\n");
    let entries = folder.run("rules test -c job.yaml --source target --format json").exits(0).json();
    assert_eq!([&entries[0]["column"], &entries[0]["output"]], ["mail", "ab@gmail.com"]);
}
