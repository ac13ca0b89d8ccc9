//! Holds the scanner against serde_json, on sound and on damaged documents, cut into blocks anywhere.

use std::fmt;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Staged, Text, stage_in_blocks};

/// An object's members as written, repeats included.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

/// The staged text and columns by the slow and obvious route, or `None` if the document is invalid.
fn model(document: &str) -> Option<(String, Vec<String>)> {
    let objects: Vec<&RawValue> = if document.trim_start().starts_with('[') {
        serde_json::from_str(document).ok()?
    } else {
        serde_json::Deserializer::from_str(document).into_iter().collect::<Result<_, _>>().ok()?
    };
    let (mut staged, mut columns) = (String::new(), Vec::new());
    for object in objects {
        let before = &document[..object.get().as_ptr().addr() - document.as_ptr().addr()];
        let line = before.replace("\r\n", "\n").matches(['\r', '\n']).count() + 1;
        let mut cells = Vec::new();
        for (key, value) in serde_json::from_str::<Members>(object.get()).ok()?.0 {
            if !columns.contains(&key) {
                columns.push(key.clone());
            }
            let column = columns.iter().position(|known| *known == key)?;
            cells.resize(cells.len().max(column + 1), None);
            if cells[column].replace(model_cell(value.get())?).is_some() {
                return None;
            }
        }
        let letters: String = cells.iter().map(|cell| cell.as_ref().map_or('0', |cell| cell.0)).collect();
        staged += format!("{line} {}", letters.trim_end_matches('t')).trim_end();
        for (_, text) in cells.into_iter().map(Option::unwrap_or_default) {
            let is_quoted = text.contains([',', '"', '\r', '\n']);
            staged += &if is_quoted { format!(",\"{}\"", text.replace('"', "\"\"")) } else { format!(",{text}") };
        }
        staged.push('\n');
    }
    Some((staged, columns))
}

fn model_cell(written: &str) -> Option<(char, String)> {
    Some(match written.as_bytes()[0] {
        b'"' => ('t', serde_json::from_str(written).ok()?),
        b'n' => ('0', String::new()),
        b't' | b'f' => ('b', written.to_owned()),
        b'[' | b'{' => {
            let (mut is_in_string, mut is_escaped) = (false, false);
            let is_kept = |&character: &char| {
                is_in_string ^= character == '"' && !is_escaped;
                is_escaped = character == '\\' && !is_escaped;
                is_in_string || !character.is_ascii_whitespace()
            };
            ('t', written.chars().filter(is_kept).collect())
        }
        _ => ('n', written.to_owned()),
    })
}

/// Documents in which `~` stands for white space.
fn outlines() -> impl Strategy<Value = String> {
    #[rustfmt::skip]
    let pieces = ["a", "TX00286177", "ü", "€", "😀", ",", " ", "}", "{", "[", "#", "\\\"", "\\\\", "\\n", "\\r", "\\u00fc",
        "\\u002c", "\\ud83d\\ude00", "\u{7f}"];
    let string = prop::collection::vec(select(pieces.to_vec()), 0..6).prop_map(|text| format!("\"{}\"", text.concat()));
    let others = vec!["0", "-0", "12.50", "-1e3", "1.5E+400", "123456789012345678901234.10", "null", "true", "false"];
    let value = prop_oneof![string, select(others).prop_map(String::from)].prop_recursive(2, 6, 3, |inner| {
        prop_oneof![
            3 => inner.clone(),
            1 => prop::collection::vec(inner.clone(), 0..3).prop_map(|items| format!("[~{}~]", items.join("~,~"))),
            1 => inner.prop_map(|value| format!("{{~\"k\":~{value}~}}")),
        ]
    });
    let keys = vec!["id", "idx", "", "a,b", "\\u00e9", "amount", "a key that is longer than any guess can be"];
    let some_keys = prop::sample::subsequence(keys.clone(), 0..=keys.len()).prop_shuffle();
    let keys = prop_oneof![3 => Just(keys[..3].to_vec()), 1 => some_keys];
    let object = (keys, prop::collection::vec(value, 7)).prop_map(|(keys, values)| {
        let members: Vec<String> = keys.iter().zip(values).map(|(key, value)| format!("\"{key}\"~:~{value}")).collect();
        format!("{{~{}~}}", members.join("~,~"))
    });
    (prop::collection::vec(object, 0..12), 0..4).prop_map(|(objects, layout)| match layout {
        0 => format!("~[~{}~]~", objects.join("~,~")),
        1 => objects.join("~"),
        _ => objects.join("~\n") + "\n",
    })
}

