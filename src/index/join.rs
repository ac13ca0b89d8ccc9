//! Takes two sides through the index, so that each key's rows are decided together, once.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use bumpalo::Bump;

use super::arena::{Arena, Fate, SLABS_MAX, Slab};
use super::groups::{GroupWalker, Groups, KeyedRow, RowSink};
use super::table::{self, Table};
use crate::error::{Error, Result};
use crate::source::{Batch, RowId, Skipped, Source};
use crate::spill::{Backend, HUGE_PAGE_BYTES, MIB, Sorted, Sorter, Workspace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    #[inline]
    pub fn opposite(self) -> Side {
        if self == Side::Left { Side::Right } else { Side::Left }
    }
}

/// The rows of a source that take part in something.
pub enum Rows<'w> {
    /// Every record, footers included.
    All,
    /// The records whose ids are the keys.
    Only(Sorted<'w>),
}

impl<'w> Rows<'w> {
    /// Hands each batch of records to a worker, as the stage `stage` of the run. Returns the counts of a full scan.
    pub fn read<S: Send>(
        self,
        stage: &'static str,
        source: &Source,
        workspace: &'w Workspace,
        states: &mut [S],
        each: impl Fn(&mut S, &Batch) -> Result<()> + Sync,
    ) -> Result<Option<Skipped>> {
        let total = if let Rows::Only(ids) = &self { ids.records() } else { source.bytes() };
        workspace.progress.begin(stage, Some(source.name()), total);
        match self {
            Rows::All => source.scan_batches(workspace, states, each).map(Some),
            Rows::Only(ids) => source.visit(workspace, ids, states, each).map(|()| None),
        }
    }

    /// A generous guess at the bytes that keyed rows made from these will take.
    pub fn bytes_expected(&self, source: &Source) -> u64 {
        match self {
            Rows::All => source.bytes(),
            Rows::Only(ids) => ids.records() * 64,
        }
    }
}

/// One worker of a join: it reads rows, and decides.
pub trait Joiner: GroupWalker {
    /// Reads a batch, and returns the rows that have a key. A body must have at least eight bytes.
    /// With `is_reread` the records were read before in this join, and must not be counted again.
    fn read<'a>(
        &mut self,
        side: Side,
        batch: &Batch<'a>,
        is_reread: bool,
        scratch: &'a Bump,
    ) -> Result<&'a [KeyedRow<'a>]>;

    /// Offers two rows that are so far alone under their key. A note below 4 settles them; with `None` they come
    /// back as a group. If another left row has the key after all, `unsettle` follows, and then the whole group.
    fn settle(&mut self, left: KeyedRow, right: KeyedRow) -> Result<Option<u8>>;

    /// Takes back what `settle` counted for these two rows.
    fn unsettle(&mut self, left: KeyedRow, right: KeyedRow) -> Result<()>;

    /// Says that two rows stay settled.
    fn confirm(&mut self, left: RowId, right: RowId, note: u8) -> Result<()>;
}

/// How a join went.
#[derive(Clone, Debug)]
pub struct Placement {
    /// Set if the right side was not indexed in memory: the partitions, and why.
    pub partitioned: Option<(usize, String)>,
    /// The counts of each side that was scanned in full.
    pub scanned: [Option<Skipped>; 2],
}

