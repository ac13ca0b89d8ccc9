//! A stage that brings rows together by a key, and runs its passes on each key's rows in turn.

use bumpalo::Bump;

use super::sides::{SIDES, Sides};
use super::{duplicates, grouped, reference, reversals};
use crate::error::Result;
use crate::index::{self, GroupWalker, Groups, Joiner, KeyedRow, RowSink, Side};
use crate::matching::book::Books;
use crate::matching::desk::{Desk, side_of};
use crate::matching::item::Item;
use crate::matching::kind::Kind;
use crate::matching::outcomes::Outcomes;
use crate::matching::plan::{DuplicatePolicy, GroupBy, Method, Pass};
use crate::matching::reader::Purpose;
use crate::matching::run::{Input, Run};
use crate::matching::tally::Sum;
use crate::matching::tolerance::Tolerance;
use crate::matching::verdict::{NO_STEP, Step};
use crate::rules::transaction::Transaction;
use crate::short;
use crate::simd;
use crate::source::{Batch, RowId};
use crate::spill::framing;

/// The kinds that two rows can settle as, by the index's note.
const SETTLED: [Kind; 3] = [Kind::Match, Kind::AmountDiff, Kind::TimingDiff];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Cell(GroupBy),
    /// All that a transaction is: the stage drops the overlap of files.
    Transaction,
    /// Every row stays free.
    None,
}

pub struct Stage<'p> {
    pub key: Key,
    /// For each side, the policy for rows that share the key.
    pub duplicates: [Option<DuplicatePolicy>; 2],
    pub passes: &'p [Pass],
    /// The step of the first pass.
    pub step: Step,
    /// Whether rows that stay free are unmatched. Then the key is the reference, if there is one.
    pub closes: bool,
}

impl Stage<'_> {
    pub fn new(key: Key) -> Stage<'static> {
        Stage { key, duplicates: [None; 2], passes: &[], step: NO_STEP, closes: false }
    }

    /// What progress calls a stage that is no join. `side` is the first that it reads.
    fn name(&self, side: Side) -> &'static str {
        match (self.key, self.passes.first().map(|pass| &pass.method)) {
            (Key::None, _) => "parse",
            (Key::Transaction, _) => "overlap_scan",
            (_, Some(Method::Reversals)) => "reversals",
            (_, Some(_)) => "grouped_pass",
            (_, None) if self.closes => "closing",
            (_, None) if side == Side::Left => "left_duplicate_scan",
            (_, None) => "right_duplicate_scan",
        }
    }
}

impl<'w> Run<'_, 'w> {
    /// Runs a keyed stage. The inputs have the right side first.
    pub fn walk(&mut self, stage: &Stage, mut inputs: Vec<Input<'w>>) -> Result<()> {
        let (books, workspace) = (self.books, self.workspace);
        if !matches!(stage.passes.first(), Some(Pass { method: Method::Reference, .. })) {
            let partitions = Groups::partitions_for(workspace, self.bytes_expected(&inputs));
            let mut states = workspace.per_worker(|| (Groups::new(workspace, partitions), Vec::new()));
            let name = stage.name(side_of(inputs[0].0));
            let purpose = match stage.key {
                Key::Transaction => Purpose::FindingOverlap,
                Key::Cell(GroupBy::Name) => Purpose::MatchingByName,
                Key::Cell(GroupBy::Reference | GroupBy::GroupKey) | Key::None => Purpose::Matching,
            };
            self.read((name, purpose), inputs, &mut states, |(groups, buffer), outcomes, side, item, transaction| {
                let key = match stage.key {
                    Key::Cell(group_by) => transaction.key(group_by).as_bytes(),
                    Key::Transaction => whole_key(&transaction.get(), buffer),
                    Key::None => &[],
                };
                match key {
                    [] => outcomes.leave_free(side, &item),
                    _ => groups.push(KeyedRow { key, id: item.id, body: &item.body() }),
                }
            })?;
            let mut walkers: Vec<_> = self.desks.iter_mut().map(|desk| Walker::new(books, stage, desk)).collect();
            return Groups::walk(name, states.into_iter().map(|(groups, _)| groups), workspace, &mut walkers);
        }

        let ((_, left_rows), (right, right_rows)) = inputs.pop().zip(inputs.pop()).expect("a pass has two sides");
        let sources = [0, right].map(|source| (source, self.scanned[source].is_none()));
        let mut walkers: Vec<_> =
            self.desks.iter_mut().map(|desk| Walker { sources, ..Walker::new(books, stage, desk) }).collect();
        let (left_source, right_source) = (&books.books[0].source, &books.books[right].source);
        let placement = index::join(workspace, (left_source, left_rows), (right_source, right_rows), &mut walkers)?;
        for Walker { desk, exact_matches, .. } in walkers {
            let sums = (0..).zip(exact_matches).filter(|(_, sum)| sum.rows > 0);
            sums.for_each(|(currency, sum)| desk.outcomes.count_exact_matches(currency, sum));
        }
        for (source, scanned) in [0, right].into_iter().zip(placement.scanned) {
            self.scanned[source] = self.scanned[source].or(scanned);
        }
        self.partitioned = self.partitioned.take().or(placement.partitioned);
        Ok(())
    }
}

