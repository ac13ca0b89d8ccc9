//! Files to records.

pub mod glob;
mod settings;
pub mod stage;

pub use settings::{FileSettings, FileType};
