//! What the name pass and `amount_date` share: the free rows in order of amount, one cluster at a time.
//!
//! Without an amount tolerance each amount is a cluster, and workers take clusters side by side. With one, a cluster
//! may be a chain through all amounts, so one worker sweeps them in order with the memory of all. A cluster that
//! outgrows its memory is paged.

mod cluster;
mod postings;

pub use cluster::{Class, Cluster, Slab};
pub use postings::{Posting, Postings, fixed_hash};

use self::cluster::Lengths;
use crate::error::Result;
use crate::index::Side;
use crate::matching::item::Item;
use crate::matching::outcomes::Outcomes;
use crate::matching::reader::Purpose;
use crate::matching::run::{Input, Run};
use crate::matching::tolerance::Tolerance;
use crate::rules::transaction::Transaction;
use crate::source::RowId;
use crate::spill::{Ranges, Sorted, Sorter};

/// Ends a label or a detail. No UTF-8 text holds it.
const END: u8 = 0xff;
const AMOUNT_BYTES: usize = 8;
/// [`END`] and the day.
const AFTER_LABEL_BYTES: usize = 5;
const CURRENCY_BYTES: usize = 2;

/// A pass that decides among the rows of a cluster.
pub trait Matcher: Send {
    /// Whether a class's text is its label. Otherwise it is its detail.
    const KEEPS_LABEL: bool;

    /// Appends the row's label to `out`, and returns its detail. Both are text, and both tell classes apart.
    fn describe<'t>(&mut self, row: &Transaction<'t>, out: &mut Vec<u8>) -> &'t str;

    /// Sees the classes from `starts` on, by side, which are all that have one amount, label and day.
    fn meet_twins(&mut self, _starts: [usize; 2], _cluster: &mut Cluster, _outcomes: &mut Outcomes) -> Result<()> {
        Ok(())
    }

    /// Pairs what it can. Rows that it does not take stay free.
    fn settle(&mut self, cluster: &mut Cluster, outcomes: &mut Outcomes) -> Result<()>;
}

/// `new_matcher` is told how many bytes of memory it may keep.
pub fn run<'w, M: Matcher>(
    run: &mut Run<'_, 'w>,
    stage: &'static str,
    inputs: Vec<Input<'w>>,
    tolerance: Tolerance,
    new_matcher: impl Fn(usize) -> M,
) -> Result<()> {
    let workspace = run.workspace;
    // Amounts in their own order fill only a few of the parts, so there are as many as can be.
    let bytes = if tolerance.is_exact() { run.bytes_expected(&inputs) } else { u64::MAX };
    let ranges = Ranges::new(0, u64::MAX, workspace.parts_for(bytes));
    let new_dealer = || Dealer { sorter: Sorter::new(workspace, ranges), matcher: new_matcher(0), record: Vec::new() };
    let mut dealers = workspace.per_worker(new_dealer);
    run.read((stage, Purpose::MatchingByName), inputs, &mut dealers, |dealer, _, side, item, row| {
        dealer.deal(tolerance, side, item, row)
    })?;
    let sorted = Sorted::from_sorters(dealers.into_iter().map(|dealer| dealer.sorter))?;

    workspace.progress.begin(stage, None, sorted.records());
    let workers = if tolerance.is_exact() { run.desks.len() } else { 1 };
    let memory_bytes = workspace.budget.group_bytes * run.desks.len() / workers;
    let desks = run.desks.iter_mut().take(workers);
    let mut sweeps: Vec<_> = desks
        .map(|desk| Sweep {
            cluster: Cluster::new(workspace, tolerance, memory_bytes / 8 * 5),
            matcher: new_matcher(memory_bytes / 8 * 3),
            outcomes: &mut desk.outcomes,
            class: Vec::new(),
            rows: 0,
            family: 0,
            before_twins: Lengths::default(),
        })
        .collect();
    // A lone worker gets the parts in order, and an exact amount lies in one part, so no cluster is cut.
    sorted.for_each_part(workspace, &mut sweeps, |sweep, part| part.for_each(|_, record| sweep.add(record)))?;
    sweeps.iter_mut().try_for_each(|sweep| sweep.end_class(None))
}

#[repr(align(128))]
struct Dealer<'w, M> {
    sorter: Sorter<'w>,
    matcher: M,
    record: Vec<u8>,
}

