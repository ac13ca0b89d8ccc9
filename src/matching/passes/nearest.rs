//! Rounds 2 to 4 of the reference pass: each left row, by date, takes the nearest right row that is still free.
//!
//! The right rows are ordered by currency and amount, and a tree over that order finds the nearest in logarithmic
//! time. The caller limits the rows, so the trees stay within a few megabytes.

use std::ops::Range;

use super::sides::{Items, Sides, is_taken, remove_taken, take};
use crate::error::Result;
use crate::matching::item::{CurrencyId, Item, currencies_agree};
use crate::matching::kind::Kind;
use crate::matching::outcomes::Outcomes;
use crate::matching::tolerance::Tolerance;

pub fn run(tolerance: &Tolerance, sides: &mut Sides, outcomes: &mut Outcomes) -> Result<()> {
    let [lefts, spilled] = &mut sides.rows;
    lefts.sort_by_key(|item| (item.day, item.id))?;
    let mut rights = Rights::new(spilled)?;
    if !tolerance.is_exact() {
        rights.pair_by_amount(Kind::Match, tolerance, lefts, outcomes)?;
    }
    rights.pair_by_amount(Kind::AmountDiff, tolerance, lefts, outcomes)?;
    if tolerance.window_days != u32::MAX {
        rights.pair_by_date(tolerance, lefts, outcomes)?;
    }
    spilled.clear();
    rights.items.into_iter().filter(|item| !is_taken(item)).try_for_each(|item| spilled.push(item))?;
    remove_taken(lefts)
}

struct Rights {
    /// By currency, amount, date and file order.
    items: Vec<Item>,
    currencies: Vec<(CurrencyId, Range<usize>)>,
    /// Positions in `items`, by date.
    by_date: Vec<u32>,
}

impl Rights {
    fn new(spilled: &mut Items) -> Result<Rights> {
        let mut items = (0..spilled.len()).map(|at| spilled.get(at)).collect::<Result<Vec<Item>>>()?;
        items.sort_unstable_by_key(|item| (item.currency, item.amount, item.day, item.id));
        let mut currencies: Vec<(CurrencyId, Range<usize>)> = Vec::new();
        for run in items.chunk_by(|one, next| one.currency == next.currency) {
            let start = currencies.last().map_or(0, |(_, range)| range.end);
            currencies.push((run[0].currency, start..start + run.len()));
        }
        let mut by_date: Vec<u32> = (0..items.len() as u32).collect();
        by_date.sort_unstable_by_key(|&at| items[at as usize].day);
        Ok(Rights { items, currencies, by_date })
    }

    /// For each currency that `left` may pair with, the rows whose amounts are at most `gap_max` from its own.
    fn within(&self, left: Item, gap_max: u128) -> impl Iterator<Item = Range<usize>> {
        let agreeing = self.currencies.iter().filter(move |(currency, _)| currencies_agree(*currency, left.currency));
        agreeing.map(move |(_, range)| {
            let is_far = |right: &Item| u128::from(left.amount.abs_diff(right.amount)) > gap_max;
            let start = self.position(range, |right| right.amount < left.amount && is_far(right));
            start..self.position(range, |right| right.amount < left.amount || !is_far(right))
        })
    }

    fn position(&self, range: &Range<usize>, is_before: impl FnMut(&Item) -> bool) -> usize {
        range.start + self.items[range.clone()].partition_point(is_before)
    }

    /// The positions of the rows from `by_date[*passed]` on whose day `is_passed` holds for.
    fn pass(&self, passed: &mut usize, is_passed: impl Fn(i32) -> bool) -> impl Iterator<Item = usize> {
        let start = *passed;
        *passed += self.by_date[start..].partition_point(|&at| is_passed(self.items[at as usize].day));
        self.by_date[start..*passed].iter().map(|&at| at as usize).filter(|&at| !is_taken(&self.items[at]))
    }

    fn pair(&mut self, kind: Kind, left: Item, right: usize, outcomes: &mut Outcomes) -> Result<()> {
        outcomes.pair(kind, &left, &self.items[right], None)?;
        super::sides::mark_taken(&mut self.items[right]);
        Ok(())
    }

