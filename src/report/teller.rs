//! One worker's way from verdicts to events: it fetches the rows of a few verdicts, reads them together, and tells each.

use bumpalo::Bump;

use super::event::{Event, Raw, Row, RowName};
use super::pipeline::{Page, Piece};
use super::story::Story;
use super::wishes::{self, Alike};
use crate::error::Result;
use crate::matching::Books;
use crate::matching::book::Book;
use crate::matching::kind::Kind;
use crate::matching::reader::{Purpose, RowReader};
use crate::matching::verdict::{NO_STEP, Verdict};
use crate::short;
use crate::source::{Fetcher, Resident, Wish};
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
        let mut story = Story::new(books, kind, page.items_before);
        let (mut rest, mut batch_len) = (&page.bytes[..], BATCH_ROWS);
        let mut wishes = vec![Vec::with_capacity(BATCH_ROWS); readers.len()];
        while !rest.is_empty() {
            let alike = wishes::list(books, rest, batch_len, story.noted_row, &mut wishes);
            let rows = readers.iter_mut().zip(&wishes).map(|(reader, wishes)| reader.read(wishes));
            let read = rows.collect::<Result<Vec<_>>>()?;
            let text_bytes = read.iter().map(|(_, bytes)| bytes).sum();
            let mut rows: Vec<_> = read.iter().map(|(rows, _)| rows.iter()).collect();
            let each = &mut |event: &Event| each(event, text_bytes);
            // A reader stops short at long records, and at a file of another shape.
            let told = match alike {
                Some(Alike::Pairs(step, source)) => story.tell_alike(step, read[0].0, Some(read[source].0), each)?,
                Some(Alike::Singles(source)) => story.tell_alike(NO_STEP, read[source].0, None, each)?,
                None => story.tell_any(framing::records(rest).take(batch_len), &mut rows, each)?,
            };
            (rest, batch_len) = (framing::skip(rest, told), BATCH_ROWS.min(2 * told));
        }
        Ok(())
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
        // A short loop for each few fields is quicker than one for all.
        let transactions = readings.transactions.by_row(scratch);
        let (name, file) = (RowName { source: source.name(), source_position: self.position, number: 0 }, "");
        let rows =
            short::collect_in(scratch, transactions, |transaction| Row { name, file, line: 0, transaction, raw: bare });
        rows.iter_mut().zip(raws).for_each(|(row, raw)| row.raw = raw);
        batch.for_each_place(
            rows,
            #[inline(always)]
            |row, place| (row.name.number, row.file, row.line) = (place.row, place.path, place.line),
        );
        Ok((rows, batch.text_bytes()))
    }
}