impl<M: Matcher> Dealer<'_, M> {
    /// A record is the amount, label, day, side, currency, detail and id, spelled so that bytes sort as values do.
    #[inline]
    fn deal(&mut self, tolerance: Tolerance, side: Side, item: Item, row: &Transaction) -> Result<()> {
        let record = &mut self.record;
        record.clear();
        record.extend_from_slice(&(item.amount ^ i64::MIN).to_be_bytes());
        let detail = self.matcher.describe(row, record);
        record.push(END);
        record.extend_from_slice(&(item.day ^ i32::MIN).to_be_bytes());
        record.push(side as u8);
        record.extend_from_slice(&item.currency.to_be_bytes());
        record.push(u8::from(!detail.is_empty()));
        if !detail.is_empty() {
            record.extend_from_slice(detail.as_bytes());
            record.push(END);
        }
        record.extend_from_slice(&item.id.0.to_be_bytes());
        let key = if tolerance.is_exact() { scattered(item.amount) } else { logarithmic(item.amount) };
        self.sorter.push(key, record)
    }
}

fn scattered(amount: i64) -> u64 {
    amount.cast_unsigned().wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Never falls as the amount rises, and spreads everyday amounts over many parts of a sorter.
fn logarithmic(amount: i64) -> u64 {
    let size = if amount < 0 { !amount } else { amount }.cast_unsigned() + 1;
    let fraction = size << size.leading_zeros() << 1;
    let logarithm = u64::from(size.ilog2()) << 57 | fraction >> 7;
    if amount < 0 { u64::MAX / 2 - logarithm } else { 1 << 63 | logarithm }
}

/// One worker, as it turns sorted records into classes and clusters.
#[repr(align(128))]
struct Sweep<'a, 'w, M> {
    cluster: Cluster<'w>,
    matcher: M,
    outcomes: &'a mut Outcomes<'w>,
    /// What the records of the class in hand have in common: all but the id.
    class: Vec<u8>,
    rows: u32,
    /// How many classes of its family came before the one in hand.
    family: u32,
    before_twins: Lengths,
}

impl<M: Matcher> Sweep<'_, '_, M> {
    #[inline]
    fn add(&mut self, record: &[u8]) -> Result<()> {
        let (class, id) = record.split_last_chunk().expect("a record ends in an id");
        if class != self.class {
            self.end_class(Some(class))?;
            self.class.clear();
            self.class.extend_from_slice(class);
        }
        self.rows += 1;
        self.cluster.push_row(RowId(u64::from_be_bytes(*id)))
    }

    /// Completes the class in hand, and whatever else the `next` one is no part of.
    fn end_class(&mut self, next: Option<&[u8]>) -> Result<()> {
        let (record, rows) = (self.class.as_slice(), std::mem::take(&mut self.rows));
        if rows == 0 {
            return Ok(());
        }
        let label_end = AMOUNT_BYTES + memchr::memchr(END, &record[AMOUNT_BYTES..]).expect("a label has an end");
        let side_at = label_end + AFTER_LABEL_BYTES;
        let family_end = side_at + 1 + CURRENCY_BYTES;
        let side = if record[side_at] == Side::Left as u8 { Side::Left } else { Side::Right };
        let class = Class {
            amount: amount_of(record),
            day: i32::from_be_bytes(bytes_at(record, label_end + 1)) ^ i32::MIN,
            currency: u16::from_be_bytes(bytes_at(record, side_at + 1)),
            family: self.cluster.len(side) as u32 - self.family,
            ..Class::default()
        };
        let text = if M::KEEPS_LABEL { &record[AMOUNT_BYTES..label_end] } else { &record[family_end + 1..] };
        self.cluster.push_class(side, class, rows, text)?;

        let goes_on = |bytes: usize| next.is_some_and(|next| next.starts_with(&record[..bytes]));
        self.family = if goes_on(family_end) { self.family + 1 } else { 0 };
        if goes_on(side_at) {
            return Ok(());
        }
        self.matcher.meet_twins(self.before_twins.classes, &mut self.cluster, self.outcomes)?;
        self.cluster.forget_if_taken(self.before_twins)?;
        let (tolerance, own) = (self.cluster.tolerance, i128::from(class.amount));
        let is_near = |next: i128| tolerance.amounts_agree(own, next) || tolerance.amounts_agree(next, own);
        if !next.is_some_and(|next| is_near(amount_of(next).into())) {
            if self.cluster.len(Side::Left) > 0 && self.cluster.len(Side::Right) > 0 {
                self.matcher.settle(&mut self.cluster, self.outcomes)?;
            }
            self.cluster.release(self.outcomes)?;
        }
        self.before_twins = self.cluster.lengths();
        Ok(())
    }
}

#[inline]
fn amount_of(record: &[u8]) -> i64 {
    i64::from_be_bytes(bytes_at(record, 0)) ^ i64::MIN
}

#[inline]
fn bytes_at<const N: usize>(record: &[u8], at: usize) -> [u8; N] {
    *record[at..].first_chunk().expect("the record was written by `deal`")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logarithmic_keys_keep_the_order_of_amounts() {
        let amounts = [i64::MIN, i64::MIN + 1, -(1 << 60), -1025, -1024, -2, -1, 0, 1, 2, 3, 999, 1 << 60, i64::MAX];
        assert!(amounts.map(logarithmic).is_sorted());
    }
}
