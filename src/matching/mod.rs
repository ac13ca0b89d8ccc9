//! Passes that turn rows into verdicts, and the proof that they add up.

pub mod kind;
pub mod plan;
pub mod summary;
