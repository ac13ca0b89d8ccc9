//! `subset_sum`: gives each left row, in file order, the only set of free right rows that adds up to it.
//!
//! A row's candidates depend on what the rows before it took, so one worker decides, with the memory of all. The
//! left rows stream by; the right rows take 32 bytes each, and are paged beyond the budget.

mod pool;
mod search;

use self::pool::{Pool, Wanted, shelf_key};
use self::search::{Goal, Search};
use crate::error::Result;
use crate::index::Side;
use crate::matching::item::Item;
use crate::matching::kind::{Kind, Reason};
use crate::matching::outcomes::{Group, Outcomes};
use crate::matching::plan::SubsetSettings;
use crate::matching::reader::Purpose;
use crate::matching::run::{Input, Run};
use crate::matching::tolerance::Tolerance;
use crate::short::Append;
use crate::source::RowId;
use crate::spill::{Ranges, Sorted, Sorter};

const STAGE: &str = "subset_sum";
/// The default of 50 then covers every subset of the default 8 among the default 24 candidates.
const STEPS_PER_TIMEOUT_MS: u64 = 60_000;

pub fn run<'w>(
    run: &mut Run<'_, 'w>,
    inputs: Vec<Input<'w>>,
    settings: SubsetSettings,
    tolerance: Tolerance,
) -> Result<()> {
    let workspace = run.workspace;
    let window_days = if settings.filter_by_date { tolerance.window_days } else { u32::MAX };
    let (left, right): (Vec<_>, Vec<_>) = inputs.into_iter().partition(|(source, _)| *source == 0);
    // Without a window the day plays no part, and one shelf serves for all.
    let shelf_of =
        |item: &Item| shelf_key(item.currency, item.amount < 0, if window_days == u32::MAX { 0 } else { item.day });
    let rights = sort(run, right, Ranges::new(0, u64::MAX, 1), shelf_of)?;
    let id_ranges = run.books.books[0].source.id_ranges(workspace, run.bytes_expected(&left));
    let lefts = sort(run, left, id_ranges, |item| item.id.0)?;

    let mut pool = Pool::new(workspace, rights.records() as usize, workspace.budget.group_bytes * run.desks.len());
    rights.for_each(workspace, |key, record| pool.push(key, decode(record)))?;
    let (places, candidates, search) = Default::default();
    let mut pass = SubsetSum { settings, tolerance, window_days, pool, places, candidates, search };
    let outcomes = &mut run.desks[0].outcomes;
    workspace.progress.begin(STAGE, None, lefts.records());
    lefts.for_each_part(workspace, &mut [(&mut pass, &mut *outcomes)], |(pass, outcomes), part| {
        part.for_each(|_, record| pass.decide(&decode(record), outcomes))
    })?;
    pass.pool.for_each_free(|item| outcomes.leave_free(Side::Right, &item))
}

/// The rows of `inputs` by `key_of`, then in file order.
fn sort<'w>(
    run: &mut Run<'_, 'w>,
    inputs: Vec<Input<'w>>,
    ranges: Ranges,
    key_of: impl Fn(&Item) -> u64 + Sync,
) -> Result<Sorted<'w>> {
    let workspace = run.workspace;
    let mut sorters = workspace.per_worker(|| Sorter::new(workspace, ranges));
    run.read((STAGE, Purpose::Matching), inputs, &mut sorters, |sorter, _, _, item, _| {
        sorter.push_with(key_of(&item), size_of::<RowId>() + Item::BODY_BYTES, |out| {
            out.append_array(item.id.0.to_be_bytes());
            out.append_array(item.body());
        })
    })?;
    Sorted::from_sorters(sorters)
}

fn decode(record: &[u8]) -> Item {
    let (id, body) = record.split_first_chunk().expect("the record was written by `sort`");
    Item::from_body(RowId(u64::from_be_bytes(*id)), body)
}

struct SubsetSum<'w> {
    settings: SubsetSettings,
    tolerance: Tolerance,
    window_days: u32,
    pool: Pool<'w>,
    places: Vec<usize>,
    /// Each with its place in the pool.
    candidates: Vec<(Item, usize)>,
    search: Search,
}

