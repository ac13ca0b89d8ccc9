//! Examples of each spelling, short cuts against general paths, and general paths against other libraries.

mod amounts;
mod dates;
mod numbers;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