fn documents() -> impl Strategy<Value = String> {
    let blanks = prop::collection::vec(select(vec!["", "", "", " ", "\n", "\r\n", "\r", "\n\t "]), 1..3);
    (outlines(), blanks).prop_map(|(outline, blanks)| {
        outline.split('~').zip(blanks.iter().cycle()).flat_map(|(token, blank)| [token, blank]).collect()
    })
}

fn check(document: &str, block_bytes: usize) -> Result<(), TestCaseError> {
    let expected = model(document);
    let mut error_lines = Vec::new();
    for (threads, block_bytes) in [(1, 1 << 16), (1, block_bytes), (3, 4 * block_bytes)] {
        let (mut input, mut out) = (document.as_bytes(), Vec::new());
        let staged = stage_in_blocks(Text::decoded(&mut input, encoding_rs::UTF_8), threads, block_bytes, &mut out);
        error_lines.push(staged.as_ref().err().map(|error| error.line().expect("every error has a line")));
        let actual = staged.ok().map(|staged| (String::from_utf8(out).unwrap(), staged));
        prop_assert_eq!(actual, expected.clone().map(|(text, columns)| (text, Staged::Objects { columns })));
    }
    prop_assert!(error_lines.iter().all(|line| *line == error_lines[0]), "{error_lines:?}");
    Ok(())
}

#[test]
fn every_short_run_of_number_characters_is_judged_as_serde_json_judges_it() {
    for (length, picks) in (1..=5).flat_map(|length| (0..5usize.pow(length)).map(move |picks| (length, picks))) {
        let number: String = (0..length).map(|at| ['-', '0', '7', '.', 'e'][picks / 5usize.pow(at) % 5]).collect();
        // The short cuts need a key that is known, and text after the value.
        let padding = "x".repeat(100);
        check(&format!("{{\"a\":1}}\n{{\"a\":{number},\"b\":\"{padding}\"}}"), 200).unwrap();
    }
}

#[test]
fn values_of_every_length_and_objects_of_any_width_are_read_whole() {
    for (length, indent) in (1..140).flat_map(|length| (0..8).map(move |indent| (length, " ".repeat(indent)))) {
        let (text, number) = ("x".repeat(length), "7".repeat(length));
        check(&format!("{indent}{{\"a\":\"{text}\",\"b\":{number},\"c\":null}}\n").repeat(5), 200).unwrap();
    }
    for width in [127, 128, 129, 300] {
        let member = |at| if at % 50 == 0 { format!("\"k{at}\":{at}") } else { format!("\"k{at}\":\"{at:0>56}\"") };
        let members = (0..width).map(member).collect::<Vec<_>>().join(",");
        let sound = format!("{{{members}}}\n").repeat(3);
        check(&sound, 5000).unwrap();
        check(&format!("{sound}{{{members},\"k1\":1}}\n{sound}"), 5000).unwrap();
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn sound_documents_read_as_serde_json_reads_them(document in documents(), block_bytes in 8..200usize) {
        prop_assert!(model(&document).is_some());
        check(&document, block_bytes)?;
    }

    #[test]
    fn damage_is_refused_exactly_when_serde_json_refuses_it(
        document in documents(),
        at: Index,
        removed_chars in select(vec![0, 1, 1, 2, usize::MAX]),
        inserted in select(vec!["", "", "\"", "\\", ",", ":", "}", "]", "{", "[", "0", ".", "e", "-", "\n", " ", ",\"id\":1"]),
        block_bytes in 8..200usize,
    ) {
        let at = at.index(document.chars().count() + 1);
        let after = document.chars().skip(at.saturating_add(removed_chars));
        check(&document.chars().take(at).chain(inserted.chars()).chain(after).collect::<String>(), block_bytes)?;
    }
}
