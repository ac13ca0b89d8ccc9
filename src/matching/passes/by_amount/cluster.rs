//! Rows whose amounts are close enough to pair, directly or through a chain of others.
//!
//! Rows that a pass cannot tell apart form one class, so a million equal rows cost no more comparisons than one.

use std::cell::Cell;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::band;
use crate::error::{Error, Result};
use crate::index::Side;
use crate::matching::item::{self, CurrencyId, Item};
use crate::matching::kind::{Kind, Reason};
use crate::matching::outcomes::Outcomes;
use crate::matching::tolerance::Tolerance;
use crate::source::RowId;
use crate::spill::{Sorter, SpillVec, Workspace};

/// Rows of one side that are equal in amount, day, currency, label and detail.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Class {
    pub amount: i64,
    /// For the pass's own use. It starts as 0.
    pub mark: u64,
    pub(super) text_start: u64,
    pub(super) text_bytes: u32,
    pub day: i32,
    pub currency: CurrencyId,
    pub standing: Standing,
    /// The first of the neighbouring classes that differ from this one in their detail alone.
    pub family: u32,
    /// Its free rows, as positions among the cluster's ids.
    pub(super) next: u32,
    pub(super) end: u32,
}

/// What a later sweep has to do with a class. A matcher that leaves all classes open never meets another standing.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Standing(pub(super) u16);

impl Standing {
    /// It is yet to be decided.
    pub const OPEN: Standing = Standing(0);
    /// It stays free and has had its say, but open classes must see it.
    pub const CONTEXT: Standing = Standing(1);
    /// It stays free, and matters to no open class.
    pub const DONE: Standing = Standing(2);
}

impl Class {
    pub fn free_rows(&self) -> usize {
        (self.end - self.next) as usize
    }

    pub fn has_text(&self) -> bool {
        self.text_bytes > 0
    }

    pub fn shares_currency_with(&self, other: &Class) -> bool {
        item::currencies_agree(self.currency, other.currency)
    }
}

/// Classes of one side with about the same amount, and all classes opposite that any of them can reach.
pub struct Slab {
    pub own: Range<usize>,
    pub opposite: Range<usize>,
    /// The last answer of [`Cluster::reach_of`], and its amount. Neighbours mostly ask the same.
    last_reach: Cell<Option<(i64, [usize; 2])>>,
}

/// How long each list of a cluster is.
#[derive(Clone, Copy, Default)]
pub(super) struct Lengths {
    pub classes: [usize; 2],
    ids: usize,
    text_bytes: usize,
}

pub struct Cluster<'w> {
    pub tolerance: Tolerance,
    /// Each side in order of amount. Currency ids take part in the order, so a position must never break a tie.
    classes: [SpillVec<'w, Class>; 2],
    /// The rows of each class, in file order.
    ids: SpillVec<'w, RowId>,
    text: SpillVec<'w, u8>,
    text_buffer: Vec<u8>,
}

