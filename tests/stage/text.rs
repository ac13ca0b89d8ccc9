//! Encodings, and the limit on a line.

use tieout::source::FileType;
use tieout::source::stage::is_plain;

use super::*;

fn in_encoding(label: &str) -> FileSettings {
    FileSettings { encoding: encoding_rs::Encoding::for_label(label.as_bytes()), ..FileSettings::default() }
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn only_utf8_csv_is_plain() {
    let default = FileSettings::default();
    for name in ["a.csv", "a.txt", "json", "a.json.csv", "a.json/b", "a.xls"] {
        assert!(is_plain(name.as_ref(), b"a,b", &default), "{name}");
    }
    for name in ["a.JSON", "a.ndjson", "a.jsonl.gz", "a.xlsx", "a.Xlsm"] {
        assert!(!is_plain(name.as_ref(), b"a,b", &default), "{name}");
    }
    for head in [&b"\xff\xfea\0"[..], b"\x1f\x8b", b"PK\x03\x04", b"\x28\xb5\x2f\xfd"] {
        assert!(!is_plain("a.csv".as_ref(), head, &default), "{head:?}");
    }
    assert!(!is_plain("a.csv".as_ref(), b"a,b", &in_encoding("latin1")));
    assert!(is_plain("a.csv".as_ref(), b"\xef\xbb\xbfa,b", &in_encoding("latin1")));
    assert!(is_plain("a.json".as_ref(), b"", &FileSettings { file_type: FileType::Csv, ..default }));
}

#[test]
fn marks_and_labels_are_decoded_across_blocks() {
    let text = "Müller,😀€\r\n".repeat(40_000);
    assert!(staged("a.csv", utf16(&text, u16::to_le_bytes)) == text);
    assert!(staged("a.csv", utf16(&text, u16::to_be_bytes)) == text);
    assert!(staged("a.csv", format!("\u{feff}{text}")) == text);
    let (decoded, _) = staged_with("a.csv", &b"\x80\xfc\n".repeat(200_000), &in_encoding("windows-1252")).unwrap();
    assert!(decoded == "€ü\n".repeat(200_000));
    assert_eq!(staged("a.json", utf16("[{\"a\":\"ü\"}]", u16::to_le_bytes)), "1,ü\n");
    assert_eq!(staged("a.csv", ""), "");
}

#[test]
fn invalid_bytes_are_refused_at_their_line() {
    for line_end in ["\n", "\r\n", "\r"] {
        let bytes = [format!("a{line_end}").repeat(300_000).as_bytes(), b"b\x81\x20\n"].concat();
        let message = staged_with("a.csv", &bytes, &in_encoding("shift_jis")).map(drop).unwrap_err();
        assert!(message.starts_with("a.csv:300001: the line holds bytes that are not valid Shift_JIS"), "{message}");
    }
    assert_refused("a.csv", b"\xff\xfea\0\n\0b", "a.csv:2: the line holds bytes that are not valid UTF-16LE");
    assert_refused("a.json", b"{}\n{\"a\":\"\xfc\"}", "a.json:2: the line holds bytes that are not valid UTF-8");
    assert_refused("a.json", b"{\"a\":\"\xfc\"}", "set `encoding`");
}

#[test]
fn a_line_may_fill_the_limit_but_not_pass_it() {
    assert_eq!(staged("a.csv", format!("a\n{}\r\nb", "x".repeat(MIB))).len(), MIB + 5);
    assert_refused("a.csv", format!("a\n{}\n", "x".repeat(MIB + 1)), "a.csv:2: the line is longer than the limit");
}
