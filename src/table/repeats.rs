//! Pairs the rows of repeated keys, under `duplicate_keys: pair`.
//!
//! A first walk brings together the rows whose cleaned cells are equal, and pairs them off. A second takes what is left
//! of each key. Both only queue rows in spools, so a key of any size costs linear time and a few blocks of memory.

use std::collections::VecDeque;

use super::decide::Verdicts;
use super::packed;
use crate::error::Result;
use crate::index::{GroupWalker, Groups, KeyedRow, RowSink};
use crate::source::RowId;
use crate::spill::{Spool, SpoolReader, Workspace, framing};

/// A target row looks at this many unpaired source rows for one that agrees with it under a tolerance or the like.
const CANDIDATES_MAX: usize = 64;
const CANDIDATE_BYTES_MAX: usize = 256 << 10;

/// Decides every row of `alike`, whose keys are a row's key and then its cleaned cells.
pub fn pair_off<'t>(
    workspace: &'t Workspace,
    partitions: usize,
    alike: Vec<Groups<'t>>,
    verdicts: &mut [Verdicts<'t>],
) -> Result<()> {
    let first_walk = |verdicts| Equals {
        verdicts,
        key: Vec::new(),
        sources: Queue::new(workspace),
        rest: Groups::new(workspace, partitions),
    };
    let mut walkers: Vec<_> = verdicts.iter_mut().map(first_walk).collect();
    Groups::walk("repeated_rows", alike, workspace, &mut walkers)?;
    let rest: Vec<_> = walkers.into_iter().map(|walker| walker.rest).collect();

    let is_loose = verdicts[0].judge.is_loose();
    let second_walk = |verdicts| {
        let [sources, targets] = [(); 2].map(|()| Queue::new(workspace));
        let (key, candidates, strict_cells) = Default::default();
        Rest { is_loose, verdicts, key, sources, candidates, targets, strict_cells }
    };
    Groups::walk("repeated_keys", rest, workspace, &mut verdicts.iter_mut().map(second_walk).collect::<Vec<_>>())
}

/// Rows in file order. All are pushed before the first is taken; once it has run empty, it can be filled again.
struct Queue<'w> {
    workspace: &'w Workspace,
    /// The first rows. Most keys have no more, and so need no spool.
    front: Vec<u8>,
    front_taken_bytes: usize,
    spool: Spool<'w>,
    reader: Option<SpoolReader<'w>>,
}

impl<'w> Queue<'w> {
    fn new(workspace: &'w Workspace) -> Queue<'w> {
        Queue { workspace, front: Vec::new(), front_taken_bytes: 0, spool: workspace.spool(), reader: None }
    }

    #[inline]
    fn push(&mut self, row: KeyedRow) -> Result<()> {
        if self.front_taken_bytes > 0 {
            self.front.clear();
            self.front_taken_bytes = 0;
        }
        if self.spool.records() > 0 || self.front.len() + row.body.len() > self.workspace.budget.block_bytes {
            return self.spool.push(row.id.0, row.body);
        }
        framing::put_head(&mut self.front, row.id.0, row.body.len());
        self.front.extend_from_slice(row.body);
        Ok(())
    }

    #[inline]
    fn pop<'a>(&'a mut self, key: &'a [u8]) -> Result<Option<KeyedRow<'a>>> {
        if let Some((id, body, rest)) = framing::take_record(&self.front[self.front_taken_bytes..]) {
            self.front_taken_bytes = self.front.len() - rest.len();
            return Ok(Some(KeyedRow { key, id: RowId(id), body }));
        }
        if self.spool.records() > 0 {
            self.reader = Some(std::mem::replace(&mut self.spool, self.workspace.spool()).into_reader());
        }
        let Some(reader) = &mut self.reader else { return Ok(None) };
        Ok(reader.advance()?.then(|| reader.current()).map(|(id, body)| KeyedRow { key, id: RowId(id), body }))
    }
}

struct Equals<'a, 't> {
    verdicts: &'a mut Verdicts<'t>,
    key: Vec<u8>,
    sources: Queue<'t>,
    rest: Groups<'t>,
}

impl GroupWalker for Equals<'_, '_> {
    fn row(&mut self, row: KeyedRow) -> Result<()> {
        let key = packed::split_key(row.key, self.verdicts.key_parts()).0;
        if self.verdicts.side_of(row.id) == 0 {
            key.clone_into(&mut self.key);
            return self.sources.push(row);
        }
        if self.sources.pop(key)?.is_none() {
            return self.rest.push(KeyedRow { key, ..row });
        }
        self.verdicts.agreed += 1;
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        while let Some(row) = self.sources.pop(&self.key)? {
            self.rest.push(row)?;
        }
        Ok(())
    }
}

struct Rest<'a, 't> {
    verdicts: &'a mut Verdicts<'t>,
    key: Vec<u8>,
    sources: Queue<'t>,
    /// The earliest source rows that are still unpaired. They have left `sources`.
    candidates: VecDeque<Candidate>,
    targets: Queue<'t>,
    is_loose: bool,
    strict_cells: Vec<u8>,
}

struct Candidate {
    id: RowId,
    body: Vec<u8>,
    /// Rules out nearly every row that does not agree, without a look at its cells.
    strict_hash: u64,
}

impl Rest<'_, '_> {
    /// Takes out the first candidate that agrees with `target`, if there is one.
    fn take_agreeing(&mut self, target: KeyedRow) -> Result<bool> {
        let (judge, cells) = (&mut self.verdicts.judge, &mut self.strict_cells);
        let mut strict_hash = |side: usize, body: &[u8]| {
            cells.clear();
            judge.push_strict(side, body, cells);
            ahash::RandomState::with_seeds(1, 2, 3, 4).hash_one(&*cells)
        };
        let mut bytes: usize = self.candidates.iter().map(|candidate| candidate.body.len()).sum();
        while self.candidates.len() < CANDIDATES_MAX && bytes < CANDIDATE_BYTES_MAX {
            let Some(KeyedRow { id, body, .. }) = self.sources.pop(&self.key)? else { break };
            bytes += body.len();
            self.candidates.push_back(Candidate { id, body: body.to_vec(), strict_hash: strict_hash(0, body) });
        }
        if self.candidates.is_empty() {
            return Ok(false);
        }
        let wanted = strict_hash(1, target.body);
        let agrees =
            |candidate: &Candidate| candidate.strict_hash == wanted && judge.agree(&candidate.body, target.body);
        Ok(self.candidates.iter().position(agrees).and_then(|at| self.candidates.remove(at)).is_some())
    }
}

impl GroupWalker for Rest<'_, '_> {
    fn row(&mut self, row: KeyedRow) -> Result<()> {
        row.key.clone_into(&mut self.key);
        if self.verdicts.side_of(row.id) == 0 {
            return self.sources.push(row);
        }
        if !self.is_loose || !self.take_agreeing(row)? {
            return self.targets.push(row);
        }
        self.verdicts.agreed += 1;
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        let key = &self.key[..];
        loop {
            let candidate = self.candidates.pop_front();
            let source = match &candidate {
                Some(Candidate { id, body, .. }) => Some(KeyedRow { key, id: *id, body }),
                None => self.sources.pop(key)?,
            };
            match (source, self.targets.pop(key)?) {
                (Some(source), Some(target)) => self.verdicts.pair(source, target)?,
                (Some(row), None) | (None, Some(row)) => self.verdicts.lone(row)?,
                (None, None) => return Ok(()),
            }
        }
    }
}
