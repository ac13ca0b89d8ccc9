//! The authority: one record through csv-core, and the faults that csv-core would pass over.

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::{Fault, Form, Span, Split, count_lines};
use crate::error::Error;
use crate::source::header::{self, BOM};
use crate::source::settings::{COLUMNS_MAX, RECORD_BYTES_MAX};

impl Split {
    /// Splits the one record at `self.range.end`, which is not an empty line.
    #[cold]
    pub(super) fn split_irregular(&mut self, text: &[u8], delimiter: u8) -> Result<(), Fault> {
        // A byte order mark alone is an empty line, and csv-core would read on past it.
        if let Some([] | [b'\r' | b'\n', ..]) = text[self.range.end..].strip_prefix(BOM.as_bytes()) {
            self.range.end += BOM.len();
            return Ok(());
        }
        let mut reader = match self.reader.take() {
            Some((built_for, reader)) if built_for == delimiter => reader,
            _ => Box::new(ReaderBuilder::new().delimiter(delimiter).build()),
        };
        reader.reset();
        let outcome = self.read_record(&mut reader, &text[self.range.end..]);
        self.reader = Some((delimiter, reader));
        outcome
    }

    fn read_record(&mut self, reader: &mut csv_core::Reader, rest: &[u8]) -> Result<(), Fault> {
        let input = &rest[..rest.len().min(RECORD_BYTES_MAX + 1)];
        let (first_bound, lines_before) = (self.bounds_len as u32, self.lines);
        let fault = |at: usize, error| Fault { lines_before: lines_before + count_lines(&input[..at]), error };
        self.push_bound((self.decoded.len() as u32).wrapping_sub(1));

        // csv-core passes over a byte order mark at the start of a record, as that of a repeated header.
        let mut cell_start = if input.starts_with(BOM.as_bytes()) { BOM.len() } else { 0 };
        let (mut at, mut cells, mut piece) = (0, 0, [0; 256]);
        let end = loop {
            let is_at_end = at == input.len();
            let (result, read, written) = reader.read_field(&input[at..], &mut piece);
            self.decoded.extend_from_slice(&piece[..written]);
            at += read;
            let record_end = match result {
                ReadFieldResult::Field { record_end } => record_end,
                ReadFieldResult::End => true,
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => continue,
            };
            let cell_end = if is_at_end { at } else { at - 1 };
            check_quotes(&input[cell_start..cell_end]).map_err(|error| fault(cell_start, error))?;
            self.push_bound(self.decoded.len() as u32);
            // The byte behind a cell tells whether it stood in quotes.
            self.decoded.push(if input[cell_start..cell_end].starts_with(b"\"") { b'"' } else { b',' });
            (cell_start, cells) = (at, cells + 1);
            // A staged record has one cell more than its columns.
            if cells > COLUMNS_MAX + 1 {
                return Err(fault(0, header::too_many_columns()));
            }
            if record_end {
                break cell_end;
            }
        };
        if end > RECORD_BYTES_MAX {
            let error = Error::bad_row("the record is longer than the limit of 1 MiB")
                .with_help("check that the file is CSV, and that its lines end");
            return Err(fault(0, error));
        }
        let start = (self.range.end - self.range.start) as u32;
        let (end, cells) = (start + end as u32, cells as u32);
        self.spans.push(Span { start, end, lines_before, first_bound, cells, form: Form::Decoded, escaped_cells: 0 });
        self.range.end += at;
        self.lines += count_lines(&input[..at]);
        Ok(())
    }
}

/// Refuses a quoted cell that would swallow the rows after it.
fn check_quotes(cell: &[u8]) -> Result<(), Error> {
    let Some(inside) = cell.strip_prefix(b"\"") else { return Ok(()) };
    let mut quotes = memchr::memchr_iter(b'"', inside).peekable();
    let closing = loop {
        match quotes.next() {
            Some(at) if quotes.next_if_eq(&(at + 1)).is_some() => {}
            closing => break closing,
        }
    };
    let cause = match closing {
        None if cell.len() > RECORD_BYTES_MAX / 2 => "does not close within the record limit of 1 MiB",
        None => "never closes",
        Some(at) if at + 1 < inside.len() && count_lines(inside) > 0 => {
            "closes in the middle of a cell on a later line"
        }
        Some(_) => return Ok(()),
    };
    let first_line = cell.split(|byte| matches!(byte, b'\r' | b'\n')).next().unwrap_or(cell);
    let shown = crate::error::quoted(&String::from_utf8_lossy(&first_line[1..first_line.len().min(400)]));
    Err(Error::bad_row(format!("the quote that opens before {shown} {cause}"))
        .with_help("close the quote at the end of its cell, and double any quote inside it"))
}
