//! A workbook in constant memory: an overview, then lists that run on from sheet to sheet.
//!
//! Rows go to temporary files in the spill folder as they come, and are zipped at the end.

use std::io::{BufWriter, Seek, Write};

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, FormatAlign, FormatBorder, Worksheet, XlsxError};

use super::format::write_fault;
use super::view::{Column, Content, Overview, Panel, Value};
use crate::error::{Error, Result};
use crate::spill::{Disk, Workspace};

/// The limits of the file format and of Excel.
const SHEET_ROWS_MAX: u32 = 1 << 20;
const SHEET_COLUMNS_MAX: usize = 1 << 14;
const CELL_UTF16_MAX: usize = 32_767;
const NUMBER_DIGITS_MAX: u32 = 15;
/// A sheet's XML must stay under 4 GiB, even if escaping makes its text seven times as long.
const SHEET_TEXT_BYTES_MAX: u64 = 256 << 20;
const SHEET_CELLS_MAX: u64 = 24 << 20;
/// About what the XML around a value takes.
const CELL_MARKUP_BYTES: u64 = 48;
/// 1970-01-01 as a spreadsheet counts days.
const UNIX_EPOCH_SERIAL: i32 = 25_569;
/// Spreadsheets disagree about the days before 1900-03-01.
const SERIAL_MIN: i32 = 61;

pub(crate) struct Workbook<'w> {
    book: rust_xlsxwriter::Workbook,
    disk: &'w Disk,
    plain: Styles,
    marked: Styles,
    total: Styles,
    rows_max: u32,
}

/// The formats of one look, for each type of value.
struct Styles {
    /// `None` if it is the default, which spares looking it up for every cell.
    text: Option<Format>,
    day: Format,
    day_and_time: Format,
    /// By their number of decimals.
    numbers: Vec<Format>,
    /// A number or a date that has to be written as text.
    spelled_out: Format,
}

impl Styles {
    fn new(text: Format) -> Styles {
        let showing = |pattern: &str| text.clone().set_num_format(pattern);
        let number = |decimals| showing(format!("#,##0.{}", "0".repeat(decimals)).trim_end_matches('.'));
        Styles {
            day: showing("yyyy-mm-dd").set_align(FormatAlign::Left),
            day_and_time: showing("yyyy-mm-dd hh:mm:ss").set_align(FormatAlign::Left),
            numbers: (0..=18).map(number).collect(),
            spelled_out: text.clone().set_align(FormatAlign::Right),
            text: Some(text).filter(|format| *format != Format::new()),
        }
    }

    fn write(&self, sheet: &mut Worksheet, row: u32, column: usize, value: &Value<'_>) -> Result<()> {
        let column = column.min(SHEET_COLUMNS_MAX) as u16;
        let written = match *value {
            Value::Empty => return Ok(()),
            Value::Text(ref text) if text.is_empty() => return Ok(()),
            Value::Text(ref text) => return write_text(sheet, row, column, text, self.text.as_ref()),
            Value::Number { digits, decimals } if digits.unsigned_abs() < 10_u128.pow(NUMBER_DIGITS_MAX) => {
                // Both are exact, so the quotient is the double that reads back as these digits.
                let number = digits as f64 / 10_u64.pow(decimals) as f64;
                sheet.write_number_with_format(row, column, number, &self.numbers[decimals as usize])
            }
            Value::Date(date) if date.day + UNIX_EPOCH_SERIAL >= SERIAL_MIN => {
                let serial = f64::from(date.day + UNIX_EPOCH_SERIAL) + f64::from(date.second) / 86_400.0;
                let format = if date.second == 0 { &self.day } else { &self.day_and_time };
                sheet.write_number_with_format(row, column, serial, format)
            }
            _ => sheet.write_string_with_format(row, column, value.shown(), &self.spelled_out),
        };
        written.map(drop).map_err(fault)
    }
}

fn write_text(sheet: &mut Worksheet, row: u32, column: u16, text: &str, format: Option<&Format>) -> Result<()> {
    let text = fitted(text);
    let written = match (false_escape_end(&text), format) {
        (None, None) => sheet.write_string(row, column, text).map(drop),
        (None, Some(format)) => sheet.write_string_with_format(row, column, text, format).map(drop),
        (Some(_), _) => write_in_runs(sheet, row, column, &text, format.unwrap_or(&Format::new())),
    };
    written.map_err(fault)
}

