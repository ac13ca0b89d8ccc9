//! `name_tokens_one_to_one`: pairs rows whose amounts and dates agree and whose names share enough words.
//!
//! Rows with the same words, amount and day cannot be bettered, so they pair off as they stream by. For the rest,
//! `search` finds the pairs that are possible and `greedy` takes them, best first.

mod greedy;
mod search;
mod words;

use self::greedy::{Edge, Edges};
use self::search::Search;
use self::words::Labeller;
use super::by_amount::{Cluster, Matcher, Postings};
use crate::error::Result;
use crate::index::Side;
use crate::matching::outcomes::Outcomes;
use crate::matching::plan::NameSettings;
use crate::matching::tolerance::Tolerance;
use crate::rules::transaction::Transaction;
use crate::spill::Workspace;

pub struct Names<'w> {
    labeller: Labeller,
    search: Search<'w>,
    edges: Edges<'w>,
}

impl<'w> Names<'w> {
    pub fn new(workspace: &'w Workspace, settings: &NameSettings, tolerance: Tolerance, memory_bytes: usize) -> Self {
        Names {
            labeller: Labeller::new(settings.phonetic),
            search: Search::new(settings, Postings::new(workspace, tolerance.window_days, memory_bytes / 4 * 3)),
            edges: Edges::new(workspace, memory_bytes / 4),
        }
    }

    fn find_edges(&mut self, cluster: &mut Cluster, outcomes: &mut Outcomes) -> Result<()> {
        let mut next = cluster.next_slab(Side::Left, None)?;
        while let Some(slab) = next {
            self.search.add_edges(cluster, &slab, &mut self.edges, outcomes)?;
            next = cluster.next_slab(Side::Left, Some(&slab))?;
        }
        Ok(())
    }
}

impl Matcher for Names<'_> {
    const KEEPS_LABEL: bool = true;

    #[inline]
    fn describe<'t>(&mut self, row: &Transaction<'t>, out: &mut Vec<u8>) -> &'t str {
        self.labeller.write_label(row.name, out);
        ""
    }

    #[inline]
    fn meet_twins(&mut self, starts: [usize; 2], cluster: &mut Cluster, outcomes: &mut Outcomes) -> Result<()> {
        let (lefts, rights) = (starts[0]..cluster.len(Side::Left), starts[1]..cluster.len(Side::Right));
        if lefts.is_empty() || rights.is_empty() {
            return Ok(());
        }
        let is_one_currency_a_side = lefts.len() == 1 && rights.len() == 1;
        for left_at in lefts {
            for right_at in rights.clone() {
                let (left, right) = (cluster.get(Side::Left, left_at)?, cluster.get(Side::Right, right_at)?);
                if left.has_text() && left.shares_currency_with(&right) {
                    if is_one_currency_a_side {
                        return cluster.pair_off([left_at, right_at], usize::MAX, Some(1.0), outcomes);
                    }
                    self.edges.push(Edge::new([left_at, right_at], [&left, &right], 1.0))?;
                }
            }
        }
        self.edges.take_all(cluster, outcomes)
    }

    fn thin_out(&mut self, cluster: &mut Cluster, outcomes: &mut Outcomes) -> Result<()> {
        self.find_edges(cluster, outcomes)?;
        self.edges.take_inland(cluster, outcomes)
    }

    fn settle(&mut self, cluster: &mut Cluster, outcomes: &mut Outcomes) -> Result<()> {
        self.find_edges(cluster, outcomes)?;
        self.edges.take_all(cluster, outcomes)
    }
}
