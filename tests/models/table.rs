//! A table job.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tieout::{Tables, Workspace};

use super::resources;

pub const COLUMNS: [&str; 5] = ["id", "region", "name", "amount", "note"];
pub const REGIONS: [&str; 7] = ["eu", "EU", " eu", "", "NULL", "e", "é"];
pub const NAMES: [&str; 10] =
    ["ann", "ann", "ann", "Ann ", "ANN", "", "null", "a,\"b\"\nc", "skip", "Zoë of a longer name"];
pub const AMOUNTS: [&str; 8] = ["10", "10", "10", "11", "12", "010", "", "n/a"];

/// An id, a region (these two are the key), a name, an amount, and a note that is not compared.
pub type Row = [String; 5];

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub ignores_case: bool,
    pub has_tolerance: bool,
    pub has_filters: bool,
    pub pairs_repeats: bool,
}

/// A row and its number.
type Numbered<'a> = (usize, &'a Row);

impl Options {
    fn clean(self, cell: &str) -> Option<String> {
        let cell = if self.ignores_case { cell.trim().to_lowercase() } else { cell.trim().to_owned() };
        Some(cell).filter(|cell| !["", "NULL", "null"].contains(&cell.as_str()))
    }

    /// Nulls sort last.
    pub fn key(self, row: &Row) -> [(bool, Option<String>); 2] {
        [0, 1].map(|column| self.clean(&row[column])).map(|cell| (cell.is_none(), cell))
    }

    fn is_equal(self, left: &Row, right: &Row) -> bool {
        (2..4).all(|column| self.clean(&left[column]) == self.clean(&right[column]))
    }

    fn differences(self, left: &Row, right: &Row) -> serde_json::Map<String, Value> {
        let is_near = |column: usize| match (left[column].parse::<i64>(), right[column].parse::<i64>()) {
            (Ok(left), Ok(right)) => self.has_tolerance && left.abs_diff(right) <= 1,
            _ => false,
        };
        let differs = |&(_, at): &(&str, usize)| self.clean(&left[at]) != self.clean(&right[at]) && !is_near(at);
        let show =
            |(name, at): (&str, usize)| (name.into(), json!({"source": cell(&left[at]), "target": cell(&right[at])}));
        [("amount", 3), ("name", 2)].into_iter().filter(differs).map(show).collect()
    }

    fn exclusion(self, row: &Row) -> Option<&'static str> {
        let is = |column: usize, text: &str| self.has_filters && self.clean(&row[column]).as_deref() == Some(text);
        (is(0, "3") && is(1, "eu")).then_some("exclude_keys").or(is(2, "skip").then_some("row_filters"))
    }

    pub fn yaml(self) -> String {
        let filters = "filters:\n  exclude_keys: [{id: 3, region: eu}]
  row_filters: {rules: [{column: name, op: equals, value: skip}]}\n";
        let optional = [
            (self.ignores_case, "compare: {case_insensitive: true}\n"),
            (self.has_tolerance, "tolerance: {amount: 1}\n"),
            (self.has_filters, filters),
            (self.pairs_repeats, "duplicate_keys: pair\n"),
        ];
        let chosen = optional.into_iter().filter_map(|(is_set, text)| is_set.then_some(text));
        ["keys: [id, region]\nignore_columns: [note]\n"].into_iter().chain(chosen).collect()
    }
}

