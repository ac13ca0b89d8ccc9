//! `tieout run`.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use tieout::config::Document;
use tieout::source::{Files, glob};
use tieout::spill::Workspace;
use tieout::table::plan::TablePlan;
use tieout::table::{TableHeading, Tables};
use tieout::{Error, ErrorKind, Format, Result};

use super::output::Output;
use super::progress::ProgressArgs;
use super::reconcile::format_among;
use super::resources::{self, ResourceArgs};
use super::{Failure, Globals, Outcome, terminal};

const DIFFERENCES_EXIT_CODE: u8 = 1;
pub const ERROR_EXIT_CODE: u8 = 2;
const FORMATS: [Format; 5] = [Format::Json, Format::Ndjson, Format::Csv, Format::Html, Format::Xlsx];

/// Compare two keyed tables, cell by cell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tieout run job.yaml
  tieout run job.yaml --out differences.csv --max-memory-mb 256

Exit codes:
  0 no difference   1 a missing row or a mismatch   2 any error")]
pub struct Args {
    /// The table job, in place of -c
    job: Option<PathBuf>,
    /// Where the report goes; - is standard output [default: report.json, or the extension of --format]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The report's format [default: by the extension of --out, else json]
    #[arg(long, ignore_case = true, value_parser = format_among(&FORMATS))]
    format: Option<Format>,
    #[command(flatten)]
    resources: ResourceArgs,
    #[command(flatten)]
    progress: ProgressArgs,
}

/// Where the report goes, and in which format.
struct Destination {
    path: PathBuf,
    format: Format,
}

pub fn run(args: Args, globals: &Globals) -> Outcome {
    let usual_format = if globals.agent { Format::Ndjson } else { Format::Json };
    let format = args.format.or_else(|| Format::from_extension(args.out.as_ref()?)).unwrap_or(usual_format);
    let path = args.out.clone().unwrap_or_else(|| format!("report.{}", format.name()).into());
    match run_job(&args, globals, &Destination { path, format }) {
        Ok(false) => Ok(()),
        Ok(true) => Err(Failure::quiet(DIFFERENCES_EXIT_CODE)),
        Err(error) => Err(Failure::from(error).with_exit_code(ERROR_EXIT_CODE)),
    }
}

/// Returns whether there are differences.
fn run_job(args: &Args, globals: &Globals, destination: &Destination) -> Result<bool> {
    let job = args.job.clone().map_or_else(|| globals.config_path(), Ok)?;
    let document = Document::load(&job);
    let hash = document.as_ref().map(Document::hash).unwrap_or_default();
    let plan = document.and_then(|document| document.to_table()).inspect_err(|error| {
        if !may_be_an_input(&destination.path, &job) {
            destination.write_failure(&TableHeading::of_bad_config(&hash, error));
        }
    })?;

    let inputs: Vec<PathBuf> = input_paths(&plan).chain([job.clone()]).collect();
    let mut output = Output::open(&destination.path)?;
    output.refuse_to_replace(&inputs)?;
    let heading = compare(args, globals, &plan, &inputs, destination.format, &mut output)
        .map_err(|error| advise_folder(error, &plan, &job))
        .inspect_err(|error| destination.write_failure(&TableHeading::of_failure(&plan, error)))?;
    let is_on_stdout = output.target().is_none() && destination.path != Path::new("/dev/null");
    output.publish()?;
    destination.announce(&heading, is_on_stdout);
    Ok(heading.summary.has_differences())
}

fn compare(
    args: &Args,
    globals: &Globals,
    plan: &TablePlan,
    inputs: &[PathBuf],
    format: Format,
    output: &mut Output,
) -> Result<TableHeading> {
    output.refuse_to_show(format)?;
    let workspace = Workspace::new(&args.resources.over(plan.resources.clone()))?;
    let watcher = args.progress.watch(workspace.progress(), inputs, &[output])?;
    let tables = Tables::open(plan, &workspace)?;
    let report = tables.compare()?;
    let (heading, partitioned) = (report.heading.clone(), report.partitioned.clone());
    if output.is_terminal() {
        watcher.hide_bar();
    }
    let written = match format {
        Format::Json => report.write_json(output),
        Format::Ndjson => report.write_ndjson(output),
        Format::Csv => report.write_csv(output),
        Format::Html => report.write_html(output),
        Format::Xlsx => report.write_xlsx(output),
        Format::JsonStream | Format::Table => unreachable!("neither `FORMATS` nor an extension names these"),
    };
    // If the reader has seen enough, the verdict stands all the same.
    written.or_else(|error| if error.kind() == ErrorKind::ClosedPipe { Ok(()) } else { Err(error) })?;
    heading.warnings.iter().cloned().chain(workspace.warning()).for_each(|warning| watcher.warn(warning));
    if format == Format::Csv && !plan.include_row_samples {
        watcher.warn("CSV holds only samples, and `output.include_row_samples` is false: the report lists nothing");
    }
    watcher.finish();

    if globals.verbose {
        tables.paths().for_each(|path| terminal::note(format_args!("read {}", path.display())));
        terminal::note(format_args!("index: {}", partitioned.as_deref().unwrap_or("in memory")));
        resources::note_usage(&workspace);
    }
    if globals.verbose || terminal::is_watched() {
        note_summary(&heading);
    }
    Ok(heading)
}

