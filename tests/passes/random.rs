//! Small random books, and limits to reconcile them under.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::models::books::{Limits, Row};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() }
}

pub fn limits() -> impl Strategy<Value = Limits> {
    let window_days = select(vec![None, Some(0), Some(1), Some(3)]);
    let tolerance = select(vec![(0, 0), (0, 0), (0, 0), (1, 0), (4, 0), (0, 10), (2, 30), (0, 100)]);
    (window_days, tolerance).prop_map(|(window_days, (minor, percent))| Limits { window_days, minor, percent })
}

/// Books for several sources. They draw on few values, how few varying, so that rows compete for partners.
pub fn books(sources: usize, rows: std::ops::Range<usize>) -> impl Strategy<Value = Vec<Vec<Row>>> {
    const WORDS: [&str; 10] = ["Smith", "SMYTH", "Schmidt", "ltd", "Robert", "Rupert", "acme", "42", "Lee", "x"];
    const CURRENCIES: [&str; 4] = ["EUR", "", "EUR", "USD"];
    const REFERENCES: [&str; 6] = ["", "A", "", "B", "C", "D"];
    let variety = (select(vec![1i64, 4, 30]), select(vec![1i64, 4, 28]), 1..=10usize, 1..=4usize, 1..=6usize);
    variety.prop_flat_map(move |(amounts, days, words, currencies, references)| {
        let name = prop::collection::vec(select(&WORDS[..words]), 0..5).prop_map(|words| words.join(" "));
        let (currency, reference) = (select(&CURRENCIES[..currencies]), select(&REFERENCES[..references]));
        let row = (1..=days, -amounts / 3..amounts, currency, reference, name).prop_map(
            |(day, amount, currency, reference, name)| Row { day, amount, currency, reference: reference.into(), name },
        );
        prop::collection::vec(prop::collection::vec(row, rows.clone()), sources)
    })
}

/// Two books whose amounts lie on both sides of an edge between bands, and a tolerance that reaches across it.
pub fn books_across_bands(rows: std::ops::Range<usize>) -> impl Strategy<Value = (Vec<Vec<Row>>, Limits)> {
    let (edge, tolerance) = (select(vec![127, 191, -128]), select(vec![(1, 0), (3, 0), (0, 2)]));
    (books(2, rows), limits(), edge, tolerance).prop_map(|(mut books, limits, edge, (minor, percent))| {
        books.iter_mut().flatten().for_each(|row| row.amount += edge - 2);
        (books, Limits { minor, percent, ..limits })
    })
}

/// Rows that fill several tolerances on both sides of an edge between bands, so that rivalries reach across it in chains.
pub fn chains_across_bands() -> impl Strategy<Value = (Vec<Vec<Row>>, Limits)> {
    let (edge, tolerance) = (select(vec![127, 191, -128]), select(vec![(1, 0), (3, 0), (0, 2)]));
    (edge, tolerance, 0..=1i64).prop_flat_map(|(edge, (minor, percent), window_days)| {
        let limits = Limits { window_days: Some(window_days), minor, percent };
        let reach = 5 * limits.gap_max(edge);
        let row = (1..=4i64, edge - reach..=edge + reach, select(&["", "", "A", "B"][..]))
            .prop_map(|(day, amount, reference)| Row { reference: reference.into(), ..Row::named(day, amount, "x") });
        (prop::collection::vec(prop::collection::vec(row, 8..30), 2), Just(limits))
    })
}
