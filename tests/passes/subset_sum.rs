//! `subset_sum`.

use proptest::prelude::*;
use proptest::sample::select;

use crate::models::books::{Job, Limits, Row};
use crate::models::subset_sum::{Settings, findings, model, pair_keys};
use crate::random::{books, limits, seeded};

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn it_finds_what_trying_every_subset_finds(
        books in prop_oneof![books(2, 1..12), books(2, 1..70)],
        limits in limits(),
        (candidates_max, size_max, alternatives_max) in (3..9usize, 1..6usize, 1..4usize),
        (by_date, by_sign) in (prop::bool::weighted(0.8), any::<bool>()),
        toy_bytes in select(vec![None, Some(512)]),
    ) {
        let settings = Settings { candidates_max, size_max, alternatives_max, by_date, by_sign };
        let events = Job::new(&books, &pair_keys(limits, settings)).events(toy_bytes);
        prop_assert_eq!(findings(&events), model(&books[0], &books[1], limits, settings));
    }
}

#[test]
fn rows_that_are_too_large_or_taken_are_no_candidates() {
    // Each left row is the sum of the two smallest right rows that are left, and all others are larger than it.
    let lefts = (0..19).map(|n| Row::named(0, 3 << (3 * n), "")).collect();
    let mut rights = vec![Row::named(0, 1 << 60, ""); 600];
    (0..19).for_each(|n| [rights[n * 31].amount, rights[n * 31 + 17].amount] = [1 << (3 * n), 2 << (3 * n)]);
    let job = Job::new(&[lefts, rights], "passes: [{type: subset_sum, max_candidates: 2}]");
    let expected: Vec<_> = (0..19).map(|n| (n, Some(vec![vec![n * 31, n * 31 + 17]]))).collect();
    assert_eq!(findings(&job.events(Some(512))), expected);
}

#[test]
fn a_search_that_runs_out_of_steps_takes_nothing() {
    // No sum of even amounts is odd, but no bound shows that.
    let books = [vec![Row::named(0, 18_001, "")], (0..40).map(|n| Row::named(0, 100 * n + 2, "")).collect()];
    let reasons = |keys: &str| {
        let events =
            Job::new(&books, &format!("passes: [{{type: subset_sum, max_candidates: 40{keys}}}]")).events(None);
        assert_eq!(events.of("unmatched_right").count(), 40);
        Vec::from_iter(events.of("subset_sum_skipped").map(|event| event["reason"].to_string()))
    };
    assert_eq!(reasons(", timeout_ms: 1"), ["\"timeout\""]);
    assert!(reasons(", timeout_ms: 500").is_empty());
}

#[test]
fn long_searches_find_what_trying_every_subset_finds() {
    // Amounts of about one size leave the bounds little to cut, so these searches come to meet in the middle.
    let noise = |n: u64| (n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40).pow(2) as i64 % 3000;
    let lefts: Vec<_> = (1..9).map(|n| Row::named(0, 9000 + 2 * noise(n + 50), "")).collect();
    let signed = |n: u64| if n.is_multiple_of(5) { -noise(n) } else { 1000 + noise(n) };
    let rights: Vec<_> = (1..14).map(|n| Row::named(0, signed(n), "")).collect();
    for (by_sign, minor) in [(true, 0), (false, 0), (false, 2)] {
        let settings = Settings { candidates_max: 24, size_max: 8, alternatives_max: 3, by_date: true, by_sign };
        let limits = Limits { window_days: None, minor, percent: 0 };
        let pass = format!("type: subset_sum, candidate_filters: {{same_sign: {by_sign}}}, {}", limits.yaml());
        let job = Job::new(&[lefts.clone(), rights.clone()], &format!("passes: [{{{pass}}}]"));
        let expected = model(&lefts, &rights, limits, settings);
        assert!(!expected.is_empty());
        assert_eq!(findings(&job.events(None)), expected);
    }
}
