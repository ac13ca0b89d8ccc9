//! Takes pairs best first: by highest score, then fewest days, least amount gap, and file order.

use std::cmp::Reverse;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::error::Result;
use crate::index::Side;
use crate::matching::outcomes::Outcomes;
use crate::matching::passes::by_amount::{Class, Cluster};
use crate::source::RowId;
use crate::spill::{SpillVec, Workspace};

const SIDES: [Side; 2] = [Side::Left, Side::Right];
/// Fewer edges than this are simply sorted.
const THINNING_EDGES_MIN: usize = 32;
/// In a class's mark, beside the merit of its best edge: another edge has that merit too.
const IS_TIED: u64 = 1;

/// A left and a right class whose rows may pair.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Edge {
    score: f64,
    days: u64,
    gap_minor: u64,
    ends: [u32; 2],
}

impl Edge {
    #[inline]
    pub fn new(ends: [usize; 2], [left, right]: [&Class; 2], score: f64) -> Edge {
        let (days, gap_minor) = (left.day.abs_diff(right.day).into(), left.amount.abs_diff(right.amount));
        Edge { score, days, gap_minor, ends: ends.map(|at| at as u32) }
    }

    #[inline]
    fn end(&self, side: Side) -> usize {
        self.ends[side as usize] as usize
    }

    /// Lower is better. Between edges of one level, file order decides.
    #[inline]
    fn level(&self) -> (Reverse<u64>, u64, u64) {
        // Positive floats are in the order of their bits.
        (Reverse(self.score.to_bits()), self.days, self.gap_minor)
    }

    /// The level in one even number, where higher is better. Levels with very wide gaps may come out equal.
    #[inline]
    fn merit(&self) -> u64 {
        // Scores are fractions with denominators under 512, so 19 bits tell them apart. 22 bits hold 10,000 years.
        let score = (self.score * f64::from(1 << 19)) as u64 + 1;
        let closeness = |distance: u64, bits: u32| ((1u64 << bits) - 1).saturating_sub(distance);
        score << 44 | closeness(self.days, 22) << 22 | closeness(self.gap_minor, 21) << 1
    }

    #[inline]
    fn pair_off(&self, rows_max: usize, cluster: &mut Cluster, outcomes: &mut Outcomes) -> Result<()> {
        cluster.pair_off(SIDES.map(|side| self.end(side)), rows_max, Some(self.score), outcomes)
    }
}

/// A left row, and its edges of one level.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Turn {
    id: RowId,
    edges: [usize; 2],
}

pub struct Edges<'w> {
    list: SpillVec<'w, Edge>,
    turns: SpillVec<'w, Turn>,
}