fn note_summary(TableHeading { summary, .. }: &TableHeading) {
    let counts = [
        ("source rows", summary.source_rows),
        ("target rows", summary.target_rows),
        ("missing in target", summary.missing_in_target),
        ("missing in source", summary.missing_in_source),
        ("rows that differ", summary.rows_with_mismatches),
        ("cells that differ", summary.mismatched_cells),
    ];
    let rows = counts.map(|(label, count)| vec![label.to_owned(), count.to_string()]);
    terminal::note(terminal::aligned(&rows, 1).trim_end());
}

/// The files that the job will read. A pattern that finds none is reported when the job opens it.
fn input_paths(plan: &TablePlan) -> impl Iterator<Item = PathBuf> {
    [&plan.source, &plan.target].into_iter().flat_map(|side| side.files.expand().unwrap_or_default())
}

/// A pair config's paths start at its own folder, so it is easy to expect that of a table job too.
fn advise_folder(error: Error, plan: &TablePlan, job: &Path) -> Error {
    let (Some(folder), Files::Pattern { pattern, .. }) = (job.parent(), &plan.source.files) else { return error };
    let is_found_in = |folder| glob::expand(folder, pattern).is_ok();
    if error.kind() != ErrorKind::InputUnreadable || is_found_in(Path::new("")) || !is_found_in(folder) {
        return error;
    }
    error.with_help(format!("a table job's paths start at the working directory: run it in {}", folder.display()))
}

/// A config that cannot be read does not say what its inputs are, and an error report must not replace one of them.
fn may_be_an_input(out: &Path, job: &Path) -> bool {
    const BYTES_MAX: u64 = 4 << 20;
    let start_of = |path: &Path, bytes: u64| {
        let mut start = Vec::new();
        let _ = path.is_file().then(|| std::fs::File::open(path)?.take(bytes).read_to_end(&mut start));
        String::from_utf8_lossy(&start).into_owned()
    };
    let existing = start_of(out, 512);
    if existing.is_empty() || existing.starts_with('{') && existing.contains("\"config_hash\"") {
        return false;
    }
    let (config, name) = (start_of(job, BYTES_MAX), out.file_name().unwrap_or_default().to_string_lossy());
    let is_json = Format::from_extension(out) == Some(Format::Json);
    !is_json
        || config.contains(&*name)
        || config.contains("*.json")
        || out.canonicalize().ok() == job.canonicalize().ok()
}

impl Destination {
    /// Replaces an earlier report, which would pass for this run's. Only the JSON formats have a place for an error.
    /// If this fails too, the first error is the one to tell.
    fn write_failure(&self, heading: &TableHeading) {
        let write = match self.format {
            Format::Json => TableHeading::write_json,
            Format::Ndjson => TableHeading::write_ndjson,
            _ => return,
        };
        let Ok(mut output) = Output::open(&self.path) else { return };
        let is_on_stdout = output.target().is_none();
        if write(heading, &mut output).and_then(|()| output.publish()).is_err() || terminal::has_json_errors() {
            return;
        }
        if heading.is_bare() {
            terminal::note(format_args!("Error report written to {}", self.path.display()));
        } else {
            self.announce(heading, is_on_stdout);
        }
    }

    /// The two lines that scripts written for Reconlify look for.
    fn announce(&self, heading: &TableHeading, is_on_stdout: bool) {
        let (path, hash) = (self.path.display(), &heading.config_hash);
        let lines = format!("Loaded config: {}\nReport written to {path} (config_hash={hash})", heading.kind);
        if is_on_stdout {
            terminal::note(lines);
        } else {
            let _ = std::io::stdout().write_all(terminal::printable_lines(lines).as_bytes());
        }
    }
}
