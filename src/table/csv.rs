//! The report as CSV: a line for each cell that differs, and for each row that is missing or excluded.

use std::io::Write;

use super::report::{TableReport, send};
use super::sample::{Sample, SampleKind};
use crate::error::Result;
use crate::report::escape::push_csv_cell;
use crate::short::push_integer;
use crate::value::PlainNumber;

impl TableReport<'_> {
    /// Writes the samples alone. The counts are in the other formats.
    pub fn write_csv(mut self, out: &mut (dyn Write + Send)) -> Result<()> {
        let names = self.names();
        let mut header = b"type,line_number_source,line_number_target".to_vec();
        names.keys.iter().for_each(|key| push_cell(&mut header, &format!("key.{key}")));
        header.extend_from_slice(b",column,source,target,reason\n");
        send(out, &header)?;

        let encode = |sample: &Sample, block: &mut Vec<u8>| {
            let mut push_line = |cells: [&str; 4]| {
                block.extend_from_slice(sample.kind.name().as_bytes());
                for number in sample.line_numbers {
                    block.push(b',');
                    number.into_iter().for_each(|number| push_integer(block, number));
                }
                sample.key().for_each(|cell| push_cell(block, cell));
                cells.into_iter().for_each(|cell| push_cell(block, cell));
                block.push(b'\n');
            };
            if sample.kind != SampleKind::ValueMismatch {
                push_line(["", "", "", sample.reason.map_or("", |reason| reason.name())]);
            }
            sample
                .differences()
                .for_each(|cell| push_line([&names.compared[cell.column], cell.source, cell.target, ""]));
        };
        SampleKind::ALL.into_iter().try_for_each(|kind| self.render(kind, encode, |block| send(out, block)))
    }
}

#[inline]
fn push_cell(out: &mut Vec<u8>, cell: &str) {
    out.push(b',');
    // A negative number starts like a formula but is none, and a guard would keep it from being summed.
    if cell.starts_with('-') && cell.trim_end() == cell && PlainNumber::parse(cell).is_some() {
        out.extend_from_slice(cell.as_bytes());
    } else {
        push_csv_cell(out, cell);
    }
}