impl<'w> Edges<'w> {
    pub fn new(workspace: &'w Workspace, memory_bytes: usize) -> Edges<'w> {
        Edges {
            list: SpillVec::new(workspace, memory_bytes / 4 * 3),
            turns: SpillVec::new(workspace, memory_bytes / 4),
        }
    }

    #[inline]
    pub fn push(&mut self, edge: Edge) -> Result<()> {
        self.list.push(edge)
    }

    /// Makes the pairs, and leaves no edge.
    pub fn take_all(&mut self, cluster: &mut Cluster, outcomes: &mut Outcomes) -> Result<()> {
        self.thin_out(THINNING_EDGES_MIN, false, cluster, outcomes)?;
        self.list.sort_by_key(|edge| (edge.level(), edge.ends))?;
        let mut start = 0;
        while start < self.list.len() {
            let first = self.list.get(start)?;
            let end = self.list.partition_point(start, |edge| edge.level() == first.level())?;
            if end - start == 1 {
                first.pair_off(usize::MAX, cluster, outcomes)?;
            } else {
                self.take_in_file_order(start..end, cluster, outcomes)?;
            }
            start = end;
        }
        self.list.clear();
        Ok(())
    }

    /// Makes the pairs that no row of another band can change, marks the ends of the other edges, and leaves no edge.
    pub fn take_inland(&mut self, cluster: &mut Cluster, outcomes: &mut Outcomes) -> Result<()> {
        self.thin_out(1, true, cluster, outcomes)?;
        for side in SIDES {
            (0..cluster.len(side)).try_for_each(|at| cluster.set_mark(side, at, 0))?;
        }
        self.list.for_each(|edge| SIDES.into_iter().try_for_each(|side| cluster.set_mark(side, edge.end(side), 1)))?;
        self.list.clear();
        Ok(())
    }

    /// Takes mutual bests for as long as that removes a good share of the edges.
    fn thin_out(
        &mut self,
        edges_min: usize,
        inland_only: bool,
        cluster: &mut Cluster,
        outcomes: &mut Outcomes,
    ) -> Result<()> {
        while self.list.len() >= edges_min {
            let before = self.list.len();
            self.take_mutual_bests(inland_only, cluster, outcomes)?;
            if self.list.len() > before / 4 * 3 {
                break;
            }
        }
        Ok(())
    }

    /// An edge that is the one best of both its ends is taken whatever happens elsewhere. Unlike the order by
    /// level, the order in which edges were found moves through the cluster steadily, which suits a paged one.
    fn take_mutual_bests(&mut self, inland_only: bool, cluster: &mut Cluster, outcomes: &mut Outcomes) -> Result<()> {
        self.list.for_each(|edge| {
            SIDES.into_iter().try_for_each(|side| match cluster.get(side, edge.end(side))?.mark {
                best if best < edge.merit() => cluster.set_mark(side, edge.end(side), edge.merit()),
                best if best == edge.merit() => cluster.set_mark(side, edge.end(side), best | IS_TIED),
                _ => Ok(()),
            })
        })?;
        let ends_of = |edge: &Edge, cluster: &mut Cluster| -> Result<[Class; 2]> {
            Ok([cluster.get(Side::Left, edge.end(Side::Left))?, cluster.get(Side::Right, edge.end(Side::Right))?])
        };
        self.list.retain(|edge| {
            let ends = ends_of(edge, cluster)?;
            let is_best = |class: &Class| class.mark == edge.merit() && (!inland_only || cluster.is_inland(class));
            let is_mutual_best = ends.iter().all(is_best);
            if is_mutual_best {
                edge.pair_off(usize::MAX, cluster, outcomes)?;
            }
            Ok(!is_mutual_best)
        })?;
        self.list.retain(|edge| {
            let is_alive = ends_of(edge, cluster)?.iter().all(|class| class.free_rows() > 0);
            if is_alive {
                SIDES.into_iter().try_for_each(|side| cluster.set_mark(side, edge.end(side), 0))?;
            }
            Ok(is_alive)
        })
    }

    /// Within one level, each left row in file order takes the earliest free right row that it has an edge to.
    fn take_in_file_order(
        &mut self,
        level: Range<usize>,
        cluster: &mut Cluster,
        outcomes: &mut Outcomes,
    ) -> Result<()> {
        self.turns.clear();
        let mut end = level.start;
        while end < level.end {
            let (start, left_at) = (end, self.list.get(end)?.end(Side::Left));
            let mut rows_on_offer = 0;
            while end < level.end && self.list.get(end)?.end(Side::Left) == left_at {
                rows_on_offer += cluster.get(Side::Right, self.list.get(end)?.end(Side::Right))?.free_rows();
                end += 1;
            }
            let left = cluster.get(Side::Left, left_at)?;
            for nth in 0..left.free_rows().min(rows_on_offer) {
                self.turns.push(Turn { id: cluster.free_id(&left, nth)?, edges: [start, end] })?;
            }
        }
        self.turns.sort_by_key(|turn| turn.id)?;
        self.turns.for_each(|Turn { edges: [start, end], .. }| {
            let mut earliest: Option<(RowId, Edge)> = None;
            for at in start..end {
                let edge = self.list.get(at)?;
                let right = cluster.get(Side::Right, edge.end(Side::Right))?;
                if right.free_rows() > 0 {
                    let id = cluster.free_id(&right, 0)?;
                    earliest = earliest.filter(|(earlier, _)| *earlier < id).or(Some((id, edge)));
                }
            }
            earliest.map_or(Ok(()), |(_, edge)| edge.pair_off(1, cluster, outcomes))
        })
    }
}
