//! The `amount_date` pass.

use std::collections::BTreeSet;

use super::books::{Events, Limits, Row, agree, position, positions};

type Family<'a> = (i64, i64, &'a str, &'a str);

fn family(row: &Row) -> Family<'_> {
    (row.amount, row.day, row.currency, &row.name)
}

fn may_pair(limits: Limits, left: &Row, right: &Row) -> bool {
    limits.allow(left, right) && agree(&left.reference, &right.reference)
}

fn families<'a>(rows: impl Iterator<Item = &'a Row>) -> BTreeSet<Family<'a>> {
    rows.map(family).collect()
}

fn model(lefts: &[Row], rights: &[Row], limits: Limits) -> Vec<(usize, usize)> {
    let has_one_right = |left: &Row| families(rights.iter().filter(|right| may_pair(limits, left, right))).len() == 1;
    let has_one_left = |right: &Row| families(lefts.iter().filter(|left| may_pair(limits, left, right))).len() == 1;
    let mut free_rights: Vec<usize> = (0..rights.len()).filter(|&r| has_one_left(&rights[r])).collect();
    let mut free_lefts: Vec<usize> = (0..lefts.len()).filter(|&l| has_one_right(&lefts[l])).collect();
    let mut pairs = Vec::new();
    for needs_same_reference in [true, false] {
        free_lefts.retain(|&l| {
            let left = &lefts[l];
            let has_reference_of = |right: &Row| !left.reference.is_empty() && left.reference == right.reference;
            let suits = |right| may_pair(limits, left, right) && (!needs_same_reference || has_reference_of(right));
            let partner = free_rights.iter().position(|&r| suits(&rights[r]));
            pairs.extend(partner.map(|at| (l, free_rights.remove(at))));
            partner.is_none()
        });
    }
    pairs.sort();
    pairs
}

pub fn pair_keys(limits: Limits) -> String {
    format!("passes: [{{type: amount_date, {}}}]", limits.yaml())
}

/// Only rows without a choice pair, and the others list theirs.
pub fn check(books: &[Vec<Row>], limits: Limits, events: &Events) {
    assert_eq!(events.pairs(), model(&books[0], &books[1], limits));

    let kinds = ["unmatched_left", "unmatched_right"];
    for (own, other) in [(0, 1), (1, 0)] {
        for open in events.of(kinds[own]) {
            let row = &books[own][position(open)];
            let suits = |&at: &usize| match own {
                0 => may_pair(limits, row, &books[1][at]),
                _ => may_pair(limits, &books[0][at], row),
            };
            let possible: Vec<usize> = events.of(kinds[other]).map(position).filter(suits).collect();
            let listed = positions(&open["candidates"]);
            let count = |rows: &[usize]| families(rows.iter().map(|&at| &books[other][at])).len();
            assert!(listed.iter().all(|at| possible.contains(at)));
            assert_eq!([listed.len(), count(&listed)], [count(&possible).min(5); 2]);
        }
    }
}
