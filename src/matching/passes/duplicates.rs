//! Rows of one source that stand for the same thing: those under one group key, and those of overlapping files.

use super::sides::{Items, for_each_currency, remove_taken, take};
use crate::error::Result;
use crate::index::Side;
use crate::matching::kind::{Bucket, Kind};
use crate::matching::outcomes::{Group, Outcomes};
use crate::matching::plan::DuplicatePolicy;
use crate::matching::tally::Sum;
use crate::source::Source;

pub fn apply_policy(policy: DuplicatePolicy, side: Side, items: &mut Items, outcomes: &mut Outcomes) -> Result<()> {
    for_each_currency(std::array::from_mut(items), |[items], [range], _| match policy {
        DuplicatePolicy::Flag if range.len() > 1 => {
            let mut group = Group::new(Kind::Duplicate, items.get(range.start)?.id, [range.len(), 0]);
            range.into_iter().try_for_each(|at| outcomes.add_member(&mut group, side, &items.get(at)?))
        }
        DuplicatePolicy::Flag | DuplicatePolicy::Keep => Ok(()),
        DuplicatePolicy::Merge => drop_rows(range.start + 1..range.end, side, items, outcomes),
        DuplicatePolicy::Latest => drop_rows(range.start..range.end - 1, side, items, outcomes),
    })
}

/// Of equal transactions, in file order, keeps as many as the file that has the most of them.
pub fn drop_overlap(source: &Source, side: Side, items: &mut Items, outcomes: &mut Outcomes) -> Result<()> {
    let (mut start, mut most) = (0, 0);
    while start < items.len() {
        let file = source.file_of(items.get(start)?.id);
        let end = items.partition_point(start, |item| source.file_of(item.id) == file)?;
        (start, most) = (end, most.max(end - start));
    }
    drop_rows(most..items.len(), side, items, outcomes)?;
    remove_taken(items)
}

fn drop_rows(range: std::ops::Range<usize>, side: Side, items: &mut Items, outcomes: &mut Outcomes) -> Result<()> {
    for at in range {
        let item = take(items, at)?;
        outcomes.count(Bucket::DroppedDuplicates, side, item.currency, Sum::of(item.amount));
    }
    Ok(())
}
