//! Takes the books through their stages: overlaps, duplicates, then each counterpart's passes, then the close.

use bumpalo::Bump;

use super::book::Books;
use super::desk::{Desk, side_of};
use super::figures::Figures;
use super::intake::Intake;
use super::item::{Currencies, Item};
use super::outcomes::{Free, Outcomes};
use super::passes;
use super::passes::keyed::{Key, Stage};
use super::plan::{DuplicatePolicy, GroupBy, ResultMode};
use super::reader::Purpose;
use super::tally::Tally;
use super::verdict::{NO_STEP, Step};
use crate::error::{Error, Result};
use crate::index::{Rows, Side};
use crate::report::Reconciliation;
use crate::rules::transaction::{Transaction, Transactions};
use crate::source::Skipped;
use crate::spill::{Sorted, Sorter, Workspace};

/// The free rows of the source at some position.
pub type Input<'w> = (usize, Rows<'w>);

/// A row of a batch. Putting all its fields together costs more than most stages do with it.
#[derive(Clone, Copy)]
pub struct LazyTransaction<'r, 'a> {
    rows: &'r Transactions<'a>,
    at: usize,
}

impl<'a> LazyTransaction<'_, 'a> {
    #[inline(always)]
    pub fn get(self) -> Transaction<'a> {
        self.rows.get(self.at)
    }

    /// As [`GroupBy::key_of`].
    #[inline(always)]
    pub fn key(self, group_by: GroupBy) -> &'a str {
        group_by.choose(&self.rows.references, &self.rows.names, &self.rows.group_keys).text(self.at)
    }
}

pub struct Run<'b, 'w> {
    pub books: &'b Books<'w>,
    pub workspace: &'w Workspace,
    pub desks: Vec<Desk<'b, 'w>>,
    /// For each source, the counts of its first scan, once that is over.
    pub scanned: Vec<Option<Skipped>>,
    /// The partitions of the first join that needed any, and why.
    pub partitioned: Option<(usize, String)>,
    counterpart: usize,
}

impl<'w> Books<'w> {
    /// Reads every row and runs the passes. Nothing has been written when it returns, so a failure leaves no result.
    pub fn reconcile(&self, mode: ResultMode) -> Result<Reconciliation<'_, 'w>> {
        if self.plan.passes.len() * self.plan.rights.len() >= usize::from(NO_STEP) {
            return Err(Error::config(format!("a pair may have {NO_STEP} passes through all its counterparts")));
        }
        self.run(mode, |run| run.reconcile())
    }

    /// Reads the left source alone. Each row that takes part becomes an `unmatched_left` event.
    pub fn list(&self) -> Result<Reconciliation<'_, 'w>> {
        self.run(ResultMode::All, |run| {
            let rows = run.drop_overlap(0)?;
            run.keyed(&Stage { closes: true, ..Stage::new(Key::None) }, vec![(0, rows)]).map(drop)
        })
    }

    fn run(
        &self,
        mode: ResultMode,
        stages: impl FnOnce(&mut Run<'_, 'w>) -> Result<()>,
    ) -> Result<Reconciliation<'_, 'w>> {
        let (workspace, currencies) = (self.workspace, Currencies::default());
        let desks = workspace.per_worker(|| Desk::new(self, &currencies, mode));
        let scanned = vec![None; self.books.len()];
        let mut run = Run { books: self, workspace, desks, scanned, partitioned: None, counterpart: 0 };
        let outcome = stages(&mut run);
        self.check_unchanged().and(outcome)?;

        let mut intakes: Vec<Intake> = self.books.iter().map(Intake::new).collect();
        let mut tallies = vec![Tally::default(); self.plan.rights.len().max(1)];
        let (mut logs, mut rejects) = (Vec::new(), Vec::new());
        for mut desk in run.desks {
            intakes.iter_mut().zip(desk.take_intakes()).for_each(|(all, own)| all.merge(own));
            tallies.iter_mut().zip(&desk.outcomes.tallies).for_each(|(all, own)| *all += own);
            logs.push(desk.outcomes.log);
            rejects.push(desk.rejects);
        }
        let scanned = run.scanned.into_iter().map(|counts| counts.expect("every source is scanned")).collect();
        let figures = Figures { books: self, mode, currencies: currencies.names(), tallies, intakes, scanned };
        figures.check()?;
        let (counts, warnings) = (figures.event_counts(), figures.warnings());
        Ok(Reconciliation::new(self, figures.into_heading(run.partitioned), counts, warnings, logs, rejects))
    }
}

