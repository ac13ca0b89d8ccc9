//! The reference pass against a slow and obvious reconciler, at every thread count and budget.

mod models;

use std::fs;

use models::books::Row;
use models::reference::{Job, Outcome, outcomes};
use models::resources;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tieout::config::Config;
use tieout::matching::Books;
use tieout::matching::plan::ResultMode;
use tieout::report::Format;
use tieout::spill::{Backend, Resources, Usage, Workspace};

impl Job {
    fn write(&self) -> (tempfile::TempDir, Config) {
        let folder = tempfile::tempdir().unwrap();
        let mut yaml = "version: 1\nsources:\n".to_owned();
        for (name, rows) in ["left", "right"].into_iter().zip(&self.sides) {
            let line =
                |row: &Row| format!("2026-03-{:02},{},{},{}\n", row.day, row.reference, row.amount, row.currency);
            let lines: String = rows.iter().map(line).collect();
            fs::write(folder.path().join(format!("{name}.csv")), format!("date,ref,amount,ccy\n{lines}")).unwrap();
            yaml += &format!(
                "  {name}:\n    file_pattern: {name}.csv\n    parser: {{date_col: date, date_layout: '2006-01-02', \
                 amount_col: amount, multiplier: 1, ref_col: ref, currency_col: ccy, duplicate_policy: {}}}\n",
                self.policy
            );
        }
        yaml += &format!("pairs:\n  main: {{left: left, right: right, {}}}\n", self.pair_keys());
        let config = Config::parse(&yaml, folder.path()).unwrap();
        (folder, config)
    }
}

/// The result, without the one field that describes the run itself.
fn written(config: &Config, resources: &Resources, mode: ResultMode, format: Format) -> (Vec<u8>, Backend, Usage) {
    let workspace = Workspace::new(resources).unwrap();
    let books = Books::open(&config.pair(None).unwrap(), &workspace).unwrap();
    let mut result = books.reconcile(mode).unwrap();
    let selection = &mut result.heading.index_selection;
    let backend = std::mem::take(&mut selection.backend);
    (selection.reason, selection.partition_count) = (String::new(), None);
    let mut bytes = Vec::new();
    result.write(format, &mut bytes).unwrap();
    (bytes, backend, workspace.usage())
}

fn jobs() -> impl Strategy<Value = Job> {
    let currency = prop::sample::select(&["EUR", "EUR", "EUR", "EUR", "USD", ""][..]);
    let row = ("|A|A|B|[C-Z]|[a-z][0-3]", -3..9i64, 1..12i64, currency)
        .prop_map(|(reference, amount, day, currency)| Row { reference, amount, day, currency, ..Row::default() });
    let rows = || prop::collection::vec(row.clone(), 0..150);
    let policy = prop::sample::select(&["flag", "flag", "keep", "merge", "latest"][..]);
    ([rows(), rows()], prop::option::weighted(0.8, 0..3i64), 0..3i64, policy)
        .prop_map(|(sides, window_days, tolerance, policy)| Job { sides, window_days, tolerance, policy })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 200, ..ProptestConfig::default() })]

    #[test]
    fn the_engine_equals_the_obvious_reconciler(job in jobs()) {
        let (_folder, config) = job.write();
        let expected: Vec<Outcome> = job.reconcile_naively().into_iter().collect();
        for resources in [resources(1, None), resources(2, Some(512)), resources(7, Some(64 << 10))] {
            prop_assert_eq!(&outcomes(&config, &resources), &expected, "{:?}", resources);
        }
    }
}

/// Mostly unique references, some repeated, one on a fifth of the rows, and a few that are very long.
fn skewed_job(rows: u64) -> Job {
    let row = |seed: u64| {
        let random = |salt: u64| (seed * 8 + salt).pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 33;
        let number = random(1) % rows;
        let reference = match number % 50 {
            0..10 => "SWEEP".to_owned(),
            10 => format!("{number:03000}"),
            _ => format!("R{number}"),
        };
        let (amount, day) = ((random(2) % 4) as i64, 1 + (random(3) % 4) as i64);
        Row { reference, amount, day, currency: "EUR", ..Row::default() }
    };
    let sides = [0, rows].map(|first| (first..first + rows).map(row).collect());
    Job { sides, window_days: Some(1), tolerance: 1, policy: "flag" }
}

#[test]
fn spilling_and_threads_change_no_byte_in_any_format_or_mode() {
    let job = skewed_job(1500);
    let (_folder, config) = job.write();
    assert_eq!(outcomes(&config, &resources(2, None)), Vec::from_iter(job.reconcile_naively()));
    for format in [Format::Json, Format::JsonStream, Format::Ndjson, Format::Csv, Format::Table, Format::Html] {
        for mode in [ResultMode::All, ResultMode::ExceptionsOnly, ResultMode::SummaryOnly] {
            let (expected, backend, usage) = written(&config, &resources(1, None), mode, format);
            assert_eq!((backend, usage.temp_disk_bytes), (Backend::Memory, 0));
            for threads in [2, 7] {
                assert!(written(&config, &resources(threads, None), mode, format).0 == expected, "{format:?} {mode:?}");
            }
            for threads in [1, 7] {
                let (found, backend, usage) = written(&config, &resources(threads, Some(4096)), mode, format);
                assert_eq!(backend, Backend::Partitioned);
                assert!(usage.temp_disk_bytes > 0 && usage.repartitions > 0 && usage.merges > 0, "{usage:?}");
                assert!(found == expected, "{format:?} {mode:?}, spilled with {threads} threads");
            }
        }
    }
}

#[test]
fn rules_count_each_row_once_however_often_it_is_read() {
    let (folder, _) = skewed_job(600).write();
    let source = |name: &str| {
        format!(
            "  {name}:\n    file_pattern: {name}.csv\n    standardize: {{ref: [lowercase]}}\n    \
             cleanse: {{rules: [{{fields: [amount], condition: zero, action: skip_row}}]}}\n    \
             parser: {{date_col: date, date_layout: '2006-01-02', amount_col: amount, ref_col: ref, name_col: ccy}}\n"
        )
    };
    let pair = "{left: left, right: right, passes: [{type: reference_one_to_one}, {type: name_tokens_one_to_one, phonetic: soundex}]}";
    let yaml = format!("version: 1\nsources:\n{}{}pairs:\n  main: {pair}\n", source("left"), source("right"));
    let config = Config::parse(&yaml, folder.path()).unwrap();
    let (expected, ..) = written(&config, &resources(1, None), ResultMode::All, Format::Json);
    for resources in [resources(7, None), resources(2, Some(4096))] {
        assert!(written(&config, &resources, ResultMode::All, Format::Json).0 == expected, "{resources:?}");
    }
    let result: serde_json::Value = serde_json::from_slice(&expected).unwrap();
    let zeros = skewed_job(600).sides[0].iter().filter(|row| row.amount == 0).count();
    let quality = &result["data_quality"]["left"];
    assert_eq!((&quality["rows_in"], &quality["rows_skipped"]), (&600.into(), &zeros.into()));
    assert_eq!(result["summary"]["proof"][0]["filtered"]["rows"], zeros);
    assert!(result["matched"].as_array().unwrap().iter().any(|pair| pair["phonetic"] == "soundex"));
}
