//! For the fuzz targets only: each reader's general path and its short cuts, apart.

use super::{Amount, AmountError, AmountFormat, BATCH_ROWS, Cell, Cells, Date, DateError, DateFormat, Multiplier};

pub fn amount_in_general(format: &AmountFormat, cell: Cell<'_>) -> Result<Amount, AmountError> {
    format.read_spelled(cell)
}

/// By the first layout.
pub fn date_in_general(format: &DateFormat, text: &str) -> Result<Date, DateError> {
    format.first.read_by_items(text.trim().as_bytes(), format.zone())
}

/// What the short cut for a column makes of each cell.
pub fn date_column(format: &DateFormat, cells: &[Cell<'_>]) -> Vec<Option<Date>> {
    let mut dates = vec![Date::default(); cells.len()];
    let declined = format.read_column(Cells::copied(cells, &bumpalo::Bump::new()), &mut dates);
    dates.into_iter().enumerate().map(|(at, date)| (!declined.contains(&at)).then_some(date)).collect()
}

/// What the short cut for a column makes of each cell.
pub fn amount_column(
    format: &AmountFormat,
    cells: &[Cell],
    multipliers: &[Multiplier; BATCH_ROWS],
) -> [i64; BATCH_ROWS] {
    format.read_column(Cells::copied(cells, &bumpalo::Bump::new()), multipliers)
}
