//! One worker's way from verdicts to events: it fetches the rows of a few verdicts, reads them together, and tells each.

use bumpalo::Bump;

use super::event::{Event, Row, RowName};
use super::pipeline::{Page, Piece};
use crate::error::Result;
use crate::matching::Books;
use crate::matching::book::Book;
use crate::matching::kind::{Kind, Reason};
use crate::matching::plan::{GroupBy, Method};
use crate::matching::reader::{Purpose, RowReader};
use crate::matching::verdict::{NO_STEP, Step, Verdict};
use crate::source::{Fetcher, RowId};
use crate::spill::framing;
use crate::value::BATCH_ROWS;

#[inline(always)]
pub fn piece_of(body: &[u8]) -> Piece {
    match Verdict::read(body).0 {
        Verdict::Near(_) | Verdict::Candidates(_) | Verdict::PassedOver(_) => Piece::Preface,
        Verdict::Member { member, .. } if member.position > 0 => Piece::Further,
        _ => Piece::First,
    }
}

#[repr(align(128))]
pub struct Teller<'e> {
    books: &'e Books<'e>,
    /// By source.
    readers: Vec<Reader<'e>>,
}

#[repr(align(128))]
struct Reader<'e> {
    position: usize,
    fetcher: Fetcher<'e>,
    rows: RowReader<'e>,
    raw_order: &'e [usize],
    scratch: Bump,
}

/// A row that an event shows.
#[derive(Clone, Copy)]
struct Wanted<'p> {
    id: RowId,
    source: usize,
    /// Its text, if that came with the verdict.
    copy: &'p [u8],
}

/// A verdict of the page in hand.
struct Due<'p> {
    lead: u64,
    body: &'p [u8],
    /// None for a note.
    row: Option<Wanted<'p>>,
    right: Option<Wanted<'p>>,
}

/// What a page has said so far.
#[derive(Default)]
struct Story<'e> {
    events: u64,
    /// The row that the notes below are about.
    noted_row: u64,
    near: Option<RowName<'e>>,
    candidates: Vec<RowName<'e>>,
    reason: Option<Reason>,
}

impl<'e> Teller<'e> {
    /// `is_resident` and `raw_orders` go by source.
    pub fn new(books: &'e Books<'e>, is_resident: &[bool], raw_orders: &'e [Vec<usize>]) -> Teller<'e> {
        let reader = |(position, book): (usize, &'e Book)| {
            let source = &book.source;
            let fetcher = if is_resident[position] { source.random_fetcher() } else { source.sweeping_fetcher() };
            Reader { position, fetcher, rows: book.reader(), raw_order: &raw_orders[position], scratch: Bump::new() }
        };
        Teller { books, readers: books.books.iter().enumerate().map(reader).collect() }
    }

    #[inline(always)]
    pub fn tell(&mut self, kind: Kind, page: &Page, mut each: impl FnMut(&Event) -> Result<()>) -> Result<()> {
        let (books, mut verdicts) = (self.books, framing::records(&page.bytes));
        let (mut story, mut dues) = (Story { events: page.items_before, ..Story::default() }, Vec::new());
        loop {
            // A batch ahead, so that its rows arrive in the cache while this one is told.
            dues.extend(
                verdicts.by_ref().take(2 * BATCH_ROWS - dues.len()).map(|(lead, body)| self.announce(lead, body)),
            );
            if dues.is_empty() {
                return Ok(());
            }
            let count = self.fetch(&dues)?;
            let rows = self.readers.iter_mut().map(Reader::read).collect::<Result<Vec<_>>>()?;
            let mut rows: Vec<_> = rows.iter().map(|rows| rows.iter()).collect();
            let mut next = |wanted: &Wanted| rows[wanted.source].next().expect("each wanted row was read");
            for due in &dues[..count] {
                let (verdict, step, _) = Verdict::read(due.body);
                story.follow(books, due.lead, verdict);
                if let Some(row) = due.row.as_ref().map(&mut next) {
                    each(&story.event(books, kind, (verdict, step), row, due.right.as_ref().map(&mut next)))?;
                }
            }
            dues.drain(..count);
        }
    }

    /// Finds out which rows a verdict shows, and starts loading them.
    #[inline(always)]
    fn announce<'p>(&self, lead: u64, body: &'p [u8]) -> Due<'p> {
        let want = |id, copy: &'p [u8]| {
            let source = self.books.position_of(id);
            if copy.is_empty() {
                self.readers[source].fetcher.prefetch(id);
            }
            Some(Wanted { id, source, copy })
        };
        let (row, right) = match Verdict::read(body) {
            (Verdict::Pair { right, .. }, _, copy) => (want(RowId(lead), &[]), want(right, copy)),
            (Verdict::Member { row, .. }, _, copy) => (want(row, copy), None),
            _ if piece_of(body) == Piece::Preface => (None, None),
            _ => (want(RowId(lead), &[]), None),
        };
        Due { lead, body, row, right }
    }

    /// Fetches the rows of as many verdicts as make a batch, and returns how many that is.
    #[inline(never)]
    fn fetch(&mut self, dues: &[Due]) -> Result<usize> {
        let readers = &mut self.readers[..];
        readers.iter_mut().for_each(|reader| reader.fetcher.clear());
        for (at, due) in dues.iter().enumerate() {
            let fits = |row: &Option<Wanted>| row.is_none_or(|row| readers[row.source].fetcher.has_room_for(row.id));
            if !fits(&due.row) || !fits(&due.right) {
                return Ok(at);
            }
            if let Some(row) = &due.row {
                readers[row.source].fetcher.take(row.id, row.copy)?;
            }
            if let Some(row) = &due.right {
                readers[row.source].fetcher.take(row.id, row.copy)?;
            }
        }
        Ok(dues.len())
    }
}

