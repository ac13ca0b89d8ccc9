//! Column names, and how a name in a config finds its column.

use crate::error::{Error, ErrorKind, Result, choices, quoted};

/// How a configured name is held against a header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameMatch {
    /// Table jobs: letter for letter.
    Exact,
    /// Transaction sources: case does not count, unless it tells two columns apart.
    AnyCase,
}

impl NameMatch {
    /// Whether `name` may mean the column headed `header`.
    pub fn fits(self, name: &str, header: &str) -> bool {
        let (name, header) = (name.trim(), header.trim());
        let lower = |text| str::chars(text).flat_map(char::to_lowercase);
        name == header || (self == NameMatch::AnyCase && lower(name).eq(lower(header)))
    }
}

/// The number in a name such as `column7` or `column07`.
pub fn positional_number(name: &str) -> Option<usize> {
    name.strip_prefix("column").filter(|digits| !digits.starts_with('+'))?.parse().ok()
}

/// The names of a row's cells, by position.
#[derive(Clone, Debug)]
pub struct Columns {
    names: Vec<String>,
    matching: NameMatch,
}

impl Columns {
    pub fn new(names: Vec<String>, matching: NameMatch) -> Columns {
        Columns { names, matching }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn matching(&self) -> NameMatch {
        self.matching
    }

    /// Adds a generated column and returns its position.
    pub fn push(&mut self, name: String) -> usize {
        self.names.push(name);
        self.names.len() - 1
    }

    /// The position of the column that `name` means, if any. It is an error if two columns fit equally well.
    pub fn position(&self, name: &str) -> Result<Option<usize>> {
        for matching in [NameMatch::Exact, self.matching] {
            let mut fitting = (0..self.names.len()).filter(|&at| matching.fits(name, &self.names[at]));
            match (fitting.next(), fitting.next()) {
                (Some(only), None) => return Ok(Some(only)),
                (Some(first), Some(second)) => {
                    let message = format!("{} fits both column {} and column {}", quoted(name), first + 1, second + 1);
                    let help = "give the columns different names, or write the name exactly as one of them has it";
                    return Err(Error::new(ErrorKind::InputMismatch, message).with_help(help));
                }
                (None, _) => {}
            }
        }
        // A table without a header pads its numbers to one width, which a config need not know.
        let number = positional_number(name).filter(|_| self.matching == NameMatch::Exact);
        Ok(number.and_then(|number| self.names.iter().position(|other| positional_number(other) == Some(number))))
    }

    /// The position of the column that `name` means. `setting` is the config key that asks for it.
    pub fn require(&self, name: &str, setting: &str) -> Result<usize> {
        self.position(name).map_err(|error| error.within(setting))?.ok_or_else(|| {
            let message = format!("{setting}: there is no column {}", quoted(name));
            let help = choices(name, "columns", self.names.iter().map(String::as_str));
            Error::new(ErrorKind::InputMismatch, message).with_help(help)
        })
    }
}
