//! Everything that is wrong with a config, gathered so that one reading reports it all.

use std::collections::HashSet;
use std::fmt::{self, Write};

use serde::de::DeserializeOwned;

use super::node::Node;
use super::read::Step;
use crate::{Error, Result};

/// Each misfit costs another reading of the tree, so the search ends here.
const MISFITS_MAX: usize = 30;

/// One thing that is wrong with a config.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
pub struct Problem {
    /// The key at fault, such as `pairs.main.left`; empty for the file as a whole.
    pub path: String,
    /// What is wrong, and what to change.
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Keys are the user's text, and go to a terminal.
        for letter in self.path.chars() {
            if letter.is_control() { write!(f, "{}", letter.escape_default())? } else { f.write_char(letter)? }
        }
        write!(f, "{}{}", if self.path.is_empty() { "" } else { ": " }, self.message)
    }
}

#[derive(Default)]
pub(super) struct Problems {
    pub found: Vec<Problem>,
    /// What is legal, but probably not meant.
    odd: Vec<Problem>,
    /// Paths of the nodes that [`Problems::read`] cut out. Whatever follows from their absence is not news.
    cut: Vec<String>,
}

impl Problems {
    /// Reads `node` as a `T`. A part that does not fit is noted and cut out, and the rest is read again.
    pub fn read<T: DeserializeOwned>(&mut self, mut node: Node) -> Option<T> {
        // A list item that is cut out shifts the later ones, so each cut is kept to undo that in their paths.
        let mut cuts: Vec<Vec<Step>> = Vec::new();
        while cuts.len() < MISFITS_MAX {
            let misfit = match T::deserialize(&node) {
                Ok(value) => return Some(value),
                Err(misfit) => misfit,
            };
            let path = spell(&cuts.iter().rev().fold(misfit.path.clone(), |path, cut| unshift(path, cut)));
            let fault = join(&path, misfit.missing.unwrap_or_default());
            if !self.cut.iter().any(|cut| is_within(cut, &fault)) {
                self.found.push(Problem { path: path.clone(), message: misfit.message });
            }
            self.cut.push(path);
            let depth =
                (1..=misfit.path.len()).rev().find(|depth| cut_out(&mut node, &misfit.path[..*depth]).is_some())?;
            cuts.push(misfit.path[..depth].to_vec());
        }
        None
    }

    /// The place of the top-level keys.
    pub fn top(&mut self) -> Place<'_> {
        Place { problems: self, path: String::new() }
    }

    pub fn warnings(&self) -> Vec<String> {
        self.odd.iter().map(Problem::to_string).collect()
    }

    /// Changes the start of a path from `old` to `new` if the rest passes `is_moved`, and drops repeats.
    pub fn relocate(&mut self, old: &str, new: &str, is_moved: impl Fn(&str) -> bool) {
        for list in [&mut self.found, &mut self.odd] {
            let mut seen = HashSet::new();
            list.retain_mut(|problem| {
                if let Some(rest) = problem.path.strip_prefix(old).filter(|rest| is_moved(rest)) {
                    problem.path = format!("{new}{rest}");
                }
                seen.insert(problem.to_string())
            });
        }
    }

    /// `value` if all is well, else one error with a line for each problem.
    pub fn finish<T>(self, value: Option<T>) -> Result<T> {
        match (value, self.found.as_slice()) {
            (Some(value), []) => Ok(value),
            (_, [problem]) => Err(Error::config(problem.to_string())),
            (_, all) => {
                let lines: String = all.iter().map(|problem| format!("\n  {problem}")).collect();
                Err(Error::config(format!("{} problems:{lines}", all.len())))
            }
        }
    }
}

/// A mapping in the config, where problems with its keys can be noted.
pub(super) struct Place<'a> {
    problems: &'a mut Problems,
    path: String,
}

