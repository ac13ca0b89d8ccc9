//! The rows that `on_bad_row: reject` set aside, as CSV.

use std::io::Write;

use super::escape::push_csv_cell;
use super::pipeline::{self, Piece};
use crate::error::{Error, Result};
use crate::source::Record;
use crate::spill::{Ranges, Sorted, Sorter, Spool, Workspace, framing};

pub(crate) fn line(source: &str, record: &Record, cause: &Error) -> Vec<u8> {
    let mut line = Vec::new();
    for cell in [source, record.path(), &record.line.to_string(), cause.message(), record.original_text()] {
        push_csv_cell(&mut line, cell);
        line.push(b',');
    }
    line.pop();
    line.push(b'\n');
    line
}

/// `spools` hold each row's [`line()`] under its id.
pub(super) fn write<'w>(workspace: &'w Workspace, spools: Vec<Spool<'w>>, out: &mut dyn Write) -> Result<()> {
    let mut write = |bytes: &[u8]| out.write_all(bytes).map_err(|cause| Error::io("write the rejected rows", cause));
    write(b"source,file,line,cause,record\n")?;
    let mut sorter = Sorter::new(workspace, Ranges::new(0, u64::MAX, 1));
    spools.into_iter().try_for_each(|spool| spool.for_each(|id, line| sorter.push(id, line)))?;
    pipeline::for_each_page(
        workspace,
        Sorted::from_sorters([sorter])?,
        |_| Piece::First,
        |page| write(&framing::records(&page.bytes).map(|(_, line)| line).collect::<Vec<_>>().concat()),
    )
}
