//! Puts verdicts into the result's order, each with the text of any row that could not be read in that order.
//!
//! A result goes by left row, so those are read in one sweep, but their partners lie all over the right files. If
//! most of a file is needed and it fits the budget, it is read at random. Otherwise the verdicts are first sorted
//! by partner, the file is swept once, and each verdict takes a copy of its partner's record along.

use std::sync::Mutex;

use crate::error::Result;
use crate::matching::Books;
use crate::matching::book::Book;
use crate::matching::kind::Kind;
use crate::matching::verdict::{Extent, Log, Verdict};
use crate::short::Append;
use crate::source::{Resident, RowId, Wish};
use crate::spill::{MIB, Ranges, Sorted, SortedPart, Sorter, framing};
use crate::value::BATCH_ROWS;

/// A file this small may stay resident whatever is needed of it.
const SMALL_SOURCE_BYTES: u64 = 16 * MIB as u64;
/// A verdict of a pair as it is sorted, with its slot in the sort buffer.
const VERDICT_BYTES: u64 = 32;

pub struct Ordered<'w> {
    /// By kind.
    pub sections: Vec<Sorted<'w>>,
    /// For each source, its text, unless its scattered rows are carried along.
    pub residents: Vec<Option<Resident>>,
}

pub fn order<'w>(books: &Books<'w>, logs: Vec<Log<'w>>) -> Result<Ordered<'w>> {
    let workspace = books.workspace;
    let Stay { is_resident, carried_rows, carried_bytes } = Stay::choose(books, &logs);
    let extent_of = |kind: usize| logs.iter().fold(Extent::EMPTY, |all, log| all.merged(log.extents[kind]));
    let extents: [Extent; Kind::COUNT] = std::array::from_fn(extent_of);
    let records = extents.iter().map(|extent| extent.records).sum::<u64>().max(1);
    let parts = workspace.parts_for(records * VERDICT_BYTES + carried_bytes) as u64;
    let ranges =
        extents.map(|extent| Ranges::new(extent.low, extent.high, (parts * extent.records / records) as usize));

    let carried =
        || books.books.iter().zip(&is_resident).filter(|(_, is_resident)| !**is_resident).map(|(book, _)| book);
    let needing = |book: &&Book| logs.iter().any(|log| log.scattered[books.position_of(book.source.first_id())].0 > 0);
    let low = carried().find(needing).map_or(0, |book| book.source.first_id().0);
    let high = carried().rfind(needing).map_or(0, |book| book.source.last_id().0);
    let by_partner = Ranges::new(low, high, workspace.parts_for(carried_rows * VERDICT_BYTES));

    workspace.progress.begin("ordering", None, carried_rows);
    let new_sections = || ranges.map(|ranges| Sorter::new(workspace, ranges));
    let mut workers = workspace.per_worker(|| (new_sections(), Sorter::new(workspace, by_partner)));
    let tasks = if records < 4096 { 1 } else { logs.len() };
    let logs = Mutex::new(logs);
    workspace.spread(&mut workers, tasks, |(sections, by_partner), _| {
        while let Some(log) = { logs.lock().unwrap().pop() } {
            log.spool.for_each(|lead, body| match Verdict::read(body).0.scattered_row() {
                Some(row) if carried_rows > 0 && !is_resident[books.position_of(row)] => {
                    by_partner.push_with(row.0, size_of::<u64>() + body.len(), |out| {
                        out.append_array(lead.to_le_bytes());
                        out.append_short(body);
                    })
                }
                _ => sections[Verdict::kind_of(body)].push(lead, body),
            })?;
        }
        Ok(())
    })?;

    let (mut sections, by_partner): (Vec<_>, Vec<_>) = workers.into_iter().unzip();
    Sorted::from_sorters(by_partner)?
        .for_each_part(workspace, &mut sections, |sections, part| attach_texts(books, part, sections))?;

    let mut by_worker: Vec<_> = sections.into_iter().map(IntoIterator::into_iter).collect();
    let section = |_| Sorted::from_sorters(by_worker.iter_mut().filter_map(Iterator::next));
    let sections = (0..Kind::COUNT).map(section).collect::<Result<_>>()?;
    let resident =
        |(book, is_resident): (&Book, bool)| is_resident.then(|| book.source.make_resident(workspace)).transpose();
    Ok(Ordered { sections, residents: books.books.iter().zip(is_resident).map(resident).collect::<Result<_>>()? })
}

/// Which sources stay in memory, and how much of the others has to be carried along.
#[derive(Default)]
struct Stay {
    is_resident: Vec<bool>,
    carried_rows: u64,
    carried_bytes: u64,
}

impl Stay {
    fn choose(books: &Books, logs: &[Log]) -> Stay {
        let (budget, mut stay) = (&books.workspace.budget, Stay::default());
        let mut room_bytes = budget.index_bytes.saturating_sub(2 * budget.sort_bytes) as u64;
        for (at, book) in books.books.iter().enumerate() {
            let (bytes, rows) = (book.source.bytes(), book.source.rows().max(1));
            let needed: u64 = logs.iter().map(|log| log.scattered[at].0).sum();
            // The left side never stays resident for its size alone: memory must not grow with it.
            let is_worth_it = bytes <= SMALL_SOURCE_BYTES || at > 0 && needed >= rows / 2;
            stay.is_resident.push(needed > 0 && is_worth_it && bytes <= room_bytes);
            if stay.is_resident[at] {
                room_bytes -= bytes;
            } else {
                stay.carried_rows += needed;
                stay.carried_bytes += needed * (bytes / rows);
            }
        }
        stay
    }
}

/// Moves verdicts that are sorted by partner into their `sections`, each with its partner's text.
fn attach_texts(books: &Books, requests: SortedPart, sections: &mut [Sorter]) -> Result<()> {
    let (mut source, mut fetcher) = (0, books.books[0].source.fetcher(None));
    let mut attach = |requests: &[u8]| {
        let wishes: Vec<_> = framing::records(requests).map(|(row, _)| Wish { id: RowId(row), copy: &[] }).collect();
        let (mut wishes, mut requests) = (&wishes[..], framing::records(requests));
        while let [first, ..] = wishes {
            if source != books.position_of(first.id) {
                source = books.position_of(first.id);
                fetcher = books.books[source].source.fetcher(None);
            }
            let texts =
                fetcher.texts(&wishes[..wishes.partition_point(|wish| books.position_of(wish.id) == source)])?;
            wishes = &wishes[texts.len()..];
            for (text, (_, request)) in texts.zip(&mut requests) {
                let (lead, body) = request.split_first_chunk().expect("the lead was written first");
                sections[Verdict::kind_of(body)].push_with(
                    u64::from_le_bytes(*lead),
                    body.len() + text.len(),
                    |out| {
                        out.append_short(body);
                        out.append_short(text);
                    },
                )?;
            }
        }
        Ok(())
    };
    let (mut batch, mut count) = (Vec::new(), 0);
    requests.for_each(|row, request| {
        framing::put_head(&mut batch, row, request.len());
        batch.append_short(request);
        count += 1;
        if count % BATCH_ROWS == 0 {
            attach(&batch)?;
            batch.clear();
        }
        Ok(())
    })?;
    attach(&batch)
}
