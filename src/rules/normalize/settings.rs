//! The `normalization` section of a config.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::rules::scalar::{ByColumn, Scalar};

/// For each column to make or replace, the steps that compute it.
pub type Normalization = ByColumn<Vec<PipelineStep>>;

/// The first step takes its input as its first argument; each later one takes the result before it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PipelineStep {
    pub op: Op,
    /// Text that names a column is that column. Anything else is taken as written.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<Scalar>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Op {
    Concat,
    Coalesce,
    Map,
    Substr,
    Upper,
    Lower,
    Trim,
    Add,
    Sub,
    Mul,
    Div,
    Round,
    DateFormat,
}

impl Op {
    /// Whether the result is a number.
    pub(super) fn is_arithmetic(self) -> bool {
        matches!(self, Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Round)
    }

    /// Whether any argument, the first included, may be literal text.
    pub(super) fn takes_literals(self) -> bool {
        matches!(self, Op::Concat | Op::Coalesce)
    }

    /// What must follow the input, for a message.
    pub(super) fn usage(self) -> &'static str {
        match self {
            Op::Concat | Op::Coalesce => "any number of columns and literals",
            Op::Map => "pairs of a code and its replacement",
            Op::Substr => "a start and, if wanted, a length",
            Op::Upper | Op::Lower | Op::Trim => "no argument",
            Op::Add | Op::Sub | Op::Mul | Op::Div => "one column or number",
            Op::Round => "at most a number of places",
            Op::DateFormat => "the pattern to read and the pattern to write",
        }
    }
}
