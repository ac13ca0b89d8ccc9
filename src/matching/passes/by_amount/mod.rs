//! What the name pass and `amount_date` share: the free rows in order of amount, one cluster at a time.
//!
//! Without an amount tolerance a cluster has one amount and no gap wider than the date window, and workers take
//! clusters side by side. With one, a cluster may be a chain through all amounts. Workers then take bands of amounts
//! and decide what no row of another band can change, and one worker sweeps the rest with the memory of all.
//! A cluster that outgrows its memory is paged.

mod band;
mod cluster;
mod order;
mod postings;

pub use band::are_near;
pub use cluster::{Class, Cluster, Slab, Standing};
pub use postings::{Posting, Postings, fixed_hash};

use self::band::Band;
use self::cluster::Lengths;
use crate::error::Result;
use crate::index::{Rows, Side};
use crate::matching::item::Item;
use crate::matching::outcomes::Outcomes;
use crate::matching::reader::Purpose;
use crate::matching::run::{Input, Run};
use crate::matching::tolerance::Tolerance;
use crate::rules::transaction::Transaction;
use crate::short::Append;
use crate::source::RowId;
use crate::spill::{Ranges, Sorted, Sorter};

/// Ends a label or a detail. No UTF-8 text holds it.
const END: u8 = 0xff;
const DAY_AT: usize = 8;
const LABEL_AT: usize = DAY_AT + 4;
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

    /// For a cluster that goes on in another band: makes only pairs of inland classes that nothing there can change.
    /// It leaves a mark on each class whose free rows might still pair, or matter to those that do, and on no other.
    /// It may narrow that down by their [`Standing`], which must be the same throughout a family.
    fn thin_out(&mut self, cluster: &mut Cluster, outcomes: &mut Outcomes) -> Result<()>;
}

/// Few rows are put off, so their sorters need few parts, and take next to nothing from the budget.
const PUT_OFF_BYTES: u64 = 4 << 20;

/// Where a sweep ends a cluster, besides at a gap in the amounts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cut {
    AtGapInDays,
    AtBand,
    Nowhere,
}

/// `new_matcher` is told how many bytes of memory it may keep.
pub fn run<'w, M: Matcher>(
    run: &mut Run<'_, 'w>,
    stage: &'static str,
    inputs: Vec<Input<'w>>,
    tolerance: Tolerance,
    new_matcher: impl Fn(usize) -> M,
) -> Result<()> {
    let inputs = vec![(Standing::OPEN, inputs)];
    if tolerance.is_exact() {
        return sweep(run, stage, inputs, tolerance, Cut::AtGapInDays, &new_matcher).map(drop);
    }
    let put_off = sweep(run, stage, inputs, tolerance, Cut::AtBand, &new_matcher)?;
    sweep(run, stage, put_off, tolerance, Cut::Nowhere, &new_matcher).map(drop)
}

/// Rows of the right and the left source that have one standing.
type Rank<'w> = (Standing, Vec<Input<'w>>);

