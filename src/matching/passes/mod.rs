//! The passes, one file each.
//!
//! A keyed pass decides among the rows that share a key, so neighbours with one key run as a single stage
//! (`keyed`). Each of the others sorts the free rows its own way.

mod amount_date;
mod by_amount;
mod duplicates;
mod grouped;
pub mod keyed;
mod names;
mod nearest;
mod reference;
mod reversals;
mod sides;
mod subset_sum;

use std::ops::Range;

use self::amount_date::AmountDate;
use self::names::Names;
use super::plan::{GroupBy, Method, Pass};
use super::run::{Input, Run};
use super::tolerance::Tolerance;
use crate::error::Result;

/// The key that a pass brings rows together by, if it does.
pub fn key_of(pass: &Pass) -> Option<GroupBy> {
    match pass.method {
        Method::Reference | Method::Reversals => Some(GroupBy::Reference),
        Method::OneToMany(key) | Method::ManyToOne(key) | Method::ManyToMany(key) => Some(key),
        Method::Names(_) | Method::SubsetSum(_) | Method::AmountDate => None,
    }
}

/// The positions of the passes that run together.
pub fn into_stages(passes: &[Pass]) -> Vec<Range<usize>> {
    let mut end = 0;
    let stages = passes.chunk_by(|one, next| key_of(one).is_some() && key_of(one) == key_of(next));
    let range = |stage: &[Pass]| {
        end += stage.len();
        end - stage.len()..end
    };
    stages.map(range).collect()
}

/// Runs a pass that has no key over the right and the left input. Each row that [`Run::read`] hands over must end
/// in one event that takes it, or in `Outcomes::leave_free`. Each worker's `Outcomes` is on its `run.desks`.
pub fn run_unkeyed<'w>(run: &mut Run<'_, 'w>, pass: &Pass, inputs: Vec<Input<'w>>) -> Result<()> {
    let (workspace, tolerance) = (run.workspace, Tolerance::new(&pass.limits));
    match &pass.method {
        Method::Names(settings) => {
            let new_matcher = |memory_bytes| Names::new(workspace, settings, tolerance, memory_bytes);
            by_amount::run(run, "token_match", inputs, tolerance, new_matcher)
        }
        Method::AmountDate => {
            let new_matcher = |memory_bytes| AmountDate::new(workspace, tolerance.window_days, memory_bytes);
            by_amount::run(run, "amount_date", inputs, tolerance, new_matcher)
        }
        Method::SubsetSum(settings) => subset_sum::run(run, inputs, *settings, tolerance),
        _ => unreachable!("the other passes have a key"),
    }
}
