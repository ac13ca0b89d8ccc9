//! `reversals`: within one side, a row cancels the latest earlier one with the opposite amount.

use super::sides::{SIDES, Sides, currency_class, remove_taken, take};
use crate::error::Result;
use crate::matching::item::Item;
use crate::matching::kind::Kind;
use crate::matching::outcomes::{Group, Outcomes};
use crate::matching::tolerance::Tolerance;

pub fn run(tolerance: &Tolerance, sides: &mut Sides, outcomes: &mut Outcomes) -> Result<()> {
    for (side, items) in SIDES.into_iter().zip(&mut sides.rows).filter(|(_, items)| items.len() > 1) {
        let class = currency_class(std::slice::from_mut(items))?;
        let size = |item: &Item| (class(item), item.amount.unsigned_abs());
        items.sort_by_key(|item| (size(item), item.day, item.id))?;

        // The positions of the free rows of the size in hand: those of zero or more, and the negative ones.
        let (stacks, mut current) = (&mut sides.spare, None);
        for at in 0..items.len() {
            let item = items.get(at)?;
            if current.replace(size(&item)) != Some(size(&item)) {
                stacks.iter_mut().for_each(|stack| stack.clear());
            }
            let opposite = &mut stacks[usize::from(item.amount > 0)];
            let latest = opposite.len().checked_sub(1).map(|top| opposite.get(top)).transpose()?;
            match latest.map(|latest| latest as usize) {
                Some(latest) if tolerance.days_agree(items.get(latest)?.day, item.day) => {
                    opposite.truncate(opposite.len() - 1);
                    let pair = [take(items, latest)?, take(items, at)?];
                    let mut group = Group::new(Kind::Offset, pair[0].id, [2, 0]);
                    pair.iter().try_for_each(|item| outcomes.add_member(&mut group, side, item))?;
                }
                _ => stacks[usize::from(item.amount < 0)].push(at as u64)?,
            }
        }
        remove_taken(items)?;
    }
    Ok(())
}
