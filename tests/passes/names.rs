//! `name_tokens_one_to_one`.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;
use tieout::rules::phonetic::Codec;

use crate::books::{Job, Limits, Row, books, limits, position, seeded};

const PASS: &str = "passes: [{type: name_tokens_one_to_one}]";

fn words(row: &Row) -> Vec<String> {
    let words: BTreeSet<_> = row.name.split(' ').filter(|word| word.len() >= 2).map(str::to_uppercase).collect();
    words.into_iter().collect()
}

/// Tries every way to give each left word a right word of its own.
fn shared(left: &[String], right: &[String], codec: Option<Codec>) -> usize {
    let Some((word, rest)) = left.split_first() else { return 0 };
    let is_alike = |&at: &usize| *word == right[at] || codec.is_some_and(|codec| codec.sounds_alike(word, &right[at]));
    let with = |at: usize| 1 + shared(rest, &[&right[..at], &right[at + 1..]].concat(), codec);
    (0..right.len()).filter(is_alike).map(with).max().unwrap_or(0).max(shared(rest, right, codec))
}

/// Scores every pair, and takes them best first.
fn model(books: &[Vec<Row>], limits: Limits, threshold: f64, codec: Option<Codec>) -> Vec<(usize, usize, f64)> {
    let mut possible = Vec::new();
    let right_words: Vec<_> = books[1].iter().map(words).collect();
    for (l, left) in books[0].iter().enumerate() {
        let own = words(left);
        for (r, right) in books[1].iter().enumerate().filter(|(_, right)| limits.allow(left, right)) {
            let shared = shared(&own, &right_words[r], codec);
            let score = shared as f64 / (own.len() + right_words[r].len() - shared).max(1) as f64;
            let (days, gap) = ((left.day - right.day).abs(), (left.amount - right.amount).abs());
            let are_twins = own == right_words[r] && days == 0 && gap == 0;
            if score > threshold {
                possible.push((-score, days, gap, !are_twins, l, r));
            }
        }
    }
    possible.sort_by(|one, other| one.partial_cmp(other).unwrap());
    let mut pairs: Vec<(usize, usize, f64)> = Vec::new();
    for (score, .., l, r) in possible {
        if pairs.iter().all(|pair| pair.0 != l && pair.1 != r) {
            pairs.push((l, r, -score));
        }
    }
    pairs.sort_by_key(|pair| pair.0);
    pairs
}

fn check(books: &[Vec<Row>], limits: Limits, threshold: f64, codec: Option<Codec>, toy_bytes: Option<usize>) {
    let phonetic = codec.map(|codec| format!("phonetic: {}, ", codec.name())).unwrap_or_default();
    let pass = format!("{{type: name_tokens_one_to_one, {phonetic}{}}}", limits.yaml());
    let events = Job::new(books, &format!("name_match_threshold: {threshold}, passes: [{pass}]")).events(toy_bytes);
    let expected = model(books, limits, threshold, codec);
    assert_eq!(events.pairs(), Vec::from_iter(expected.iter().map(|&(l, r, _)| (l, r))));
    for (pair, (.., score)) in events.of("match").zip(expected) {
        assert!((pair["score"].as_f64().unwrap() - score).abs() < 1e-3, "{pair}");
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn pairs_are_taken_best_first(
        books in books(2, 1..160),
        limits in limits(),
        threshold in select(vec![0.2, 0.5, 0.7]),
        toy_bytes in select(vec![None, Some(2048)]),
    ) {
        check(&books, limits, threshold, None, toy_bytes);
    }

    #[test]
    fn words_that_sound_alike_are_shared(
        books in books(2, 1..25),
        limits in limits(),
        codec in select(vec![Codec::Soundex, Codec::Metaphone, Codec::DoubleMetaphone, Codec::Nysiis]),
    ) {
        check(&books, limits, 0.4, Some(codec), None);
    }
}

#[test]
fn the_index_finds_a_word_by_either_of_its_sounds() {
    let mut rights: Vec<_> = (0..100).map(|number| Row::named(0, 5, &format!("Lee {number:03}"))).collect();
    rights.push(Row::named(0, 5, "Schmidt Ltd"));
    let pass = "passes: [{type: name_tokens_one_to_one, phonetic: double_metaphone}]";
    assert_eq!(Job::new(&[vec![Row::named(0, 5, "Smith Ltd")], rights], pass).events(None).pairs(), [(0, 100)]);
}

#[test]
fn common_words_do_not_hide_a_rare_one() {
    let book =
        |suffix: &str| (0..3000).map(|n| Row::named(0, 999, &format!("Acme Holdings {n:04} {suffix}"))).collect();
    let pairs = Job::new(&[book(""), book("Ltd")], PASS).events(None).pairs();
    assert_eq!(pairs, Vec::from_iter((0..3000).map(|at| (at, at))));
}

#[test]
fn a_row_with_over_a_thousand_candidates_stays_open() {
    let events = |count: usize| {
        let rights = (0..count).map(|number| Row::named(0, 5, &format!("Acme Trading {number:04}"))).collect();
        Job::new(&[vec![Row::named(0, 5, "Acme Trading")], rights], PASS).events(None)
    };
    assert_eq!(events(1000).pairs(), [(0, 0)]);
    let crowded = events(1001);
    let open: Vec<_> = crowded.of("unmatched_left").map(|row| (position(row), row["reason"].as_str())).collect();
    assert_eq!(open, [(0, Some("candidate_limit_exceeded"))]);
}

#[test]
fn equal_word_sets_count_once() {
    let rights = (0..1500).map(|day| Row::named(day, 5, "Acme Trading Ltd")).collect();
    assert_eq!(Job::new(&[vec![Row::named(700, 5, "Acme Trading")], rights], PASS).events(None).pairs(), [(0, 700)]);
}

#[test]
fn the_largest_amounts_do_not_wrap() {
    let book = |amounts: [i64; 2]| amounts.map(|amount| Row::named(0, amount, "Acme")).to_vec();
    let books = [book([i64::MAX, -i64::MAX]), book([3 - i64::MAX, i64::MAX - 3])];
    for pass in ["name_tokens_one_to_one", "amount_date"] {
        let job = Job::new(&books, &format!("amount_tolerance_pct: 100, passes: [{{type: {pass}}}]"));
        assert_eq!(job.events(None).pairs(), [(0, 1), (1, 0)]);
    }
}
