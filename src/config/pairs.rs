//! The top level of a pair config.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Document;
use super::index::Index;
use super::node::Node;
use super::pair::{CheckedPair, Pair};
use super::problems::Problems;
use super::scalars::filled;
use super::source::Source;
use crate::error::{choices, quoted};
use crate::matching::plan::{PairPlan, SourcePlan};
use crate::spill::Resources;
use crate::value::Zone;
use crate::{Error, Result};

/// Sources of transactions, and the pairs of them to reconcile.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "tieout pair config")]
pub(super) struct PairsFile {
    /// The version of this format.
    #[schemars(required, range(min = 1, max = 1))]
    version: Option<u32>,
    /// An IANA time zone: the default for each source's `tz`.
    #[serde(default, deserialize_with = "filled")]
    timezone: Option<String>,
    /// The sources, by name.
    #[schemars(required, extend("minProperties" = 1))]
    sources: Option<BTreeMap<String, Source>>,
    /// The pairs, by name.
    pairs: Option<BTreeMap<String, Pair>>,
    index: Option<Index>,
}

/// A checked pair config.
#[derive(Clone, Debug)]
pub struct Config {
    sources: BTreeMap<String, SourcePlan>,
    pairs: BTreeMap<String, CheckedPair>,
    resources: Resources,
    warnings: Vec<String>,
}

impl Config {
    /// Reads and checks a file, and opens no input. One error lists every problem.
    pub fn load(path: &Path) -> Result<Config> {
        Document::load(path)?.to_pairs()
    }

    /// The same for text, whose relative file patterns start at `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Config> {
        Document::parse(text, folder)?.to_pairs()
    }

    /// The result is sound only if no problem was noted.
    pub(super) fn compile(root: &Node, folder: &Path, problems: &mut Problems) -> Option<Config> {
        // A source with a fault is still one that a pair may name.
        let written = root.get("sources").map(Node::entries).unwrap_or_default();
        let source_names: BTreeSet<String> = written.iter().map(|(name, _)| name.clone()).collect();
        let file: PairsFile = problems.read(root.clone())?;

        let mut top = problems.top();
        top.refuse_if(file.version != Some(1), "version", "must be 1");
        let zone = file.timezone.and_then(|name| top.take("timezone", Zone::named(&name)));
        top.refuse_if(source_names.is_empty(), "sources", "at least one source is required");
        let resources = file.index.unwrap_or_default().compile(top.at("index"));

        let mut sources = BTreeMap::new();
        for (name, source) in file.sources.unwrap_or_default() {
            top.refuse_if(name.trim().is_empty(), "sources", "a source's name is blank");
            let plan = source.compile(&name, folder, zone.as_ref(), top.at(&format!("sources.{name}")));
            sources.extend(plan.map(|plan| (name, plan)));
        }
        let mut pairs = BTreeMap::new();
        for (name, pair) in file.pairs.unwrap_or_default() {
            let mut place = top.at(&format!("pairs.{name}"));
            let pair = pair.compile(&source_names, &mut place);
            pair.warn_of_idle_passes(&sources, &mut place);
            pairs.insert(name, pair);
        }
        Some(Config { sources, pairs, resources, warnings: problems.warnings() })
    }

    /// The pair of that name. The name may be left out where there is only one.
    pub fn pair(&self, name: Option<&str>) -> Result<PairPlan> {
        let name = match (name, self.pair_names().as_slice()) {
            (Some(name), _) | (None, &[name]) => name,
            (None, []) => return Err(Error::config("the config has no `pairs`")),
            (None, names) => {
                let names: Vec<String> = names.iter().map(|name| quoted(name)).collect();
                let help = format!("choose one with --pair: {}", names.join(", "));
                return Err(Error::config("the config has several pairs").with_help(help));
            }
        };
        let pair = find(&self.pairs, name, "pair")?.clone();
        Ok(PairPlan {
            name: name.to_owned(),
            left: self.source(&pair.left)?,
            rights: pair.rights.iter().map(|right| self.source(right)).collect::<Result<_>>()?,
            passes: pair.passes,
            result_mode: pair.result_mode,
            as_written: pair.as_written,
        })
    }

    /// The source of that name.
    pub fn source(&self, name: &str) -> Result<SourcePlan> {
        find(&self.sources, name, "source").cloned()
    }

    /// The names of the pairs, sorted.
    pub fn pair_names(&self) -> Vec<&str> {
        self.pairs.keys().map(String::as_str).collect()
    }

    /// The names of the sources, sorted.
    pub fn source_names(&self) -> Vec<&str> {
        self.sources.keys().map(String::as_str).collect()
    }

    /// The limits that the `index` block sets.
    pub fn resources(&self) -> Resources {
        self.resources.clone()
    }

    /// Settings that are legal, but probably not meant.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

fn find<'a, T>(entries: &'a BTreeMap<String, T>, name: &str, noun: &str) -> Result<&'a T> {
    entries.get(name).ok_or_else(|| {
        let help = choices(name, &format!("{noun}s"), entries.keys().map(String::as_str));
        Error::config(format!("the config has no {noun} {}", quoted(name))).with_help(help)
    })
}
