//! `tieout config check-source`.

use std::path::PathBuf;

use tieout::source::Files;
use tieout::spill::Workspace;
use tieout::{Error, ErrorKind, infer};

use super::resources::ResourceArgs;
use super::{Failure, Globals, Outcome, terminal};

/// Check that a file has a source's columns, and that its first rows can be read
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tieout config check-source --source bank --file april.csv")]
pub struct Args {
    /// The source, by its name in the config
    #[arg(long, value_name = "NAME")]
    source: String,
    /// Check this file in place of the source's pattern; - is standard input
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// How many rows to read; 0 checks the header alone
    #[arg(long, value_name = "N", default_value_t = 10)]
    rows: u64,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub fn run(args: Args, globals: &Globals) -> Outcome {
    let (_, config) = globals.load_config()?;
    let mut plan = config.source(&args.source)?;
    if let Some(path) = args.file {
        plan.files = Files::Path(path);
    }
    let workspace = Workspace::new(&args.resources.over(config.resources()))?;
    let check = infer::check_source(&plan, args.rows, &workspace).map_err(|error| match error.kind() {
        ErrorKind::BadRow => Failure::new(super::failure::Code::InputMismatch, error),
        _ => error.into(),
    })?;

    // A program that asked for JSON errors gets one line, with the faults in its details.
    let is_quiet = terminal::has_json_errors();
    let note = |text: String| (!is_quiet).then(|| terminal::note(text));
    for column in &check.columns {
        note(format!("{} {} {:?}", if column.fault.is_none() { "[ok]" } else { "[x] " }, column.setting, column.name));
    }
    let missing: Vec<&Error> = check.columns.iter().filter_map(|column| column.fault.as_ref()).collect();
    let mismatch = |text: String| Error::new(ErrorKind::InputMismatch, format!("source {:?}: {text}", args.source));
    if let Some(first) = missing.first() {
        let messages: Vec<&str> = missing.iter().map(|fault| fault.message()).collect();
        let error = mismatch(messages.join("; ")).with_help(first.help().unwrap_or_default());
        return Err(Failure::from(error).with_detail("headers", &check.headers));
    }
    if check.bad_row_count > 0 {
        let faults: Vec<String> = check.bad_rows.iter().map(Error::to_string).collect();
        faults.iter().for_each(|fault| _ = note(format!("[x]  {fault}")));
        let error = mismatch(format!("{} of {} rows cannot be read", check.bad_row_count, check.rows_read));
        return Err(Failure::from(error).with_detail("errors", faults));
    }
    terminal::note(format_args!("[OK] source {:?} fits; rows read: {}", args.source, check.rows_read));
    Ok(())
}
