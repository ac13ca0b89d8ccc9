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
use crate::spill::{MIB, Ranges, Sorted, Sorter, framing};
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
    let mut room_bytes = workspace.budget.index_bytes.saturating_sub(2 * workspace.budget.sort_bytes) as u64;
    let (mut is_resident, mut carried_rows, mut carried_bytes) = (Vec::new(), 0, 0);
    for (at, book) in books.books.iter().enumerate() {
        let (bytes, rows) = (book.source.bytes(), book.source.rows().max(1));
        let needed: u64 = logs.iter().map(|log| log.scattered[at]).sum();
        // The left side never stays resident for its size alone: memory must not grow with it.
        let is_worth_it = bytes <= SMALL_SOURCE_BYTES || at > 0 && needed >= rows / 2;
        is_resident.push(needed > 0 && is_worth_it && bytes <= room_bytes);
        if is_resident[at] {
            room_bytes -= bytes;
        } else {
            (carried_rows, carried_bytes) = (carried_rows + needed, carried_bytes + needed * (bytes / rows));
        }
    }

    let extent_of = |kind: usize| logs.iter().fold(Extent::EMPTY, |all, log| all.merged(log.extents[kind]));
    let extents: [Extent; Kind::COUNT] = std::array::from_fn(extent_of);
    let records = extents.iter().map(|extent| extent.records).sum::<u64>().max(1);
    let parts = workspace.parts_for(records * VERDICT_BYTES + carried_bytes) as u64;
    let ranges =
        extents.map(|extent| Ranges::new(extent.low, extent.high, (parts * extent.records / records) as usize));

    let carried =
        || books.books.iter().zip(&is_resident).filter(|(_, is_resident)| !**is_resident).map(|(book, _)| book);
    let needing = |book: &&Book| logs.iter().any(|log| log.scattered[books.position_of(book.source.first_id())] > 0);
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
                        out.extend_from_slice(&lead.to_le_bytes());
                        out.append_short(body);
                    })
                }
                _ => sections[Verdict::kind_of(body)].push(lead, body),
            })?;
        }
        Ok(())
    })?;

    let (mut sections, by_partner): (Vec<_>, Vec<_>) = workers.into_iter().unzip();
    Sorted::from_sorters(by_partner)?.for_each_part(workspace, &mut sections, |sections, part| {
        let mut fetchers: Vec<_> = books.books.iter().map(|book| book.source.fetcher(None)).collect();
        let mut attach_texts = |requests: &[u8]| {
            let wishes: Vec<_> =
                framing::records(requests).map(|(row, _)| Wish { id: RowId(row), copy: &[] }).collect();
            let mut requests = framing::records(requests);
            for mut wishes in wishes.chunk_by(|one, next| books.position_of(one.id) == books.position_of(next.id)) {
                let fetcher = &mut fetchers[books.position_of(wishes[0].id)];
                while !wishes.is_empty() {
                    let texts = fetcher.texts(wishes)?;
                    wishes = &wishes[texts.len()..];
                    for (text, (_, request)) in texts.zip(&mut requests) {
                        let (lead, body) = request.split_first_chunk().expect("the lead was written first");
                        let section = &mut sections[Verdict::kind_of(body)];
                        section.push_with(u64::from_le_bytes(*lead), body.len() + text.len(), |out| {
                            out.append_short(body);
                            out.append_short(text);
                        })?;
                    }
                }
            }
            Ok(())
        };
        let (mut requests, mut count) = (Vec::new(), 0);
        part.for_each(|row, request| {
            framing::put_head(&mut requests, row, request.len());
            requests.append_short(request);
            count += 1;
            if count % BATCH_ROWS == 0 {
                attach_texts(&requests)?;
                requests.clear();
            }
            Ok(())
        })?;
        attach_texts(&requests)
    })?;

    let mut by_worker: Vec<_> = sections.into_iter().map(IntoIterator::into_iter).collect();
    let section = |_| Sorted::from_sorters(by_worker.iter_mut().filter_map(Iterator::next));
    let sections = (0..Kind::COUNT).map(section).collect::<Result<_>>()?;
    let resident =
        |(book, is_resident): (&Book, bool)| is_resident.then(|| book.source.make_resident(workspace)).transpose();
    Ok(Ordered { sections, residents: books.books.iter().zip(is_resident).map(resident).collect::<Result<_>>()? })
}