impl SubsetSum<'_> {
    fn decide(&mut self, left: &Item, outcomes: &mut Outcomes) -> Result<()> {
        let (amount, gap_max) = (i128::from(left.amount), self.tolerance.gap_max(left.amount.into()) as i128);
        let goal = Goal {
            sums: [amount - gap_max, amount + gap_max],
            size_max: self.settings.subset_size_max,
            hits_max: self.settings.alternatives_max.saturating_add(1),
            steps_max: self.settings.timeout_ms.saturating_mul(STEPS_PER_TIMEOUT_MS),
        };
        if !self.find_candidates(left, gap_max)? {
            outcomes.skip(left.id, Reason::CandidateLimitExceeded)?;
        } else if !self.search.run(&self.candidates, &goal) {
            outcomes.skip(left.id, Reason::Timeout)?;
        } else if self.search.hits().len() == 1 {
            return self.report(Kind::SubsetSumMatch, left, outcomes);
        } else if self.search.hits().len() > 1 {
            self.report(Kind::SubsetSumAmbiguous, left, outcomes)?;
        }
        outcomes.leave_free(Side::Left, left)
    }

    /// Fills `candidates`, smallest first. Returns false if there are too many.
    fn find_candidates(&mut self, left: &Item, gap_max: i128) -> Result<bool> {
        self.candidates.clear();
        let (is_negative, size) = (left.amount < 0, i128::from(left.amount).abs());
        // Rows of the other sign make room for larger rows of this one, and the reverse.
        let mut opposite_total = 0;
        if !self.settings.filter_by_sign {
            let Some(total) = self.gather(left, !is_negative, i128::MAX)? else { return Ok(false) };
            opposite_total = total;
        }
        let Some(own_total) = self.gather(left, is_negative, size + gap_max + opposite_total)? else {
            return Ok(false);
        };
        let fits = |item: &Item| {
            (item.amount < 0) == is_negative || i128::from(item.amount).abs() <= own_total - size + gap_max
        };
        self.candidates.retain(|(item, _)| fits(item));
        if self.candidates.len() > self.settings.candidates_max {
            return Ok(false);
        }
        self.candidates.sort_unstable_by_key(|(item, _)| (item.amount.unsigned_abs(), item.id));
        Ok(true)
    }

    /// Adds the rows of one sign up to an absolute amount, and returns their absolute total, unless they are too many.
    fn gather(&mut self, left: &Item, is_negative: bool, magnitude_max: i128) -> Result<Option<i128>> {
        let days =
            [left.day.saturating_sub_unsigned(self.window_days), left.day.saturating_add_unsigned(self.window_days)];
        let magnitude_max = u64::try_from(magnitude_max).unwrap_or(u64::MAX);
        let wanted = Wanted { currency: left.currency, is_negative, days, magnitude_max };
        self.places.clear();
        self.pool.find(&wanted, self.settings.candidates_max.saturating_add(1), &mut self.places)?;
        if self.places.len() > self.settings.candidates_max {
            return Ok(None);
        }
        let mut total = 0;
        for &place in &self.places {
            let item = self.pool.get(place)?;
            total += i128::from(item.amount).abs();
            self.candidates.push((item, place));
        }
        Ok(Some(total))
    }

    /// Lists the subsets that were found. A match takes its rows.
    fn report(&mut self, kind: Kind, left: &Item, outcomes: &mut Outcomes) -> Result<()> {
        let rights = || self.search.hits().flatten().map(|&at| &self.candidates[at]);
        let mut group = Group::new(kind, left.id, [1, rights().count()]);
        if kind == Kind::SubsetSumMatch {
            let (mut diff_minor, mut days, mut currency) = (i128::from(left.amount), 0, left.currency);
            for (right, place) in rights() {
                diff_minor -= i128::from(right.amount);
                (days, currency) = (days.max(left.day.abs_diff(right.day)), currency.max(right.currency));
                self.pool.take(*place)?;
            }
            outcomes.measure(&mut group, currency, diff_minor, days);
        }
        outcomes.add_member(&mut group, Side::Left, left)?;
        for hit in self.search.hits() {
            if kind == Kind::SubsetSumAmbiguous {
                group.start_alternative();
            }
            hit.iter().try_for_each(|&at| outcomes.add_member(&mut group, Side::Right, &self.candidates[at].0))?;
        }
        Ok(())
    }
}
