//! From two files to a draft of their config, and the document that presents it.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::check;
use super::draft::{Choice, Draft, Setting};
use super::link::{self, Link};
use super::money::{self, Agreement, Money};
use super::roles::{Mapping, Roles};
use super::survey::{Survey, UnknownFile};
use super::words::{self, mentions};
use crate::config::Config;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::report::RunInfo;
use crate::spill::Workspace;
use crate::value::Currency;

const SCHEMA: &str = "reconify.engine.config-proposal.v1";

/// A config for two files, with the evidence for it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(title = "tieout config proposal")]
pub struct Proposal {
    /// `reconify.engine.config-proposal.v1`.
    pub schema: &'static str,
    /// Whether the config can be run as it is.
    pub status: Status,
    /// Left, then right. Empty if a file could not be read.
    pub sources: Vec<SourceProposal>,
    /// The config. A value that is still to be chosen stands as `CHOOSE`.
    pub proposed_yaml: String,
    /// What needs an answer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<String>,
}

/// Whether a proposal can be run as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It can.
    Ready,
    /// Its `reasons` say what is missing.
    NeedsInput,
}

/// What was found in one file.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SourceProposal {
    /// `left` or `right`.
    pub name: String,
    /// The file's absolute path.
    pub file: String,
    /// `csv`, `json` or `xlsx`.
    pub format: &'static str,
    /// How the file's rows fared under the proposed settings.
    pub validation: Validation,
    /// The column of each role.
    pub mappings: Vec<Mapping>,
}

/// All zero while a question keeps the settings from being tried.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct Validation {
    /// The data rows that were read.
    pub rows_scanned: u64,
    /// Those that read as transactions.
    pub successful_rows: u64,
    /// Those that did not.
    pub failed_rows: u64,
}

impl Proposal {
    /// Adds the config and its evidence to the audit record of a run that used it.
    pub fn record_in(&self, run_info: &mut RunInfo) {
        let evidence =
            |source: &SourceProposal| serde_json::json!({"source": source.name, "mappings": source.mappings});
        run_info.inferred_config = Some(self.proposed_yaml.clone());
        run_info.inference_confidence = Some(self.sources.iter().map(evidence).collect());
    }

    /// The proposal for files of which one cannot be read at all.
    pub fn unreadable(error: &Error) -> Proposal {
        let (sources, proposed_yaml, reasons) = (Vec::new(), String::new(), vec![as_reason(error)]);
        Proposal { schema: SCHEMA, status: Status::NeedsInput, sources, proposed_yaml, reasons }
    }
}

/// What [`infer`] found.
#[derive(Clone, Debug)]
pub struct Inference {
    /// The config, with its open questions.
    pub draft: Draft,
    sources: Vec<SourceProposal>,
    /// What reading the files with the draft's settings ran into.
    faults: Vec<String>,
}

impl Inference {
    /// Reads both files with the draft's settings, as a run would, unless a setting is still missing.
    pub fn validate(&mut self, workspace: &Workspace) -> Result<()> {
        self.faults.clear();
        if self.draft.sources.iter().any(|source| !source.questions.is_empty()) {
            return Ok(());
        }
        let config = Config::parse(&self.draft.to_yaml(), Path::new(""))?;
        for (draft, source) in self.draft.sources.iter().zip(&mut self.sources) {
            let (validation, fault) = check::validate(&config.source(&draft.name)?, workspace)?;
            source.validation = validation;
            self.faults.extend(fault.as_ref().map(as_reason));
        }
        Ok(())
    }

    /// The document that presents the draft.
    pub fn proposal(&self) -> Proposal {
        let sources = self.draft.sources.iter();
        let asked =
            sources.flat_map(|source| source.questions.iter().map(|question| format!("{}: {question}", source.name)));
        let reasons: Vec<String> = asked.chain(self.faults.iter().cloned()).collect();
        let status = if reasons.is_empty() { Status::Ready } else { Status::NeedsInput };
        Proposal { schema: SCHEMA, status, sources: self.sources.clone(), proposed_yaml: self.draft.to_yaml(), reasons }
    }
}

fn as_reason(error: &Error) -> String {
    error.to_string().replace("\n  help: ", "; ")
}

