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
fn a_stray_quote_does_not_change_the_cells_beside_it() {
    let rows = [r#"R1," ""A""""#, r#"5" nail," ""A""""#, r#"R1, "A""#].map(|end| format!("2026-03-02,1,{end}\n"));
    assert_eq!(field(parse("a.csv", HEADER.to_owned() + &rows.concat(), ""), "name"), ["\"A\"", "\"A\"", "A"]);
}

#[test]
fn an_empty_first_cell_hides_no_header_blank_row_or_footer() {
    for first in ["", "note"] {
        let header = format!("{first},{HEADER}");
        let text = format!("{header},2026-03-02,12.50,R1,A\n{header},,,,\n, ,,,\n,2026-03-03,-7,R2,B\n,Total,5.50,,\n");
        assert_eq!(field(parse("a.csv", text, ", footer_starts: Total"), "amount"), [1250, -700], "{header}");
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
fn no_rule_hides_that_an_id_was_shortened() {
    let rules = [
        (r"standardize: {ref: [{strip: {pattern: '\D'}}]}", "ref"),
        ("normalization: {ref: [{op: substr, args: [ref, 2]}]}", "ref"),
        ("normalization: {ref: [{op: concat, args: [ref, '-', name]}]}", "name"),
    ];
    for (rules, column) in rules {
        let folder = Folder::new();
        let parser = "{date_col: date, date_layout: '2006-01-02', amount_col: amount, ref_col: ref}";
        let sources = format!("sources: {{a: {{file_pattern: a.csv, parser: {parser}, {rules}}}}}");
        folder.write("tieout.yaml", format!("version: 1\n{sources}"));
        folder.write("job.yaml", format!("type: tabular\nsource: a.csv\ntarget: a.csv\nkeys: [ref]\n{rules}"));
        let row = |id: &str| if column == "ref" { format!("{id},1.5E+15") } else { format!("7,{id}") };
        folder.write("a.csv", format!("{HEADER}2026-03-02,1,{}\n", row("441207")));
        folder.run("parse --source a").exits(0);
        folder.write("a.csv", format!("{HEADER}2026-03-02,1,{}\n", row("4.41207E+15")));
        folder.run("parse --source a").fails(1, &["a.csv:2", "4.41207E+15", "its digits are gone"]);
        folder.run("run job.yaml --format csv --out out.csv").fails(2, &["a.csv:2", "its digits are gone"]);
    }
}

#[test]
fn a_refusal_names_the_cause() {
    parse("a.csv", format!("{HEADER}46083,1,R,N\n"), "").fails(1, &["a.csv:2", "count of days"]);
    parse("a.csv", format!("{HEADER}-,GBP,-,-\n2026-03-02,1,R,N\n"), "").fails(1, &["a.csv:2", "headings or units"]);
    parse("a.csv", "\n".repeat(2 << 20) + HEADER, "").fails(1, &["1 MiB of blank rows"]);
    parse("a.xlsx", HEADER, "").fails(1, &["`type: csv`"]);
    parse("a.xlsx", HEADER, ", type: csv").exits(0);
    parse("a.txt", "[\n  {\"date\": \"2026-03-02\"}\n]", "").fails(2, &["`type: json`"]);
    parse("a.xls", "<html><table><tr><td>date</td></tr></table>", "").fails(2, &["HTML or XML"]);
    parse("a.json", r#"{"data": [{"date": "2026-03-02"}]}"#, "").fails(2, &["extract that array"]);

    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write(0, 0, "Cover").unwrap();
    workbook.add_worksheet().write_row(0, 0, HEADER.trim().split(',')).unwrap();
    parse("a.xlsx", workbook.save_to_buffer().unwrap(), "").fails(2, &["set `sheet`"]);

    let folder = Folder::new();
    folder.write("tieout.yaml", config("").replacen(": ", ":\u{a0}", 1));
    folder.run("config validate").fails(2, &["line 1 has a no-break space"]);
}

#[test]
fn a_split_amount_is_refused_wherever_rows_may_end_in_empty_cells() {
    let (good, split) = ("2026-03-02,2,R1,", "2026-03-03,1,250.00,,");
    for (text, place) in [
        (format!("{}{good},\n{split},\n", HEADER.replace('\n', ",\n")), "a.csv:3"),
        (format!("{}{split},\n{good},\n", HEADER.replace('\n', ",\n")), "a.csv:2"),
        (format!("{HEADER}{split}\n{good}\n"), "a.csv:2"),
        (format!("{HEADER}{split}\n"), "a.csv:2"),
    ] {
        parse("a.csv", text, "").exits(1).says(&[place, "fields"]);
    }
}

#[test]
fn a_damaged_transaction_below_a_footer_is_not_lost() {
    let text = format!("{HEADER}2026-03-02,1,R1,A\nTotal,1,,\n2026-03-03,\"1,250.00\",R2,B\n");
    parse("a.csv", text, ", footer_starts: Total").exits(1).says(&["a.csv:4", "footer_starts"]);
}

#[test]
fn a_control_total_covers_rejected_rows_and_one_currency() {
    let settings = ", footer_starts: Total, control_total: true";
    let mixed = format!("{HEADER}2026-03-02,1,R1,USD\n2026-03-02,100,R2,JPY\nTotal,2,,\n");
    parse("a.csv", mixed, &format!("{settings}, currency_col: name")).exits(1).says(&["several currencies"]);
    for (total, exit) in [(3, 0), (1, 1)] {
        let folder = Folder::new();
        folder.write("tieout.yaml", config(&format!("{settings}, on_bad_row: reject")));
        folder.write("a.csv", format!("{HEADER}2026-03-02,1,R1,A\nnever,2,R2,B\nTotal,{total},,\n"));
        folder.run("parse --source bank --file a.csv --rejects rejects.csv").exits(exit);
    }
}

#[test]
fn arithmetic_keeps_the_currency_and_scale_of_an_iso_code() {
    let parse = |extra: &str| {
        let folder = Folder::new();
        let pipeline = "bank.csv\n    normalization: {amount: [{op: mul, args: [amount, -1]}]}";
        let rows = "2026-03-02,12.00 JPY,R1,JPY\n2026-03-02,BHD 1.005,R2,EUR\n2026-03-02,3,R3,\n";
        folder.write("tieout.yaml", config(extra).replace("bank.csv", pipeline));
        folder.write("bank.csv", format!("{HEADER}{rows}")).run("parse --source bank --format json")
    };
    assert_eq!(field(parse(""), "amount"), [-12, -1005, -300]);
    assert_eq!(field(parse(""), "currency")[..2], ["JPY", "BHD"]);
    parse(", currency_col: name").says(&["bank.csv:3", "is in BHD, but the row's currency is \"EUR\""]);
}

#[test]
fn names_are_read_for_a_pass_that_groups_by_them() {
    let folder = Folder::new();
    folder.write("tieout.yaml", config("").replace("date_window: 2d", "passes: [{type: one_to_many, group_by: name}]"));
    folder.write("bank.csv", format!("{HEADER}2026-03-02,3,R1,Alder\n"));
    folder.write("ledger.csv", format!("{HEADER}2026-03-02,1,R2,Alder\n2026-03-02,2,R3,Alder\n"));
    let summary = &folder.run("reconcile").exits(0).json()["summary"];
    assert_eq!([&summary["unmatched_left"], &summary["unmatched_right"]], [0, 0]);
}

#[test]
fn overlapping_files_keep_rows_that_differ_in_any_column_that_is_read() {
    let references = |extra: &str, cells: [&str; 2]| {
        let folder = Folder::new();
        folder.write("tieout.yaml", config(&format!(", files_overlap: true, {extra}")).replace("bank.csv", "b?.csv"));
        for (name, cells) in ["b1.csv", "b2.csv"].into_iter().zip(cells) {
            let rows = format!("2026-03-01,1,INV-1 rent,A,1\n2026-03-02,5,{cells}\n");
            folder.write(name, format!("date,amount,ref,name,more\n{rows}"));
        }
        field(folder.run("parse --source bank --format json"), "reference")
    };
    let pattern = r"ref_pattern: 'INV-(\d+)'";
    assert_eq!(references(pattern, ["toll north,A,1", "toll south,A,1"]), ["1", "", ""]);
    assert_eq!(references(pattern, ["INV-2 May,A,1", "INV-2 June,A,1"]), ["1", "2", "2"]);
    for (extra, count) in [("group_col: more", 3), ("financials: {fields: {fee: more}}", 3), ("skip_raw: false", 2)] {
        assert_eq!(references(extra, ["R,A,1", "R,A,2"]).len(), count, "{extra}");
    }
}

#[test]
fn a_control_total_is_in_the_currency_of_its_rows() {
    let check = |rows: &str| {
        let folder = Folder::new();
        let settings = ", footer_starts: Total, control_total: true, currency_col: name, on_bad_row: reject";
        folder.write("tieout.yaml", config(settings)).write("a.csv", format!("{HEADER}2026-03-02,{rows}\n"));
        folder.run("parse --source bank --file a.csv --rejects rejects.csv")
    };
    for total in ["5,,USD", "5 USD,,", "500,,jpy"] {
        check(&format!("5,R,EUR\nTotal,{total}")).exits(1).says(&["a.csv:3", "but the rows are in \"EUR\""]);
    }
    check("5,R,\nTotal,500 JPY,,").exits(1).says(&["a.csv:3", "would meet JPY"]);
    check("5,R,EUR\nnever,1,R,USD\nTotal,6,,").exits(1).says(&["a.csv:4", "several currencies"]);
    for rows in ["5,R,JPY\nTotal,5,,jpy.", "5,R,JPY\nTotal,5,,1 row", "5,R,\nTotal,5,,EUR", "5,R,USDT\nTotal,5,,USDT"] {
        check(rows).exits(0);
    }
}
