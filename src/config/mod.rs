//! The two YAML dialects, checked and compiled to plans.

mod node;
mod problems;
mod read;
mod yaml;

use serde::de::DeserializeOwned;

use crate::Result;
use problems::Problems;

/// Reads a piece of YAML, such as one rule, by the same conventions as a config.
pub fn from_yaml<T: DeserializeOwned>(text: &str) -> Result<T> {
    let mut problems = Problems::default();
    let value = problems.read(yaml::parse(text)?);
    problems.finish(value)
}
