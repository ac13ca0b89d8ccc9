//! The report as one page: the verdict, mismatches by column, the proof, and the first rows of each list.

use std::io::Write;

use super::report::TableReport;
use super::sample::SampleKind;
use crate::error::Result;
use crate::report::html::{Largest, Page};

/// A page has no room for more cells of a missing row.
const COLUMNS_MAX: usize = 24;

impl TableReport<'_> {
    /// Writes one self-contained page.
    pub fn write_html(mut self, out: &mut dyn Write) -> Result<()> {
        let (names, mut page) = (self.names(), Page::new(self.tables.workspace));
        for kind in [SampleKind::ValueMismatch, SampleKind::MissingInTarget, SampleKind::MissingInSource] {
            let (mut title, mut columns) = (kind.title().to_owned(), kind.columns(names));
            if kind != SampleKind::ValueMismatch && columns.len() > COLUMNS_MAX {
                title += &format!(" ({COLUMNS_MAX} of {} columns)", columns.len());
                columns.truncate(COLUMNS_MAX);
            }
            let mut list = Largest::new(columns);
            self.for_each(kind, |sample| {
                let size = sample.differences().count() as u128;
                if list.wants(size) {
                    sample.for_each_line(names, |values| {
                        list.push_line(values);
                        Ok(())
                    })?;
                }
                list.end_item(size);
                Ok(())
            })?;
            let choice = if kind == SampleKind::ValueMismatch { "The most different" } else { "The first" };
            page.add_list(&title, list, choice)?;
        }
        page.write(&self.overview(), &[], out)
    }
}
