//! Streams a result, counting its events and keeping the first exceptions of each kind.
//!
//! A JSON result is one object of sections, and an NDJSON result a run of objects with a `type` and `data`. One visitor
//! reads both.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{BufReader, Read};

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::error::Category;
use serde_json::value::RawValue;

use super::{Exception, Field, cut_short, not_a_result};
use crate::error::{Error, Result};
use crate::matching::kind::Kind;

const RESULT_SCHEMA: &str = "reconify.engine.result.v1";
/// The fields of an event that list rows. One group may hold millions.
const ROW_LISTS: [&str; 4] = ["transactions", "lefts", "left_rows", "rights"];
const ROWS_KEPT_MAX: usize = 20;

#[derive(Default)]
pub(super) struct Found {
    top: usize,
    pub summary: Option<Box<RawValue>>,
    pub by_source: BTreeMap<String, Box<RawValue>>,
    /// By kind.
    pub listed: [u64; Kind::COUNT],
    pub kept: [Vec<Exception>; Kind::COUNT],
}

pub(super) fn read(result: impl Read, top: usize) -> Result<Found> {
    let mut found = Found { top, ..Found::default() };
    let mut json = serde_json::Deserializer::from_reader(BufReader::with_capacity(256 << 10, result));
    // `end` only looks ahead, and fails while something other than white space follows.
    while let Err(more) = json.end() {
        let outcome = if more.is_io() { Err(more) } else { json.deserialize_map(&mut found) };
        outcome.map_err(|cause| match cause.classify() {
            Category::Io => Error::io("read the result", cause.into()),
            Category::Eof => cut_short(&format!("it ends within a value, at line {}", cause.line())),
            Category::Syntax | Category::Data => not_a_result(&cause.to_string()),
        })?;
        if found.summary.is_some() && json.end().is_err() {
            return Err(not_a_result("more follows its summary"));
        }
    }
    Ok(found)
}

#[derive(Deserialize)]
struct SourceSummary {
    source: String,
    summary: Box<RawValue>,
}

/// One object at the top level.
impl<'de> Visitor<'de> for &mut Found {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let (mut has_schema, mut event_type) = (false, None::<String>);
        while let Some(key) = map.next_key::<String>()? {
            match (key.as_str(), event_type.as_deref()) {
                ("schema", _) => has_schema = map.next_value::<String>()? == RESULT_SCHEMA,
                ("type", _) => event_type = Some(map.next_value()?),
                ("summary", None) | ("data", Some("summary")) => self.summary = Some(map.next_value()?),
                ("by_source", None) => self.by_source = map.next_value()?,
                ("data", Some("source_summary")) => {
                    let SourceSummary { source, summary } = map.next_value()?;
                    self.by_source.insert(source, summary);
                }
                ("data", None) => return Err(de::Error::custom("an event's data comes before its type")),
                ("data", Some(name)) => match Kind::ALL.into_iter().find(|kind| kind.name() == name) {
                    Some(kind) => map.next_value_seed(Event(self, kind))?,
                    None => _ = map.next_value::<IgnoredAny>()?,
                },
                (key, _) => match Kind::ALL.into_iter().find(|kind| kind.section() == key) {
                    Some(kind) => map.next_value_seed(Section(self, kind))?,
                    None => _ = map.next_value::<IgnoredAny>()?,
                },
            }
        }
        if has_schema { Ok(()) } else { Err(de::Error::custom(format_args!("its schema is not {RESULT_SCHEMA}"))) }
    }
}

/// The list of one kind's events, or null.
struct Section<'a>(&'a mut Found, Kind);

impl<'de> DeserializeSeed<'de> for Section<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Section<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of events")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut events: A) -> Result<(), A::Error> {
        while events.next_element_seed(Event(self.0, self.1))?.is_some() {}
        Ok(())
    }
}

struct Event<'a>(&'a mut Found, Kind);

impl<'de> DeserializeSeed<'de> for Event<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        self.0.listed[self.1 as usize] += 1;
        if self.1.is_exception() && self.0.kept[self.1 as usize].len() < self.0.top {
            return json.deserialize_map(self);
        }
        IgnoredAny::deserialize(json).map(drop)
    }
}

impl<'de> Visitor<'de> for Event<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an event")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let (mut data, mut omitted) = (BTreeMap::new(), 0_u64);
        while let Some(key) = map.next_key::<String>()? {
            let field = match key.as_str() {
                "diff_minor" => Field::Money(map.next_value()?),
                key if ROW_LISTS.contains(&key) => Field::Json(map.next_value_seed(FirstRows(&mut omitted))?),
                _ => Field::Json(map.next_value()?),
            };
            data.insert(key, field);
        }
        data.extend((omitted > 0).then(|| ("rows_omitted".to_owned(), Field::Json(omitted.into()))));
        self.0.kept[self.1 as usize].push(Exception { kind: self.1.name(), data });
        Ok(())
    }
}

/// The start of a list of rows. It adds the rest to a count.
struct FirstRows<'a>(&'a mut u64);

impl<'de> DeserializeSeed<'de> for FirstRows<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Value, D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for FirstRows<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of rows")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<Value, A::Error> {
        let mut kept = Vec::new();
        while kept.len() < ROWS_KEPT_MAX {
            let Some(row) = rows.next_element()? else { return Ok(Value::Array(kept)) };
            kept.push(row);
        }
        while rows.next_element::<IgnoredAny>()?.is_some() {
            *self.0 += 1;
        }
        Ok(Value::Array(kept))
    }
}
