//! The verdict, the figures and the proof of a pair job, as the page and the workbook give them.

use std::collections::BTreeMap;

use super::Heading;
use super::view::{Column, Content, Overview, Panel, Tally, Tile, Tone, Value, counted};
use crate::matching::kind::Kind;
use crate::matching::plan::ResultMode;
use crate::matching::summary::{Money, Proof, Total};

/// The events of each kind, listed or not, in the order of [`Kind::ALL`].
pub(super) type Counts = [u64; Kind::COUNT];

impl Heading {
    /// An amount in major units. It stays in minor units if a `multiplier` is not a power of ten.
    pub(super) fn money(&self, minor: impl Into<i128>, currency: &str) -> Value<'static> {
        Value::Number { digits: minor.into(), decimals: self.decimals(currency).unwrap_or(0) }
    }

    pub(super) fn decimals(&self, currency: &str) -> Option<u32> {
        let units = self.minor_units(currency);
        units.checked_ilog10().filter(|&decimals| 10_i64.pow(decimals) == units)
    }

    /// What to call the left side and the right side.
    pub(super) fn side_names(&self) -> [String; 2] {
        [self.sources[0].clone(), self.sources[1..].join(", ")]
    }

    /// The sums of each currency, or of the whole run if it has only one.
    pub(super) fn sums(&self) -> Vec<(&str, &Money)> {
        let summary = &self.summary;
        if summary.by_currency.is_empty() {
            return vec![(summary.currency.as_deref().unwrap_or(""), &summary.money)];
        }
        summary.by_currency.iter().map(|(currency, money)| (currency.as_str(), money)).collect()
    }
}

impl Kind {
    /// In words. Short enough to name a sheet, with a number after it.
    pub(super) fn title(self) -> &'static str {
        match self {
            Kind::Match => "Matched",
            Kind::AmountDiff => "Amounts differ",
            Kind::TimingDiff => "Dates differ",
            Kind::UnmatchedLeft => "Unmatched left",
            Kind::UnmatchedRight => "Unmatched right",
            Kind::Duplicate => "Duplicates",
            Kind::GroupedMatch => "One to many, matched",
            Kind::GroupedAmountDiff => "One to many, amounts",
            Kind::GroupedTimingDiff => "One to many, dates",
            Kind::AmbiguousGroup => "Ambiguous groups",
            Kind::ManyToManyMatch => "Many to many, matched",
            Kind::ManyToManyAmountDiff => "Many to many, amounts",
            Kind::ManyToManyTimingDiff => "Many to many, dates",
            Kind::SubsetSumMatch => "Subsets matched",
            Kind::SubsetSumAmbiguous => "Subsets ambiguous",
            Kind::SubsetSumSkipped => "Subsets not searched",
            Kind::Offset => "Reversed",
            Kind::FinancialEffectMatch => "Fees as expected",
            Kind::FinancialEffectDiff => "Fees differ",
            Kind::FinancialUnchecked => "Fields without a rule",
            Kind::SettlementMatch => "Settled as expected",
            Kind::SettlementDiff => "Settlements differ",
        }
    }

    /// The title, with the name of the source where it concerns only one side.
    pub(super) fn title_in(self, heading: &Heading) -> String {
        let [left, right] = heading.side_names();
        match self {
            Kind::UnmatchedLeft => format!("Only in {left}"),
            Kind::UnmatchedRight => format!("Only in {right}"),
            _ => self.title().to_owned(),
        }
    }

    fn tone(self) -> Tone {
        match self {
            Kind::UnmatchedLeft | Kind::UnmatchedRight | Kind::AmbiguousGroup => Tone::Open,
            _ if self.is_exception() => Tone::Differing,
            _ => Tone::Good,
        }
    }
}

