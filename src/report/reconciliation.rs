//! A finished run: its figures, and the verdicts that its events are read from.

use std::io::Write;

use super::events::Events;
use super::heading::Heading;
use super::rejects;
use crate::error::Result;
use crate::matching::Books;
use crate::matching::kind::Kind;
use crate::matching::verdict::Log;
use crate::spill::Spool;

/// The result of a run. All input has been read and the proof holds; nothing has been written.
pub struct Reconciliation<'b, 'w> {
    /// All of the result that is not an event.
    pub heading: Heading,
    /// What the user should know about the rows that were read.
    pub warnings: Vec<String>,
    pub(crate) books: &'b Books<'w>,
    counts: [u64; Kind::COUNT],
    logs: Vec<Log<'w>>,
    rejects: Vec<Spool<'w>>,
}

impl<'b, 'w> Reconciliation<'b, 'w> {
    pub(crate) fn new(
        books: &'b Books<'w>,
        heading: Heading,
        counts: [u64; Kind::COUNT],
        warnings: Vec<String>,
        logs: Vec<Log<'w>>,
        rejects: Vec<Spool<'w>>,
    ) -> Self {
        Reconciliation { heading, warnings, books, counts, logs, rejects }
    }

    /// The events of `kind`, whether the result mode lists them or not.
    pub fn count(&self, kind: Kind) -> u64 {
        self.counts[kind as usize]
    }

    /// The rows that `on_bad_row: reject` set aside.
    pub fn rejected_rows(&self) -> u64 {
        self.heading.summary.proof.iter().map(|proof| proof.rejected.rows).sum()
    }

    /// Writes the rejected rows as CSV, in file order. They can be written once.
    pub fn write_rejects(&mut self, out: &mut dyn Write) -> Result<()> {
        rejects::write(self.books.workspace, std::mem::take(&mut self.rejects), out)
    }

    /// Puts the events in order. With `shows_raw`, rows carry their cells unless their source has `skip_raw`.
    pub fn into_events(self, shows_raw: bool) -> Result<(Heading, Events<'b, 'w>)> {
        let mode = self.heading.summary.result_mode.unwrap_or_default();
        let listed = Kind::ALL.map(|kind| if mode.lists(kind) { self.count(kind) } else { 0 });
        Ok((self.heading, Events::new(self.books, self.logs, listed, shows_raw)?))
    }
}
