//! Finds the objects of a JSON document that arrives in blocks, and writes a record for each.

use super::columns::Columns;
use super::marks::Marks;
use super::object::{Scanner, Stop};
use crate::error::quoted;
use crate::simd;
use crate::source::settings::RECORD_BYTES_MAX;
use crate::source::stage::record::{Record, Records, Repeated};
use crate::source::stage::too_long;
use crate::{Error, Result};

/// Where in the document the next byte is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Start,
    /// Between objects that are in no array.
    Sequence,
    ArrayOpened,
    AfterElement,
    AfterComma,
    ArrayClosed,
}

/// All that decides how the object that comes next is converted: the place, the line and the number of columns.
pub(super) type State = (Place, u64, usize);

#[derive(Clone)]
pub(super) struct Document {
    place: Place,
    line: u64,
    /// White space since anything else. It leaves nothing on disk, so only this stops a run of it without end.
    blank_bytes: usize,
    columns: Columns,
    record: Record,
}

impl Document {
    pub(super) fn new() -> Document {
        Document { place: Place::Start, line: 1, blank_bytes: 0, columns: Columns::new(), record: Record::default() }
    }

    pub(super) fn state(&self) -> State {
        (self.place, self.line, self.columns.len())
    }

    /// Moves on to an object that starts on `line`.
    pub(super) fn move_to_line(&mut self, line: u64) {
        (self.line, self.blank_bytes) = (line, 0);
    }

    /// Converts whole objects until `text` runs out or `records` has `full_bytes`. Returns how much text it used.
    pub(super) fn convert(&mut self, text: &[u8], records: &mut Records, full_bytes: usize) -> Result<usize> {
        let marks = Marks::of(text);
        let scanner = Scanner::new(text, &marks, self.line);
        simd::vectorized(
            #[inline(always)]
            || self.convert_from(scanner, records, full_bytes),
        )
    }

    #[inline(always)]
    fn convert_from(&mut self, mut scanner: Scanner, records: &mut Records, full_bytes: usize) -> Result<usize> {
        loop {
            let blank_start = scanner.at;
            let next = scanner.skip_blanks();
            let start = scanner.at;
            self.line = scanner.line;
            self.blank_bytes += start - blank_start;
            if self.blank_bytes > RECORD_BYTES_MAX {
                return Err(too_long("a run of white space", self.line));
            }
            let Some(next) = next.filter(|_| records.len() < full_bytes) else { return Ok(start) };
            self.blank_bytes = 0;
            let place = self.place_after(next).map_err(|wanted| self.unexpected(&scanner, wanted))?;
            if next != b'{' {
                scanner.at += 1;
            } else if !self.convert_object(&mut scanner, records)? {
                return Ok(start);
            }
            self.place = place;
        }
    }

    /// Where the token or object that starts with `byte` leads, or else what was wanted.
    fn place_after(&self, byte: u8) -> Result<Place, &'static str> {
        match (self.place, byte) {
            (Place::Start | Place::Sequence, b'{') => Ok(Place::Sequence),
            (Place::Start, b'[') => Ok(Place::ArrayOpened),
            (Place::ArrayOpened | Place::AfterComma, b'{') => Ok(Place::AfterElement),
            (Place::AfterElement, b',') => Ok(Place::AfterComma),
            (Place::ArrayOpened | Place::AfterElement, b']') => Ok(Place::ArrayClosed),
            (Place::AfterElement, _) => Err("`,` or `]`"),
            (Place::ArrayClosed, _) => Err("nothing after the array"),
            _ => Err("an object"),
        }
    }

    fn unexpected(&self, scanner: &Scanner, wanted: &str) -> Error {
        scanner.unexpected(wanted).with_help("a JSON file is one array of objects, or objects one after another")
    }

    /// Returns false if the text ends within the object.
    #[inline(always)]
    fn convert_object(&mut self, scanner: &mut Scanner, records: &mut Records) -> Result<bool> {
        let (start, record_start) = (scanner.at, records.len());
        let outcome = scanner.object(&mut self.columns, &mut self.record);
        if scanner.at - start > RECORD_BYTES_MAX {
            return Err(too_long("the object", self.line).with_help(
                "each top-level object is one row; if the rows are in an array inside it, extract that array first",
            ));
        }
        match outcome {
            Ok(()) => {}
            Err(Stop::TextEnded) => {
                self.record.clear();
                return Ok(false);
            }
            Err(Stop::Invalid(error)) => return Err(error.at_line(scanner.line)),
        }
        self.record.write(self.line, scanner.text, records).map_err(|Repeated(column)| {
            let key = quoted(&self.columns.name(column));
            Error::bad_row(format!("the object has the key {key} twice")).at_line(self.line)
        })?;
        if records.len() - record_start > RECORD_BYTES_MAX {
            return Err(too_long("the object", self.line));
        }
        Ok(true)
    }

    /// Checks that the document is whole, given the text that was never used, and returns its columns.
    pub(super) fn finish(self, rest: &[u8]) -> Result<Vec<String>> {
        let message = match self.place {
            _ if !rest.is_empty() => "the file ends within the object that starts here",
            Place::ArrayOpened | Place::AfterElement | Place::AfterComma => "the file ends before the array is closed",
            _ => return Ok((0..self.columns.len()).map(|column| self.columns.name(column)).collect()),
        };
        Err(Error::bad_row(message).at_line(self.line).with_help("it may be cut short: download or export it again"))
    }
}
