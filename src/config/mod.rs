//! The two YAML dialects, checked and compiled to plans.
//!
//! Text becomes a [`Document`], a tree that keeps each scalar as written. The tree is read into the serde types that
//! mirror the file, which also give the JSON Schemas. Those compile to a [`Config`] of pairs or to a [`TablePlan`].
//! Nothing here opens an input, and every fault that is found on the way is reported together, each with its key path.
//!
//! To add a key: give its struct a documented field, use it in that struct's `compile`, and list it in the manual.

mod document;
mod index;
mod limits;
mod node;
mod pair;
mod pairs;
mod parser;
mod pass;
mod problems;
mod read;
mod rules;
mod scalars;
mod shape;
mod side;
mod source;
mod table;
mod yaml;

use std::path::Path;

use serde::de::DeserializeOwned;

pub use document::{Dialect, Document, Findings};
pub use pairs::Config;
pub use problems::Problem;

use crate::Result;
use crate::table::plan::TablePlan;
use problems::Problems;

/// Reads and checks a table job, and opens no input. One error lists every problem.
pub fn load_table(path: &Path) -> Result<TablePlan> {
    Document::load(path)?.to_table()
}

/// The same for text.
pub fn parse_table(text: &str) -> Result<TablePlan> {
    Document::parse(text, Path::new(""))?.to_table()
}

/// The JSON Schema of a dialect.
pub fn schema(dialect: Dialect) -> schemars::Schema {
    match dialect {
        Dialect::Pairs => schemars::schema_for!(pairs::PairsFile),
        Dialect::Table => schemars::schema_for!(table::TableFile),
    }
}

/// Reads a piece of YAML, such as one rule, by the same conventions as a config.
pub fn from_yaml<T: DeserializeOwned>(text: &str) -> Result<T> {
    let mut problems = Problems::default();
    let value = problems.read(yaml::parse(text)?);
    problems.finish(value)
}
