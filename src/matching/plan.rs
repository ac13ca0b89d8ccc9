//! A pair job as the engine sees it: checked, with every default filled in.

use rust_decimal::Decimal;

use crate::rules::RuleSettings;
use crate::rules::phonetic::Codec;
use crate::rules::transaction::TransactionSettings;
use crate::source::FileSettings;
pub use crate::source::Files;

/// One left source against its counterparts.
#[derive(Clone, Debug)]
pub struct PairPlan {
    pub name: String,
    pub left: SourcePlan,
    /// In the order in which they are offered the left rows. Never empty.
    pub rights: Vec<SourcePlan>,
    /// Never empty.
    pub passes: Vec<Pass>,
    pub result_mode: Option<ResultMode>,
    pub as_written: PairAsWritten,
}

/// The pair's own settings, for the audit record.
#[derive(Clone, Debug, Default, serde::Serialize, schemars::JsonSchema)]
pub struct PairAsWritten {
    pub date_window: String,
    pub amount_tolerance_minor: u64,
    pub name_mode: String,
}

/// One set of files and how their rows become transactions.
#[derive(Clone, Debug)]
pub struct SourcePlan {
    pub name: String,
    pub files: Files,
    pub file_settings: FileSettings,
    pub transaction: TransactionSettings,
    /// Applied before a row is read as a transaction.
    pub rules: RuleSettings,
    pub duplicate_policy: DuplicatePolicy,
    pub skip_raw: bool,
    pub control_total: bool,
    pub files_overlap: bool,
    /// `on_bad_row: reject`.
    pub rejects_bad_rows: bool,
}

/// What becomes of rows of one source that share a group key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DuplicatePolicy {
    /// All take part, and the group is reported.
    #[default]
    Flag,
    /// All take part, unreported.
    Keep,
    /// Only the first takes part. Nothing is summed.
    Merge,
    /// Only the last takes part.
    Latest,
}

/// Which events a result lists. The summary is the same in all three.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ResultMode {
    /// Every event.
    #[default]
    All,
    /// Everything but clean matches.
    ExceptionsOnly,
    /// No events.
    SummaryOnly,
}

/// One way to pair rows, with the pair's limits or its own.
#[derive(Clone, Debug)]
pub struct Pass {
    pub method: Method,
    pub limits: Limits,
}

#[derive(Clone, Debug)]
pub enum Method {
    Reference,
    Names(NameSettings),
    OneToMany(GroupBy),
    ManyToOne(GroupBy),
    ManyToMany(GroupBy),
    SubsetSum(SubsetSettings),
    AmountDate,
    Reversals,
}

impl Method {
    /// The pass's `type` in a config, and its name in a result.
    pub fn name(&self) -> &'static str {
        match self {
            Method::Reference => "reference_one_to_one",
            Method::Names(_) => "name_tokens_one_to_one",
            Method::OneToMany(_) => "one_to_many",
            Method::ManyToOne(_) => "many_to_one",
            Method::ManyToMany(_) => "many_to_many",
            Method::SubsetSum(_) => "subset_sum",
            Method::AmountDate => "amount_date",
            Method::Reversals => "reversals",
        }
    }
}

/// How far apart two rows may be. Every bound is inclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// `None`: dates are not compared.
    pub window_days: Option<u32>,
    pub tolerance_minor: u64,
    /// Per cent of the left amount, from 0 to 100, with at most six decimals. The wider tolerance counts.
    pub tolerance_pct: Decimal,
}

#[derive(Clone, Debug)]
pub struct NameSettings {
    /// A score must be strictly above this.
    pub threshold: f64,
    /// Words also count as equal when they sound alike under this codec.
    pub phonetic: Option<Codec>,
}

/// What the rows of a group share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GroupBy {
    #[default]
    Reference,
    Name,
    GroupKey,
}

#[derive(Clone, Copy, Debug)]
pub struct SubsetSettings {
    pub candidates_max: usize,
    pub subset_size_max: usize,
    pub alternatives_max: usize,
    pub timeout_ms: u64,
    pub filter_by_date: bool,
    pub filter_by_sign: bool,
}

impl GroupBy {
    #[inline]
    pub fn key_of<'a>(self, transaction: &crate::rules::transaction::Transaction<'a>) -> &'a str {
        self.choose(transaction.reference, transaction.name, transaction.group_key)
    }

    #[inline(always)]
    pub(super) fn choose<T>(self, reference: T, name: T, group_key: T) -> T {
        match self {
            GroupBy::Reference => reference,
            GroupBy::Name => name,
            GroupBy::GroupKey => group_key,
        }
    }
}