/// Returns the rows that it has put off, for another sweep. The open rank comes first.
fn sweep<'w, M: Matcher>(
    run: &mut Run<'_, 'w>,
    stage: &'static str,
    ranks: Vec<Rank<'w>>,
    tolerance: Tolerance,
    cut: Cut,
    new_matcher: impl Fn(usize) -> M,
) -> Result<Vec<Rank<'w>>> {
    let (workspace, inputs) = (run.workspace, &ranks[0].1);
    let sources = [0, inputs.iter().map(|(source, _)| *source).max().unwrap_or(0)];
    let id_ranges = sources.map(|source| run.books.books[source].source.id_ranges(workspace, PUT_OFF_BYTES));
    // Amounts in their own order fill only a few of the parts, so there are as many as can be.
    let bytes = if tolerance.is_exact() { run.bytes_expected(inputs) } else { u64::MAX };
    // A power of two, so that the top bits of a key decide its part and no part ends within an amount or a band.
    let ranges = Ranges::new(0, u64::MAX, 1 << workspace.parts_for(bytes).min(band::COUNT).ilog2());
    let new_dealer = || Dealer { sorter: Sorter::new(workspace, ranges), matcher: new_matcher(0), record: Vec::new() };
    let mut dealers = workspace.per_worker(new_dealer);
    for (standing, inputs) in ranks {
        run.read((stage, Purpose::MatchingByName), inputs, &mut dealers, |dealer, _, side, item, row| {
            dealer.deal(tolerance, (side, standing), item, &row.get())
        })?;
    }
    let sorted = Sorted::from_sorters(dealers.into_iter().map(|dealer| dealer.sorter))?;

    workspace.progress.begin(stage, None, sorted.records());
    let workers = if cut == Cut::Nowhere { 1 } else { run.desks.len() };
    let memory_bytes = workspace.budget.group_bytes * run.desks.len() / workers;
    let desks = run.desks.iter_mut().take(workers);
    let mut sweeps: Vec<_> = desks
        .map(|desk| Sweep {
            cluster: Cluster::new(workspace, tolerance, memory_bytes / 8 * 5),
            matcher: new_matcher(memory_bytes / 8 * 3),
            outcomes: &mut desk.outcomes,
            cut,
            put_off: [id_ranges; 2].map(|sides| sides.map(|ranges| Sorter::new(workspace, ranges))),
            class: Vec::new(),
            rows: 0,
            family: 0,
            before_twins: Lengths::default(),
        })
        .collect();
    // A lone worker gets the parts in order, and an amount or a band lies in one part, so no part cuts a cluster.
    sorted.for_each_part(workspace, &mut sweeps, |sweep, part| {
        part.for_each(|_, record| sweep.add(record))?;
        if cut == Cut::Nowhere { Ok(()) } else { sweep.end_class(None, 0) }
    })?;
    sweeps[0].end_class(None, 0)?;
    let (open, context): (Vec<_>, Vec<_>) = sweeps.into_iter().map(|sweep| sweep.put_off.into()).unzip();
    let rank = |(standing, sorters): (Standing, Vec<[Sorter<'w>; 2]>)| {
        let (lefts, rights): (Vec<_>, Vec<_>) = sorters.into_iter().map(Into::into).unzip();
        let rows = |sorters| Sorted::from_sorters(sorters).map(Rows::Only);
        Ok((standing, vec![(sources[1], rows(rights)?), (sources[0], rows(lefts)?)]))
    };
    [(Standing::OPEN, open), (Standing::CONTEXT, context)].into_iter().map(rank).collect()
}

#[repr(align(128))]
struct Dealer<'w, M> {
    sorter: Sorter<'w>,
    matcher: M,
    record: Vec<u8>,
}

impl<M: Matcher> Dealer<'_, M> {
    /// A record is the amount, day, label, side, currency, standing, detail and id, spelled so that bytes sort as values do.
    #[inline]
    fn deal(
        &mut self,
        tolerance: Tolerance,
        (side, standing): (Side, Standing),
        item: Item,
        row: &Transaction,
    ) -> Result<()> {
        let record = &mut self.record;
        record.clear();
        record.extend_from_slice(&(item.amount ^ i64::MIN).to_be_bytes());
        record.extend_from_slice(&(item.day ^ i32::MIN).to_be_bytes());
        let detail = self.matcher.describe(row, record);
        let [currency_high, currency_low] = item.currency.to_be_bytes();
        let flags = (standing.0 as u8) << 1 | u8::from(!detail.is_empty());
        record.extend_from_slice(&[END, side as u8, currency_high, currency_low, flags]);
        if !detail.is_empty() {
            record.append_short(detail.as_bytes());
            record.push(END);
        }
        record.extend_from_slice(&item.id.0.to_be_bytes());
        let key = if tolerance.is_exact() { order::scattered(&item) } else { order::logarithmic(&item) };
        self.sorter.push(key, record)
    }
}

