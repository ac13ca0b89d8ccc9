//! One worker of a table job: it reads rows for the index, and counts and samples what the index brings together.

use std::collections::BTreeMap;

use bumpalo::Bump;

use super::judge::Judge;
use super::layout::Layout;
use super::plan::{DuplicateKeys, TablePlan};
use super::read::SideReader;
use super::sample::Sampler;
use crate::error::Result;
use crate::index::{GroupWalker, Groups, Joiner, KeyedRow, RowSink, Side};
use crate::source::{Batch, RowId};
use crate::spill::Workspace;

/// How many repeated keys an error names.
pub const REPEATS_NAMED_MAX: usize = 5;
const AGREED: u8 = 0;
const DIFFERED: u8 = 1;

/// Counts and samples the outcome of each row that takes part.
pub struct Verdicts<'t> {
    layout: &'t Layout,
    pub judge: Judge,
    /// `None` if the report lists no rows.
    pub sampler: Option<Sampler<'t>>,
    /// The lowest id that a row of the target can have.
    first_target: RowId,
    scratch: Bump,
    pub agreed: u64,
    pub mismatched: u64,
    /// By the side that has the row.
    pub lone: [u64; 2],
    /// By the column's place among the sorted names.
    pub mismatched_cells: Vec<u64>,
}

impl<'t> Verdicts<'t> {
    pub fn new(plan: &TablePlan, layout: &'t Layout, first_target: RowId, workspace: &'t Workspace) -> Self {
        Verdicts {
            layout,
            judge: Judge::new(&layout.compared),
            sampler: plan.include_row_samples.then(|| Sampler::new(layout, workspace)),
            first_target,
            scratch: Bump::new(),
            agreed: 0,
            mismatched: 0,
            lone: [0; 2],
            mismatched_cells: vec![0; layout.compared.len()],
        }
    }

    #[inline]
    pub fn side_of(&self, id: RowId) -> usize {
        usize::from(id >= self.first_target)
    }

    pub fn key_parts(&self) -> usize {
        self.layout.keys.len()
    }

    /// The other side has no row for this one.
    pub fn lone(&mut self, row: KeyedRow) -> Result<()> {
        let side = self.side_of(row.id);
        self.lone[side] += 1;
        self.sampler.as_mut().map_or(Ok(()), |sampler| sampler.push_row(side, row, None))
    }

    pub fn pair(&mut self, left: KeyedRow, right: KeyedRow) -> Result<()> {
        self.agreed += u64::from(!self.record_differences(left, right)?);
        Ok(())
    }

    /// Returns whether there were any. Rows that agree are not counted.
    #[inline(always)]
    fn record_differences(&mut self, left: KeyedRow, right: KeyedRow) -> Result<bool> {
        let (ranks, mut found) = (&self.layout.ranks, &mut [][..]);
        let mut count = 0;
        self.judge.differences(left.body, right.body, |place, cells| {
            if count == found.len() {
                let larger = self.scratch.alloc_slice_fill_copy(2 * count + 2, (0, cells));
                larger[..count].copy_from_slice(found);
                found = larger;
            }
            found[count] = (ranks[place], cells);
            count += 1;
        });
        if count == 0 {
            return Ok(false);
        }
        let found = &mut found[..count];
        self.mismatched += 1;
        found.iter().for_each(|&(rank, _)| self.mismatched_cells[rank] += 1);
        if let Some(sampler) = &mut self.sampler {
            found.sort_unstable_by_key(|&(rank, _)| rank);
            sampler.push_mismatch(left, right.id, found)?;
        }
        self.scratch.reset();
        Ok(true)
    }
}

/// The keys that one side holds more than once.
#[derive(Default)]
pub struct Repeats {
    pub keys: u64,
    /// The lowest few, each with its first two rows.
    pub lowest: BTreeMap<Vec<u8>, [RowId; 2]>,
}

/// One side's rows under the key at hand.
#[derive(Default)]
struct Held {
    rows: u64,
    first_id: RowId,
    first_body: Vec<u8>,
}

impl Held {
    fn first<'a>(&'a self, key: &'a [u8]) -> KeyedRow<'a> {
        KeyedRow { key, id: self.first_id, body: &self.first_body }
    }
}

