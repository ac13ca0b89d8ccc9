//! `reference_one_to_one`: four rounds among the rows that share a reference.
//!
//! Round 1 pairs equal amounts, and costs a sort at any size. The others are in `nearest`.

use super::nearest;
use super::sides::{SIDES, Sides, remove_taken, take};
use crate::error::Result;
use crate::matching::item::{CurrencyId, Item, currencies_agree};
use crate::matching::kind::{Kind, Reason};
use crate::matching::outcomes::Outcomes;
use crate::matching::tolerance::{Agreement, Tolerance};

/// With more rows of a side still free after round 1, they all stay open.
const LATER_ROUNDS_ROWS_MAX: usize = 100_000;

/// What the four rounds come to for one row a side.
#[inline(always)]
pub fn judge(tolerance: &Tolerance, left: &Item, right: &Item) -> Option<Kind> {
    let agreement = tolerance.judge(left.amount.into(), right.amount.into(), left.day.abs_diff(right.day));
    agreement.filter(|_| left.may_pair_with(right)).map(|agreement| match agreement {
        Agreement::Match => Kind::Match,
        Agreement::AmountDiffers => Kind::AmountDiff,
        Agreement::DateDiffers => Kind::TimingDiff,
    })
}

#[inline]
pub fn run(tolerance: &Tolerance, sides: &mut Sides, outcomes: &mut Outcomes) -> Result<()> {
    let mut is_first_round = true;
    loop {
        let [lefts, rights] = &mut sides.rows;
        match (lefts.len(), rights.len()) {
            (0, _) | (_, 0) => return Ok(()),
            (1, 1) => {
                let (left, right) = (lefts.get(0)?, rights.get(0)?);
                let Some(kind) = judge(tolerance, &left, &right) else { return Ok(()) };
                lefts.clear();
                rights.clear();
                return outcomes.pair(kind, &left, &right, None);
            }
            _ if std::mem::take(&mut is_first_round) => pair_equal_amounts(tolerance, sides, outcomes)?,
            (left, right) if left.max(right) > LATER_ROUNDS_ROWS_MAX => {
                let reason = Reason::CandidateLimitExceeded;
                let mut lists = SIDES.into_iter().zip(&mut sides.rows);
                return lists
                    .try_for_each(|(side, items)| items.for_each(|item| outcomes.note_reason(side, item.id, reason)));
            }
            _ => return nearest::run(tolerance, sides, outcomes),
        }
    }
}

/// The right rows of one amount and currency that are still free, by date.
struct Queue {
    currency: CurrencyId,
    next: usize,
    end: usize,
}

fn pair_equal_amounts(tolerance: &Tolerance, sides: &mut Sides, outcomes: &mut Outcomes) -> Result<()> {
    let [lefts, rights] = &mut sides.rows;
    lefts.sort_by_key(|item| (item.amount, item.day, item.id))?;
    rights.sort_by_key(|item| (item.amount, item.currency, item.day, item.id))?;
    let (mut queues, mut amount, mut passed) = (Vec::new(), None, 0);
    for at in 0..lefts.len() {
        let left = lefts.get(at)?;
        if amount.replace(left.amount) != Some(left.amount) {
            queues.clear();
            passed = rights.partition_point(passed, |right| right.amount < left.amount)?;
            while passed < rights.len() && rights.get(passed)?.amount == left.amount {
                let (currency, next) = (rights.get(passed)?.currency, passed);
                passed =
                    rights.partition_point(next, |right| (right.amount, right.currency) == (left.amount, currency))?;
                queues.push(Queue { currency, next, end: passed });
            }
        }
        let mut earliest: Option<(Item, &mut Queue)> = None;
        for queue in queues.iter_mut().filter(|queue| currencies_agree(queue.currency, left.currency)) {
            while queue.next < queue.end {
                let right = rights.get(queue.next)?;
                if tolerance.days_agree(left.day, right.day) {
                    if earliest.as_ref().is_none_or(|(best, _)| (right.day, right.id) < (best.day, best.id)) {
                        earliest = Some((right, queue));
                    }
                    break;
                }
                if right.day > left.day {
                    break;
                }
                // Too early for this left row, so too early for the later ones.
                queue.next += 1;
            }
        }
        if let Some((_, queue)) = earliest {
            outcomes.pair(Kind::Match, &take(lefts, at)?, &take(rights, queue.next)?, None)?;
            queue.next += 1;
        }
    }
    remove_taken(lefts)?;
    remove_taken(rights)
}