pub(super) fn overview(heading: &Heading, counts: &Counts) -> Overview {
    let found = || Kind::ALL.into_iter().zip(*counts).filter(|&(_, count)| count > 0);
    let exceptions: u64 = found().filter(|(kind, _)| kind.is_exception()).map(|(_, count)| count).sum();
    let rejected: u64 = heading.summary.proof.iter().map(|proof| proof.rejected.rows).sum();
    let verdict = match (exceptions, rejected) {
        (0, 0) if heading.summary.total_left + heading.summary.total_right == 0 => "No rows to reconcile".to_owned(),
        (0, 0) => "Everything ties out".to_owned(),
        (_, 0) => format!("{} to review", counted(exceptions, "exception")),
        (0, _) => format!("{} to review", counted(rejected, "rejected row")),
        _ => format!("{} and {} to review", counted(exceptions, "exception"), counted(rejected, "rejected row")),
    };
    let [left, right] = heading.side_names();
    let outcomes = found().map(|(kind, count)| (kind.title_in(heading), count, kind.tone()));
    let panels = [money(heading), counterparts(heading), cleaning(heading), audit(heading)];
    Overview {
        title: heading.pair.clone(),
        subtitle: format!("{left} against {right}"),
        is_clean: exceptions + rejected == 0,
        verdict,
        detail: detail(heading),
        tiles: tiles(heading),
        tallies: vec![Tally { title: "Outcomes", counts: outcomes.collect() }],
        proof: proof(heading),
        panels: panels.into_iter().filter(|panel| !panel.lines.is_empty()).collect(),
    }
}

fn detail(heading: &Heading) -> String {
    let read = heading.summary.proof.iter().map(|proof| proof.read.rows).sum();
    let mut text = format!("{} read, and each is accounted for in the proof.", counted(read, "row"));
    if heading.sums().iter().any(|(currency, _)| heading.decimals(currency).is_none()) {
        text += " Amounts are in minor units, because a multiplier is not a power of ten.";
    }
    if heading.summary.result_mode == Some(ResultMode::SummaryOnly) {
        text += " This is a summary only: no rows are listed.";
    }
    text
}

fn tiles(heading: &Heading) -> Vec<Tile> {
    const CURRENCIES_MAX: usize = 3;
    let (summary, [left, right]) = (&heading.summary, heading.side_names());
    let mut tiles = vec![
        Tile::new(format!("Rows of {left}"), Value::count(summary.total_left), ""),
        Tile::new(format!("Rows of {right}"), Value::count(summary.total_right), ""),
        Tile::new("Matched one to one", Value::ratio(summary.match_rate_pct), "%"),
        Tile::new("Rows unmatched", Value::count(summary.unmatched_left + summary.unmatched_right), ""),
    ];
    // More currencies are left to the table of money.
    for (currency, money) in Some(heading.sums()).filter(|sums| sums.len() <= CURRENCIES_MAX).unwrap_or_default() {
        tiles.push(Tile::new("Open money", heading.money(money.absolute_discrepancy.unwrap_or(0), currency), currency));
    }
    tiles
}

