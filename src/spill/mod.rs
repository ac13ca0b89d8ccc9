//! The memory budget, and the things that outgrow it.

pub mod folder;
pub mod machine;
mod settings;

pub use settings::{Backend, Resources};
