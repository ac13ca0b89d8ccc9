//! `amount_date`: pairs rows that are each other's only candidate by amount and date.
//!
//! A *family* (rows equal in amount, day, currency and name) counts as one candidate. Its classes differ in their
//! reference, since rows with two different references never pair. A search stops after a few candidates, so
//! the work for a row is bounded however many rows share its amount.

mod unsure;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use self::unsure::Unsure;
use super::by_amount::{Class, Cluster, Matcher, Posting, Postings, Slab, Standing, fixed_hash};
use crate::error::Result;
use crate::index::Side;
use crate::matching::outcomes::Outcomes;
use crate::rules::transaction::Transaction;
use crate::short::Append;
use crate::source::RowId;
use crate::spill::{SpillVec, Workspace};

const LISTED_MAX: usize = 5;
/// A row stays open if this many entries of the index do not settle what its candidates are.
const STEPS_MAX: usize = 10_000;
/// The key under which each family stands once.
const EVERY_FAMILY: u32 = 0;
/// The key of the classes without a reference. Those with one have odd keys.
const NO_REFERENCE: u32 = 2;
/// The mark of a class with several candidates. One with a single candidate has that one's position, plus one.
const SEVERAL: u64 = u64::MAX;
/// The mark of a class whose search took too many steps.
const UNSETTLED: u64 = SEVERAL - 1;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Candidate {
    days: u64,
    gap_minor: u64,
    /// The first row of the class.
    id: RowId,
    class: u32,
    family: u32,
}

/// A row with only one candidate.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Suitor {
    /// The left family and the right one.
    families: [u32; 2],
    side: u32,
    class: u32,
    id: RowId,
}

pub struct AmountDate<'w> {
    postings: Postings<'w>,
    /// Rows whose partner depends on the references within a family.
    suitors: SpillVec<'w, Suitor>,
    unsure: Unsure<'w>,
    reference: Vec<u8>,
    spans: Vec<Range<usize>>,
    candidates: Vec<Candidate>,
}