fn whole_key<'a>(transaction: &Transaction, key: &'a mut Vec<u8>) -> &'a [u8] {
    let (second, nanosecond) = transaction.date.instant();
    key.clear();
    key.extend_from_slice([second, nanosecond.into(), transaction.amount].map(i64::to_le_bytes).as_flattened());
    key.extend(transaction.financials.iter().flat_map(|field| field.minor.to_le_bytes()));
    for text in [transaction.currency, transaction.reference, transaction.group_key, transaction.name] {
        framing::put_length(key, text.len());
        key.extend_from_slice(text.as_bytes());
    }
    key
}

/// One worker of a keyed stage. Aligned so that two workers never write to one cache line.
#[repr(align(128))]
struct Walker<'a, 'b, 'w> {
    books: &'a Books<'w>,
    stage: &'a Stage<'a>,
    tolerances: Vec<Tolerance>,
    desk: &'a mut Desk<'b, 'w>,
    sides: Sides<'w>,
    /// Ids from this one on are of the right side.
    first_right: RowId,
    /// In a join, each side's source, and whether this is its first reading.
    sources: [(usize, bool); 2],
    /// In a join, the first pass's window, and by currency the equal amounts that have settled within it. Most rows
    /// end so, and one sum counts them for both sides.
    window_days: u32,
    exact_matches: [Sum; 32],
}

impl<'a, 'b, 'w> Walker<'a, 'b, 'w> {
    fn new(books: &'a Books<'w>, stage: &'a Stage<'a>, desk: &'a mut Desk<'b, 'w>) -> Self {
        Walker {
            books,
            stage,
            tolerances: stage.passes.iter().map(|pass| Tolerance::new(&pass.limits)).collect(),
            desk,
            sides: Sides::new(books.workspace),
            first_right: books.books.get(1).map_or(RowId(u64::MAX), |book| book.source.first_id()),
            sources: [(0, false); 2],
            window_days: stage.passes.first().map_or(0, |pass| Tolerance::new(&pass.limits).window_days),
            exact_matches: Default::default(),
        }
    }

    #[inline(never)]
    fn settle_inexact(&mut self, left: Item, right: Item) -> Option<u8> {
        let kind = reference::judge(&self.tolerances[0], &left, &right)?;
        self.desk.outcomes.count_pair(kind, &left, &right, false);
        SETTLED.iter().position(|&settled| settled == kind).map(|note| note as u8)
    }

    fn decide(&mut self) -> Result<()> {
        let (stage, sides, outcomes) = (self.stage, &mut self.sides, &mut self.desk.outcomes);
        outcomes.step = NO_STEP;
        for ((side, items), policy) in SIDES.into_iter().zip(&mut sides.rows).zip(stage.duplicates) {
            match policy {
                _ if items.len() < 2 => {}
                Some(policy) => duplicates::apply_policy(policy, side, items, outcomes)?,
                None if stage.key == Key::Transaction => {
                    let book = &self.books.books[self.books.position_of(items.get(0)?.id)];
                    duplicates::drop_overlap(&book.source, side, items, outcomes)?;
                }
                None => {}
            }
        }
        for (at, (pass, tolerance)) in stage.passes.iter().zip(&self.tolerances).enumerate() {
            outcomes.step = stage.step + at as Step;
            match pass.method {
                Method::Reference => reference::run(tolerance, sides, outcomes)?,
                Method::Reversals => reversals::run(tolerance, sides, outcomes)?,
                Method::OneToMany(_) => grouped::run(Some(Side::Left), tolerance, sides, outcomes)?,
                Method::ManyToOne(_) => grouped::run(Some(Side::Right), tolerance, sides, outcomes)?,
                Method::ManyToMany(_) => grouped::run(None, tolerance, sides, outcomes)?,
                Method::Names(_) | Method::SubsetSum(_) | Method::AmountDate => unreachable!("these have no key"),
            }
        }
        if stage.closes && sides.rows.iter().all(|items| !items.is_empty()) { self.note_near() } else { Ok(()) }
    }

