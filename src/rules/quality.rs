//! What standardizing and cleansing did to a source, in counts. It never holds a value from the data.
//!
//! Each worker keeps a tally of its own. Merged in any order, they give what a single worker would have counted.

use schemars::JsonSchema;
use serde::Serialize;

use super::cleanse::{Action, Condition};

/// The `data_quality` of one source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct DataQuality {
    /// Rows that reached the rules: `rows_out` plus `rows_skipped`.
    pub rows_in: u64,
    /// Rows that cleansing let through, including any that a row filter then removed.
    pub rows_out: u64,
    /// The sums over the cleansing rules.
    #[serde(flatten)]
    pub totals: CleanseCounts,
    /// One entry for each active step, by column, in the order that they run.
    pub standardize: Vec<StepQuality>,
    /// One entry for each cleansing rule.
    pub cleanse: Vec<RuleQuality>,
    /// The first matches of the cleansing rules, in file order.
    pub examples: Vec<Example>,
    #[serde(skip)]
    pub(super) examples_max: usize,
}

/// What one standardizer did to one column. Blank cells are not counted.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct StepQuality {
    pub column: String,
    pub standardizer: String,
    pub changed: u64,
    pub unchanged: u64,
    /// Values that could not be standardized, and were passed on as they were.
    pub kept: u64,
    /// The rule's `metadata`, as configured.
    #[serde(skip_serializing_if = "serde_json::Map::is_empty", default)]
    pub metadata: serde_json::Map<String, serde_json::Value>,
}

/// What one cleansing rule did.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct RuleQuality {
    /// The rule's place in the list, from 1.
    pub rule: usize,
    pub condition: Condition,
    pub action: Action,
    #[serde(flatten)]
    pub counts: CleanseCounts,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct CleanseCounts {
    pub matches: u64,
    pub cells_changed: u64,
    /// Matches whose sign could not be forced, because the cell is not a number.
    pub not_applied: u64,
    pub rows_skipped: u64,
}

/// Where a cleansing rule matched.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Example {
    pub rule: usize,
    /// The data row, from 1, skipped rows included.
    pub row: u64,
    pub field: String,
    pub condition: Condition,
    pub action: Action,
}

impl CleanseCounts {
    fn add(&mut self, other: CleanseCounts) {
        self.matches += other.matches;
        self.cells_changed += other.cells_changed;
        self.not_applied += other.not_applied;
        self.rows_skipped += other.rows_skipped;
    }
}

impl DataQuality {
    /// Whether there is no standardizing or cleansing rule to report on.
    pub fn is_empty(&self) -> bool {
        self.standardize.is_empty() && self.cleanse.is_empty()
    }

    /// Adds the tally of other rows under the same settings. Either tally may be the default one.
    pub fn merge(&mut self, other: DataQuality) {
        self.rows_in += other.rows_in;
        self.rows_out += other.rows_out;
        self.totals.add(other.totals);
        for (at, step) in other.standardize.into_iter().enumerate() {
            match self.standardize.get_mut(at) {
                Some(ours) => {
                    ours.changed += step.changed;
                    ours.unchanged += step.unchanged;
                    ours.kept += step.kept;
                }
                None => self.standardize.push(step),
            }
        }
        for (at, rule) in other.cleanse.into_iter().enumerate() {
            match self.cleanse.get_mut(at) {
                Some(ours) => ours.counts.add(rule.counts),
                None => self.cleanse.push(rule),
            }
        }
        self.examples_max = self.examples_max.max(other.examples_max);
        self.examples.extend(other.examples);
        // One worker sees all of a row's matches, and a stable sort keeps them in its order.
        self.examples.sort_by_key(|example| example.row);
        self.examples.truncate(self.examples_max);
    }

    /// Records a match if it is among the first seen so far.
    #[inline]
    pub(super) fn note(&mut self, row: u64, example: impl FnOnce() -> Example) {
        if self.examples.len() < self.examples_max || self.examples.last().is_some_and(|last| row < last.row) {
            self.examples.insert(self.examples.partition_point(|earlier| earlier.row <= row), example());
            self.examples.truncate(self.examples_max);
        }
    }

    /// Works out the sums, which are not kept up row by row, and starts again from zero.
    pub(super) fn take(&mut self) -> DataQuality {
        let mut taken = self.clone();
        taken.cleanse.iter().for_each(|rule| taken.totals.add(rule.counts));
        taken.rows_out = taken.rows_in - taken.totals.rows_skipped;
        self.rows_in = 0;
        self.examples.clear();
        self.cleanse.iter_mut().for_each(|rule| rule.counts = CleanseCounts::default());
        self.standardize.iter_mut().for_each(|step| (step.changed, step.unchanged, step.kept) = (0, 0, 0));
        taken
    }
}
