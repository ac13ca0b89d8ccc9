//! Slow and obvious versions of the engine, to which the property tests and the fuzzer both hold it.

// Each program uses a part of this.
#![allow(dead_code)]

pub mod amount_date;
pub mod books;
pub mod buckets;
pub mod names;
pub mod reference;
pub mod subset_sum;
pub mod table;

use tieout::Resources;

pub fn resources(threads: usize, toy_bytes: Option<usize>) -> Resources {
    Resources { threads: Some(threads), toy_bytes, max_memory_mb: Some(1024), ..Resources::default() }
}
