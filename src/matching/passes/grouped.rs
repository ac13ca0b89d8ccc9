//! `one_to_many`, `many_to_one` and `many_to_many`: all free rows under a key, sum against sum.

use std::ops::Range;

use super::sides::{Items, SIDES, Sides, for_each_currency, take};
use crate::error::Result;
use crate::index::Side;
use crate::matching::kind::Kind;
use crate::matching::outcomes::{Group, Outcomes};
use crate::matching::tolerance::{Agreement, Tolerance};

/// `single` is the side that may have one row only: more make the group ambiguous.
pub fn run(single: Option<Side>, tolerance: &Tolerance, sides: &mut Sides, outcomes: &mut Outcomes) -> Result<()> {
    for_each_currency(&mut sides.rows, |rows, ranges, currency| {
        let counts = [ranges[0].len(), ranges[1].len()];
        let first = usize::from(counts[0] == 0);
        let lead = rows[first].get(ranges[first].start)?.id;
        let mut group = if single.is_some_and(|side| counts[side as usize] > 1) {
            Group::new(Kind::AmbiguousGroup, lead, counts)
        } else if counts.contains(&0) {
            return Ok(());
        } else {
            let (left, right) = (Span::of(&mut rows[0], &ranges[0])?, Span::of(&mut rows[1], &ranges[1])?);
            let days = left.last_day.abs_diff(right.first_day).max(right.last_day.abs_diff(left.first_day));
            let Some(agreement) = tolerance.judge(left.amount, right.amount, days) else { return Ok(()) };
            let mut group = Group::new(kind_of(agreement, single), lead, counts);
            outcomes.measure(&mut group, currency, left.amount - right.amount, days);
            group
        };
        for ((side, items), range) in SIDES.into_iter().zip(rows).zip(ranges) {
            range.into_iter().try_for_each(|at| outcomes.add_member(&mut group, side, &take(items, at)?))?;
        }
        Ok(())
    })
}

fn kind_of(agreement: Agreement, single: Option<Side>) -> Kind {
    match (agreement, single == Some(Side::Left)) {
        (Agreement::Match, true) => Kind::GroupedMatch,
        (Agreement::AmountDiffers, true) => Kind::GroupedAmountDiff,
        (Agreement::DateDiffers, true) => Kind::GroupedTimingDiff,
        (Agreement::Match, false) => Kind::ManyToManyMatch,
        (Agreement::AmountDiffers, false) => Kind::ManyToManyAmountDiff,
        (Agreement::DateDiffers, false) => Kind::ManyToManyTimingDiff,
    }
}

/// The sum and the days of some rows.
struct Span {
    amount: i128,
    first_day: i32,
    last_day: i32,
}

impl Span {
    fn of(items: &mut Items, range: &Range<usize>) -> Result<Span> {
        let mut span = Span { amount: 0, first_day: i32::MAX, last_day: i32::MIN };
        for at in range.clone() {
            let item = items.get(at)?;
            span.amount += i128::from(item.amount);
            (span.first_day, span.last_day) = (span.first_day.min(item.day), span.last_day.max(item.day));
        }
        Ok(span)
    }
}
