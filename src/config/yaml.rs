//! YAML text to a [`Node`] tree. No other file names the YAML library.
//!
//! The library gives a scalar's meaning or its text, never both, so a document is read twice: once for its shape and
//! meanings, and once more asking for strings.

use std::cell::Cell;
use std::collections::HashSet;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::node::{Meaning, Node};
use crate::error::quoted;
use crate::{Error, Result};

const CONFIG_BYTES_MAX: usize = 4 << 20;
/// What aliases may add to a document, in the bytes that [`Shape::spend`] counts.
const ALIAS_BYTES_MAX: usize = 16 << 20;
/// The scanner takes quadratic time in the depth of brackets, and the library's own limit applies only afterwards.
const OPEN_BRACKETS_MAX: usize = 512;

/// The text of a config file: UTF-8, or what its byte order mark says.
pub(super) fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(CONFIG_BYTES_MAX as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::config(format!("cannot read the config: {cause}")))?;
    check_size(bytes.len())?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err(Error::config("the config is not valid UTF-8").with_help("save it as UTF-8")),
    }
}

pub(super) fn parse(text: &str) -> Result<Node> {
    check_size(text.len())?;
    check_brackets(text)?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let room_bytes = Cell::new(text.len() * size_of::<Node>() + ALIAS_BYTES_MAX);
    let shape = Shape { room_bytes: &room_bytes };
    let root = shape.deserialize(serde_yaml::Deserializer::from_str(text));
    let mut root = root.map_err(|cause| advise_on_spaces(invalid(cause), text))?;
    if !root.is_null() {
        Spelling { node: &mut root, shape }.deserialize(serde_yaml::Deserializer::from_str(text)).map_err(invalid)?;
    }
    Ok(root)
}

fn check_size(bytes: usize) -> Result<()> {
    if bytes > CONFIG_BYTES_MAX { Err(Error::config("a config may have at most 4 MiB")) } else { Ok(()) }
}

