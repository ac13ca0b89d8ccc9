//! `tieout rules test`: what rules would do, step by step. It writes no file.

use std::path::PathBuf;

use serde::Serialize;
use tieout::Result;
use tieout::rules::standardize::Status;
use tieout::rules::{Chain, ChainSettings, Trace};
use tieout::source::Files;

use super::globals::TextOrJson;
use super::output::{Output, json_text};
use super::rules_sample::{self, Place, SampleRow};
use super::{Globals, Outcome, terminal};

/// Try a standardizer on some values, or a config's rules on a file's first rows
#[derive(clap::Args)]
#[command(after_help = r"Examples:
  tieout rules test --rule '[{strip: {pattern: \D}}, uppercase]' -- 123-45-6789 N/A
  tieout rules test -c tieout.yaml --source bank --rows 5")]
pub struct Args {
    /// A standardizer or a chain of them, in YAML
    #[arg(long, value_name = "YAML", requires = "values")]
    rule: Option<String>,
    /// The values to try --rule on
    #[arg(value_name = "VALUE", requires = "rule")]
    values: Vec<String>,
    /// The source whose rules to run; in a table job, `source` or `target` [default: all that have rules]
    #[arg(long, value_name = "NAME", conflicts_with = "rule")]
    source: Option<String>,
    /// Read this file in place of the source's own
    #[arg(long, value_name = "PATH", requires = "source")]
    file: Option<PathBuf>,
    /// How many rows to show
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    rows: u16,
    /// How to print the outcome [default: text]
    #[arg(long)]
    format: Option<TextOrJson>,
}

pub fn run(args: Args, globals: &Globals) -> Outcome {
    let is_json = TextOrJson::is_json(args.format, globals);
    let text = match &args.rule {
        Some(rule) => test_values(rule, &args.values, is_json)?,
        None => test_config(&args, globals, is_json)?,
    };
    Ok(Output::stdout()?.put(text)?)
}

fn test_values(rule: &str, values: &[String], is_json: bool) -> Result<String> {
    let settings: ChainSettings = tieout::config::from_yaml(rule).map_err(|error| error.within("--rule"))?;
    settings.check().map_err(|error| error.within("--rule"))?.iter().for_each(terminal::warn);
    let mut chain = Chain::compile(&settings)?;
    let traces: Vec<Trace> = values.iter().map(|value| chain.trace(value)).collect();
    if is_json {
        return Ok(json_text(&traces));
    }
    let rows: Vec<_> = traces.iter().flat_map(|trace| trace_rows("input", trace)).collect();
    Ok(terminal::aligned(&rows, usize::MAX))
}

fn test_config(args: &Args, globals: &Globals, is_json: bool) -> Result<String> {
    #[derive(Serialize)]
    struct Entry<'a> {
        #[serde(flatten)]
        place: &'a Place,
        column: &'a str,
        #[serde(flatten)]
        trace: &'a Trace,
    }
    let mut sample = Vec::new();
    for mut subject in rules_sample::subjects(&globals.config_path()?, args.source.as_deref())? {
        subject.files = args.file.clone().map_or(subject.files, Files::Path);
        sample.extend(subject.sample(args.rows.into())?);
    }
    let (mut entries, mut text) = (Vec::new(), String::new());
    for SampleRow { place, cells } in &sample {
        entries.extend(cells.iter().map(|(column, trace)| Entry { place, column, trace }));
        let Place { source, file, line, row, row_status, row_error } = place;
        let cause = row_error.as_ref().map_or_else(String::new, |cause| format!(": {cause}"));
        text += &terminal::printable(&format!("{source} row {row} ({file}:{line}): {row_status}{cause}"));
        let touched = cells.iter().filter(|(_, trace)| !trace.steps.is_empty());
        let rows: Vec<_> = touched.flat_map(|(column, trace)| trace_rows(column, trace)).collect();
        text.extend(terminal::aligned(&rows, usize::MAX).lines().flat_map(|line| ["\n  ", line]));
        text.push('\n');
    }
    Ok(if is_json { json_text(&entries) } else { text })
}

/// A line for the value, one for each step, and one for each part of an address.
fn trace_rows(label: &str, trace: &Trace) -> Vec<Vec<String>> {
    let mut rows = vec![vec![label.to_owned(), format!("\"{}\"", trace.input)]];
    for step in &trace.steps {
        let status = match step.status {
            Status::Changed => "changed",
            Status::Unchanged => "unchanged",
            Status::Kept => "kept: it cannot be standardized",
        };
        rows.push(vec![format!("  {}", step.standardizer), format!("\"{}\"", step.output), status.to_owned()]);
    }
    rows.extend(trace.parts.iter().flatten().map(|(name, part)| vec![format!("    .{name}"), part.to_string()]));
    rows
}
