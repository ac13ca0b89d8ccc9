//! `json` and `json-stream`: one indented document, with the summary first and then a section for each kind.

use std::io::Write;

use super::format::send;
use super::json_event::EventEncoder;
use super::json_text::{Indent, RESULT_SCHEMA};
use super::{Event, Events, Format, Heading};
use crate::error::Result;
use crate::matching::kind::Kind;

const DOCUMENT: Indent = Indent::Levels(0);
const SECTION: Indent = Indent::Levels(1);

pub(super) fn write(
    heading: &Heading,
    events: &mut Events,
    format: Format,
    out: &mut (dyn Write + Send),
) -> Result<()> {
    let encoder = EventEncoder::new(SECTION.deeper(1), heading.sources.len());
    let encode = |event: &Event<'_>, out: &mut Vec<u8>| {
        if event.is_first() {
            SECTION.item(out, event.ordinal == 0);
        }
        encoder.push(out, event);
    };
    let mut text = opening(heading);
    for kind in Kind::ALL {
        if events.listed(kind) > 0 {
            DOCUMENT.next_field(&mut text, kind.section());
            send(out, &std::mem::take(&mut text))?;
            events.render(kind, encode, |block| send(out, block))?;
            SECTION.close(&mut text, b']');
        } else if kind <= Kind::Duplicate || (format == Format::JsonStream && kind.is_financial()) {
            DOCUMENT.next_field(&mut text, kind.section());
            text.extend_from_slice(b"[]");
        }
    }
    text.extend_from_slice(b"\n}\n");
    send(out, &text)
}

/// The document up to its first section.
fn opening(heading: &Heading) -> Vec<u8> {
    fn field(out: &mut Vec<u8>, name: &str, value: &impl serde::Serialize) {
        DOCUMENT.field(out, out.is_empty(), name);
        SECTION.value(out, value);
    }
    let mut text = Vec::new();
    field(&mut text, "schema", &RESULT_SCHEMA);
    if let Some(run_info) = &heading.run_info {
        field(&mut text, "run_info", run_info);
    }
    field(&mut text, "index_selection", &heading.index_selection);
    field(&mut text, "pair", &heading.pair);
    field(&mut text, "left_source", &heading.sources[0]);
    field(&mut text, "right_source", &heading.sources[1..].join(","));
    field(&mut text, "summary", &heading.summary);
    if !heading.by_source.is_empty() {
        field(&mut text, "by_source", &heading.by_source);
    }
    if !heading.data_quality.is_empty() {
        field(&mut text, "data_quality", &heading.data_quality);
    }
    text
}