impl<'w> AmountDate<'w> {
    pub fn new(workspace: &'w Workspace, window_days: u32, memory_bytes: usize) -> AmountDate<'w> {
        AmountDate {
            postings: Postings::new(workspace, window_days, memory_bytes / 4 * 3),
            suitors: SpillVec::new(workspace, memory_bytes / 16 * 3),
            unsure: Unsure::new(workspace, memory_bytes / 16),
            reference: Vec::new(),
            spans: Vec::new(),
            candidates: Vec::new(),
        }
    }

    /// Calls `each` for every class that has free rows and `is_wanted`, with its nearest candidates, at most `wanted`.
    /// There are `None` if the search gave up. `each` must not take rows.
    fn search(
        &mut self,
        cluster: &mut Cluster,
        wanted: usize,
        is_wanted: impl Fn(&Class) -> bool,
        mut each: impl FnMut(&mut Cluster, Side, usize, &Class, Option<&[Candidate]>) -> Result<()>,
    ) -> Result<()> {
        for side in [Side::Left, Side::Right] {
            let mut next = cluster.next_slab(side, None)?;
            while let Some(slab) = next {
                // Whether there is an index, and whether it has the references, which only a row with one looks up.
                let mut indexed = None;
                let (mut last_query, mut is_settled) = (None, true);
                for at in slab.own.clone() {
                    let class = cluster.get(side, at)?;
                    if class.free_rows() == 0 || !is_wanted(&class) || slab.opposite.is_empty() {
                        continue;
                    }
                    if indexed < Some(class.has_text()) {
                        indexed = Some(class.has_text());
                        self.index(side.opposite(), cluster, slab.opposite.clone(), class.has_text())?;
                    }
                    // Rivals that differ only in name have the same candidates.
                    let query = (!class.has_text()).then_some((class.amount, class.day, class.currency));
                    if query.is_none() || query != last_query {
                        is_settled = self.find_candidates(side, &class, cluster, &slab, wanted)?;
                    }
                    last_query = query;
                    each(cluster, side, at, &class, is_settled.then_some(&self.candidates))?;
                }
                next = cluster.next_slab(side, Some(&slab))?;
            }
        }
        Ok(())
    }

    fn index(&mut self, side: Side, cluster: &mut Cluster, classes: Range<usize>, by_reference: bool) -> Result<()> {
        self.postings.clear();
        let mut previous_family = None;
        for at in classes {
            let class = cluster.get(side, at)?;
            if class.free_rows() > 0 {
                if previous_family.replace(class.family) != Some(class.family) {
                    self.postings.push(Posting::new(EVERY_FAMILY, at, &class, [0; 2]))?;
                }
                if by_reference {
                    self.postings.push(Posting::new(key_of(cluster.text(&class)?), at, &class, [0; 2]))?;
                }
            }
        }
        self.postings.sort()
    }

    /// Marks each open class by its candidates. One that has none keeps the mark 0.
    fn mark_candidates(&mut self, cluster: &mut Cluster) -> Result<()> {
        let is_open = |class: &Class| class.standing == Standing::OPEN;
        self.search(cluster, 2, is_open, |cluster, side, at, _, candidates| match candidates {
            None => cluster.set_mark(side, at, UNSETTLED),
            Some([]) => Ok(()),
            Some([only]) => cluster.set_mark(side, at, u64::from(only.class) + 1),
            Some(_) => cluster.set_mark(side, at, SEVERAL),
        })
    }

    /// With one class a side, there is no rival to look for.
    #[inline]
    fn pair_lone_classes(&mut self, cluster: &mut Cluster, outcomes: &mut Outcomes) -> Result<()> {
        let (left, right, tolerance) = (cluster.get(Side::Left, 0)?, cluster.get(Side::Right, 0)?, cluster.tolerance);
        let agree = tolerance.amounts_agree(left.amount.into(), right.amount.into())
            && tolerance.days_agree(left.day, right.day)
            && left.shares_currency_with(&right)
            && [left.standing, right.standing] == [Standing::OPEN; 2];
        self.reference.clear();
        self.reference.append_short(cluster.text(&left)?);
        if agree && references_agree(&self.reference, cluster.text(&right)?) {
            cluster.pair_off([0, 0], usize::MAX, None, outcomes)?;
        }
        Ok(())
    }

    /// Fills `candidates` with the nearest families, at most `wanted`. Returns false if it had to give up.
    fn find_candidates(
        &mut self,
        side: Side,
        class: &Class,
        cluster: &mut Cluster,
        slab: &Slab,
        wanted: usize,
    ) -> Result<bool> {
        self.reference.clear();
        self.reference.append_short(cluster.text(class)?);
        self.spans.clear();
        if self.reference.is_empty() {
            self.postings.find(EVERY_FAMILY, class, &mut self.spans)?;
        } else {
            self.postings.find(key_of(&self.reference), class, &mut self.spans)?;
            self.postings.find(NO_REFERENCE, class, &mut self.spans)?;
        }
        let reach = cluster.reach_of(side, class, slab)?;
        self.candidates.clear();
        for number in 0..self.spans.len() {
            let span = self.spans[number].clone();
            // A span that will be taken whole may be read in any order.
            let middle =
                if span.len() <= wanted { span.start } else { self.postings.split_at_day(&span, class.day)? };
            let (earlier, later) = ((span.start..middle).rev(), middle..span.end);
            if !(self.scan(earlier, side, class, cluster, &reach, wanted)?
                && self.scan(later, side, class, cluster, &reach, wanted)?)
            {
                return Ok(false);
            }
        }
        if self.candidates.len() < 2 {
            return Ok(true);
        }
        // Under two keys a family may be found twice. The class that has the row's own reference then stands for it.
        if class.has_text() {
            self.candidates.sort_unstable_by_key(|candidate| (candidate.family, std::cmp::Reverse(candidate.class)));
            self.candidates.dedup_by_key(|candidate| candidate.family);
        }
        self.candidates.sort_unstable_by_key(|candidate| (candidate.days, candidate.gap_minor, candidate.id));
        self.candidates.truncate(wanted);
        Ok(true)
    }

    /// Adds the first `wanted` candidates among some postings. Returns false if that takes too many steps.
    fn scan(
        &mut self,
        postings: impl Iterator<Item = usize>,
        side: Side,
        class: &Class,
        cluster: &mut Cluster,
        reach: &Range<usize>,
        wanted: usize,
    ) -> Result<bool> {
        let enough = self.candidates.len() + wanted;
        for (step, at) in postings.enumerate() {
            if self.candidates.len() == enough || step == STEPS_MAX {
                return Ok(self.candidates.len() == enough);
            }
            let found = self.postings.get(at)?.class;
            if !reach.contains(&(found as usize)) {
                continue;
            }
            let other = cluster.get(side.opposite(), found as usize)?;
            if self.reference.is_empty() || references_agree(&self.reference, cluster.text(&other)?) {
                self.candidates.push(Candidate {
                    days: class.day.abs_diff(other.day).into(),
                    gap_minor: class.amount.abs_diff(other.amount),
                    id: cluster.free_id(&other, 0)?,
                    class: found,
                    family: other.family,
                });
            }
        }
        Ok(true)
    }

    /// Pairs the classes that are each other's only candidate where there is no choice of row to make: they have the
    /// same reference, or are the whole of their families. Rows of the others become suitors.
    fn pair_plain_cases(&mut self, cluster: &mut Cluster, outcomes: &mut Outcomes) -> Result<()> {
        for side in [Side::Left, Side::Right] {
            for at in 0..cluster.len(side) {
                let class = cluster.get(side, at)?;
                let Some(other_at) = only_candidate(&class).filter(|_| class.free_rows() > 0) else { continue };
                let other = cluster.get(side.opposite(), other_at)?;
                let are_whole =
                    is_whole_family(side, at, cluster)? && is_whole_family(side.opposite(), other_at, cluster)?;
                self.reference.clear();
                self.reference.append_short(cluster.text(&class)?);
                let is_plain = are_whole || !self.reference.is_empty() && self.reference == cluster.text(&other)?;
                if side == Side::Left && is_plain && only_candidate(&other) == Some(at) {
                    cluster.pair_off([at, other_at], usize::MAX, None, outcomes)?;
                }
                if !are_whole {
                    let class = cluster.get(side, at)?;
                    let mut families = [other.family; 2];
                    families[side as usize] = class.family;
                    for nth in 0..class.free_rows() {
                        let id = cluster.free_id(&class, nth)?;
                        self.suitors.push(Suitor { families, side: side as u32, class: at as u32, id })?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Between two families, each left row in file order takes the earliest right row, unless both have a reference.
    fn pair_suitors(&mut self, cluster: &mut Cluster, outcomes: &mut Outcomes) -> Result<()> {
        self.suitors.sort_by_key(|suitor| (suitor.families, suitor.side, suitor.id))?;
        let mut end = 0;
        while end < self.suitors.len() {
            let (start, families) = (end, self.suitors.get(end)?.families);
            let middle =
                self.suitors.partition_point(start, |suitor| suitor.families == families && suitor.side == 0)?;
            end = self.suitors.partition_point(middle, |suitor| suitor.families == families)?;
            // One cursor for left rows without a reference, and one for those with.
            let mut cursors = [middle..end, middle..end];
            for at in start..middle {
                let left_at = self.suitors.get(at)?.class as usize;
                let has_reference = cluster.get(Side::Left, left_at)?.has_text();
                for at in &mut cursors[usize::from(has_reference)] {
                    let suitor = self.suitors.get(at)?;
                    let right = cluster.get(Side::Right, suitor.class as usize)?;
                    let is_free = right.free_rows() > 0 && cluster.free_id(&right, 0)? == suitor.id;
                    if is_free && !(has_reference && right.has_text()) {
                        cluster.pair_off([left_at, suitor.class as usize], 1, None, outcomes)?;
                        break;
                    }
                }
            }
        }
        self.suitors.clear();
        Ok(())
    }

    /// Notes the candidates of the free rows of each marked class whose standing `is_due`.
    fn list_candidates(
        &mut self,
        is_due: impl Fn(Standing) -> bool,
        cluster: &mut Cluster,
        outcomes: &mut Outcomes,
    ) -> Result<()> {
        let is_wanted = |class: &Class| class.mark != 0 && is_due(class.standing);
        self.search(cluster, LISTED_MAX, is_wanted, |cluster, side, _, class, candidates| {
            let Some(candidates) = candidates else { return cluster.give_up_on(side, class, outcomes) };
            let mut ids = [RowId::default(); LISTED_MAX];
            ids.iter_mut().zip(candidates).for_each(|(id, candidate)| *id = candidate.id);
            let ids = &ids[..candidates.len()];
            let rows = if ids.is_empty() { 0 } else { class.free_rows() };
            (0..rows).try_for_each(|nth| outcomes.note_candidates(side, cluster.free_id(class, nth)?, ids))
        })
    }
}

impl Matcher for AmountDate<'_> {
    const KEEPS_LABEL: bool = false;

    #[inline]
    fn describe<'t>(&mut self, row: &Transaction<'t>, out: &mut Vec<u8>) -> &'t str {
        out.append_short(row.name.as_bytes());
        row.reference
    }

    /// Two whole families that see only each other matter to no other row. Nor will a class with several candidates
    /// ever pair, so all that are far from any doubt can list theirs at once.
    fn thin_out(&mut self, cluster: &mut Cluster, outcomes: &mut Outcomes) -> Result<()> {
        self.mark_candidates(cluster)?;
        for side in [Side::Left, Side::Right] {
            for at in 0..cluster.len(side) {
                let class = cluster.get(side, at)?;
                let mut is_sure = is_mark_final(&class, cluster);
                if let Some(other_at) = only_candidate(&class).filter(|_| is_sure) {
                    let other = cluster.get(side.opposite(), other_at)?;
                    is_sure = is_mark_final(&other, cluster)
                        && is_whole_family(side, at, cluster)?
                        && is_whole_family(side.opposite(), other_at, cluster)?;
                    if is_sure && side == Side::Left && only_candidate(&other) == Some(at) {
                        cluster.pair_off([at, other_at], usize::MAX, None, outcomes)?;
                        cluster.set_mark(Side::Left, at, 0)?;
                        cluster.set_mark(Side::Right, other_at, 0)?;
                    }
                }
                if !is_sure {
                    self.unsure.add(class.amount)?;
                }
            }
        }
        self.unsure.grade(cluster)?;
        self.list_candidates(|standing| standing != Standing::OPEN, cluster, outcomes)
    }

    fn settle(&mut self, cluster: &mut Cluster, outcomes: &mut Outcomes) -> Result<()> {
        if cluster.len(Side::Left) == 1 && cluster.len(Side::Right) == 1 {
            return self.pair_lone_classes(cluster, outcomes);
        }
        self.mark_candidates(cluster)?;
        self.pair_plain_cases(cluster, outcomes)?;
        self.pair_suitors(cluster, outcomes)?;
        // Listed only now, so that no row points to one that has been taken.
        self.list_candidates(|_| true, cluster, outcomes)
    }
}

fn only_candidate(class: &Class) -> Option<usize> {
    (class.mark as usize).checked_sub(1).filter(|_| class.mark < UNSETTLED)
}

fn is_mark_final(class: &Class, cluster: &Cluster) -> bool {
    class.mark != UNSETTLED && cluster.is_inland(class)
}

fn is_whole_family(side: Side, at: usize, cluster: &mut Cluster) -> Result<bool> {
    let is_first = cluster.get(side, at)?.family as usize == at;
    Ok(is_first && (at + 1 == cluster.len(side) || cluster.get(side, at + 1)?.family as usize != at))
}

fn key_of(reference: &[u8]) -> u32 {
    if reference.is_empty() { NO_REFERENCE } else { fixed_hash(reference) | 1 }
}

fn references_agree(one: &[u8], other: &[u8]) -> bool {
    one.is_empty() || other.is_empty() || one == other
}