type Bucket = (&'static str, fn(&Proof) -> Total);

const BUCKETS: [Bucket; 9] = [
    ("Matched", |proof| proof.matched),
    ("Differing", |proof| proof.differing),
    ("Ambiguous", |proof| proof.ambiguous),
    ("Reversed", |proof| proof.offset),
    ("Unmatched", |proof| proof.unmatched),
    ("Dropped duplicates", |proof| proof.dropped_duplicates),
    ("Filtered", |proof| proof.filtered),
    ("Rejected", |proof| proof.rejected),
    ("Read from the files", |proof| proof.read),
];

fn proof(heading: &Heading) -> Panel {
    let summary = &heading.summary;
    let mut columns = vec![Column::new("Outcome", Content::Text), Column::new("Currency", Content::Short)];
    for source in &heading.sources {
        columns.extend(["Rows", "Amount"].map(|title| Column::new(title, Content::Number).under(source)));
    }
    let mut panel =
        Panel::new("Proof", "Every row has exactly one outcome, and they add up to what was read.", columns);
    let mut by_currency = BTreeMap::<&str, Vec<&Proof>>::new();
    for proof in &summary.proof {
        // In a run with one currency, rows without any are taken to be in it.
        by_currency.entry(summary.currency.as_deref().unwrap_or(&proof.currency)).or_default().push(proof);
    }
    for (currency, proofs) in by_currency {
        for (at, (title, total_of)) in BUCKETS.into_iter().enumerate() {
            let mut values = vec![Value::text(title), Value::text(currency.to_owned())];
            for source in &heading.sources {
                let totals = proofs.iter().filter(|proof| proof.source == *source).map(|proof| total_of(proof));
                values.push(Value::count(totals.clone().map(|total| total.rows).sum::<u64>()));
                values.push(heading.money(totals.map(|total| total.amount).sum::<i128>(), currency));
            }
            if at + 1 == BUCKETS.len() {
                panel.push_total(values);
            } else if proofs.iter().any(|proof| total_of(proof).rows > 0) {
                panel.push(values);
            }
        }
    }
    panel
}

fn numbers<const N: usize>(first: &str, titles: [&str; N]) -> Vec<Column> {
    let numbers = titles.map(|title| Column::new(title, Content::Number));
    [Column::new(first, Content::Short)].into_iter().chain(numbers).collect()
}

fn money(heading: &Heading) -> Panel {
    let [left, right] = [Kind::UnmatchedLeft, Kind::UnmatchedRight].map(|kind| kind.title_in(heading));
    let columns = numbers("Currency", [&left, &right, "Amount differences", "Open money", "Within tolerance"]);
    let note = "Open money adds up unmatched rows, ambiguous rows and amount differences without their signs.";
    let mut panel = Panel::new("Money", note, columns);
    for (currency, money) in heading.sums() {
        let sums = [
            money.unmatched_amount_left,
            money.unmatched_amount_right,
            money.amount_diff_total,
            money.absolute_discrepancy,
            money.within_tolerance_total,
        ];
        let sums = sums.map(|sum| heading.money(sum.unwrap_or(0), currency));
        panel.push([Value::text(currency.to_owned())].into_iter().chain(sums));
    }
    panel
}

fn counterparts(heading: &Heading) -> Panel {
    let columns = numbers("Source", ["Left rows offered", "Own rows", "Matched", "Passed on", "Own rows unmatched"]);
    let mut panel = Panel::new("Counterparts", "Each is offered the rows that those before it left free.", columns);
    for (source, of) in heading.sources.iter().filter_map(|source| heading.by_source.get_key_value(source)) {
        let counts = [of.total_left, of.total_right, of.matched, of.unmatched_left, of.unmatched_right];
        panel.push([Value::text(source.clone())].into_iter().chain(counts.map(Value::count)));
    }
    panel
}

fn cleaning(heading: &Heading) -> Panel {
    let columns = numbers("Source", ["Rows in", "Cells standardized", "Cells cleansed", "Rows skipped"]);
    let mut panel = Panel::new("Cleaning", "What rules changed before rows were matched.", columns);
    for (source, quality) in &heading.data_quality {
        let standardized = quality.standardize.iter().map(|step| step.changed).sum();
        let counts = [quality.rows_in, standardized, quality.totals.cells_changed, quality.totals.rows_skipped];
        panel.push([Value::text(source.clone())].into_iter().chain(counts.map(Value::count)));
    }
    panel
}

fn audit(heading: &Heading) -> Panel {
    let mut columns = ["Source", "File", "SHA-256", "Changed"].map(|title| Column::new(title, Content::Text)).to_vec();
    columns.push(Column::new("Bytes", Content::Number));
    let mut panel = Panel::new("Audit", "", columns);
    let Some(run) = &heading.run_info else { return panel };
    panel.note = format!("Run {} at {}, by tieout {}.", run.run_id, run.timestamp, run.tool_version);
    let inputs = run.files.iter().flat_map(|(source, files)| files.iter().map(move |file| (source.as_str(), file)));
    for (source, file) in inputs.chain(run.config_file.iter().map(|file| ("(config)", file))) {
        let texts = [source, &file.path, &file.sha256, &file.mod_time].map(|text| Value::text(text.to_owned()));
        panel.push(texts.into_iter().chain([Value::count(file.size_bytes)]));
    }
    panel
}
