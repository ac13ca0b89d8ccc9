//! Verdicts to bytes, one file a format.
//!
//! [`Reconciliation::write`] picks the writer. The JSON formats share `json_event` and `json_row`. CSV and the table
//! share `flat`. The page and the workbook both show a `view`, which table jobs fill in too.

mod aligned;
mod csv;
pub(crate) mod escape;
mod event;
mod events;
mod flat;
mod format;
mod heading;
pub(crate) mod html;
mod in_turn;
mod json;
mod json_event;
mod json_row;
mod json_text;
mod listing;
mod ndjson;
mod order;
mod overview;
pub mod pipeline;
mod reconciliation;
pub(crate) mod rejects;
mod rows;
mod story;
mod table;
mod teller;
pub(crate) mod view;
mod wishes;
pub(crate) mod workbook;
mod xlsx;

pub use event::{Event, Raw, Row, RowName};
pub use events::Events;
pub use format::Format;
pub use heading::{FileInfo, Heading, IndexSelection, RunInfo};
pub use json_text::RESULT_SCHEMA;
pub use reconciliation::Reconciliation;
pub use view::grouped;
