//! One worker's way from verdicts to events: it fetches the rows of a few verdicts, reads them together, and tells each.

use bumpalo::Bump;

use super::event::{Event, Raw, Row, RowName};
use super::pipeline::{Page, Piece};
use crate::error::Result;
use crate::matching::Books;
use crate::matching::book::Book;
use crate::matching::kind::{Kind, Reason};
use crate::matching::plan::{GroupBy, Method};
use crate::matching::reader::{Purpose, RowReader};
use crate::matching::verdict::{NO_STEP, Step, Verdict};
use crate::short;
use crate::source::{Fetcher, Resident, RowId, Wish};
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
    /// `residents` and `raw_orders` go by source.
    pub fn new(books: &'e Books<'e>, residents: &'e [Option<Resident>], raw_orders: &'e [Vec<usize>]) -> Teller<'e> {
        let reader = |(position, book): (usize, &'e Book)| Reader {
            position,
            fetcher: book.source.fetcher(residents[position].as_ref()),
            rows: book.reader(),
            raw_order: &raw_orders[position],
            scratch: Bump::new(),
        };
        Teller { books, readers: books.books.iter().enumerate().map(reader).collect() }
    }

    /// Hands over each event, with a bound on the bytes of its records.
    #[inline(always)]
    pub fn tell(&mut self, kind: Kind, page: &Page, mut each: impl FnMut(&Event, usize) -> Result<()>) -> Result<()> {
        let Teller { books, readers } = self;
        let mut story = Story { events: page.items_before, ..Story::default() };
        let (mut rest, mut batch_len) = (&page.bytes[..], BATCH_ROWS);
        let mut wishes = vec![Vec::with_capacity(BATCH_ROWS); readers.len()];
        while !rest.is_empty() {
            list_wishes(books, rest, batch_len, &mut wishes);
            let rows = readers.iter_mut().zip(&wishes).map(|(reader, wishes)| reader.read(wishes));
            let read = rows.collect::<Result<Vec<_>>>()?;
            let text_bytes = read.iter().map(|(_, bytes)| bytes).sum();
            let mut rows: Vec<_> = read.iter().map(|(rows, _)| rows.iter()).collect();
            let mut told = 0;
            while let Some((lead, body, later)) = framing::take_record(rest).filter(|_| told < batch_len) {
                let (verdict, step, copy) = Verdict::read(body);
                // A reader stops short at long records, and at a file of another shape.
                let mut next = |wish: Wish| rows[books.position_of(wish.id)].next();
                let [row, right] = shown_rows(lead, verdict, copy);
                let (row, right) = (row.map(&mut next), right.map(&mut next));
                if matches!(row, Some(None)) || matches!(right, Some(None)) {
                    break;
                }
                story.follow(books, lead, verdict);
                if let Some(row) = row.flatten() {
                    each(&story.event(books, kind, (verdict, step), row, right.flatten()), text_bytes)?;
                }
                (rest, told) = (later, told + 1);
            }
            batch_len = BATCH_ROWS.min(2 * told);
        }
        Ok(())
    }
}

/// The row of a verdict, and the right row of a pair. A note shows none.
#[inline(always)]
fn shown_rows<'p>(lead: u64, verdict: Verdict, copy: &'p [u8]) -> [Option<Wish<'p>>; 2] {
    let lead = Some(Wish { id: RowId(lead), copy: &[] });
    match verdict {
        Verdict::Pair { right, .. } => [lead, Some(Wish { id: right, copy })],
        Verdict::Member { row, .. } => [Some(Wish { id: row, copy }), None],
        Verdict::Near(_) | Verdict::Candidates(_) | Verdict::PassedOver(_) => [None, None],
        Verdict::Single | Verdict::Skipped(_) | Verdict::Check(_) => [lead, None],
    }
}

/// Sets `wishes`, which go by source, to the rows that the first `count` of `verdicts` show.
#[inline(never)]
fn list_wishes<'p>(books: &Books, verdicts: &'p [u8], count: usize, wishes: &mut [Vec<Wish<'p>>]) {
    wishes.iter_mut().for_each(Vec::clear);
    for (lead, body) in framing::records(verdicts).take(count) {
        let (verdict, _, copy) = Verdict::read(body);
        for wish in shown_rows(lead, verdict, copy) {
            let Some(wish) = wish else { break };
            wishes[books.position_of(wish.id)].push(wish);
        }
    }
}

impl Reader<'_> {
    /// The first few of `wishes` or all, and the bytes of their records.
    #[inline(never)]
    fn read(&mut self, wishes: &[Wish]) -> Result<(&[Row<'_>], usize)> {
        if wishes.is_empty() {
            // There may be many counterparts, which mostly come one after the other.
            self.fetcher.rest();
            self.scratch = Bump::new();
            return Ok((&[], 0));
        }
        self.scratch.reset();
        let (batch, source, scratch) = (self.fetcher.batch(wishes)?, &self.rows.book.source, &self.scratch);
        let purpose = if self.raw_order.is_empty() { Purpose::Showing } else { Purpose::ShowingRaw };
        let mut readings = self.rows.read(&batch, purpose, scratch);
        if let Some((at, error)) = readings.faults.iter_mut().next() {
            return source.check_unchanged().and(Err(batch.locate(*at, error.clone())));
        }
        let bare = &*scratch.alloc(Raw {
            columns: source.columns().names(),
            cells: &[],
            order: self.raw_order,
            standardized: &[],
        });
        let raws = &*short::collect_in(scratch, readings.remarks, |remarks| Raw {
            cells: remarks.raw,
            standardized: remarks.standardized,
            ..*bare
        });
        let (name, source_position) = (source.name(), self.position);
        let transactions = &*short::collect_in(
            scratch,
            0..batch.ids.len(),
            #[inline(always)]
            |at| readings.transactions.get(at),
        );
        let rows = short::collect_in(
            scratch,
            transactions.iter().enumerate(),
            #[inline(always)]
            |(at, transaction)| {
                let (place, raw) = (batch.place(at), raws.get(at).unwrap_or(bare));
                let name = RowName { source: name, source_position, number: place.row };
                Row { name, file: place.path, line: place.line, transaction, raw }
            },
        );
        Ok((rows, batch.text_bytes()))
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
        // Steps count on through the counterparts. Most jobs have one, and are spared the division.
        let pass_of = |step: usize| passes.get(step).unwrap_or_else(|| &passes[step % passes.len()]);
        let method = is_made_by_pass.then(|| &pass_of(step.into()).method);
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
                let (left, right) = (row.transaction, right.transaction);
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
