//! How a command ends when it does not succeed: the exit code, and the error as text or as one line of JSON.

use std::io::Write;
use std::process::ExitCode;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use tieout::{Error, ErrorKind};

use super::terminal;

/// What every command returns. `?` turns a [`tieout::Error`] into the failure.
pub type Outcome<T = ()> = Result<T, Failure>;

/// What went wrong, for programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    ExecutionFailed,
    DataQuality,
    ConfigInvalid,
    InteractiveUnsupported,
    InputUnreadable,
    InputMismatch,
    InferenceAmbiguous,
    UsageError,
    UnmatchedRows,
    ExceptionsFound,
}

impl Code {
    /// The exit code, the short code and the category.
    fn class(self) -> (u8, &'static str, &'static str) {
        match self {
            Code::ExecutionFailed | Code::DataQuality => (1, "error", "execution"),
            Code::ConfigInvalid | Code::InteractiveUnsupported => (2, "config_error", "config"),
            Code::InputUnreadable | Code::InputMismatch => (2, "config_error", "input"),
            Code::InferenceAmbiguous => (2, "config_error", "inference"),
            Code::UsageError => (2, "config_error", "usage"),
            Code::UnmatchedRows => (3, "unmatched", "execution"),
            Code::ExceptionsFound => (4, "exceptions", "execution"),
        }
    }
}

#[derive(Debug)]
pub struct Failure {
    /// `None` ends without a word.
    error: Option<Error>,
    code: Code,
    exit_code: u8,
    details: Map<String, Value>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        let code = match error.kind() {
            ErrorKind::ClosedPipe => return Failure::quiet(0),
            ErrorKind::Config | ErrorKind::ColumnMapping | ErrorKind::RowFilter => Code::ConfigInvalid,
            ErrorKind::Usage => Code::UsageError,
            ErrorKind::InputUnreadable => Code::InputUnreadable,
            ErrorKind::InputMismatch => Code::InputMismatch,
            ErrorKind::DataQuality => Code::DataQuality,
            _ => Code::ExecutionFailed,
        };
        Failure::new(code, error)
    }
}

impl Failure {
    /// For a cause that the error's own kind does not tell.
    pub fn new(code: Code, error: Error) -> Failure {
        Failure { error: Some(error), code, exit_code: code.class().0, details: Map::new() }
    }

    /// An exit code and nothing else, for a command that has said all there is to say.
    pub fn quiet(exit_code: u8) -> Failure {
        Failure { error: None, code: Code::ExecutionFailed, exit_code, details: Map::new() }
    }

    pub fn of_arguments(error: &clap::Error) -> Failure {
        let text = error.render().to_string();
        let mut paragraphs = text.trim_start_matches("error: ").split("\n\n");
        let message = paragraphs.next().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
        let usage = paragraphs.clone().find_map(|paragraph| paragraph.strip_prefix("Usage: "));
        let help = paragraphs.find_map(|paragraph| paragraph.trim().strip_prefix("tip: ")).unwrap_or("see --help");
        Failure::from(usage_error(message).with_help(help)).with_detail("usage", usage)
    }

    pub fn with_exit_code(self, exit_code: u8) -> Failure {
        Failure { exit_code, ..self }
    }

    /// Adds to `details` in the JSON form.
    pub fn with_detail(mut self, name: &str, value: impl Serialize) -> Failure {
        self.details.extend(serde_json::to_value(value).ok().filter(|it| !it.is_null()).map(|it| (name.into(), it)));
        self
    }

    /// Prints it, and gives the code to exit with.
    pub fn report(self) -> ExitCode {
        let exit_code = self.exit_code;
        let _ = std::io::stderr().write_all(self.into_text().as_bytes());
        ExitCode::from(exit_code)
    }

    /// What goes to standard error, in the format that was asked for.
    pub fn into_text(mut self) -> String {
        let Some(error) = self.error.take() else { return String::new() };
        if !terminal::has_json_errors() {
            return terminal::printable_lines(format_args!("Error: {error}"));
        }
        let (code, exit_code, (_, short_code, category)) = (self.code, self.exit_code, self.code.class());
        let failure = self.with_detail("exit_code", exit_code).with_detail("legacy_code", short_code);
        let details = failure.with_detail("file", error.file()).with_detail("line", error.line()).details;
        let text = error.to_string();
        let advice_bytes = error.help().map_or(0, |help| "\n  help: ".len() + help.len());
        let message = &text[..text.len() - advice_bytes];
        let diagnostic =
            Diagnostic { code, category, message, details, suggestions: error.help().into_iter().collect() };
        let schema = "reconify.engine.diagnostic.v1";
        let report = ErrorReport { error: message, code: short_code, ok: false, schema, diagnostic };
        terminal::printable_json(serde_json::to_string(&report).expect("its keys are strings")) + "\n"
    }
}

/// A flag, or a combination of flags, that cannot be obeyed.
pub fn usage_error(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Usage, message)
}

/// The line that `--error-format json` writes to standard error.
#[derive(Serialize, JsonSchema)]
pub struct ErrorReport<'a> {
    /// The place and the cause.
    error: &'a str,
    /// `error`, `config_error`, `unmatched` or `exceptions`.
    code: &'a str,
    /// Always false.
    ok: bool,
    /// `reconify.engine.diagnostic.v1`.
    schema: &'a str,
    diagnostic: Diagnostic<'a>,
}

#[derive(Serialize, JsonSchema)]
struct Diagnostic<'a> {
    code: Code,
    /// `execution`, `config`, `input`, `inference` or `usage`.
    category: &'a str,
    /// The place and the cause.
    message: &'a str,
    /// Always `exit_code` and `legacy_code`; `file` and `line` where they are known; counts for exits 3 and 4.
    details: Map<String, Value>,
    /// What to change.
    suggestions: Vec<&'a str>,
}
