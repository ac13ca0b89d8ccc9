//! Which columns are keys, which are compared, and which a sample shows: the config, held against the files.

use std::collections::{HashMap, HashSet};

use super::heading::UncomparedColumns;
use super::names::SideNames;
use super::plan::TablePlan;
use super::sample::SampleNames;
use crate::error::{Error, ErrorKind, Result, choices, quoted};
use crate::index::Side;
use crate::rules::{Comparison, Rules};
use crate::source::Source;
use crate::value::{AmountFormat, Decimal};

/// A column that both sides have.
#[derive(Clone)]
pub struct Shared {
    /// Its position on each side.
    pub columns: [usize; 2],
    pub comparison: Comparison,
    /// For each side that writes this column's numbers with marks of its own, those marks.
    pub own_marks: [Option<AmountFormat>; 2],
}

pub struct SideLayout {
    pub rules: Rules,
    /// The columns of a row's body: the compared ones, then those that only samples show.
    pub body: Vec<usize>,
    /// The places in the body of the cells that a sample shows, in order.
    pub shown: Vec<usize>,
}

pub struct Layout {
    pub keys: Vec<Shared>,
    /// In the source's order, which is that of a body.
    pub compared: Vec<Shared>,
    /// For each of `compared`, its place in `names.compared`.
    pub ranks: Vec<usize>,
    pub sides: [SideLayout; 2],
    pub names: SampleNames,
    pub uncompared: UncomparedColumns,
    pub warnings: Vec<String>,
}

/// Both sides' columns, and what the config says about them.
struct Binder<'p> {
    plan: &'p TablePlan,
    sides: [SideNames; 2],
    /// For each side and column, the other side's column of that name.
    counterparts: [Vec<Option<usize>>; 2],
    keys: [Vec<usize>; 2],
}

impl Layout {
    pub fn new(plan: &TablePlan, [source, target]: &[Source; 2]) -> Result<Layout> {
        let sides = [SideNames::new(plan, Side::Left, source)?, SideNames::new(plan, Side::Right, target)?];
        let binder = Binder::new(plan, sides)?;
        let mut warnings = binder.check_names()?;

        let chosen = [0, 1].map(|side| binder.chosen(side));
        let paired = |&column: &usize| Some([column, binder.counterparts[0][column]?]);
        let compared = binder.shared(chosen[0].iter().filter_map(paired))?;
        let keys = binder.shared(binder.keys[0].iter().zip(&binder.keys[1]).map(|(&left, &right)| [left, right]))?;
        let [source, target] = [0, 1].map(|side| binder.uncompared(side, &chosen[side]));
        let uncompared = UncomparedColumns { source, target };
        warnings.extend(uncompared.check(!compared.is_empty(), plan.include_columns.is_some())?);

        let label = |side: usize, column: usize| match binder.counterparts[side][column] {
            Some(in_source) if side == 1 => binder.sides[0].all()[in_source].clone(),
            _ => binder.sides[side].all()[column].clone(),
        };
        let mut compared_names: Vec<String> = compared.iter().map(|shared| label(0, shared.columns[0])).collect();
        let in_body_order = compared_names.clone();
        compared_names.sort_unstable();
        let ranks = in_body_order.iter().map(|name| compared_names.partition_point(|other| other < name)).collect();

        let shown = [0, 1].map(|side| binder.shown(side));
        let names = SampleNames {
            keys: binder.keys[0].iter().map(|&column| label(0, column)).collect(),
            compared: compared_names,
            rows: [0, 1].map(|side| shown[side].iter().map(|&column| label(side, column)).collect()),
            read_cells: [0, 1].map(|side| shown[side].partition_point(|&at| at < binder.sides[side].in_file.len())),
        };
        let sides = [0, 1].map(|side| {
            let rules = binder.sides[side].rules.clone();
            SideLayout::new(rules, compared.iter().map(|shared| shared.columns[side]).collect(), &shown[side])
        });
        Ok(Layout { keys, compared, ranks, sides, names, uncompared, warnings })
    }
}

