//! For the fuzz targets only: each reader's general path and its short cuts, apart.

use super::{Amount, AmountError, AmountFormat, Cell, Date, DateError, DateFormat};

pub fn amount_in_general(format: &AmountFormat, cell: Cell<'_>) -> Result<Amount, AmountError> {
    format.read_spelled(cell)
}

/// By the first layout.
pub fn date_in_general(format: &DateFormat, text: &str) -> Result<Date, DateError> {
    format.first.read_by_items(text.trim().as_bytes(), format.zone())
}

/// What the short cut for a column makes of each cell.
pub fn date_column(format: &DateFormat, cells: &[Cell<'_>]) -> Vec<Option<Date>> {
    let mut dates = vec![None; cells.len()];
    let declined = format.read_column(cells, |at, date| dates[at] = Some(date));
    assert!(declined.into_iter().eq((0..cells.len()).filter(|&at| dates[at].is_none())), "a cell is left out");
    dates
}
