//! Verdicts to bytes, one file a format.

pub(crate) mod escape;
mod event;
mod heading;

pub use event::{Event, Row, RowName};
pub use heading::{FileInfo, Heading, IndexSelection, RunInfo};

mod events;
mod order;
pub mod pipeline;
mod reconciliation;

pub use events::Events;
pub use reconciliation::Reconciliation;