/// Where `_xHHHH` meets a character that is itself written as `_xHHHH_`. That would supply the closing underscore of
/// an escape that the text never had, which the library does not foresee.
fn false_escape_end(text: &str) -> Option<usize> {
    let is_escaped = |c| matches!(c, '\0'..='\x08' | '\x0b'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    memchr::memchr_iter(b'_', text.as_bytes()).find_map(|at| {
        let (digits, rest) = text[at..].strip_prefix("_x")?.split_at_checked(4)?;
        (digits.bytes().all(|digit| digit.is_ascii_hexdigit()) && rest.starts_with(is_escaped))
            .then(|| text.len() - rest.len())
    })
}

/// Each run of a rich string is unescaped by itself, so a cut at every false escape keeps the text.
#[cold]
fn write_in_runs(sheet: &mut Worksheet, row: u32, column: u16, text: &str, format: &Format) -> Result<(), XlsxError> {
    let (mut runs, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let run;
        (run, rest) = rest.split_at(false_escape_end(rest).unwrap_or(rest.len()));
        runs.push((format, run));
    }
    match sheet.write_rich_string_with_format(row, column, &runs, format).map(drop) {
        // The library counts the markup towards a cell's limit.
        Err(XlsxError::MaxStringLengthExceeded) => {
            sheet.write_string_with_format(row, column, format!("{}…", runs[0].1), format).map(drop)
        }
        written => written,
    }
}

/// As much of `text` as a cell holds. Text that is cut ends in an ellipsis.
fn fitted(text: &str) -> String {
    if text.len() <= CELL_UTF16_MAX || text.encode_utf16().count() <= CELL_UTF16_MAX {
        return text.to_owned();
    }
    let mut units = 0;
    let fits = |c: &char| {
        units += c.len_utf16();
        units < CELL_UTF16_MAX
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

fn fault(cause: XlsxError) -> Error {
    Error::failed(format!("cannot write the workbook: {cause}"))
}

impl<'w> Workbook<'w> {
    /// Starts with the sheets `Summary` and `Proof`.
    pub fn new(workspace: &'w Workspace, overview: &Overview) -> Result<Workbook<'w>> {
        let disk = &workspace.store.disk;
        let mut book = rust_xlsxwriter::Workbook::new();
        book.set_tempdir(disk.folder_path()?).map_err(fault)?;
        book.set_zip_compression_level(2);
        // With the time of the run in it, the same input would not give the same bytes.
        let created = ExcelDateTime::from_ymd(1980, 1, 1).map_err(fault)?;
        book.set_properties(&DocProperties::new().set_creation_datetime(&created));
        let mut workbook = Workbook {
            book,
            disk,
            plain: Styles::new(Format::new()),
            marked: Styles::new(Format::new().set_background_color(0xFDF0D0)),
            total: Styles::new(Format::new().set_bold().set_border_top(FormatBorder::Thin)),
            rows_max: workspace.resources.toy_bytes.map_or(SHEET_ROWS_MAX, |bytes| (bytes / 64).clamp(2, 1000) as u32),
        };
        workbook.write_summary(overview)?;
        let mut sheet = workbook.new_sheet("Proof")?;
        set_widths(&mut sheet, &overview.proof.columns)?;
        workbook.write_panel(&mut sheet, 0, &overview.proof)?;
        workbook.book.push_worksheet(sheet);
        Ok(workbook)
    }

    fn new_sheet(&mut self, name: &str) -> Result<Worksheet> {
        let mut sheet = self.book.new_worksheet_with_constant_memory().map_err(fault)?;
        sheet.set_name(name).map_err(fault)?.set_landscape().set_print_fit_to_pages(1, 0);
        Ok(sheet)
    }

    fn write_summary(&mut self, overview: &Overview) -> Result<()> {
        let mut sheet = self.new_sheet("Summary")?;
        sheet.set_column_width(0, 32).and_then(|sheet| sheet.set_column_range_width(1, 5, 22)).map_err(fault)?;
        let verdict_color = if overview.is_clean { 0x17734D } else { 0xB3372B };
        let headlines = [
            (&overview.title, Format::new().set_bold().set_font_size(16)),
            (&overview.subtitle, Format::new()),
            (&overview.verdict, Format::new().set_bold().set_font_size(13).set_font_color(verdict_color)),
            (&overview.detail, Format::new()),
        ];
        for (row, (text, format)) in [0, 1, 3, 4].into_iter().zip(headlines) {
            write_text(&mut sheet, row, 0, text, Some(&format))?;
        }
        let mut row = 6;
        for tile in &overview.tiles {
            for (column, value) in
                [Value::text(&tile.label), tile.value.clone(), Value::text(&tile.unit)].iter().enumerate()
            {
                self.plain.write(&mut sheet, row, column, value)?;
            }
            row += 1;
        }
        for tally in overview.tallies.iter().filter(|tally| !tally.counts.is_empty()) {
            let columns = vec![Column::new(tally.title, Content::Text), Column::new("Count", Content::Number)];
            let mut panel = Panel::new("", "", columns);
            tally
                .counts
                .iter()
                .for_each(|(name, count, _)| panel.push([Value::text(name.clone()), Value::count(*count)]));
            row = self.write_panel(&mut sheet, row + 1, &panel)?;
        }
        for panel in &overview.panels {
            row = self.write_panel(&mut sheet, row + 1, panel)?;
        }
        self.book.push_worksheet(sheet);
        Ok(())
    }

    /// Returns the first row after it.
    fn write_panel(&self, sheet: &mut Worksheet, mut row: u32, panel: &Panel) -> Result<u32> {
        for (text, format) in [(panel.title, Format::new().set_bold()), (&panel.note, Format::new().set_italic())] {
            if !text.is_empty() {
                write_text(sheet, row, 0, text, Some(&format))?;
                row += 1;
            }
        }
        write_header(sheet, row, &panel.columns)?;
        for line in &panel.lines {
            row += 1;
            let styles = if line.is_total { &self.total } else { &self.plain };
            line.values.iter().enumerate().try_for_each(|(column, value)| styles.write(sheet, row, column, value))?;
        }
        Ok(row + 1)
    }

    /// Starts a list. `name` must be legal for a sheet, and leave room for a number.
    pub fn list<'b>(&'b mut self, name: &'static str, columns: Vec<Column>) -> List<'b, 'w> {
        List { workbook: self, name, columns, sheet: None, sheet_count: 0, rows: 0, text_bytes: 0 }
    }

    pub fn write(mut self, out: &mut dyn Write) -> Result<()> {
        let mut file = self.disk.create()?;
        let mut buffered = BufWriter::new(&file);
        self.book.save_to_writer(&mut buffered).map_err(fault)?;
        buffered.into_inner().map_err(|cause| self.disk.fault("write", cause.into_error()))?;
        self.disk.grow(file.stream_position().map_err(|cause| self.disk.fault("read", cause))?)?;
        file.rewind().map_err(|cause| self.disk.fault("read", cause))?;
        std::io::copy(&mut file, out).map(drop).map_err(write_fault)
    }
}

fn set_widths(sheet: &mut Worksheet, columns: &[Column]) -> Result<()> {
    for (at, column) in (0..=u16::MAX).zip(columns) {
        let width_chars = if column.content == Content::Text { 26 } else { 19 };
        sheet.set_column_width(at, width_chars).map_err(fault)?;
    }
    Ok(())
}

fn write_header(sheet: &mut Worksheet, row: u32, columns: &[Column]) -> Result<()> {
    let left = Format::new().set_bold().set_font_color(0xFFFFFF).set_background_color(0x22313F);
    // The indent keeps a title clear of its filter button.
    let right = left.clone().set_align(FormatAlign::Right).set_indent(2);
    for (at, Column { group, title, content, .. }) in (0..=u16::MAX).zip(columns) {
        let title = if group.is_empty() { title.clone() } else { format!("{group}: {title}") };
        let format = if *content == Content::Number { &right } else { &left };
        write_text(sheet, row, at, &title, Some(format))?;
    }
    Ok(())
}

/// Lines under one header. When a sheet is full they run on in `Name 2`, `Name 3` and so on.
pub(crate) struct List<'b, 'w> {
    workbook: &'b mut Workbook<'w>,
    name: &'static str,
    columns: Vec<Column>,
    sheet: Option<Worksheet>,
    sheet_count: usize,
    /// In the open sheet, with its header.
    rows: u32,
    text_bytes: u64,
}

impl List<'_, '_> {
    pub fn push<'a>(&mut self, values: impl IntoIterator<Item = Value<'a>>) -> Result<()> {
        let mut sheet = match self.sheet.take() {
            Some(sheet) => sheet,
            None => self.open_sheet()?,
        };
        let mut text_bytes = 0;
        for (at, (value, column)) in values.into_iter().zip(&self.columns).enumerate() {
            let styles = if column.is_marked { &self.workbook.marked } else { &self.workbook.plain };
            styles.write(&mut sheet, self.rows, at, &value)?;
            if let Value::Text(text) = value {
                text_bytes += text.len().min(3 * CELL_UTF16_MAX) as u64;
            }
        }
        let cells = self.columns.len() as u64;
        self.workbook.disk.grow(text_bytes + cells * CELL_MARKUP_BYTES)?;
        (self.sheet, self.rows, self.text_bytes) = (Some(sheet), self.rows + 1, self.text_bytes + text_bytes);
        let is_large = self.text_bytes > SHEET_TEXT_BYTES_MAX || u64::from(self.rows) * cells > SHEET_CELLS_MAX;
        if self.rows == self.workbook.rows_max || is_large { self.close_sheet() } else { Ok(()) }
    }

    fn open_sheet(&mut self) -> Result<Worksheet> {
        (self.sheet_count, self.rows, self.text_bytes) = (self.sheet_count + 1, 1, 0);
        let number = if self.sheet_count > 1 { format!(" {}", self.sheet_count) } else { String::new() };
        let mut sheet = self.workbook.new_sheet(&format!("{}{number}", self.name))?;
        sheet.set_freeze_panes(1, 0).and_then(|sheet| sheet.set_repeat_rows(0, 0)).map_err(fault)?;
        set_widths(&mut sheet, &self.columns)?;
        write_header(&mut sheet, 0, &self.columns)?;
        Ok(sheet)
    }

    fn close_sheet(&mut self) -> Result<()> {
        if let Some(mut sheet) = self.sheet.take() {
            sheet.autofilter(0, 0, self.rows - 1, self.columns.len() as u16 - 1).map_err(fault)?;
            self.workbook.book.push_worksheet(sheet);
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.close_sheet()
    }
}
