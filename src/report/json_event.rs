//! An event as a JSON object.
//!
//! An event about several rows arrives one member at a time, perhaps on different threads. Each member therefore
//! writes its own part of the object, and works out from its position which brackets it has to open and close.

use super::Event;
use super::escape::push_json_string;
use super::json_row::{RowEncoder, push_check, push_id};
use super::json_text::{Indent, push_score};
use crate::matching::kind::{Kind, Member};
use crate::short::push_integer;

/// Writes events at one depth of a document.
pub(super) struct EventEncoder {
    indent: Indent,
    /// For a row that is the event itself, a field of it, in a list, and in a list of lists.
    rows: [RowEncoder; 4],
}

impl EventEncoder {
    pub fn new(indent: Indent, source_count: usize) -> EventEncoder {
        EventEncoder { indent, rows: std::array::from_fn(|depth| RowEncoder::new(indent.deeper(depth), source_count)) }
    }

    #[inline]
    pub fn push(&self, out: &mut Vec<u8>, event: &Event<'_>) {
        let indent = self.indent;
        if let Some(member) = event.member {
            self.push_member(out, event, member);
        } else if matches!(event.kind, Kind::UnmatchedLeft | Kind::UnmatchedRight) {
            self.rows[0].push_open(out, event.row);
        } else if let Some(check) = event.check {
            indent.field(out, true, "transaction");
            self.rows[1].push(out, event.row);
            indent.next_field(out, "check");
            push_check(out, indent.deeper(1), check);
        } else {
            indent.field(out, true, "left");
            self.rows[1].push(out, event.row);
            if let Some(right) = event.right {
                indent.next_field(out, "right");
                self.rows[1].push(out, right);
            }
        }
        if event.is_last() {
            self.push_remarks(out, event);
            indent.close(out, b'}');
        }
    }

    fn push_member(&self, out: &mut Vec<u8>, event: &Event<'_>, member: Member) {
        let list = self.indent.deeper(1);
        let Member { position, count, first_list_count, .. } = member;
        if position == 0 {
            self.push_opening(out, event);
            if first_list_count == 0 {
                out.extend_from_slice(b"[]");
            }
        }
        if position < first_list_count && has_one_left_row(event.kind) {
            self.rows[1].push(out, event.row);
        } else if position < first_list_count {
            list.item(out, position == 0);
            self.rows[2].push(out, event.row);
            if position + 1 == first_list_count {
                list.close(out, b']');
            }
        } else if event.kind == Kind::SubsetSumAmbiguous {
            self.push_alternative(out, event, member);
        } else {
            if position == first_list_count {
                self.indent.next_field(out, "rights");
            }
            list.item(out, position == first_list_count);
            self.rows[2].push(out, event.row);
            if event.is_last() {
                list.close(out, b']');
            }
        }
        if event.kind == Kind::AmbiguousGroup && event.is_last() && count == first_list_count {
            self.indent.next_field(out, "rights");
            out.extend_from_slice(b"[]");
        }
    }

    /// Writes all that stands before the first row.
    fn push_opening(&self, out: &mut Vec<u8>, event: &Event<'_>) {
        let (source, key) = (("source", event.row.name.source), ("reference", event.group_key()));
        let (fields, rows): (&[_], _) = match event.kind {
            Kind::Duplicate => (&[source, key], "transactions"),
            Kind::Offset => (&[source], "transactions"),
            Kind::AmbiguousGroup => (&[key], "left_rows"),
            kind if has_one_left_row(kind) => (&[], "left"),
            _ => (&[], "lefts"),
        };
        for (at, (name, text)) in fields.iter().enumerate() {
            self.indent.field(out, at == 0, name);
            push_json_string(out, text);
        }
        self.indent.field(out, fields.is_empty(), rows);
    }

    fn push_alternative(&self, out: &mut Vec<u8>, event: &Event<'_>, member: Member) {
        let (outer, inner) = (self.indent.deeper(1), self.indent.deeper(2));
        let is_first = member.position == member.first_list_count;
        if is_first {
            self.indent.next_field(out, "alternatives");
            outer.item(out, true);
        } else if member.starts_alternative {
            inner.close(out, b']');
            outer.item(out, false);
        }
        inner.item(out, is_first || member.starts_alternative);
        self.rows[3].push(out, event.row);
        if event.is_last() {
            inner.close(out, b']');
            outer.close(out, b']');
        }
    }

    /// Writes all that stands after the last row.
    #[inline]
    fn push_remarks(&self, out: &mut Vec<u8>, event: &Event<'_>) {
        let indent = self.indent;
        if event.kind.is_amount_diff() {
            indent.next_field(out, "diff_minor");
            push_integer(out, event.diff_minor);
        } else if event.kind.is_timing_diff() {
            indent.next_field(out, "days_diff");
            push_integer(out, event.days_diff);
        }
        if let Some(reason) = event.reason {
            indent.next_field(out, "reason");
            push_json_string(out, reason.name());
        }
        if let Some(pass) = event.pass {
            indent.next_field(out, "pass");
            push_json_string(out, pass);
        }
        if let Some(score) = event.score {
            indent.next_field(out, "score");
            push_score(out, score);
        }
        if let Some(codec) = event.phonetic {
            indent.next_field(out, "phonetic");
            push_json_string(out, codec);
        }
        if let Some(near) = &event.near {
            indent.next_field(out, "near");
            push_id(out, near);
        }
        indent.list_field(out, "candidates", event.candidates, push_id);
    }
}

fn has_one_left_row(kind: Kind) -> bool {
    use Kind::*;
    let is_grouped = matches!(kind, GroupedMatch | GroupedAmountDiff | GroupedTimingDiff);
    is_grouped || matches!(kind, SubsetSumMatch | SubsetSumAmbiguous | SubsetSumSkipped)
}
