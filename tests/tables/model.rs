//! The engine against a slow and obvious comparison, in memory and spilled.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use tieout::spill::{Resources, Workspace};
use tieout::table::Tables;

use crate::Job;

const REGIONS: [&str; 7] = ["eu", "EU", " eu", "", "NULL", "e", "é"];
const NAMES: [&str; 10] =
    ["ann", "ann", "ann", "Ann ", "ANN", "", "null", "a,\"b\"\nc", "skip", "Zoë of a longer name"];
const AMOUNTS: [&str; 8] = ["10", "10", "10", "11", "12", "010", "", "n/a"];

/// An id, a region (these two are the key), a name, an amount, and a note that is not compared.
type Row = [String; 5];

#[derive(Clone, Copy, Debug)]
struct Options {
    ignores_case: bool,
    has_tolerance: bool,
    has_filters: bool,
    pairs_repeats: bool,
    has_repeats: bool,
    is_target_reordered: bool,
}

/// A row and its number.
type Numbered<'a> = (usize, &'a Row);

impl Options {
    fn clean(self, cell: &str) -> Option<String> {
        let cell = if self.ignores_case { cell.trim().to_lowercase() } else { cell.trim().to_owned() };
        Some(cell).filter(|cell| !["", "NULL", "null"].contains(&cell.as_str()))
    }

    /// Nulls sort last.
    fn key(self, row: &Row) -> [(bool, Option<String>); 2] {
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

    fn yaml(self) -> String {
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

fn csv(rows: &[Row], order: [usize; 5]) -> String {
    let header = ["id", "region", "name", "amount", "note"].map(String::from);
    let quote =
        |cell: &String| if cell.contains(',') { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell.clone() };
    [header].iter().chain(rows).map(|row| order.map(|column| quote(&row[column])).join(",") + "\n").collect()
}

/// The JSON report without its clock readings, or the error; and the bytes that went to disk.
fn compare_quickly(job: &Job, toy_bytes: Option<usize>, threads: usize) -> (Result<String, String>, u64) {
    let folder = job.0.path().display();
    let yaml = job
        .read("job.yaml")
        .replace(": s.csv", &format!(": {folder}/s.csv"))
        .replace(": t.csv", &format!(": {folder}/t.csv"));
    let plan = tieout::config::parse_table(&yaml).unwrap();
    let resources = Resources { toy_bytes, threads: Some(threads), max_memory_mb: Some(1024), ..Resources::default() };
    let workspace = Workspace::new(&resources).unwrap();
    let tables = Tables::open(&plan, &workspace).unwrap();
    let text = tables.compare().map_err(|error| error.to_string()).map(|mut report| {
        let mut text = Vec::new();
        (report.heading.generated_at, report.heading.summary.comparison_time_seconds) = Default::default();
        report.write_json(&mut text).unwrap();
        String::from_utf8(text).unwrap()
    });
    (text, workspace.usage().temp_disk_bytes)
}

fn case() -> impl Strategy<Value = (Options, [Vec<Row>; 2])> {
    (any::<[bool; 5]>(), select(&[2u32, 40, 150][..])).prop_flat_map(|(flags, ids)| {
        let [ignores_case, has_tolerance, has_filters, pairs_repeats, is_target_reordered] = flags;
        let has_repeats = pairs_repeats || ids == 2;
        let options =
            Options { ignores_case, has_tolerance, has_filters, pairs_repeats, has_repeats, is_target_reordered };
        let cells = (0..ids, select(&REGIONS[..]), select(&NAMES[..]), select(&AMOUNTS[..]), 0..400usize);
        let row = cells.prop_map(|(id, region, name, amount, note)| {
            [&id.to_string(), region, name, amount, &"x".repeat(if note > 390 { note } else { note % 3 })]
                .map(String::from)
        });
        let side = prop::collection::vec(row, 150..400).prop_map(move |mut rows: Vec<Row>| {
            let mut seen = std::collections::HashSet::new();
            rows.retain(|row| options.has_repeats || seen.insert(options.key(row)));
            rows
        });
        (Just(options), [side.clone(), side])
    })
}

proptest! {
    #![proptest_config(Config {
        cases: 48, rng_seed: RngSeed::Fixed(4), max_shrink_iters: 200, failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn the_report_is_the_model_s_for_any_budget_and_thread_count((options, sides) in case()) {
        let target_order = if options.is_target_reordered { [3, 1, 4, 0, 2] } else { [0, 1, 2, 3, 4] };
        let job = Job::new(&options.yaml(), &csv(&sides[0], [0, 1, 2, 3, 4]), &csv(&sides[1], target_order));
        let (in_memory, disk_bytes) = compare_quickly(&job, None, 1);
        prop_assert_eq!(disk_bytes, 0);
        // The larger toy still indexes in memory, but in many chunks, so threads race for the same keys.
        for (toy_bytes, threads) in [(1 << 10, 1), (2 << 10, 3), (32 << 10, 4)] {
            let (text, disk_bytes) = compare_quickly(&job, Some(toy_bytes), threads);
            prop_assert!(disk_bytes > 0 || toy_bytes > 2 << 10, "the budget must force a spill");
            prop_assert_eq!(&text, &in_memory);
        }
        match compare_slowly(options, &sides) {
            Err(side) => {
                let (error, words) = (in_memory.unwrap_err(), format!("the {side} has"));
                prop_assert!(error.contains(&words), "{}", error);
            }
            Ok(samples) => {
                let report: Value = serde_json::from_str(&in_memory.unwrap()).unwrap();
                prop_assert_eq!(report["samples"].to_string(), samples.to_string());
                let list = |name: &str| samples[name].as_array().unwrap();
                let cells: usize = list("value_mismatches").iter().map(|it| it["columns"].as_object().unwrap().len()).sum();
                prop_assert_eq!(&report["summary"]["mismatched_cells"], cells);
                prop_assert_eq!(&report["summary"]["rows_with_mismatches"], list("value_mismatches").len());
                for name in ["missing_in_target", "missing_in_source"] {
                    prop_assert_eq!(&report["summary"][name], list(name).len());
                }
            }
        }
    }
}
