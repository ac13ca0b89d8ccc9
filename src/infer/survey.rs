//! Reads an unknown file: first a sample of its rows, then all of it.

use std::path::PathBuf;

use bumpalo::Bump;
use encoding_rs::Encoding;

use super::shape;
use super::tally::Tally;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::source::{Batch, FileSettings, FileType, Record, Source, Unshaped};
use crate::spill::Workspace;
use crate::value::{Cell, CellKind};

/// Each worker keeps a tally of some kilobytes for every column.
const COLUMNS_MAX: usize = 500;
const SAMPLE_ROWS_MAX: usize = 1000;
const SAMPLE_BYTES_MAX: usize = 2 << 20;
/// A file with more rows than this that lack a date has more wrong with it than a footer.
const UNDATED_ROWS_MAX: usize = 64;

/// A file to look at, with the two things about it that cannot be found out.
#[derive(Clone, Debug, Default)]
pub struct UnknownFile {
    /// Where it is.
    pub path: PathBuf,
    /// A WHATWG label. `None` is UTF-8, or what a byte order mark says.
    pub encoding: Option<String>,
    /// A workbook's sheet. `None` is the first.
    pub sheet: Option<String>,
}

/// A copy of a record, with its cells trimmed.
#[derive(Clone)]
pub struct Row {
    pub line: u64,
    cells: Vec<(Box<str>, CellKind)>,
}

impl Row {
    pub fn new<'a>(line: u64, cells: impl IntoIterator<Item = Cell<'a>>) -> Row {
        Row { line, cells: cells.into_iter().map(|cell| (cell.text.into(), cell.kind)).collect() }
    }

    pub fn cell(&self, column: usize) -> Cell<'_> {
        self.cells.get(column).map_or(Cell::NULL, |(text, kind)| Cell { text, kind: *kind })
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        (0..self.cells.len()).map(|column| self.cell(column))
    }

    fn bytes(&self) -> usize {
        self.cells.iter().map(|cell| size_of_val(cell) + cell.0.len()).sum()
    }
}

/// What some rows of a file hold.
#[derive(Clone)]
pub struct Counts {
    /// Only rows with a date count, so that a footer does not make a column of amounts look like text.
    pub columns: Vec<Tally>,
    pub rows: u64,
    pub last_line: u64,
    /// The first rows without a date.
    pub undated: Vec<Row>,
}

impl Counts {
    fn of(columns: Vec<Tally>) -> Counts {
        Counts { columns, rows: 0, last_line: 0, undated: Vec::new() }
    }

    /// Returns whether the row counted. With no `date_columns`, every row does.
    #[inline]
    fn add(&mut self, cells: &[Cell], line: u64, date_columns: &[usize]) -> bool {
        if !date_columns.is_empty() && !date_columns.iter().any(|&at| self.columns[at].dates.accepts(cells[at])) {
            if self.undated.len() < UNDATED_ROWS_MAX {
                let short = |cell: &Cell<'_>| cell.text.char_indices().nth(200).map_or(cell.text.len(), |(end, _)| end);
                self.undated
                    .push(Row::new(line, cells.iter().map(|cell| Cell { text: &cell.text[..short(cell)], ..*cell })));
            }
            return false;
        }
        self.columns.iter_mut().zip(cells).for_each(|(tally, cell)| tally.add(*cell, line));
        (self.rows, self.last_line) = (self.rows + 1, line);
        true
    }

    fn merge(&mut self, other: Counts) {
        self.columns.iter_mut().zip(other.columns).for_each(|(own, theirs)| own.merge(theirs));
        (self.rows, self.last_line) = (self.rows + other.rows, self.last_line.max(other.last_line));
        self.undated.extend(other.undated);
        self.undated.sort_by_key(|row| row.line);
        self.undated.truncate(UNDATED_ROWS_MAX);
    }
}

/// An open file, and what is known of it so far.
pub struct Survey {
    pub file: UnknownFile,
    pub file_type: FileType,
    pub settings: FileSettings,
    pub source: Source,
    /// The first rows that count.
    pub sample: Vec<Row>,
    /// Of the sample, until [`Survey::read_all`] has run.
    pub counts: Counts,
    /// The rows that `counts` were taken from, with or without a date.
    pub rows_read: u64,
    /// Whether those are all of the file.
    pub is_complete: bool,
    date_columns: Vec<usize>,
}

