//! `--audit`.

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::common::{Folder, config, rows};

const FIXED: &str = "--audit --audit-fixed-timestamp 2026-04-01T02:00:00+02:00";

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn every_input_and_the_config_is_hashed() {
    let folder = Folder::with_books(9_000);
    folder.write("tieout.yaml", config("").replace("bank.csv", "bank*.csv")).write("bank2.csv", rows(1));
    let info = &folder.run("reconcile --audit --result-mode summary_only").exits(0).json()["run_info"];
    let files = [&info["files"]["bank"][0], &info["files"]["bank"][1], &info["right_file"], &info["config_file"]];
    for (file, name) in files.into_iter().zip(["bank.csv", "bank2.csv", "ledger.csv", "tieout.yaml"]) {
        let text = folder.read(name);
        assert_eq!((&file["path"], &file["sha256"]), (&Value::from(name), &Value::from(sha256(&text))));
        assert_eq!(file["size_bytes"], text.len());
    }
}

#[test]
fn a_fixed_time_gives_the_same_bytes_and_a_derivable_id() {
    let folder = Folder::with_books(2);
    let ran = folder.run(&format!("reconcile {FIXED}")).exits(0);
    assert_eq!(ran.stdout, folder.run(&format!("reconcile {FIXED}")).stdout);
    let info = &ran.json()["run_info"];
    assert_eq!(info["timestamp"], "2026-04-01T00:00:00Z");
    let hashed = [sha256(rows(2)).repeat(2).as_bytes(), &1_775_001_600_000_000_000_i64.to_be_bytes()].concat();
    assert_eq!(info["run_id"], sha256(hashed)[..16]);
}

#[test]
fn a_format_without_room_gets_the_record_beside_it() {
    let folder = Folder::with_books(2);
    folder.run(&format!("reconcile {FIXED} -o out.csv")).exits(0);
    let info = &folder.run(&format!("reconcile {FIXED}")).json()["run_info"];
    assert_eq!(&folder.read_json("out.csv.audit.json"), info);
    folder.run(&format!("reconcile {FIXED} --format table")).exits(0).says(&[&format!("audit: {info}")]);
    folder.run("reconcile -o out.csv").exits(0).says(&["warning: out.csv.audit.json is from an earlier run"]);
}

#[test]
fn a_pipe_is_refused_before_it_is_read() {
    let folder = Folder::with_books(1);
    folder.shell("mkfifo pipe; tieout reconcile --audit --left-file pipe").fails(2, &["pipe", "save it to a file"]);
    folder.run("reconcile --audit --right-file -").fails(2, &["standard input"]);
}
