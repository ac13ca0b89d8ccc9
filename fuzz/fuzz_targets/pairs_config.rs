//! Any text as a pair config. One that is accepted then runs on two fixed files.
#![no_main]

use libfuzzer_sys::fuzz_target;
use serde_json::Value;
use tieout::config::Dialect;
use tieout::{Books, Document, Format, ResultMode};
use tieout_fuzz::{compile, fixture, run_both_ways};

fuzz_target!(|data: &[u8]| {
    let Some(config) = compile(&String::from_utf8_lossy(data), Dialect::Pairs, Document::to_pairs) else { return };
    for name in config.pair_names() {
        let mut plan = config.pair(Some(name)).expect("a config that was accepted has each of its pairs");
        plan.left.files = fixture(0);
        plan.rights.iter_mut().for_each(|right| right.files = fixture(1));
        run_both_ways(|workspace| {
            let books = Books::open(&plan, workspace)?;
            let mut written = Vec::new();
            books.reconcile(plan.result_mode.unwrap_or(ResultMode::All))?.write(Format::Ndjson, &mut written)?;
            let events = serde_json::Deserializer::from_slice(&written).into_iter::<Value>().map(Result::unwrap);
            Ok(Vec::from_iter(events.filter(|event| event["type"] != "index_selection")))
        });
    }
});
