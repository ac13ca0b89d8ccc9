//! `tieout reconcile`.
//!
//! Everything that can be refused is refused before the first row is read, and no file is published until all of
//! them are written and the inputs are known not to have changed.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::Timestamp;
use tieout::audit::Audit;
use tieout::config::Config;
use tieout::infer::Proposal;
use tieout::matching::Books;
use tieout::matching::plan::{PairPlan, ResultMode, SourcePlan};
use tieout::report::{Format, RunInfo};
use tieout::spill::{Resources, Workspace};
use tieout::{ErrorKind, Result};

use super::failure::usage_error;
use super::infer::{self, HintArgs};
use super::inputs::{self, FileArgs};
use super::output::Output;
use super::progress::ProgressArgs;
use super::resources::{self, ResourceArgs};
use super::verdict::{self, FailArgs};
use super::{Globals, Outcome, summary, terminal};

/// Match the transactions of a pair's left source with those of its counterparts
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tieout reconcile --auto bank.csv ledger.csv -o result.html
  tieout reconcile -c tieout.yaml -o result.html
  tieout reconcile --pair payouts --right-file march.csv --result-mode exceptions_only --format csv
  tieout reconcile --max-memory-mb 256 --audit --fail-if-exceptions -o result.ndjson")]
pub struct Args {
    /// Run on these two files without a config, by inferring one
    #[arg(long, num_args = 2, value_names = ["LEFT", "RIGHT"], action = clap::ArgAction::Set)]
    #[arg(conflicts_with_all = ["pair", "left_file", "right_file"])]
    auto: Vec<PathBuf>,
    /// The pair to run; needed if the config has several
    #[arg(long, value_name = "NAME")]
    pair: Option<String>,
    #[command(flatten)]
    files: FileArgs,
    /// Where the result goes; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    out: PathBuf,
    /// The result's format [default: by the extension of --out, else json]
    #[arg(long, ignore_case = true, value_parser = format_among(&Format::ALL))]
    format: Option<Format>,
    /// Which events are listed; the summary is the same in all three [default: the pair's, else all]
    #[arg(long, value_name = "MODE", value_parser = result_mode())]
    result_mode: Option<ResultMode>,
    /// Where rows go that `on_bad_row: reject` sets aside, as CSV
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,
    /// Record the SHA-256 of every input and of the config; for csv and table, in OUT.audit.json
    #[arg(long)]
    audit: bool,
    /// Audit with this RFC 3339 time in place of the clock's, so that two runs give the same bytes
    #[arg(long, value_name = "TIME")]
    audit_fixed_timestamp: Option<Timestamp>,
    #[command(flatten)]
    fail: FailArgs,
    #[command(flatten)]
    hints: HintArgs,
    #[command(flatten)]
    resources: ResourceArgs,
    #[command(flatten)]
    progress: ProgressArgs,
    #[command(flatten)]
    _idle: IdleArgs,
}

/// Flags of Reconify that have nothing left to do. Scripts that pass them keep working.
#[derive(clap::Args)]
struct IdleArgs {
    #[arg(long, hide = true)]
    deterministic: bool,
    #[arg(long, hide = true)]
    max_token_buffer: Option<u64>,
    #[arg(long, hide = true)]
    partition_queue_capacity: Option<u64>,
    #[arg(long, hide = true)]
    partition_max_chunk_mb: Option<u64>,
}

pub fn format_among(formats: &[Format]) -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(formats.iter().map(|format| format.name())).try_map(|name| name.parse::<Format>())
}

fn result_mode() -> impl TypedValueParser<Value = ResultMode> {
    PossibleValuesParser::new(["all", "exceptions_only", "summary_only"])
        .try_map(|name| serde_json::from_value::<ResultMode>(name.into()))
}

pub fn run(args: Args, globals: &Globals) -> Outcome {
    let [left, right] = &args.auto[..] else {
        args.hints.refuse()?;
        let (path, config) = globals.load_config()?;
        return reconcile(&args, globals, &config, Origin::File(&path));
    };
    if globals.config.is_some() {
        return Err(usage_error("--auto infers its own config").with_help("leave out --auto or --config").into());
    }
    let resources = args.resources.over(Resources::default());
    let proposal = infer::ready_proposal(&args.hints.files(left, right), &Workspace::new(&resources)?)?;
    if globals.verbose {
        terminal::note(&proposal.proposed_yaml);
    }
    reconcile(&args, globals, &Config::parse(&proposal.proposed_yaml, Path::new(""))?, Origin::Inferred(&proposal))
}

