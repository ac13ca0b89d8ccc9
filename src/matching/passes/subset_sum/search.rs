//! Finds the subsets of a few rows that add up to an amount.
//!
//! Subsets are visited depth first in the order of the candidates. Branches that cannot reach the amount are cut,
//! which changes neither what is found nor its order. A search that drags on meets in the middle: it lists every sum
//! of the later half, and then enters that half only where one of them is what it lacks.

use crate::matching::item::{CurrencyId, Item, NO_CURRENCY, currencies_agree};

/// The later half is at most this many candidates, whose sums take 256 KiB.
const TAIL_MAX: usize = 14;

/// What the search is to find.
pub struct Goal {
    /// The sums that count, inclusive.
    pub sums: [i128; 2],
    pub size_max: usize,
    pub hits_max: usize,
    pub steps_max: u64,
}

/// The subset in hand, up to and including one member.
#[derive(Clone, Copy)]
struct Step {
    candidate: usize,
    sum: i128,
    currency: CurrencyId,
}

#[derive(Default)]
pub struct Search {
    /// The members of the subsets found, as positions among the candidates.
    members: Vec<usize>,
    hit_ends: Vec<usize>,
    path: Vec<Step>,
    /// For each position, the sum of the negative and of the positive amounts from there on.
    rest: Vec<[i128; 2]>,
    /// The sum of each subset of the later half, ascending. Empty while the search is young.
    tail_sums: Vec<i128>,
}

impl Search {
    /// `candidates` are in order of absolute amount. Returns false if the steps ran out.
    pub fn run(&mut self, candidates: &[(Item, usize)], goal: &Goal) -> bool {
        self.members.clear();
        self.hit_ends.clear();
        self.path.clear();
        self.sum_the_rest(candidates);
        let [low, high] = goal.sums;
        let tail_len = (candidates.len() / 2).min(TAIL_MAX);
        let tail_start = candidates.len() - tail_len;
        self.tail_sums.clear();
        let mut next = 0;
        for step in 0..goal.steps_max {
            // By now the search has cost about as much as the list will.
            if step == 1 << tail_len.max(6) {
                self.list_sums(&candidates[tail_start..]);
            }
            let (sum, currency) = self.path.last().map_or((0, NO_CURRENCY), |step| (step.sum, step.currency));
            let (room, lacking) = (goal.size_max - self.path.len(), [low - sum, high - sum]);
            if next == candidates.len()
                || room == 0
                || !self.can_reach(candidates, next, room, lacking)
                || next == tail_start && !self.tail_may_add(lacking)
            {
                let Some(last) = self.path.pop() else { return true };
                next = last.candidate + 1;
                continue;
            }
            let item = candidates[next].0;
            if currencies_agree(currency, item.currency) {
                let sum = sum + i128::from(item.amount);
                self.path.push(Step { candidate: next, sum, currency: currency.max(item.currency) });
                if (low..=high).contains(&sum) {
                    self.members.extend(self.path.iter().map(|step| step.candidate));
                    self.hit_ends.push(self.members.len());
                    if self.hit_ends.len() == goal.hits_max {
                        return true;
                    }
                }
            }
            next += 1;
        }
        false
    }

    /// The subsets found, each as positions among the candidates.
    pub fn hits(&self) -> impl ExactSizeIterator<Item = &[usize]> {
        let start_of = |hit: usize| hit.checked_sub(1).map_or(0, |previous| self.hit_ends[previous]);
        self.hit_ends.iter().enumerate().map(move |(hit, &end)| &self.members[start_of(hit)..end])
    }

    fn sum_the_rest(&mut self, candidates: &[(Item, usize)]) {
        self.rest.clear();
        self.rest.resize(candidates.len() + 1, [0; 2]);
        for (at, (item, _)) in candidates.iter().enumerate().rev() {
            self.rest[at] = self.rest[at + 1];
            self.rest[at][usize::from(item.amount >= 0)] += i128::from(item.amount);
        }
    }

    fn list_sums(&mut self, tail: &[(Item, usize)]) {
        self.tail_sums.push(0);
        for (item, _) in tail {
            let without = self.tail_sums.len();
            self.tail_sums.extend_from_within(..);
            self.tail_sums[without..].iter_mut().for_each(|sum| *sum += i128::from(item.amount));
            // The stable sort finds the two runs, and only merges them.
            self.tail_sums.sort();
        }
    }

    #[inline]
    fn tail_may_add(&self, [low, high]: [i128; 2]) -> bool {
        let least = self.tail_sums.get(self.tail_sums.partition_point(|&sum| sum < low));
        self.tail_sums.is_empty() || least.is_some_and(|&sum| sum <= high)
    }

    /// Whether one to `room` of the candidates from `next` on might add from `low` to `high`.
    #[inline]
    fn can_reach(&self, candidates: &[(Item, usize)], next: usize, room: usize, [low, high]: [i128; 2]) -> bool {
        let [negatives, positives] = self.rest[next];
        // The last candidates are the largest, so no others can add or take away more.
        let [largest_negatives, largest_positives] = self.rest[candidates.len().saturating_sub(room).max(next)];
        let (swing, smallest) = (largest_positives - largest_negatives, i128::from(candidates[next].0.amount).abs());
        let least = if negatives == 0 { smallest } else { negatives.max(-swing) };
        let most = if positives == 0 { -smallest } else { positives.min(swing) };
        least <= high && most >= low
    }
}
