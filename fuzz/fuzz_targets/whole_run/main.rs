//! Whole jobs against the slow models of the tests, at any thread count and budget, from files of any shape.
#![no_main]

mod csv;
#[path = "../../../tests/models/mod.rs"]
mod models;
mod pairs;
mod spelling;
mod tables;

use arbitrary::{Result, Unstructured};
use libfuzzer_sys::fuzz_target;

/// What a run may use. No result depends on it.
#[derive(Clone, Copy)]
struct Room {
    threads: usize,
    toy_bytes: Option<usize>,
}

fuzz_target!(|data: &[u8]| {
    let _ = check(&mut Unstructured::new(data));
});

fn check(input: &mut Unstructured) -> Result<()> {
    let threads = *input.choose(&[1, 2, 3, 7])?;
    let toy_bytes = *input.choose(&[None, Some(512), Some(1 << 10), Some(4 << 10), Some(32 << 10)])?;
    let checks =
        [pairs::reference, tables::check, pairs::amount_date, pairs::names, pairs::subset_sum, pairs::any_passes];
    input.choose(&checks)?(input, Room { threads, toy_bytes })
}
