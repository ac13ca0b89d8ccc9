//! Table jobs: rows paired by key, and every column compared under rules.
//!
//! [`Tables::open`] lays the two sides' columns over each other. [`Tables::compare`] packs each row into a key and a
//! body, takes both sides through the index, and spools whatever the report lists, cells included, so that no file is
//! read again for it. The [`TableReport`] sorts those samples by key as it writes them.
//!
//! Memory follows the target while that fits the budget. Nothing else grows with the input or the result.

mod csv;
mod decide;
mod heading;
mod html;
mod job;
mod json;
mod judge;
mod layout;
mod names;
mod order;
mod overview;
mod packed;
pub mod plan;
mod read;
mod repeats;
mod report;
mod sample;
mod xlsx;

pub use heading::{
    ColumnStats, Details, ErrorCode, ErrorDetails, FiltersApplied, SkippedRows, Summary, TableHeading,
    UncomparedColumns,
};
pub use job::Tables;
pub use report::TableReport;
pub use sample::{Difference, Reason, Sample, SampleKind, SampleNames};

/// The sides as configs and reports name them, by `index::Side as usize`.
const SIDE_NAMES: [&str; 2] = ["source", "target"];
