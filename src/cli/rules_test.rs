//! `tieout rules test`: what rules would do, step by step. It writes no file.

use tieout::rules::standardize::Status;
use tieout::rules::{Chain, ChainSettings, Trace};

use super::globals::TextOrJson;
use super::output::Output;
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
    /// How to print the outcome [default: text]
    #[arg(long)]
    format: Option<TextOrJson>,
}

pub fn run(args: Args, globals: &Globals) -> Outcome {
    let mut out = Output::stdout()?;
    let is_json = TextOrJson::is_json(args.format, globals);
    let rule = args.rule.unwrap_or_default();
    let settings: ChainSettings = tieout::config::from_yaml(&rule).map_err(|error| error.within("--rule"))?;
    settings.check().map_err(|error| error.within("--rule"))?.iter().for_each(terminal::warn);
    let mut chain = Chain::compile(&settings)?;
    let traces: Vec<Trace> = args.values.iter().map(|value| chain.trace(value)).collect();
    if is_json {
        return Ok(out.put_json(&traces)?);
    }
    let rows: Vec<_> = traces.iter().flat_map(|trace| trace_rows("input", trace)).collect();
    Ok(out.put(terminal::aligned(&rows, usize::MAX))?)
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