pub struct Worker<'t> {
    pub readers: [SideReader<'t>; 2],
    pub verdicts: Verdicts<'t>,
    /// Under `duplicate_keys: error`.
    pub repeats: [Repeats; 2],
    /// Under `duplicate_keys: pair`: the rows of repeated keys, by key and cleaned cells.
    pub alike: Option<Groups<'t>>,
    key: Vec<u8>,
    held: [Held; 2],
    alike_key: Vec<u8>,
}

impl<'t> Worker<'t> {
    pub fn new(plan: &TablePlan, readers: [SideReader<'t>; 2], verdicts: Verdicts<'t>, alike: Groups<'t>) -> Self {
        let alike = (plan.duplicate_keys == DuplicateKeys::Pair).then_some(alike);
        let (repeats, key, held, alike_key) = Default::default();
        Worker { readers, verdicts, repeats, alike, key, held, alike_key }
    }

    fn is_repeated(&self) -> bool {
        self.held.iter().any(|held| held.rows > 1)
    }

    /// Takes a row of a key that is repeated. If it is the row that shows this, those held so far go along.
    fn repeated_row(&mut self, side: usize, row: KeyedRow, is_first_repeat: bool) -> Result<()> {
        let Some(alike) = &mut self.alike else {
            if self.held[side].rows == 2 {
                self.repeats[side].keys += 1;
                let lowest = &mut self.repeats[side].lowest;
                lowest.insert(row.key.to_vec(), [self.held[side].first_id, row.id]);
                if lowest.len() > REPEATS_NAMED_MAX {
                    lowest.pop_last();
                }
            }
            return Ok(());
        };
        let held = self.held.iter().filter(|held| is_first_repeat && held.rows > 0);
        for row in held.map(|held| held.first(row.key)).chain([row]) {
            row.key.clone_into(&mut self.alike_key);
            let side = self.verdicts.side_of(row.id);
            self.verdicts.judge.push_cleaned(side, row.body, &mut self.alike_key);
            alike.push(KeyedRow { key: &self.alike_key, ..row })?;
        }
        Ok(())
    }
}

impl GroupWalker for Worker<'_> {
    fn row(&mut self, row: KeyedRow) -> Result<()> {
        let (side, was_repeated) = (self.verdicts.side_of(row.id), self.is_repeated());
        let held = &mut self.held[side];
        held.rows += 1;
        if held.rows == 1 {
            held.first_id = row.id;
            row.body.clone_into(&mut held.first_body);
            row.key.clone_into(&mut self.key);
        }
        if self.is_repeated() { self.repeated_row(side, row, !was_repeated) } else { Ok(()) }
    }

    fn end(&mut self) -> Result<()> {
        let rows = self.held.each_mut().map(|held| std::mem::take(&mut held.rows));
        let [left, right] = self.held.each_ref().map(|held| held.first(&self.key));
        match rows {
            [1, 1] => self.verdicts.pair(left, right),
            [1, 0] => self.verdicts.lone(left),
            [0, 1] => self.verdicts.lone(right),
            _ => Ok(()),
        }
    }
}

impl Joiner for Worker<'_> {
    fn read<'a>(
        &mut self,
        side: Side,
        batch: &Batch<'a>,
        is_reread: bool,
        scratch: &'a Bump,
    ) -> Result<&'a [KeyedRow<'a>]> {
        let reader = &mut self.readers[side as usize];
        if is_reread {
            reader.stop_counting();
        }
        let sampler = &mut self.verdicts.sampler;
        reader.read(batch, scratch, |row, reason| {
            sampler.as_mut().map_or(Ok(()), |sampler| sampler.push_row(side as usize, row, Some(reason)))
        })
    }

    #[inline(always)]
    fn settle(&mut self, left: KeyedRow, right: KeyedRow) -> Result<Option<u8>> {
        if self.alike.is_some() {
            // A row that differs must wait, since a better partner may yet come.
            return Ok(self.verdicts.judge.agree(left.body, right.body).then_some(AGREED));
        }
        Ok(Some(if self.verdicts.record_differences(left, right)? { DIFFERED } else { AGREED }))
    }

    /// Agreement is not counted until it is confirmed, and where a difference was, a repeated key ends the run.
    fn unsettle(&mut self, _: KeyedRow, _: KeyedRow) -> Result<()> {
        Ok(())
    }

    #[inline(always)]
    fn confirm(&mut self, _: RowId, _: RowId, note: u8) -> Result<()> {
        self.verdicts.agreed += u64::from(note == AGREED);
        Ok(())
    }
}
