//! Takes two sides through the index, so that each key's rows are decided together, once.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use super::arena::{Arena, Fate, SLABS_MAX, Slab};
use super::groups::{GroupWalker, Groups, KeyedRow, RowSink};
use super::table::{self, Probe, Table};
use crate::error::{Error, Result};
use crate::source::{Record, RowId, Skipped, Source};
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
    /// Hands each record to a worker, as the stage `stage` of the run. Returns the counts of a full scan.
    pub fn read<S: Send>(
        self,
        stage: &'static str,
        source: &Source,
        workspace: &'w Workspace,
        states: &mut [S],
        each: impl Fn(&mut S, &Record) -> Result<()> + Sync,
    ) -> Result<Option<Skipped>> {
        let total = if let Rows::Only(ids) = &self { ids.records() } else { source.bytes() };
        workspace.progress.begin(stage, Some(source.name()), total);
        match self {
            Rows::All => source.scan(workspace, states, each).map(Some),
            Rows::Only(ids) => {
                source.visit(workspace, ids, states, |state, record, _| each(state, record)).map(|()| None)
            }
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
    /// Reads a record, and pushes it to `rows` if it has a key. Its body must have at least eight bytes.
    /// With `is_reread` the record was read before in this join, and must not be counted again.
    fn read(&mut self, side: Side, record: &Record, is_reread: bool, rows: &mut impl RowSink) -> Result<()>;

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

    let filler = |joiner| (joiner, Filler { room: &room, slabs: vec![], residue: Groups::new(workspace, partitions) });
    let mut workers: Vec<_> = joiners.iter_mut().map(filler).collect();
    let right_scan = right_rows.read("right_index", right, workspace, &mut workers, |(joiner, filler), record| {
        joiner.read(Side::Right, record, false, filler)
    })?;
    let mut slabs: Vec<Slab> = workers.iter_mut().flat_map(|(_, filler)| std::mem::take(&mut filler.slabs)).collect();
    let mut workers: Vec<_> = workers.into_iter().map(|(joiner, filler)| (joiner, filler.residue)).collect();

    let left_scan;
    if room.is_exhausted.load(Relaxed) {
        let budget_mib = workspace.budget.total_bytes / MIB;
        reason.get_or_insert_with(|| format!("the right side does not fit a memory budget of {budget_mib} MiB"));
        drain(workspace, slabs, &mut workers, |(_, residue), fate| match fate {
            Fate::Alone(row) => residue.push(row),
            _ => unreachable!("nothing has been probed"),
        })?;
        left_scan = left_rows.read("left_match", left, workspace, &mut workers, |(joiner, residue), record| {
            joiner.read(Side::Left, record, false, residue)
        })?;
    } else {
        left_scan = probe(workspace, &mut slabs, (left, left_rows), &mut workers)?;
        let reopened = sweep(workspace, slabs, [left, right], &mut workers)?;
        reopen(workspace, reopened, [left, right], &mut workers)?;
    }
    let residue: Vec<_> = workers.into_iter().map(|(_, residue)| residue).collect();
    Groups::walk(residue, workspace, joiners)?;
    Ok(Placement { partitioned: reason.map(|reason| (partitions, reason)), scanned: [left_scan, right_scan] })
}

type Worker<'j, 'w, J> = (&'j mut J, Groups<'w>);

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
    let mut memory = Table::memory_for(slabs.iter().map(Slab::rows).sum())?;
    let arena = Arena::new(slabs);
    let table = Table::build(&arena, &mut memory, workspace)?;
    let flush = |((joiner, residue), probe): &mut (&mut Worker<J>, Probe)| {
        probe.flush(|hash, left, entry| match entry {
            Some(entry) if entry.claim(left.id, |right| joiner.settle(left, right))? => Ok(()),
            _ => residue.push_hashed(hash, left),
        })
    };
    let mut probes: Vec<_> = workers.iter_mut().map(|worker| (worker, Probe::new(&table))).collect();
    let scanned = rows.read("left_match", left, workspace, &mut probes, |state, record| {
        state.0.0.read(Side::Left, record, false, &mut state.1)?;
        if state.1.is_full() { flush(state) } else { Ok(()) }
    })?;
    probes.iter_mut().try_for_each(flush)?;
    Ok(scanned)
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
    drain(workspace, slabs, &mut workers, |((joiner, residue), [left_ids, right_ids]), fate| match fate {
        Fate::Settled { left, right, note, is_contested: false } => joiner.confirm(left, right, note),
        Fate::Settled { left, right, .. } => left_ids.push(left.0, &[]).and(right_ids.push(right.0, &[])),
        Fate::Alone(row) => joiner.row(row).and_then(|()| joiner.end()),
        Fate::Unsettled(row) => residue.push(row),
    })?;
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
        source.visit(workspace, ids, &mut readers, |((joiner, residue), pairs), record, _| {
            joiner.read(side, record, true, &mut Both(residue, pairs))
        })?;
    }
    let pairs: Vec<_> = readers.into_iter().map(|(_, pairs)| pairs).collect();
    let mut undoers: Vec<_> =
        workers.iter_mut().map(|(joiner, _)| Undo { joiner: &mut **joiner, left: None, body: vec![] }).collect();
    Groups::walk(pairs, workspace, &mut undoers)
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
}

/// One worker's way into the arena, and into the partitions once there is no more room.
#[repr(align(128))]
struct Filler<'r, 'w> {
    room: &'r Room,
    slabs: Vec<Slab>,
    residue: Groups<'w>,
}

impl RowSink for Filler<'_, '_> {
    #[inline(always)]
    fn push(&mut self, row: KeyedRow) -> Result<()> {
        if self.room.is_exhausted.load(Relaxed) {
            return self.residue.push(row);
        }
        if self.slabs.last_mut().is_some_and(|slab| slab.try_push(row)) { Ok(()) } else { self.push_to_new_slab(row) }
    }
}

impl Filler<'_, '_> {
    #[cold]
    fn push_to_new_slab(&mut self, row: KeyedRow) -> Result<()> {
        let room = self.room;
        // Table slots are paid for when a slab is full; for the last one, the most that it could hold is set aside.
        let rows = self.slabs.last().map_or(room.slab_bytes / 20, Slab::rows);
        let bytes = room.slab_bytes + rows * table::BYTES_PER_ROW;
        if room.free_bytes.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(bytes)).is_ok() {
            let mut slab = Slab::new(room.slab_bytes, room.is_small_job)?;
            if slab.try_push(row) {
                self.slabs.push(slab);
                return Ok(());
            }
        }
        if let Some(mib) = room.must_fit_mib {
            let error = Error::failed(format!("the index of the right side does not fit a memory budget of {mib} MiB"));
            return Err(error.with_help("remove `index.backend: memory`, or raise the budget"));
        }
        room.is_exhausted.store(true, Relaxed);
        self.residue.push(row)
    }
}

struct Both<'a, A, B>(&'a mut A, &'a mut B);

impl<A: RowSink, B: RowSink> RowSink for Both<'_, A, B> {
    fn push(&mut self, row: KeyedRow) -> Result<()> {
        self.0.push(row).and_then(|()| self.1.push(row))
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
