//! Passes that turn rows into verdicts, and the proof that they add up.
//!
//! A run is a chain of stages. Each reads the rows that are still free (at first, every record), decides what it
//! can, and leaves the ids of the rest to the next. Verdicts hold ids, never text.

pub(crate) mod book;
mod desk;
mod figures;
mod intake;
mod item;
pub mod kind;
mod outcomes;
mod passes;
pub mod plan;
pub(crate) mod reader;
mod run;
pub mod summary;
mod tally;
mod tolerance;
pub(crate) mod verdict;

pub use book::Books;
