//! The sorter's last resort, for records that their keys do not tell apart: sorted runs, merged.

use std::cmp::Ordering;
use std::collections::binary_heap::{BinaryHeap, PeekMut};

use super::sort_buffer::SortBuffer;
use super::spool::{Spool, SpoolReader};
use super::workspace::Workspace;
use crate::error::Result;

pub fn sort_in_runs<'w>(
    workspace: &'w Workspace,
    buffer: &mut SortBuffer,
    spools: Vec<Spool<'w>>,
    each: &mut impl FnMut(u64, &[u8]) -> Result<()>,
) -> Result<()> {
    buffer.release();
    let (low, high) = spools.iter().map(Spool::key_range).fold((!0, 0), |a, b| (a.0.min(b.0), a.1.max(b.1)));
    let mut runs = Vec::new();
    let mut write_run = |buffer: &mut SortBuffer| -> Result<()> {
        let mut run = workspace.spool();
        buffer.drain_sorted(low, high, &mut |key, body| run.push(key, body))?;
        run.seal()?;
        runs.push(run);
        Ok(())
    };
    let mut body_bytes_max = 0;
    for spool in spools {
        spool.for_each(|key, body| {
            body_bytes_max = body_bytes_max.max(body.len());
            while !buffer.try_push(key, body) {
                write_run(buffer)?;
            }
            Ok(())
        })?;
    }
    write_run(buffer)?;
    buffer.release();

    // A reader holds a block and the record that straddles it, in a buffer that may have doubled.
    let runs_at_once = (buffer.capacity_bytes() / (2 * (workspace.budget.block_bytes + body_bytes_max))).max(2);
    while runs.len() > runs_at_once {
        let mut longer = workspace.spool();
        merge(runs.drain(..runs_at_once), &mut |key, body| longer.push(key, body))?;
        longer.seal()?;
        runs.push(longer);
    }
    merge(runs, each)
}

fn merge<'w>(runs: impl IntoIterator<Item = Spool<'w>>, each: &mut impl FnMut(u64, &[u8]) -> Result<()>) -> Result<()> {
    let mut heap = BinaryHeap::new();
    for run in runs {
        let mut reader = Box::new(run.into_reader());
        if reader.advance()? {
            heap.push(Lowest(reader));
        }
    }
    while let Some(mut lowest) = heap.peek_mut() {
        let (key, body) = lowest.0.current();
        each(key, body)?;
        let advanced = lowest.0.advance();
        if !matches!(advanced, Ok(true)) {
            // A reader at its end has no record to be ordered by, so it must leave before the heap is mended.
            PeekMut::pop(lowest);
            advanced?;
        }
    }
    Ok(())
}

/// Puts the reader with the lowest record on top of a heap.
struct Lowest<'w>(Box<SpoolReader<'w>>);

impl Ord for Lowest<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.current().cmp(&self.0.current())
    }
}

impl PartialOrd for Lowest<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Lowest<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Lowest<'_> {}
