//! Record to row: standardize, cleanse, derive, filter; how two cells compare.
//!
//! [`RuleSettings`] is what a config says. [`Rules::compile`] binds it to a file's columns, and each worker runs a
//! clone of the result over its rows. Transaction sources and table jobs use the same engine; [`RuleContext`] holds
//! the little that differs. A table job then compares cells with one [`Comparison`] for each column.
//!
//! A rule sees one row at a time, so memory does not grow with the file. Changed text goes to the caller's arena.

mod chain;
mod cleanse;
mod cleanup;
mod compare;
mod engine;
mod filter;
pub mod financial;
pub mod fold;
mod normalize;
mod number;
mod pattern;
pub mod phonetic;
mod quality;
mod scalar;
mod settings;
pub mod standardize;
pub mod transaction;

pub use chain::{Chain, ChainSettings, StandardizeSettings, StepTrace, Trace};
pub use cleanse::{Action, CleanseRule, CleanseSettings, Condition};
pub use cleanup::Cleanup;
pub use compare::{Comparison, RegexExtract, StringRule};
pub use engine::{Fate, JobKind, RuleContext, Rules};
pub use filter::{ApplyTo, FilterMode, FilterOp, FilterRule, RowFilters};
pub use normalize::{FailedStep, Normalization, Op, PipelineInfo, PipelineStep};
pub use pattern::Extractor;
pub use quality::{CleanseCounts, DataQuality, Example, RuleQuality, StepQuality};
pub use scalar::{ByColumn, Scalar};
pub use settings::RuleSettings;
