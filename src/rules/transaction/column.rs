//! Rows laid out by column, the configured columns among them, and the rows that did not read.

use bumpalo::Bump;

use crate::error::{Error, quoted};
use crate::value::{Cell, Cells, is_scientific, may_be_scientific};

/// The cells of some rows, by column position. A column that nobody reads may be empty.
#[derive(Clone, Copy)]
pub struct Grid<'g, 'a> {
    pub columns: &'g [Cells<'a>],
    pub rows: usize,
}

#[derive(Clone, Copy)]
pub struct RowCells<'g, 'a> {
    columns: &'g [Cells<'a>],
    at: usize,
}

impl<'g, 'a> Grid<'g, 'a> {
    pub fn of_one_row(cells: &[Cell], scratch: &'a Bump) -> Grid<'a, 'a> {
        Grid {
            columns: scratch.alloc_slice_fill_iter(cells.iter().map(|&cell| Cells::copied(&[cell], scratch))),
            rows: 1,
        }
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
    pub fn cells<'a>(&self, grid: Grid<'_, 'a>) -> Cells<'a> {
        grid.columns[self.at]
    }

    #[inline(always)]
    pub fn cell<'a>(&self, row: RowCells<'_, 'a>) -> Cell<'a> {
        row.columns[self.at].get(row.at)
    }

    #[cold]
    pub fn blame(&self, error: Error) -> Error {
        error.within(format_args!("column {}", quoted(&self.name)))
    }

    /// Its cells as ids, which a spreadsheet must not have shortened.
    #[inline(never)]
    pub fn read_ids<'a>(&self, grid: Grid<'_, 'a>, faults: &mut Faults, scratch: &'a Bump) -> Cells<'a> {
        let cells = self.cells(grid);
        if cells.are_trimmed_and(|word| !may_be_scientific(word)) {
            return cells;
        }
        let ids = cells.trimmed(scratch);
        let shortened = (0..ids.len()).filter(|&at| is_scientific(ids.text(at)));
        shortened.for_each(|at| faults.add(at, self.blame(scientific_id(ids.text(at)))));
        ids
    }
}

/// The error for an id of which [`is_scientific`] is true.
#[cold]
pub fn scientific_id(text: &str) -> Error {
    Error::bad_row(format!("{} is an id that a spreadsheet turned into scientific notation", quoted(text)))
        .with_help("its digits are gone: export the file again, and do not save it from a spreadsheet")
}
