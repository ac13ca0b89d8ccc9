//! Inspects each part of a workbook just before calamine reads it.
//!
//! calamine sets no bound on what it loads or on the size of a cell, and stops short of a part's checksum. So it
//! reads the file through a [`Gate`], which notices when it reaches the start of a part and first streams that part
//! to its end, in fixed memory. Only parts that are used are inspected, whatever they are called, and no declared
//! size is trusted.

use std::cell::{Cell, OnceCell};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Take};

use quick_xml::events::Event;

use super::too_wide;
use crate::source::settings::{COLUMNS_MAX, RECORD_BYTES_MAX};
use crate::source::stage::archive::{Archive, FileCursor};
use crate::source::stage::{too_long, unpack};
use crate::{Error, Result};

/// The XML from one cell, row or shared string to the next. Excel's longest cell takes a quarter of this.
const ITEM_BYTES_MAX: u64 = RECORD_BYTES_MAX as u64;
const ROWS_MAX: u64 = 1 << 20;
/// Kept back for the row being read and the records not yet written.
const BUFFERS_BYTES: usize = 3 << 20;

/// What the gate and its owner both need to know.
pub(super) struct Inspection {
    /// What calamine may still load.
    room_bytes: Cell<usize>,
    is_sheet_next: Cell<bool>,
    refusal: OnceCell<Error>,
}

impl Inspection {
    pub(super) fn new(memory_bytes: usize) -> Inspection {
        let room_bytes = memory_bytes.saturating_sub(BUFFERS_BYTES).max(1 << 20);
        Inspection { room_bytes: room_bytes.into(), is_sheet_next: false.into(), refusal: OnceCell::new() }
    }

    /// Parts read from now on are streamed, not loaded.
    pub(super) fn expect_sheet(&self) {
        self.is_sheet_next.set(true);
    }

    pub(super) fn into_refusal(self) -> Option<Error> {
        self.refusal.into_inner()
    }

    fn inspect(&self, part: impl Read) -> Result<()> {
        let mut part = BufReader::with_capacity(64 << 10, part).take(ITEM_BYTES_MAX);
        if self.is_sheet_next.get() {
            check_sheet(&mut part)?;
        } else {
            self.room_bytes.set(room_after_loading(&mut part, self.room_bytes.get())?);
        }
        // Reading to the end checks the checksum.
        io::copy(&mut part.into_inner(), &mut io::sink()).map(drop).map_err(damaged)
    }
}

pub(super) struct Gate<'a> {
    cursor: FileCursor<'a>,
    archive: Archive<'a>,
    /// The offset of each part's data, and its index in the archive, in order.
    parts: Vec<(u64, usize)>,
    inspection: &'a Inspection,
}

impl<'a> Gate<'a> {
    pub(super) fn new(mut archive: Archive<'a>, inspection: &'a Inspection) -> Result<Gate<'a>> {
        let mut parts: Vec<(u64, usize)> = archive.data_offsets()?.into_iter().zip(0..).collect();
        parts.sort_unstable();
        Ok(Gate { cursor: archive.whole, archive, parts, inspection })
    }
}

impl Read for Gate<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let first = self.parts.partition_point(|(offset, _)| *offset < self.cursor.offset);
        for (_, index) in self.parts[first..].iter().take_while(|(offset, _)| *offset == self.cursor.offset) {
            if let Err(refusal) = self.archive.member(*index).and_then(|part| self.inspection.inspect(part)) {
                return Err(self.inspection.refusal.get_or_init(|| refusal).clone().into());
            }
        }
        self.cursor.read(buffer)
    }
}

impl Seek for Gate<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.cursor.seek(to)
    }
}

/// Takes what a part will cost in memory from `room_bytes`: its XML, and more for what calamine keeps in lists.
fn room_after_loading(part: &mut Take<impl BufRead>, mut room_bytes: usize) -> Result<usize> {
    // With its 16 bytes of markup, this covers a `String` and the allocator's smallest block.
    const STRING_BYTES: usize = 40;
    let mut xml = quick_xml::Reader::from_reader(part);
    xml.config_mut().check_end_names = false;
    let mut buffer = Vec::new();
    // Each style gets its own copy of a font's name and of a number format.
    let mut longest_name_bytes = 0;
    loop {
        buffer.clear();
        xml.get_mut().set_limit(ITEM_BYTES_MAX);
        let event = xml.read_event_into(&mut buffer);
        if xml.get_ref().limit() == 0 {
            return Err(Error::bad_row("the workbook holds a text longer than the limit of 1 MiB for a record"));
        }
        let mut cost_bytes = (ITEM_BYTES_MAX - xml.get_ref().limit()) as usize;
        match event.map_err(damaged)? {
            Event::Eof => return Ok(room_bytes),
            Event::Start(tag) | Event::Empty(tag) => match tag.local_name().as_ref() {
                "si" | "definedName" => cost_bytes += STRING_BYTES,
                "name" | "numFmt" => longest_name_bytes = longest_name_bytes.max(cost_bytes),
                "xf" | "font" | "fill" | "border" => {
                    cost_bytes += size_of::<calamine::Style>() + 2 * longest_name_bytes;
                }
                _ => {}
            },
            _ => {}
        }
        room_bytes = room_bytes.checked_sub(cost_bytes).ok_or_else(|| {
            Error::failed("the workbook's shared strings and styles do not fit in the memory budget")
                .with_help("raise the memory budget, or save the sheet as CSV")
        })?;
    }
}

/// Reads to the end of a sheet's cells, and refuses a giant cell, or more rows or columns than a sheet can have.
fn check_sheet(part: &mut Take<impl BufRead>) -> Result<()> {
    let mut xml = quick_xml::Reader::from_reader(part);
    let mut buffer = Vec::new();
    let (mut rows, mut line, mut cells, mut depth) = (0, 0u64, 0, 0usize);
    loop {
        buffer.clear();
        let event = xml.read_event_into(&mut buffer);
        if xml.get_ref().limit() == 0 {
            return Err(too_long("a cell", line.max(1)));
        }
        let (tag, opens) = match event.map_err(damaged)? {
            Event::Start(tag) => (tag, true),
            Event::Empty(tag) => (tag, false),
            Event::End(tag) if depth == 2 && tag.local_name().as_ref() == "sheetData" => return Ok(()),
            Event::End(_) => {
                depth = depth.saturating_sub(1);
                continue;
            }
            Event::Eof => return Ok(()),
            _ => continue,
        };
        // Rows lie in `worksheet/sheetData`, and cells in rows.
        match (tag.local_name().as_ref(), depth) {
            ("row", 2) => {
                let number = tag.try_get_attribute("r").ok().flatten().and_then(|number| number.value.parse().ok());
                (rows, line, cells) = (rows + 1, number.unwrap_or(line.saturating_add(1)), 0);
                xml.get_mut().set_limit(ITEM_BYTES_MAX);
            }
            ("c", 3) => {
                cells += 1;
                xml.get_mut().set_limit(ITEM_BYTES_MAX);
            }
            ("c", ..3) => return Err(damaged("a cell lies outside the rows")),
            _ => {}
        }
        depth += usize::from(opens);
        if cells > COLUMNS_MAX {
            return Err(too_wide(line));
        }
        if rows > ROWS_MAX {
            return Err(Error::bad_row(format!("the sheet has more rows than the {ROWS_MAX} that Excel allows")));
        }
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    unpack::damaged("workbook", cause)
}
