//! `table`: the lines of the CSV format in fewer columns, aligned for a terminal.

use std::io::Write;

use super::aligned::Aligned;
use super::escape::push_terminal_text;
use super::flat::{Alternative, push_ids};
use super::json_text::push_score;
use super::{Event, Events, Heading, Row};
use crate::error::Result;
use crate::matching::kind::Kind;
use crate::matching::summary::Summary;
use crate::short::push_integer;

const HEADER: &str = "TYPE\tLEFT_ID\tLEFT_DATE\tLEFT_AMT\tLEFT_REF\tRIGHT_ID\tRIGHT_DATE\tRIGHT_AMT\tRIGHT_REF\tNOTE\n";

pub(super) fn write(heading: &Heading, events: &mut Events, out: &mut dyn Write) -> Result<()> {
    let mut table = Aligned::new(events.workspace());
    table.push(HEADER.as_bytes())?;
    events.render_lines(push_event, |block| table.push(block))?;
    table.push(summary_line(&heading.summary).as_bytes())?;
    table.write(out)
}

fn push_event(event: &Event<'_>, alternative: Alternative, out: &mut Vec<u8>) {
    out.extend_from_slice(event.kind.name().as_bytes());
    for half in event.halves() {
        out.push(b'\t');
        let Some(row) = half else {
            out.extend_from_slice(b"\t\t\t");
            continue;
        };
        push_id_date_amount(out, row);
        out.push(b'\t');
        let is_duplicate = event.kind == Kind::Duplicate;
        push_terminal_text(out, if is_duplicate { event.group_key() } else { row.transaction.reference });
    }
    out.push(b'\t');
    push_note(out, event, alternative);
    out.push(b'\n');
}

pub(super) fn push_id_date_amount(out: &mut Vec<u8>, row: &Row<'_>) {
    push_ids(out, &[row.name], push_terminal_text);
    out.push(b'\t');
    row.transaction.date.write_day(out);
    out.push(b'\t');
    push_integer(out, row.transaction.amount);
}

/// Starts one `name=value` of a note.
fn label<'o>(out: &'o mut Vec<u8>, name: &str) -> &'o mut Vec<u8> {
    if out.last() != Some(&b'\t') {
        out.push(b' ');
    }
    out.extend_from_slice(name.as_bytes());
    out.push(b'=');
    out
}

fn push_note(out: &mut Vec<u8>, event: &Event<'_>, alternative: Alternative) {
    if let Some(diff_minor) = event.shown_diff_minor() {
        push_integer(label(out, "diff"), diff_minor);
    }
    if let Some(days) = event.shown_days_diff() {
        push_integer(label(out, "days"), days);
    }
    if let Some(member) = event.member {
        if event.kind == Kind::Duplicate {
            push_terminal_text(label(out, "source"), event.row.name.source);
            push_integer(label(out, "count"), member.count);
        }
        event.push_group_id(label(out, "group_id"), alternative);
    }
    if let Some(check) = event.check {
        push_terminal_text(label(out, "field"), check.field);
        push_integer(label(out, "actual"), check.actual);
        push_integer(label(out, "expected"), check.expected);
        push_integer(label(out, "diff"), check.diff_minor);
        push_terminal_text(label(out, "status"), check.status.name());
    }
    if let Some(pass) = event.pass {
        push_terminal_text(label(out, "pass"), pass);
    }
    if let Some(score) = event.score {
        push_score(label(out, "score"), score);
    }
    for (name, rows) in [("near", event.near.as_slice()), ("candidates", event.candidates)] {
        if !rows.is_empty() {
            push_ids(label(out, name), rows, push_terminal_text);
        }
    }
    if let Some(reason) = event.reason {
        push_terminal_text(label(out, "reason"), reason.name());
    }
}

fn summary_line(summary: &Summary) -> String {
    let Summary { matched, unmatched_left, unmatched_right, match_rate_pct, reconciled_rate_pct, .. } = summary;
    format!(
        "summary\t\t\t\t\t\t\t\t\tmatched={matched} unmatched_left={unmatched_left} unmatched_right={unmatched_right} \
         rate={match_rate_pct:.1}% reconciled_rate={reconciled_rate_pct:.1}%\n"
    )
}