impl Survey {
    /// Finds the file's shape and reads its first rows. With `sets_undated_aside`, rows without a date do not count.
    pub fn open(file: &UnknownFile, sets_undated_aside: bool, workspace: &Workspace) -> Result<Survey> {
        let encoding = file.encoding.as_deref().map(encoding_named).transpose()?;
        let mut settings = FileSettings { encoding, sheet: file.sheet.clone(), ..FileSettings::default() };
        let unshaped = Unshaped::open(&file.path, &settings, workspace)?;
        let file_type = unshaped.file_type();
        if file_type != FileType::Json {
            shape::find(&unshaped, &mut settings);
        }
        let source = unshaped.into_source(&settings)?;
        let width = source.columns().names().len();
        if width > COLUMNS_MAX {
            let message = format!("the file has {width} columns, and the limit without a config is {COLUMNS_MAX}");
            return Err(Error::bad_row(message).in_file(&file.path).with_help("write the config by hand"));
        }
        let (mut sample, is_complete) = first_rows(&source, workspace)?;

        let mut counts = Counts::of(vec![Tally::new(); width]);
        sample.iter().for_each(|row| _ = counts.add(&row.cells().collect::<Vec<_>>(), row.line, &[]));
        let is_date = |&at: &usize| counts.columns[at].holds_dates() && counts.columns[at].filled * 2 >= counts.rows;
        let date_columns: Vec<usize> = (0..width).filter(|at| sets_undated_aside && is_date(at)).collect();
        let rows_read = counts.rows;
        if !date_columns.is_empty() {
            let fresh = |tally: &Tally| Tally { dates: tally.narrowed().dates, ..Tally::new() };
            counts = Counts::of(counts.columns.iter().map(fresh).collect());
            sample.retain(|row| counts.add(&row.cells().collect::<Vec<_>>(), row.line, &date_columns));
        }
        Ok(Survey {
            file: file.clone(),
            file_type,
            settings,
            source,
            sample,
            counts,
            rows_read,
            is_complete,
            date_columns,
        })
    }

    /// Counts the whole file. Each worker also shows the rows that count to `watch`, with a state of its own.
    pub fn read_all<S: Default + Send>(
        &mut self,
        workspace: &Workspace,
        watch: impl Fn(&mut S, &[Cell], u64) + Sync,
    ) -> Result<Vec<S>> {
        let fresh = Counts::of(self.counts.columns.iter().map(Tally::narrowed).collect());
        let mut workers = workspace.per_worker(|| (fresh.clone(), S::default(), Bump::new()));
        let (width, date_columns) = (self.names().len(), &self.date_columns);
        let read = self.source.scan(workspace, &mut workers, |(counts, state, scratch), record| {
            scratch.reset();
            let cells = trimmed_cells(record, width, scratch);
            if counts.add(cells, record.line, date_columns) {
                watch(state, cells, record.line);
            }
            Ok(())
        })?;
        self.source.release();
        (self.counts, self.rows_read, self.is_complete) = (fresh, read.data_rows, true);
        let merge = |(counts, state, _)| {
            self.counts.merge(counts);
            state
        };
        Ok(workers.into_iter().map(merge).collect())
    }

    pub fn names(&self) -> &[String] {
        self.source.columns().names()
    }

    /// Each column's position, heading and tally.
    pub fn columns(&self) -> impl Iterator<Item = (usize, &str, &Tally)> {
        self.names().iter().zip(&self.counts.columns).enumerate().map(|(at, (name, tally))| (at, name.as_str(), tally))
    }

    /// The sample's values in a column, blanks aside.
    pub fn values(&self, column: usize) -> impl Iterator<Item = &str> {
        self.sample.iter().map(move |row| row.cell(column).text).filter(|text| !text.is_empty())
    }

    /// Whether most of the sample's values in a column pass `test`.
    pub fn mostly(&self, column: usize, test: impl Fn(&str) -> bool) -> bool {
        self.values(column).filter(|text| test(text)).count() * 2 > self.values(column).count()
    }

    pub fn format_name(&self) -> &'static str {
        match self.file_type {
            FileType::Json => "json",
            FileType::Xlsx => "xlsx",
            FileType::Csv | FileType::Auto => "csv",
        }
    }
}

fn encoding_named(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::new(ErrorKind::Usage, format!("{} is not an encoding", quoted(label)))
            .with_help("use a WHATWG label, such as utf-8, windows-1252, iso-8859-2 or shift_jis")
    })
}

#[inline]
fn trimmed_cells<'a>(record: &Record<'a>, width: usize, scratch: &'a Bump) -> &'a [Cell<'a>] {
    scratch.alloc_slice_fill_with(width, |column| {
        let cell = record.cell(column, scratch);
        Cell { text: cell.trimmed(), ..cell }
    })
}

/// The sample, and whether it is the whole file.
fn first_rows(source: &Source, workspace: &Workspace) -> Result<(Vec<Row>, bool)> {
    let (mut rows, mut bytes, width) = (Vec::new(), 0, source.columns().names().len());
    let is_complete = scan_until(source, workspace, |batch, at, scratch| {
        let record = &batch.record(at);
        let has_room = rows.len() < SAMPLE_ROWS_MAX && bytes < SAMPLE_BYTES_MAX;
        if has_room {
            let row = Row::new(record.line, trimmed_cells(record, width, scratch).iter().copied());
            bytes += row.bytes();
            rows.push(row);
        }
        has_room
    })?;
    Ok((rows, is_complete))
}

/// Shows `wants_more` each record in order, as its batch and its place there, until it says no.
/// Returns whether it saw them all.
pub fn scan_until(
    source: &Source,
    workspace: &Workspace,
    wants_more: impl for<'a> FnMut(&Batch<'a>, usize, &'a Bump) -> bool + Send,
) -> Result<bool> {
    let mut worker = [(wants_more, Bump::new(), false)];
    let outcome = source.scan_batches(workspace, &mut worker, |(wants_more, scratch, has_stopped), batch| {
        scratch.reset();
        *has_stopped = !(0..batch.ids.len()).all(|at| wants_more(batch, at, scratch));
        // Only an error ends a scan early.
        if *has_stopped { Err(Error::failed("enough rows were read")) } else { Ok(()) }
    });
    if worker[0].2 { Ok(false) } else { outcome.map(|_| true) }
}
