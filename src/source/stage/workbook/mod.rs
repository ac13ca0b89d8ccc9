//! One sheet of an .xlsx or .xlsm workbook to staged records, a row at a time.
//!
//! calamine streams the sheet but loads the shared strings and styles whole; `gate` keeps that within the budget.

mod cell;
mod gate;

use calamine::{Reader, Sheet, SheetType, SheetVisible, Xlsx, XlsxError};

use self::gate::{Gate, Inspection};
use super::archive::Archive;
use super::record::{Record, Records};
use super::{BLOCK_BYTES, Output, Staged, too_long, unpack};
use crate::error::{choices, quoted};
use crate::source::settings::{COLUMNS_MAX, RECORD_BYTES_MAX};
use crate::value::CellKind;
use crate::{Error, ErrorKind, Result};

pub(super) fn stage(archive: Archive, sheet: Option<&str>, memory_bytes: usize, out: &mut Output) -> Result<Staged> {
    let inspection = Inspection::new(memory_bytes);
    let staged = stage_sheet(Gate::new(archive, &inspection)?, &inspection, sheet, out);
    // calamine rewords the gate's refusal, or passes over it where a part is optional.
    inspection.into_refusal().map_or(staged, Err)
}

fn stage_sheet(gate: Gate, inspection: &Inspection, sheet: Option<&str>, out: &mut Output) -> Result<Staged> {
    let mut workbook = Xlsx::new(gate).map_err(damaged)?;
    let name = choose_sheet(workbook.sheets_metadata(), sheet)?;
    let is_1904 = workbook.has_1904_epoch();
    inspection.expect_sheet();
    let mut cells = workbook.worksheet_cells_reader(&name).map_err(damaged)?;

    let (mut record, mut records, mut text) = (Record::default(), Records::default(), String::new());
    let mut last: Option<(u64, usize)> = None;
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
        let (line, column) = (u64::from(cell.pos.0) + 1, cell.pos.1 as usize);
        if last >= Some((line, column)) {
            return Err(out_of_order(line));
        }
        if column >= COLUMNS_MAX {
            return Err(too_wide(line));
        }
        if let Some((last_line, _)) = last.replace((line, column)).filter(|(last_line, _)| *last_line != line) {
            end_row(&mut record, last_line, &mut records)?;
        }
        if records.len() >= BLOCK_BYTES {
            records.flush(out)?;
        }
        let cell = cell::read(&cell.value, cell.formula.as_ref(), is_1904, &mut text);
        if record.text_bytes() + cell.text.len() > RECORD_BYTES_MAX {
            return Err(too_long("the row", line));
        }
        if cell.kind != CellKind::Null {
            record.push(column, cell.kind, cell.text.as_bytes());
        }
    }
    if let Some((line, _)) = last {
        end_row(&mut record, line, &mut records)?;
    }
    records.flush(out)?;
    Ok(Staged::Rows)
}

fn end_row(record: &mut Record, line: u64, records: &mut Records) -> Result<()> {
    let start = records.len();
    if !record.is_empty() {
        record.write(itoa::Buffer::new().format(line), &[], records).map_err(|_| out_of_order(line))?;
    }
    if records.len() - start > RECORD_BYTES_MAX { Err(too_long("the row", line)) } else { Ok(()) }
}

/// The sheet of that name, in any case as in Excel, or else the first that shows when the workbook is opened.
fn choose_sheet(sheets: &[Sheet], wanted: Option<&str>) -> Result<String> {
    let mut sheets = sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let names: Vec<&str> = sheets.clone().map(|sheet| sheet.name.as_str()).collect();
    let (found, message) = match wanted {
        None => (sheets.find(|sheet| sheet.visible == SheetVisible::Visible), "no visible sheet".to_owned()),
        Some(name) => (
            sheets.find(|sheet| sheet.name.to_lowercase() == name.to_lowercase()),
            format!("no sheet named {}", quoted(name)),
        ),
    };
    found.map(|sheet| sheet.name.clone()).ok_or_else(|| {
        Error::new(ErrorKind::InputMismatch, format!("the workbook has {message}"))
            .with_help(format!("set `sheet`; {}", choices(wanted.unwrap_or_default(), "sheets", names)))
    })
}

fn damaged(cause: XlsxError) -> Error {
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
