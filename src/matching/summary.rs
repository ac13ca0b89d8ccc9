//! The figures of a result, as it writes them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::plan::ResultMode;

/// Counts, money and proof of a whole run, or of one counterpart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Summary {
    /// Absent for `all`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result_mode: Option<ResultMode>,
    /// The one currency of the run, if it has exactly one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub currency: Option<String>,
    /// The id in the progress records, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<String>,
    /// Left rows that took part.
    pub total_left: u64,
    /// Right rows that took part.
    pub total_right: u64,
    /// One-to-one matches.
    pub matched: u64,
    /// Left rows still free at the end.
    pub unmatched_left: u64,
    /// Right rows still free at the end.
    pub unmatched_right: u64,
    /// Pairs whose amounts differ.
    pub amount_diff_count: u64,
    /// Pairs whose dates differ.
    pub timing_diff_count: u64,
    /// Rows in reported groups of duplicates.
    pub duplicate_count: u64,
    /// `matched`, as a percentage of the larger side.
    #[serde(serialize_with = "whole_if_possible")]
    pub match_rate_pct: f64,
    /// Matches and differences of every pass, as a percentage of the larger side.
    #[serde(serialize_with = "whole_if_possible")]
    pub reconciled_rate_pct: f64,
    /// The other counters, such as `grouped_matched_count`, where they are not zero.
    #[serde(flatten)]
    pub other_counts: Counts,
    /// The money; null throughout when there are several currencies.
    #[serde(flatten)]
    pub money: Money,
    /// The money of each currency, when there are several. Rows without one stand under the empty name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub by_currency: BTreeMap<String, Money>,
    /// Where every row went, for each source and currency.
    pub proof: Vec<Proof>,
}

/// Named counters, in the order in which a result lists them.
#[derive(Clone, Debug, Default, PartialEq, JsonSchema)]
pub struct Counts(#[schemars(with = "BTreeMap<String, u64>")] pub Vec<(String, u64)>);

impl Serialize for Counts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, count)| (name, count)))
    }
}

/// Sums in minor units.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Money {
    /// The left rows of clean matches.
    pub matched_amount_left: Option<i128>,
    /// The right rows of clean matches.
    pub matched_amount_right: Option<i128>,
    /// The unmatched left rows.
    pub unmatched_amount_left: Option<i128>,
    /// The unmatched right rows.
    pub unmatched_amount_right: Option<i128>,
    /// The absolute gaps of all amount differences.
    pub amount_diff_total: Option<i128>,
    /// The left rows of ambiguous groups, if not zero.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ambiguous_amount_left: Option<i128>,
    /// The right rows of ambiguous groups, if not zero.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ambiguous_amount_right: Option<i128>,
    /// The signed sum of the unmatched and ambiguous amounts and `amount_diff_total`.
    pub total_discrepancy: Option<i128>,
    /// The same with each row's absolute amount, so that nothing cancels.
    pub absolute_discrepancy: Option<i128>,
    /// The absolute gaps that tolerances let pass.
    pub within_tolerance_total: Option<i128>,
}

/// The rows of one source in one currency. The last eight totals add up to `read`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Proof {
    /// The source's name.
    pub source: String,
    /// Empty for rows without one.
    pub currency: String,
    /// Every data row of the files.
    pub read: Total,
    /// In clean matches.
    pub matched: Total,
    /// In amount and timing differences.
    pub differing: Total,
    /// In ambiguous groups.
    pub ambiguous: Total,
    /// Cancelled by a reversal.
    pub offset: Total,
    /// Still free.
    pub unmatched: Total,
    /// Dropped by the duplicate policy, or as the overlap of two files.
    pub dropped_duplicates: Total,
    /// Removed by a row filter or by `skip_row`.
    pub filtered: Total,
    /// Set aside as bad.
    pub rejected: Total,
}

/// Some rows and their money.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Total {
    /// How many.
    pub rows: u64,
    /// Their signed sum, in minor units.
    pub amount: i128,
}

/// `50` rather than `50.0`.
fn whole_if_possible<S: Serializer>(rate: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if rate.fract() == 0.0 { serializer.serialize_u64(*rate as u64) } else { serializer.serialize_f64(*rate) }
}
