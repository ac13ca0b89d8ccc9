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
    let left = format!("2026-03-02,1,A,{},EUR,0\n", "_x0041\u{1}".repeat(4_000));
    let mut book = open(Job::new(&left, "", "").bytes("xlsx"));
    assert_eq!(column(&mut book, "Unmatched left", "Name"), [Data::String("_x0041…".into())]);
}

#[test]
fn awkward_text_and_small_amounts_read_back_as_they_were() {
    let names = ["a\nb\r\nc", "<&>\t\u{1}\u{ffff}", "_x0041_ a_b", "_x0041\u{1}_x00e9\r_x0042\u{ffff}"];
    let rows = names
        .iter()
        .zip(["0.05", "-0.50", "0", "1"])
        .map(|(name, amount)| format!("2026-03-02,{amount},,\"{name}\",EUR,0\n"));
    let mut book = open(Job::new(&rows.collect::<String>(), "", "").bytes("xlsx"));
    assert_eq!(column(&mut book, "Unmatched left", "Name"), names.map(|name| Data::String(name.into())));
    assert_eq!(column(&mut book, "Unmatched left", "Amount"), [0.05, -0.5, 0.0, 1.0].map(Data::Float));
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
fn a_number_that_excel_may_have_cut_is_no_id() {
    let with_id = |id: f64| {
        let job = Job::new("", "2026-03-02,1,999999999999999,,EUR,0\n", "");
        let mut book = rust_xlsxwriter::Workbook::new();
        let sheet = book.add_worksheet().write_row(0, 0, super::HEADER.trim().split(',')).unwrap();
        sheet.write_row(1, 0, ["2026-03-02", "1", "", "", "EUR", "0"]).unwrap().write(1, 2, id).unwrap();
        book.save(job.0.path().join("bank.csv")).unwrap();
        std::fs::write(
            job.0.path().join("table.yaml"),
            "type: tabular\nsource: bank.csv\ntarget: books.csv\nkeys: [ref]\n",
        )
        .unwrap();
        job
    };
    assert_eq!(with_id(999_999_999_999_999.0).document()["summary"]["matched"], 1);
    let (pair, table) = (&["reconcile"][..], &["run", "-c", "table.yaml", "--out", "-"][..]);
    for (command, sign) in [(pair, 1.0), (pair, -1.0), (table, 1.0)] {
        let output = with_id(sign * 4_412_071_234_567_890.0).run(command);
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.contains("4.41207123456789E+15") && text.contains("its digits are gone"), "{text}");
    }
}

#[test]
fn a_table_job_has_a_workbook_too() {
    let mut book = open(Job::table().run(&["run", "--format", "xlsx", "--out", "-"]).stdout);
    assert_eq!(column(&mut book, "Mismatches", "Target"), ["Roma", "Bo"].map(|text| Data::String(text.into())));
    assert_eq!(column(&mut book, "Missing in target", "name"), [Data::String("=Cy".into())]);
    assert_eq!(column(&mut book, "Missing in source", "Target row"), [Data::Float(3.0)]);
}
