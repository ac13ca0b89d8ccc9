//! `xlsx`, read back with calamine. `scripts/check_reports.py` opens one in LibreOffice.

use std::io::Cursor;

use calamine::{Data, DataType, Reader, Xlsx};
use tieout::config::Document;
use tieout::matching::Books;
use tieout::matching::plan::ResultMode;
use tieout::report::Format;
use tieout::spill::{Resources, Workspace};

use super::Job;

fn open(bytes: Vec<u8>) -> Xlsx<Cursor<Vec<u8>>> {
    Xlsx::new(Cursor::new(bytes)).unwrap()
}

fn column(book: &mut Xlsx<Cursor<Vec<u8>>>, sheet: &str, title: &str) -> Vec<Data> {
    let range = book.worksheet_range(sheet).unwrap();
    let at = range.headers().unwrap().iter().position(|header| header == title).unwrap();
    range.rows().skip(1).map(|row| row[at].clone()).collect()
}

#[test]
fn dates_and_numbers_are_real_and_text_is_never_a_formula() {
    let job = Job::plain();
    let mut book = open(job.bytes("xlsx"));
    assert_eq!(book.sheet_names()[..4], ["Summary", "Proof", "Amounts differ", "Dates differ"]);
    assert_eq!(column(&mut book, "Unmatched left", "Amount"), [Data::Float(-1234.56), Data::Float(1.0)]);
    assert_eq!(column(&mut book, "Amounts differ", "Difference"), [Data::Float(0.25)]);
    assert_eq!(column(&mut book, "Amounts differ", "bank: Name"), [Data::String("=SUM(A1)".into())]);
    let Data::DateTime(date) = &column(&mut book, "Dates differ", "books: Date")[0] else { panic!("not a date") };
    assert_eq!(date.to_ymd_hms_milli(), (2026, 3, 9, 0, 0, 0, 0));
    assert!(job.bytes("xlsx") == job.bytes("xlsx"));
}

#[test]
fn what_a_cell_cannot_hold_is_not_shown_wrong() {
    let left = format!("1850-01-02,92233720368547758.07,A,{},EUR,0\n", "😀".repeat(20_000));
    let mut book = open(Job::new(&left, "", "").bytes("xlsx"));
    let mut cell = |title| column(&mut book, "Unmatched left", title)[0].get_string().unwrap().to_owned();
    assert_eq!(cell("Amount"), "92,233,720,368,547,758.07");
    assert_eq!(cell("Date"), "1850-01-02");
    assert!(cell("Name") == "😀".repeat(16_383) + "…");
}

#[test]
fn a_list_runs_on_past_the_end_of_a_sheet() {
    let job = Job::new(&(1..=40).map(|row| format!("2026-03-02,{row},K{row},,EUR,0\n")).collect::<String>(), "", "");
    let config = Document::load(&job.0.path().join("tieout.yaml")).unwrap().to_pairs().unwrap();
    let workspace = Workspace::new(&Resources { toy_bytes: Some(1024), ..Resources::default() }).unwrap();
    let books = Books::open(&config.pair(None).unwrap(), &workspace).unwrap();
    let mut bytes = Vec::new();
    books.reconcile(ResultMode::ExceptionsOnly).unwrap().write(Format::Xlsx, &mut bytes).unwrap();

    let mut book = open(bytes);
    let sheets = book.sheet_names().split_off(2);
    assert_eq!(sheets, ["Unmatched left", "Unmatched left 2", "Unmatched left 3"]);
    let amounts: Vec<Data> = sheets.iter().flat_map(|sheet| column(&mut book, sheet, "Amount")).collect();
    assert_eq!(amounts, (1..=40).map(|amount| Data::Float(amount.into())).collect::<Vec<_>>());
}

#[test]
fn a_table_job_has_a_workbook_too() {
    let mut book = open(Job::table().run(&["run", "--format", "xlsx", "--out", "-"]).stdout);
    assert_eq!(column(&mut book, "Mismatches", "Target"), ["Roma", "Bo"].map(|text| Data::String(text.into())));
    assert_eq!(column(&mut book, "Missing in target", "name"), [Data::String("=Cy".into())]);
    assert_eq!(column(&mut book, "Missing in source", "Target row"), [Data::Float(3.0)]);
}
