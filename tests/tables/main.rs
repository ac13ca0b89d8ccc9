//! Table jobs: through the binary, and through the library against a slow model.

mod columns;
mod command;
mod model;
#[path = "../models/mod.rs"]
mod models;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A folder with `job.yaml`, `s.csv` and `t.csv`.
struct Job(TempDir);

struct Run {
    code: i32,
    stdout: String,
    stderr: String,
    /// Null if there is no `report.json`.
    report: Value,
}

impl Job {
    fn new(settings: &str, source: &str, target: &str) -> Job {
        let job = Job(TempDir::new().unwrap());
        job.write("job.yaml", &format!("type: tabular\nsource: s.csv\ntarget: t.csv\n{settings}\n"));
        job.write("s.csv", source);
        job.write("t.csv", target);
        job
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    fn run(&self, flags: &[&str]) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tieout"));
        let done = command.args(["run", "job.yaml"]).args(flags).current_dir(&self.0).stdin(Stdio::null()).output();
        let done = done.unwrap();
        Run {
            code: done.status.code().unwrap(),
            stdout: String::from_utf8(done.stdout).unwrap(),
            stderr: String::from_utf8(done.stderr).unwrap(),
            report: serde_json::from_str(&self.read("report.json")).unwrap_or_default(),
        }
    }
}

fn run(settings: &str, source: &str, target: &str) -> Run {
    Job::new(settings, source, target).run(&[])
}

impl Run {
    /// Missing in the target, missing in the source, rows that differ, cells that differ.
    #[track_caller]
    fn counts(&self) -> [u64; 4] {
        let names = ["missing_in_target", "missing_in_source", "rows_with_mismatches", "mismatched_cells"];
        let counts = names.map(|name| self.report["summary"][name].as_u64().expect(&self.stderr));
        assert_eq!(self.code, i32::from(counts != [0; 4]), "{}", self.stderr);
        counts
    }

    #[track_caller]
    fn assert_fails(&self, code: &str, words: &str) {
        assert_eq!((self.code, self.report["error"]["code"].as_str()), (2, Some(code)), "{}", self.stderr);
        assert!(self.stderr.contains(words), "{}", self.stderr);
    }
}
