//! Rows laid out by column, the configured columns among them, and the rows that did not read.

use bumpalo::Bump;

use super::Transaction;
use crate::error::{Error, Result, quoted};
use crate::value::{Cell, is_scientific};

/// The cells of some rows, by column position. A column that nobody reads may be empty.
#[derive(Clone, Copy)]
pub struct Grid<'g, 'a> {
    pub columns: &'g [&'g [Cell<'a>]],
    pub rows: usize,
}

#[derive(Clone, Copy)]
pub struct RowCells<'g, 'a> {
    columns: &'g [&'g [Cell<'a>]],
    at: usize,
}

impl<'g, 'a> Grid<'g, 'a> {
    pub fn of_one_row(cells: &'g [Cell<'a>], scratch: &'g Bump) -> Grid<'g, 'a> {
        Grid { columns: scratch.alloc_slice_fill_iter(cells.iter().map(std::slice::from_ref)), rows: 1 }
    }

    #[inline(always)]
    pub fn row(self, at: usize) -> RowCells<'g, 'a> {
        RowCells { columns: self.columns, at }
    }
}

/// The first error of each row that has one.
#[derive(Debug, Default)]
pub struct Faults(Vec<(usize, Error)>);

impl Faults {
    #[cold]
    pub fn add(&mut self, row: usize, error: Error) {
        if !self.has(row) {
            self.0.push((row, error));
        }
    }

    #[inline(always)]
    pub fn has(&self, row: usize) -> bool {
        self.0.iter().any(|(own, _)| *own == row)
    }

    #[inline(always)]
    pub fn take(&mut self, row: usize) -> Option<Error> {
        self.0.iter().position(|(own, _)| *own == row).map(|at| self.0.swap_remove(at).1)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut (usize, Error)> {
        self.0.iter_mut()
    }
}

/// A configured column, found in a header.
#[derive(Clone, Debug)]
pub(super) struct Column {
    pub at: usize,
    pub name: String,
}

impl Column {
    #[inline(always)]
    pub fn cells<'g, 'a>(&self, grid: Grid<'g, 'a>) -> &'g [Cell<'a>] {
        grid.columns[self.at]
    }

    #[inline(always)]
    pub fn cell<'a>(&self, row: RowCells<'_, 'a>) -> Cell<'a> {
        row.columns[self.at][row.at]
    }

    #[cold]
    pub fn blame(&self, error: Error) -> Error {
        error.within(format_args!("column {}", quoted(&self.name)))
    }

    /// Has `set` give each row its cell as an id, which a spreadsheet must not have shortened.
    #[inline(never)]
    pub fn read_ids<'a>(
        &self,
        grid: Grid<'_, 'a>,
        rows: &mut [Transaction<'a>],
        faults: &mut Faults,
        set: impl Fn(&mut Transaction<'a>, &'a str),
    ) {
        for (at, (row, &cell)) in rows.iter_mut().zip(self.cells(grid)).enumerate() {
            match read_id(cell) {
                Ok(id) => set(row, id),
                Err(error) => faults.add(at, self.blame(error)),
            }
        }
    }
}

#[inline(always)]
fn read_id(cell: Cell<'_>) -> Result<&str> {
    let text = cell.trimmed();
    if is_scientific(text) { Err(scientific_id(text)) } else { Ok(text) }
}

/// The error for an id of which [`is_scientific`] is true.
#[cold]
pub fn scientific_id(text: &str) -> Error {
    Error::bad_row(format!("{} is an id that a spreadsheet turned into scientific notation", quoted(text)))
        .with_help("its digits are gone: export the file again, and do not save it from a spreadsheet")
}
