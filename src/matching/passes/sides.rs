//! The free rows under one key.

use std::ops::Range;

use crate::error::Result;
use crate::index::Side;
use crate::matching::item::{CurrencyId, Item, NO_CURRENCY, currencies_agree};
use crate::spill::{SpillVec, Workspace};

pub const SIDES: [Side; 2] = [Side::Left, Side::Right];
/// The `mark` of a row that a pass has taken, until it is removed.
const TAKEN: u16 = 1;

pub type Items<'w> = SpillVec<'w, Item>;

/// The rows of each side, in no order that a pass may count on.
pub struct Sides<'w> {
    pub rows: [Items<'w>; 2],
    /// Room for a pass's own lists of positions.
    pub spare: [SpillVec<'w, u64>; 2],
}

impl<'w> Sides<'w> {
    pub fn new(workspace: &'w Workspace) -> Sides<'w> {
        let bytes = workspace.budget.group_bytes;
        Sides {
            rows: [(); 2].map(|()| SpillVec::new(workspace, bytes / 4)),
            spare: [(); 2].map(|()| SpillVec::new(workspace, bytes / 32)),
        }
    }
}

/// Marks the row at `at` as taken, and returns it.
#[inline]
pub fn take(items: &mut Items, at: usize) -> Result<Item> {
    let item = items.get(at)?;
    items.set(at, Item { mark: TAKEN, ..item })?;
    Ok(item)
}

#[inline]
pub fn is_taken(item: &Item) -> bool {
    item.mark == TAKEN
}

#[inline]
pub fn remove_taken(items: &mut Items) -> Result<()> {
    items.retain(|item| Ok(!is_taken(item)))
}

/// The currency that each of these rows counts as, in a group. Rows without one go with the others if those have
/// just one, and else keep to themselves.
pub fn currency_class(lists: &mut [Items]) -> Result<impl Fn(&Item) -> CurrencyId + use<>> {
    let (mut only, mut are_several) = (NO_CURRENCY, false);
    for items in lists {
        items.for_each(|item| {
            are_several |= !currencies_agree(only, item.currency);
            only = only.max(item.currency);
            Ok(())
        })?;
    }
    Ok(move |item: &Item| if are_several { item.currency } else { only })
}

/// Hands over the rows that may share a group, as a range of each list in file order, with their currency.
/// Then it removes those that were taken.
pub fn for_each_currency<'w, const N: usize>(
    lists: &mut [Items<'w>; N],
    mut each: impl FnMut(&mut [Items<'w>; N], [Range<usize>; N], CurrencyId) -> Result<()>,
) -> Result<()> {
    let class = currency_class(lists)?;
    lists.iter_mut().try_for_each(|items| items.sort_by_key(|item| (class(item), item.id)))?;

    let mut ranges = [const { 0..0 }; N];
    loop {
        let mut next = None;
        for (items, range) in lists.iter_mut().zip(&ranges).filter(|(items, range)| range.end < items.len()) {
            next = Some(class(&items.get(range.end)?).min(next.unwrap_or(CurrencyId::MAX)));
        }
        let Some(currency) = next else { return lists.iter_mut().try_for_each(remove_taken) };
        for (items, range) in lists.iter_mut().zip(&mut ranges) {
            *range = range.end..items.partition_point(range.end, |item| class(item) == currency)?;
        }
        each(lists, ranges.clone(), currency)?;
    }
}

pub fn mark_taken(item: &mut Item) {
    item.mark = TAKEN;
}
