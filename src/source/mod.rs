//! Files to records.

mod settings;

pub use settings::{FileSettings, FileType};
