//! What a config's rules do to the first rows of a file, for `tieout rules test -c`.

use std::path::Path;

use bumpalo::Bump;
use serde::Serialize;
use tieout::config::{Dialect, Document};
use tieout::rules::standardize::Status;
use tieout::rules::{Chain, Cleanup, Fate, JobKind, RuleContext, RuleSettings, Rules, StepTrace, Trace};
use tieout::source::{FileSettings, Files, Record, Role, Source, SourceRequest, Wanted};
use tieout::spill::{Resources, Workspace};
use tieout::value::{Columns, NameMatch};
use tieout::{Error, ErrorKind, Result};

use super::failure::usage_error;

/// A source of a pair config, or a side of a table job.
pub struct Subject {
    pub name: String,
    pub files: Files,
    pub rules: RuleSettings,
    settings: FileSettings,
    context: RuleContext,
    /// The columns by which the header is found, besides those of the rules.
    expected: Vec<String>,
    /// The name that rules use, and the name in the file.
    renamed: Vec<(String, String)>,
    resources: Resources,
}

pub struct SampleRow {
    pub place: Place,
    /// Each column that a rule reads or writes.
    pub cells: Vec<(String, Trace)>,
}

#[derive(Serialize)]
pub struct Place {
    pub source: String,
    pub file: String,
    pub line: u64,
    pub row: u64,
    /// `kept`, `skipped`, `filtered` or `error`.
    pub row_status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row_error: Option<String>,
}

/// The source of that name, or else all that have rules.
pub fn subjects(config_path: &Path, name: Option<&str>) -> Result<Vec<Subject>> {
    let document = Document::load(config_path)?;
    let mut subjects = Vec::new();
    if document.dialect() == Some(Dialect::Table) {
        let plan = document.to_table()?;
        let sides = [("source", plan.source, Vec::new()), ("target", plan.target, plan.column_mapping)];
        for (own_name, side, renamed) in sides.into_iter().filter(|side| name.is_none_or(|name| name == side.0)) {
            subjects.push(Subject {
                name: own_name.to_owned(),
                files: side.files,
                rules: side.rules,
                settings: side.file_settings,
                context: RuleContext { job: JobKind::Table, amounts: side.amounts, cleanup: plan.cleanup.clone() },
                expected: plan.keys.clone(),
                renamed,
                resources: plan.resources.clone(),
            });
        }
        if subjects.is_empty() {
            return Err(usage_error("in a table job, --source is `source` or `target`"));
        }
    } else {
        let config = document.to_pairs()?;
        for name in name.map_or_else(|| config.source_names(), |name| vec![name]) {
            let plan = config.source(name)?;
            let amounts = plan.transaction.amount_format;
            subjects.push(Subject {
                name: plan.name,
                files: plan.files,
                rules: plan.rules,
                settings: plan.file_settings,
                context: RuleContext { job: JobKind::Pair, amounts, cleanup: Cleanup::default() },
                expected: plan.transaction.columns().into_iter().map(str::to_owned).collect(),
                renamed: Vec::new(),
                resources: config.resources(),
            });
        }
    }
    subjects.retain(|subject| !subject.rules.is_empty());
    if subjects.is_empty() {
        let error = usage_error("there are no rules to test").in_file(config_path);
        return Err(error.with_help("add `standardize` or `cleanse` to a source, or try one with --rule"));
    }
    Ok(subjects)
}

impl Subject {
    pub fn sample(&self, rows_max: usize) -> Result<Vec<SampleRow>> {
        let workspace = Workspace::new(&self.resources)?;
        let matching = if self.context.job == JobKind::Table { NameMatch::Exact } else { NameMatch::AnyCase };
        let in_file = |name: &String| self.renamed.iter().find(|it| it.0 == *name).map_or(name, |it| &it.1).clone();
        let in_rules = |name: &String| self.renamed.iter().find(|it| it.1 == *name).map_or(name, |it| &it.0).clone();
        let expected = self.expected.iter().chain(&self.rules.named_columns()).map(in_file).collect();
        let wanted = Wanted { required: Vec::new(), expected, matching };
        let request = SourceRequest { name: &self.name, files: &self.files, settings: &self.settings, wanted };
        let source = Source::open_all(&[request], &workspace)?.remove(0);

        let columns = Columns::new(source.columns().names().iter().map(in_rules).collect(), matching);
        let rules = Rules::compile(&self.rules, &columns, self.context.clone())?;
        let chain_of =
            |(name, settings): &(String, _)| Ok((columns.require(name, "standardize")?, Chain::compile(settings)?));
        let chains = self.rules.standardize.chains.iter().map(chain_of).collect::<Result<_>>()?;
        // One state is one worker, which gets the rows in order. Only an error stops a scan.
        let mut states = [(Tracer { rules, chains }, Vec::new(), false)];
        let scanned = source.scan(&workspace, &mut states, |(tracer, rows, has_enough), record| {
            if record.role == Role::Data {
                record.check_width()?;
                rows.push(tracer.trace(&self.name, record));
            }
            *has_enough = rows.len() >= rows_max;
            if *has_enough { Err(Error::new(ErrorKind::Failed, "enough rows")) } else { Ok(()) }
        });
        let [(_, rows, has_enough)] = states;
        if has_enough { Ok(rows) } else { scanned.map(|_| rows) }
    }
}

struct Tracer {
    rules: Rules,
    /// The same chains as in `rules`, by column, to show their steps.
    chains: Vec<(usize, Chain)>,
}

impl Tracer {
    fn trace(&mut self, source: &str, record: &Record) -> SampleRow {
        let (scratch, mut cleansed) = (Bump::new(), Vec::new());
        let file_columns: Vec<usize> = (0..self.rules.address_parts().start).collect();
        let cells = record.cells(&file_columns, self.rules.columns().names().len(), &scratch);
        let inputs = cells.to_vec();
        let fate = self.rules.apply_keeping_raw(cells, &mut cleansed, &scratch, record.row);
        let names = self.rules.columns().names();
        let failed_step =
            self.rules.failed_steps().first().map(|step| format!("{:?} cannot be computed", names[step.column]));
        let row_error = fate.as_ref().err().map(|error| error.message().to_owned()).or(failed_step);
        let row_status = match fate {
            Ok(Fate::Kept) if row_error.is_none() => "kept",
            Ok(Fate::Skipped) => "skipped",
            Ok(Fate::Filtered) => "filtered",
            _ => "error",
        };

        let mut traced = Vec::new();
        for column in self.rules.reads().iter().copied().chain(self.rules.address_parts().end..names.len()) {
            let input = inputs[column].text;
            let mut trace = match self.chains.iter_mut().find(|(own, _)| *own == column) {
                Some((_, chain)) => chain.trace(input),
                None => {
                    let (input, output) = (input.to_owned(), input.to_owned());
                    Trace { input, output, status: Status::Unchanged, steps: Vec::new(), parts: None }
                }
            };
            let later = [("cleanse", cleansed.get(column)), ("normalization", fate.is_ok().then(|| &cells[column]))];
            for (standardizer, cell) in later {
                let Some(cell) = cell.filter(|cell| cell.text != trace.output) else { continue };
                trace.steps.push(StepTrace { standardizer, output: cell.text.to_owned(), status: Status::Changed });
                trace.output = cell.text.to_owned();
                trace.status = if cell.text == input { Status::Unchanged } else { Status::Changed };
            }
            traced.push((names[column].clone(), trace));
        }
        let (source, file) = (source.to_owned(), record.path().to_owned());
        SampleRow {
            place: Place { source, file, line: record.line, row: record.row, row_status, row_error },
            cells: traced,
        }
    }
}
