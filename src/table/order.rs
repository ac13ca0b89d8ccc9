//! Sorts records by their bytes, however the keys at their start are distributed.
//!
//! The sorter deals records by a number, and real keys share long prefixes (`CUSTOMER-0001`), so their first bytes
//! would put them all in one part. Instead a few records, drawn as they are spooled, become the borders of the parts.

use std::sync::Mutex;

use crate::error::Result;
use crate::report::pipeline::{self, Output, Page, Piece};
use crate::spill::{Ranges, Sorted, Sorter, Spool, Workspace, framing};

const DRAWN_MAX: usize = 2048;
const BORDER_BYTES_MAX: usize = 64;
/// A record's number has its part in the top byte.
const PART_SHIFT: u32 = 56;

/// One worker's records, and an even draw from them.
pub struct Unsorted<'w> {
    spool: Spool<'w>,
    drawn: Vec<Vec<u8>>,
    /// Every record whose count is a multiple of this power of two is drawn.
    stride: u64,
}

impl<'w> Unsorted<'w> {
    pub fn new(workspace: &'w Workspace) -> Unsorted<'w> {
        Unsorted { spool: workspace.spool(), drawn: Vec::new(), stride: 1 }
    }

    pub fn records(&self) -> u64 {
        self.spool.records()
    }

    #[inline]
    pub fn push(&mut self, record: &[u8]) -> Result<()> {
        if self.spool.records() & (self.stride - 1) == 0 {
            self.draw(record);
        }
        self.spool.push(0, record)
    }

    #[cold]
    fn draw(&mut self, record: &[u8]) {
        self.drawn.push(record[..record.len().min(BORDER_BYTES_MAX)].to_vec());
        if self.drawn.len() == DRAWN_MAX {
            self.drawn = std::mem::take(&mut self.drawn).into_iter().step_by(2).collect();
            self.stride *= 2;
        }
    }
}

/// Sorts every worker's records together. The numbers that come back with them mean nothing.
pub fn sort<'w>(workspace: &'w Workspace, mut all: Vec<Unsorted<'w>>) -> Result<Sorted<'w>> {
    all.retain(|own| own.spool.records() > 0);
    let Some(stride) = all.iter().map(|own| own.stride).max() else { return Ok(Sorted::default()) };
    let parts = workspace.parts_for(all.iter().map(|own| own.spool.bytes()).sum::<u64>()).min(1 << (64 - PART_SHIFT));
    let evenly =
        |own: &mut Unsorted| std::mem::take(&mut own.drawn).into_iter().step_by((stride / own.stride) as usize);
    let borders = Borders::new(all.iter_mut().flat_map(evenly).collect(), parts);

    let ranges = Ranges::new(0, (parts as u64 - 1) << PART_SHIFT | ((1 << PART_SHIFT) - 1), parts);
    let mut sorters: Vec<_> = all.iter().map(|_| Sorter::new(workspace, ranges)).collect();
    let spools: Vec<_> = all.into_iter().map(|own| Mutex::new(Some(own.spool))).collect();
    workspace.spread(&mut sorters, spools.len(), |sorter, number| {
        let spool = spools[number].lock().unwrap().take().expect("each task runs once");
        spool.for_each(|_, record| sorter.push(borders.number(record), record))
    })?;
    Sorted::from_sorters(sorters)
}

/// Has all workers encode the records, and sends the bytes in order.
pub fn render<'w>(
    workspace: &'w Workspace,
    sorted: Sorted<'w>,
    encode: impl Fn(&[u8], &mut Vec<u8>) + Sync,
    send: impl FnMut(&[u8]) -> Result<()> + Send,
) -> Result<()> {
    let render = |(): &mut (), page: &Page, output: &mut Output| {
        framing::records(&page.bytes)
            .try_for_each(|(_, record)| output.begin_record(record.len()).map(|()| encode(record, &mut output.bytes)))
    };
    pipeline::render_in_order(workspace, sorted, |_| Piece::First, &mut workspace.per_worker(|| ()), render, send)
}

struct Borders {
    /// The least record of each part but the first.
    starts: Vec<Vec<u8>>,
    /// For each part, the first bytes that its drawn records share.
    prefixes: Vec<Vec<u8>>,
}

impl Borders {
    /// `drawn` is not empty.
    fn new(mut drawn: Vec<Vec<u8>>, parts: usize) -> Borders {
        drawn.sort_unstable();
        let start = |part: usize| &drawn[(part * drawn.len() / parts).min(drawn.len() - 1)];
        let prefix =
            |part| start(part).iter().zip(start(part + 1)).map_while(|(a, b)| (a == b).then_some(*a)).collect();
        Borders {
            starts: (1..parts).map(|part| start(part).clone()).collect(),
            prefixes: (0..parts).map(prefix).collect(),
        }
    }

    /// A lower record never has a higher number.
    #[inline]
    fn number(&self, record: &[u8]) -> u64 {
        let part = self.starts.partition_point(|start| start[..] <= *record);
        let (prefix, mut next) = (&self.prefixes[part][..], [0; 8]);
        match record.strip_prefix(prefix) {
            Some(rest) => next.iter_mut().zip(rest).for_each(|(slot, byte)| *slot = *byte),
            None if record > prefix => next.fill(u8::MAX),
            None => {}
        }
        (part as u64) << PART_SHIFT | u64::from_be_bytes(next) >> (64 - PART_SHIFT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_come_back_in_order_whatever_they_share() {
        let workspace = Workspace::toy(4096, 2);
        for shared_bytes in [0, 20, 2 * BORDER_BYTES_MAX] {
            let record =
                |n: u64| format!("{}{}", "k".repeat(shared_bytes * usize::from(n % 500 != 7)), n * 7919 % 4001);
            let mut expected: Vec<Vec<u8>> = (0..6000).map(|n| record(n).into_bytes()).collect();
            let mut all = workspace.per_worker(|| Unsorted::new(&workspace));
            expected.iter().enumerate().for_each(|(at, record)| all[usize::from(at % 9 == 0)].push(record).unwrap());
            let mut found = Vec::new();
            let collect = |_, record: &[u8]| {
                found.push(record.to_vec());
                Ok(())
            };
            sort(&workspace, all).unwrap().for_each(&workspace, collect).unwrap();
            expected.sort();
            assert!(found == expected);
        }
    }
}
