//! The example that the manual walks through.

use std::process::Command;

use crate::models::books::Events;

fn reconcile(pair: &str) -> Events {
    let config = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/provider-payouts/tieout.yaml");
    let arguments = ["reconcile", "-c", config, "--pair", pair, "--format", "ndjson"];
    let output = Command::new(env!("CARGO_BIN_EXE_tieout")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    Events::parse(str::from_utf8(&output.stdout).unwrap())
}

#[test]
fn provider_payouts_finds_what_the_manual_says() {
    let sales = reconcile("sales");
    assert_eq!([sales.of("match").count(), sales.of("offset").count(), sales.of("unmatched_right").count()], [7, 1, 0]);
    assert_eq!(Vec::from_iter(sales.of("unmatched_left").map(|row| &row["reference"])), ["1009"]);
    assert_eq!(Vec::from_iter(sales.of("financial_effect_diff").map(|event| &event["check"]["diff_minor"])), [364]);

    let payouts = reconcile("payouts");
    let kinds = ["grouped_match", "subset_sum_match", "unmatched_left", "unmatched_right"];
    assert_eq!(kinds.map(|kind| payouts.of(kind).count()), [1, 1, 0, 0]);
}
