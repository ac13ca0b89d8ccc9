//! The flags that every command takes, and where the config is looked for.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use tieout::config::Config;
use tieout::{Error, ErrorKind, Result};

use super::terminal;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// The config [default: $TIEOUT_CONFIG, $RECONIFY_CONFIG, tieout.yaml or reconify.yaml]
    #[arg(short, long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Say on standard error what is read and what the run takes
    #[arg(short, long, global = true)]
    pub verbose: bool,
    /// How errors are written to standard error [default: text]
    #[arg(long, global = true, value_name = "FORMAT")]
    error_format: Option<ErrorFormat>,
    /// Defaults for a program as the reader: JSON errors, ndjson, exceptions_only
    #[arg(long, global = true)]
    pub agent: bool,
}

impl Globals {
    /// The config that the flag or the environment names, else the usual one in the working directory.
    pub fn config_path(&self) -> Result<PathBuf> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let usual = || ["tieout.yaml", "reconify.yaml"].into_iter().map(Path::new).find(|path| path.exists());
        let named = self.config.clone().or_else(|| variable("TIEOUT_CONFIG")).or_else(|| variable("RECONIFY_CONFIG"));
        named.or_else(|| usual().map(Path::to_owned)).ok_or_else(|| {
            Error::new(ErrorKind::Config, "there is no config: neither tieout.yaml nor reconify.yaml is in this folder")
                .with_help("name one with -c, or write one with `tieout config infer LEFT RIGHT --out tieout.yaml`")
        })
    }

    /// Reads the pair config, and prints its warnings.
    pub fn load_config(&self) -> Result<(PathBuf, Config)> {
        let path = self.config_path()?;
        let config = Config::load(&path)?;
        config.warnings().iter().for_each(terminal::warn);
        Ok((path, config))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ErrorFormat {
    Text,
    Json,
}

impl ErrorFormat {
    /// Looks at the bare arguments, because the format also applies to arguments that cannot be parsed.
    pub fn among(arguments: impl Iterator<Item = OsString>) -> ErrorFormat {
        let mut arguments = arguments.map(|argument| argument.to_string_lossy().into_owned());
        let (mut default, mut named) = (ErrorFormat::Text, None);
        while let Some(argument) = arguments.next() {
            match argument.as_str() {
                "--" => break,
                "--agent" => default = ErrorFormat::Json,
                "--error-format" => named = arguments.next(),
                other => named = other.strip_prefix("--error-format=").map(str::to_owned).or(named),
            }
        }
        named.and_then(|name| ErrorFormat::from_str(&name, false).ok()).unwrap_or(default)
    }
}

/// How a command that is mostly read by people prints its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum TextOrJson {
    Text,
    Json,
}

impl TextOrJson {
    /// The flag's value; without one, JSON under `--agent`.
    pub fn is_json(flag: Option<TextOrJson>, globals: &Globals) -> bool {
        flag.map_or(globals.agent, |format| format == TextOrJson::Json)
    }

    /// The same for a document that scripts read: without the flag, text goes only to a terminal.
    pub fn is_json_for(flag: Option<TextOrJson>, globals: &Globals, out: &super::output::Output) -> bool {
        TextOrJson::is_json(flag, globals) || flag.is_none() && !out.is_terminal()
    }
}
