//! The memory budget, and the things that outgrow it.

mod settings;

pub use settings::{Backend, Resources};
