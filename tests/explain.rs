//! `tieout explain`, on results that the binary wrote.

mod common;

use common::Folder;
use serde_json::{Value, json};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/month-end/tieout.yaml");

fn with_result(flags: &str) -> Folder {
    let folder = Folder::new();
    let ran = folder.command(&format!("reconcile -o result {flags} -c")).arg(EXAMPLE).output().unwrap();
    common::Ran::from(ran).exits(0);
    folder
}

fn explained(folder: &Folder, flags: &str) -> Value {
    folder.run(&format!("explain result {flags}")).exits(0).json()
}

#[test]
fn the_three_formats_are_explained_alike() {
    let explanation = explained(&with_result("--format json"), "--top 6");
    let counts: Vec<&Value> = explanation["findings"].as_array().unwrap().iter().map(|it| &it["count"]).collect();
    assert_eq!(counts[..6], [22, 3, 2, 2, 2, 2]);
    assert_eq!((&explanation["exceptions_total"], &explanation["truncated"]), (&json!(10), &json!(true)));
    let last = &explanation["top_exceptions"][5];
    assert_eq!((&last["type"], &last["data"]["diff_minor"]), (&json!("amount_diff"), &json!(-1500)));
    for format in ["json-stream", "ndjson"] {
        assert_eq!(explained(&with_result(&format!("--format {format}")), "--top 6"), explanation, "{format}");
    }
}

#[test]
fn a_result_without_events_still_has_exceptions() {
    let explanation = explained(&with_result("--result-mode summary_only"), "");
    assert_eq!((&explanation["exceptions_total"], &explanation["truncated"]), (&json!(9), &json!(true)));
}

#[test]
fn a_result_that_is_cut_short_is_refused() {
    for format in ["json", "json-stream", "ndjson"] {
        let folder = with_result(&format!("--format {format}"));
        let whole = folder.read("result").into_bytes();
        let last_line = whole[..whole.len() - 1].iter().rposition(|&byte| byte == b'\n').unwrap();
        for end in [0, whole.len() / 2, last_line + 1, whole.len() - 2] {
            folder.write("cut", &whole[..end]).run("explain cut").fails(1, &["cut short"]);
        }
    }
    let folder = with_result("--format ndjson");
    folder.shell("tail -n 4 result | tieout explain -").fails(1, &["cut short"]);
    folder.shell("cat result result | tieout explain -").fails(1, &["more follows"]);
    folder.write("other", "{\"summary\": {}}").run("explain other").fails(1, &["not a result"]);
}

#[test]
fn a_huge_group_is_shortened_and_names_stay_text() {
    let folder = Folder::with_books(1);
    folder.append("bank.csv", &"2026-03-02,1.00,SAME,\u{1b}[2J\n".repeat(500));
    folder.run("reconcile -o result").exits(0);
    let group = &explained(&folder, "--top 501")["top_exceptions"][500]["data"];
    assert_eq!((group["transactions"].as_array().unwrap().len(), &group["rows_omitted"]), (20, &json!(480)));
    let text = folder.run("explain result --top 501 --format text").exits(0).stdout;
    assert!(text.contains("500 rows") && !text.contains('\u{1b}'), "{text}");
}
