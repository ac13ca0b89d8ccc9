//! `name_tokens_one_to_one`.

use proptest::prelude::*;
use proptest::sample::select;
use tieout::rules::phonetic::Codec;

use crate::models::books::{Job, Limits, Row, position};
use crate::models::names;
use crate::random::{books, books_across_bands, limits, seeded};

const PASS: &str = "passes: [{type: name_tokens_one_to_one}]";

fn check(books: &[Vec<Row>], limits: Limits, threshold: f64, codec: Option<Codec>, toy_bytes: Option<usize>) {
    let events = Job::new(books, &names::pair_keys(limits, threshold, codec)).events(toy_bytes);
    names::check(books, limits, threshold, codec, &events);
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
    fn an_edge_between_bands_changes_no_pair(
        (books, limits) in books_across_bands(1..100),
        toy_bytes in select(vec![None, Some(2048)]),
    ) {
        check(&books, limits, 0.3, None, toy_bytes);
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
