//! `tieout config infer`, and the inference behind `reconcile --auto`.

use std::path::{Path, PathBuf};

use tieout::infer::{self, Inference, Proposal, Status, UnknownFile};
use tieout::spill::{Resources, Workspace};
use tieout::{Error, ErrorKind, Result};

use super::failure::{Code, usage_error};
use super::globals::TextOrJson;
use super::output::Output;
use super::resources::ResourceArgs;
use super::{Failure, Globals, Outcome, terminal};

/// Work out the config that reconciles two files, or say what is needed for it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tieout config infer bank.csv ledger.csv --out tieout.yaml")]
pub struct Args {
    /// The two files
    #[arg(num_args = 2, value_names = ["LEFT", "RIGHT"], conflicts_with_all = ["left", "right"])]
    files: Vec<PathBuf>,
    /// The left file, in place of LEFT
    #[arg(long, value_name = "PATH", requires = "right")]
    left: Option<PathBuf>,
    /// The right file, in place of RIGHT
    #[arg(long, value_name = "PATH", requires = "left")]
    right: Option<PathBuf>,
    /// Write the config here, if nothing about it is open
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// What to print: the config, or the proposal with its evidence [default: text on a terminal, else json]
    #[arg(long)]
    format: Option<TextOrJson>,
    #[command(flatten)]
    hints: HintArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

/// What cannot be inferred from a file.
#[derive(clap::Args)]
#[command(next_help_heading = "Inference")]
pub struct HintArgs {
    /// The left file's encoding, such as windows-1252 [default: UTF-8]
    #[arg(long, value_name = "LABEL")]
    left_encoding: Option<String>,
    /// The same for the right file
    #[arg(long, value_name = "LABEL")]
    right_encoding: Option<String>,
    /// The left workbook's sheet [default: the first]
    #[arg(long, value_name = "NAME")]
    left_sheet: Option<String>,
    /// The same for the right workbook
    #[arg(long, value_name = "NAME")]
    right_sheet: Option<String>,
}

impl HintArgs {
    /// Fails if any is given: with a config they would be ignored.
    pub fn refuse(&self) -> Result<()> {
        if [&self.left_encoding, &self.right_encoding, &self.left_sheet, &self.right_sheet]
            .iter()
            .all(|it| it.is_none())
        {
            return Ok(());
        }
        let error = usage_error("the flags for a file's encoding and sheet go with --auto");
        Err(error.with_help("in a config, set `encoding` or `sheet` under the source's `parser`"))
    }

    pub fn files(&self, left: &Path, right: &Path) -> [UnknownFile; 2] {
        [(left, &self.left_encoding, &self.left_sheet), (right, &self.right_encoding, &self.right_sheet)].map(
            |(path, encoding, sheet)| UnknownFile {
                path: path.into(),
                encoding: encoding.clone(),
                sheet: sheet.clone(),
            },
        )
    }
}

pub fn run(args: Args, globals: &Globals) -> Outcome {
    let paths: Vec<PathBuf> = args.files.into_iter().chain(args.left).chain(args.right).collect();
    let [left, right] = &paths[..] else {
        return Err(usage_error("two files are needed").with_help("run `tieout config infer LEFT RIGHT`").into());
    };
    let config_file = args.out.as_deref().map(Output::open).transpose()?;
    config_file.iter().try_for_each(|file| file.refuse_to_replace(&paths))?;
    let workspace = Workspace::new(&args.resources.over(Resources::default()))?;
    let proposal = propose(&args.hints.files(left, right), &workspace, |inference| inference.validate(&workspace))?;

    let mut stdout = Output::stdout()?;
    let is_json = TextOrJson::is_json_for(args.format, globals, &stdout);
    let Some((mut file, path)) = config_file.zip(args.out) else {
        if is_json {
            return Ok(stdout.put_json(&proposal)?);
        }
        stdout.put(terminal::printable_lines(proposal.proposed_yaml.trim_end()))?;
        proposal.reasons.iter().for_each(|reason| terminal::note(format_args!("needs input: {reason}")));
        return Ok(());
    };
    require_ready(&proposal)?;
    file.put(&proposal.proposed_yaml)?;
    file.publish()?;
    if path != Path::new("-") {
        terminal::note(format_args!("wrote {0}; run it with `tieout reconcile -c {0}`", path.display()));
        if is_json {
            stdout.put_json(&proposal)?;
        }
    }
    Ok(())
}

/// The proposal for `--auto`. The run itself then finds any bad row.
pub fn ready_proposal(files: &[UnknownFile; 2], workspace: &Workspace) -> Outcome<Proposal> {
    let proposal = propose(files, workspace, |_| Ok(()))?;
    require_ready(&proposal).map(|()| proposal)
}

fn propose(
    files: &[UnknownFile; 2],
    workspace: &Workspace,
    check: impl Fn(&mut Inference) -> Result<()>,
) -> Result<Proposal> {
    match infer::infer(&files[0], &files[1], workspace) {
        Ok(mut inference) => check(&mut inference).map(|()| inference.proposal()),
        Err(error) if error.kind() == ErrorKind::BadRow => {
            let flag = if is_of_left(&error, files) { "--left-encoding" } else { "--right-encoding" };
            Ok(Proposal::unreadable(&advise_flag(error, flag)))
        }
        Err(error) => Err(error),
    }
}

/// With one file on both sides, the side that has no encoding yet is at fault.
pub fn is_of_left(error: &Error, [left, right]: &[UnknownFile; 2]) -> bool {
    error.file() == Some(&left.path) && (left.path != right.path || left.encoding.is_none())
}

fn require_ready(proposal: &Proposal) -> Outcome {
    if proposal.status == Status::Ready {
        return Ok(());
    }
    let message = format!("the files leave something open:\n  {}", proposal.reasons.join("\n  "));
    let help = "`tieout config init LEFT RIGHT` asks for what is missing; or edit what `tieout config infer LEFT RIGHT \
                --format text` prints";
    let error = Error::new(ErrorKind::Config, message).with_help(help);
    Err(Failure::new(Code::InferenceAmbiguous, error).with_detail("reasons", &proposal.reasons))
}

pub fn asks_for_encoding(error: &Error) -> bool {
    error.help().is_some_and(|help| help.contains("`encoding"))
}

/// Without a config, the advice to set `encoding` must name a flag.
pub fn advise_flag(error: Error, flag: &str) -> Error {
    let help = format!("give the encoding that the file was saved in, such as `{flag} windows-1252`");
    if asks_for_encoding(&error) { error.with_help(help) } else { error }
}
