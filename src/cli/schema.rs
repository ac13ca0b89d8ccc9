//! `tieout schema` and `tieout config schema`: JSON Schemas, generated from the types that are read and written.

use clap::ValueEnum;
use schemars::generate::SchemaSettings;
use tieout::config::{self, Dialect};

use super::output::Output;
use super::{Outcome, failure, progress, result_schema};

/// Print the JSON Schema of something that tieout reads or writes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tieout schema result > result.schema.json")]
pub struct Args {
    /// What to describe
    name: Name,
}

/// Print the JSON Schema of the config, for an editor to check and complete it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tieout config schema > tieout.schema.json")]
pub struct ConfigArgs {
    /// That of a table job, in place of that of sources and pairs
    #[arg(long)]
    table: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    /// What `reconcile` writes: a JSON document, or one line of NDJSON
    Result,
    /// An error under `--error-format json`
    Diagnostic,
    /// One line of `--progress-out`
    Progress,
    /// What `inspect` writes
    Profile,
    /// What `config infer` writes
    ConfigProposal,
    /// What `explain` writes
    Explanation,
    /// A config of sources and pairs
    Config,
    /// A table job
    TableJob,
}

pub fn run(args: Args) -> Outcome {
    let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let schema = match args.name {
        Name::Result => result_schema::schema(generator),
        Name::Diagnostic => generator.into_root_schema_for::<failure::ErrorReport>(),
        Name::Progress => generator.into_root_schema_for::<progress::Record>(),
        Name::Profile => generator.into_root_schema_for::<tieout::infer::Profile>(),
        Name::ConfigProposal => generator.into_root_schema_for::<tieout::infer::Proposal>(),
        Name::Explanation => generator.into_root_schema_for::<tieout::explain::Explanation>(),
        Name::Config => config::schema(Dialect::Pairs),
        Name::TableJob => config::schema(Dialect::Table),
    };
    Ok(Output::stdout()?.put_json(&schema)?)
}

pub fn run_for_config(args: ConfigArgs) -> Outcome {
    run(Args { name: if args.table { Name::TableJob } else { Name::Config } })
}
