//! One entry of `pairs`.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use schemars::JsonSchema;
use serde::Deserialize;

use super::limits::with_limit_keys;
use super::pass::Pass;
use super::problems::Place;
use super::scalars::{filled, word};
use crate::error::{choices, quoted};
use crate::matching::plan::{self, GroupBy, Limits, Method, NameSettings, PairAsWritten, ResultMode, SourcePlan};

const NAME_THRESHOLD_DEFAULT: f64 = 0.5;

with_limit_keys! {
    /// One source against its counterparts.
    #[derive(Debug, Deserialize, JsonSchema)]
    #[serde(deny_unknown_fields)]
    pub(super) struct Pair {
        /// The source that is streamed.
        left: String,
        /// The source that is indexed. Give this or `rights`.
        #[serde(default, deserialize_with = "filled")]
        right: Option<String>,
        /// Several counterparts. Each in turn is offered the left rows that are still free.
        rights: Option<Vec<String>>,
        /// `tokens` adds a pass by names after the pass by reference. It cannot stand beside `passes`.
        #[serde(default, deserialize_with = "word")]
        name_mode: Option<NameMode>,
        /// Names match when the share of words in common is above this. 0 is the default, 0.5.
        #[schemars(range(min = 0, max = 1))]
        name_match_threshold: Option<f64>,
        /// Which events the result lists. The default is `all`.
        #[serde(default, deserialize_with = "word")]
        result_mode: Option<ResultMode>,
        /// The passes, in the order in which they run. The default is `reference_one_to_one` alone.
        #[schemars(length(min = 1))]
        passes: Option<Vec<Pass>>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum NameMode {
    None,
    Tokens,
}

/// A checked pair that still knows its sources only by name.
#[derive(Clone, Debug)]
pub(super) struct CheckedPair {
    pub left: String,
    pub rights: Vec<String>,
    pub passes: Vec<plan::Pass>,
    pub result_mode: Option<ResultMode>,
    pub as_written: PairAsWritten,
}

impl CheckedPair {
    /// Warns of a pass that can match nothing, since a whole side lacks the column that it goes by.
    pub fn warn_of_idle_passes(&self, sources: &BTreeMap<String, SourcePlan>, place: &mut Place<'_>) {
        for plan::Pass { method, .. } in &self.passes {
            let group_by = match method {
                Method::Reference => GroupBy::Reference,
                Method::Names(_) => GroupBy::Name,
                Method::OneToMany(by) | Method::ManyToOne(by) | Method::ManyToMany(by) => *by,
                Method::SubsetSum(_) | Method::AmountDate | Method::Reversals => continue,
            };
            let keys: &[&str] = match group_by {
                GroupBy::Reference => &["ref_col"],
                GroupBy::Name => &["name_col"],
                GroupBy::GroupKey => &["group_col", "ref_col"],
            };
            let has_key =
                |source: &SourcePlan| source.transaction.named_columns().iter().any(|(key, _)| keys.contains(key));
            let lacks_key = |name| sources.get(name).is_some_and(|source| !has_key(source));
            let is_idle = lacks_key(&self.left) || self.rights.iter().all(lacks_key);
            let message = format!("`{}` can match nothing unless both sides have a `{}`", method.name(), keys[0]);
            place.warn_if(is_idle, "", message);
        }
    }
}

impl Pair {
    pub fn compile(self, sources: &BTreeSet<String>, place: &mut Place<'_>) -> CheckedPair {
        let rights = self.check_sources(sources, place);
        let passes = self.compile_passes(place);
        let name_mode = match self.name_mode {
            None => "",
            Some(NameMode::None) => "none",
            Some(NameMode::Tokens) => "tokens",
        };
        let as_written = PairAsWritten {
            date_window: self.date_window.unwrap_or_default(),
            amount_tolerance_minor: self.amount_tolerance_minor.unwrap_or_default(),
            name_mode: name_mode.to_owned(),
        };
        CheckedPair { left: self.left, rights, passes, result_mode: self.result_mode, as_written }
    }

    /// Returns the counterparts.
    fn check_sources(&self, sources: &BTreeSet<String>, place: &mut Place<'_>) -> Vec<String> {
        let listed = self.rights.as_deref().unwrap_or_default();
        place.refuse_if(self.right.is_some() && !listed.is_empty(), "rights", "cannot stand beside `right`");
        place.refuse_if(self.right.is_none() && listed.is_empty(), "", "`right` or `rights` is required");

        let single = [("left", Some(&self.left)), ("right", self.right.as_ref())];
        let single = single.into_iter().filter_map(|(key, name)| Some((key.to_owned(), name?)));
        let mut seen = HashSet::new();
        for (key, name) in single.chain(listed.iter().enumerate().map(|(at, name)| (format!("rights[{at}]"), name))) {
            if !sources.contains(name) {
                let help = choices(name, "sources", sources.iter().map(String::as_str));
                place.refuse(&key, format_args!("{} is not a source; {help}", quoted(name)));
            } else if !seen.insert(name) {
                place.refuse(&key, format_args!("{} is in this pair already", quoted(name)));
            }
        }
        self.right.iter().chain(listed).cloned().collect()
    }

    fn compile_passes(&self, place: &mut Place<'_>) -> Vec<plan::Pass> {
        let limits = self.limits().over(Limits::default(), place);
        let threshold = self.name_match_threshold.filter(|value| *value != 0.0).unwrap_or(NAME_THRESHOLD_DEFAULT);
        place.refuse_if(!(0.0..1.0).contains(&threshold), "name_match_threshold", "must be above 0 and below 1");

        let wants_names = self.name_mode == Some(NameMode::Tokens);
        let Some(listed) = &self.passes else {
            let by_names = wants_names.then_some(Method::Names(NameSettings { threshold, phonetic: None }));
            return [Method::Reference]
                .into_iter()
                .chain(by_names)
                .map(|method| plan::Pass { method, limits })
                .collect();
        };
        place.refuse_if(listed.is_empty(), "passes", "is empty; list a pass, or remove the key to match by reference");
        let instead = "`tokens` cannot stand beside `passes`; list a `name_tokens_one_to_one` pass instead";
        place.refuse_if(wants_names, "name_mode", instead);
        let passes = listed.iter().enumerate();
        passes.map(|(at, pass)| pass.compile(limits, threshold, place.at(&format!("passes[{at}]")))).collect()
    }
}
