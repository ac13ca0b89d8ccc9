//! Inputs that are legal but lopsided stay inside the budget.

use crate::common::{Folder, HEADER};

fn peak_mib(folder: &Folder, arguments: &str) -> u32 {
    let ran = folder.run(&format!("{arguments} --max-memory-mb 64 --verbose --out /dev/null")).exits(0);
    let (_, rest) = ran.stderr.split_once("peak memory: ").expect("--verbose tells");
    rest.split(' ').next().unwrap().parse().unwrap()
}

/// The budget sets 12 MiB aside for the program, but a debug build takes more, so that share is left out of both.
#[track_caller]
fn assert_fits_64_mib(folder: &Folder, arguments: &str) {
    let mib = peak_mib(folder, arguments) - peak_mib(&Folder::with_books(1), "reconcile -c tieout.yaml");
    assert!(mib <= 64 - 12, "{mib} MiB beyond the program's own");
}

#[test]
fn names_that_grow_sixfold_in_json() {
    let folder = Folder::with_books(1);
    let rows: String = (0..6).map(|row| format!("2025-01-01,1.00,R{row},{}\n", "<".repeat(1_000_000))).collect();
    folder.write("bank.csv", format!("{HEADER}{rows}")).write("ledger.csv", format!("{HEADER}{rows}"));
    assert_fits_64_mib(&folder, "reconcile -c tieout.yaml --format json --result-mode all");
}

#[test]
fn one_object_with_thousands_of_keys_among_small_ones() {
    let folder = Folder::new();
    let keys: String = (0..14_000).map(|key| format!(r#","k{key}":"x""#)).collect();
    let small: String = (1..130).map(|id| format!("{{\"id\":{id}}}\n")).collect();
    folder.write("a.ndjson", format!("{small}{{\"id\":0{keys}}}\n"));
    let rule = r#"cleanse: {rules: [{condition: excel_error, action: "null"}]}"#;
    folder.write("job.yaml", format!("type: tabular\nsource: a.ndjson\ntarget: a.ndjson\nkeys: [id]\n{rule}\n"));
    assert_fits_64_mib(&folder, "run job.yaml");
}

#[test]
#[cfg(target_os = "linux")]
fn a_limit_on_data_sets_the_budget() {
    let folder = Folder::with_books(20_000);
    folder.shell("ulimit -d 65536; tieout reconcile --out /dev/null").exits(0);
    folder.shell("ulimit -d 40960; tieout reconcile").fails(2, &["30 MiB is too small"]);
}
