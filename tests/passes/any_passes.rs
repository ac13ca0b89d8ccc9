//! What holds for every list of passes and any number of counterparts.

use proptest::prelude::*;
use proptest::sample::select;

use crate::models::books::{Events, Job};
use crate::models::buckets::{PASS_KINDS, check_buckets, pass_yaml};
use crate::random::{books, limits, seeded};

fn pass() -> impl Strategy<Value = String> {
    (select(&PASS_KINDS[..]), limits()).prop_map(|(kind, limits)| pass_yaml(kind, limits))
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn every_row_lands_in_one_bucket_at_any_budget(
        books in (2..=4usize).prop_flat_map(|sources| books(sources, 40..110)),
        passes in prop::collection::vec(pass(), 1..6),
    ) {
        let job = Job::new(&books, &format!("passes: [{}]", passes.join(", ")));
        let (expected, usage) = job.write(None, 1);
        prop_assert_eq!(usage.temp_disk_bytes, 0);
        check_buckets(&books, &Events::parse(&expected));
        for threads in [1, 2, 7] {
            let (found, usage) = job.write(Some(1024), threads);
            prop_assert!(usage.temp_disk_bytes > 0, "the budget must force a spill");
            prop_assert!(found == expected, "{} threads", threads);
        }
    }
}