fn check_brackets(text: &str) -> Result<()> {
    let mut open: usize = 0;
    for byte in text.bytes() {
        match byte {
            b'[' | b'{' if open == OPEN_BRACKETS_MAX => {
                return Err(Error::config(format!(
                    "a config may have at most {OPEN_BRACKETS_MAX} brackets open at once"
                )));
            }
            b'[' | b'{' => open += 1,
            b']' | b'}' => open = open.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

/// Text that was copied from a web page has no-break spaces, which look like spaces but are letters to YAML.
fn advise_on_spaces(error: Error, text: &str) -> Error {
    match text.lines().position(|line| line.contains(":\u{a0}") || line.trim_start_matches(' ').starts_with('\u{a0}')) {
        Some(at) => error.with_help(format!("line {} has a no-break space; type a plain space there", at + 1)),
        None => error,
    }
}

fn invalid(cause: serde_yaml::Error) -> Error {
    let message = cause.to_string();
    let mut error = Error::config(format!("invalid YAML: {message}"));
    if message.contains("escape") || message.contains("hexdecimal") {
        error = error.with_help("put text that holds backslashes in single quotes, such as '\\d+'");
    } else if message.contains("cannot start any token") {
        error = error.with_help("indent with spaces rather than tabs, and quote values that start with % or @");
    } else if message.contains("alphabetic or numeric") {
        error = error.with_help("quote values that start with * or &, such as \"*.csv\"");
    }
    match cause.location() {
        Some(location) => error.at_line(location.line() as u64),
        None => error,
    }
}

/// The first reading: everything but the text of scalars that are not strings.
#[derive(Clone, Copy)]
struct Shape<'a> {
    room_bytes: &'a Cell<usize>,
}

impl Shape<'_> {
    fn spend<E: de::Error>(self, bytes: usize) -> Result<(), E> {
        let room_bytes = self.room_bytes.get().checked_sub(bytes);
        self.room_bytes.set(room_bytes.ok_or_else(|| E::custom("aliases repeat more than 16 MiB"))?);
        Ok(())
    }
}

fn unspelt<E>(meaning: Meaning) -> Result<Node, E> {
    Ok(Node::Scalar(meaning, String::new()))
}

impl<'de> DeserializeSeed<'de> for Shape<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        self.spend(size_of::<Node>())?;
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Shape<'_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value without a tag (quote text that starts with `!`)")
    }

    fn visit_none<E: de::Error>(self) -> Result<Node, E> {
        unspelt(Meaning::Null)
    }

    fn visit_unit<E: de::Error>(self) -> Result<Node, E> {
        unspelt(Meaning::Null)
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Node, E> {
        unspelt(Meaning::Boolean(value))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Node, E> {
        unspelt(Meaning::Integer(value))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Node, E> {
        unspelt(i64::try_from(value).map_or(Meaning::Float(value as f64), Meaning::Integer))
    }

    fn visit_i128<E: de::Error>(self, value: i128) -> Result<Node, E> {
        unspelt(Meaning::Float(value as f64))
    }

    fn visit_u128<E: de::Error>(self, value: u128) -> Result<Node, E> {
        unspelt(Meaning::Float(value as f64))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Node, E> {
        unspelt(Meaning::Float(value))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Node, E> {
        self.spend(text.len())?;
        Ok(Node::Scalar(Meaning::Text, text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(self)? {
            items.push(item);
        }
        Ok(Node::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let mut entries = Vec::new();
        let mut keys = HashSet::new();
        while let Some(key) = map.next_key_seed(NewKey(&mut keys))? {
            self.spend(key.len())?;
            entries.push((key, map.next_value_seed(self)?));
        }
        Ok(Node::Map(entries))
    }
}

/// A key that its mapping does not hold yet. Failing while the key is read gives the error the key's line.
struct NewKey<'a>(&'a mut HashSet<String>);

impl<'de> DeserializeSeed<'de> for NewKey<'_> {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<String, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for NewKey<'_> {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<String, E> {
        if self.0.insert(key.to_owned()) {
            Ok(key.to_owned())
        } else {
            Err(E::custom(format_args!("the key {} is repeated", quoted(key))))
        }
    }
}

/// The second reading: fills in the text that the first one left out, and applies merges.
struct Spelling<'a> {
    node: &'a mut Node,
    shape: Shape<'a>,
}

impl<'de> DeserializeSeed<'de> for Spelling<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        match self.node {
            Node::Scalar(Meaning::Text, _) => deserializer.deserialize_ignored_any(IgnoredAny).map(drop),
            Node::Scalar(..) => deserializer.deserialize_str(self),
            Node::List(_) | Node::Map(_) => deserializer.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for Spelling<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("what the first reading found")
    }

    fn visit_str<E: de::Error>(self, written: &str) -> Result<(), E> {
        let Node::Scalar(_, text) = self.node else { unreachable!("both readings see one document") };
        written.clone_into(text);
        self.shape.spend(written.len())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let Node::List(items) = self.node else { unreachable!("both readings see one document") };
        items.iter_mut().try_for_each(|node| list.next_element_seed(Spelling { node, shape: self.shape }).map(drop))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Node::Map(entries) = self.node else { unreachable!("both readings see one document") };
        for (_, node) in entries.iter_mut() {
            map.next_key::<IgnoredAny>()?;
            map.next_value_seed(Spelling { node, shape: self.shape })?;
        }
        merge(entries)
    }
}

/// Replaces a `<<` entry with the entries that it names. A mapping's own keys win, then those of earlier mappings.
fn merge<E: de::Error>(entries: &mut Vec<(String, Node)>) -> Result<(), E> {
    let Some(position) = entries.iter().position(|(key, _)| key == "<<") else { return Ok(()) };
    let mappings = match entries.remove(position).1 {
        Node::List(items) => items,
        single => vec![single],
    };
    let mut keys: HashSet<String> = entries.iter().map(|(key, _)| key.clone()).collect();
    let mut inherited = Vec::new();
    for mapping in mappings {
        let Node::Map(others) = mapping else { return Err(E::custom("`<<` takes a mapping or a list of mappings")) };
        inherited.extend(others.into_iter().filter(|(key, _)| keys.insert(key.clone())));
    }
    entries.splice(position..position, inherited);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scalars_keep_their_spelling() {
        let expected = [
            (Meaning::Text, "007"),
            (Meaning::Float(1.5), "1.50"),
            (Meaning::Integer(16), "0x10"),
            (Meaning::Boolean(true), "True"),
            (Meaning::Null, "NULL"),
            (Meaning::Text, "1"),
            (Meaning::Text, "2006-01-02"),
        ];
        let expected = expected.map(|(meaning, text)| Node::Scalar(meaning, text.to_owned()));
        assert_eq!(parse("[007, 1.50, 0x10, True, NULL, '1', 2006-01-02]").unwrap(), Node::List(expected.into()));
    }

    #[test]
    fn own_keys_beat_merged_ones_and_earlier_merges_beat_later_ones() {
        let root = parse("a: &a {x: 1, y: 1}\nb: &b {<<: *a, y: 2, z: 2}\nc: {<<: [*b, *a], z: 3.0}").unwrap();
        assert_eq!(root.get("c"), Some(&parse("{x: 1, y: 2, z: 3.0}").unwrap()));
    }

    #[test]
    fn damaged_text_is_refused_at_its_line() {
        for (text, line, words) in [
            ("a:\n  b: 1\n  c: 2\n  b: 3\n", 4, "the key \"b\" is repeated"),
            ("a: 1\nb: \"\\d\"\n", 2, "single quotes"),
            ("a: *.csv\n", 1, "quote values that start with *"),
            ("a: 1\nb: %Y\n", 2, "quote values that start with %"),
            ("a: !x 1\n", 1, "without a tag"),
            ("a: {<<: 1}\n", 1, "takes a mapping"),
        ] {
            let error = parse(text).unwrap_err();
            assert_eq!(error.line(), Some(line), "{error}");
            assert!(error.to_string().contains(words), "{error}");
        }
    }

    #[test]
    fn input_past_a_limit_is_refused() {
        let levels = (0..20).map(|level| format!("l{}: &l{0} [{}]\n", level + 1, format!("*l{level},").repeat(9)));
        let bomb = format!("l0: &l0 {}\n{}", "x".repeat(4000), levels.collect::<String>());
        for (text, words) in [
            (bomb, "aliases repeat"),
            ("a: &a [*a]".to_owned(), "recursion limit"),
            ("[".repeat(1 << 20), "brackets open"),
            (" ".repeat(CONFIG_BYTES_MAX + 1), "4 MiB"),
        ] {
            assert!(parse(&text).unwrap_err().message().contains(words), "{words}");
        }
    }

    #[test]
    fn files_are_read_as_windows_editors_save_them() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let read = |bytes: &[u8]| {
            std::fs::write(file.path(), bytes).unwrap();
            parse(&read_text(file.path())?)
        };
        let text = "\u{feff}a: Währung\r\nb: 2\r\n";
        let expected = parse("{a: Währung, b: 2}").unwrap();
        assert_eq!(read(text.as_bytes()).unwrap(), expected);
        assert_eq!(read(&text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()).unwrap(), expected);
        assert!(read(b"a: W\xe4hrung").unwrap_err().message().contains("UTF-8"));
    }
}
