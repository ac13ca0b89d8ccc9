//! Workbooks: as a library writes them, and from raw XML where a test needs what no library would write.

use std::collections::BTreeMap;

use calamine::{Data, Reader, Xlsx};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook};
use tieout::source::FileType;
use tieout::source::stage::Origin;
use tieout::value::CellKind;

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
        4 tnnn0b,00123,1234.56,0.30000000000000004,1E+21,,true,#DIV/0!\n\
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

/// A comment before each element keeps the short cut from taking it.
#[test]
fn the_short_cut_reads_as_the_xml_parser_does() {
    let texts = [
        ("<t>a_b</t>", "a_b"),
        ("<t> ü </t>", "ü"),
        ("<t xml:space=\"preserve\"> a </t>", " a "),
        ("<t>a&lt;&#x42;<![CDATA[&]]></t>", "a<B&"),
        ("<t>_x0041__x005F_x0041__xD83D__xDE00_</t>", "A_x0041_😀"),
        ("<t>a\r\nb</t>", "\"a\nb\""),
        ("<r><t>a</t></r><r><rPr><b/></rPr><t>b</t></r><rPh><t>c</t></rPh>", "ab"),
    ];
    let numbers = [("-1.5", "-1.5"), ("1.50", "1.5"), ("007", "7"), ("0.28999999999999998", "0.29"), ("1E-3", "0.001")];
    let strings: String = texts.iter().map(|(text, _)| format!("~<si>{text}</si>")).collect();
    let (mut rows, mut expected) = (String::new(), String::new());
    for line in 1..3000 {
        let (at, (stored, number)) = (line % texts.len(), numbers[line % numbers.len()]);
        let (markup, text) = texts[at];
        rows += &format!(r#"~<row r="{line}" spans="1:5">~<c r="A{line}" t="s"><v>{at}</v></c>~<c s="1"/>"#);
        rows += &format!(r#"~<c t="inlineStr"><is>{markup}</is></c>~<c r="E{line}" s="0"><v>{stored}</v></c></row>"#);
        expected += &format!("{line} t0t0n,{text},,{text},,{number}\n");
    }
    for gap in ["", "<!-- -->"] {
        assert!(staged("a.xlsx", raw_workbook("", &strings.replace('~', gap), &rows.replace('~', gap))) == expected);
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
    assert_refused("a.xlsx", with_cells(r#"<c t="s"><v>x</v></c>"#), ":7: the workbook is damaged");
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

/// What is written to a cell. A number comes with its format.
#[derive(Clone, Debug)]
enum Written {
    Text(String),
    Runs(String, String),
    Number(f64, &'static str),
    Truth(bool),
    Formula(i32),
}

fn written() -> impl Strategy<Value = Written> {
    let pieces = vec!["a", "007", " ", "ü😀", ",", "\"", "\n", "\r", "\t", "<", "&", "_", "_x0041_", "=", "\u{1}"];
    let text = prop::collection::vec(select(pieces), 1..9).prop_map(|pieces| pieces.concat());
    let plain = select(vec!["General", "0.00", "#,##0.00;[Red]-#,##0.00", "0%", "0.0E+00", "[$USD] 0", "0 \"days\""]);
    let dated = select(vec!["dd.mm.yyyy", "m/d/yy h:mm", "[$-409]mmm\\-yy;@", "yyyy-mm-dd\\Thh:mm:ss.000"]);
    let numbers = prop_oneof![any::<i32>().prop_map(|cents| f64::from(cents) / 100.0), -1e18..1e18, -1.0..1.0];
    let days = (61..100_000, prop_oneof![Just(0), 0..86_400]);
    prop_oneof![
        3 => text.clone().prop_map(Written::Text),
        1 => (text.clone(), text).prop_map(|(first, second)| Written::Runs(first, second)),
        3 => (numbers, plain).prop_map(|(number, format)| Written::Number(number, format)),
        2 => (days, dated).prop_map(|((day, second), format)| {
            Written::Number(f64::from(day) + f64::from(second) / 86_400.0, format)
        }),
        1 => any::<bool>().prop_map(Written::Truth),
        1 => any::<i32>().prop_map(Written::Formula),
    ]
}

/// A sheet in constant memory keeps its texts in its cells, and any other shares them.
fn write_cells(cells: &BTreeMap<(u32, u16), Written>, is_inline: bool) -> Result<Vec<u8>, rust_xlsxwriter::XlsxError> {
    let (mut workbook, plain, bold) = (Workbook::new(), Format::new(), Format::new().set_bold());
    let sheet = if is_inline { workbook.add_worksheet_with_constant_memory()? } else { workbook.add_worksheet() };
    for (&(row, column), cell) in cells {
        match cell {
            Written::Text(text) => sheet.write(row, column, text),
            Written::Runs(first, second) => sheet.write_rich_string(row, column, &[(&plain, first), (&bold, second)]),
            Written::Number(number, format) => {
                sheet.write_with_format(row, column, *number, &Format::new().set_num_format(*format))
            }
            Written::Truth(truth) => sheet.write(row, column, *truth),
            Written::Formula(result) => sheet.write(row, column, Formula::new("A1").set_result(result.to_string())),
        }?;
    }
    workbook.save_to_buffer()
}

/// The cells of staged rows that are not null, by row and column from 0.
fn staged_cells(staged: &str) -> BTreeMap<(u32, u32), (CellKind, String)> {
    let (mut reader, mut rest, mut field) = (csv_core::Reader::new(), staged.as_bytes(), [0; 1024]);
    let (mut cells, mut record) = (BTreeMap::new(), Vec::new());
    while let (csv_core::ReadFieldResult::Field { record_end }, read, bytes) = reader.read_field(rest, &mut field) {
        rest = &rest[read..];
        record.push(String::from_utf8(field[..bytes].to_vec()).unwrap());
        if record_end {
            let first = record.remove(0);
            let origin = Origin::decode(first.as_bytes());
            let place = |(at, text)| ((origin.line as u32 - 1, at as u32), (origin.kind(at), text));
            cells.extend(record.drain(..).enumerate().map(place).filter(|(_, (kind, _))| *kind != CellKind::Null));
        }
    }
    cells
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn cells_read_as_calamine_reads_them(
        cells in prop::collection::btree_map((0..30u32, 0..30u16), written(), 1..200),
        is_inline: bool,
    ) {
        let bytes = write_cells(&cells, is_inline).unwrap();
        let ours = staged_cells(&staged("a.xlsx", &bytes));
        let theirs = Xlsx::new(std::io::Cursor::new(bytes)).unwrap().worksheet_range("Sheet1").unwrap();
        prop_assert_eq!((ours.len(), theirs.used_cells().count()), (cells.len(), cells.len()));
        for (&position, (kind, text)) in &ours {
            match (kind, theirs.get_value(position).unwrap()) {
                (CellKind::Text, Data::String(expected)) => prop_assert_eq!(text, expected),
                (CellKind::Number, Data::Float(expected)) => prop_assert_eq!(text.parse(), Ok(*expected)),
                (CellKind::Boolean, Data::Bool(expected)) => prop_assert_eq!(text.parse(), Ok(*expected)),
                (CellKind::Date, Data::DateTime(expected)) => {
                    let (year, month, day, hour, minute, second, _) = expected.to_ymd_hms_milli();
                    let expected = format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}");
                    prop_assert_eq!(text, expected.trim_end_matches("T00:00:00"));
                }
                (_, expected) => prop_assert!(false, "{text:?} is {kind:?}, and calamine reads {expected:?}"),
            }
        }
    }
}
