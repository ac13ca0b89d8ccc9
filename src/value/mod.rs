//! Exact money, decimals, dates and layouts.
//!
//! Each reader has a general path, which defines what is right, and a short cut for the commonest spellings, which
//! either gives the same answer or declines. Failures are small enums; `explain` turns one into a message.

mod amount;
mod amount_digits;
mod amount_format;
mod amount_spelling;
mod calendar;
mod cell;
mod cells;
mod columns;
mod currency;
mod date;
mod date_digits;
mod date_format;
mod date_layout;
mod date_pattern;
mod date_scan;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod number;
#[cfg(test)]
mod tests;
mod zone;

pub use amount::{Amount, AmountError, Rounded, Sign};
pub use amount_digits::Multiplier;
pub use amount_format::AmountFormat;
pub use cell::{BATCH_ROWS, Cell, CellKind};
pub use cells::Cells;
pub use columns::{Columns, NameMatch, positional_number};
pub use currency::Currency;
pub use date::{Date, DateError};
pub use date_format::{DateFormat, common_layouts};
pub use date_pattern::DatePattern;
pub use number::{PlainNumber, is_scientific, may_be_scientific};
pub use rust_decimal::Decimal;
pub use zone::Zone;