    /// Among the rows within the window: the least gap, then the earliest. A `Match` must be within the tolerance.
    fn pair_by_amount(
        &mut self,
        kind: Kind,
        tolerance: &Tolerance,
        lefts: &mut Items,
        outcomes: &mut Outcomes,
    ) -> Result<()> {
        let mut lowest = Least::new(self.items.len());
        let mut highest = Least::new(self.items.len());
        let (mut entered, mut left_behind) = (0, 0);
        for at in 0..lefts.len() {
            let left = lefts.get(at)?;
            if is_taken(&left) {
                continue;
            }
            let items = &self.items;
            let (upward, downward) = (|at: usize| at, |at: usize| (!items[at].amount, at));
            for right in self.pass(&mut entered, |day| day < left.day || tolerance.days_agree(day, left.day)) {
                lowest.set(right, true, upward);
                highest.set(right, true, downward);
            }
            for right in self.pass(&mut left_behind, |day| day < left.day && !tolerance.days_agree(day, left.day)) {
                lowest.set(right, false, upward);
                highest.set(right, false, downward);
            }
            let gap_max = if kind == Kind::Match { tolerance.gap_max(left.amount.into()) } else { u128::MAX };
            let neighbours = self.within(left, gap_max).flat_map(|range| {
                let middle = self.position(&range, |right| right.amount < left.amount);
                [highest.find(range.start..middle, downward), lowest.find(middle..range.end, upward)]
            });
            let nearness = |&at: &usize| (left.amount.abs_diff(items[at].amount), items[at].day, items[at].id);
            if let Some(right) = neighbours.flatten().min_by_key(nearness) {
                lowest.set(right, false, upward);
                highest.set(right, false, downward);
                self.pair(kind, take(lefts, at)?, right, outcomes)?;
            }
        }
        Ok(())
    }

    /// Among the rows within the tolerance: the fewest days, then the earliest.
    fn pair_by_date(&mut self, tolerance: &Tolerance, lefts: &mut Items, outcomes: &mut Outcomes) -> Result<()> {
        let (mut past, mut future) = (Least::new(self.items.len()), Least::new(self.items.len()));
        let (mut entered, mut passed) = (0, 0);
        for at in 0..lefts.len() {
            let left = lefts.get(at)?;
            if is_taken(&left) {
                continue;
            }
            let items = &self.items;
            let (latest, earliest) =
                (|at: usize| (!items[at].day, items[at].id), |at: usize| (items[at].day, items[at].id));
            self.pass(&mut entered, |_| true).for_each(|right| future.set(right, true, earliest));
            for right in self.pass(&mut passed, |day| day < left.day) {
                future.set(right, false, earliest);
                past.set(right, true, latest);
            }
            let ranges = self.within(left, tolerance.gap_max(left.amount.into()));
            let neighbours = ranges.flat_map(|range| [past.find(range.clone(), latest), future.find(range, earliest)]);
            let nearness = |&at: &usize| (left.day.abs_diff(items[at].day), items[at].day, items[at].id);
            if let Some(right) = neighbours.flatten().min_by_key(nearness) {
                past.set(right, false, latest);
                future.set(right, false, earliest);
                self.pair(Kind::TimingDiff, take(lefts, at)?, right, outcomes)?;
            }
        }
        Ok(())
    }
}

/// A set of positions that finds the one with the least key in a range. Each call must be given the same key.
struct Least(Vec<u32>);

impl Least {
    const NONE: u32 = u32::MAX;

    fn new(positions: usize) -> Least {
        Least(vec![Least::NONE; 2 * positions])
    }

    fn lesser<K: Ord>(one: u32, other: u32, key: &impl Fn(usize) -> K) -> u32 {
        let is_first = other == Least::NONE || one != Least::NONE && key(one as usize) <= key(other as usize);
        if is_first { one } else { other }
    }

    fn set<K: Ord>(&mut self, position: usize, is_member: bool, key: impl Fn(usize) -> K) {
        let mut node = self.0.len() / 2 + position;
        self.0[node] = if is_member { position as u32 } else { Least::NONE };
        while node > 1 {
            node /= 2;
            self.0[node] = Least::lesser(self.0[2 * node], self.0[2 * node + 1], &key);
        }
    }

    fn find<K: Ord>(&self, range: Range<usize>, key: impl Fn(usize) -> K) -> Option<usize> {
        let (mut low, mut high) = (self.0.len() / 2 + range.start, self.0.len() / 2 + range.end);
        let mut least = Least::NONE;
        while low < high {
            if low % 2 == 1 {
                least = Least::lesser(least, self.0[low], &key);
            }
            if high % 2 == 1 {
                least = Least::lesser(least, self.0[high - 1], &key);
            }
            (low, high) = (low.div_ceil(2), high / 2);
        }
        (least != Least::NONE).then_some(least as usize)
    }
}
