//! JSON strings and their escapes.

use super::object::{Scanner, Stop, excerpt};
use crate::Error;
use crate::short::Append;

impl<'a> Scanner<'a> {
    /// Reads the string that starts here. If it has escapes, the result is `None` and its content is in `rewritten`.
    #[inline]
    pub(super) fn string(&mut self) -> Result<Option<&'a [u8]>, Stop> {
        self.at += 1;
        let mut plain = self.plain_run();
        if self.skip_if(|byte| byte == b'"') {
            return Ok(Some(plain));
        }
        self.rewritten.clear();
        loop {
            self.rewritten.append_short(plain);
            if self.skip_if(|byte| byte == b'"') {
                return Ok(None);
            }
            let character = self.character()?;
            self.rewritten.append_short(character.encode_utf8(&mut [0; 4]).as_bytes());
            plain = self.plain_run();
        }
    }

    /// Moves past the string that starts here.
    #[inline(always)]
    pub(super) fn skip_string(&mut self) -> Result<(), Stop> {
        self.at += 1;
        loop {
            self.plain_run();
            if self.skip_if(|byte| byte == b'"') {
                return Ok(());
            }
            self.escape()?;
        }
    }

    /// Reads up to a quote, a backslash or a control character.
    #[inline(always)]
    fn plain_run(&mut self) -> &'a [u8] {
        let start = self.at;
        loop {
            self.at = self.marks.next(self.at);
            if !self.skip_if(|byte| matches!(byte, b',' | b'}')) {
                return &self.text[start..self.at];
            }
        }
    }

    /// Reads an escape, or the two that a character beyond U+FFFF takes.
    #[inline(always)]
    fn character(&mut self) -> Result<char, Stop> {
        let (written, first) = (self.rest(), self.escape()?);
        if let Some(character) = char::from_u32(first.into()) {
            return Ok(character);
        }
        let second = if matches!(self.peek(), None | Some(b'\\')) { self.escape()? } else { 0 };
        char::decode_utf16([first, second]).next().and_then(Result::ok).ok_or_else(|| invalid_escape(written))
    }

    /// Reads one escape, as a unit of UTF-16.
    #[inline(always)]
    fn escape(&mut self) -> Result<u16, Stop> {
        let written = self.rest();
        let (unit, bytes) = match *written {
            [b'\\', b'u', a, b, c, d, ..] => {
                let add = |unit, digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16);
                ([a, b, c, d].into_iter().try_fold(0, add).ok_or_else(|| invalid_escape(written))?, 6)
            }
            [b'\\'] | [b'\\', b'u', ..] => return Err(Stop::TextEnded),
            [b'\\', letter, ..] => {
                let byte = match letter {
                    b'"' | b'\\' | b'/' => letter,
                    b'b' => 8,
                    b'f' => 12,
                    b'n' => b'\n',
                    b'r' => b'\r',
                    b't' => b'\t',
                    _ => return Err(invalid_escape(written)),
                };
                (byte.into(), 2)
            }
            _ => return Err(self.stop("a closing quote, or an escape in place of a control character")),
        };
        self.at += bytes;
        Ok(unit)
    }
}

#[cold]
fn invalid_escape(written: &[u8]) -> Stop {
    Stop::Invalid(Error::bad_row(format!("invalid JSON: invalid escape at {}", excerpt(written))))
}