impl Place<'_> {
    /// The mapping under `key`.
    pub fn at(&mut self, key: &str) -> Place<'_> {
        Place { path: join(&self.path, key), problems: self.problems }
    }

    pub fn refuse(&mut self, key: &str, message: impl fmt::Display) {
        let problem = Problem { path: self.path_in_file(key), message: message.to_string() };
        if !self.problems.cut.iter().any(|cut| is_within(cut, &problem.path) || is_within(&problem.path, cut)) {
            self.problems.found.push(problem);
        }
    }

    pub fn refuse_if(&mut self, is_wrong: bool, key: &str, message: impl fmt::Display) {
        if is_wrong {
            self.refuse(key, message);
        }
    }

    /// The path of `key`. Positions in it count the items that were read, so those that were cut out are added back.
    fn path_in_file(&self, key: &str) -> String {
        if self.problems.cut.is_empty() {
            return join(&self.path, key);
        }
        let mut path = String::new();
        for piece in join(&self.path, key).split_inclusive(']') {
            let item = piece.strip_suffix(']').and_then(|piece| piece.rsplit_once('['));
            let found = item.and_then(|(list, position)| {
                let list = format!("{path}{list}[");
                let cuts =
                    self.problems.cut.iter().filter_map(|cut| cut.strip_prefix(&list)?.strip_suffix(']')?.parse().ok());
                let position =
                    cuts.fold(position.parse::<usize>().ok()?, |at, cut| at.saturating_add(usize::from(at >= cut)));
                Some(format!("{list}{position}]"))
            });
            path = found.unwrap_or_else(|| path.clone() + piece);
        }
        path
    }

    /// Passes the value on, and notes its absence.
    pub fn require<T>(&mut self, key: &str, value: Option<T>) -> Option<T> {
        self.refuse_if(value.is_none(), key, "is required");
        value
    }

    /// Whether `key` was written, but did not fit its type.
    pub fn was_cut(&self, key: &str) -> bool {
        self.problems.cut.contains(&join(&self.path, key))
    }

    pub fn warn_if(&mut self, is_odd: bool, key: &str, message: impl fmt::Display) {
        if is_odd {
            self.problems.odd.push(Problem { path: join(&self.path, key), message: message.to_string() });
        }
    }

    /// The value, or else a note of its error.
    pub fn take<T>(&mut self, key: &str, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.refuse(key, describe(&error))).ok()
    }

    /// The same, for an error whose message starts with a key path and a colon.
    pub fn take_keyed<T>(&mut self, result: Result<T>) -> Option<T> {
        let note = |error: Error| {
            let text = describe(&error);
            let (key, message) = text.split_once(": ").unwrap_or(("", &text));
            self.refuse(key, message);
        };
        result.map_err(note).ok()
    }
}

fn describe(error: &Error) -> String {
    error.help().map_or_else(|| error.message().to_owned(), |help| format!("{}; {help}", error.message()))
}

fn join(path: &str, key: &str) -> String {
    if path.is_empty() || key.is_empty() { format!("{path}{key}") } else { format!("{path}.{key}") }
}

fn is_within(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

fn spell(steps: &[Step]) -> String {
    steps.iter().fold(String::new(), |path, step| match step {
        Step::Key(key) => join(&path, key),
        Step::Item(position) => format!("{path}[{position}]"),
    })
}

/// What `path` was before `cut` was made.
fn unshift(mut path: Vec<Step>, cut: &[Step]) -> Vec<Step> {
    if let [list @ .., Step::Item(removed)] = cut
        && path.starts_with(list)
        && let Some(Step::Item(position)) = path.get_mut(list.len())
        && *position >= *removed
    {
        *position += 1;
    }
    path
}

/// Removes the node at `path`, if there is one.
fn cut_out(node: &mut Node, path: &[Step]) -> Option<Node> {
    match (node, path.split_first()?) {
        (Node::List(items), (Step::Item(position), [])) => Some(items.remove(*position)),
        (Node::List(items), (Step::Item(position), rest)) => cut_out(&mut items[*position], rest),
        (Node::Map(entries), (Step::Key(key), rest)) => {
            let position = entries.iter().position(|(name, _)| name == key)?;
            if rest.is_empty() { Some(entries.remove(position).1) } else { cut_out(&mut entries[position].1, rest) }
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::config::from_yaml;

    #[test]
    fn every_misfit_is_listed_once_at_its_place_in_the_file() {
        #[derive(Debug, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Entry {
            #[serde(rename = "size")]
            _size: u8,
        }
        let error = from_yaml::<Vec<Entry>>("[{size: x}, {size: 1}, {}, {size: 2, \"\\e\": 1}]").unwrap_err();
        let expected = [
            "3 problems:",
            "  [0].size: expected a whole number, found \"x\"",
            "  [2]: `size` is required",
            "  [3].\\u{1b}: unknown key; the keys here are \"size\"",
        ];
        assert_eq!(error.message().lines().collect::<Vec<_>>(), expected);
    }
}
