//! `inspect`, `config infer`, `config init`, `config check-source` and `reconcile --auto`, through the binary.

mod common;

use common::{Folder, Ran};
use serde_json::{Value, json};

const LEDGER: &str = "ref,date,amount\nA-1,2026-03-02,1250.00\nA-2,2026-03-13,-80.50\nA-3,2026-03-20,-7.00\n";

fn with_bank(bank: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write("bank.csv", bank).write("ledger.csv", LEDGER);
    folder
}

fn auto(folder: &Folder) -> Ran {
    folder.run("reconcile --auto bank.csv ledger.csv")
}

fn proposal(folder: &Folder) -> Value {
    folder.run("config infer bank.csv ledger.csv").exits(0).json()
}

#[track_caller]
fn needs(bank: &str, words: &[&str]) {
    let folder = with_bank(bank);
    let proposal = proposal(&folder);
    assert_eq!(proposal["status"], "needs_input", "{proposal:#}");
    let reasons = proposal["reasons"].to_string();
    assert!(words.iter().all(|word| reasons.contains(word)), "expected {words:?} in {reasons}");
    assert_ne!(auto(&folder).code, Some(0));
    folder.run("config infer bank.csv ledger.csv --out tieout.yaml").fails(2, words);
    assert!(!folder.path("tieout.yaml").exists());
}

#[test]
fn every_shape_of_the_same_statement_matches_the_ledger() {
    let banks = [
        "Date;Ref;Betrag\n02.03.2026;A-1;1.250,00\n13.03.2026;A-2;80,50-\n20.03.2026;A-3;7,00-\n",
        "Date|Ref|Amount\n2 Mar 2026|A-1|$1,250.00\n13 Mar 2026|A-2|($80.50)\n20 Mar 2026|A-3|($7.00)\n",
        "Date,Ref,Paid out,Paid in,Balance\n3/2/2026,A-1,,1250,1250\n3/13/2026,A-2,80.50,,1169.50\n3/20/2026,A-3,7,,1162.50\n",
        "Date,Ref,Debit,Credit\n20260302,A-1,,1250\n20260313,A-2,-80.50,\n20260320,A-3,-7,\n",
        "Tag;Beleg;Umsatz;S/H\n02.03.26;A-1;1250,00;H\n13.03.26;A-2;80,50;S\n20.03.26;A-3;7,00;S\n",
        "2026-03-02;1250.00;A-1;Alder, Birch\n2026-03-13;-80.50;A-2;Cedar\n2026-03-20;-7.00;A-3;Delta\n",
        "Account;4471\n2026-03-31;x;1162.50\n\nDate;Ref;Amount\n2026-03-02;A-1;1250\n2026-03-13;A-2;-80.5\n2026-03-20;A-3;-7\n",
        "Date,Ref,Amount\n2026-03-02,A-1,1250\n2026-03-13,A-2,-80.5\n2026-03-20,A-3,-7\nTotal,,1162.50\nEnd of report\n",
        "Date,Ref,Amount\n2026-03-02,A-1,1250\n2026-03-13,A-2,-80.5\n2026-03-20,A-3,-7\nClosing balance,,99.00\n",
        "created,id,amount\n2026-03-02T09:00:00Z,A-1,125000\n2026-03-13T09:00:00Z,A-2,-8050\n2026-03-20T09:00:00Z,A-3,-700\n",
        "Date,Ref,Amount\n2026-03-02,A-1,-1250\n2026-03-13,A-2,80.5\n2026-03-20,A-3,7\n",
        "Date,Text,Amount\n2026-03-02,Alder paid A-1.,1250\n2026-03-13,Card 4471 (A-2),-80.5\n2026-03-20,Ref:A-3 toll,-7\n",
        "Date,Ref,Gross,Fee,Net\n2026-03-02,A-1,1260,10,1250\n2026-03-13,A-2,-79.5,1,-80.5\n2026-03-20,A-3,-6,1,-7\n",
        "\"a: #1\",\"no\",\"x\\\"\"y\nz\"\n2026-03-02,A-1,1250\n2026-03-13,A-2,-80.5\n2026-03-20,A-3,-7\n",
    ];
    for bank in banks {
        let folder = with_bank(bank);
        let ran = auto(&folder);
        assert_eq!(ran.code, Some(0), "{bank}{}", ran.stderr);
        let summary = &ran.json()["summary"];
        assert_eq!((&summary["matched"], &summary["total_left"]), (&json!(3), &json!(3)), "{bank}");
        assert_eq!(proposal(&folder)["status"], "ready", "{bank}");
    }
}

