//! The `cleanse` section of a config.

use schemars::JsonSchema;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer, Serialize};

use crate::error::{Error, Result, quoted};
use crate::rules::number;
use crate::rules::scalar::{Scalar, present};
use crate::value::CellKind;

const RULES_MAX: usize = 100;
const LOG_LIMIT_MAX: usize = 100;

/// Rules that mend, drop or refuse bad cells.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CleanseSettings {
    /// Run from top to bottom; each sees what the earlier ones changed.
    #[schemars(length(min = 1, max = RULES_MAX))]
    pub rules: Vec<CleanseRule>,
    /// Whether a cell of nothing but white space is `empty`.
    #[serde(default = "default_whitespace_empty")]
    pub whitespace_empty: bool,
    /// How many matches the report lists as examples.
    #[serde(default = "default_log_limit")]
    #[schemars(range(max = LOG_LIMIT_MAX))]
    pub log_limit: usize,
}

fn default_whitespace_empty() -> bool {
    true
}

fn default_log_limit() -> usize {
    50
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CleanseRule {
    /// The columns to test, one by one. None means every column of the file.
    #[serde(default)]
    pub fields: Vec<String>,
    pub condition: Condition,
    #[serde(deserialize_with = "action_or_null")]
    #[schemars(with = "Option<Action>")]
    pub action: Action,
    /// What `replace` puts in the cell.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub value: Option<Scalar>,
}

/// What a cleansing rule looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    Empty,
    Text,
    InvalidNumber,
    Positive,
    Negative,
    Zero,
    NonFinite,
    ExcelError,
}

/// What a cleansing rule does to a cell that matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Replace,
    Null,
    Positive,
    Negative,
    SkipRow,
    Error,
}

impl Condition {
    /// As a config spells it.
    pub fn name(self) -> &'static str {
        match self {
            Condition::Empty => "empty",
            Condition::Text => "text",
            Condition::InvalidNumber => "invalid_number",
            Condition::Positive => "positive",
            Condition::Negative => "negative",
            Condition::Zero => "zero",
            Condition::NonFinite => "non_finite",
            Condition::ExcelError => "excel_error",
        }
    }
}

impl Action {
    /// As a config spells it.
    pub fn name(self) -> &'static str {
        match self {
            Action::Replace => "replace",
            Action::Null => "null",
            Action::Positive => "positive",
            Action::Negative => "negative",
            Action::SkipRow => "skip_row",
            Action::Error => "error",
        }
    }
}

/// To YAML, `action: null` is no word but a null. So is `action:` with nothing after it, which is a slip.
fn action_or_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Action, D::Error> {
    let action = Scalar::deserialize(deserializer)?;
    if action.kind == CellKind::Null && !action.text.is_empty() {
        return Ok(Action::Null);
    }
    Action::deserialize(action.text.into_deserializer())
}

impl CleanseSettings {
    /// Refuses what is wrong whatever the file holds.
    pub fn check(&self) -> Result<()> {
        let (rules, log_limit) = (self.rules.len(), self.log_limit);
        if !(1..=RULES_MAX).contains(&rules) {
            return Err(Error::config(format!("cleanse.rules: there must be 1 to {RULES_MAX} rules, not {rules}")));
        }
        if log_limit > LOG_LIMIT_MAX {
            return Err(Error::config(format!("cleanse.log_limit: {log_limit} is more than {LOG_LIMIT_MAX}")));
        }
        let mut rules = self.rules.iter().enumerate();
        rules.try_for_each(|(at, rule)| rule.check().map_err(|error| error.within(format!("cleanse.rules[{at}]"))))
    }
}

impl CleanseRule {
    fn check(&self) -> Result<()> {
        match (self.action, &self.value) {
            (Action::Replace, None) => Err(Error::config("`replace` needs a `value`")),
            (Action::Replace, Some(value))
                if value.kind == CellKind::Number && number::typed(&value.text).is_none() =>
            {
                let message = format!("the value {} is not a plain decimal number", quoted(&value.text));
                Err(Error::config(message).with_help("put it in quotes to use it as text"))
            }
            (Action::Replace, Some(_)) | (_, None) => Ok(()),
            (action, Some(_)) => {
                Err(Error::config(format!("`{}` takes no `value`; only `replace` does", action.name())))
            }
        }
    }
}
