//! Exact money, decimals, dates and layouts.

mod cell;
mod columns;

pub use cell::{Cell, CellKind};
pub use columns::{Columns, NameMatch};
