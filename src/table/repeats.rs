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
use crate::spill::{Spool, SpoolReader, Workspace};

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

    let second_walk = |verdicts| {
        let [sources, targets] = [(); 2].map(|()| Queue::new(workspace));
        Rest { verdicts, key: Vec::new(), sources, candidates: VecDeque::new(), targets }
    };
    Groups::walk("repeated_keys", rest, workspace, &mut verdicts.iter_mut().map(second_walk).collect::<Vec<_>>())
}

/// Rows in file order. All are pushed before the first is taken; once it has run empty, it can be filled again.
struct Queue<'w> {
    workspace: &'w Workspace,
    spool: Spool<'w>,
    reader: Option<SpoolReader<'w>>,
}

impl<'w> Queue<'w> {
    fn new(workspace: &'w Workspace) -> Queue<'w> {
        Queue { workspace, spool: workspace.spool(), reader: None }
    }

    fn push(&mut self, row: KeyedRow) -> Result<()> {
        self.spool.push(row.id.0, row.body)
    }

    fn pop<'a>(&'a mut self, key: &'a [u8]) -> Result<Option<KeyedRow<'a>>> {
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
    candidates: VecDeque<(RowId, Vec<u8>)>,
    targets: Queue<'t>,
}

impl Rest<'_, '_> {
    /// Takes out the first candidate that agrees with `target`, if there is one.
    fn take_agreeing(&mut self, target: KeyedRow) -> Result<bool> {
        let mut bytes: usize = self.candidates.iter().map(|(_, body)| body.len()).sum();
        while self.candidates.len() < CANDIDATES_MAX && bytes < CANDIDATE_BYTES_MAX {
            let Some(row) = self.sources.pop(&self.key)? else { break };
            bytes += row.body.len();
            self.candidates.push_back((row.id, row.body.to_vec()));
        }
        let agreeing = self.candidates.iter().position(|(_, body)| self.verdicts.judge.agree(body, target.body));
        Ok(agreeing.and_then(|at| self.candidates.remove(at)).is_some())
    }
}

impl GroupWalker for Rest<'_, '_> {
    fn row(&mut self, row: KeyedRow) -> Result<()> {
        row.key.clone_into(&mut self.key);
        if self.verdicts.side_of(row.id) == 0 {
            return self.sources.push(row);
        }
        if !self.verdicts.judge.is_loose() || !self.take_agreeing(row)? {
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
                Some((id, body)) => Some(KeyedRow { key, id: *id, body }),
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
