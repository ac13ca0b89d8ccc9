//! A scratch folder in which the real binary is run.

// Each test program uses a part of this.
#![allow(dead_code)]

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_tieout");
pub const HEADER: &str = "date,amount,ref,name\n";

/// One source of a config, read from `NAME.csv`. `extra` holds more parser keys, each with a comma before it.
pub fn source(name: &str, extra: &str) -> String {
    let columns = "date_col: date, date_layout: '%Y-%m-%d', amount_col: amount, ref_col: ref, name_col: name";
    format!("  {name}:\n    file_pattern: {name}.csv\n    parser: {{{columns}{extra}}}\n")
}

/// `bank.csv` against `ledger.csv`, with `extra` keys for the bank's parser.
pub fn config(extra: &str) -> String {
    let sources = source("bank", extra) + &source("ledger", "");
    format!("version: 1\nsources:\n{sources}pairs:\n  main: {{left: bank, right: ledger, date_window: 2d}}\n")
}

/// A file of `count` rows, each with its own reference.
pub fn rows(count: usize) -> String {
    let row = |number| format!("2026-03-02,{number}.50,R{number},Payee {number}\n");
    HEADER.to_owned() + &(1..=count).map(row).collect::<String>()
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    /// With `tieout.yaml`, and two files of `count` rows that agree.
    pub fn with_books(count: usize) -> Folder {
        let folder = Folder::new();
        folder.write("tieout.yaml", config("")).write("bank.csv", rows(count)).write("ledger.csv", rows(count));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Folder {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn append(&self, name: &str, text: &str) -> &Folder {
        let mut file = fs::OpenOptions::new().append(true).open(self.path(name)).unwrap();
        std::io::Write::write_all(&mut file, text.as_bytes()).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn read_json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// What the folder holds, hidden files too, sorted.
    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs a shell script, in which `tieout` is the binary.
    pub fn shell(&self, script: &str) -> Ran {
        let script = format!("tieout() {{ \"$0\" \"$@\"; }}\n{script}");
        self.program("sh").args(["-c", &script, BINARY]).output().unwrap().into()
    }

    fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_remove("TIEOUT_CONFIG").env_remove("RECONIFY_CONFIG");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }
}

#[derive(Debug)]
pub struct Ran {
    /// `None` if a signal killed it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Ran { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &[&str]) -> Ran {
        assert!(words.iter().all(|word| self.stderr.contains(word)), "expected {words:?} in:\n{}", self.stderr);
        self
    }

    /// Ended with `code`, one error that holds `words`, and no output.
    #[track_caller]
    pub fn fails(self, code: i32, words: &[&str]) -> Ran {
        assert_eq!((self.stderr.matches("Error: ").count(), self.stdout.as_str()), (1, ""), "{}", self.stderr);
        self.exits(code).says(words)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

#[track_caller]
pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"))).collect()
}