/// Reads the right side and then the left, and decides every key through one of `joiners`, one for each worker.
pub fn join<'w, J: Joiner>(
    workspace: &'w Workspace,
    (left, left_rows): (&Source, Rows<'w>),
    (right, right_rows): (&Source, Rows<'w>),
    joiners: &mut [J],
) -> Result<Placement> {
    let bytes = left_rows.bytes_expected(left) + right_rows.bytes_expected(right);
    let partitions = Groups::partitions_for(workspace, bytes);
    let mut reason = reason_to_partition(workspace, right);
    let room = Room::new(workspace, reason.is_none(), right_rows.bytes_expected(right));

    let worker =
        |joiner| Worker { joiner, residue: Groups::new(workspace, partitions), slabs: vec![], scratch: Bump::new() };
    let mut workers: Vec<_> = joiners.iter_mut().map(worker).collect();
    let right_scan = right_rows.read("right_index", right, workspace, &mut workers, |worker, batch| {
        worker.scratch.reset();
        let rows = worker.joiner.read(Side::Right, batch, false, &worker.scratch)?;
        room.fill(&mut worker.slabs, rows)?.iter().try_for_each(|row| worker.residue.push(*row))
    })?;
    let mut slabs: Vec<Slab> = workers.iter_mut().flat_map(|worker| std::mem::take(&mut worker.slabs)).collect();

    let left_scan;
    if room.is_exhausted.load(Relaxed) {
        let budget_mib = workspace.budget.total_bytes / MIB;
        reason.get_or_insert_with(|| format!("the right side does not fit a memory budget of {budget_mib} MiB"));
        drain(workspace, slabs, &mut workers, |worker, fate| match fate {
            Fate::Alone(row) => worker.residue.push(row),
            _ => unreachable!("nothing has been probed"),
        })?;
        left_scan = left_rows.read("left_match", left, workspace, &mut workers, |worker, batch| {
            worker.scratch.reset();
            let rows = worker.joiner.read(Side::Left, batch, false, &worker.scratch)?;
            rows.iter().try_for_each(|row| worker.residue.push(*row))
        })?;
    } else {
        left_scan = probe(workspace, &mut slabs, (left, left_rows), &mut workers)?;
        let reopened = sweep(workspace, slabs, [left, right], &mut workers)?;
        reopen(workspace, reopened, [left, right], &mut workers)?;
    }
    let residue: Vec<_> = workers.into_iter().map(|worker| worker.residue).collect();
    Groups::walk("partition_match", residue, workspace, joiners)?;
    Ok(Placement { partitioned: reason.map(|reason| (partitions, reason)), scanned: [left_scan, right_scan] })
}

/// Aligned so that two workers never write to one cache line.
#[repr(align(128))]
struct Worker<'j, 'w, J> {
    joiner: &'j mut J,
    /// The rows that are left to be decided key by key.
    residue: Groups<'w>,
    slabs: Vec<Slab>,
    /// For the batch in hand.
    scratch: Bump,
}

fn reason_to_partition(workspace: &Workspace, right: &Source) -> Option<String> {
    let resources = &workspace.resources;
    match (resources.backend, resources.auto_max_right_file_mb) {
        (Backend::Disk | Backend::Partitioned, _) => Some("index.backend asks for it".to_owned()),
        (Backend::Auto, Some(mib)) if right.bytes() > mib.saturating_mul(MIB as u64) => {
            Some(format!("the right side is over index.auto_max_right_file_mb ({mib} MiB)"))
        }
        _ => None,
    }
}

/// Streams the left side past the table. What is not settled on the spot goes to the residue.
fn probe<'w, J: Joiner>(
    workspace: &'w Workspace,
    slabs: &mut [Slab],
    (left, rows): (&Source, Rows<'w>),
    workers: &mut [Worker<'_, 'w, J>],
) -> Result<Option<Skipped>> {
    let right_rows = slabs.iter().map(Slab::rows).sum();
    let arena = Arena::new(slabs);
    let table = Table::build(&arena, right_rows, workspace)?;
    rows.read("left_match", left, workspace, workers, |Worker { joiner, residue, scratch, .. }, batch| {
        scratch.reset();
        table.probe(
            joiner.read(Side::Left, batch, false, scratch)?,
            #[inline(always)]
            |hash, left, entry| match entry {
                Some(entry)
                    if entry.claim(
                        left.id,
                        #[inline(always)]
                        |right| joiner.settle(*left, right),
                    )? =>
                {
                    Ok(())
                }
                _ => residue.push_hashed(hash, *left),
            },
        )
    })
}

/// Goes through the arena once the left side has been seen. Returns the ids of settled rows that are contested.
fn sweep<'w, J: Joiner>(
    workspace: &'w Workspace,
    slabs: Vec<Slab>,
    sources: [&Source; 2],
    workers: &mut [Worker<'_, 'w, J>],
) -> Result<[Sorted<'w>; 2]> {
    let ranges = sources.map(|source| source.id_ranges(workspace, sources[1].bytes() / 32));
    let with_ids = |worker| (worker, ranges.map(|ranges| Sorter::new(workspace, ranges)));
    let mut workers: Vec<_> = workers.iter_mut().map(with_ids).collect();
    drain(
        workspace,
        slabs,
        &mut workers,
        |(Worker { joiner, residue, .. }, [left_ids, right_ids]), fate| match fate {
            Fate::Settled { left, right, note, is_contested: false } => joiner.confirm(left, right, note),
            Fate::Settled { left, right, .. } => left_ids.push(left.0, &[]).and(right_ids.push(right.0, &[])),
            Fate::Alone(row) => joiner.alone(row),
            Fate::Unsettled(row) => residue.push(row),
        },
    )?;
    let (left_ids, right_ids): (Vec<_>, Vec<_>) = workers.into_iter().map(|(_, [left, right])| (left, right)).unzip();
    Ok([Sorted::from_sorters(left_ids)?, Sorted::from_sorters(right_ids)?])
}

