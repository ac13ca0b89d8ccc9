//! Reads one JSON object into a record.
//!
//! It is scanned here, with `string` and `nested`, which is several times faster than a general parser. A property
//! test holds the whole against serde_json.

use std::ops::Range;

use super::columns::{Columns, Guess};
use super::marks::Marks;
use crate::Error;
use crate::error::quoted;
use crate::simd::{digits_in_32, find_in_32};
use crate::source::stage::record::{COPY_BYTES, Record};
use crate::value::CellKind;

/// Why an object was not read.
pub(super) enum Stop {
    /// The rest of it may be in the next block.
    TextEnded,
    Invalid(Error),
}

/// A position in a block of UTF-8.
pub(super) struct Scanner<'a> {
    pub(super) text: &'a [u8],
    pub(super) marks: &'a Marks,
    pub(super) at: usize,
    pub(super) line: u64,
    /// The last key or value that had to be rewritten.
    pub(super) rewritten: Vec<u8>,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a [u8], marks: &'a Marks, line: u64) -> Scanner<'a> {
        Scanner { text, marks, at: 0, line, rewritten: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    #[inline(always)]
    pub(super) fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    #[inline(always)]
    pub(super) fn skip_if(&mut self, is_wanted: impl Fn(u8) -> bool) -> bool {
        let is_there = self.peek().is_some_and(is_wanted);
        self.at += usize::from(is_there);
        is_there
    }

    /// Moves to the next byte that is not white space, and returns it.
    #[inline(always)]
    pub(super) fn skip_blanks(&mut self) -> Option<u8> {
        loop {
            match self.peek()? {
                byte if byte > b' ' => return Some(byte),
                b'\n' => self.line += 1,
                b'\r' => self.line += u64::from(self.text.get(self.at + 1) != Some(&b'\n')),
                b' ' | b'\t' => {}
                byte => return Some(byte),
            }
            self.at += 1;
        }
    }

    /// Reads the object that starts here.
    #[inline(always)]
    pub(super) fn object(&mut self, columns: &mut Columns, record: &mut Record) -> Result<(), Stop> {
        // The position is kept in a register for as long as keys are as guessed and values are plain.
        let (text, marks, mut at, mut line) = (self.text, self.marks, self.at, self.line);
        let mut slot = record.lead(
            #[inline(always)]
            |column| {
                let window = text.get(at..)?.first_chunk::<{ Guess::BYTES_MAX + 2 + COPY_BYTES }>()?;
                let guess = columns.guess_in_order(column, window.first_chunk()?)?;
                let key_bytes = usize::from(guess.bytes);
                let value = window.get(key_bytes..)?.first_chunk()?;
                let len = 1 + marks.distance(at + (key_bytes + 1));
                let (kind, content, value_bytes) = plain_value(value, len)?;
                (at, line) = (at + (key_bytes + value_bytes), line + u64::from(guess.line_ends));
                Some((kind, value[content.start..].first_chunk()?, content.len()))
            },
        );
        self.line = line;
        loop {
            if text.get(at) == Some(&b'}') {
                self.at = at + 1;
                return Ok(());
            }
            let column = if let Some(guess) = columns.guess(slot, &text[at..]) {
                at += usize::from(guess.bytes);
                self.line += u64::from(guess.line_ends);
                guess.column as usize
            } else {
                self.at = at;
                let Some(column) = self.key(slot, columns)? else { return Ok(()) };
                at = self.at;
                column
            };
            slot = column + 1;
            if let Some(value) = text[at..].first_chunk()
                && let Some((kind, content, bytes)) = plain_value(value, 1 + marks.distance(at + 1))
            {
                record.refer(column, kind, at + content.start..at + content.end);
                at += bytes;
                continue;
            }
            self.at = at;
            self.value(column, record)?;
            at = self.at;
        }
    }

    /// Reads from the opening brace, or the end of a value, to the next value. `None` is the end of the object.
    #[inline(never)]
    fn key(&mut self, slot: usize, columns: &mut Columns) -> Result<Option<usize>, Stop> {
        let (start, start_line) = (self.at, self.line);
        let is_first = slot == 0;
        self.at += usize::from(is_first);
        match self.skip_blanks() {
            Some(b'}') => {
                self.at += 1;
                return Ok(None);
            }
            _ if is_first => {}
            Some(b',') => self.at += 1,
            _ => return Err(self.stop("`,` or `}`")),
        }
        if self.skip_blanks() != Some(b'"') {
            return Err(self.stop("a key in double quotes"));
        }
        let key = self.string()?;
        let column = columns.find_or_add(key.unwrap_or(&self.rewritten)).map_err(Stop::Invalid)?;
        if self.skip_blanks() != Some(b':') {
            return Err(self.stop("`:`"));
        }
        self.at += 1;
        // A guess must not end within a CRLF, so only spaces are taken into it.
        while self.skip_if(|byte| byte == b' ') {}
        columns.learn(slot, &self.text[start..], self.at - start, self.line - start_line, column);
        Ok(Some(column))
    }

    #[inline(never)]
    fn value(&mut self, column: usize, record: &mut Record) -> Result<(), Stop> {
        let (first, start) = (self.skip_blanks(), self.at);
        match first {
            Some(b'"') => match self.string()? {
                // Its JSON quotes serve for CSV.
                Some(content) if content.contains(&b',') => record.refer(column, CellKind::Text, start..self.at),
                Some(_) => record.refer(column, CellKind::Text, start + 1..self.at - 1),
                None => record.push(column, CellKind::Text, &self.rewritten),
            },
            Some(b'{' | b'[') => {
                self.nested()?;
                record.push(column, CellKind::Text, &self.rewritten);
            }
            _ => {
                let kind = self.scalar()?;
                record.refer(column, kind, start..if kind == CellKind::Null { start } else { self.at });
            }
        }
        Ok(())
    }

    /// Moves past a number or a word.
    #[inline(always)]
    pub(super) fn scalar(&mut self) -> Result<CellKind, Stop> {
        match self.peek() {
            Some(b'-' | b'0'..=b'9') => self.number().map(|()| CellKind::Number),
            Some(b'n') => self.word("null").map(|()| CellKind::Null),
            Some(b't') => self.word("true").map(|()| CellKind::Boolean),
            Some(b'f') => self.word("false").map(|()| CellKind::Boolean),
            _ => Err(self.stop("a value")),
        }
    }

    #[inline(always)]
    fn number(&mut self) -> Result<(), Stop> {
        self.skip_if(|byte| byte == b'-');
        if !self.skip_if(|byte| byte == b'0') {
            self.digits()?;
        }
        if self.skip_if(|byte| byte == b'.') {
            self.digits()?;
        }
        if self.skip_if(|byte| matches!(byte, b'e' | b'E')) {
            self.skip_if(|byte| matches!(byte, b'+' | b'-'));
            self.digits()?;
        }
        Ok(())
    }

    #[inline(always)]
    fn digits(&mut self) -> Result<(), Stop> {
        let count = self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if count == 0 { Err(self.stop("a digit")) } else { Ok(()) }
    }

    #[inline(always)]
    fn word(&mut self, word: &str) -> Result<(), Stop> {
        if self.rest().starts_with(word.as_bytes()) {
            self.at += word.len();
            return Ok(());
        }
        Err(if word.as_bytes().starts_with(self.rest()) { Stop::TextEnded } else { self.stop("a value") })
    }

    #[cold]
    pub(super) fn stop(&self, wanted: &str) -> Stop {
        if self.rest().is_empty() { Stop::TextEnded } else { Stop::Invalid(self.unexpected(wanted)) }
    }

    #[cold]
    pub(super) fn unexpected(&self, wanted: &str) -> Error {
        Error::bad_row(format!("invalid JSON: expected {wanted}, found {}", excerpt(self.rest()))).at_line(self.line)
    }
}

/// The kind, content and length of a value that is short and needs no rewriting. Its next mark is `len` bytes on, if that
/// is at most 64.
#[inline(always)]
fn plain_value(value: &[u8; 2 + COPY_BYTES], len: usize) -> Option<(CellKind, Range<usize>, usize)> {
    match *value {
        [b'"', ..] => (len <= 64 && value[len] == b'"').then_some((CellKind::Text, 1..len, len + 1)),
        [b'n', b'u', b'l', b'l', ..] => Some((CellKind::Null, 0..0, 4)),
        _ => is_short_number(value.first_chunk()?, len).then_some((CellKind::Number, 0..len, len)),
    }
}

/// Whether the first `bytes` of `chunk` are a sound number that has no exponent.
#[inline(always)]
fn is_short_number(chunk: &[u8; 32], bytes: usize) -> bool {
    if bytes >= chunk.len() {
        return false;
    }
    let start = u32::from(chunk[0] == b'-');
    // A bit for each byte after the sign.
    let all = ((1 << bytes) - 1) >> start;
    let (digits, points) = (digits_in_32(chunk) >> start & all, find_in_32(chunk, b'.') >> start & all);
    let has_leading_zero = (chunk[start as usize] == b'0') & (digits & 2 != 0);
    let has_one_inner_point_at_most = points & (points.wrapping_sub(1) | !(digits >> 1)) == 0;
    (digits | points == all) & (digits & 1 == 1) & has_one_inner_point_at_most & !has_leading_zero
}

pub(super) fn excerpt(text: &[u8]) -> String {
    const SHOWN_BYTES_MAX: usize = 30;
    let shown = &text[..text.len().min(SHOWN_BYTES_MAX)];
    let line = shown.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    quoted(line.utf8_chunks().next().map_or("", |chunk| chunk.valid()))
}
