//! The amounts of one band at which a later sweep may still take rows, and how far that doubt reaches.
//!
//! A row near such an amount cannot list its candidates yet, and it will need all of its own neighbours to do so.

use crate::error::Result;
use crate::index::Side;
use crate::matching::passes::by_amount::{Cluster, Standing, are_near};
use crate::matching::tolerance::Tolerance;
use crate::spill::{SpillVec, Workspace};

pub struct Unsure<'w> {
    amounts: SpillVec<'w, i64>,
}

impl<'w> Unsure<'w> {
    pub fn new(workspace: &'w Workspace, memory_bytes: usize) -> Unsure<'w> {
        Unsure { amounts: SpillVec::new(workspace, memory_bytes) }
    }

    pub fn add(&mut self, amount: i64) -> Result<()> {
        let is_repeat = !self.amounts.is_empty() && self.amounts.get(self.amounts.len() - 1)? == amount;
        if is_repeat { Ok(()) } else { self.amounts.push(amount) }
    }

    /// Gives each marked class its standing, and forgets the amounts. Classes of one amount get the same.
    pub fn grade(&mut self, cluster: &mut Cluster) -> Result<()> {
        self.amounts.sort_by_key(|&amount| amount)?;
        for side in [Side::Left, Side::Right] {
            let mut above = 0;
            for at in 0..cluster.len(side) {
                let class = cluster.get(side, at)?;
                if class.mark == 0 {
                    continue;
                }
                above = self.amounts.partition_point(above, |&amount| amount < class.amount)?;
                // What an amount is near is one range, so the nearest on either hand decide.
                let mut standing = Standing::DONE;
                for nearest in above.saturating_sub(1)..self.amounts.len().min(above + 1) {
                    standing = standing.min(standing_of(class.amount, self.amounts.get(nearest)?, cluster.tolerance));
                }
                cluster.set_standing(side, at, standing)?;
            }
        }
        self.amounts.clear();
        Ok(())
    }
}

fn standing_of(amount: i64, unsure: i64, tolerance: Tolerance) -> Standing {
    let size = amount.unsigned_abs().max(unsure.unsigned_abs());
    if are_near(amount.into(), unsure.into(), tolerance) {
        Standing::OPEN
    } else if u128::from(amount.abs_diff(unsure)) <= 2 * tolerance.gap_max(size.into()) {
        Standing::CONTEXT
    } else {
        Standing::DONE
    }
}