    /// Points each open row to one opposite: the first to the first, and so on, and any surplus to the last.
    fn note_near(&mut self) -> Result<()> {
        let rows = &mut self.sides.rows;
        rows.iter_mut().try_for_each(|items| items.sort_by_key(|item| item.id))?;
        for (own, side) in SIDES.into_iter().enumerate() {
            for at in 0..rows[own].len() {
                let near = rows[1 - own].get(at.min(rows[1 - own].len() - 1))?.id;
                self.desk.outcomes.note_near(side, rows[own].get(at)?.id, near)?;
            }
        }
        Ok(())
    }
}

impl GroupWalker for Walker<'_, '_, '_> {
    #[inline(always)]
    fn row(&mut self, row: KeyedRow) -> Result<()> {
        self.sides.rows[usize::from(row.id >= self.first_right)].push(Item::from_body(row.id, row.body))
    }

    #[inline]
    fn end(&mut self) -> Result<()> {
        if self.sides.rows[0].len() + self.sides.rows[1].len() > 1 {
            self.decide()?;
        }
        let (books, outcomes) = (self.books, &mut self.desk.outcomes);
        for items in &mut self.sides.rows {
            items.for_each(|item| leave_free(books, outcomes, &item))?;
            items.clear();
        }
        Ok(())
    }

    #[inline(always)]
    fn alone(&mut self, row: KeyedRow) -> Result<()> {
        leave_free(self.books, &mut self.desk.outcomes, &Item::from_body(row.id, row.body))
    }
}

#[inline(always)]
fn leave_free(books: &Books, outcomes: &mut Outcomes, item: &Item) -> Result<()> {
    let Some(own) = books.position_of(item.id).checked_sub(1) else { return outcomes.leave_free(Side::Left, item) };
    // The close has the right rows of all counterparts before it, and each counts for its own.
    let in_hand = std::mem::replace(&mut outcomes.counterpart, own);
    let outcome = outcomes.leave_free(Side::Right, item);
    outcomes.counterpart = in_hand;
    outcome
}

impl Joiner for Walker<'_, '_, '_> {
    fn read<'r>(
        &mut self,
        side: Side,
        batch: &Batch<'r>,
        is_reread: bool,
        scratch: &'r Bump,
    ) -> Result<&'r [KeyedRow<'r>]> {
        let (source, is_first) = self.sources[side as usize];
        let (transactions, items) =
            self.desk.read((source, is_first && !is_reread), batch, Purpose::Matching, scratch)?;
        let (bodies, keys) = (&*short::collect_in(scratch, items.iter(), |item| item.body()), transactions.references);
        let ids = &items.ids[..bodies.len()];
        let rows = short::collect_in(scratch, 0..bodies.len(), |at| KeyedRow {
            key: keys.text(at).as_bytes(),
            id: ids[at],
            body: &bodies[at],
        });
        if simd::all(keys.lengths(), |len| len > 0) {
            return Ok(rows);
        }
        // An empty key pairs with nothing.
        let mut kept = 0;
        for (at, item) in items.iter().enumerate() {
            if rows[at].key.is_empty() {
                self.desk.outcomes.leave_free(side, &item)?;
            } else {
                rows[kept] = rows[at];
                kept += 1;
            }
        }
        Ok(&rows[..kept])
    }

    #[inline(always)]
    fn settle(&mut self, left: KeyedRow, right: KeyedRow) -> Result<Option<u8>> {
        let (left, right) = (Item::from_body(left.id, left.body), Item::from_body(right.id, right.body));
        if left.amount == right.amount
            && left.currency == right.currency
            && left.day.abs_diff(right.day) <= self.window_days
            && let Some(sum) = self.exact_matches.get_mut(usize::from(left.currency))
        {
            *sum += Sum::of(left.amount);
            return Ok(Some(0));
        }
        Ok(self.settle_inexact(left, right))
    }

    fn unsettle(&mut self, left: KeyedRow, right: KeyedRow) -> Result<()> {
        let (left, right) = (Item::from_body(left.id, left.body), Item::from_body(right.id, right.body));
        if let Some(kind) = reference::judge(&self.tolerances[0], &left, &right) {
            self.desk.outcomes.count_pair(kind, &left, &right, true);
        }
        Ok(())
    }

    #[inline(always)]
    fn confirm(&mut self, left: RowId, right: RowId, note: u8) -> Result<()> {
        self.desk.outcomes.step = self.stage.step;
        self.desk.outcomes.record_pair(SETTLED[usize::from(note)], left, right, None)
    }
}