impl SideLayout {
    fn new(rules: Rules, mut body: Vec<usize>, shown: &[usize]) -> SideLayout {
        let compared: HashSet<usize> = body.iter().copied().collect();
        let mut others: Vec<usize> = shown.iter().copied().filter(|column| !compared.contains(column)).collect();
        others.sort_unstable();
        body.extend(others);
        let places: HashMap<usize, usize> = body.iter().copied().zip(0..).collect();
        SideLayout { rules, shown: shown.iter().map(|column| places[column]).collect(), body }
    }
}

impl<'p> Binder<'p> {
    fn new(plan: &'p TablePlan, sides: [SideNames; 2]) -> Result<Binder<'p>> {
        let named = plan.named_columns().map(|(_, name)| name);
        let named: HashSet<usize> = named.chain(&plan.keys).filter_map(|name| sides[0].find(name)).collect();
        let mut counterparts = [0, 1].map(|side| vec![None; sides[side].all().len()]);
        for (left, name) in sides[0].all().iter().enumerate() {
            let Some(right) = sides[1].find(name) else { continue };
            let is_part =
                sides[0].rules.address_parts().contains(&left) || sides[1].rules.address_parts().contains(&right);
            // `column1` stands for `column01` only where no column has that very name.
            let is_mutual = sides[0].find(&sides[1].all()[right]) == Some(left);
            if is_mutual && (!is_part || named.contains(&left)) {
                (counterparts[0][left], counterparts[1][right]) = (Some(right), Some(left));
            }
        }
        let keys = |side: &SideNames| -> Result<Vec<usize>> {
            plan.keys.iter().map(|key| side.rules.columns().require(key, "keys")).collect()
        };
        Ok(Binder { plan, keys: [keys(&sides[0])?, keys(&sides[1])?], sides, counterparts })
    }

    /// Refuses a name that means nothing. Returns warnings for the names of columns that were to be left out anyway.
    fn check_names(&self) -> Result<Vec<String>> {
        let [source, target] = &self.sides;
        let advice = |name| choices(name, "source's columns", source.all().iter().map(String::as_str));
        for (setting, name) in self.plan.named_columns() {
            let is_mapping = setting == "column_mapping";
            if source.find(name).is_none() && (is_mapping || target.find(name).is_none()) {
                let kind = if is_mapping { ErrorKind::ColumnMapping } else { ErrorKind::InputMismatch };
                let error = Error::new(kind, format!("{setting}: the source has no column {}", quoted(name)));
                return Err(error.with_help(advice(name)));
            }
        }
        let mut warnings = [source.rules.warnings(), target.rules.warnings()].concat();
        let lists =
            [("compare.exclude_columns", &self.plan.exclude_columns), ("ignore_columns", &self.plan.ignore_columns)];
        for (setting, names) in lists {
            let absent = names.iter().filter(|name| source.find(name).or(target.find(name)).is_none());
            warnings.extend(absent.map(|name| format!("{setting}: neither side has a column {}", quoted(name))));
        }
        Ok(warnings)
    }

    /// A side's columns that the config wants compared, whether or not the other side has them.
    fn chosen(&self, side: usize) -> Vec<usize> {
        let (plan, own) = (self.plan, &self.sides[side]);
        let find_all = |names: &[String]| names.iter().filter_map(|name| own.find(name)).collect::<HashSet<usize>>();
        let included = plan.include_columns.as_deref().map(find_all);
        let mut dropped = &find_all(&plan.exclude_columns) | &find_all(&plan.ignore_columns);
        dropped.extend(&self.keys[side]);
        let named: HashSet<usize> = plan.named_columns().filter_map(|(_, name)| own.find(name)).collect();
        dropped.extend(own.rules.address_parts().filter(|part| !named.contains(part)));
        let is_chosen =
            |column: &usize| included.as_ref().is_none_or(|it| it.contains(column)) && !dropped.contains(column);
        (0..own.all().len()).filter(is_chosen).collect()
    }

    /// The columns that a side's pipelines read, and those that filters test.
    fn used(&self, side: usize) -> HashSet<usize> {
        let own = &self.sides[side];
        let filtered = self.sides.iter().flat_map(|any| any.rules.filter_columns().iter().map(|&at| &any.all()[at]));
        let inputs = own.rules.pipelines().iter().flat_map(|pipeline| pipeline.inputs.iter().copied());
        inputs.chain(filtered.filter_map(|name| own.find(name))).collect()
    }

    fn uncompared(&self, side: usize, chosen: &[usize]) -> Vec<String> {
        let used = self.used(side);
        let lone =
            chosen.iter().filter(|&&column| self.counterparts[side][column].is_none() && !used.contains(&column));
        let mut names: Vec<String> = lone.map(|&column| self.sides[side].all()[column].clone()).collect();
        names.sort_unstable();
        names
    }

    /// The columns of a sample's row: the file's by their name in it, then the generated ones.
    fn shown(&self, side: usize) -> Vec<usize> {
        let (own, used) = (&self.sides[side], self.used(side));
        let made: HashSet<usize> = own.rules.pipelines().iter().map(|pipeline| pipeline.column).collect();
        let is_shown = |column: &usize| {
            let is_relevant =
                self.counterparts[side][*column].is_some() || used.contains(column) || made.contains(column);
            self.plan.include_row_samples && is_relevant && !self.keys[side].contains(column)
        };
        let mut shown: Vec<usize> = (0..own.all().len()).filter(is_shown).collect();
        shown.sort_by_key(|&column| (column >= own.in_file.len(), own.in_file.get(column)));
        shown
    }

    fn shared(&self, all: impl Iterator<Item = [usize; 2]>) -> Result<Vec<Shared>> {
        fn by_column<'a, T>(side: &SideNames, settings: &'a [(String, T)]) -> HashMap<usize, &'a T> {
            settings.iter().filter_map(|(name, setting)| Some((side.find(name)?, setting))).collect()
        }
        let (plan, source) = (self.plan, &self.sides[0]);
        let (tolerances, string_rules) = (by_column(source, &plan.tolerances), by_column(source, &plan.string_rules));
        let bind = |columns: [usize; 2]| {
            let is_computed = [0, 1].map(|side| {
                self.sides[side].rules.pipelines().iter().any(|it| it.column == columns[side] && it.is_numeric)
            });
            let mut tolerance = tolerances.get(&columns[0]).map(|&&limit| limit);
            let holds_numbers = tolerance.is_some() || is_computed.contains(&true);
            let own_marks = [Side::Left, Side::Right].map(|side| {
                let marks = plan.side(side).amounts;
                (holds_numbers && !is_computed[side as usize] && marks != AmountFormat::default()).then_some(marks)
            });
            // Without a tolerance, cleaning would take such a number for a plain one.
            if own_marks != [None; 2] && !self.keys[0].contains(&columns[0]) {
                tolerance.get_or_insert(Decimal::ZERO);
            }
            let rules = string_rules.get(&columns[0]).map_or(&[][..], |rules| rules);
            let comparison = Comparison::compile(&plan.cleanup, rules, tolerance, is_computed.contains(&true))?;
            Ok(Shared { columns, comparison, own_marks })
        };
        all.map(bind).collect()
    }
}

impl UncomparedColumns {
    /// Refuses a job that would pass without looking at the data that it was given. Returns warnings.
    fn check(&self, is_any_compared: bool, are_listed: bool) -> Result<Vec<String>> {
        let sides = [("source", &self.source), ("target", &self.target)].into_iter();
        let describe = |(side, names): (&str, &Vec<String>)| {
            format!("only the {side} has {}", names.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", "))
        };
        let lone: Vec<String> = sides.filter(|(_, names)| !names.is_empty()).map(describe).collect();
        if !is_any_compared && (lone.len() == 2 || are_listed && !lone.is_empty()) {
            let error = Error::new(ErrorKind::InputMismatch, format!("no column is compared: {}", lone.join("; ")));
            let help = "pair them in `column_mapping`, or set `compare.include_columns: []` to compare keys alone";
            return Err(error.with_help(help));
        }
        Ok(lone.into_iter().map(|lone| format!("not compared: {lone}")).collect())
    }
}