fn cell(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn key_json(row: &Row) -> Value {
    json!({"id": cell(&row[0]), "region": cell(&row[1])})
}

fn row_json(row: &Row) -> Value {
    json!({"amount": cell(&row[3]), "name": cell(&row[2]), "note": cell(&row[4])})
}

/// Each target row in turn takes the first source row, among `reach` unpaired ones, that `fits` it.
fn pair_off([sources, targets]: &mut [Vec<Numbered>; 2], reach: usize, fits: impl Fn(&Row, &Row) -> bool) {
    targets.retain(|(_, target)| {
        let partner = sources.iter().take(reach).position(|(_, source)| fits(source, target));
        partner.map(|at| sources.remove(at)).is_none()
    });
}

/// The samples, or the side that has a repeated key.
fn compare_slowly(options: Options, sides: &[Vec<Row>; 2]) -> Result<Value, &'static str> {
    const SIDES: [&str; 2] = ["source", "target"];
    let (mut groups, mut excluded) = (BTreeMap::<_, [Vec<Numbered>; 2]>::new(), BTreeMap::new());
    for (side, rows) in sides.iter().enumerate() {
        for (number, row) in (1..).zip(rows) {
            let Some(reason) = options.exclusion(row) else {
                groups.entry(options.key(row)).or_default()[side].push((number, row));
                continue;
            };
            let sample = json!({"side": SIDES[side], "key": key_json(row), format!("line_number_{}", SIDES[side]): number,
                "row": row_json(row), "reason": reason});
            let key = options.key(row).map(|(_, cell)| cell.unwrap_or("None".to_owned()));
            excluded.insert((key, reason, side, number), sample);
        }
    }
    let repeating = (0..2).find(|&side| groups.values().any(|group| group[side].len() > 1));
    if let Some(side) = repeating.filter(|_| !options.pairs_repeats) {
        return Err(SIDES[side]);
    }
    let (mut missing, mut mismatches) = ([vec![], vec![]], vec![]);
    for mut group in groups.into_values() {
        pair_off(&mut group, usize::MAX, |source, target| options.is_equal(source, target));
        pair_off(&mut group, 64, |source, target| options.differences(source, target).is_empty());
        for ((left_number, left), (right_number, right)) in group[0].iter().zip(&group[1]) {
            let columns = options.differences(left, right);
            let sample = json!({"line_number_source": left_number, "line_number_target": right_number,
                "key": key_json(left), "columns": columns});
            mismatches.extend((!columns.is_empty()).then_some(sample));
        }
        for side in 0..2 {
            for (number, row) in group[side].iter().skip(group[1 - side].len()) {
                let line_number = format!("line_number_{}", SIDES[side]);
                missing[side].push(json!({line_number: number, "key": key_json(row), "row": row_json(row)}));
            }
        }
    }
    Ok(json!({"missing_in_target": missing[0], "missing_in_source": missing[1], "value_mismatches": mismatches,
        "excluded": excluded.into_values().collect::<Vec<_>>()}))
}

/// The JSON report without its clock readings, or the error; and the bytes that went to disk.
pub fn compare_by_engine(yaml: &str, toy_bytes: Option<usize>, threads: usize) -> (Result<String, String>, u64) {
    let plan = tieout::config::parse_table(yaml).unwrap();
    let workspace = Workspace::new(&resources(threads, toy_bytes)).unwrap();
    let tables = Tables::open(&plan, &workspace).unwrap();
    let text = tables.compare().map_err(|error| error.to_string()).map(|mut report| {
        let mut text = Vec::new();
        (report.heading.generated_at, report.heading.summary.comparison_time_seconds) = Default::default();
        report.write_json(&mut text).unwrap();
        String::from_utf8(text).unwrap()
    });
    (text, workspace.usage().temp_disk_bytes)
}

/// `found` is from [`compare_by_engine`].
pub fn check(options: Options, sides: &[Vec<Row>; 2], found: Result<String, String>) {
    match compare_slowly(options, sides) {
        Err(side) => {
            let (error, words) = (found.unwrap_err(), format!("the {side} has"));
            assert!(error.contains(&words), "{error}");
        }
        Ok(samples) => {
            let report: Value = serde_json::from_str(&found.unwrap()).unwrap();
            assert_eq!(report["samples"].to_string(), samples.to_string());
            let list = |name: &str| samples[name].as_array().unwrap();
            let cells: usize = list("value_mismatches").iter().map(|it| it["columns"].as_object().unwrap().len()).sum();
            assert_eq!(report["summary"]["mismatched_cells"], cells);
            assert_eq!(report["summary"]["rows_with_mismatches"], list("value_mismatches").len());
            for name in ["missing_in_target", "missing_in_source"] {
                assert_eq!(report["summary"][name], list(name).len());
            }
        }
    }
}