/// Reads again the rows that settled too early, since their bodies are gone. They join the residue.
fn reopen<'w, J: Joiner>(
    workspace: &'w Workspace,
    ids: [Sorted<'w>; 2],
    sources: [&Source; 2],
    workers: &mut [Worker<'_, 'w, J>],
) -> Result<()> {
    if ids[0].records() == 0 {
        return Ok(());
    }
    let partitions = workspace.parts_for(ids[0].records() * 32);
    let mut readers: Vec<_> = workers.iter_mut().map(|worker| (worker, Groups::new(workspace, partitions))).collect();
    for ((side, source), ids) in [Side::Left, Side::Right].into_iter().zip(sources).zip(ids) {
        source.visit(workspace, ids, &mut readers, |(Worker { joiner, residue, scratch, .. }, pairs), batch| {
            scratch.reset();
            joiner.read(side, batch, true, scratch)?.iter().try_for_each(|row| residue.push(*row).and(pairs.push(*row)))
        })?;
    }
    let pairs: Vec<_> = readers.into_iter().map(|(_, pairs)| pairs).collect();
    let mut undoers: Vec<_> =
        workers.iter_mut().map(|worker| Undo { joiner: &mut *worker.joiner, left: None, body: vec![] }).collect();
    Groups::walk("contested_keys", pairs, workspace, &mut undoers)
}

fn drain<S: Send>(
    workspace: &Workspace,
    slabs: Vec<Slab>,
    states: &mut [S],
    each: impl Fn(&mut S, Fate) -> Result<()> + Sync,
) -> Result<()> {
    let (count, slabs) = (slabs.len(), Mutex::new(slabs));
    workspace.spread(states, count, |state, _| {
        let slab = slabs.lock().unwrap().pop().expect("there is a slab for each task");
        slab.drain(|fate| each(state, fate))
    })
}

/// What the arena and its table may still take.
struct Room {
    free_bytes: AtomicUsize,
    slab_bytes: usize,
    is_small_job: bool,
    is_exhausted: AtomicBool,
    /// The budget in MiB, if `index.backend: memory` forbids partitions.
    must_fit_mib: Option<usize>,
}

impl Room {
    fn new(workspace: &Workspace, is_wanted: bool, bytes_expected: u64) -> Room {
        let budget = &workspace.budget;
        Room {
            free_bytes: AtomicUsize::new(budget.index_bytes.min(SLABS_MAX * HUGE_PAGE_BYTES)),
            slab_bytes: HUGE_PAGE_BYTES.min(budget.index_bytes / 4),
            is_small_job: bytes_expected < MIB as u64,
            is_exhausted: AtomicBool::new(!is_wanted),
            must_fit_mib: (workspace.resources.backend == Backend::Memory).then_some(budget.total_bytes / MIB),
        }
    }

    /// Adds rows to a worker's slabs, and returns those for which there is no room.
    fn fill<'r, 'a>(&self, slabs: &mut Vec<Slab>, mut rows: &'r [KeyedRow<'a>]) -> Result<&'r [KeyedRow<'a>]> {
        while !self.is_exhausted.load(Relaxed) {
            rows = slabs.last_mut().map_or(rows, |slab| slab.extend(rows));
            if rows.is_empty() {
                break;
            }
            // Table slots are paid for when a slab is full; for the last one, the most that it could hold is set aside.
            let held_rows = slabs.last().map_or(self.slab_bytes / 20, Slab::rows);
            let bytes = self.slab_bytes + held_rows * table::BYTES_PER_ROW;
            // A slab that stayed empty is too small for the next row.
            if held_rows > 0 && self.free_bytes.try_update(Relaxed, Relaxed, |free| free.checked_sub(bytes)).is_ok() {
                slabs.push(Slab::new(self.slab_bytes, self.is_small_job)?);
            } else if let Some(mib) = self.must_fit_mib {
                let error =
                    Error::failed(format!("the index of the right side does not fit a memory budget of {mib} MiB"));
                return Err(error.with_help("remove `index.backend: memory`, or raise the budget"));
            } else {
                self.is_exhausted.store(true, Relaxed);
            }
        }
        Ok(rows)
    }
}

/// Walks groups of exactly one left and one right row, and unsettles them.
struct Undo<'j, J> {
    joiner: &'j mut J,
    left: Option<RowId>,
    body: Vec<u8>,
}

impl<J: Joiner> GroupWalker for Undo<'_, J> {
    fn row(&mut self, row: KeyedRow) -> Result<()> {
        match self.left.take() {
            Some(id) => self.joiner.unsettle(KeyedRow { key: row.key, id, body: &self.body }, row),
            None => {
                self.left = Some(row.id);
                row.body.clone_into(&mut self.body);
                Ok(())
            }
        }
    }

    fn end(&mut self) -> Result<()> {
        self.left.take().map_or(Ok(()), |_| Err(Error::failed("an input changed during the run")))
    }
}