/// Where the config came from.
#[derive(Clone, Copy)]
enum Origin<'a> {
    File(&'a Path),
    Inferred(&'a Proposal),
}

fn reconcile(args: &Args, globals: &Globals, config: &Config, origin: Origin) -> Outcome {
    let (config_path, proposal) = match origin {
        Origin::File(path) => (Some(path), None),
        Origin::Inferred(proposal) => (None, Some(proposal)),
    };
    let mut plan = config.pair(args.pair.as_deref())?;
    args.files.replace_in(&mut plan)?;
    let (usual_format, usual_mode) =
        if globals.agent { (Format::Ndjson, ResultMode::ExceptionsOnly) } else { (Format::Json, ResultMode::All) };
    let format = args.format.or(Format::from_extension(&args.out)).unwrap_or(usual_format);
    let result_mode = args.result_mode.or(plan.result_mode).unwrap_or(usual_mode);
    let is_audited =
        args.audit || args.audit_fixed_timestamp.is_some() || proposal.is_some() && format.holds_run_info();

    let files = inputs::pin_files(sources_of(&mut plan))?;
    let read: Vec<PathBuf> = files.values().flatten().cloned().chain(config_path.map(Path::to_owned)).collect();
    let mut outputs = Outputs::open(args, &mut plan, format, is_audited, &read)?;
    if is_audited {
        read.iter().try_for_each(|path| Audit::check_readable_twice(path))?;
    }
    let config_file = config_path.filter(|_| is_audited).map(Audit::describe).transpose()?;

    let workspace = Workspace::new(&args.resources.over(config.resources()))?;
    let watcher = args.progress.watch(workspace.progress(), &read, &outputs.all())?;
    if globals.verbose {
        files.iter().for_each(|(source, paths)| {
            paths.iter().for_each(|path| {
                terminal::note(format_args!("{source}: {}", path.display()));
            })
        });
    }
    let books = Books::open(&plan, &workspace)?;
    books.warnings().for_each(|warning| watcher.warn(warning));
    let audit = is_audited.then(|| Audit::start(files, config_file)).transpose()?;
    let mut result = books.reconcile(result_mode)?;
    let time = || args.audit_fixed_timestamp.unwrap_or_else(Timestamp::now);
    result.heading.run_info = audit.map(|audit| audit.finish(&plan, time())).transpose()?;
    if let Some((proposal, run_info)) = proposal.zip(result.heading.run_info.as_mut()) {
        proposal.record_in(run_info);
    }
    result.heading.summary.run_id = watcher.run_id();
    // What has gone to a pipe cannot be taken back, so the inputs are checked before as well as after.
    books.check_unchanged()?;

    let (heading, verdict) = (result.heading.clone(), args.fail.verdict(&result));
    let exceptions = verdict::exceptions(&result).iter().map(|(_, count)| count).sum();
    let warnings = result.warnings.iter().cloned().chain(inputs::rejects_warning(&result, args.rejects.as_deref()));
    warnings.for_each(|warning| watcher.warn(warning));
    if outputs.result.is_terminal() {
        watcher.hide_bar();
    }
    if let Some(rejects) = &mut outputs.rejects {
        result.write_rejects(rejects)?;
    }
    match result.write(format, &mut outputs.result) {
        // The reader has seen enough. The verdict stands all the same.
        Err(error) if error.kind() == ErrorKind::ClosedPipe => books.check_unchanged()?,
        written => books.check_unchanged().and(written)?,
    }
    workspace.warning().into_iter().for_each(|warning| watcher.warn(warning));
    watcher.hide_bar();
    outputs.publish(heading.run_info.as_ref().filter(|_| !format.holds_run_info()))?;
    watcher.finish();

    if globals.verbose {
        terminal::note(format_args!("index: {}", heading.index_selection.reason));
        resources::note_usage(&workspace);
    }
    if globals.verbose || terminal::is_watched() {
        summary::note(&heading, exceptions);
    }
    verdict
}

fn sources_of(plan: &mut PairPlan) -> impl Iterator<Item = &mut SourcePlan> {
    [&mut plan.left].into_iter().chain(&mut plan.rights)
}

/// The files of one run.
struct Outputs {
    result: Output,
    rejects: Option<Output>,
    /// For a format with no room for the audit record, if the result goes to a file.
    audit: Option<Output>,
}

impl Outputs {
    fn open(args: &Args, plan: &mut PairPlan, format: Format, is_audited: bool, read: &[PathBuf]) -> Result<Outputs> {
        sources_of(plan).try_for_each(|source| inputs::require_rejects(source, args.rejects.as_deref()))?;
        let result = Output::open(&args.out)?;
        result.refuse_to_show(format)?;
        let has_audit_file = is_audited && !format.holds_run_info() && result.target().is_some();
        let mut audit_path = args.out.clone().into_os_string();
        audit_path.push(".audit.json");
        if !has_audit_file && Path::new(&audit_path).exists() {
            terminal::warn(format_args!("{} is from an earlier run, and will not fit this one", audit_path.display()));
        }
        let audit = has_audit_file.then(|| Output::open(audit_path.as_ref())).transpose()?;
        let outputs = Outputs { result, rejects: args.rejects.as_deref().map(Output::open).transpose()?, audit };
        Output::refuse_clashes(&outputs.all(), read)?;
        Ok(outputs)
    }

    fn all(&self) -> Vec<&Output> {
        [&self.result].into_iter().chain(&self.rejects).chain(&self.audit).collect()
    }

    /// The result comes last: once it is there, so is all that belongs to it.
    fn publish(mut self, run_info: Option<&RunInfo>) -> Result<()> {
        match (run_info, &mut self.audit) {
            (Some(run_info), Some(audit)) => audit.put_json(run_info)?,
            (Some(run_info), None) => terminal::note(format_args!(
                "audit: {}",
                serde_json::to_string(run_info).expect("its keys are strings")
            )),
            (None, _) => {}
        }
        [self.rejects, self.audit, Some(self.result)].into_iter().flatten().try_for_each(Output::publish)
    }
}
