//! Where one worker's decisions go: into the totals, into the log if the result lists them, or on to the next stage.

use super::item::{CurrencyId, Item, Items};
use super::kind::{Bucket, Kind, Member, Reason};
use super::plan::ResultMode;
use super::tally::{Sum, Tally};
use super::verdict::{Log, NO_STEP, Step, Verdict};
use crate::error::Result;
use crate::index::Side;
use crate::simd;
use crate::source::RowId;
use crate::spill::{Sorter, Workspace};

/// What becomes of the rows that a stage leaves free.
pub enum Free<'w> {
    /// Their ids go to the next stage, by side.
    Carried([Sorter<'w>; 2]),
    /// The stage takes no row, so the next one reads what this one did.
    Unchanged,
    /// They are unmatched.
    Closed,
}

pub struct Outcomes<'w> {
    /// One for each counterpart.
    pub tallies: Vec<Tally>,
    pub log: Log<'w>,
    pub free: Free<'w>,
    /// The position among the counterparts of the one in hand.
    pub counterpart: usize,
    /// The pass in hand.
    pub step: Step,
    is_listed: [bool; Kind::COUNT],
}

/// An event about several rows, while they are being added.
pub struct Group {
    kind: Kind,
    lead: RowId,
    next: Member,
    diff_minor: i128,
    days: u32,
}

impl Group {
    /// `counts` are the lengths of its two lists; `lead` is its first row.
    pub fn new(kind: Kind, lead: RowId, counts: [usize; 2]) -> Group {
        let (first_list_count, count) = (counts[0] as u64, (counts[0] + counts[1]) as u64);
        let next = Member { position: 0, count, first_list_count, starts_alternative: false };
        Group { kind, lead, next, diff_minor: 0, days: 0 }
    }

    /// Says that the next member begins an alternative.
    pub fn start_alternative(&mut self) {
        self.next.starts_alternative = true;
    }
}

