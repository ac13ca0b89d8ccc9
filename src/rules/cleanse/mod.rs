//! Cleansing: ordered rules that mend a bad cell, drop its row or stop the run.
//!
//! Each watched cell is classified once. The rules are walked only if one of them is sure to match.

mod classify;
mod settings;

use bumpalo::Bump;
use classify::{Classifier, Mask, bit};
pub use settings::{Action, CleanseRule, CleanseSettings, Condition};

use super::engine::{Fate, RuleContext};
use super::number;
use super::quality::{CleanseCounts, DataQuality, Example, RuleQuality};
use super::scalar::Scalar;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::value::{Cell, CellKind, Columns, Sign};

/// The cleansing rules, bound to a file's columns.
#[derive(Clone, Debug)]
pub(super) struct Cleanser {
    classifier: Classifier,
    watched: Vec<Watched>,
    /// The name of each watched column.
    names: Vec<String>,
    rules: Vec<Rule>,
}

/// A column that some rule tests.
#[derive(Clone, Copy, Debug)]
struct Watched {
    column: usize,
    /// The conditions of the rules that test it.
    asked: Mask,
    /// Those of them that its cell meets now.
    met: Mask,
}

#[derive(Clone, Debug)]
struct Rule {
    condition: Condition,
    action: Action,
    /// Positions in `watched`.
    fields: Vec<usize>,
    /// What `replace` or `null` puts in the cell.
    value: Scalar,
    /// The conditions that the value meets.
    value_meets: Mask,
}

impl Cleanser {
    /// The first `input_count` columns are the file's own. Adds a blank tally for each rule to `quality`.
    pub fn compile(
        settings: &CleanseSettings,
        columns: &Columns,
        input_count: usize,
        context: &RuleContext,
        quality: &mut DataQuality,
    ) -> Result<Cleanser> {
        let classifier = Classifier { amounts: context.amounts, whitespace_is_empty: settings.whitespace_empty };
        let mut cleanser = Cleanser { classifier, watched: Vec::new(), names: Vec::new(), rules: Vec::new() };
        let mut places = vec![None; columns.names().len()];
        for (at, &CleanseRule { ref fields, condition, action, ref value }) in settings.rules.iter().enumerate() {
            let setting = format!("cleanse.rules[{at}].fields");
            let mut fields: Vec<usize> = match fields.as_slice() {
                [] => (0..input_count).collect(),
                names => names.iter().map(|name| columns.require(name, &setting)).collect::<Result<_>>()?,
            };
            for field in &mut fields {
                *field = *places[*field].get_or_insert_with(|| {
                    cleanser.watched.push(Watched { column: *field, asked: 0, met: 0 });
                    cleanser.names.push(columns.names()[*field].clone());
                    cleanser.watched.len() - 1
                });
                cleanser.watched[*field].asked |= bit(condition);
            }
            let mut value = value.as_ref().map_or(Scalar { text: String::new(), kind: CellKind::Null }, typed);
            let value_meets = cleanser.classifier.classify(Cell { text: &value.text, kind: value.kind }, Mask::MAX);
            let mark = context.amounts.decimal();
            if value.kind == CellKind::Number && mark != '.' && value.text.contains('.') {
                value = Scalar { text: value.text.replace('.', &mark.to_string()), kind: CellKind::Text };
            }
            cleanser.rules.push(Rule { condition, action, fields, value, value_meets });
            quality.cleanse.push(RuleQuality { rule: at + 1, condition, action, counts: CleanseCounts::default() });
        }
        quality.examples_max = settings.log_limit;
        Ok(cleanser)
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.watched.iter().map(|watched| watched.column)
    }

    #[inline]
    pub fn apply<'a>(
        &mut self,
        cells: &mut [Cell<'a>],
        scratch: &'a Bump,
        row: u64,
        quality: &mut DataQuality,
    ) -> Result<Fate> {
        let mut met = 0;
        for watched in &mut self.watched {
            watched.met = self.classifier.classify(cells[watched.column], watched.asked);
            met |= watched.met;
        }
        if met == 0 { Ok(Fate::Kept) } else { self.walk_rules(met, cells, scratch, row, quality) }
    }

    /// `met_anywhere` holds at least the conditions that some cell of the row meets.
    fn walk_rules<'a>(
        &mut self,
        mut met_anywhere: Mask,
        cells: &mut [Cell<'a>],
        scratch: &'a Bump,
        row: u64,
        quality: &mut DataQuality,
    ) -> Result<Fate> {
        for (at, rule) in self.rules.iter().enumerate() {
            let Rule { condition, action, .. } = *rule;
            if met_anywhere & bit(condition) == 0 {
                continue;
            }
            for &field in &rule.fields {
                let watched = &mut self.watched[field];
                if watched.met & bit(condition) == 0 {
                    continue;
                }
                quality.note(row, || Example {
                    rule: at + 1,
                    row,
                    field: self.names[field].clone(),
                    condition,
                    action,
                });
                let (counts, cell) = (&mut quality.cleanse[at].counts, &mut cells[watched.column]);
                counts.matches += 1;
                let (mended, meets) = match action {
                    Action::Replace | Action::Null => {
                        (Cell { text: scratch.alloc_str(&rule.value.text), kind: rule.value.kind }, rule.value_meets)
                    }
                    Action::Positive | Action::Negative => {
                        let sign = if action == Action::Negative { Sign::Negative } else { Sign::Positive };
                        let Some((signed, meets)) = self.classifier.force_sign(*cell, sign, scratch) else {
                            counts.not_applied += 1;
                            continue;
                        };
                        (signed, meets | (watched.met & bit(Condition::Text)))
                    }
                    Action::SkipRow => {
                        counts.rows_skipped += 1;
                        return Ok(Fate::Skipped);
                    }
                    Action::Error => return Err(refusal(at + 1, row, &self.names[field], condition)),
                };
                counts.cells_changed += u64::from(mended.text != cell.text);
                *cell = mended;
                watched.met = meets & watched.asked;
                met_anywhere |= watched.met;
            }
        }
        Ok(Fate::Kept)
    }
}

/// A config's value in the form that a cell of its kind has.
fn typed(value: &Scalar) -> Scalar {
    let text = match value.kind {
        CellKind::Number => number::typed(&value.text).unwrap_or_default(),
        CellKind::Boolean => {
            ["true", "yes", "on", "y"].iter().any(|word| word.eq_ignore_ascii_case(&value.text)).to_string()
        }
        _ => value.text_or_empty().to_owned(),
    };
    Scalar { text, kind: value.kind }
}

/// The value stays out of the message, which may end up in a log.
#[cold]
fn refusal(rule: usize, row: u64, field: &str, condition: Condition) -> Error {
    let (field, condition) = (quoted(field), condition.name());
    let message = format!("DATA_QUALITY: cleansing rule {rule} matched data row {row}: field {field} is `{condition}`");
    Error::new(ErrorKind::DataQuality, message)
        .with_help("correct the row, or give the rule an action other than `error`")
}
