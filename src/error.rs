//! The one error type: what went wrong, where, and what to change.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong. The command line turns this into an exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The config cannot be read, or holds a wrong setting.
    Config,
    /// An option of this run is wrong.
    Usage,
    /// An input file is missing or cannot be opened.
    InputUnreadable,
    /// An input lacks a configured column.
    InputMismatch,
    /// A row or a file is damaged, or does not fit its settings.
    BadRow,
    /// A cleansing rule with `action: error` matched.
    DataQuality,
    /// A table job maps a column that is absent or taken.
    ColumnMapping,
    /// A row filter names an absent column.
    RowFilter,
    /// A table holds a key twice.
    DuplicateKeys,
    /// The run could not finish: disk, memory, a changed input.
    Failed,
    /// The reader of the output went away.
    ClosedPipe,
}

/// A failure, with its place in a file and the next step where those are known.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    file: Option<PathBuf>,
    line: Option<u64>,
    help: Option<String>,
}

impl Error {
    /// An error with no place and no advice yet.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error(Box::new(Details { kind, message: message.into(), file: None, line: None, help: None }))
    }

    pub(crate) fn config(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Config, message)
    }

    pub(crate) fn bad_row(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::BadRow, message)
    }

    pub(crate) fn failed(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Failed, message)
    }

    /// A failed system call; `doing` completes "cannot ...".
    pub fn io(doing: impl fmt::Display, cause: io::Error) -> Error {
        let kind = if cause.kind() == io::ErrorKind::BrokenPipe { ErrorKind::ClosedPipe } else { ErrorKind::Failed };
        cause.downcast::<Error>().unwrap_or_else(|cause| Error::new(kind, format!("cannot {doing}: {cause}")))
    }

    /// Names the file, unless one is named already.
    pub fn in_file(mut self, file: &Path) -> Error {
        self.0.file.get_or_insert_with(|| file.to_owned());
        self
    }

    /// Names the physical line, from 1, unless one is named already.
    pub fn at_line(mut self, line: u64) -> Error {
        self.0.line.get_or_insert(line);
        self
    }

    /// Says what to change.
    pub fn with_help(mut self, help: impl Into<String>) -> Error {
        self.0.help = Some(help.into());
        self
    }

    /// For a caller that knows better what kind of thing went wrong.
    pub fn with_kind(mut self, kind: ErrorKind) -> Error {
        self.0.kind = kind;
        self
    }

    /// Puts `context` and a colon before the message.
    pub fn within(mut self, context: impl fmt::Display) -> Error {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without place or advice.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file at fault.
    pub fn file(&self) -> Option<&Path> {
        self.0.file.as_deref()
    }

    /// The physical line at fault, from 1.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// What to change.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.file(), self.line()) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, _) => {}
        }
        f.write_str(self.message())?;
        self.help().map_or(Ok(()), |help| write!(f, "\n  help: {help}"))
    }
}

impl std::error::Error for Error {}

/// Lets an error pass through `Read` and `Write`; [`Error::io`] takes it out again.
impl From<Error> for io::Error {
    fn from(error: Error) -> io::Error {
        io::Error::other(error)
    }
}

/// A value from an input as a message shows it: quoted, escaped and cut short.
pub(crate) fn quoted(text: &str) -> String {
    const SHOWN_CHARS_MAX: usize = 80;
    match text.char_indices().nth(SHOWN_CHARS_MAX) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The known name that `name` is most likely a misspelling of.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let edits_max = (name.chars().count() / 3).clamp(1, 8);
    let edits = |other: &str| {
        let other = other.to_lowercase();
        if other.len().abs_diff(name.len()) > 4 * edits_max {
            return usize::MAX;
        }
        strsim::osa_distance(&name, &other)
    };
    let near = known.into_iter().map(|other| (edits(other), other)).filter(|(edits, _)| *edits <= edits_max);
    near.min_by_key(|(edits, _)| *edits).map(|(_, other)| other)
}

/// Advice for a name that is not among `known`: the nearest one, and all of them. `noun` is plural.
pub(crate) fn choices<'a>(name: &str, noun: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED_MAX: usize = 60;
    let known: Vec<&str> = known.into_iter().collect();
    let mut list = known.iter().take(LISTED_MAX).map(|other| quoted(other)).collect::<Vec<_>>().join(", ");
    if known.len() > LISTED_MAX {
        list += &format!(" and {} more", known.len() - LISTED_MAX);
    }
    match nearest(name, known.iter().copied()) {
        Some(other) => format!("did you mean {}? The {noun} are {list}", quoted(other)),
        None if known.is_empty() => format!("there are no {noun}"),
        None => format!("the {noun} are {list}"),
    }
}
