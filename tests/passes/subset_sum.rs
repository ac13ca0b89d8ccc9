//! `subset_sum`.

use proptest::prelude::*;
use proptest::sample::select;

use crate::books::{Job, Limits, Row, agree, books, limits, position, positions, seeded};

#[derive(Clone, Copy, Debug)]
struct Settings {
    candidates_max: usize,
    size_max: usize,
    alternatives_max: usize,
    by_date: bool,
    by_sign: bool,
}

/// The subsets that a left row found, or `None` if it was skipped.
type Finding = (usize, Option<Vec<Vec<usize>>>);

/// The free rows that may be part of a sum for `left`, unless they are too many.
fn candidates(left: &Row, rights: &[Row], free: &[usize], limits: Limits, settings: Settings) -> Option<Vec<usize>> {
    let is_near = |row: &Row| agree(left.currency, row.currency) && (!settings.by_date || limits.days_agree(left, row));
    let near = free.iter().copied().filter(|&r| is_near(&rights[r]));
    let (mut own, mut opposite): (Vec<_>, Vec<_>) = near.partition(|&r| (rights[r].amount < 0) == (left.amount < 0));
    opposite.retain(|_| !settings.by_sign);
    let total = |rows: &[usize]| rows.iter().map(|&r| rights[r].amount.abs()).sum::<i64>();
    let (size, gap_max, opposite_count) = (left.amount.abs(), limits.gap_max(left.amount), opposite.len());
    own.retain(|&r| rights[r].amount.abs() - total(&opposite) <= size + gap_max);
    opposite.retain(|&r| total(&own) - rights[r].amount.abs() >= size - gap_max);
    own.extend(opposite);
    own.sort_by_key(|&r| (rights[r].amount.abs(), r));
    (own.len().max(opposite_count) <= settings.candidates_max).then_some(own)
}

fn model(lefts: &[Row], rights: &[Row], limits: Limits, settings: Settings) -> Vec<Finding> {
    let mut free: Vec<usize> = (0..rights.len()).collect();
    let mut findings = Vec::new();
    for (l, left) in lefts.iter().enumerate() {
        let Some(candidates) = candidates(left, rights, &free, limits, settings) else {
            findings.push((l, None));
            continue;
        };
        let members = |mask: u32| Vec::from_iter((0..candidates.len()).filter(|at| mask >> at & 1 == 1));
        let mut subsets: Vec<Vec<usize>> = (1..1 << candidates.len()).map(members).collect();
        subsets.sort();
        let is_hit = |subset: &Vec<usize>| {
            let rows = || subset.iter().map(|&r| &rights[r]);
            subset.len() <= settings.size_max
                && (rows().map(|row| row.amount).sum::<i64>() - left.amount).abs() <= limits.gap_max(left.amount)
                && rows().all(|one| rows().all(|other| agree(one.currency, other.currency)))
        };
        let subsets = subsets.into_iter().map(|subset| subset.into_iter().map(|at| candidates[at]).collect());
        let hits: Vec<_> = subsets.filter(is_hit).take(settings.alternatives_max + 1).collect();
        if let [only] = &hits[..] {
            free.retain(|r| !only.contains(r));
        }
        if !hits.is_empty() {
            findings.push((l, Some(hits)));
        }
    }
    findings
}

fn findings(job: &Job, toy_bytes: Option<usize>) -> Vec<Finding> {
    let events = job.events(toy_bytes);
    let mut findings: Vec<Finding> = Vec::new();
    for event in events.of("subset_sum_match") {
        findings.push((position(&event["left"]), Some(vec![positions(&event["rights"])])));
    }
    for event in events.of("subset_sum_ambiguous") {
        let alternatives = event["alternatives"].as_array().unwrap().iter().map(positions).collect();
        findings.push((position(&event["left"]), Some(alternatives)));
    }
    findings.extend(events.of("subset_sum_skipped").map(|event| (position(&event["left"]), None)));
    findings.sort();
    findings
}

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
        let keys = format!(
            "max_candidates: {candidates_max}, max_subset_size: {size_max}, max_alternatives: {alternatives_max}, \
             candidate_filters: {{date_window: {by_date}, same_sign: {by_sign}}}, {}",
            limits.yaml()
        );
        let job = Job::new(&books, &format!("passes: [{{type: subset_sum, {keys}}}]"));
        prop_assert_eq!(findings(&job, toy_bytes), model(&books[0], &books[1], limits, settings));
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
    assert_eq!(findings(&job, Some(512)), expected);
}

#[test]
fn a_search_that_runs_out_of_steps_takes_nothing() {
    // No sum of even amounts is odd, but no bound shows that.
    let books = [vec![Row::named(0, 9001, "")], (0..24).map(|n| Row::named(0, 100 * n + 2, "")).collect()];
    let reasons = |keys: &str| {
        let events = Job::new(&books, &format!("passes: [{{type: subset_sum{keys}}}]")).events(None);
        assert_eq!(events.of("unmatched_right").count(), 24);
        Vec::from_iter(events.of("subset_sum_skipped").map(|event| event["reason"].to_string()))
    };
    assert_eq!(reasons(", timeout_ms: 1"), ["\"timeout\""]);
    assert!(reasons("").is_empty());
}
