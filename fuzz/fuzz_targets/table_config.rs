//! Any text as a table job. One that is accepted then runs on two fixed files.
#![no_main]

use libfuzzer_sys::fuzz_target;
use tieout::config::Dialect;
use tieout::{Document, Tables};
use tieout_fuzz::{compile, fixture, run_both_ways};

fuzz_target!(|data: &[u8]| {
    let Some(mut plan) = compile(&String::from_utf8_lossy(data), Dialect::Table, Document::to_table) else { return };
    (plan.source.files, plan.target.files) = (fixture(0), fixture(1));
    run_both_ways(|workspace| {
        let tables = Tables::open(&plan, workspace)?;
        let (mut report, mut written) = (tables.compare()?, Vec::new());
        (report.heading.generated_at, report.heading.summary.comparison_time_seconds) = Default::default();
        report.write_json(&mut written)?;
        Ok(serde_json::from_slice::<serde_json::Value>(&written).unwrap())
    });
});
