//! The engine against a slow and obvious comparison, in memory and spilled.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::Job;
use crate::models::table::{AMOUNTS, COLUMNS, NAMES, Options, REGIONS, Row, check, compare_by_engine};

fn csv(rows: &[Row], order: [usize; 5]) -> String {
    let header = COLUMNS.map(String::from);
    let quote =
        |cell: &String| if cell.contains(',') { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell.clone() };
    [header].iter().chain(rows).map(|row| order.map(|column| quote(&row[column])).join(",") + "\n").collect()
}

fn compare_quickly(job: &Job, toy_bytes: Option<usize>, threads: usize) -> (Result<String, String>, u64) {
    let folder = job.0.path().display();
    let yaml = job
        .read("job.yaml")
        .replace(": s.csv", &format!(": {folder}/s.csv"))
        .replace(": t.csv", &format!(": {folder}/t.csv"));
    compare_by_engine(&yaml, toy_bytes, threads)
}

fn case() -> impl Strategy<Value = (Options, bool, [Vec<Row>; 2])> {
    (any::<[bool; 5]>(), select(&[2u32, 40, 150][..])).prop_flat_map(|(flags, ids)| {
        let [ignores_case, has_tolerance, has_filters, pairs_repeats, is_target_reordered] = flags;
        let has_repeats = pairs_repeats || ids == 2;
        let options = Options { ignores_case, has_tolerance, has_filters, pairs_repeats };
        let cells = (0..ids, select(&REGIONS[..]), select(&NAMES[..]), select(&AMOUNTS[..]), 0..400usize);
        let row = cells.prop_map(|(id, region, name, amount, note)| {
            [&id.to_string(), region, name, amount, &"x".repeat(if note > 390 { note } else { note % 3 })]
                .map(String::from)
        });
        let side = prop::collection::vec(row, 150..400).prop_map(move |mut rows: Vec<Row>| {
            let mut seen = std::collections::HashSet::new();
            rows.retain(|row| has_repeats || seen.insert(options.key(row)));
            rows
        });
        (Just(options), Just(is_target_reordered), [side.clone(), side])
    })
}

proptest! {
    #![proptest_config(Config {
        cases: 48, rng_seed: RngSeed::Fixed(4), max_shrink_iters: 200, failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn the_report_is_the_model_s_for_any_budget_and_thread_count((options, is_target_reordered, sides) in case()) {
        let target_order = if is_target_reordered { [3, 1, 4, 0, 2] } else { [0, 1, 2, 3, 4] };
        let job = Job::new(&options.yaml(), &csv(&sides[0], [0, 1, 2, 3, 4]), &csv(&sides[1], target_order));
        let (in_memory, disk_bytes) = compare_quickly(&job, None, 1);
        prop_assert_eq!(disk_bytes, 0);
        // The larger toy still indexes in memory, but in many chunks, so threads race for the same keys.
        for (toy_bytes, threads) in [(1 << 10, 1), (2 << 10, 3), (32 << 10, 4)] {
            let (text, disk_bytes) = compare_quickly(&job, Some(toy_bytes), threads);
            prop_assert!(disk_bytes > 0 || toy_bytes > 2 << 10, "the budget must force a spill");
            prop_assert_eq!(&text, &in_memory);
        }
        check(options, &sides, in_memory);
    }
}
