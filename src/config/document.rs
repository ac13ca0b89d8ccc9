//! A config file that has been read as YAML, but not yet as one dialect or the other.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::node::Node;
use super::problems::{Problem, Problems};
use super::{Config, table, yaml};
use crate::table::plan::TablePlan;
use crate::{Error, Result};

/// The two kinds of config.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Sources and pairs, for `tieout reconcile`.
    Pairs,
    /// A table job, for `tieout run`.
    Table,
}

/// Well-formed YAML with a mapping at its top.
#[derive(Clone, Debug)]
pub struct Document {
    root: Node,
    folder: PathBuf,
    file: Option<PathBuf>,
}

/// What [`Document::check`] found. The config is valid if there are no problems.
#[derive(Clone, Debug)]
pub struct Findings {
    /// What must be mended.
    pub problems: Vec<Problem>,
    /// What is legal, but probably not meant.
    pub warnings: Vec<String>,
}

impl Document {
    /// Reads a file. Every later error names it.
    pub fn load(path: &Path) -> Result<Document> {
        let folder = path.parent().unwrap_or(Path::new(""));
        let document = yaml::read_text(path).and_then(|text| Document::parse(&text, folder));
        Ok(Document { file: Some(path.to_owned()), ..document.map_err(|error| error.in_file(path))? })
    }

    /// Reads text. The file patterns of a pair config start at `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Document> {
        match yaml::parse(text)? {
            root @ Node::Map(_) => Ok(Document { root, folder: folder.to_owned(), file: None }),
            root => Err(Error::config(if root.is_null() { "the config is empty" } else { "this is not a config" })
                .with_help("a config is a YAML mapping: `version`, `sources` and `pairs`, or `type: tabular`")),
        }
    }

    /// Goes by the top-level keys; `None` if it has those of neither dialect, or of both.
    pub fn dialect(&self) -> Option<Dialect> {
        let has_any = |keys: &[&str]| keys.iter().any(|key| self.root.get(key).is_some());
        match (has_any(&["sources", "pairs"]), has_any(&["type", "target", "keys"])) {
            (true, false) => Some(Dialect::Pairs),
            (false, true) => Some(Dialect::Table),
            _ => None,
        }
    }

    /// SHA-256 of the settings, in hex. Comments and layout do not change it.
    pub fn hash(&self) -> String {
        let json = serde_json::to_vec(&self.root).expect("a tree of strings is valid JSON");
        Sha256::digest(json).iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// Checks the config in its own dialect, which is that of pairs where it is not clear. Opens no input.
    pub fn check(&self) -> Findings {
        let mut problems = Problems::default();
        if self.dialect() == Some(Dialect::Table) {
            table::compile(&self.root, self.hash(), &mut problems);
        } else {
            Config::compile(&self.root, &self.folder, &mut problems);
        }
        Findings { warnings: problems.warnings(), problems: problems.found }
    }

    /// The config as sources and pairs. One error lists every problem.
    pub fn to_pairs(&self) -> Result<Config> {
        if self.dialect() == Some(Dialect::Table) {
            return self.named(Err(Error::config("this is a table job").with_help("run it with `tieout run`")));
        }
        let mut problems = Problems::default();
        let config = Config::compile(&self.root, &self.folder, &mut problems);
        self.named(problems.finish(config))
    }

    /// The config as a table job. One error lists every problem.
    pub fn to_table(&self) -> Result<TablePlan> {
        if self.dialect() == Some(Dialect::Pairs) {
            let error = Error::config("this config holds sources and pairs, not a table job");
            return self.named(Err(error.with_help("run it with `tieout reconcile -c`")));
        }
        let mut problems = Problems::default();
        let plan = table::compile(&self.root, self.hash(), &mut problems);
        self.named(problems.finish(plan))
    }

    fn named<T>(&self, result: Result<T>) -> Result<T> {
        match &self.file {
            Some(file) => result.map_err(|error| error.in_file(file)),
            None => result,
        }
    }
}
