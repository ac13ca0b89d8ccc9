//! The command line: one file a command. All printing and every exit code is decided here, never in the library.
//!
//! To add a command: write its `Args` and `run` in a file of its own, and give it a variant and an arm below.

mod access;
mod check_source;
mod explain;
mod failure;
mod globals;
mod infer;
mod init;
mod inputs;
mod inspect;
mod manual;
mod output;
mod parse;
mod process;
mod progress;
mod reconcile;
mod resources;
mod result_schema;
mod rules_list;
mod rules_sample;
mod rules_test;
mod run;
mod schema;
mod summary;
mod terminal;
mod validate;
mod verdict;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use failure::{Failure, Outcome};
use globals::Globals;

/// Reconcile bank, payment and ERP files of any size, inside a memory budget
#[derive(Parser)]
#[command(name = "tieout", version, max_term_width = 110, after_help = AFTER_HELP)]
struct Cli {
    #[command(flatten)]
    globals: Globals,
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Examples:
  tieout reconcile --auto bank.csv ledger.csv -o result.html
  tieout reconcile -c tieout.yaml --result-mode exceptions_only -o open-items.xlsx
  tieout run job.yaml

Exit codes:
  0 done   1 a bad row or a failed run   2 config, usage, or a missing file or column
  3 --fail-if-unmatched   4 --fail-if-exceptions   (`run`: 1 differences, 2 any error)";

#[derive(Subcommand)]
enum Command {
    Reconcile(Box<reconcile::Args>),
    Run(run::Args),
    Parse(parse::Args),
    Inspect(inspect::Args),
    Explain(explain::Args),
    /// Write and check configs
    #[command(subcommand, after_help = "Example:\n  tieout config validate -c tieout.yaml")]
    Config(ConfigCommand),
    /// List and try the standardizers
    #[command(subcommand, after_help = "Example:\n  tieout rules test --rule name -- 'DR JANE MCDONALD'")]
    Rules(RulesCommand),
    Schema(schema::Args),
    Completions(manual::CompletionsArgs),
    Man(manual::ManArgs),
}

#[derive(Subcommand)]
enum ConfigCommand {
    Infer(infer::Args),
    Init(init::Args),
    CheckSource(check_source::Args),
    Validate(validate::Args),
    Schema(schema::ConfigArgs),
}

#[derive(Subcommand)]
enum RulesCommand {
    List(rules_list::Args),
    Test(rules_test::Args),
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let error_format = globals::ErrorFormat::among(std::env::args_os());
    terminal::set_error_format(error_format);
    let outcome = match Cli::try_parse() {
        Ok(cli) => run(cli.command, &cli.globals),
        Err(error) if !error.use_stderr() || error_format == globals::ErrorFormat::Text => error.exit(),
        Err(error) => Err(Failure::of_arguments(&error)),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn run(command: Command, globals: &Globals) -> Outcome {
    process::prepare(if matches!(command, Command::Run(_)) { run::ERROR_EXIT_CODE } else { 1 });
    match command {
        Command::Run(args) => run::run(args, globals),
        Command::Reconcile(args) => reconcile::run(*args, globals),
        Command::Parse(args) => parse::run(args, globals),
        Command::Inspect(args) => inspect::run(args, globals),
        Command::Explain(args) => explain::run(args, globals),
        Command::Config(ConfigCommand::Infer(args)) => infer::run(args, globals),
        Command::Config(ConfigCommand::Init(args)) => init::run(args, globals),
        Command::Config(ConfigCommand::CheckSource(args)) => check_source::run(args, globals),
        Command::Config(ConfigCommand::Validate(args)) => validate::run(args, globals),
        Command::Rules(RulesCommand::List(args)) => rules_list::run(args, globals),
        Command::Rules(RulesCommand::Test(args)) => rules_test::run(args, globals),
        Command::Config(ConfigCommand::Schema(args)) => schema::run_for_config(args),
        Command::Schema(args) => schema::run(args),
        Command::Completions(args) => manual::completions(args),
        Command::Man(args) => manual::man(args),
    }
}
