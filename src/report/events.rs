//! A result's events, kind by kind, with their rows read again from the files.

use super::event::Event;
use super::order::{self, Ordered};
use super::pipeline::{self, Page};
use super::teller::{Teller, piece_of};
use crate::error::Result;
use crate::matching::Books;
use crate::matching::book::Book;
use crate::matching::kind::Kind;
use crate::matching::verdict::Log;
use crate::spill::Workspace;

/// The events that a result lists. Each kind can be read once.
pub struct Events<'b, 'w> {
    books: &'b Books<'w>,
    ordered: Ordered<'w>,
    listed: [u64; Kind::COUNT],
    /// For each source, the columns of `raw`. Empty if it is not shown.
    raw_orders: Vec<Vec<usize>>,
}

impl<'b, 'w> Events<'b, 'w> {
    pub(super) fn new(
        books: &'b Books<'w>,
        logs: Vec<Log<'w>>,
        listed: [u64; Kind::COUNT],
        shows_raw: bool,
    ) -> Result<Self> {
        let raw_order = |book: &Book| {
            let names = book.source.columns().names();
            let mut order: Vec<usize> = (0..names.len()).filter(|_| shows_raw && !book.plan.skip_raw).collect();
            order.sort_by_key(|&column| &names[column]);
            order.dedup_by_key(|column| &names[*column]);
            order
        };
        let ordered = order::order(books, logs)?;
        books.workspace.progress.begin("finalization", None, ordered.sections.iter().map(|kind| kind.records()).sum());
        Ok(Events { books, ordered, listed, raw_orders: books.books.iter().map(raw_order).collect() })
    }

    pub(crate) fn workspace(&self) -> &'w Workspace {
        self.books.workspace
    }

    fn teller(&self) -> Teller<'_> {
        Teller::new(self.books, &self.ordered.residents, &self.raw_orders)
    }

    /// How many events of `kind` the result lists.
    pub fn listed(&self, kind: Kind) -> u64 {
        self.listed[kind as usize]
    }

    /// Hands over the events of `kind` in order.
    pub fn for_each(&mut self, kind: Kind, mut each: impl FnMut(&Event) -> Result<()>) -> Result<()> {
        let section = std::mem::take(&mut self.ordered.sections[kind as usize]);
        let mut teller = self.teller();
        pipeline::for_each_page(self.workspace(), section, piece_of, |page| {
            teller.tell(kind, &page, |event, _| each(event))
        })?;
        self.books.check_unchanged()
    }

    /// Encodes the events of `kind` on all workers, and hands `write` the bytes in order.
    pub fn render(
        &mut self,
        kind: Kind,
        encode: impl Fn(&Event, &mut Vec<u8>) + Sync,
        write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<()> {
        let section = std::mem::take(&mut self.ordered.sections[kind as usize]);
        if section.records() == 0 {
            return Ok(());
        }
        let mut tellers = self.workspace().per_worker(|| self.teller());
        let render = |teller: &mut Teller, page: &Page, output: &mut pipeline::Output| {
            teller.tell(kind, page, |event, text_bytes| {
                output.begin_record(text_bytes).map(|()| encode(event, &mut output.bytes))
            })
        };
        pipeline::render_in_order(self.workspace(), section, piece_of, &mut tellers, render, write)?;
        // Rows are read again to be shown. A result that may show other rows than were matched must not be finished.
        self.books.check_unchanged()
    }
}
