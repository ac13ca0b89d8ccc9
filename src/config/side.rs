//! What a table job can set for both sides at its top level, and for one under `sides`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::problems::Place;
use super::shape::{Format, with_shape_keys};
use crate::error::quoted;
use crate::matching::plan::Files;
use crate::rules::{CleanseSettings, Normalization, RuleSettings, StandardizeSettings};
use crate::source::glob;
use crate::table::plan::{CsvAsWritten, SidePlan};

/// Settings for one side only.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Sides {
    pub source: Side,
    pub target: Side,
}

/// Each `csv` key replaces the job's. Rules run after the job's, and use the source's column names.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Side {
    csv: Csv,
    standardize: StandardizeSettings,
    cleanse: Option<CleanseSettings>,
    /// Columns to compute from others.
    normalization: Normalization,
}

with_shape_keys! {
    /// The shape of the files.
    #[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
    #[serde(default, deny_unknown_fields)]
    pub(super) struct Csv {}
}

impl Csv {
    pub fn as_written(&self) -> CsvAsWritten {
        CsvAsWritten {
            delimiter: self.delimiter.clone().unwrap_or_else(|| ",".to_owned()),
            encoding: self.encoding.clone().unwrap_or_else(|| "utf-8".to_owned()),
            header: self.header.unwrap_or(true),
        }
    }

    fn over(self, job: Csv) -> Csv {
        // The job's delimiter and encoding are for the side that is text.
        let job = match self.format {
            Some(Format::Json) => Csv { delimiter: None, skip_rows: None, header: None, sheet: None, ..job },
            Some(Format::Xlsx) => Csv { delimiter: None, encoding: None, ..job },
            _ => job,
        };
        Csv {
            format: self.format.or(job.format),
            delimiter: self.delimiter.or(job.delimiter),
            skip_rows: self.skip_rows.or(job.skip_rows),
            header: self.header.or(job.header),
            encoding: self.encoding.or(job.encoding),
            sheet: self.sheet.or(job.sheet),
            footer_starts: self.footer_starts.or(job.footer_starts),
            decimal: self.decimal.or(job.decimal),
            thousands: self.thousands.or(job.thousands),
        }
    }
}

/// What a side takes over from the job, checked already.
pub(super) struct Inherited {
    pub pattern: String,
    pub csv: Csv,
    pub rules: RuleSettings,
}

impl Side {
    /// `name` is `source` or `target`.
    pub fn compile(self, name: &str, job: Inherited, top: &mut Place<'_>) -> Option<SidePlan> {
        top.refuse_if(job.pattern.trim().is_empty(), name, "needs a file's path");
        top.take(name, glob::check(&job.pattern));
        let mut place = top.at(&format!("sides.{name}"));
        let csv = self.csv.over(job.csv);
        let file_settings = csv.shape().file_settings(&mut place.at("csv"));
        let amounts = csv.shape().amounts(&mut place.at("csv"));
        let Side { standardize, cleanse, normalization, .. } = self;
        let own = RuleSettings { standardize, cleanse, normalization, row_filters: None };
        super::rules::check(&own, &mut place);
        let rules = merge(job.rules, own, &mut place);
        let files = Files::Pattern { folder: PathBuf::new(), pattern: job.pattern };
        Some(SidePlan { files, file_settings, amounts: amounts?, rules })
    }
}

fn merge(mut rules: RuleSettings, own: RuleSettings, place: &mut Place<'_>) -> RuleSettings {
    rules.standardize.append(own.standardize);

    rules.cleanse = match (rules.cleanse, own.cleanse) {
        (Some(job), Some(own)) => {
            let differs = job.whitespace_empty != own.whitespace_empty;
            place.refuse_if(differs, "cleanse.whitespace_empty", "must be the same as in the top-level `cleanse`");
            let log_limit = job.log_limit.min(own.log_limit);
            let joined = CleanseSettings { rules: [job.rules, own.rules].concat(), log_limit, ..own };
            place.take_keyed(joined.check());
            Some(joined)
        }
        (job, own) => job.or(own),
    };

    for (column, _) in &own.normalization.0 {
        let is_taken = rules.normalization.0.iter().any(|(other, _)| other == column);
        place.refuse_if(is_taken, "normalization", format_args!("{} has a top-level pipeline already", quoted(column)));
    }
    rules.normalization.0.extend(own.normalization.0);
    rules
}
