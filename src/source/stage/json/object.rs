//! Reads one JSON object into a record.
//!
//! Keys, plain strings and numbers are scanned here, which is several times faster than a general parser. Escapes
//! and nested values are left to serde_json, and a property test holds the whole against it.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use super::columns::Columns;
use crate::Error;
use crate::error::quoted;
use crate::source::settings::COLUMNS_MAX;
use crate::source::stage::record::Record;
use crate::source::stage::text::count_line_ends;
use crate::value::CellKind;

/// How deep values may nest. A row's object is the first level.
const LEVELS_MAX: usize = 128;

/// Why an object was not read.
pub(super) enum Stop {
    /// The rest of it may be in the next block.
    TextEnded,
    Invalid(Error),
}

/// A position in a block of UTF-8.
pub(super) struct Scanner<'a> {
    text: &'a [u8],
    pub(super) at: usize,
    pub(super) line: u64,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a [u8], line: u64) -> Scanner<'a> {
        Scanner { text, at: 0, line }
    }

    #[inline(always)]
    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    #[inline(always)]
    fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    #[inline(always)]
    fn skip_if(&mut self, is_wanted: impl Fn(u8) -> bool) -> bool {
        let is_there = self.peek().is_some_and(is_wanted);
        self.at += usize::from(is_there);
        is_there
    }

    /// Moves to the next byte that is not white space, and returns it.
    #[inline(always)]
    pub(super) fn skip_blanks(&mut self) -> Option<u8> {
        loop {
            match self.peek()? {
                b' ' | b'\t' => {}
                b'\n' => self.line += 1,
                b'\r' => self.line += u64::from(self.text.get(self.at + 1) != Some(&b'\n')),
                byte => return Some(byte),
            }
            self.at += 1;
        }
    }

    /// Reads the object that starts here.
    #[inline]
    pub(super) fn object(&mut self, columns: &mut Columns, record: &mut Record) -> Result<(), Stop> {
        let mut slot = 0;
        loop {
            let column = if let Some(guess) = columns.guess(slot, self.rest()) {
                self.at += guess.bytes;
                self.line += guess.line_ends;
                guess.column
            } else if self.skip_if(|byte| byte == b'}') {
                return Ok(());
            } else {
                let Some(column) = self.key(slot, columns)? else { return Ok(()) };
                column
            };
            self.value(column, record)?;
            // Some key is repeated, which writing the record finds; stopping bounds the list of cells.
            if record.cell_count() > COLUMNS_MAX {
                return Ok(());
            }
            slot = column + 1;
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
        let column = columns.find_or_add(&self.string()?).map_err(Stop::Invalid)?;
        if self.skip_blanks() != Some(b':') {
            return Err(self.stop("`:`"));
        }
        self.at += 1;
        // A guess must not end within a CRLF, so only spaces are taken into it.
        while self.skip_if(|byte| byte == b' ') {}
        columns.learn(slot, &self.text[start..self.at], self.line - start_line, column);
        Ok(Some(column))
    }

    #[inline(always)]
    fn value(&mut self, column: usize, record: &mut Record) -> Result<(), Stop> {
        let first = if self.peek() == Some(b'"') { Some(b'"') } else { self.skip_blanks() };
        let (start, rest) = (self.at, self.rest());
        let kind = match first {
            Some(b'"') => {
                let content = &rest[1..];
                let bytes = plain_prefix_bytes(content, b',');
                if content.get(bytes) == Some(&b'"') {
                    record.push_bare(column, CellKind::Text, content, bytes);
                    self.at += bytes + 2;
                } else {
                    self.unusual_string(column, record)?;
                }
                return Ok(());
            }
            Some(b'-' | b'0'..=b'9') => self.number().map(|()| CellKind::Number)?,
            Some(b'n') => self.word("null").map(|()| CellKind::Null)?,
            Some(b't') => self.word("true").map(|()| CellKind::Boolean)?,
            Some(b'f') => self.word("false").map(|()| CellKind::Boolean)?,
            Some(b'{' | b'[') => return self.nested().map(|compact| record.push(column, CellKind::Text, &compact)),
            _ => return Err(self.stop("a value")),
        };
        record.push_bare(column, kind, rest, if kind == CellKind::Null { 0 } else { self.at - start });
        Ok(())
    }

    #[inline(never)]
    fn unusual_string(&mut self, column: usize, record: &mut Record) -> Result<(), Stop> {
        let written = self.rest();
        match self.string()? {
            // It holds a comma, and its JSON quotes serve for CSV.
            Cow::Borrowed(content) => record.push_bare(column, CellKind::Text, written, content.len() + 2),
            Cow::Owned(content) => record.push(column, CellKind::Text, &content),
        }
        Ok(())
    }

    fn string(&mut self) -> Result<Cow<'a, [u8]>, Stop> {
        let start = self.at;
        let has_escapes = self.skip_string()?;
        let written = &self.text[start..self.at];
        if !has_escapes {
            return Ok(Cow::Borrowed(&written[1..written.len() - 1]));
        }
        let content: String = serde_json::from_slice(written).map_err(|cause| invalid(&cause, written))?;
        Ok(Cow::Owned(content.into_bytes()))
    }

    /// Moves past the string that starts here, and returns whether it has escapes. They are not checked.
    fn skip_string(&mut self) -> Result<bool, Stop> {
        let mut has_escapes = false;
        self.at += 1;
        loop {
            self.at += plain_prefix_bytes(self.rest(), b'"');
            if self.skip_if(|byte| byte == b'"') {
                return Ok(has_escapes);
            }
            if !(self.skip_if(|byte| byte == b'\\') && self.skip_if(|byte| byte >= b' ')) {
                return Err(self.stop("a closing quote, or an escape in place of a control character"));
            }
            has_escapes = true;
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

    /// Reads an array or an object within the row's own, and returns it without its white space.
    #[inline(never)]
    fn nested(&mut self) -> Result<Vec<u8>, Stop> {
        let (start, start_line) = (self.at, self.line);
        let mut compact = Vec::with_capacity(128);
        let mut level = 1;
        let scanned = loop {
            let Some(byte) = self.skip_blanks() else { break Err(Stop::TextEnded) };
            let token_start = self.at;
            if byte != b'"' {
                self.at += 1;
            } else if let Err(stop) = self.skip_string() {
                break Err(stop);
            }
            compact.extend_from_slice(&self.text[token_start..self.at]);
            level = level + usize::from(matches!(byte, b'{' | b'[')) - usize::from(matches!(byte, b'}' | b']'));
            if level == 1 {
                break Ok(compact);
            }
            if level > LEVELS_MAX {
                let message = format!("the JSON is nested deeper than the limit of {LEVELS_MAX} levels");
                break Err(Stop::Invalid(Error::bad_row(message)));
            }
        };
        // A fault within the value, such as a missing bracket, is what led the scan astray: it comes first.
        let written = &self.text[start..self.at];
        match serde_json::from_slice::<IgnoredAny>(written) {
            Err(cause) if scanned.is_ok() || !(cause.is_eof() || is_at_end(&cause, written)) => {
                self.line = start_line + count_line_ends(&written[..offset_of(&cause, written)]);
                Err(invalid(&cause, written))
            }
            _ => scanned,
        }
    }

    #[cold]
    fn stop(&self, wanted: &str) -> Stop {
        if self.rest().is_empty() { Stop::TextEnded } else { Stop::Invalid(self.unexpected(wanted)) }
    }

    #[cold]
    pub(super) fn unexpected(&self, wanted: &str) -> Error {
        Error::bad_row(format!("invalid JSON: expected {wanted}, found {}", excerpt(self.rest()))).at_line(self.line)
    }
}

/// The length of the text before the first quote, backslash, control character or `also`, eight bytes at a time.
#[inline(always)]
fn plain_prefix_bytes(text: &[u8], also: u8) -> usize {
    const ONES: u64 = u64::MAX / 0xff;
    let mut at = 0;
    while let Some(chunk) = text[at..].first_chunk() {
        let word = u64::from_le_bytes(*chunk);
        // Subtraction sets the top bit of the first byte that is too small. Later bytes may be marked wrongly.
        let equal = |byte: u8| (word ^ (ONES * u64::from(byte))).wrapping_sub(ONES);
        let marks = (equal(b'"') | equal(b'\\') | equal(also) | word.wrapping_sub(ONES * 0x20)) & !word & (ONES * 0x80);
        if marks != 0 {
            return at + marks.trailing_zeros() as usize / 8;
        }
        at += chunk.len();
    }
    at + text[at..].iter().take_while(|&&byte| byte >= b' ' && ![b'"', b'\\', also].contains(&byte)).count()
}

/// Where in `written` serde_json stopped.
fn offset_of(cause: &serde_json::Error, written: &[u8]) -> usize {
    let lines_before = written.split_inclusive(|&byte| byte == b'\n').take(cause.line().saturating_sub(1));
    (lines_before.map(<[u8]>::len).sum::<usize>() + cause.column()).min(written.len())
}

/// serde_json calls a number that is cut short invalid, though more text may mend it.
fn is_at_end(cause: &serde_json::Error, written: &[u8]) -> bool {
    offset_of(cause, written) == written.len()
}

#[cold]
fn invalid(cause: &serde_json::Error, written: &[u8]) -> Stop {
    // Its position counts from the value, not from the file.
    let cause = cause.to_string();
    let cause = cause.split(" at line ").next().unwrap_or_default();
    Stop::Invalid(Error::bad_row(format!("invalid JSON: {cause}, in the value that starts {}", excerpt(written))))
}

fn excerpt(text: &[u8]) -> String {
    const SHOWN_BYTES_MAX: usize = 30;
    let shown = &text[..text.len().min(SHOWN_BYTES_MAX)];
    let line = shown.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    quoted(line.utf8_chunks().next().map_or("", |chunk| chunk.valid()))
}
