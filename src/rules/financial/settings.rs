//! The `financials` section as it is written, and the checks that it must pass.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};

use super::{Field, Financials, Rule};
use crate::error::{Error, choices, quoted};
use crate::value::{Amount, Decimal, PlainNumber};

/// Amounts of a row beside its main one, such as fees, and what they should be.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FinancialSettings {
    /// The column of the field `gross`. With `net_col`, each row's settlement is checked.
    pub gross_col: Option<String>,
    /// The column of the field `net`.
    pub net_col: Option<String>,
    /// Field names, each with its column.
    pub fields: BTreeMap<String, String>,
    /// Field names, each with the rule for its value.
    pub expectations: BTreeMap<String, Expectation>,
}

/// What a field should hold. Exactly one of `field`, `fixed`, `percentage`, `fixed_plus_percentage` and `components`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Expectation {
    /// The same as this other field.
    pub field: Option<String>,
    /// So many minor units.
    pub fixed: Option<i64>,
    /// A share of another field.
    pub percentage: Option<Percentage>,
    /// A fixed part and a share together.
    pub fixed_plus_percentage: Option<FixedPlusPercentage>,
    /// The sum of these other fields.
    pub components: Option<Vec<String>>,
    /// The widest gap that still counts as a match.
    pub tolerance_minor: u64,
    /// How the field leads from gross to net.
    pub operation: Operation,
}

/// `rate` percent of the field `base`, with its sign. Halves round away from zero.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Percentage {
    pub base: String,
    pub rate: Rate,
}

/// `fixed` minor units plus a percentage.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FixedPlusPercentage {
    #[serde(default)]
    pub fixed: i64,
    pub percentage: Percentage,
}

/// Whether a field is added to gross or taken from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    Add,
    #[default]
    Subtract,
}

/// A percentage of 0 or more, read from its text so that `2.9` is exactly that.
#[derive(Clone, Copy, Debug)]
pub struct Rate(Decimal);

impl<'de> Deserialize<'de> for Rate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Rate, D::Error> {
        struct Text;
        impl de::Visitor<'_> for Text {
            type Value = Rate;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a percentage of 0 or more with up to 28 digits, such as 2.9")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Rate, E> {
                let rate = PlainNumber::parse(text).and_then(|number| number.to_decimal());
                let rate = rate.filter(|rate| *rate >= Decimal::ZERO);
                rate.map(Rate).ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
            }
        }
        deserializer.deserialize_str(Text)
    }
}

impl JsonSchema for Rate {
    fn schema_name() -> Cow<'static, str> {
        "Rate".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"description": "In percent.", "type": "number", "minimum": 0})
    }
}

/// A wrong setting: its key path below `financials`, such as `expectations.fee`, and the cause.
pub type Problem = (String, Error);

impl FinancialSettings {
    /// Compiles the section, or lists all that is wrong with it.
    pub fn compile(&self) -> Result<Financials, Vec<Problem>> {
        let mut problems = Vec::new();
        let columns = self.field_columns(&mut problems);
        let names: Vec<&str> = columns.keys().copied().collect();
        let field =
            |(name, column): (&&str, &&str)| Field { name: name.to_string(), column: column.to_string(), rule: None };
        let mut fields: Vec<Field> = columns.iter().map(field).collect();

        let mut same_as = vec![None; names.len()];
        for (name, expectation) in &self.expectations {
            match position(name, &names).and_then(|at| Ok((at, expectation.compile(at, &names)?))) {
                Ok((at, rule)) => {
                    same_as[at] = expectation.field.as_ref().and(rule.summands.first().copied());
                    fields[at].rule = Some(rule);
                }
                Err(error) => problems.push((format!("expectations.{name}"), error)),
            }
        }
        for at in cycles(&same_as) {
            let error = Error::config(format!("the rule for {} leads back to itself in a cycle", quoted(names[at])));
            problems.push((format!("expectations.{}.field", names[at]), error));
        }
        let both = position("gross", &names).ok().zip(position("net", &names).ok());
        let gross_and_net = both.filter(|_| self.gross_col.is_some());
        if problems.is_empty() { Ok(Financials { fields, gross_and_net }) } else { Err(problems) }
    }

    fn field_columns(&self, problems: &mut Vec<Problem>) -> BTreeMap<&str, &str> {
        let mut refuse = |key: String, message: &str| problems.push((key, Error::config(message)));
        let mut columns: BTreeMap<&str, &str> = self.fields.iter().map(|(name, column)| (&**name, &**column)).collect();
        for (name, _) in columns.iter().filter(|(name, column)| name.trim().is_empty() || column.trim().is_empty()) {
            refuse(format!("fields.{name}"), "neither a field's name nor its column may be blank");
        }
        for (name, column, other) in
            [("gross", &self.gross_col, &self.net_col), ("net", &self.net_col, &self.gross_col)]
        {
            match column.as_deref() {
                None if other.is_some() => refuse(format!("{name}_col"), "gross_col and net_col go together"),
                None => {}
                Some(column) if column.trim().is_empty() => {
                    refuse(format!("{name}_col"), "the column may not be blank")
                }
                Some(column) => {
                    let mapped = columns.insert(name, column);
                    if mapped.is_some_and(|mapped| mapped != column) {
                        refuse(format!("fields.{name}"), "gross_col or net_col gives this field another column");
                    }
                }
            }
        }
        columns
    }
}

impl Expectation {
    /// Every form is some fields, a fixed part and a percentage, added up.
    fn compile(&self, own: usize, names: &[&str]) -> Result<Rule, Error> {
        let Expectation { field, fixed, percentage, fixed_plus_percentage: both, components, .. } = self;
        let forms = [field.is_some(), fixed.is_some(), percentage.is_some(), both.is_some(), components.is_some()];
        if forms.iter().filter(|is_set| **is_set).count() != 1 {
            let message = "a rule needs exactly one of field, fixed, percentage, fixed_plus_percentage and components";
            return Err(Error::config(message));
        }
        let summands = field.iter().chain(components.iter().flatten()).map(|name| position(name, names));
        let summands = summands.collect::<Result<Vec<_>, _>>()?;
        if components.is_some() && (summands.is_empty() || summands.contains(&own)) {
            return Err(Error::config("components must list other fields, and never the field itself"));
        }
        let share = match percentage.as_ref().or(both.as_ref().map(|both| &both.percentage)) {
            Some(Percentage { base, rate }) => Some((position(base, names)?, Amount::from(rate.0))),
            None => None,
        };
        let fixed_minor = fixed.or(both.as_ref().map(|both| both.fixed)).unwrap_or(0);
        Ok(Rule { summands, fixed_minor, share, tolerance_minor: self.tolerance_minor, operation: self.operation })
    }
}

/// `names` is sorted.
fn position(name: &str, names: &[&str]) -> Result<usize, Error> {
    names.binary_search(&name).map_err(|_| {
        let help = choices(name, "fields", names.iter().copied());
        Error::config(format!("there is no financial field {}", quoted(name))).with_help(help)
    })
}

/// One member of each cycle. Every field is walked through once.
fn cycles(next: &[Option<usize>]) -> Vec<usize> {
    let mut reached_from = vec![None; next.len()];
    let walk = |start: usize| {
        let mut at = start;
        while reached_from[at].is_none() {
            reached_from[at] = Some(start);
            at = next[at]?;
        }
        (reached_from[at] == Some(start)).then_some(at)
    };
    (0..next.len()).filter_map(walk).collect()
}
