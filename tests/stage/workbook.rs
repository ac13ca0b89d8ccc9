//! Workbooks: as a library writes them, and from raw XML where a test needs what no library would write.

use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook};
use tieout::source::FileType;

use super::*;

/// A workbook of one sheet, in which style 1 is a date and style 2 a duration.
fn raw_workbook(properties: &str, strings: &str, rows: &str) -> Vec<u8> {
    let link = |kind: &str, target: &str| {
        format!(
            r#"<Relationships><Relationship Id="r" Type="/relationships/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let book = format!(r#"<workbook><workbookPr {properties}/><sheets><sheet name="S" r:id="r"/></sheets></workbook>"#);
    let styles = r#"<styleSheet><cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="46"/></cellXfs></styleSheet>"#;
    zip(&[
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml").as_bytes()),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "any.name").as_bytes()),
        ("xl/workbook.xml", book.as_bytes()),
        ("xl/styles.xml", styles.as_bytes()),
        ("xl/sharedStrings.xml", format!(r#"<sst uniqueCount="1">{strings}</sst>"#).as_bytes()),
        ("xl/any.name", format!("<worksheet><sheetData>{rows}</sheetData></worksheet>").as_bytes()),
    ])
}

fn with_cells(cells: &str) -> Vec<u8> {
    raw_workbook("", "", &format!("<row r=\"7\">{cells}</row>"))
}

#[test]
fn cells_are_read_by_value_with_their_row_numbers() -> Result<(), rust_xlsxwriter::XlsxError> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    let (day, rounded) = (Format::new().set_num_format("dd.mm.yy"), Format::new().set_num_format("#,##0"));
    sheet.write(0, 1, "Statement, \"March\"\n2026")?.write_blank(1, 0, &day)?;
    sheet.write(3, 0, "00123")?.write_with_format(3, 1, 1234.56, &rounded)?.write(3, 2, 0.1 + 0.2)?;
    sheet.write(3, 3, 1e21)?.write(3, 5, true)?.write(3, 6, Formula::new("1/0").set_result("#DIV/0!"))?;
    sheet.write_with_format(4, 0, ExcelDateTime::from_ymd(2026, 3, 2)?, &day)?;
    sheet.write_with_format(4, 1, ExcelDateTime::parse_from_str("2026-03-02T14:30:00")?, &day)?;
    sheet.write(4, 2, Formula::new("2*3").set_result("6"))?;
    let bytes = workbook.save_to_buffer()?;
    let expected = "1 0,,\"Statement, \"\"March\"\"\n2026\"\n\
        4 tnnn0b,00123,1234.56,0.30000000000000004,1000000000000000000000,,true,#DIV/0!\n\
        5 ddn,2026-03-02,2026-03-02T14:30:00,6\n";
    assert_eq!(staged_with("a.xlsx", &bytes, &FileSettings::default()), Ok((expected.into(), Staged::Rows)));
    assert_eq!(staged("-", gzip(&bytes)), expected);
    assert_eq!(staged("a.zip", zip(&[("a.xlsm", &bytes)])), expected);
    Ok(())
}

#[test]
fn dates_follow_the_epoch_and_are_rounded_to_the_millisecond() {
    for (properties, serial, expected) in [
        ("", "46083", "1 d,2026-03-02"),
        ("date1904=\"1\"", "44621", "1 d,2026-03-02"),
        ("", "46083.999999999", "1 d,2026-03-03"),
        ("", "46083.50000289352", "1 d,2026-03-02T12:00:00.25"),
        ("", "59", "1 d,1900-02-28"),
        ("", "60", "1 n,60"),
        ("", "61", "1 d,1900-03-01"),
        ("", "2958465", "1 d,9999-12-31"),
        ("", "2958466", "1 n,2958466"),
        ("", "-5", "1 n,-5"),
        ("", "0.75", "1,18:00:00"),
    ] {
        let bytes = raw_workbook(properties, "", &format!("<row><c s=\"1\"><v>{serial}</v></c></row>"));
        assert_eq!(staged("a.xlsx", bytes).trim_end(), expected);
    }
}

#[test]
fn rarer_cells_keep_their_meaning() {
    for (cell, expected) in [
        (r#"<c s="2"><v>1.5</v></c>"#, "7,36:00:00\n"),
        (r#"<c t="d"><v>2026-03-02T00:00:00Z</v></c>"#, "7 d,2026-03-02\n"),
        (r#"<c t="d"><v>2026-03-02T01:00:00+02:00</v></c>"#, "7,2026-03-02T01:00:00+02:00\n"),
        (r#"<c t="inlineStr"><is><t>a &amp; b</t></is></c>"#, "7,a & b\n"),
        ("<c><v>-0</v></c>", "7 n,0\n"),
        ("<c><f>A1*2</f><v/></c>", "7,=A1*2\n"),
        (r#"<c t="str"><f>""</f><v></v></c>"#, ""),
    ] {
        assert_eq!(staged("a.xlsx", with_cells(cell)), expected);
    }
}

#[test]
fn the_sheet_is_the_named_or_the_first_visible() -> Result<(), rust_xlsxwriter::XlsxError> {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().set_name("Notes")?.set_hidden(true).write(0, 0, "notes")?;
    workbook.add_worksheet().set_name("March")?.set_active(true).write(0, 0, "march")?;
    workbook.add_worksheet().set_name("April")?.write(0, 0, "april")?;
    let bytes = workbook.save_to_buffer()?;
    let named =
        |name: &str| staged_with("a.xlsx", &bytes, &FileSettings { sheet: Some(name.into()), ..Default::default() });
    assert_eq!(staged("a.xlsx", &bytes), "1,march\n");
    assert_eq!(named("april").unwrap().0, "1,april\n");
    assert!(named("Apirl").unwrap_err().contains("did you mean \"April\"?"));
    Ok(())
}

#[test]
fn other_files_under_a_workbooks_name_say_what_to_do() {
    assert_refused("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "save it as .xlsx without a password");
    assert_refused("a.xlsx", "id,amount\n", "set `type: csv`");
    assert_refused("a.xlsb", zip(&[("_rels/.rels", b""), ("xl/workbook.bin", b"")]), "save it as .xlsx");
    let as_csv = FileSettings { file_type: FileType::Csv, ..Default::default() };
    assert!(staged_with("a.csv", &with_cells(""), &as_csv).unwrap_err().contains("set `type: xlsx`"));
}

#[test]
fn damage_is_refused() {
    let bytes = raw_workbook("", "<si><t>payee</t></si>", r#"<row><c t="s"><v>0</v></c><c><v>1250</v></c></row>"#);
    assert_eq!(staged("a.xlsx", &bytes), "1 tn,payee,1250\n");
    assert_refused("a.xlsx", replaced(&bytes, "1250", "1350"), "damaged");
    assert_refused("a.xlsx", replaced(&bytes, "payee", "payer"), "damaged");
    assert_refused("a.xlsx", &bytes[..bytes.len() - 30], "cut short");
    assert_refused("a.xlsx", with_cells(r#"<c t="s"><v>5</v></c>"#), "damaged");
    assert_refused("a.xlsx", with_cells(r#"<c r="B7"/><c r="A7"/>"#), ":7: the sheet's cells are stored out of order");
}

#[test]
fn limits_are_refused_before_anything_is_loaded() {
    let strings = |count: usize| raw_workbook("", &format!("<si><t>{}</t></si>", "x".repeat(1000)).repeat(count), "");
    assert_eq!(staged("a.xlsx", strings(8000)), "");
    assert_refused("a.xlsx", strings(10_000), "shared strings and styles do not fit");

    let text = |text: &str| format!("<c t=\"inlineStr\"><is><t>{text}</t></is></c>");
    assert_refused("a.xlsx", with_cells(&text(&"x".repeat(MIB))), ":7: a cell is longer than the limit");
    let in_pieces = format!("{}<c/>", "x".repeat(1000)).repeat(1100);
    assert_refused("a.xlsx", with_cells(&text(&in_pieces)), ":7: a cell is longer than the limit");
    assert_refused("a.xlsx", with_cells(&text(&"x".repeat(30_000)).repeat(40)), ":7: the row is longer than the limit");
    assert_refused("a.xlsx", with_cells(&"<c/>".repeat(16_385)), ":7: the row has more cells than the limit");
}
