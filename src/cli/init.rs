//! `tieout config init`: a config by question and answer, with what inference found as the defaults.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tieout::config::Config;
use tieout::infer::{self, Inference, Question, Setting, SourceDraft, UnknownFile};
use tieout::spill::{Resources, Workspace};
use tieout::value::NameMatch;
use tieout::{Error, ErrorKind, Result};

use super::failure::{Code, usage_error};
use super::infer::{HintArgs, asks_for_encoding, is_of_left};
use super::output::Output;
use super::resources::ResourceArgs;
use super::{Failure, Globals, Outcome, terminal};

/// The answer that leaves a setting out.
const NONE: &str = "-";
const OPTIONAL_KEYS: [&str; 3] = ["ref_col", "currency_col", "name_col"];

/// Write a config by answering questions; Enter accepts what the files suggest
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tieout config init bank.csv ledger.csv")]
pub struct Args {
    /// The two files, which are otherwise asked for
    #[arg(num_args = 2, value_names = ["LEFT", "RIGHT"])]
    files: Vec<PathBuf>,
    /// Where the config goes
    #[arg(short, long, value_name = "FILE", default_value = "tieout.yaml")]
    out: PathBuf,
    /// Replace that file if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    hints: HintArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub fn run(args: Args, globals: &Globals) -> Outcome {
    if globals.agent {
        let error = usage_error("`config init` asks questions, which --agent rules out");
        return Err(Failure::new(
            Code::InteractiveUnsupported,
            error.with_help("use `tieout config infer LEFT RIGHT`"),
        ));
    }
    if args.out.is_file() && !args.force {
        let error = Error::new(ErrorKind::Config, "the file exists").in_file(&args.out);
        return Err(error.with_help("add --force to replace it, or name another with --out").into());
    }
    let mut out = Output::open(&args.out)?;
    let paths = match &args.files[..] {
        [left, right] => [left.clone(), right.clone()],
        _ => {
            [ask("Left file, such as the bank's", None)?.into(), ask("Right file, such as the ledger's", None)?.into()]
        }
    };
    out.refuse_to_replace(&paths)?;
    let workspace = Workspace::new(&args.resources.over(Resources::default()))?;
    let mut inference = infer_asking_for_encodings(args.hints.files(&paths[0], &paths[1]), &workspace)?;

    terminal::note(format_args!("Enter accepts the value in brackets, and {NONE} leaves an optional column out."));
    let mut open = Vec::new();
    for source in &mut inference.draft.sources {
        open.extend(review(source)?);
    }
    terminal::note("");
    for at in 0..inference.draft.pair.len() {
        loop {
            let mut draft = inference.draft.clone();
            let setting = &mut draft.pair[at];
            setting.value = ask(setting.key, Some(&setting.value))?;
            // A fault in a source is not this answer's, and is reported below.
            match Config::parse(&draft.to_yaml(), Path::new("")) {
                Err(error) if error.message().contains(draft.pair[at].key) => terminal::note(error),
                _ => break inference.draft = draft,
            }
        }
    }

    let checked = inference.validate(&workspace);
    open.extend(checked.map_or_else(|error| vec![error.to_string()], |()| inference.proposal().reasons));
    let folder = out.target().and_then(Path::parent).map(Path::to_owned);
    for source in &mut inference.draft.sources {
        // A config that names its files from its own folder can be moved with them.
        let inside = folder.as_deref().and_then(|folder| Path::new(&source.path).strip_prefix(folder).ok()?.to_str());
        source.path = inside.unwrap_or(&source.path).to_owned();
    }
    out.put(inference.draft.to_yaml())?;
    out.publish()?;
    open.iter().for_each(terminal::warn);
    terminal::note(format_args!("wrote {0}; run it with `tieout reconcile -c {0}`", args.out.display()));
    Ok(())
}

fn infer_asking_for_encodings(mut files: [UnknownFile; 2], workspace: &Workspace) -> Result<Inference> {
    loop {
        match infer::infer(&files[0], &files[1], workspace) {
            Err(error) if asks_for_encoding(&error) => {
                terminal::note(&error);
                files[usize::from(!is_of_left(&error, &files))].encoding = Some(ask("encoding", None)?);
            }
            outcome => return outcome,
        }
    }
}

/// Asks about one source. Returns what no answer here could settle.
fn review(source: &mut SourceDraft) -> Result<Vec<String>> {
    terminal::note(format_args!("\n{}: {}\ncolumns: {}", source.name, source.path, source.columns.join(", ")));
    let is_asked = |setting: &&Setting| setting.key.ends_with("_col") || setting.key == "date_layout";
    for setting in source.settings.iter().filter(is_asked).cloned().collect::<Vec<_>>() {
        match ask_setting(setting.key, Some(&setting.value), source)? {
            Some(answer) if answer == setting.value => {}
            Some(answer) => source.set(Setting::text(setting.key, &answer)),
            None => source.settings.retain(|other| other.key != setting.key),
        }
    }
    let mut open = Vec::new();
    for Question { key, text, choices } in std::mem::take(&mut source.questions) {
        let Some(key) = key else {
            open.push(format!("{}: {text}", source.name));
            source.notes.push(text);
            continue;
        };
        terminal::note(text);
        if choices.len() < 2 {
            let default = choices.first().map(|choice| choice.settings[0].value.as_str());
            match ask_setting(key, default, source)? {
                Some(answer) if Some(answer.as_str()) == default => source.set(Setting::new(key, answer)),
                answer => answer.into_iter().for_each(|answer| source.set(Setting::text(key, &answer))),
            }
            continue;
        }
        choices.iter().zip(1..).for_each(|(choice, number)| terminal::note(format_args!("  {number}) {choice}")));
        let chosen = loop {
            let number = ask(&format!("Which, from 1 to {}", choices.len()), None)?.parse::<usize>();
            if let Some(choice) = number.ok().and_then(|number| choices.get(number.checked_sub(1)?)) {
                break choice;
            }
        };
        chosen.settings.iter().for_each(|setting| source.set(setting.clone()));
    }
    Ok(open)
}

/// `None` leaves the setting out. A column must be one that the file has.
fn ask_setting(key: &str, default: Option<&str>, source: &SourceDraft) -> Result<Option<String>> {
    loop {
        let answer = ask(key, default)?;
        if answer == NONE && OPTIONAL_KEYS.contains(&key) {
            return Ok(None);
        }
        if Some(answer.as_str()) == default {
            return Ok(Some(answer));
        }
        let answer = answer.trim_matches('"');
        if !key.ends_with("_col") || source.columns.iter().any(|column| NameMatch::AnyCase.fits(answer, column)) {
            return Ok(Some(answer.to_owned()));
        }
        terminal::note(format_args!("there is no column {answer:?}"));
    }
}

/// Asks until there is an answer or a default.
fn ask(question: &str, default: Option<&str>) -> Result<String> {
    let prompt = default.map_or_else(|| format!("{question}: "), |default| format!("{question} [{default}]: "));
    loop {
        let _ = io::stderr().write_all(terminal::printable(&prompt).as_bytes());
        let mut line = String::new();
        if io::stdin().read_line(&mut line).map_err(|cause| Error::io("read the answer", cause))? == 0 {
            terminal::note("");
            let error = usage_error("the input ended before every question was answered; nothing was written");
            return Err(error.with_help("`tieout config infer LEFT RIGHT --out tieout.yaml` asks no questions"));
        }
        if let Some(answer) = Some(line.trim()).filter(|answer| !answer.is_empty()).or(default) {
            return Ok(answer.to_owned());
        }
    }
}
