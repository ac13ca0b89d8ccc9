//! `tieout parse`.

use std::path::PathBuf;

use tieout::matching::Books;
use tieout::report::Format;
use tieout::source::Files;
use tieout::spill::Workspace;

use super::output::Output;
use super::reconcile::format_among;
use super::resources::ResourceArgs;
use super::{Globals, Outcome, inputs, terminal};

/// Print a source's transactions as the matching would see them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tieout parse --source bank --file march.csv --format table")]
pub struct Args {
    /// The source, by its name in the config
    #[arg(long, value_name = "NAME")]
    source: String,
    /// Read this file in place of the source's pattern; - is standard input
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// Where the transactions go; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    out: PathBuf,
    /// Their format [default: by the extension of --out, else ndjson]
    #[arg(long, ignore_case = true)]
    #[arg(value_parser = format_among(&[Format::Ndjson, Format::Json, Format::Csv, Format::Table]))]
    format: Option<Format>,
    /// Where rows go that `on_bad_row: reject` sets aside, as CSV
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub fn run(args: Args, globals: &Globals) -> Outcome {
    let (config_path, config) = globals.load_config()?;
    let mut plan = config.source(&args.source)?;
    if let Some(path) = args.file {
        plan.files = Files::Path(path);
    }
    let files = inputs::pin_files([&mut plan].into_iter())?;
    inputs::require_rejects(&plan, args.rejects.as_deref())?;
    let (mut out, mut rejects) = (Output::open(&args.out)?, args.rejects.as_deref().map(Output::open).transpose()?);
    let read = Vec::from_iter(files.into_values().flatten().chain([config_path]));
    Output::refuse_clashes(&Vec::from_iter([&out].into_iter().chain(&rejects)), &read)?;

    let workspace = Workspace::new(&args.resources.over(config.resources()))?;
    let books = Books::open_source(&plan, &workspace)?;
    let mut listing = books.list()?;
    books.warnings().chain(&listing.warnings).for_each(terminal::warn);
    inputs::rejects_warning(&listing, args.rejects.as_deref()).into_iter().for_each(terminal::warn);
    if let Some(rejects) = &mut rejects {
        listing.write_rejects(rejects)?;
    }
    let format = args.format.or(Format::from_extension(&args.out)).unwrap_or(Format::Ndjson);
    let count = listing.write_rows(format, &mut out)?;
    books.check_unchanged()?;
    rejects.into_iter().chain([out]).try_for_each(Output::publish)?;
    workspace.warning().into_iter().for_each(terminal::warn);
    terminal::note(format_args!("parsed {count} transactions"));
    Ok(())
}
