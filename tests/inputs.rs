//! Files as people and spreadsheets save them: each reads as the clean one does, or is refused with its cause.

mod common;

use common::{Folder, HEADER, Ran, config};
use serde_json::Value;

fn parse(name: &str, bytes: impl AsRef<[u8]>, extra: &str) -> Ran {
    let folder = Folder::new();
    folder.write("tieout.yaml", config(extra)).write(name, bytes);
    folder.run(&format!("parse --source bank --file {name} --format json"))
}

fn field(ran: Ran, name: &str) -> Vec<Value> {
    ran.exits(0).json().as_array().unwrap().iter().map(|row| row[name].clone()).collect()
}

#[test]
fn the_shape_of_a_file_does_not_change_its_rows() {
    let clean = format!("{HEADER}2026-03-02,12.50,R1,Alder\n2026-03-03,-7,R2,Birch\n");
    let utf16 = "\u{feff}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let texts = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace(',', "\t"),
        clean.replace('\n', ",,\n"),
        clean.replace('\n', "\n,,,\n\n"),
        clean.replace(',', " , "),
        clean.replace("Alder\n", &format!("Alder\n\u{feff}{HEADER}")),
        format!("sep=;\n{}", clean.replace(',', ";")),
        format!("\u{feff}Statement,March\n\n{}", clean.trim_end()),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(field(parse("a.csv", &bytes, ""), "amount"), [1250, -700], "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_currency_code_is_the_same_however_it_was_typed() {
    let rows = ["gbp", "GBP.", "ＧＢＰ", " GBP ", "USDT"].map(|code| format!("2026-03-02,1,R,{code}\n"));
    let ran = parse("a.csv", HEADER.to_owned() + &rows.concat(), ", currency_col: name");
    assert_eq!(field(ran, "currency"), ["GBP", "GBP", "GBP", "GBP", "USDT"]);
}

#[test]
fn an_empty_file_is_a_failed_export_unless_it_is_ndjson() {
    for name in ["a.csv", "a.json", "a.xlsx"] {
        parse(name, "", "").fails(1, &[name, "is empty"]);
    }
    assert!(field(parse("a.json", "[]", ""), "amount").is_empty());
    assert!(field(parse("a.ndjson", "", ""), "amount").is_empty());
}

#[test]
fn a_refusal_names_the_cause() {
    parse("a.csv", format!("{HEADER}46083,1,R,N\n"), "").fails(1, &["a.csv:2", "count of days"]);
    parse("a.csv", format!("{HEADER}-,GBP,-,-\n2026-03-02,1,R,N\n"), "").fails(1, &["a.csv:2", "headings or units"]);
    parse("a.xlsx", HEADER, "").fails(1, &["`type: csv`"]);
    parse("a.xlsx", HEADER, ", type: csv").exits(0);

    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write(0, 0, "Cover").unwrap();
    workbook.add_worksheet().write_row(0, 0, HEADER.trim().split(',')).unwrap();
    parse("a.xlsx", workbook.save_to_buffer().unwrap(), "").fails(2, &["set `sheet`"]);

    let folder = Folder::new();
    folder.write("tieout.yaml", config("").replacen(": ", ":\u{a0}", 1));
    folder.run("config validate").fails(2, &["line 1 has a no-break space"]);
}