#[test]
fn two_readings_are_a_question_and_never_a_guess() {
    needs("Date,Ref,Amount\n02/03/2026,A-1,1250\n03/03/2026,A-2,-80.5\n", &["day first", "2026-03-02", "2026-02-03"]);
    needs("Date;Ref;Amount\n2026-03-02;A-1;1.250\n2026-03-13;A-2;-80\n", &["decimals or thousands", "1.25", "1250"]);
    needs("Date,Ref,One,Two\n2026-03-02,A-1,1.50,2.50\n2026-03-13,A-2,3.50,4.50\n", &["One", "Two"]);
    needs("Date,Ref,Amount\n2026-03-02,B-1,1250\n2026-03-13,B-2,-80.5\n", &["ref_col"]);
    needs("Date,Ref,Amount,Way\n2026-03-02,A-1,1250,E\n2026-03-13,A-2,80.5,U\n2026-03-20,A-3,7,U\n", &["sign_col"]);
}

#[test]
fn a_config_with_an_open_question_cannot_be_run() {
    let folder = with_bank("Date;Ref;Amount\n2026-03-02;A-1;1.250\n");
    folder.write("tieout.yaml", proposal(&folder)["proposed_yaml"].as_str().unwrap());
    folder.run("reconcile").fails(2, &["decimal", "CHOOSE"]);
}

#[test]
fn damage_is_named_and_no_row_is_passed_off_as_a_footer() {
    let good = "Date,Ref,Amount\n2026-03-02,A-1,1250\n2026-03-13,A-2,-80.5\n";
    needs("Row,Date,Ref,Amount\n1,2026-03-02,A-1,1.25E+03\n2,2026-03-13,A-2,-8.05E+01\n", &["scientific"]);
    needs("Row,Date,Ref\n1,2026-03-02,A-1\n2,2026-03-13,A-2\n", &["which column is the amount"]);
    needs(&("x,".repeat(500) + "x\n"), &["501 columns"]);
    needs(&format!("{good},A-3,-7\n"), &["line 4"]);
    needs(&format!("{good}Total,,1162.50\n"), &["bank.csv:4", "total"]);
    needs(&format!("{good}2026-03-20,A-3,1,250.00\n"), &["bank.csv:4", "4 fields"]);
}

#[test]
fn an_encoding_is_asked_for_and_then_written_down() {
    let folder = with_bank(b"Date,R\xe9f,Amount\n2026-03-02,A-1,1250\n2026-03-13,A-2,-80.5\n");
    auto(&folder).fails(2, &["bank.csv:1", "--left-encoding"]);
    folder.run("config infer bank.csv ledger.csv --left-encoding windows-1252 -o tieout.yaml").exits(0);
    assert_eq!(folder.run("reconcile").exits(0).json()["summary"]["matched"], 2);
}

#[test]
fn the_last_row_of_a_long_file_settles_its_layout_and_marks() {
    let row = |number| format!("02/03/2026,R{number},{}.50\n", number % 900);
    let bank = "Date,Ref,Amount\n".to_owned() + &(0..30_000).map(row).collect::<String>();
    let folder = with_bank(bank + "13/03/2026,A-2,\"-1,080.50\"\n");
    let summary = &auto(&folder).exits(0).json()["summary"];
    assert_eq!((&summary["amount_diff_count"], &summary["amount_diff_total"]), (&json!(1), &json!(100_000)));

    let date_of = |flags| folder.run(&format!("inspect bank.csv {flags}")).exits(0).json()["columns"][0].clone();
    assert_eq!(date_of("")["possible_date_layouts"], json!(["02/01/2006", "01/02/2006"]));
    assert_eq!(date_of("--full")["date_layout"], "02/01/2006");
}

