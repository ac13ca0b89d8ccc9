//! A result's events, kind by kind, with their rows read again from the files.

use super::event::{Event, Row, RowName};
use super::order::{self, Ordered, PREFETCH_ROWS};
use super::pipeline::{self, Page, Piece};
use crate::error::Result;
use crate::matching::Books;
use crate::matching::book::{Book, RowReader};
use crate::matching::kind::Kind;
use crate::matching::plan::{GroupBy, Method};
use crate::matching::verdict::{Log, NO_STEP, Verdict};
use crate::source::{Fetcher, RowId};
use crate::spill::{Workspace, framing};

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

    /// How many events of `kind` the result lists.
    pub fn listed(&self, kind: Kind) -> u64 {
        self.listed[kind as usize]
    }

    /// Hands over the events of `kind` in order.
    pub fn for_each(&mut self, kind: Kind, mut each: impl FnMut(&Event) -> Result<()>) -> Result<()> {
        let section = std::mem::take(&mut self.ordered.sections[kind as usize]);
        let mut teller = Teller::new(self);
        pipeline::for_each_page(self.workspace(), section, piece_of, |page| teller.tell(kind, &page, &mut each))?;
        self.books.check_unchanged()
    }

    /// Encodes the events of `kind` on all workers, and hands `write` the bytes in order.
    pub fn render(
        &mut self,
        kind: Kind,
        encode: impl Fn(&Event, &mut Vec<u8>) + Sync,
        write: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let section = std::mem::take(&mut self.ordered.sections[kind as usize]);
        if section.records() == 0 {
            return Ok(());
        }
        let mut tellers = self.workspace().per_worker(|| Teller::new(self));
        let render = |teller: &mut Teller, page: &Page, output: &mut pipeline::Output| {
            teller.tell(kind, page, |event| {
                encode(event, &mut output.bytes);
                output.end_record()
            })
        };
        pipeline::render_in_order(self.workspace(), section, piece_of, &mut tellers, render, write)?;
        // Rows are read again to be shown. A result that may show other rows than were matched must not be finished.
        self.books.check_unchanged()
    }
}

#[inline(always)]
fn piece_of(body: &[u8]) -> Piece {
    match Verdict::read(body).0 {
        Verdict::Near(_) | Verdict::Candidates(_) | Verdict::PassedOver(_) => Piece::Preface,
        Verdict::Member { member, .. } if member.position > 0 => Piece::Further,
        _ => Piece::First,
    }
}

/// One worker's way from verdicts to events.
#[repr(align(128))]
struct Teller<'e> {
    books: &'e Books<'e>,
    /// By source: for the rows that come in file order, and for the scattered ones.
    leads: Vec<Reader<'e>>,
    scattered: Vec<Reader<'e>>,
}

#[repr(align(128))]
struct Reader<'e> {
    position: usize,
    fetcher: Fetcher<'e>,
    rows: RowReader<'e>,
    raw_order: &'e [usize],
}

/// The notes that precede a row's verdict.
#[derive(Default)]
struct Notes<'e> {
    row: u64,
    near: Option<RowName<'e>>,
    candidates: Vec<RowName<'e>>,
    reason: Option<crate::matching::kind::Reason>,
}

impl<'e> Teller<'e> {
    fn new(events: &'e Events) -> Teller<'e> {
        let readers = |may_sweep: bool| {
            let reader = |(position, book): (usize, &'e Book)| {
                let sweeps = may_sweep && !events.ordered.is_resident[position];
                let fetcher = if sweeps { book.source.sweeping_fetcher() } else { book.source.random_fetcher() };
                Reader { position, fetcher, rows: book.reader(), raw_order: &events.raw_orders[position] }
            };
            events.books.books.iter().enumerate().map(reader).collect()
        };
        Teller { books: events.books, leads: readers(true), scattered: readers(false) }
    }

    fn name(&self, id: RowId) -> RowName<'e> {
        let source_position = self.books.position_of(id);
        let source = &self.books.books[source_position].source;
        RowName { source: source.name(), source_position, number: source.row_of(id) }
    }

    #[inline(always)]
    fn prefetch(&self, lead: u64, body: &[u8]) {
        let (verdict, _, copy) = Verdict::read(body);
        let scattered = verdict.scattered_row().filter(|_| copy.is_empty());
        for id in scattered.into_iter().chain([RowId(lead)]) {
            self.leads[self.books.position_of(id)].fetcher.prefetch(id);
        }
    }

