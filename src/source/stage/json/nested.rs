//! An array or an object within a row's own, which becomes one cell.

use super::object::{Scanner, Stop};
use crate::Error;
use crate::short::Append;

/// How deep values may nest. A row's object is the first level.
const LEVELS_MAX: usize = 128;

impl Scanner<'_> {
    /// Checks the value that starts here, and puts it in `rewritten` without its white space.
    pub(super) fn nested(&mut self) -> Result<(), Stop> {
        self.rewritten.clear();
        let mut uncopied = self.at;
        self.container(2, &mut uncopied)?;
        self.rewritten.append_short(&self.text[uncopied..self.at]);
        Ok(())
    }

    fn container(&mut self, level: usize, uncopied: &mut usize) -> Result<(), Stop> {
        if level > LEVELS_MAX {
            let message = format!("the JSON is nested deeper than the limit of {LEVELS_MAX} levels");
            return Err(Stop::Invalid(Error::bad_row(message)));
        }
        let is_object = self.peek() == Some(b'{');
        let (closing, wanted) = if is_object { (b'}', "`,` or `}`") } else { (b']', "`,` or `]`") };
        self.at += 1;
        let mut is_closed = self.next_token(uncopied) == Some(closing);
        while !is_closed {
            if is_object {
                if self.next_token(uncopied) != Some(b'"') {
                    return Err(self.stop("a key in double quotes"));
                }
                self.skip_string()?;
                if self.next_token(uncopied) != Some(b':') {
                    return Err(self.stop("`:`"));
                }
                self.at += 1;
            }
            match self.next_token(uncopied) {
                Some(b'"') => self.skip_string()?,
                Some(b'{' | b'[') => self.container(level + 1, uncopied)?,
                _ => _ = self.scalar()?,
            }
            is_closed = self.next_token(uncopied) == Some(closing);
            if !is_closed && !self.skip_if(|byte| byte == b',') {
                return Err(self.stop(wanted));
            }
        }
        self.at += 1;
        Ok(())
    }

    /// Moves to the next byte that is not white space. The text before any white space is copied.
    #[inline(always)]
    fn next_token(&mut self, uncopied: &mut usize) -> Option<u8> {
        if self.peek()? <= b' ' {
            self.rewritten.append_short(&self.text[*uncopied..self.at]);
            self.skip_blanks();
            *uncopied = self.at;
        }
        self.peek()
    }
}
