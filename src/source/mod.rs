//! Files to records.
//!
//! A [`Source`] is one or more files under one list of columns. Each is mapped as it is, or staged first. A scan
//! hands every record to a worker with its [`RowId`], which is enough to find its text, row number and line again.
//! Memory grows by one checkpoint for each chunk, and no more than a few megabytes of the files are resident.

mod batch;
mod fetch;
pub mod glob;
mod header;
mod input;
mod mapping;
mod open;
mod record;
mod resident;
mod row_id;
mod scan;
mod settings;
mod sieve;
mod split;
pub mod stage;
mod stretches;
mod unshaped;
mod whereabouts;

pub use batch::Batch;
pub use fetch::{Fetcher, Wish};
pub use header::Line;
pub use header::Wanted;
pub use open::{Source, SourceRequest};
pub use record::{Record, Role};
pub use resident::Resident;
pub use row_id::RowId;
pub use scan::Skipped;
pub use settings::{FileSettings, FileType, Files};
pub use stretches::Stretches;
pub use unshaped::Unshaped;
