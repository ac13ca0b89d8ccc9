//! Finds the subsets of a few rows that add up to an amount.
//!
//! Subsets are visited depth first in the order of the candidates. Branches that cannot reach the amount are cut,
//! which changes neither what is found nor its order.

use crate::matching::item::{CurrencyId, Item, NO_CURRENCY, currencies_agree};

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
}

impl Search {
    /// `candidates` are in order of absolute amount. Returns false if the steps ran out.
    pub fn run(&mut self, candidates: &[(Item, usize)], goal: &Goal) -> bool {
        self.members.clear();
        self.hit_ends.clear();
        self.path.clear();
        self.sum_the_rest(candidates);
        let [low, high] = goal.sums;
        let mut next = 0;
        for _ in 0..goal.steps_max {
            let (sum, currency) = self.path.last().map_or((0, NO_CURRENCY), |step| (step.sum, step.currency));
            let room = goal.size_max - self.path.len();
            if next == candidates.len() || room == 0 || !self.can_reach(candidates, next, room, [low - sum, high - sum])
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
