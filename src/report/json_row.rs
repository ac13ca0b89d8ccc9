//! A row as a JSON object.

use std::sync::OnceLock;

use super::escape::{push_json_content, push_json_content_with, push_json_string};
use super::json_text::{Indent, Piece};
use super::{Row, RowName, flat};
use crate::rules::financial::Check;
use crate::short::{Append, Pen, push_integer};
use crate::simd::{self, VectorTask, Vectors};

/// Writes rows at one depth of a document.
pub(super) struct RowEncoder {
    indent: Indent,
    /// By source; made when its first row comes.
    sources: Vec<OnceLock<Pieces>>,
}

/// All that stands between one value and the next, named for the value that follows.
struct Pieces {
    id: Piece,
    date: Piece,
    amount: Piece,
    currency: Piece,
    reference: Piece,
    name: Piece,
    source: Piece,
    /// In the order of `Raw::order`.
    raw: Vec<Piece>,
    raw_end: Piece,
    group_key: Piece,
    file: Piece,
    line: Piece,
}

impl Pieces {
    fn new(indent: Indent, row: &Row<'_>) -> Pieces {
        let key = |before: &str, name: &str, after: &str| {
            Piece::new(|out| {
                out.append_short(before.as_bytes());
                indent.next_field(out, name);
                out.append_short(after.as_bytes());
            })
        };
        let raw_key = |(position, &column): (usize, &usize)| {
            Piece::new(|out| {
                if position == 0 {
                    indent.next_field(out, "raw")
                } else {
                    out.push(b'"')
                }
                indent.deeper(1).field(out, position == 0, &row.raw.columns[column]);
                out.push(b'"');
            })
        };
        Pieces {
            id: Piece::new(|out| {
                indent.field(out, true, "id");
                out.push(b'"');
                push_json_content(out, row.name.source);
                out.push(b'-');
            }),
            date: key("\"", "date", "\""),
            amount: key("\"", "amount", ""),
            currency: key("", "currency", "\""),
            reference: key("\"", "reference", "\""),
            name: key("\"", "name", "\""),
            source: Piece::new(|out| {
                out.push(b'"');
                indent.next_field(out, "source");
                push_json_string(out, row.name.source);
            }),
            raw: row.raw.order.iter().enumerate().map(raw_key).collect(),
            raw_end: Piece::new(|out| {
                out.push(b'"');
                indent.deeper(1).close(out, b'}');
            }),
            group_key: key("", "group_key", "\""),
            file: key("", "file", "\""),
            line: key("\"", "line", ""),
        }
    }
}

impl RowEncoder {
    pub fn new(indent: Indent, source_count: usize) -> RowEncoder {
        RowEncoder { indent, sources: (0..source_count).map(|_| OnceLock::new()).collect() }
    }

    #[inline]
    pub fn push(&self, out: &mut Vec<u8>, row: &Row<'_>) {
        self.push_open(out, row);
        self.indent.close(out, b'}');
    }

    /// Leaves the object open for more fields.
    pub fn push_open(&self, out: &mut Vec<u8>, row: &Row<'_>) {
        let pieces = self.sources[row.name.source_position].get_or_init(|| Pieces::new(self.indent, row));
        simd::run_fastest(Fields { encoder: self, pieces, row, out });
        let push_column = |out: &mut Vec<u8>, &column: &usize| push_json_string(out, &row.raw.columns[column]);
        self.indent.list_field(out, "standardized", row.raw.standardized, push_column);
    }

    #[inline(never)]
    fn push_financials(&self, out: &mut Vec<u8>, row: &Row<'_>) {
        self.indent.next_field(out, "financials");
        for (at, value) in row.transaction.financials.iter().enumerate() {
            self.indent.deeper(1).field(out, at == 0, value.field);
            push_integer(out, value.minor);
        }
        self.indent.deeper(1).close(out, b'}');
        let push = |out: &mut Vec<u8>, check: &Check<'_>| push_check(out, self.indent.deeper(2), check);
        self.indent.list_field(out, "financial_checks", row.transaction.checks, push);
    }
}

/// The fields of one row, from `id` to `line`, on their way into `out`.
struct Fields<'a> {
    encoder: &'a RowEncoder,
    pieces: &'a Pieces,
    row: &'a Row<'a>,
    out: &'a mut Vec<u8>,
}

impl VectorTask for Fields<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, vectors: impl Vectors) {
        let Fields { encoder, pieces, row, out } = self;
        let out = &mut Pen::new(out);
        let transaction = row.transaction;
        pieces.id.push(out);
        push_integer(out, row.name.number);
        pieces.date.push(out);
        transaction.date.append_rfc3339(out);
        pieces.amount.push(out);
        push_integer(out, transaction.amount);
        pieces.currency.push(out);
        push_json_content_with(vectors, out, transaction.currency);
        pieces.reference.push(out);
        push_json_content_with(vectors, out, transaction.reference);
        pieces.name.push(out);
        push_json_content_with(vectors, out, transaction.name);
        pieces.source.push(out);
        if !row.raw.cells.is_empty() && !pieces.raw.is_empty() {
            for (key, &column) in pieces.raw.iter().zip(row.raw.order) {
                key.push(out);
                push_json_content_with(
                    vectors,
                    out,
                    row.raw.cells.get(column).map_or("", |cell| cell.text.trim_start()),
                );
            }
            pieces.raw_end.push(out);
        }
        if !transaction.group_key.is_empty() {
            pieces.group_key.push(out);
            push_json_content_with(vectors, out, transaction.group_key);
            out.append_array(*b"\"");
        }
        if !transaction.financials.is_empty() {
            out.with_vec(|out| encoder.push_financials(out, row));
        }
        pieces.file.push(out);
        push_json_content_with(vectors, out, row.file);
        pieces.line.push(out);
        push_integer(out, row.line);
    }
}

pub(super) fn push_check(out: &mut Vec<u8>, indent: Indent, check: &Check<'_>) {
    indent.field(out, true, "field");
    push_json_string(out, check.field);
    for (name, minor) in [("actual", check.actual), ("expected", check.expected), ("diff_minor", check.diff_minor)] {
        indent.next_field(out, name);
        push_integer(out, minor);
    }
    indent.next_field(out, "tolerance_minor");
    push_integer(out, check.tolerance_minor);
    indent.next_field(out, "status");
    push_json_string(out, check.status.name());
    indent.close(out, b'}');
}

pub(super) fn push_id(out: &mut Vec<u8>, name: &RowName<'_>) {
    out.push(b'"');
    flat::push_id(out, *name, push_json_content);
    out.push(b'"');
}
