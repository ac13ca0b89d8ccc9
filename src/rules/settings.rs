//! All the rules of one source, as a config gives them.

use std::collections::HashSet;

use super::chain::{StandardizeSettings, part_names};
use super::cleanse::CleanseSettings;
use super::filter::RowFilters;
use super::normalize::{self, Normalization};
use crate::error::Result;

/// The rules of one source, or of one side of a table job.
#[derive(Clone, Debug, Default)]
pub struct RuleSettings {
    pub standardize: StandardizeSettings,
    pub cleanse: Option<CleanseSettings>,
    pub normalization: Normalization,
    /// The engine does not look at `apply_to`: give the filters only to the sides that they are for.
    pub row_filters: Option<RowFilters>,
}

impl RuleSettings {
    /// Whether rows pass through untouched.
    pub fn is_empty(&self) -> bool {
        self.standardize.chains.is_empty()
            && self.cleanse.is_none()
            && self.normalization.0.is_empty()
            && self.row_filters.as_ref().is_none_or(|filters| filters.rules.is_empty())
    }

    /// Refuses all that is wrong whatever the file holds, in inactive rules too. Returns warnings.
    pub fn check(&self) -> Result<Vec<String>> {
        let warnings = self.standardize.check()?;
        self.cleanse.as_ref().map_or(Ok(()), CleanseSettings::check)?;
        normalize::check(&self.normalization)?;
        self.row_filters.as_ref().map_or(Ok(()), RowFilters::check)?;
        Ok(warnings)
    }

    /// The columns that the file surely must have. An argument that may be a literal is not among them.
    pub fn named_columns(&self) -> Vec<String> {
        let generated = self.generated_columns();
        let standardized = self.standardize.chains.iter().map(|(column, _)| column);
        let cleansed = self.cleanse.iter().flat_map(|cleanse| &cleanse.rules).flat_map(|rule| &rule.fields);
        let operands = self.normalization.0.iter().flat_map(|(_, steps)| normalize::sure_columns(steps));
        let filtered = self.row_filters.iter().flat_map(|filters| &filters.rules).map(|rule| &rule.column);
        let filtered = filtered.filter(|column| !generated.contains(column));
        let mut seen: HashSet<String> = self.address_parts().collect();
        let named = standardized.chain(cleansed).chain(operands).chain(filtered).cloned();
        named.filter(|column| seen.insert(column.clone())).collect()
    }

    /// The parts of addresses, then the columns that pipelines make or replace.
    pub fn generated_columns(&self) -> Vec<String> {
        self.address_parts().chain(self.normalization.0.iter().map(|(column, _)| column.clone())).collect()
    }

    fn address_parts(&self) -> impl Iterator<Item = String> {
        self.standardize.chains.iter().filter(|(_, chain)| chain.has_parts()).flat_map(|(column, _)| part_names(column))
    }
}
