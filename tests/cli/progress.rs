//! Progress and the summary, on a terminal and off it.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::os::fd::FromRawFd;
use std::ptr::null_mut;

use crate::common::{Folder, config, json_lines, rows};

#[test]
fn every_stage_is_reported_as_started_and_completed() {
    let folder = Folder::with_books(50);
    let ran = folder.run("reconcile --progress --progress-out log").exits(0);
    let ran = ran.says(&["progress: right_index done rows=50 elapsed=", "progress: left_match done rows=50 "]);
    let mut records = json_lines(&folder.read("log"));
    assert!(records.iter().all(|record| record["run_id"] == ran.json()["summary"]["run_id"]));
    records.retain(|record| record["status"] != "running");
    assert_eq!(records.last().unwrap()["stage"], "finalization");
    for pair in records.chunks(2) {
        assert_eq!([&pair[0]["status"], &pair[1]["status"]], ["started", "completed"]);
        assert_eq!(pair[0]["stage"], pair[1]["stage"]);
    }
}

#[test]
fn each_stage_is_named_for_its_work() {
    let stages = |passes: &str| {
        let folder = Folder::with_books(3);
        folder.write("tieout.yaml", config("").replace("date_window: 2d", &format!("passes: [{passes}]")));
        folder.run("reconcile --progress-out log").exits(0);
        let records = json_lines(&folder.read("log"));
        let mut names = Vec::from_iter(records.iter().map(|record| record["stage"].as_str().unwrap()));
        names.dedup();
        names.join(" ")
    };
    let by_reference = "parse right_index left_match partition_match ordering finalization";
    assert_eq!(stages("{type: reference_one_to_one}"), by_reference);
    let by_name = "parse left_duplicate_scan right_duplicate_scan grouped_pass closing ordering finalization";
    assert_eq!(stages("{type: one_to_many, group_by: name}"), by_name);
}

#[test]
fn a_failed_run_says_so_and_a_failed_log_does_not_fail_the_run() {
    let folder = Folder::with_books(1);
    if cfg!(target_os = "linux") {
        folder.run("reconcile --progress-out /dev/full").exits(0).says(&["warning: cannot write --progress-out"]);
    }
    folder.run("reconcile --progress-out -").fails(2, &["standard output"]);
    folder.append("bank.csv", "x,1,a,b\n").run("reconcile --progress-out log").exits(1);
    assert_eq!(json_lines(&folder.read("log")).last().unwrap()["status"], "failed");
}

#[test]
fn a_run_that_waits_sends_heartbeats() {
    let folder = Folder::with_books(1);
    folder.shell("mkfifo pipe log").exits(0);
    let mut child =
        folder.command("reconcile --left-file pipe --progress-out log --heartbeat-every 5ms").spawn().unwrap();
    let mut lines = BufReader::new(File::open(folder.path("log")).unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("\"type\":\"heartbeat\"")));
    folder.write("pipe", rows(1));
    assert!(lines.last().unwrap().contains("\"status\":\"completed\""));
    assert!(child.wait().unwrap().success());
}

/// The screen's end and the program's end of a new terminal.
#[allow(unsafe_code)]
fn terminal() -> (File, File) {
    let (mut screen, mut program) = (0, 0);
    // SAFETY: the name and the settings may be null, and on success both descriptors are new and ours alone.
    unsafe {
        assert_eq!(libc::openpty(&raw mut screen, &raw mut program, null_mut(), null_mut(), null_mut()), 0);
        (File::from_raw_fd(screen), File::from_raw_fd(program))
    }
}

/// Reads the screen until it shows `text`.
fn wait_for(screen: &mut File, text: &str) -> String {
    let (mut shown, mut byte) = (Vec::new(), [0]);
    while !shown.ends_with(text.as_bytes()) {
        let read = screen.read_exact(&mut byte);
        assert!(read.is_ok(), "{text:?} is not in {:?}", String::from_utf8_lossy(&shown));
        shown.push(byte[0]);
    }
    String::from_utf8(shown).unwrap()
}

#[test]
fn a_terminal_gets_a_bar_and_a_summary_in_major_units() {
    for no_color in ["", "1"] {
        let folder = Folder::with_books(1);
        folder.shell("mkfifo pipe").exits(0);
        let (mut screen, program) = terminal();
        let mut command = folder.command("reconcile --left-file pipe -o out.json");
        let mut child = command.env("TERM", "xterm").env("NO_COLOR", no_color).stderr(program).spawn().unwrap();
        drop(command);
        wait_for(&mut screen, "reading");
        folder.write("pipe", rows(1) + "2026-03-02,-1234.05,X,a\n");
        let shown = wait_for(&mut screen, "main: 1 exception to review");
        assert!(shown.contains("-1,234.05"), "{shown}");
        assert_eq!(shown.contains("33m"), no_color.is_empty());
        assert!(child.wait().unwrap().success());
    }
}