/// One worker, as it turns sorted records into classes and clusters.
#[repr(align(128))]
struct Sweep<'a, 'w, M> {
    cluster: Cluster<'w>,
    matcher: M,
    outcomes: &'a mut Outcomes<'w>,
    cut: Cut,
    /// The ids of the rows that wait for the next sweep, by standing and side.
    put_off: [[Sorter<'w>; 2]; 2],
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
        let shared_bytes = shared_prefix_len(class, &self.class);
        // No class is a prefix of another.
        if shared_bytes < class.len() {
            self.end_class(Some(class), shared_bytes)?;
            self.class.clear();
            self.class.append_short(class);
        }
        self.rows += 1;
        self.cluster.push_row(RowId(u64::from_be_bytes(*id)))
    }

    /// Completes the class in hand, and whatever else the `next` one is no part of. They start with `shared_bytes`.
    #[inline]
    fn end_class(&mut self, next: Option<&[u8]>, shared_bytes: usize) -> Result<()> {
        let (record, rows) = (self.class.as_slice(), std::mem::take(&mut self.rows));
        if rows == 0 {
            return Ok(());
        }
        let label_end = LABEL_AT + memchr::memchr(END, &record[LABEL_AT..]).expect("a label has an end");
        let side_at = label_end + 1;
        let family_end = side_at + 1 + CURRENCY_BYTES;
        let side = if record[side_at] == Side::Left as u8 { Side::Left } else { Side::Right };
        let class = Class {
            amount: amount_of(record),
            day: day_of(record),
            currency: u16::from_be_bytes(bytes_at(record, side_at + 1)),
            family: self.cluster.len(side) as u32 - self.family,
            standing: Standing((record[family_end] >> 1).into()),
            ..Class::default()
        };
        let text = if M::KEEPS_LABEL { &record[LABEL_AT..label_end] } else { &record[family_end + 1..] };
        self.cluster.push_class(side, class, rows, text)?;

        self.family = if shared_bytes >= family_end { self.family + 1 } else { 0 };
        if shared_bytes >= side_at {
            return Ok(());
        }
        self.matcher.meet_twins(self.before_twins.classes, &mut self.cluster, self.outcomes)?;
        self.cluster.forget_if_taken(self.before_twins)?;
        let tolerance = self.cluster.tolerance;
        let is_near = |next: &[u8]| match (self.cut, amount_of(next)) {
            (Cut::AtGapInDays, amount) => amount == class.amount && tolerance.days_agree(class.day, day_of(next)),
            (_, amount) if amount == class.amount => true,
            (Cut::AtBand, amount) if !Band::of(class.amount).contains(amount) => false,
            (_, amount) => are_near(class.amount.into(), amount.into(), tolerance),
        };
        if !next.is_some_and(is_near) {
            self.end_cluster()?;
        }
        self.before_twins = self.cluster.lengths();
        Ok(())
    }

    #[inline]
    fn end_cluster(&mut self) -> Result<()> {
        let (cluster, outcomes) = (&mut self.cluster, &mut *self.outcomes);
        let has_both_sides = cluster.len(Side::Left) > 0 && cluster.len(Side::Right) > 0;
        if self.cut == Cut::AtBand && !cluster.is_all_inland()? {
            if has_both_sides {
                self.matcher.thin_out(cluster, outcomes)?;
            }
            cluster.put_off(&mut self.put_off)?;
        } else if has_both_sides {
            self.matcher.settle(cluster, outcomes)?;
        }
        cluster.release(outcomes)
    }
}

#[inline]
fn amount_of(record: &[u8]) -> i64 {
    i64::from_be_bytes(bytes_at(record, 0)) ^ i64::MIN
}

#[inline]
fn day_of(record: &[u8]) -> i32 {
    i32::from_be_bytes(bytes_at(record, DAY_AT)) ^ i32::MIN
}

#[inline]
fn shared_prefix_len(one: &[u8], other: &[u8]) -> usize {
    let mut len = 0;
    for (own, theirs) in one.as_chunks().0.iter().zip(other.as_chunks().0) {
        match u64::from_le_bytes(*own) ^ u64::from_le_bytes(*theirs) {
            0 => len += 8,
            difference => return len + difference.trailing_zeros() as usize / 8,
        }
    }
    len + one[len..].iter().zip(&other[len..]).take_while(|(own, theirs)| own == theirs).count()
}

#[inline]
fn bytes_at<const N: usize>(record: &[u8], at: usize) -> [u8; N] {
    *record[at..].first_chunk().expect("the record was written by `deal`")
}
