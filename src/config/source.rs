//! One entry of `sources`.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::parser::{OnBadRow, Parser};
use super::problems::Place;
use crate::error::quoted;
use crate::matching::plan::{Files, SourcePlan};
use crate::rules::transaction::TransactionSettings;
use crate::rules::{ApplyTo, CleanseSettings, Normalization, RowFilters, RuleSettings, StandardizeSettings};
use crate::source::glob;
use crate::value::{NameMatch, Zone};

/// A set of files. Its rules run in the order `standardize`, `cleanse`, `normalization`, `row_filters`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Source {
    /// The files to read, with `*`, `?`, `[a-z]` and `**`. A relative pattern starts at the config's folder.
    file_pattern: String,
    parser: Parser,
    standardize: Option<StandardizeSettings>,
    cleanse: Option<CleanseSettings>,
    /// Columns to compute from others.
    normalization: Option<Normalization>,
    row_filters: Option<RowFilters>,
}

impl Source {
    pub fn compile(self, name: &str, folder: &Path, zone: Option<&Zone>, mut place: Place<'_>) -> Option<SourcePlan> {
        let Source { file_pattern, parser, standardize, cleanse, normalization, row_filters } = self;
        place.refuse_if(file_pattern.trim().is_empty(), "file_pattern", "needs a file's path");
        place.take("file_pattern", glob::check(&file_pattern));
        let file_settings = parser.shape().file_settings(&mut place.at("parser"));
        let transaction = parser.transaction(zone, &mut place.at("parser"));

        let (standardize, normalization) = (standardize.unwrap_or_default(), normalization.unwrap_or_default());
        let rules = RuleSettings { standardize, cleanse, normalization, row_filters };
        super::rules::check(&rules, &mut place);
        let picks_side = rules.row_filters.as_ref().is_some_and(|filters| filters.apply_to != ApplyTo::Both);
        place.refuse_if(picks_side, "row_filters.apply_to", "is for table jobs; these filters apply to this source");

        let transaction = transaction?;
        if !file_settings.has_header {
            check_positions(&transaction, &rules, place.at("parser"));
        }
        Some(SourcePlan {
            name: name.to_owned(),
            files: Files::Pattern { folder: folder.to_owned(), pattern: file_pattern },
            file_settings,
            transaction,
            rules,
            duplicate_policy: parser.duplicate_policy.unwrap_or_default(),
            skip_raw: parser.skip_raw.unwrap_or_default(),
            control_total: parser.control_total.unwrap_or_default(),
            files_overlap: parser.files_overlap.unwrap_or_default(),
            rejects_bad_rows: parser.on_bad_row == Some(OnBadRow::Reject),
        })
    }
}

/// Without a header, only generated columns have names.
fn check_positions(transaction: &TransactionSettings, rules: &RuleSettings, mut place: Place<'_>) {
    let generated = rules.generated_columns();
    for (key, column) in transaction.named_columns() {
        let is_position = column.trim().parse::<usize>().is_ok_and(|position| position > 0);
        if !is_position && !generated.iter().any(|name| NameMatch::AnyCase.fits(column, name)) {
            place.refuse(
                key,
                format_args!("with `header: false` a column is a position from 1, not {}", quoted(column)),
            );
        }
    }
}
