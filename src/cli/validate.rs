//! `tieout config validate`.

use std::path::PathBuf;

use tieout::config::{Dialect, Document};

use super::{Failure, Globals, Outcome, terminal};

/// Check a pair config or a table job and list every problem, without opening an input
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tieout config validate -c tieout.yaml")]
pub struct Args {
    /// The config, in place of -c
    file: Option<PathBuf>,
}

pub fn run(args: Args, globals: &Globals) -> Outcome {
    let path = args.file.map_or_else(|| globals.config_path(), Ok)?;
    let document = Document::load(&path)?;
    let findings = document.check();
    findings.warnings.iter().for_each(terminal::warn);
    let (kind, compiled) = match document.dialect() {
        Some(Dialect::Table) => ("table job", document.to_table().map(drop)),
        _ => ("pair config", document.to_pairs().map(drop)),
    };
    compiled.map_err(|error| Failure::from(error).with_detail("errors", &findings.problems))?;
    terminal::note(format_args!("{} is a valid {kind}", path.display()));
    Ok(())
}
