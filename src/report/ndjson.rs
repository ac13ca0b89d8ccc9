//! `ndjson`: one event a line. The summary comes last, so a reader can tell a whole result from a cut one.

use std::io::Write;

use serde::Serialize;

use super::format::send;
use super::json_event::EventEncoder;
use super::json_text::{Indent, Piece, RESULT_SCHEMA};
use super::{Event, Events, Heading};
use crate::error::Result;
use crate::matching::summary::Summary;
use crate::rules::DataQuality;

#[derive(Serialize)]
struct SourceQuality<'a> {
    source: &'a str,
    data_quality: &'a DataQuality,
}

#[derive(Serialize)]
struct SourceSummary<'a> {
    source: &'a str,
    summary: &'a Summary,
}

pub(super) fn write(heading: &Heading, events: &mut Events, out: &mut (dyn Write + Send)) -> Result<()> {
    if let Some(run_info) = &heading.run_info {
        send_line(out, "run_info", run_info)?;
    }
    send_line(out, "index_selection", &heading.index_selection)?;
    let encoder = EventEncoder::new(Indent::Compact, heading.sources.len());
    for kind in events.kinds() {
        let opening = Piece::new(|out| push_opening(out, kind.name()));
        let encode = |event: &Event<'_>, out: &mut Vec<u8>| {
            if event.is_first() {
                opening.push(out);
            }
            encoder.push(out, event);
            if event.is_last() {
                out.extend_from_slice(b"}\n");
            }
        };
        events.render(kind, encode, |block| send(out, block))?;
    }
    for source in &heading.sources {
        if let Some(data_quality) = heading.data_quality.get(source) {
            send_line(out, "data_quality", &SourceQuality { source, data_quality })?;
        }
    }
    for source in &heading.sources {
        if let Some(summary) = heading.by_source.get(source) {
            send_line(out, "source_summary", &SourceSummary { source, summary })?;
        }
    }
    send_line(out, "summary", &heading.summary)
}

fn push_opening(out: &mut Vec<u8>, type_name: &str) {
    out.extend_from_slice(format!(r#"{{"schema":"{RESULT_SCHEMA}","type":"{type_name}","data":"#).as_bytes());
}

fn send_line(out: &mut dyn Write, type_name: &str, data: &impl Serialize) -> Result<()> {
    let mut line = Vec::new();
    push_opening(&mut line, type_name);
    Indent::Compact.value(&mut line, data);
    line.extend_from_slice(b"}\n");
    send(out, &line)
}
