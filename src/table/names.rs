//! One side's columns under the names that a config uses, which are the source's.

use std::collections::{HashMap, HashSet};

use super::SIDE_NAMES;
use super::plan::TablePlan;
use crate::error::{Error, ErrorKind, Result, choices, quoted};
use crate::index::Side;
use crate::rules::{JobKind, RuleContext, Rules};
use crate::source::{Source, Wanted};
use crate::value::{Columns, NameMatch, positional_number};

const MAPPING: &str = "column_mapping";

/// Finds a column by name in constant time, since a table may have thousands.
struct Finder {
    by_name: HashMap<String, usize>,
    by_number: HashMap<usize, usize>,
}

impl Finder {
    fn new(names: &[String]) -> Finder {
        let numbered = |(at, name): (usize, &String)| Some((positional_number(name)?, at));
        Finder {
            by_name: names.iter().cloned().zip(0..).collect(),
            by_number: names.iter().enumerate().filter_map(numbered).collect(),
        }
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name.trim()).or_else(|| self.by_number.get(&positional_number(name)?)).copied()
    }
}

/// A side's columns and the rules that are bound to them.
pub struct SideNames {
    pub rules: Rules,
    /// The file's own names. Columns past these are generated.
    pub in_file: Vec<String>,
    finder: Finder,
}

impl SideNames {
    pub fn new(plan: &TablePlan, side: Side, source: &Source) -> Result<SideNames> {
        let in_file = source.columns().names().to_vec();
        let in_header = |error: Error| {
            let error = error.in_file(source.paths().next().expect("a source has a file"));
            source.shape().1.into_iter().fold(error, Error::at_line)
        };
        let mut seen = HashSet::new();
        if let Some(repeated) = in_file.iter().find(|&name| !seen.insert(name)) {
            let error = Error::bad_row(format!("two columns are named {}", quoted(repeated)));
            return Err(in_header(error.with_help("give each column its own name")));
        }
        let renamed = if side == Side::Left { in_file.clone() } else { rename(plan, &in_file).map_err(in_header)? };
        let own = plan.side(side);
        let context = RuleContext { job: JobKind::Table, amounts: own.amounts, cleanup: plan.cleanup.clone() };
        let rules = Rules::compile(&own.rules, &Columns::new(renamed, NameMatch::Exact), context);
        let rules = rules.map_err(|error| in_header(error.within(SIDE_NAMES[side as usize])))?;
        Ok(SideNames { finder: Finder::new(rules.columns().names()), rules, in_file })
    }

    pub fn all(&self) -> &[String] {
        self.rules.columns().names()
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.finder.find(name)
    }
}

/// The target's names, with those that `column_mapping` lists replaced by the source's.
fn rename(plan: &TablePlan, in_file: &[String]) -> Result<Vec<String>> {
    let (finder, mut names) = (Finder::new(in_file), in_file.to_vec());
    let mapped: HashSet<usize> = plan.column_mapping.iter().filter_map(|(_, target)| finder.find(target)).collect();
    for (source, target) in &plan.column_mapping {
        let refuse = |cause: String| Error::new(ErrorKind::ColumnMapping, format!("{MAPPING}.{source}: {cause}"));
        let Some(column) = finder.find(target) else {
            let help = choices(target, "columns", in_file.iter().map(String::as_str));
            return Err(refuse(format!("the target has no column {}", quoted(target))).with_help(help));
        };
        if finder.find(source).is_some_and(|namesake| !mapped.contains(&namesake)) {
            let (source, target) = (quoted(source), quoted(target));
            let error = refuse(format!("the target has both {source} and {target}, which would share a name"));
            return Err(error.with_help(format!("map a source column to the target's {source} too, or rename it")));
        }
        names[column] = source.trim().to_owned();
    }
    Ok(names)
}

/// The columns by which a side's header is found, as its files name them.
pub fn wanted(plan: &TablePlan, side: Side) -> Wanted {
    let rules = &plan.side(side).rules;
    let generated: HashSet<String> = rules.generated_columns().into_iter().collect();
    let mapping = plan.column_mapping.iter().filter(|_| side == Side::Right);
    let counterparts: HashMap<&String, &String> = mapping.clone().map(|(source, target)| (source, target)).collect();

    let mut required: Vec<_> =
        mapping.map(|(source, target)| (format!("{MAPPING}.{source}"), target.clone())).collect();
    let is_plain = |name: &&String| !generated.contains(*name) && !counterparts.contains_key(name);
    required.extend(plan.keys.iter().filter(is_plain).map(|key| ("keys".to_owned(), key.clone())));

    let mut seen: HashSet<String> = required.iter().map(|(_, name)| name.clone()).collect();
    let mut expected = rules.named_columns();
    expected.extend(plan.named_columns().map(|(_, name)| name).filter(is_plain).cloned());
    expected.retain(|name| !counterparts.contains_key(name) && seen.insert(name.clone()));
    Wanted { required, expected, matching: NameMatch::Exact }
}

/// Gives the kind of its own to an error about a mapped column that [`wanted`] required.
pub fn classify(error: Error) -> Error {
    let is_mapping = error.kind() == ErrorKind::InputMismatch && error.message().starts_with(MAPPING);
    if is_mapping { error.with_kind(ErrorKind::ColumnMapping) } else { error }
}