impl<'w> Run<'_, 'w> {
    fn reconcile(&mut self) -> Result<()> {
        let plan = &self.books.plan;
        let stages = passes::into_stages(&plan.passes);
        let is_by_reference = |at: usize| passes::key_of(&plan.passes[stages[at].start]) == Some(GroupBy::Reference);
        // The last stage can close the books itself if it has all open rows before it, by reference.
        let closes_at = (plan.rights.len() == 1 && is_by_reference(stages.len() - 1)).then(|| stages.len() - 1);

        let (mut left, mut left_policy) = self.prepare(0, is_by_reference(0))?;
        let mut open_rights = Vec::new();
        for source in 1..self.books.books.len() {
            self.set_counterpart(source - 1);
            let (mut right, mut right_policy) = self.prepare(source, is_by_reference(0))?;
            for (at, range) in stages.iter().enumerate() {
                let step = (self.counterpart * plan.passes.len() + range.start) as Step;
                let (passes, inputs) = (&plan.passes[range.clone()], vec![(source, right), (0, left)]);
                [left, right] = match passes::key_of(&passes[0]) {
                    Some(group_by) => {
                        let duplicates = [left_policy.take(), right_policy.take()];
                        let closes = closes_at == Some(at);
                        self.keyed(&Stage { key: Key::Cell(group_by), duplicates, passes, step, closes }, inputs)?
                    }
                    None => self.carrying(self.bytes_expected(&inputs), |run| {
                        run.desks.iter_mut().for_each(|desk| desk.outcomes.step = step);
                        passes::run_unkeyed(run, &passes[0], inputs)
                    })?,
                };
            }
            open_rights.push((source, right));
        }
        if closes_at.is_none() {
            open_rights.push((0, left));
            self.keyed(&Stage { closes: true, ..Stage::new(Key::Cell(GroupBy::Reference)) }, open_rights)?;
        }
        Ok(())
    }

    fn set_counterpart(&mut self, counterpart: usize) {
        self.counterpart = counterpart;
        self.desks.iter_mut().for_each(|desk| desk.outcomes.counterpart = counterpart);
    }

    /// Deals with a source's overlaps and duplicates. Returns its rows, and the policy that the first stage is to
    /// apply on the way, if that stage brings the same rows together anyway.
    fn prepare(&mut self, source: usize, is_by_reference: bool) -> Result<(Rows<'w>, Option<DuplicatePolicy>)> {
        let plan = &self.books.books[source].plan;
        let (rows, settings) = (self.drop_overlap(source)?, &plan.transaction);
        if plan.duplicate_policy == DuplicatePolicy::Keep || settings.group_col.is_none() && settings.ref_col.is_none()
        {
            return Ok((rows, None));
        }
        let is_reference = settings.group_col == settings.ref_col && settings.ref_pattern.is_none();
        if is_by_reference && (settings.group_col.is_none() || is_reference) {
            return Ok((rows, Some(plan.duplicate_policy)));
        }
        let stage = Stage { duplicates: [Some(plan.duplicate_policy); 2], ..Stage::new(Key::Cell(GroupBy::GroupKey)) };
        if plan.duplicate_policy == DuplicatePolicy::Flag && matches!(rows, Rows::All) {
            self.walk(&stage, vec![(source, rows)])?;
            return Ok((Rows::All, None));
        }
        Ok((self.one_sided(&stage, source, rows)?, None))
    }

    fn drop_overlap(&mut self, source: usize) -> Result<Rows<'w>> {
        let book = &self.books.books[source];
        if !book.plan.files_overlap || book.source.paths().len() == 1 {
            return Ok(Rows::All);
        }
        self.one_sided(&Stage::new(Key::Transaction), source, Rows::All)
    }

    fn one_sided(&mut self, stage: &Stage, source: usize, rows: Rows<'w>) -> Result<Rows<'w>> {
        let [left, right] = self.keyed(stage, vec![(source, rows)])?;
        Ok(if source == 0 { left } else { right })
    }

    /// Runs a stage that brings rows together by a key. Returns the rows that it leaves free, by side.
    fn keyed(&mut self, stage: &Stage, inputs: Vec<Input<'w>>) -> Result<[Rows<'w>; 2]> {
        if !stage.closes {
            return self.carrying(self.bytes_expected(&inputs), |run| run.walk(stage, inputs));
        }
        self.desks.iter_mut().for_each(|desk| desk.outcomes.free = Free::Closed);
        self.walk(stage, inputs)?;
        Ok([(); 2].map(|()| Rows::Only(Sorted::default())))
    }

    /// Runs `stage`, and returns the rows that it leaves free, by side.
    fn carrying(&mut self, bytes: u64, stage: impl FnOnce(&mut Self) -> Result<()>) -> Result<[Rows<'w>; 2]> {
        let (workspace, books) = (self.workspace, &self.books.books);
        let right = books.get(self.counterpart + 1).unwrap_or(&books[0]);
        let ranges = [&books[0], right].map(|book| book.source.id_ranges(workspace, bytes / 8));
        for desk in &mut self.desks {
            desk.outcomes.free = Free::Carried(ranges.map(|ranges| Sorter::new(workspace, ranges)));
        }
        stage(self)?;
        let take_ids = |desk: &mut Desk<'_, 'w>| match std::mem::replace(&mut desk.outcomes.free, Free::Unchanged) {
            Free::Carried([left, right]) => (left, right),
            _ => unreachable!("it was set above"),
        };
        let (left, right): (Vec<_>, Vec<_>) = self.desks.iter_mut().map(take_ids).unzip();
        Ok([Rows::Only(Sorted::from_sorters(left)?), Rows::Only(Sorted::from_sorters(right)?)])
    }

    /// Reads `inputs` in order, and hands each row to a worker, with that worker's one of `states`.
    pub fn read<S: Send>(
        &mut self,
        (stage, purpose): (&'static str, Purpose),
        inputs: Vec<Input<'w>>,
        states: &mut [S],
        each: impl Fn(&mut S, &mut Outcomes<'w>, Side, Item, LazyTransaction) -> Result<()> + Sync,
    ) -> Result<()> {
        for (source, rows) in inputs {
            let (side, is_first) = (side_of(source), self.scanned[source].is_none());
            // A right row counts for its own counterpart, also when the close reads all of them.
            let counterpart = source.checked_sub(1).unwrap_or(self.counterpart);
            self.desks.iter_mut().for_each(|desk| desk.outcomes.counterpart = counterpart);
            let mut workers: Vec<_> =
                self.desks.iter_mut().zip(states.iter_mut()).map(|both| (both, Bump::new())).collect();
            let book = &self.books.books[source];
            let scanned =
                rows.read(stage, &book.source, self.workspace, &mut workers, |((desk, state), scratch), batch| {
                    scratch.reset();
                    let (rows, items) = desk.read((source, is_first), batch, purpose, scratch)?;
                    for (at, item) in items.iter().enumerate() {
                        each(state, &mut desk.outcomes, side, item, LazyTransaction { rows: &rows, at })?;
                    }
                    Ok(())
                })?;
            self.scanned[source] = self.scanned[source].or(scanned);
        }
        self.set_counterpart(self.counterpart);
        Ok(())
    }

    /// A generous guess at the bytes that a sorter will take for the rows of `inputs`.
    pub fn bytes_expected(&self, inputs: &[Input]) -> u64 {
        inputs.iter().map(|(source, rows)| rows.bytes_expected(&self.books.books[*source].source)).sum()
    }
}
