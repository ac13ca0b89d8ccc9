//! The `subset_sum` pass.

use super::books::{Events, Limits, Row, agree, position, positions};

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub candidates_max: usize,
    pub size_max: usize,
    pub alternatives_max: usize,
    pub by_date: bool,
    pub by_sign: bool,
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

pub fn model(lefts: &[Row], rights: &[Row], limits: Limits, settings: Settings) -> Vec<Finding> {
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

pub fn pair_keys(limits: Limits, settings: Settings) -> String {
    let Settings { candidates_max, size_max, alternatives_max, by_date, by_sign } = settings;
    format!(
        "passes: [{{type: subset_sum, max_candidates: {candidates_max}, max_subset_size: {size_max}, \
         max_alternatives: {alternatives_max}, candidate_filters: {{date_window: {by_date}, same_sign: {by_sign}}}, {}}}]",
        limits.yaml()
    )
}

pub fn findings(events: &Events) -> Vec<Finding> {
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