/// Reads all of both files once, and drafts the config that reconciles them by reference.
pub fn infer(left: &UnknownFile, right: &UnknownFile, workspace: &Workspace) -> Result<Inference> {
    let paths = [lasting_path(&left.path)?, lasting_path(&right.path)?];
    let mut surveys = [Survey::open(left, true, workspace)?, Survey::open(right, true, workspace)?];
    if let Some(empty) = surveys.iter().find(|survey| survey.rows_read == 0) {
        return Err(Error::bad_row("the file has no rows to infer settings from").in_file(&empty.file.path));
    }
    let links = link::read_and_link(&mut surveys, workspace)?;
    let surveys = surveys.each_ref();
    let candidates = surveys.map(money::candidates);
    let (best, agreement) = money::choose(&candidates, surveys, links.first().map_or(&[], |link| &link.pairs));

    let mut sides = [0, 1].map(|side| Roles::new(["left", "right"][side], paths[side].clone(), surveys[side]));
    let mut currencies: [&[String]; 2] = [&[], &[]];
    for (side, roles) in sides.iter_mut().enumerate() {
        roles.date();
        roles.amount(&best[side], &candidates[side], agreement);
        reference(roles, side, &links);
        currencies[side] = roles.currency(best[side].first());
        roles.name();
        roles.other_rows(best[side].first());
    }
    for (side, roles) in sides.iter_mut().enumerate() {
        if let [money] = &best[side][..] {
            let is_in_cents = agreement.is_rule(agreement.in_cents[side]);
            multiplier(roles, money, is_in_cents, if currencies[side].is_empty() { currencies[1 - side] } else { &[] });
        }
    }
    direction(&mut sides[1], agreement);

    let source = |roles: &Roles| SourceProposal {
        name: roles.draft.name.clone(),
        file: roles.draft.path.clone(),
        format: roles.survey.format_name(),
        validation: Validation::default(),
        mappings: roles.mappings.clone(),
    };
    let pair = vec![
        Setting::new("date_window", "1d").because("dates further apart are a timing difference"),
        Setting::new("amount_tolerance_minor", 0).because("in cents, or the currency's smallest unit"),
    ];
    let sources = sides.iter().map(source).collect();
    Ok(Inference { draft: Draft { sources: sides.map(|roles| roles.draft), pair }, sources, faults: Vec::new() })
}

/// The absolute path of a file that can be read more than once.
fn lasting_path(path: &Path) -> Result<String> {
    let usage = |message: &str| Error::new(ErrorKind::Usage, message).in_file(path);
    if path == Path::new("-") || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        return Err(usage("a stream can be read only once, which is not enough to infer a config")
            .with_help("save it to a file"));
    }
    let absolute = std::path::absolute(path).map_err(|cause| usage(&format!("cannot find the file: {cause}")))?;
    absolute.into_os_string().into_string().map_err(|_| usage("a config cannot name a path that is not UTF-8"))
}

fn reference(roles: &mut Roles, side: usize, links: &[Link]) {
    let Some(best) = links.first() else {
        let named = roles.survey.columns().filter(|(_, name, _)| mentions(name, words::REFERENCE));
        let choice = |(at, name, _)| Choice {
            meaning: format!("such as {}", roles.survey.values(at).next().unwrap_or("a blank")),
            settings: vec![Setting::text("ref_col", name)],
        };
        let text = "no column of ids shares its values with the other file, so the reference is unknown (ref_pattern \
                    takes it out of longer text, and an amount_date pass needs none)";
        roles.draft.ask(Some("ref_col"), text.to_owned(), named.map(choice).collect());
        return roles.map("reference", []);
    };
    let comment =
        (side == 0).then(|| format!("{:.0}% of the sampled rows share it with the other file", best.overlap * 100.0));
    roles.take("ref_col", best.columns[side], comment);
    roles.draft.settings.extend(best.patterns[side].iter().map(|pattern| Setting::text("ref_pattern", pattern)));
    let mut ranked: Vec<(usize, f64)> = Vec::new();
    for link in links {
        if ranked.iter().all(|(column, _)| *column != link.columns[side]) {
            ranked.push((link.columns[side], link.score));
        }
    }
    roles.map("reference", ranked);
}

/// `met_currencies` are those of the other file, if this one has none.
fn multiplier(roles: &mut Roles, money: &Money, is_in_cents: bool, met_currencies: &[String]) {
    let (tally, name) = (money.tally(roles.survey), roles.name_of(money.column));
    if tally.integers == tally.filled && (is_in_cents || mentions(name, words::MINOR_UNITS)) {
        return roles.draft.set(Setting::new("multiplier", 1).because("the amounts are in minor units already"));
    }
    let scale = |code: &String| Currency::multiplier_of(code).unwrap_or(Currency::DEFAULT_MULTIPLIER);
    let Some(unusual) = met_currencies.iter().find(|code| scale(code) != Currency::DEFAULT_MULTIPLIER) else { return };
    if met_currencies.iter().all(|code| scale(code) == scale(unusual)) {
        return roles
            .draft
            .set(Setting::new("multiplier", scale(unusual)).because(format!("for {unusual}, as in the other file")));
    }
    let text = format!("{} has no currency, and the other file's currencies differ in their decimals", quoted(name));
    roles.draft.ask(Some("multiplier"), text, Vec::new());
}

/// Turns the right file's signs round if they are the opposite of the left's.
fn direction(right: &mut Roles, agreement: Agreement) {
    let (opposite, agreeing) = (agreement.opposite_sign, agreement.agreeing());
    let evidence = format!("{opposite} of {agreeing} sampled pairs of equal size have opposite signs");
    if agreement.is_rule(opposite) {
        right.draft.set(Setting::new("invert_sign", true).because(evidence));
    } else if opposite >= 2 && opposite * 5 >= agreeing {
        let text = format!("{evidence}; if a column of either file gives the direction, set sign_col and sign_values");
        right.draft.ask(None, text, Vec::new());
    }
}
