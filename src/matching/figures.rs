//! Adds up a finished run: the proof that no row or money is missing, and the summaries.

use std::collections::BTreeMap;

use super::book::Books;
use super::intake::Intake;
use super::item::CurrencyId;
use super::kind::{Bucket, Kind};
use super::plan::ResultMode;
use super::summary::{Counts, Money, Proof, Summary, Total};
use super::tally::{CurrencyTally, Sum, Tally};
use crate::error::{Error, Result};
use crate::report::{Heading, IndexSelection};
use crate::source::Skipped;
use crate::spill::Backend;

const LEFT: usize = 0;
const RIGHT: usize = 1;
type Sums = [Sum; Bucket::COUNT];

pub struct Figures<'a> {
    pub books: &'a Books<'a>,
    pub mode: ResultMode,
    pub currencies: Vec<String>,
    /// One for each counterpart.
    pub tallies: Vec<Tally>,
    /// One for each source, as is `scanned`.
    pub intakes: Vec<Intake>,
    pub scanned: Vec<Skipped>,
}

impl Figures<'_> {
    fn overall(&self) -> Tally {
        let mut overall = Tally::default();
        self.tallies.iter().for_each(|tally| overall += tally);
        overall
    }

    /// The sums of the source at `source`, by currency.
    fn sums_of(&self, source: usize) -> BTreeMap<&str, Sums> {
        match source.checked_sub(1) {
            None => self.by_name(&self.overall(), LEFT),
            Some(counterpart) => self.by_name(&self.tallies[counterpart], RIGHT),
        }
    }

    fn by_name(&self, tally: &Tally, side: usize) -> BTreeMap<&str, Sums> {
        let named =
            self.currencies.iter().zip(&tally.currencies).map(|(name, tally)| (name.as_str(), tally.sums[side]));
        named.filter(|(_, sums)| *sums != Sums::default()).collect()
    }

    /// Fails unless every row that the scans counted is in exactly one bucket, with its money.
    pub fn check(&self) -> Result<()> {
        for (source, book) in self.books.books.iter().enumerate() {
            self.intakes[source].check(book, &self.currencies)?;
            let by_currency = self.sums_of(source);
            let rows: i64 = by_currency.values().map(|sums| sums[Bucket::Read as usize].rows).sum();
            let adds_up = by_currency.values().all(|sums| unaccounted(sums) == Sum::default());
            if !adds_up || rows as u64 != self.scanned[source].data_rows {
                let message = format!("the rows of source {:?} do not add up to what was read", book.plan.name);
                return Err(Error::failed(message).with_help("this is a fault in tieout; please report it"));
            }
        }
        (1..self.books.books.len()).try_for_each(|right| self.check_scales(0, right).and(self.check_scales(right, 0)))
    }

    /// Rows without a currency are read in hundredths, which must suit every row that they could be paired with.
    fn check_scales(&self, source: usize, other: usize) -> Result<()> {
        if self.sums_of(source).get("").is_none_or(|sums| taking_part(sums) == 0) {
            return Ok(());
        }
        let plan = &self.books.books[source].plan;
        let mut met = self.sums_of(other).into_iter().filter(|(_, sums)| taking_part(sums) > 0);
        met.try_for_each(|(currency, _)| plan.transaction.check_bare_rows_may_meet(currency))
            .map_err(|error| error.within(format_args!("source {:?}", plan.name)))
    }

    pub fn event_counts(&self) -> [u64; Kind::COUNT] {
        self.overall().events.map(|count| count as u64)
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (source, book) in self.books.books.iter().enumerate() {
            let (name, rounded) = (&book.plan.name, self.intakes[source].rounded_rows);
            let bare = self.sums_of(source).get("").map_or(0, taking_part);
            if bare > 0 && book.plan.transaction.currency_col.is_some() && self.currencies.len() > 1 {
                warnings.push(format!("source {name:?} has {bare} rows without a currency; they pair with any"));
            }
            if rounded > 0 {
                warnings.push(format!("source {name:?} has {rounded} amounts that were rounded to the minor unit"));
            }
        }
        warnings
    }

    pub fn into_heading(self, partitioned: Option<(usize, String)>) -> Heading {
        let (books, sources) = (&self.books.books, 0..self.books.books.len());
        let proofs = sources.clone().flat_map(|source| self.proofs(source, self.sums_of(source))).collect();
        let mut summary = self.summary(&self.overall(), proofs);
        let total = |count: &dyn Fn(usize) -> u64| sources.clone().map(count).sum::<u64>();
        let input_counts = [
            ("rounded_amount_count", total(&|source| self.intakes[source].rounded_rows)),
            ("blank_row_count", total(&|source| self.scanned[source].blank_rows)),
            ("repeated_header_count", total(&|source| self.scanned[source].repeated_headers)),
            ("rejected_count", summary.proof.iter().map(|proof| proof.rejected.rows).sum()),
        ];
        let input_counts = input_counts.into_iter().filter(|(_, count)| *count > 0);
        summary.other_counts.0.extend(input_counts.map(|(name, count)| (name.to_owned(), count)));

        let (partition_count, reason) = partitioned.unzip();
        let index_selection = IndexSelection {
            requested_backend: self.books.workspace.resources.backend,
            backend: if reason.is_some() { Backend::Partitioned } else { Backend::Memory },
            reason: reason.unwrap_or_else(|| "the right side fits the memory budget".to_owned()),
            partition_count,
        };
        let by_source = if self.tallies.len() > 1 { self.by_counterpart() } else { BTreeMap::new() };
        let qualities = books.iter().zip(self.intakes).map(|(book, intake)| (book.plan.name.clone(), intake.quality));
        Heading {
            pair: self.books.plan.name.clone(),
            sources: books.iter().map(|book| book.plan.name.clone()).collect(),
            run_info: None,
            index_selection,
            summary,
            by_source,
            data_quality: qualities.filter(|(_, quality)| !quality.is_empty()).collect(),
            multiplier: books.iter().filter_map(|book| book.plan.transaction.multiplier).max(),
        }
    }

    /// To each counterpart, the left rows offered to it are all there are, and those that it passes on are unmatched.
    fn by_counterpart(&self) -> BTreeMap<String, Summary> {
        let mut offered = vec![Sum::default(); self.currencies.len()];
        let summary = |(at, tally): (usize, &Tally)| {
            let mut tally = tally.clone();
            for (currency, offered) in offered.iter_mut().enumerate() {
                let sums = &mut tally.of(currency as CurrencyId).sums[LEFT];
                sums[Bucket::Read as usize] += *offered;
                let passed_on = unaccounted(sums);
                sums[Bucket::Unmatched as usize] += passed_on;
                *offered = passed_on;
            }
            let sides = [(0, LEFT), (at + 1, RIGHT)].into_iter();
            let proofs = sides.flat_map(|(source, side)| self.proofs(source, self.by_name(&tally, side))).collect();
            (self.books.books[at + 1].plan.name.clone(), self.summary(&tally, proofs))
        };
        self.tallies.iter().enumerate().map(summary).collect()
    }

    fn proofs(&self, source: usize, mut by_currency: BTreeMap<&str, Sums>) -> Vec<Proof> {
        if by_currency.is_empty() {
            by_currency.insert("", Sums::default());
        }
        let proof = |(currency, sums): (&str, Sums)| {
            let [read, matched, differing, ambiguous, offset, unmatched, dropped_duplicates, filtered, rejected] =
                sums.map(|sum| Total { rows: sum.rows as u64, amount: sum.amount });
            let (source, currency) = (self.books.books[source].plan.name.clone(), currency.to_owned());
            Proof {
                source,
                currency,
                read,
                matched,
                differing,
                ambiguous,
                offset,
                unmatched,
                dropped_duplicates,
                filtered,
                rejected,
            }
        };
        by_currency.into_iter().map(proof).collect()
    }

    fn summary(&self, tally: &Tally, proof: Vec<Proof>) -> Summary {
        use Kind::*;
        let mut all = CurrencyTally::default();
        tally.currencies.iter().for_each(|own| all += own);
        let in_use = self.currencies.iter().zip(&tally.currencies);
        let in_use: Vec<_> = in_use.filter(|(_, own)| own.sums.iter().any(|sums| taking_part(sums) > 0)).collect();
        let named: Vec<&String> = in_use.iter().map(|(name, _)| *name).filter(|name| !name.is_empty()).collect();
        let by_currency = in_use.iter().filter(|_| named.len() > 1).map(|(name, own)| ((*name).clone(), money(own)));

        let count = |kind: Kind| tally.events[kind as usize] as u64;
        let [total_left, total_right] = all.sums.each_ref().map(|sums| taking_part(sums) as u64);
        let [unmatched_left, unmatched_right] = all.sums.map(|sums| sums[Bucket::Unmatched as usize].rows as u64);
        let larger_side = total_left.max(total_right).max(1);
        let percentage = |count: u64| (count as f64 / larger_side as f64 * 10_000.0).round() / 100.0;
        let is_reconciled = |kind: &Kind| matches!(kind.bucket(), Some(Bucket::Matched | Bucket::Differing));
        let counter = |kind: Kind| match kind {
            AmbiguousGroup | Offset => (format!("{}_count", kind.name()), count(kind)),
            _ => (format!("{}_count", kind.section()), count(kind)),
        };
        let others = Kind::ALL.into_iter().filter(|&kind| kind > Duplicate && count(kind) > 0);
        Summary {
            result_mode: Some(self.mode).filter(|&mode| mode != ResultMode::All),
            currency: (named.len() == 1).then(|| named[0].clone()),
            run_id: None,
            total_left,
            total_right,
            matched: count(Match),
            unmatched_left,
            unmatched_right,
            amount_diff_count: count(AmountDiff),
            timing_diff_count: count(TimingDiff),
            duplicate_count: tally.duplicate_rows,
            match_rate_pct: percentage(count(Match)),
            reconciled_rate_pct: percentage(Kind::ALL.into_iter().filter(is_reconciled).map(count).sum()),
            other_counts: Counts(others.map(counter).collect()),
            money: if named.len() > 1 { Money::default() } else { money(&all) },
            by_currency: by_currency.collect(),
            proof,
        }
    }
}

