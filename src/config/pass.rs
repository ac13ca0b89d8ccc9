//! One entry of a pair's `passes`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::limits::with_limit_keys;
use super::problems::Place;
use super::scalars::word;
use crate::matching::plan::{self, GroupBy, Limits, Method, NameSettings, SubsetSettings};
use crate::rules::phonetic::Codec;

with_limit_keys! {
    /// One way to pair the rows that are still free. Each limit that it sets replaces the pair's.
    #[derive(Debug, Deserialize, JsonSchema)]
    #[serde(deny_unknown_fields)]
    pub(super) struct Pass {
        #[serde(rename = "type")]
        kind: PassType,
        /// For `one_to_many`, `many_to_one` and `many_to_many`: what the rows of a group share. The default is `reference`.
        #[serde(default, deserialize_with = "word")]
        group_by: Option<GroupBy>,
        /// For `name_tokens_one_to_one`: words also count as equal when they sound alike.
        phonetic: Option<Codec>,
        /// For `subset_sum`: a row with more candidates is skipped. 0 is the default, 24.
        max_candidates: Option<usize>,
        /// For `subset_sum`: the most rows in one sum. 0 is the default, 8.
        max_subset_size: Option<usize>,
        /// For `subset_sum`: how many further sums an ambiguous row lists. 0 is the default, 3.
        max_alternatives: Option<usize>,
        /// For `subset_sum`: scales the steps allowed for one row; the clock plays no part. 0 is the default, 50.
        timeout_ms: Option<u64>,
        /// For `subset_sum`: which right rows are candidates.
        candidate_filters: Option<CandidateFilters>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum PassType {
    /// Rows with the same reference.
    ReferenceOneToOne,
    /// Rows whose names share enough words.
    NameTokensOneToOne,
    /// One left row against the sum of the right rows with its key.
    OneToMany,
    /// The sum of the left rows with a key against one right row.
    ManyToOne,
    /// Sum against sum under one key.
    ManyToMany,
    /// One left row against the only set of right rows that adds up to it.
    SubsetSum,
    /// Rows that are each other's only candidate by amount and date.
    AmountDate,
    /// Rows of one side that cancel each other.
    Reversals,
}

/// Each filter is on unless it is set to false.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CandidateFilters {
    /// Only rows of the same currency. This cannot be turned off.
    currency: Option<bool>,
    /// Only rows within the date window.
    date_window: Option<bool>,
    /// Only rows of the same sign.
    same_sign: Option<bool>,
}

impl Pass {
    pub fn compile(&self, pair_limits: Limits, threshold: f64, mut place: Place<'_>) -> plan::Pass {
        self.check_idle_keys(&mut place);
        let group_by = self.group_by.unwrap_or_default();
        let method = match self.kind {
            PassType::ReferenceOneToOne => Method::Reference,
            PassType::NameTokensOneToOne => Method::Names(NameSettings { threshold, phonetic: self.phonetic }),
            PassType::OneToMany => Method::OneToMany(group_by),
            PassType::ManyToOne => Method::ManyToOne(group_by),
            PassType::ManyToMany => Method::ManyToMany(group_by),
            PassType::SubsetSum => Method::SubsetSum(self.subset_settings(&mut place)),
            PassType::AmountDate => Method::AmountDate,
            PassType::Reversals => Method::Reversals,
        };
        plan::Pass { method, limits: self.limits().over(pair_limits, &mut place) }
    }

    fn subset_settings(&self, place: &mut Place<'_>) -> SubsetSettings {
        let filters = self.candidate_filters.unwrap_or_default();
        let reason = "cannot be false: rows of different currencies never add up";
        place.refuse_if(filters.currency == Some(false), "candidate_filters.currency", reason);
        let or = |value: Option<usize>, default| value.filter(|value| *value > 0).unwrap_or(default);
        SubsetSettings {
            candidates_max: or(self.max_candidates, 24),
            subset_size_max: or(self.max_subset_size, 8),
            alternatives_max: or(self.max_alternatives, 3),
            timeout_ms: self.timeout_ms.filter(|value| *value > 0).unwrap_or(50),
            filter_by_date: filters.date_window.unwrap_or(true),
            filter_by_sign: filters.same_sign.unwrap_or(true),
        }
    }

    /// An idle key that Reconify tolerates gets a warning, so that its configs run. One of our own is refused.
    fn check_idle_keys(&self, place: &mut Place<'_>) {
        let is_grouped = matches!(self.kind, PassType::OneToMany | PassType::ManyToOne | PassType::ManyToMany);
        let only_grouped = "only `one_to_many`, `many_to_one` and `many_to_many` read this";
        place.warn_if(self.group_by.is_some() && !is_grouped, "group_by", only_grouped);
        for (is_set, key) in [
            (self.max_candidates.is_some(), "max_candidates"),
            (self.max_subset_size.is_some(), "max_subset_size"),
            (self.max_alternatives.is_some(), "max_alternatives"),
            (self.timeout_ms.is_some(), "timeout_ms"),
            (self.candidate_filters.is_some(), "candidate_filters"),
        ] {
            place.warn_if(is_set && self.kind != PassType::SubsetSum, key, "only `subset_sum` reads this");
        }
        let is_by_name = self.kind == PassType::NameTokensOneToOne;
        place.refuse_if(self.phonetic.is_some() && !is_by_name, "phonetic", "only `name_tokens_one_to_one` reads this");
        for (is_set, key) in [
            (self.amount_tolerance_minor.is_some_and(|minor| minor > 0), "amount_tolerance_minor"),
            (self.amount_tolerance_pct.is_some_and(|pct| !pct.0.is_zero()), "amount_tolerance_pct"),
        ] {
            place.refuse_if(is_set && self.kind == PassType::Reversals, key, "a reversal must cancel a row exactly");
        }
    }
}
