//! One sheet of an .xlsx or .xlsm workbook to staged records, a row at a time.
//!
//! The sheet is streamed. What its cells refer to, the shared strings and the styles, is loaded within the budget.
//! calamine is not used because a job takes five times as long with it, and it sets no bound on what it loads. The
//! tests hold this reader against it.

mod book;
mod cell;
mod part;
mod plain;
mod sheet;
mod strings;
mod styles;

use self::book::Book;
use self::cell::Cells;
use self::part::Part;
use super::archive::Archive;
use super::{Output, Staged, unpack};
use crate::source::settings::COLUMNS_MAX;
use crate::{Error, Result};

/// Kept back for the row being read and the records not yet written.
const BUFFERS_BYTES: usize = 4 << 20;

/// What may still be loaded.
struct Room {
    bytes: usize,
}

impl Room {
    #[inline]
    fn take(&mut self, bytes: usize) -> Result<()> {
        self.bytes = self.bytes.checked_sub(bytes).ok_or_else(|| {
            Error::failed("the workbook's shared strings and styles do not fit in the memory budget")
                .with_help("raise the memory budget, or save the sheet as CSV")
        })?;
        Ok(())
    }
}

pub(super) fn stage(
    mut archive: Archive,
    sheet: Option<&str>,
    memory_bytes: usize,
    out: &mut Output,
) -> Result<Staged> {
    // Shared strings are found by 32-bit offsets.
    let mut room = Room { bytes: memory_bytes.saturating_sub(BUFFERS_BYTES).clamp(1 << 20, u32::MAX as usize) };
    let book = Book::read(&mut archive, &mut room)?;
    let sheet = book.choose_sheet(sheet)?;
    let mut cells = Cells { strings: Default::default(), shows: Vec::new(), is_1904: book.is_1904 };
    if archive.index_of(&book.styles_path).is_some() {
        cells.shows = styles::read(Part::open(&mut archive, &book.styles_path)?, &mut room)?;
    }
    if archive.index_of(&book.strings_path).is_some() {
        cells.strings = strings::read(Part::open(&mut archive, &book.strings_path)?, &mut room)?;
    }
    sheet::stage(Part::open(&mut archive, sheet)?, &cells, out)?;
    Ok(Staged::Rows)
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    unpack::damaged("workbook", cause)
}

fn out_of_order(line: u64) -> Error {
    Error::bad_row("the sheet's cells are stored out of order")
        .at_line(line)
        .with_help("open the workbook in a spreadsheet and save it again")
}

fn too_wide(line: u64) -> Error {
    Error::bad_row(format!("the row has more cells than the limit of {COLUMNS_MAX} columns")).at_line(line)
}