    #[inline(always)]
    fn tell(&mut self, kind: Kind, page: &Page, mut each: impl FnMut(&Event) -> Result<()>) -> Result<()> {
        let books = self.books;
        let mut ahead = framing::records(&page.bytes);
        let (mut events, mut notes) = (page.items_before, Notes::default());
        for (at, (lead, body)) in framing::records(&page.bytes).enumerate() {
            if at % PREFETCH_ROWS == 0 {
                ahead.by_ref().take(PREFETCH_ROWS).for_each(|(lead, body)| self.prefetch(lead, body));
            }
            let (verdict, step, copy) = Verdict::read(body);
            if notes.row != lead {
                (notes.row, notes.near, notes.reason) = (lead, None, None);
                notes.candidates.clear();
            }
            match verdict {
                Verdict::Near(id) => notes.near = Some(self.name(id)),
                Verdict::PassedOver(reason) | Verdict::Skipped(reason) => notes.reason = Some(reason),
                Verdict::Candidates(ids) => {
                    let ids = ids.as_chunks().0.iter().map(|id| RowId(u64::from_ne_bytes(*id)));
                    notes.candidates = ids.map(|id| self.name(id)).collect();
                }
                _ => {}
            }
            match piece_of(body) {
                Piece::Preface => continue,
                Piece::First => events += 1,
                Piece::Further => {}
            }

            let (row, mut right) = (RowId(lead), None);
            let row = match verdict {
                Verdict::Member { row, .. } => self.scattered[books.position_of(row)].read(row, copy)?,
                Verdict::Pair { right: id, .. } => {
                    right = Some(self.scattered[books.position_of(id)].read(id, copy)?);
                    self.leads[0].read(row, &[])?
                }
                _ => self.leads[books.position_of(row)].read(row, &[])?,
            };
            let passes = &books.plan.passes;
            let is_made_by_pass = step != NO_STEP && !matches!(verdict, Verdict::Single | Verdict::Check(_));
            let method = is_made_by_pass.then(|| &passes[usize::from(step) % passes.len()].method);
            let mut event = Event {
                kind,
                ordinal: events - 1,
                row: &row,
                right: right.as_ref(),
                member: None,
                pass: method.map(Method::name),
                group_by: match method {
                    Some(Method::OneToMany(key) | Method::ManyToOne(key) | Method::ManyToMany(key)) => *key,
                    _ => GroupBy::GroupKey,
                },
                score: None,
                phonetic: match method {
                    Some(Method::Names(settings)) => settings.phonetic.map(|codec| codec.name()),
                    _ => None,
                },
                diff_minor: 0,
                days_diff: 0,
                near: notes.near,
                candidates: &notes.candidates,
                reason: notes.reason,
                check: None,
            };
            match (verdict, &right) {
                (Verdict::Pair { score, .. }, Some(right)) => {
                    let (left, right) = (&row.transaction, &right.transaction);
                    event.diff_minor = i128::from(left.amount) - i128::from(right.amount);
                    (event.days_diff, event.score) = (left.date.day.abs_diff(right.date.day), score);
                }
                (Verdict::Member { member, diff_minor, days, .. }, _) => {
                    (event.member, event.diff_minor, event.days_diff) = (Some(member), diff_minor, days);
                }
                (Verdict::Check(position), _) => event.check = row.transaction.checks.get(position as usize),
                _ => {}
            }
            each(&event)?;
        }
        Ok(())
    }
}

impl Reader<'_> {
    /// Reads the row from `copy`, or from its file if that is empty.
    #[inline(always)]
    fn read<'a>(&'a mut self, id: RowId, copy: &'a [u8]) -> Result<Row<'a>> {
        let record = if copy.is_empty() { self.fetcher.fetch(id) } else { self.fetcher.read_copy(id, copy) }?;
        let source = &self.rows.book.source;
        let shown = self.rows.show(&record, !self.raw_order.is_empty());
        let shown = shown.map_err(|error| source.check_unchanged().err().unwrap_or_else(|| record.locate(error)))?;
        Ok(Row {
            name: RowName { source: source.name(), source_position: self.position, number: record.row },
            file: record.path(),
            line: record.line,
            transaction: shown.transaction,
            columns: source.columns().names(),
            raw: shown.raw,
            raw_order: self.raw_order,
            standardized: shown.standardized,
        })
    }
}
