//! Verdicts to bytes, one file a format.

mod event;
mod heading;

pub use event::{Event, Row, RowName};
pub use heading::{FileInfo, Heading, IndexSelection, RunInfo};
