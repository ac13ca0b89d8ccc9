//! Small books, and a way to reconcile them through the library.

use std::fmt::Write;
use std::fs;

use serde_json::Value;
use tempfile::TempDir;
use tieout::config::Config;
use tieout::matching::Books;
use tieout::matching::plan::ResultMode;
use tieout::report::Format;
use tieout::spill::{Usage, Workspace};

use super::resources;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    pub day: i64,
    pub amount: i64,
    pub currency: &'static str,
    pub reference: String,
    pub name: String,
}

impl Row {
    pub fn named(day: i64, amount: i64, name: &str) -> Row {
        Row { day, amount, name: name.to_owned(), ..Row::default() }
    }

    pub fn date(&self) -> jiff::civil::Date {
        jiff::civil::date(2025, 1, 1) + jiff::Span::new().days(self.day)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub window_days: Option<i64>,
    pub minor: i64,
    pub percent: i64,
}

impl Limits {
    pub fn gap_max(&self, left_amount: i64) -> i64 {
        self.minor.max(left_amount.abs() * self.percent / 100)
    }

    pub fn days_agree(&self, left: &Row, right: &Row) -> bool {
        self.window_days.is_none_or(|window| (left.day - right.day).abs() <= window)
    }

    pub fn allow(&self, left: &Row, right: &Row) -> bool {
        (left.amount - right.amount).abs() <= self.gap_max(left.amount)
            && self.days_agree(left, right)
            && agree(left.currency, right.currency)
    }

    /// As keys of a pass in flow style.
    pub fn yaml(&self) -> String {
        let window = self.window_days.map(|days| format!(", date_window: {days}d")).unwrap_or_default();
        format!("amount_tolerance_minor: {}, amount_tolerance_pct: {}{window}", self.minor, self.percent)
    }
}

/// Currencies and references agree if they are equal, or one is missing.
pub fn agree(one: &str, other: &str) -> bool {
    one == other || one.is_empty() || other.is_empty()
}

/// Files for the sources `s0`, `s1` and so on, and a pair of the first against the others.
pub struct Job {
    folder: TempDir,
    yaml: String,
}

impl Job {
    /// `pair_keys` is the rest of the pair, in flow style.
    pub fn new(books: &[Vec<Row>], pair_keys: &str) -> Job {
        let file = |rows: &Vec<Row>| {
            let mut csv = String::from("date,amount,currency,ref,name\n");
            for row @ Row { amount, currency, reference, name, .. } in rows {
                let (date, sign, size) = (row.date(), if *amount < 0 { "-" } else { "" }, amount.unsigned_abs());
                writeln!(csv, "{date},{sign}{}.{:02},{currency},{reference},{name}", size / 100, size % 100).unwrap();
            }
            (csv.into_bytes(), "amount_col: amount, currency_col: currency, date_layout: '2006-01-02'".to_owned())
        };
        Job::of_files(books.iter().map(file).collect(), pair_keys)
    }

    /// Each file has the columns `date`, `ref` and `name`, and comes with the rest of its parser, in flow style.
    pub fn of_files(files: Vec<(Vec<u8>, String)>, pair_keys: &str) -> Job {
        let folder = TempDir::new().unwrap();
        let mut yaml = String::from("version: 1\nsources:\n");
        for (at, (bytes, parser_keys)) in files.iter().enumerate() {
            fs::write(folder.path().join(format!("s{at}.csv")), bytes).unwrap();
            let parser = format!("{{date_col: date, ref_col: ref, name_col: name, skip_raw: true, {parser_keys}}}");
            writeln!(yaml, "  s{at}: {{file_pattern: s{at}.csv, parser: {parser}}}").unwrap();
        }
        let rights: Vec<_> = (1..files.len()).map(|at| format!("s{at}")).collect();
        writeln!(yaml, "pairs:\n  main: {{left: s0, rights: [{}], {pair_keys}}}", rights.join(", ")).unwrap();
        Job { folder, yaml }
    }

    pub fn config(&self) -> Config {
        Config::parse(&self.yaml, self.folder.path()).unwrap()
    }

    /// The result as NDJSON, less the line that describes the run itself.
    pub fn write(&self, toy_bytes: Option<usize>, threads: usize) -> (String, Usage) {
        let plan = self.config().pair(None).unwrap();
        let workspace = Workspace::new(&resources(threads, toy_bytes)).unwrap();
        let mut out = Vec::new();
        let books = Books::open(&plan, &workspace).unwrap();
        books.reconcile(ResultMode::All).unwrap().write(Format::Ndjson, &mut out).unwrap();
        let lines = str::from_utf8(&out).unwrap().split_inclusive('\n');
        (lines.filter(|line| !line.contains(r#""type":"index_selection""#)).collect(), workspace.usage())
    }

    pub fn events(&self, toy_bytes: Option<usize>) -> Events {
        Events::parse(&self.write(toy_bytes, 2).0)
    }
}

pub struct Events(pub Vec<Value>);

impl Events {
    pub fn parse(ndjson: &str) -> Events {
        Events(ndjson.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
    }

    pub fn of(&self, kind: &'static str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |event| event["type"] == kind).map(|event| &event["data"])
    }

    /// The left and right position of each match.
    pub fn pairs(&self) -> Vec<(usize, usize)> {
        self.of("match").map(|pair| (position(&pair["left"]), position(&pair["right"]))).collect()
    }
}

/// Where a row, or the row with an id, stands in its book.
pub fn position(row: &Value) -> usize {
    let id = row.as_str().or(row["id"].as_str()).unwrap();
    id.rsplit_once('-').unwrap().1.parse::<usize>().unwrap() - 1
}

pub fn positions(rows: &Value) -> Vec<usize> {
    rows.as_array().into_iter().flatten().map(position).collect()
}