impl<'w> Outcomes<'w> {
    pub fn new(workspace: &'w Workspace, sources: usize, mode: ResultMode) -> Outcomes<'w> {
        Outcomes {
            tallies: vec![Tally::default(); (sources - 1).max(1)],
            log: Log::new(workspace, sources),
            free: Free::Unchanged,
            counterpart: 0,
            step: NO_STEP,
            is_listed: Kind::ALL.map(|kind| mode.lists(kind)),
        }
    }

    #[inline(always)]
    fn tally(&mut self) -> &mut Tally {
        &mut self.tallies[self.counterpart]
    }

    #[inline(always)]
    fn record(&mut self, kind: Kind, lead: RowId, verdict: Verdict) -> Result<()> {
        if self.is_listed[kind as usize] { self.log.push(kind, lead, self.step, verdict) } else { Ok(()) }
    }

    #[inline(always)]
    fn record_scattered(&mut self, kind: Kind, lead: RowId, side: Side, verdict: Verdict) -> Result<()> {
        if self.is_listed[kind as usize] {
            self.log.scattered[if side == Side::Left { 0 } else { self.counterpart + 1 }].0 += 1;
        }
        self.record(kind, lead, verdict)
    }

    /// Counts a row in the proof.
    #[inline(always)]
    pub fn count(&mut self, bucket: Bucket, side: Side, currency: CurrencyId, sum: Sum) {
        self.tally().of(currency).sums[side as usize][bucket as usize] += sum;
    }

    pub fn count_all(&mut self, bucket: Bucket, side: Side, items: Items) {
        match items.currencies {
            [first, ..] if simd::are_alike(items.currencies) => {
                self.count(bucket, side, *first, Sum::of_batch(items.amounts))
            }
            _ => items.iter().for_each(|item| self.count(bucket, side, item.currency, Sum::of(item.amount))),
        }
    }

    /// Counts `Match`es whose two rows have the same amount, in this currency.
    pub fn count_exact_matches(&mut self, currency: CurrencyId, sum: Sum) {
        self.count(Bucket::Matched, Side::Left, currency, sum);
        self.count(Bucket::Matched, Side::Right, currency, sum);
        self.tally().events[Kind::Match as usize] += sum.rows;
    }

    /// Pairs two rows as a `Match`, an `AmountDiff` or a `TimingDiff`.
    #[inline]
    pub fn pair(&mut self, kind: Kind, left: &Item, right: &Item, score: Option<f64>) -> Result<()> {
        self.count_pair(kind, left, right, false);
        self.record_pair(kind, left.id, right.id, score)
    }

    /// The first half of [`Outcomes::pair`], or with `is_taken_back` its undoing.
    #[inline(always)]
    pub fn count_pair(&mut self, kind: Kind, left: &Item, right: &Item, is_taken_back: bool) {
        let bucket = if kind == Kind::Match { Bucket::Matched } else { Bucket::Differing };
        let signed = |item: &Item| if is_taken_back { -Sum::of(item.amount) } else { Sum::of(item.amount) };
        let sign = if is_taken_back { -1 } else { 1 };
        self.count(bucket, Side::Left, left.currency, signed(left));
        self.count(bucket, Side::Right, right.currency, signed(right));
        self.tally().events[kind as usize] += sign;
        if left.amount != right.amount {
            let gap = i128::from(left.amount.abs_diff(right.amount)) * i128::from(sign);
            self.count_gap(kind, left.currency.max(right.currency), gap);
        }
    }

    #[inline(always)]
    pub fn record_pair(&mut self, kind: Kind, left: RowId, right: RowId, score: Option<f64>) -> Result<()> {
        self.record_scattered(kind, left, Side::Right, Verdict::Pair { right, score })
    }

    fn count_gap(&mut self, kind: Kind, currency: CurrencyId, gap: i128) {
        let tally = self.tally().of(currency);
        if kind.is_amount_diff() {
            tally.amount_diff_total += gap;
        } else if kind.bucket() == Some(Bucket::Matched) {
            tally.within_tolerance_total += gap;
        }
    }

    /// Says how far apart the two lists of a group are. `currency` is that of any member that has one.
    pub fn measure(&mut self, group: &mut Group, currency: CurrencyId, diff_minor: i128, days: u32) {
        (group.diff_minor, group.days) = (diff_minor, days);
        self.count_gap(group.kind, currency, diff_minor.abs());
    }

    /// Adds the next row of a group. This takes the row, unless the group's kind leaves rows free.
    #[inline]
    pub fn add_member(&mut self, group: &mut Group, side: Side, item: &Item) -> Result<()> {
        let Group { kind, lead, next: member, diff_minor, days } = *group;
        (group.next.position, group.next.starts_alternative) = (member.position + 1, false);
        self.tally().events[kind as usize] += i64::from(member.position == 0);
        self.tally().duplicate_rows += u64::from(kind == Kind::Duplicate);
        if let Some(bucket) = kind.bucket() {
            self.count(bucket, side, item.currency, Sum::of(item.amount));
        }
        self.record_scattered(kind, lead, side, Verdict::Member { row: item.id, member, diff_minor, days })
    }

    /// Reports that `subset_sum` did not search for a left row, which stays free.
    pub fn skip(&mut self, left: RowId, reason: Reason) -> Result<()> {
        self.tally().events[Kind::SubsetSumSkipped as usize] += 1;
        self.record(Kind::SubsetSumSkipped, left, Verdict::Skipped(reason))
    }

    /// Reports a row's financial check.
    pub fn check(&mut self, kind: Kind, row: RowId, position: usize) -> Result<()> {
        self.tally().events[kind as usize] += 1;
        self.record(kind, row, Verdict::Check(position as u32))
    }

    /// Should the row end unmatched, it will say why this pass did not decide.
    pub fn note_reason(&mut self, side: Side, row: RowId, reason: Reason) -> Result<()> {
        self.record(unmatched(side), row, Verdict::PassedOver(reason))
    }

    /// Should the row end unmatched, it will list these rows of the other side.
    pub fn note_candidates(&mut self, side: Side, row: RowId, candidates: &[RowId]) -> Result<()> {
        self.record(unmatched(side), row, Verdict::Candidates(bytemuck::cast_slice(candidates)))
    }

    pub fn note_near(&mut self, side: Side, row: RowId, near: RowId) -> Result<()> {
        self.record(unmatched(side), row, Verdict::Near(near))
    }

    /// Passes on a row that this stage did not take.
    #[inline]
    pub fn leave_free(&mut self, side: Side, item: &Item) -> Result<()> {
        match &mut self.free {
            Free::Carried(ids) => ids[side as usize].push(item.id.0, &[]),
            Free::Unchanged => Ok(()),
            Free::Closed => {
                self.count(Bucket::Unmatched, side, item.currency, Sum::of(item.amount));
                self.tally().events[unmatched(side) as usize] += 1;
                self.record(unmatched(side), item.id, Verdict::Single)
            }
        }
    }
}

fn unmatched(side: Side) -> Kind {
    if side == Side::Left { Kind::UnmatchedLeft } else { Kind::UnmatchedRight }
}

impl ResultMode {
    /// Whether a result in this mode lists events of `kind`.
    pub fn lists(self, kind: Kind) -> bool {
        self == ResultMode::All || self == ResultMode::ExceptionsOnly && kind.is_exception()
    }
}
