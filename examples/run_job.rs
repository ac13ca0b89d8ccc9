//! Runs a pair config or a table job through the library, and writes the result to standard output.
//!
//! `cargo run --example run_job -- reconcile examples/month-end/tieout.yaml csv`

use std::error::Error;
use std::fs::File;
use std::os::fd::AsFd;
use std::path::Path;

use tieout::{Books, Document, Format, Tables, Workspace};

const USAGE: &str = "usage: run_job {reconcile,run} CONFIG FORMAT";

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [command, config, format] = &arguments[..] else { return Err(USAGE.into()) };
    let (document, format) = (Document::load(Path::new(config))?, format.parse()?);
    // `Stdout` would search every block for its last line end.
    let mut out = File::from(std::io::stdout().as_fd().try_clone_to_owned()?);
    match command.as_str() {
        "reconcile" => Ok(reconcile(&document, format, &mut out)?),
        "run" => compare(&document, format, &mut out),
        _ => Err(USAGE.into()),
    }
}

fn reconcile(document: &Document, format: Format, out: &mut File) -> tieout::Result<()> {
    let config = document.to_pairs()?;
    let (plan, workspace) = (config.pair(None)?, Workspace::new(&config.resources())?);
    let books = Books::open(&plan, &workspace)?;
    books.reconcile(plan.result_mode.unwrap_or_default())?.write(format, out)?;
    books.check_unchanged()
}

fn compare(document: &Document, format: Format, out: &mut File) -> Result<(), Box<dyn Error>> {
    let plan = document.to_table()?;
    let workspace = Workspace::new(&plan.resources)?;
    let tables = Tables::open(&plan, &workspace)?;
    let report = tables.compare()?;
    match format {
        Format::Json => report.write_json(out)?,
        Format::Ndjson => report.write_ndjson(out)?,
        Format::Csv => report.write_csv(out)?,
        Format::Html => report.write_html(out)?,
        Format::Xlsx => report.write_xlsx(out)?,
        _ => return Err(format!("a table job cannot be written as {format}").into()),
    }
    Ok(())
}
