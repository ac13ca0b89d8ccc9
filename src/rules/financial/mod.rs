//! Checks within one row: is each fee what was agreed, and does gross less the fees give net?
//!
//! Checks never affect matching. Their results live in the caller's arena.

mod settings;
#[cfg(test)]
mod tests;

use bumpalo::Bump;

pub use settings::{Expectation, FinancialSettings, FixedPlusPercentage, Operation, Percentage, Problem, Rate};

use crate::error::{Error, Result, quoted};
use crate::value::Amount;

/// A source's financial fields and their rules, from [`FinancialSettings::compile`].
#[derive(Clone, Debug)]
pub struct Financials {
    /// In name order; rules refer to fields by position.
    fields: Vec<Field>,
    gross_and_net: Option<(usize, usize)>,
}

#[derive(Clone, Debug)]
struct Field {
    name: String,
    column: String,
    rule: Option<Rule>,
}

/// The expected value is the sum of the first three.
#[derive(Clone, Debug)]
struct Rule {
    summands: Vec<usize>,
    fixed_minor: i64,
    /// A base field and a rate in percent.
    share: Option<(usize, Amount)>,
    tolerance_minor: u64,
    operation: Operation,
}

/// One financial field of one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldValue<'a> {
    pub field: &'a str,
    pub minor: i64,
}

/// How a check came out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CheckStatus {
    Match,
    Diff,
    /// The field has no rule.
    #[default]
    Unchecked,
}

impl CheckStatus {
    /// As reports print it.
    pub fn name(self) -> &'static str {
        match self {
            CheckStatus::Match => "match",
            CheckStatus::Diff => "diff",
            CheckStatus::Unchecked => "unchecked",
        }
    }
}

/// A field held against its rule, or net against gross and the fields between them. Amounts are in minor units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Check<'a> {
    pub field: &'a str,
    pub actual: i64,
    pub expected: i64,
    /// Actual minus expected.
    pub diff_minor: i64,
    pub tolerance_minor: u64,
    pub status: CheckStatus,
    /// Tells the settlement from a field that is named `settlement`.
    pub is_settlement: bool,
}

impl<'a> Check<'a> {
    /// `expected` is `None` if working it out overflowed.
    fn compare(field: &'a str, actual: i64, expected: Option<i128>, tolerance_minor: u64) -> Result<Check<'a>> {
        let expected = expected.and_then(|expected| i64::try_from(expected).ok());
        let Some((expected, diff_minor)) = expected.and_then(|value| Some((value, actual.checked_sub(value)?))) else {
            let message = format!("the financial check of {} overflows 64 bits of minor units", quoted(field));
            return Err(Error::bad_row(message).with_help("correct the row, or the rule"));
        };
        let status = if diff_minor.unsigned_abs() <= tolerance_minor { CheckStatus::Match } else { CheckStatus::Diff };
        Ok(Check { field, actual, expected, diff_minor, tolerance_minor, status, is_settlement: false })
    }
}

impl Financials {
    /// Each field's column, in the order of the fields' names.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| field.column.as_str())
    }

    /// Checks one row. `read_minor` gives the amount in the column at a position of [`Financials::columns`].
    pub(super) fn check<'a>(
        &self,
        read_minor: impl Fn(usize) -> Result<i64>,
        scratch: &'a Bump,
    ) -> Result<(&'a [FieldValue<'a>], &'a [Check<'a>])> {
        let values = scratch.alloc_slice_fill_copy(self.fields.len(), FieldValue { field: "", minor: 0 });
        for (at, field) in self.fields.iter().enumerate() {
            values[at] = FieldValue { field: scratch.alloc_str(&field.name), minor: read_minor(at)? };
        }
        let checks = scratch.alloc_slice_fill_default(values.len() + usize::from(self.gross_and_net.is_some()));
        for (at, &FieldValue { field, minor }) in values.iter().enumerate() {
            checks[at] = match &self.fields[at].rule {
                Some(rule) => Check::compare(field, minor, rule.expected(values), rule.tolerance_minor)?,
                None => Check { field, actual: minor, ..Check::default() },
            };
        }
        if let Some((gross, net)) = self.gross_and_net {
            checks[values.len()] = self.settlement(values, gross, net)?;
        }
        Ok((values, checks))
    }

    /// Takes what was charged, not what should have been: a wrong fee is one finding, not two.
    fn settlement(&self, values: &[FieldValue<'_>], gross: usize, net: usize) -> Result<Check<'static>> {
        let (mut expected, mut tolerance_minor) = (i128::from(values[gross].minor), 0);
        for (at, field) in self.fields.iter().enumerate().filter(|(at, _)| ![gross, net].contains(at)) {
            if let Some(rule) = &field.rule {
                expected += i128::from(values[at].minor) * if rule.operation == Operation::Add { 1 } else { -1 };
                tolerance_minor = tolerance_minor.max(rule.tolerance_minor);
            }
        }
        let check = Check::compare("settlement", values[net].minor, Some(expected), tolerance_minor)?;
        Ok(Check { is_settlement: true, ..check })
    }
}

impl Rule {
    fn expected(&self, values: &[FieldValue<'_>]) -> Option<i128> {
        let share = self.share.map_or(Some(0), |(base, rate)| rate.percent_of(values[base].minor).ok())?;
        let summands = self.summands.iter().map(|&at| values[at].minor);
        Some(summands.chain([self.fixed_minor, share]).map(i128::from).sum())
    }
}