impl<'w> Cluster<'w> {
    pub(super) fn new(workspace: &'w Workspace, tolerance: Tolerance, memory_bytes: usize) -> Cluster<'w> {
        Cluster {
            tolerance,
            classes: [(); 2].map(|()| SpillVec::new(workspace, memory_bytes / 10 * 3)),
            ids: SpillVec::new(workspace, memory_bytes / 10),
            text: SpillVec::new(workspace, memory_bytes / 10 * 3),
            text_buffer: Vec::new(),
        }
    }

    #[inline]
    pub fn len(&self, side: Side) -> usize {
        self.classes[side as usize].len()
    }

    #[inline]
    pub fn get(&mut self, side: Side, at: usize) -> Result<Class> {
        self.classes[side as usize].get(at)
    }

    #[inline]
    pub fn set_mark(&mut self, side: Side, at: usize, mark: u64) -> Result<()> {
        let class = self.get(side, at)?;
        self.classes[side as usize].set(at, Class { mark, ..class })
    }

    pub fn set_standing(&mut self, side: Side, at: usize, standing: Standing) -> Result<()> {
        let class = self.get(side, at)?;
        self.classes[side as usize].set(at, Class { standing, ..class })
    }

    /// The part of its description that the pass keeps.
    #[inline]
    pub fn text(&mut self, class: &Class) -> Result<&[u8]> {
        let start = class.text_start as usize;
        self.text.slice(start..start + class.text_bytes as usize, &mut self.text_buffer)
    }

    /// One of the free rows of `class`, counted from 0 in file order.
    #[inline]
    pub fn free_id(&mut self, class: &Class, nth: usize) -> Result<RowId> {
        self.ids.get(class.next as usize + nth)
    }

    /// Matches the free rows of two classes in file order, until one runs out or `rows_max` pairs are made.
    #[inline]
    pub fn pair_off(
        &mut self,
        [left_at, right_at]: [usize; 2],
        rows_max: usize,
        score: Option<f64>,
        outcomes: &mut Outcomes,
    ) -> Result<()> {
        let (left, right) = (self.get(Side::Left, left_at)?, self.get(Side::Right, right_at)?);
        let rows = left.free_rows().min(right.free_rows()).min(rows_max);
        for nth in 0..rows {
            outcomes.pair(Kind::Match, &self.free_item(&left, nth)?, &self.free_item(&right, nth)?, score)?;
        }
        self.classes[0].set(left_at, Class { next: left.next + rows as u32, ..left })?;
        self.classes[1].set(right_at, Class { next: right.next + rows as u32, ..right })
    }

    /// Lets the free rows of a class go on to the next pass at once.
    pub fn dismiss(&mut self, side: Side, at: usize, outcomes: &mut Outcomes) -> Result<()> {
        let class = self.get(side, at)?;
        self.leave_free(side, &class, outcomes)?;
        self.classes[side as usize].set(at, Class { next: class.end, ..class })
    }

    #[inline]
    fn leave_free(&mut self, side: Side, class: &Class, outcomes: &mut Outcomes) -> Result<()> {
        (0..class.free_rows()).try_for_each(|nth| outcomes.leave_free(side, &self.free_item(class, nth)?))
    }

    /// Records that the pass gave up on the free rows of `class`.
    pub fn give_up_on(&mut self, side: Side, class: &Class, outcomes: &mut Outcomes) -> Result<()> {
        (0..class.free_rows())
            .try_for_each(|nth| outcomes.note_reason(side, self.free_id(class, nth)?, Reason::CandidateLimitExceeded))
    }

    /// Whether all that the class could pair with is in its own band of amounts.
    #[inline]
    pub fn is_inland(&self, class: &Class) -> bool {
        band::is_inland(class.amount, self.tolerance)
    }

    pub(super) fn is_all_inland(&mut self) -> Result<bool> {
        for side in [Side::Left, Side::Right] {
            for at in self.len(side).checked_sub(1).into_iter().flat_map(|last| [0, last]) {
                let class = self.get(side, at)?;
                if !self.is_inland(&class) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Moves to `ids`, by standing and side, the free rows of the classes that are marked or not inland.
    pub(super) fn put_off(&mut self, ids: &mut [[Sorter; 2]; 2]) -> Result<()> {
        for side in [Side::Left, Side::Right] {
            for at in 0..self.len(side) {
                let class = self.get(side, at)?;
                let Some(ids) = ids.get_mut(usize::from(class.standing.0)) else { continue };
                if class.free_rows() > 0 && (class.mark != 0 || !self.is_inland(&class)) {
                    for nth in 0..class.free_rows() {
                        ids[side as usize].push(self.free_id(&class, nth)?.0, &[])?;
                    }
                    self.classes[side as usize].set(at, Class { next: class.end, ..class })?;
                }
            }
        }
        Ok(())
    }

    /// The slab of `side` that follows `previous`, or the first. It spans one tolerance.
    pub fn next_slab(&mut self, side: Side, previous: Option<&Slab>) -> Result<Option<Slab>> {
        let (start, opposite_start) = previous.map_or((0, 0), |slab| (slab.own.end, slab.opposite.start));
        if start == self.len(side) {
            return Ok(None);
        }
        let (tolerance, lowest) = (self.tolerance, self.get(side, start)?.amount);
        let is_near = |class: &Class| accepts(tolerance, side, lowest, class.amount);
        let end = self.classes[side as usize].partition_point(start, is_near)?;
        let highest = self.get(side, end - 1)?.amount;
        let opposite = self.reach(side, [lowest, highest], opposite_start)?;
        let last_reach = Cell::new((lowest == highest).then_some((lowest, [opposite.start, opposite.end])));
        Ok(Some(Slab { own: start..end, opposite, last_reach }))
    }

    /// The classes opposite whose amounts suit `class`, which is one of the slab's own.
    #[inline]
    pub fn reach_of(&mut self, side: Side, class: &Class, slab: &Slab) -> Result<Range<usize>> {
        if let Some((_, [start, end])) = slab.last_reach.get().filter(|&(amount, _)| amount == class.amount) {
            return Ok(start..end);
        }
        let reach = self.reach(side, [class.amount; 2], slab.opposite.start)?;
        slab.last_reach.set(Some((class.amount, [reach.start, reach.end])));
        Ok(reach)
    }

    /// Both ends of what an amount accepts rise with the amount, even for a percentage, so this is one range.
    fn reach(&mut self, side: Side, [lowest, highest]: [i64; 2], from: usize) -> Result<Range<usize>> {
        let (tolerance, opposite) = (self.tolerance, &mut self.classes[side.opposite() as usize]);
        let is_too_low = |class: &Class| class.amount < lowest && !accepts(tolerance, side, lowest, class.amount);
        let is_low_enough = |class: &Class| class.amount <= highest || accepts(tolerance, side, highest, class.amount);
        let start = opposite.partition_point(from, is_too_low)?;
        Ok(start..opposite.partition_point(start, is_low_enough)?)
    }

    #[inline]
    fn free_item(&mut self, class: &Class, nth: usize) -> Result<Item> {
        Ok(Item {
            id: self.free_id(class, nth)?,
            amount: class.amount,
            day: class.day,
            currency: class.currency,
            mark: 0,
        })
    }

    /// Adds a row to the class that the next call of [`Cluster::push_class`] completes.
    #[inline]
    pub(super) fn push_row(&mut self, id: RowId) -> Result<()> {
        if self.ids.len() == u32::MAX as usize {
            return Err(Error::failed(format!("more than {} free rows have about the same amount", u32::MAX)));
        }
        self.ids.push(id)
    }

    /// Adds a class that holds the last `rows` rows.
    #[inline]
    pub(super) fn push_class(&mut self, side: Side, class: Class, rows: u32, text: &[u8]) -> Result<()> {
        let (end, text_start, text_bytes) = (self.ids.len() as u32, self.text.len() as u64, text.len() as u32);
        self.text.extend_from_slice(text)?;
        self.classes[side as usize].push(Class { next: end - rows, end, text_start, text_bytes, ..class })
    }

    #[inline]
    pub(super) fn lengths(&self) -> Lengths {
        let classes = [self.len(Side::Left), self.len(Side::Right)];
        Lengths { classes, ids: self.ids.len(), text_bytes: self.text.len() }
    }

    /// Forgets what was added since `lengths`, if none of it is free.
    #[inline]
    pub(super) fn forget_if_taken(&mut self, lengths: Lengths) -> Result<()> {
        for (classes, start) in self.classes.iter_mut().zip(lengths.classes) {
            for at in start..classes.len() {
                if classes.get(at)?.free_rows() > 0 {
                    return Ok(());
                }
            }
        }
        self.truncate(lengths);
        Ok(())
    }

    /// Hands the free rows on to the next pass, and starts afresh.
    pub(super) fn release(&mut self, outcomes: &mut Outcomes) -> Result<()> {
        for side in [Side::Left, Side::Right] {
            for at in 0..self.len(side) {
                let class = self.get(side, at)?;
                self.leave_free(side, &class, outcomes)?;
            }
        }
        self.truncate(Lengths::default());
        Ok(())
    }

    #[inline]
    fn truncate(&mut self, lengths: Lengths) {
        self.classes.iter_mut().zip(lengths.classes).for_each(|(classes, len)| classes.truncate(len));
        self.ids.truncate(lengths.ids);
        self.text.truncate(lengths.text_bytes);
    }
}

/// A percentage is always of the left amount, whichever side asks.
#[inline]
fn accepts(tolerance: Tolerance, side: Side, own: i64, opposite: i64) -> bool {
    match side {
        Side::Left => tolerance.amounts_agree(own.into(), opposite.into()),
        Side::Right => tolerance.amounts_agree(opposite.into(), own.into()),
    }
}
