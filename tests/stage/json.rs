//! JSON: the form of its records, its errors and its limits.

use tieout::source::stage::Origin;
use tieout::value::CellKind;

use super::*;

#[test]
fn records_keep_lines_kinds_and_digits() {
    let document = r#"[
        {"id": "a", "amount": 10.10, "note": "x, \"y\""},
        {"late": [1, {"k": "a b"}], "amount": null,
         "id": true},
        {"note": ""}, {}
    ]"#;
    let (text, shape) = staged_with("a.json", document.as_bytes(), &FileSettings::default()).unwrap();
    let expected = [r#"2 tn,a,10.10,"x, ""y""""#, r#"3 b00,true,,,"[1,{""k"":""a b""}]""#, "5 00,,,", "5"];
    assert_eq!(text, expected.join("\n") + "\n");
    assert_eq!(shape, Staged::Objects { columns: ["id", "amount", "note", "late"].map(String::from).into() });
}

#[test]
fn an_origin_gives_the_line_and_each_kind() {
    use CellKind::*;
    let origin = Origin::decode(b"5000000001 t0nbd");
    assert_eq!(origin.line, 5_000_000_001);
    assert_eq!([0, 1, 2, 3, 4, 5].map(|column| origin.kind(column)), [Text, Null, Number, Boolean, Date, Text]);
    assert_eq!((Origin::decode(b"12").line, Origin::decode(b"12").kind(0)), (12, Text));
}

#[test]
fn errors_give_the_physical_line() {
    for (document, expected) in [
        ("[{\"a\":1}]\n{}", ":2: invalid JSON: expected nothing after the array, found \"{}\""),
        ("[{\"a\":1},\n]", ":2: invalid JSON: expected an object"),
        ("[{}\n{}]", ":2: invalid JSON: expected `,` or `]`"),
        ("[[1]]", ":1: invalid JSON: expected an object"),
        ("[{},\n{}", ":2: the file ends before the array is closed"),
        ("{}\n{\"a\":\n1", ":2: the file ends within the object"),
        ("{}\r\n{\"a\":1,\"\\u0061\":2}", ":2: the object has the key \"a\" twice"),
        ("{\n\"a\": 1,250.00}", ":2: invalid JSON: expected a key in double quotes, found \"250.00}\""),
        ("{\n\"a\":\nNaN}", ":3: invalid JSON: expected a value, found \"NaN}\""),
        ("{\n\"a\":\"\\x\"}", ":2: invalid JSON: invalid escape"),
        ("{\"a\":\"b\n\"}", ":1: invalid JSON: expected a closing quote"),
        ("{\"a\":[1,\n2\n3]}", ":3: invalid JSON: expected `,` or `]`"),
        ("{\"a\":[1}\n{\"a\":[2]}\n", ":1: invalid JSON: expected `,` or `]`"),
    ] {
        assert_refused("a.json", document, expected);
    }
}

#[test]
fn limits_may_be_reached_but_not_passed() {
    let nested = |levels: usize| format!("{{\"a\":{}{}}}", "[".repeat(levels - 1), "]".repeat(levels - 1));
    assert_eq!(staged("a.json", nested(128)).len(), 2 * 127 + 3);
    assert_refused("a.json", nested(129), "limit of 128 levels");

    let wide =
        |keys: usize| format!("{{{}}}", (0..keys).map(|key| format!("\"{key}\":0")).collect::<Vec<_>>().join(","));
    assert_eq!(staged("a.json", wide(16_384)).matches(',').count(), 16_384);
    assert_refused("a.json", wide(16_385), "limit of 16384 columns");

    let long = |bytes: usize| format!("{{}}\n{{\"a\":\"{}\"}}", "x".repeat(bytes - 8));
    assert_eq!(staged("a.json", long(MIB)).len(), MIB - 3);
    assert_refused("a.json", long(MIB + 1), ":2: the object is longer than the limit");

    let long_keys: String = (0..3).map(|key| format!("{{\"{key}{}\":0}}\n", "k".repeat(MIB / 3))).collect();
    assert_refused("a.json", long_keys, ":3: the keys together are longer");
}
