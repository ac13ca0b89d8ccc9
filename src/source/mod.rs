//! Files to records.

pub mod glob;
mod settings;

pub use settings::{FileSettings, FileType};
