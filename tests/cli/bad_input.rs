//! Bad input gets one error, the first in file order, with its file and line, and no part of a result.

use crate::common::{Folder, config, json_lines, rows};

const BAD_ROWS: [(&str, &str); 7] = [
    ("2026-02-30,1.00,X,a\n", "2026-02-30"),
    ("2026-03-02,1.0O,X,a\n", "1.0O"),
    ("2026-03-02,,X,a\n", "amount"),
    ("2026-03-02,1,250.00,X,a\n", "5 fields"),
    ("2026-03-02,1.00,X\n", "3 fields"),
    ("2026-03-02,1.00,X,\"a\n", "quote"),
    ("2026-03-02,92233720368547758.08,X,a\n", "92233720368547758.08"),
];

#[test]
fn each_kind_of_bad_row_is_named_with_its_line() {
    for (row, cause) in BAD_ROWS {
        for file in ["bank.csv", "ledger.csv"] {
            let folder = Folder::with_books(3);
            folder.append(file, row).append(file, "2026-03-02,2.00,Y,b\n").write("out.json", "earlier");
            let place = format!("{file}:5:");
            folder.run("reconcile --format ndjson").fails(1, &[&place, cause]);
            folder.run("reconcile -o out.json").fails(1, &[&place, cause]);
            folder.run(&format!("parse --source {}", file.trim_end_matches(".csv"))).fails(1, &[&place, cause]);
            assert_eq!(folder.read("out.json"), "earlier");
            assert_eq!(folder.names(), ["bank.csv", "ledger.csv", "out.json", "tieout.yaml"]);
        }
    }
}

#[test]
fn of_many_bad_rows_the_first_is_reported_whatever_the_threads() {
    // The first is late in its chunk, and the later chunks are bad from their start.
    let folder = Folder::with_books(14_000);
    folder.append("bank.csv", "2026-03-02,first,X,a\n").append("bank.csv", &"never,1.00,X,a\n".repeat(60_000));
    for threads in [1, 2, 7] {
        folder.run(&format!("reconcile --threads {threads}")).fails(1, &["bank.csv:14002:", "first"]);
    }
}

#[test]
fn a_wrong_key_column_or_file_is_the_users_to_mend() {
    let folder = Folder::with_books(1);
    folder.write("bank.csv", rows(1).replace("amount", "amuont"));
    folder.run("reconcile").fails(2, &["bank.csv:1", "\"amount\"", "amuont"]);
    folder.run("reconcile --left-file absent.csv").fails(2, &["absent.csv"]);
    folder.run("reconcile --left-file ledger.csv --right-file .").fails(2, &["directory"]);
    folder.write("tieout.yaml", config("").replace("ledger.csv", "ledger-*.csv"));
    folder.run("reconcile").fails(2, &["ledger-*.csv"]);
    folder.write("tieout.yaml", config(", thousand: ','"));
    folder.run("reconcile").fails(2, &["sources.bank.parser.thousand", "thousands"]);
}

#[test]
fn a_json_error_gives_the_place_in_fields() {
    let folder = Folder::with_books(1);
    folder.append("bank.csv", BAD_ROWS[0].0);
    let lines = json_lines(&folder.run("reconcile --agent").exits(1).stderr);
    let details = &lines[0]["diagnostic"]["details"];
    assert_eq!((lines.len(), details["file"].as_str(), details["line"].as_u64()), (1, Some("bank.csv"), Some(3)));
}

#[test]
fn control_characters_from_inputs_never_reach_standard_error() {
    let folder = Folder::with_books(1);
    folder.write("tieout.yaml", config("").replace("bank.csv", "b-*.csv"));
    folder.write("b-\x1b[2J\u{9b}.csv", rows(1) + "2026-03-02,\x1b[31m\x07,X,a\n");
    for flags in ["-v", "--error-format json"] {
        let stderr = folder.run(&format!("reconcile {flags}")).exits(1).says(&["[2J", "[31m"]).stderr;
        assert!(!stderr.contains(|letter: char| letter.is_control() && letter != '\n'), "{stderr:?}");
    }
}
