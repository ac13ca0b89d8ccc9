//! The parts from which JSON is put together: white space, and text that is the same for every row.

use serde::Serialize;

use super::escape::{push_json_content, push_json_string};
use crate::short::Append;

/// The `schema` of every JSON result.
pub const RESULT_SCHEMA: &str = "reconify.engine.result.v1";

/// How deep a value stands in an indented document, or that there is no white space at all.
#[derive(Clone, Copy)]
pub(super) enum Indent {
    Compact,
    Levels(usize),
}

impl Indent {
    #[inline]
    pub fn deeper(self, more: usize) -> Indent {
        match self {
            Indent::Compact => Indent::Compact,
            Indent::Levels(levels) => Indent::Levels(levels + more),
        }
    }

    /// Starts a line.
    #[inline]
    pub fn line(self, out: &mut Vec<u8>) {
        if let Indent::Levels(levels) = self {
            let end = out.len() + 1 + 2 * levels;
            out.extend_from_slice(b"\n                               ");
            out.truncate(end);
        }
    }

    /// Starts an item of the list that stands here.
    #[inline]
    pub fn item(self, out: &mut Vec<u8>, is_first: bool) {
        out.push(if is_first { b'[' } else { b',' });
        self.deeper(1).line(out);
    }

    /// Starts a field of the object that stands here.
    #[inline(always)]
    pub fn field(self, out: &mut Vec<u8>, is_first: bool, name: &str) {
        out.push(if is_first { b'{' } else { b',' });
        self.deeper(1).line(out);
        push_json_string(out, name);
        out.push(b':');
        if let Indent::Levels(_) = self {
            out.push(b' ');
        }
    }

    /// Starts a field that is not the first.
    #[inline(always)]
    pub fn next_field(self, out: &mut Vec<u8>, name: &str) {
        self.field(out, false, name);
    }

    /// Ends the list or object that stands here.
    #[inline]
    pub fn close(self, out: &mut Vec<u8>, bracket: u8) {
        self.line(out);
        out.push(bracket);
    }

    /// Writes a field with a list, unless that is empty.
    #[inline]
    pub fn list_field<T>(self, out: &mut Vec<u8>, name: &str, items: &[T], push: impl Fn(&mut Vec<u8>, &T)) {
        if items.is_empty() {
            return;
        }
        self.next_field(out, name);
        for (at, item) in items.iter().enumerate() {
            self.deeper(1).item(out, at == 0);
            push(out, item);
        }
        self.deeper(1).close(out, b']');
    }

    /// Writes a value through serde, for the few that do not come once a row.
    pub fn value(self, out: &mut Vec<u8>, value: &impl Serialize) {
        let text = match self {
            Indent::Compact => serde_json::to_string(value),
            Indent::Levels(_) => serde_json::to_string_pretty(value),
        };
        for c in text.expect("the keys of a result are strings").chars() {
            match c {
                '\n' => self.line(out),
                '"' | '\\' => out.push(c as u8),
                // Whatever else needs escaping can only stand inside a string.
                _ => push_json_content(out, c.encode_utf8(&mut [0; 4])),
            }
        }
    }
}

/// Constant text, padded so that it is copied by a few moves of fixed size rather than by a call.
pub(super) struct Piece {
    /// Any whole chunks before the last.
    front: Vec<[u8; 32]>,
    last: [u8; 32],
    last_bytes: usize,
}

impl Piece {
    pub fn new(write: impl FnOnce(&mut Vec<u8>)) -> Piece {
        let mut text = Vec::new();
        write(&mut text);
        let ((front, rest), mut last) = (text.as_chunks(), [0; 32]);
        last[..rest.len()].copy_from_slice(rest);
        Piece { front: front.to_vec(), last, last_bytes: rest.len() }
    }

    #[inline(always)]
    pub fn push(&self, out: &mut impl Append) {
        for chunk in &self.front {
            out.append_array(*chunk);
        }
        out.append_start(self.last, self.last_bytes);
    }
}

/// Appends a score from 0 to 1, with no fraction if it is whole.
pub(super) fn push_score(out: &mut Vec<u8>, score: f64) {
    serde_json::to_writer(&mut *out, &score).expect("writing to memory succeeds");
    if out.ends_with(b".0") {
        out.truncate(out.len() - 2);
    }
}
