//! The `name_tokens_one_to_one` pass, on names that are words with a space between them.

use std::collections::BTreeSet;

use tieout::rules::phonetic::Codec;

use super::books::{Events, Limits, Row};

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

pub fn pair_keys(limits: Limits, threshold: f64, codec: Option<Codec>) -> String {
    let phonetic = codec.map(|codec| format!("phonetic: {}, ", codec.name())).unwrap_or_default();
    let pass = format!("{{type: name_tokens_one_to_one, {phonetic}{}}}", limits.yaml());
    format!("name_match_threshold: {threshold}, passes: [{pass}]")
}

pub fn check(books: &[Vec<Row>], limits: Limits, threshold: f64, codec: Option<Codec>, events: &Events) {
    let expected = model(books, limits, threshold, codec);
    assert_eq!(events.pairs(), Vec::from_iter(expected.iter().map(|&(l, r, _)| (l, r))));
    for (pair, (.., score)) in events.of("match").zip(expected) {
        assert!((pair["score"].as_f64().unwrap() - score).abs() < 1e-3, "{pair}");
    }
}
