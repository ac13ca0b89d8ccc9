//! `xlsx`: the summary, the proof, and a sheet for each kind of event, exceptions first.

use std::io::Write;

use super::flat::Alternative;
use super::listing::Listing;
use super::overview::{Counts, overview};
use super::workbook::Workbook;
use super::{Events, Heading};
use crate::error::Result;

pub(super) fn write(heading: &Heading, counts: &Counts, events: &mut Events, out: &mut dyn Write) -> Result<()> {
    let mut workbook = Workbook::new(events.workspace(), &overview(heading, counts))?;
    let mut kinds = events.kinds();
    kinds.sort_by_key(|kind| !kind.is_exception());
    for kind in kinds {
        let (listing, mut alternative) = (Listing::new(heading, kind, false), Alternative::default());
        let mut list = workbook.list(kind.title(), listing.columns());
        events.for_each(kind, |event| list.push(listing.values(event, alternative.follow(event))))?;
        list.finish()?;
    }
    workbook.write(out)
}
