//! `amount_date`.

use proptest::prelude::*;
use proptest::sample::select;

use crate::models::amount_date::{check, pair_keys};
use crate::models::books::{Job, Row, positions};
use crate::random::{books, books_across_bands, chains_across_bands, limits, seeded};

proptest! {
    #![proptest_config(seeded(240))]

    #[test]
    fn only_rows_without_a_choice_pair_and_the_others_list_theirs(
        (books, limits) in prop_oneof![(books(2, 1..8), limits()), (books(2, 1..50), limits()), books_across_bands(1..40)],
        toy_bytes in select(vec![None, Some(1024)]),
    ) {
        check(&books, limits, &Job::new(&books, &pair_keys(limits)).events(toy_bytes));
    }

    #[test]
    fn rivals_across_the_edge_of_a_band_see_each_other((books, limits) in chains_across_bands()) {
        check(&books, limits, &Job::new(&books, &pair_keys(limits)).events(None));
    }
}

#[test]
fn equal_rows_pair_off_in_file_order_whatever_their_references() {
    let row = Row::named(0, 999, "Gym");
    let invoices = (0..2000).rev().map(|number| Row { reference: format!("INV{number}"), ..row.clone() }).collect();
    let pairs = Job::new(&[vec![row; 1999], invoices], "passes: [{type: amount_date}]").events(None).pairs();
    assert_eq!(pairs, Vec::from_iter((0..1999).map(|at| (at, at))));
}

#[test]
fn the_nearest_days_are_listed_first() {
    let rights = [1, 9, 20, 12, 10, 30, 7].map(|day| Row::named(day, 5, "Shop")).to_vec();
    let events = Job::new(&[vec![Row::named(10, 5, "Card")], rights], "passes: [{type: amount_date}]").events(None);
    assert_eq!(positions(&events.of("unmatched_left").next().unwrap()["candidates"]), [4, 1, 3, 6, 0]);
}
