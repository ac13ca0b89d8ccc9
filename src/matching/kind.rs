//! The kinds of event in a result, and what each means for the counts and the proof.

/// Where the proof counts a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bucket {
    Read,
    Matched,
    Differing,
    Ambiguous,
    Offset,
    Unmatched,
    DroppedDuplicates,
    Filtered,
    Rejected,
}

impl Bucket {
    pub const COUNT: usize = Bucket::Rejected as usize + 1;
}

macro_rules! kinds {
    ($($kind:ident $name:literal $section:literal,)*) => {
        /// A kind of event. A result lists them in this order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Kind {
            $(#[doc = concat!("`", $name, "`")] $kind,)*
        }

        impl Kind {
            /// Every kind, in order.
            pub const ALL: [Kind; [$($name),*].len()] = [$(Kind::$kind),*];

            /// The event's `type`.
            pub fn name(self) -> &'static str {
                match self { $(Kind::$kind => $name,)* }
            }

            /// The key of its list in a JSON result.
            pub fn section(self) -> &'static str {
                match self { $(Kind::$kind => $section,)* }
            }
        }
    };
}

kinds! {
    Match "match" "matched",
    AmountDiff "amount_diff" "amount_diff",
    TimingDiff "timing_diff" "timing_diff",
    UnmatchedLeft "unmatched_left" "unmatched_left",
    UnmatchedRight "unmatched_right" "unmatched_right",
    Duplicate "duplicate" "duplicates",
    GroupedMatch "grouped_match" "grouped_matched",
    GroupedAmountDiff "grouped_amount_diff" "grouped_amount_diff",
    GroupedTimingDiff "grouped_timing_diff" "grouped_timing_diff",
    AmbiguousGroup "ambiguous_group" "ambiguous_groups",
    ManyToManyMatch "many_to_many_match" "many_to_many_matched",
    ManyToManyAmountDiff "many_to_many_amount_diff" "many_to_many_amount_diff",
    ManyToManyTimingDiff "many_to_many_timing_diff" "many_to_many_timing_diff",
    SubsetSumMatch "subset_sum_match" "subset_sum_matched",
    SubsetSumAmbiguous "subset_sum_ambiguous" "subset_sum_ambiguous",
    SubsetSumSkipped "subset_sum_skipped" "subset_sum_skipped",
    Offset "offset" "offsets",
    FinancialEffectMatch "financial_effect_match" "financial_effect_match",
    FinancialEffectDiff "financial_effect_diff" "financial_effect_diff",
    FinancialUnchecked "financial_unchecked" "financial_unchecked",
    SettlementMatch "settlement_match" "settlement_match",
    SettlementDiff "settlement_diff" "settlement_diff",
}

impl Kind {
    pub(crate) const COUNT: usize = Kind::ALL.len();

    /// Whether someone has to look at it. `exceptions_only` lists these alone.
    pub fn is_exception(self) -> bool {
        use Kind::*;
        let is_match = self.bucket() == Some(Bucket::Matched);
        !is_match && !matches!(self, Offset | FinancialEffectMatch | FinancialUnchecked | SettlementMatch)
    }

    /// Where its rows are counted. `None` for an event that only remarks on rows, and leaves them free.
    #[inline]
    pub(crate) fn bucket(self) -> Option<Bucket> {
        use Kind::*;
        match self {
            Match | GroupedMatch | ManyToManyMatch | SubsetSumMatch => Some(Bucket::Matched),
            AmountDiff | GroupedAmountDiff | ManyToManyAmountDiff => Some(Bucket::Differing),
            TimingDiff | GroupedTimingDiff | ManyToManyTimingDiff => Some(Bucket::Differing),
            UnmatchedLeft | UnmatchedRight => Some(Bucket::Unmatched),
            AmbiguousGroup => Some(Bucket::Ambiguous),
            Offset => Some(Bucket::Offset),
            _ => None,
        }
    }

    /// Whether it carries a `diff_minor`.
    #[inline]
    pub fn is_amount_diff(self) -> bool {
        matches!(self, Kind::AmountDiff | Kind::GroupedAmountDiff | Kind::ManyToManyAmountDiff)
    }

    /// Whether it carries a `days_diff`.
    #[inline]
    pub fn is_timing_diff(self) -> bool {
        matches!(self, Kind::TimingDiff | Kind::GroupedTimingDiff | Kind::ManyToManyTimingDiff)
    }
}

/// Why a pass left a row open without deciding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// It had more candidates than the pass looks at.
    CandidateLimitExceeded,
    /// The search for a subset ran out of steps.
    Timeout,
}

impl Reason {
    /// As a result spells it.
    pub fn name(self) -> &'static str {
        match self {
            Reason::CandidateLimitExceeded => "candidate_limit_exceeded",
            Reason::Timeout => "timeout",
        }
    }
}

/// A row's place in an event of several rows. Left rows come before right rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    /// Among the event's rows, from 0.
    pub position: u64,
    /// How many rows the event lists.
    pub count: u64,
    /// How many of those stand in its first list: the left rows, or all rows of a duplicate or an offset.
    pub first_list_count: u64,
    /// In `subset_sum_ambiguous`, whether this right row begins another alternative.
    pub starts_alternative: bool,
}