/// What was read, less what the other buckets hold.
fn unaccounted(sums: &Sums) -> Sum {
    let mut rest = sums[Bucket::Read as usize];
    sums[Bucket::Read as usize + 1..].iter().for_each(|sum| rest += -*sum);
    rest
}

/// The rows that reached the passes.
fn taking_part(sums: &Sums) -> i64 {
    let set_aside = [Bucket::DroppedDuplicates, Bucket::Filtered, Bucket::Rejected];
    sums[Bucket::Read as usize].rows - set_aside.into_iter().map(|bucket| sums[bucket as usize].rows).sum::<i64>()
}

fn money(tally: &CurrencyTally) -> Money {
    let amount = |side: usize, bucket: Bucket| Some(tally.sums[side][bucket as usize].amount);
    let mut open = Sum::default();
    for sums in &tally.sums {
        open += sums[Bucket::Unmatched as usize];
        open += sums[Bucket::Ambiguous as usize];
    }
    Money {
        matched_amount_left: amount(LEFT, Bucket::Matched),
        matched_amount_right: amount(RIGHT, Bucket::Matched),
        unmatched_amount_left: amount(LEFT, Bucket::Unmatched),
        unmatched_amount_right: amount(RIGHT, Bucket::Unmatched),
        amount_diff_total: Some(tally.amount_diff_total),
        ambiguous_amount_left: amount(LEFT, Bucket::Ambiguous).filter(|&amount| amount != 0),
        ambiguous_amount_right: amount(RIGHT, Bucket::Ambiguous).filter(|&amount| amount != 0),
        total_discrepancy: Some(open.amount + tally.amount_diff_total),
        absolute_discrepancy: Some(open.absolute + tally.amount_diff_total),
        within_tolerance_total: Some(tally.within_tolerance_total),
    }
}
