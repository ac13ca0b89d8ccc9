//! The rule engine, driven from YAML as a job drives it.

mod allocation;
mod chains;
mod cleansing;
mod comparing;
mod filters;
mod pipelines;

use bumpalo::Bump;
use proptest::test_runner::{Config, RngSeed};
use serde::Deserialize;
use tieout::Result;
use tieout::config::from_yaml;
use tieout::rules::{
    CleanseSettings, Cleanup, Fate, JobKind, Normalization, RowFilters, RuleContext, RuleSettings, Rules,
    StandardizeSettings,
};
use tieout::value::{AmountFormat, Cell, Columns, NameMatch};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sections {
    standardize: StandardizeSettings,
    cleanse: Option<CleanseSettings>,
    normalization: Normalization,
    row_filters: Option<RowFilters>,
}

fn settings(yaml: &str) -> Result<RuleSettings> {
    let Sections { standardize, cleanse, normalization, row_filters } = from_yaml(yaml)?;
    Ok(RuleSettings { standardize, cleanse, normalization, row_filters })
}

fn table() -> RuleContext {
    RuleContext { job: JobKind::Table, amounts: AmountFormat::default(), cleanup: Cleanup::default() }
}

fn pair() -> RuleContext {
    RuleContext { job: JobKind::Pair, ..table() }
}

/// A transaction source that writes `1.234,50`.
fn german() -> RuleContext {
    RuleContext { amounts: AmountFormat::new(Some(","), Some(".")).unwrap(), ..pair() }
}

/// `header` and rows have their cells between bars.
fn compile(yaml: &str, header: &str, context: RuleContext) -> Result<Rules> {
    let matching = if context.job == JobKind::Table { NameMatch::Exact } else { NameMatch::AnyCase };
    Rules::compile(&settings(yaml)?, &Columns::new(header.split('|').map(str::to_owned).collect(), matching), context)
}

fn cells<'a>(rules: &Rules, row: &'a str) -> Vec<Cell<'a>> {
    let mut cells: Vec<Cell> = row.split('|').map(Cell::text).collect();
    cells.resize(rules.columns().names().len(), Cell::NULL);
    cells
}

/// The row after the rules, or what removed it.
fn apply(rules: &mut Rules, row: &str, number: u64) -> String {
    let (scratch, mut cells) = (Bump::new(), cells(rules, row));
    match rules.apply(&mut cells, &scratch, number) {
        Ok(Fate::Kept) => cells.iter().map(|cell| cell.text).collect::<Vec<_>>().join("|"),
        Ok(fate) => format!("{fate:?}"),
        Err(error) => error.to_string(),
    }
}

/// Asserts that the settings are refused with no file at hand.
#[track_caller]
fn assert_refused(yaml: &str, expected: &str) {
    let error = settings(yaml).and_then(|settings| settings.check()).expect_err(yaml).to_string();
    assert!(error.contains(expected), "{yaml}: {error}");
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

const EVERYTHING: &str = "
standardize: {name: uppercase, home: address}
cleanse: {rules: [{fields: [net, home.zip], condition: empty, action: replace, value: 0}]}
normalization:
  name: [{op: concat, args: [name, '!']}]
  gross: [{op: add, args: [net, fee]}, {op: mul, args: [2]}]
row_filters: {rules: [{column: gross, op: equals, value: 4.0}, {column: state, op: not_null}]}
";

#[test]
fn settings_tell_the_columns_that_they_need_and_make() {
    let settings = settings(EVERYTHING).unwrap();
    assert_eq!(settings.named_columns(), ["name", "home", "net", "fee", "state"]);
    assert_eq!(settings.generated_columns()[10..], ["home.zip4", "name", "gross"]);
    assert!(!settings.is_empty() && RuleSettings::default().is_empty());

    let rules = compile(EVERYTHING, "id|NAME|home|net|fee|memo|state", pair()).unwrap();
    assert_eq!(rules.reads(), [1, 2, 3, 4, 6]);
    assert_eq!((rules.address_parts(), rules.filter_columns()), (7..18, &[18, 6][..]));
    let pipelines: Vec<_> = rules.pipelines().iter().map(|p| (p.column, p.inputs.clone(), p.is_numeric)).collect();
    assert_eq!(pipelines, [(1, vec![1], false), (18, vec![3, 4], true)]);
}

#[test]
fn raw_cells_are_cleansed_but_not_yet_replaced() {
    let mut rules = compile(EVERYTHING, "name|home|net|fee|state", pair()).unwrap();
    let (scratch, mut raw, mut cells) = (Bump::new(), Vec::new(), cells(&rules, "ana|||3|ok"));
    assert_eq!(rules.apply_keeping_raw(&mut cells, &mut raw, &scratch, 1).unwrap(), Fate::Kept);
    assert_eq!(raw.iter().map(|cell| cell.text).collect::<Vec<_>>(), ["ANA", "", "0", "3", "ok"]);
    assert_eq!((cells[0].text, cells[16].text), ("ANA!", "6.0"));
    assert_eq!(apply(&mut rules, "ana|||2|ok", 2), "Filtered");
}