#[test]
fn row_numbers_and_accounts_are_not_taken_for_the_reference() {
    let file = |order: &mut dyn Iterator<Item = usize>| {
        let row = |(at, n): (usize, usize)| format!("{at},DE12,2026-03-02,X{n},{n}.25\n");
        "id,account,date,doc,amount\n".to_owned() + &order.enumerate().map(row).collect::<String>()
    };
    let folder = Folder::new();
    folder.write("bank.csv", file(&mut (0..50))).write("ledger.csv", file(&mut (10..60).rev()));
    assert_eq!(auto(&folder).exits(0).json()["summary"]["matched"], 40);
}

#[test]
fn a_file_without_currencies_takes_the_scale_of_the_other() {
    let folder = with_bank("Date,Ref,Amount,Ccy\n2026-03-02,A-1,1250,JPY\n2026-03-20,A-3,-7,JPY\n");
    assert_eq!(auto(&folder).exits(0).json()["summary"]["matched_amount_right"], 1243);
}

#[test]
fn auto_records_what_it_inferred_and_reads_json() {
    let folder = with_bank("");
    folder.write(
        "b[1].json",
        r#"[{"at":"2026-03-02","id":"A-1","sum":1250.0},{"at":"2026-03-13","id":"A-2","sum":-80.5}]"#,
    );
    let result = folder.run("reconcile --auto b[1].json ledger.csv").exits(0).json();
    assert_eq!(result["summary"]["matched"], 2);
    assert!(result["run_info"]["inferred_config"].as_str().unwrap().contains("ref_col: id"));
    assert_eq!(result["run_info"]["inference_confidence"][0]["mappings"][0]["column"], "at");
    folder.run("reconcile --auto - ledger.csv").fails(2, &["save it to a file"]);
}

#[test]
fn inspect_gives_the_shape_and_the_types() {
    let folder =
        with_bank("Statement\nDate;Amount;Note;Paid\n02.03.2026;(1.250,00 €);a;true\n03.03.2026;7,00 €;;false\n");
    let profile = folder.run("inspect bank.csv").exits(0).json();
    assert_eq!((&profile["delimiter"], &profile["header_line"]), (&json!(";"), &json!(2)));
    let types: Vec<&Value> = profile["columns"].as_array().unwrap().iter().map(|it| &it["inferred_type"]).collect();
    assert_eq!(types, ["date", "amount", "text", "boolean"]);
    let marks = json!({"decimal": ",", "thousands": ".", "currency_symbol": "€", "parenthesized_negative": true});
    assert_eq!(profile["columns"][1]["amount_format"], marks);
    assert_eq!(profile["columns"][2]["null_count"], 1);
    assert!(folder.run("inspect bank.csv --format text").stdout.contains("1.234,56"));
}

#[test]
fn init_asks_what_is_open_and_keeps_an_existing_config() {
    let folder = with_bank("Date,Ref,Amount\n02/03/2026,A-1,1250\n03/03/2026,A-2,-80.5\n");
    // Three columns, the date order, four defaults of the ledger, a bad window, a good one, the tolerance.
    folder.write("answers", "\nnope\n\n\n1\n\n\n\n\nsoon\n10d\n\n");
    folder.shell("tieout config init bank.csv ledger.csv < answers").exits(0).says(&["no column \"nope\"", "soon"]);
    assert!(folder.read("tieout.yaml").contains("file_pattern: bank.csv"));
    assert_eq!(folder.run("reconcile").exits(0).json()["summary"]["matched"], 2);
    folder.run("config init bank.csv ledger.csv").fails(2, &["--force"]);
    folder.run("config init bank.csv ledger.csv -o other.yaml").fails(2, &["nothing was written"]);
    folder.run("config init --agent").exits(2).says(&["INTERACTIVE_UNSUPPORTED"]);
}

#[test]
fn check_source_lists_every_missing_column_and_bad_row() {
    let folder = Folder::with_books(3);
    folder.run("config check-source --source bank").exits(0).says(&["[ok] date_col", "[OK]"]);
    folder.write("new.csv", "date,amt,reference,name\n");
    let check = |flags| folder.run(&format!("config check-source --source bank --file new.csv {flags}"));
    check("").fails(2, &["[x]  amount_col", "[x]  ref_col", "[ok] name_col", "\"amt\""]);
    folder.write("new.csv", common::rows(1) + "2026-02-30,1,R,N\n2026-03-02,x,R,N\n");
    check("").fails(2, &["new.csv:3", "new.csv:4", "2 of 3 rows"]);
    check("--rows 1").exits(0);
}
