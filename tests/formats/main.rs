//! The result formats, through the real binary. The JSON document is the reference for the others.

mod flat;
mod json;
mod page;
mod workbook;

use std::fs;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

const MARKUP: &str = "<img src=x onerror=alert(1)>&\"</script>";
const HEADER: &str = "date,amount,ref,name,ccy,fee\n";

/// A folder with a config and two files.
struct Job(TempDir);

impl Job {
    fn new(left: &str, right: &str, pair_settings: &str) -> Job {
        let parser = "date_col: date, date_layout: '2006-01-02', amount_col: amount, ref_col: ref, name_col: name, \
                      currency_col: ccy";
        let financials = "financials: {fields: {fee: fee}, expectations: {fee: {fixed: 0}}}";
        let config = format!(
            "version: 1\nsources:\n  bank: {{file_pattern: bank.csv, parser: {{{parser}, {financials}}}}}\n  \
             books: {{file_pattern: books.csv, parser: {{{parser}}}}}\n\
             pairs:\n  main: {{left: bank, right: books, date_window: 1d, {pair_settings}}}\n"
        );
        Job::of_files(&[
            ("tieout.yaml", &config),
            ("bank.csv", &format!("{HEADER}{left}")),
            ("books.csv", &format!("{HEADER}{right}")),
        ])
    }

    fn of_files(files: &[(&str, &str)]) -> Job {
        let folder = TempDir::new().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Job(folder)
    }

    /// One of each kind of one-to-one event, with awkward text.
    fn plain() -> Job {
        let left = format!(
            "2026-03-02,10.00,A,Zoë,EUR,0\n2026-03-02,20.00,B,=SUM(A1),EUR,0\n2026-03-02,30.00,C,\"a,\nb\",EUR,1.50\n\
             2026-03-05,-1234.56,D\x1b[2J,\"{}\",EUR,0\n2026-03-06,1.00,É,  x,EUR,0\n",
            MARKUP.replace('"', "\"\""),
        );
        let right = "2026-03-02,10.00,A,,EUR,\n2026-03-02,19.75,B,,EUR,\n2026-03-09,30.00,C,,EUR,\n\
                     2026-03-20,2.00,É,,EUR,\n2026-03-21,7.00,F,,EUR,\n2026-03-21,8.00,F,,EUR,\n";
        Job::new(&left, right, "")
    }

    /// Each shape of event that has several rows.
    fn grouped() -> Job {
        let rows = |rows: &[(u32, i32, &str)]| -> String {
            rows.iter().map(|(day, amount, key)| format!("2026-03-{day:02},{amount},{key},,EUR,0\n")).collect()
        };
        let left = [(1, 5, "R"), (1, -5, "R"), (2, 30, "G"), (2, 31, "H"), (5, 1, "X"), (5, 2, "X"), (20, 700, "")];
        let right = [(2, 10, "G"), (2, 20, "G"), (2, 10, "H"), (2, 20, "H")];
        let subsets = [(20, 300, ""), (20, 400, ""), (20, 100, ""), (20, 600, "")];
        let passes = "passes: [{type: reversals}, {type: one_to_many}, {type: subset_sum}]";
        Job::new(&rows(&left), &(rows(&right) + &rows(&subsets)), passes)
    }

    fn table() -> Job {
        Job::of_files(&[
            ("tieout.yaml", "type: tabular\nsource: a.csv\ntarget: b.csv\nkeys: [id]\n"),
            ("a.csv", "id,name,city\n1,Ann,Oslo\n2,<b>Bo</b>,Rome\n3,=Cy,Bern\n"),
            ("b.csv", "id,name,city\n1,Ann,Oslo\n2,Bo,Roma\n4,Di,Graz\n"),
        ])
    }

    fn run(&self, arguments: &[&str]) -> Output {
        Command::new(env!("CARGO_BIN_EXE_tieout")).args(arguments).current_dir(&self.0).output().unwrap()
    }

    fn bytes(&self, format: &str) -> Vec<u8> {
        let output = self.run(&["reconcile", "--format", format]);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    fn text(&self, format: &str) -> String {
        String::from_utf8(self.bytes(format)).unwrap()
    }

    fn document(&self) -> Value {
        serde_json::from_str(&self.text("json")).unwrap()
    }
}

#[test]
fn threads_and_budgets_change_no_byte_of_any_format() {
    let rows = |step: usize| -> String {
        (0..3000).map(|row| format!("2026-03-02,{}.00,K{},n{row},EUR,0\n", row % 7, row / step)).collect()
    };
    let job = Job::new(&rows(2), &rows(3), "passes: [{type: many_to_many}]");
    for format in ["json", "ndjson", "csv", "table", "html", "xlsx"] {
        let [one, three, tight] = [["--threads", "1"], ["--threads", "3"], ["--max-memory-mb", "32"]]
            .map(|[flag, value]| job.run(&["reconcile", "--format", format, flag, value]));
        assert!(one.status.success() && one.stdout == three.stdout, "{format}");
        // The JSON formats describe the run, and so its budget.
        assert!(format.ends_with("json") || one.stdout == tight.stdout, "{format}");
    }
    assert_eq!(job.document()["many_to_many_amount_diff"][0]["rights"].as_array().unwrap().len(), 3);
}

#[test]
fn parsed_rows_come_in_four_formats() {
    let job = Job::new("2026-03-02,-1.50,=A,\"x,y\",eur,0\n2026-03-03,2,Bé,z,EUR,0\n", "", "");
    let parse = |source: &str, format| {
        let output = job.run(&["parse", "--source", source, "--file", &format!("{source}.csv"), "--format", format]);
        String::from_utf8(output.stdout).unwrap()
    };
    let lines: Vec<Value> = parse("bank", "ndjson").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(parse("bank", "json"), serde_json::to_string_pretty(&lines).unwrap() + "\n");
    let header = "id,date,amount_minor,currency,reference,name,source,group_key\n";
    let rows = "bank-1,2026-03-02T00:00:00Z,-150,EUR,'=A,\"x,y\",bank,'=A\n\
                bank-2,2026-03-03T00:00:00Z,200,EUR,Bé,z,bank,Bé\n";
    assert_eq!(parse("bank", "csv"), format!("{header}{rows}"));
    let table = "ID      DATE        AMOUNT  CURRENCY  REFERENCE  NAME  SOURCE  GROUP_KEY\n\
                 bank-1  2026-03-02  -150    EUR       =A         x,y   bank    =A\n\
                 bank-2  2026-03-03  200     EUR       Bé         z     bank    Bé\n";
    assert_eq!(parse("bank", "table"), table);
    assert_eq!((parse("books", "json"), parse("books", "csv")), ("[]\n".to_owned(), header.to_owned()));
}
