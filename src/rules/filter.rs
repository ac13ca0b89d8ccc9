//! `row_filters`: leaving rows out by what their cells hold.

use ahash::AHashSet;
use bumpalo::Bump;
use memchr::memmem::Finder;
use regex_automata::meta::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cleanup::{Cleanup, fold_case};
use super::pattern;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::value::{Cell, Columns};

/// Rows to leave out, or to keep.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RowFilters {
    /// The side of a table job that is filtered.
    pub apply_to: ApplyTo,
    pub mode: FilterMode,
    /// A row matches when all of these hold. With none, nothing is filtered.
    pub rules: Vec<FilterRule>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ApplyTo {
    #[default]
    Both,
    Source,
    Target,
}

/// Whether the rows that match are the ones left out or the only ones kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FilterMode {
    #[default]
    Exclude,
    Include,
}

/// One test of one cell.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FilterRule {
    pub column: String,
    pub op: FilterOp,
    /// For `equals`, `not_equals` and `contains`. Taken as written: `007` is not `7`.
    #[schemars(with = "Option<super::Scalar>")]
    pub value: Option<String>,
    /// For `in`.
    #[schemars(with = "Option<Vec<super::Scalar>>")]
    pub values: Option<Vec<String>>,
    /// For `regex`. It may match anywhere in the cell.
    pub pattern: Option<String>,
    /// Overrides the global setting for this test.
    pub trim_whitespace: Option<bool>,
    /// Overrides the global setting for this test.
    pub case_insensitive: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FilterOp {
    Equals,
    NotEquals,
    Contains,
    In,
    Regex,
    IsNull,
    NotNull,
}

impl RowFilters {
    /// Refuses what is wrong whatever the file holds.
    pub fn check(&self) -> Result<()> {
        let mut rules = self.rules.iter().enumerate();
        rules.try_for_each(|(at, rule)| rule.test(false).map(drop).map_err(|error| error.within(setting(at))))
    }
}

fn setting(at: usize) -> String {
    format!("row_filters.rules[{at}]")
}

impl FilterRule {
    fn test(&self, ignores_case: bool) -> Result<Test> {
        let scratch = Bump::new();
        let cased = |text: &str| (if ignores_case { fold_case(text, &scratch) } else { text }).to_owned();
        Ok(match (self.op, &self.value, &self.values, &self.pattern) {
            (FilterOp::Equals, Some(value), None, None) => Test::Equals(cased(value)),
            (FilterOp::NotEquals, Some(value), None, None) => Test::NotEquals(cased(value)),
            (FilterOp::Contains, Some(value), None, None) if value.is_empty() => {
                return Err(Error::config("`contains` needs a `value` that is not empty"));
            }
            (FilterOp::Contains, Some(value), None, None) => {
                Test::Contains(Box::new(Finder::new(&cased(value)).into_owned()))
            }
            (FilterOp::In, None, Some(values), None) if !values.is_empty() => {
                Test::In(values.iter().map(|value| cased(value)).collect())
            }
            (FilterOp::Regex, None, None, Some(text)) => Test::Regex(pattern::compile(text, ignores_case)?),
            (FilterOp::IsNull, None, None, None) => Test::IsNull,
            (FilterOp::NotNull, None, None, None) => Test::NotNull,
            (op, ..) => return Err(Error::config(op.usage())),
        })
    }
}

impl FilterOp {
    fn usage(self) -> &'static str {
        match self {
            FilterOp::Equals | FilterOp::NotEquals | FilterOp::Contains => {
                "this op needs `value`, and takes neither `values` nor `pattern`"
            }
            FilterOp::In => "`in` needs a list of `values`, and takes neither `value` nor `pattern`",
            FilterOp::Regex => "`regex` needs `pattern`, and takes neither `value` nor `values`",
            FilterOp::IsNull | FilterOp::NotNull => "this op takes none of `value`, `values` and `pattern`",
        }
    }
}

#[derive(Clone, Debug)]
enum Test {
    Equals(String),
    NotEquals(String),
    Contains(Box<Finder<'static>>),
    In(AHashSet<String>),
    Regex(Regex),
    IsNull,
    NotNull,
}

impl Test {
    fn holds(&self, cleaned: &str) -> bool {
        if cleaned.is_empty() {
            return matches!(self, Test::IsNull | Test::NotEquals(_));
        }
        match self {
            Test::Equals(value) => cleaned == value,
            Test::NotEquals(value) => cleaned != value,
            Test::Contains(finder) => finder.find(cleaned.as_bytes()).is_some(),
            Test::In(values) => values.contains(cleaned),
            Test::Regex(regex) => regex.is_match(cleaned),
            Test::IsNull => false,
            Test::NotNull => true,
        }
    }
}

/// Row filters bound to a file's columns.
#[derive(Clone, Debug, Default)]
pub(super) struct Filter {
    mode: FilterMode,
    /// The column of each test.
    pub columns: Vec<usize>,
    tests: Vec<(Cleanup, Test)>,
}

impl Filter {
    pub fn compile(
        settings: &RowFilters,
        columns: &Columns,
        cleanup: &Cleanup,
        warnings: &mut Vec<String>,
    ) -> Result<Filter> {
        let mut filter = Filter { mode: settings.mode, ..Filter::default() };
        for (at, rule) in settings.rules.iter().enumerate() {
            let column = columns.require(&rule.column, &setting(at)).map_err(|error| {
                Error::new(ErrorKind::RowFilter, error.message()).with_help(error.help().unwrap_or_default())
            })?;
            let cleanup = cleanup.overridden(rule.trim_whitespace, rule.case_insensitive);
            let test = rule.test(cleanup.ignores_case()).map_err(|error| error.within(setting(at)))?;
            let mut values = rule.value.iter().chain(rule.values.iter().flatten());
            if rule.op != FilterOp::Contains
                && let Some(null) = values.find(|value| cleanup.is_null(Cell::text(value)))
            {
                let advice = "is read as null, which equals no value; use `is_null` or `not_null`";
                warnings.push(format!("{}: a cell that holds {} {advice}", setting(at), quoted(null)));
            }
            filter.columns.push(column);
            filter.tests.push((cleanup, test));
        }
        Ok(filter)
    }

    #[inline]
    pub fn removes(&self, cells: &[Cell<'_>], scratch: &Bump) -> bool {
        !self.tests.is_empty() && self.matches(cells, scratch) == (self.mode == FilterMode::Exclude)
    }

    fn matches(&self, cells: &[Cell<'_>], scratch: &Bump) -> bool {
        let mut tests = self.columns.iter().zip(&self.tests);
        tests.all(|(&column, (cleanup, test))| test.holds(cleanup.clean(cells[column], scratch)))
    }
}