impl Reader<'_> {
    /// The rows that were fetched.
    #[inline(never)]
    fn read(&mut self) -> Result<Vec<Row<'_>>> {
        let (batch, source) = (self.fetcher.batch()?, &self.rows.book.source);
        let purpose = if self.raw_order.is_empty() { Purpose::Showing } else { Purpose::ShowingRaw };
        self.scratch.reset();
        let mut readings = self.rows.read(&batch, purpose, &self.scratch);
        if let Some((at, error)) = readings.faults.iter_mut().next() {
            return source.check_unchanged().and(Err(batch.locate(*at, error.clone())));
        }
        let (name, source_position, columns, raw_order) =
            (source.name(), self.position, source.columns().names(), self.raw_order);
        let row = |(at, &transaction)| {
            let (place, remarks) = (batch.place(at), readings.remarks.get(at).copied().unwrap_or_default());
            Row {
                name: RowName { source: name, source_position, number: place.row },
                file: place.path,
                line: place.line,
                transaction,
                columns,
                raw: remarks.raw,
                raw_order,
                standardized: remarks.standardized,
            }
        };
        Ok(readings.transactions.iter().enumerate().map(row).collect())
    }
}

impl<'e> Story<'e> {
    #[inline(always)]
    fn follow(&mut self, books: &'e Books, lead: u64, verdict: Verdict) {
        if self.noted_row != lead {
            (self.noted_row, self.near, self.reason) = (lead, None, None);
            self.candidates.clear();
        }
        let name = |id: RowId| {
            let source_position = books.position_of(id);
            let source = &books.books[source_position].source;
            RowName { source: source.name(), source_position, number: source.row_of(id) }
        };
        match verdict {
            Verdict::Near(id) => self.near = Some(name(id)),
            Verdict::PassedOver(reason) => self.reason = Some(reason),
            Verdict::Candidates(ids) => {
                self.candidates = ids.as_chunks().0.iter().map(|id| name(RowId(u64::from_ne_bytes(*id)))).collect();
            }
            Verdict::Skipped(reason) => (self.reason, self.events) = (Some(reason), self.events + 1),
            Verdict::Member { member, .. } => self.events += u64::from(member.position == 0),
            Verdict::Pair { .. } | Verdict::Single | Verdict::Check(_) => self.events += 1,
        }
    }

    #[inline(always)]
    fn event<'a>(
        &'a self,
        books: &Books,
        kind: Kind,
        (verdict, step): (Verdict, Step),
        row: &'a Row<'a>,
        right: Option<&'a Row<'a>>,
    ) -> Event<'a> {
        let passes = &books.plan.passes;
        let is_made_by_pass = step != NO_STEP && !matches!(verdict, Verdict::Single | Verdict::Check(_));
        let method = is_made_by_pass.then(|| &passes[usize::from(step % passes.len() as Step)].method);
        let mut event = Event {
            kind,
            ordinal: self.events - 1,
            row,
            right,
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
            near: self.near,
            candidates: &self.candidates,
            reason: self.reason,
            check: None,
        };
        match (verdict, right) {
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
        event
    }
}
