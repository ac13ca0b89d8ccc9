//! `html`: one page with the verdict, two charts, the proof and the largest exceptions.

mod chart;
mod largest;
mod markup;
mod open_money;
mod page;

use std::io::Write;

pub(crate) use largest::Largest;
pub(crate) use page::Page;

use self::open_money::OpenMoney;
use super::flat::Alternative;
use super::listing::Listing;
use super::overview::{Counts, overview};
use super::{Event, Events, Heading};
use crate::error::Result;

pub(super) fn write(heading: &Heading, counts: &Counts, events: &mut Events, out: &mut dyn Write) -> Result<()> {
    let (mut page, mut open_money) = (Page::new(events.workspace()), OpenMoney::new(heading));
    for kind in events.kinds().into_iter().filter(|kind| kind.is_exception()) {
        let (listing, mut alternative) = (Listing::new(heading, kind, true), Alternative::default());
        let (mut list, mut size) = (Largest::new(listing.columns()), 0_u128);
        events.for_each(kind, |event| {
            open_money.add(event);
            size = size.saturating_add(size_of_line(heading, event));
            // The size of a group is known only at its end.
            if event.member.is_some() || list.wants(size) {
                list.push_line(listing.values(event, alternative.follow(event)));
            }
            if event.is_last() {
                list.end_item(std::mem::take(&mut size));
            }
            Ok(())
        })?;
        page.add_list(&kind.title_in(heading), list, "The largest")?;
    }
    page.write(&overview(heading, counts), &open_money.into_charts(), out)
}

/// The money at stake, in millionths of a major unit, so that yen and euros are ranked by their face value.
fn size_of_line(heading: &Heading, event: &Event<'_>) -> u128 {
    let minor = match event.check {
        Some(check) => check.diff_minor.into(),
        None if event.kind.is_amount_diff() => event.shown_diff_minor().unwrap_or(0),
        None => event.row.transaction.amount.into(),
    };
    minor.unsigned_abs().saturating_mul(1_000_000) / heading.minor_units(event.currency()) as u128
}
