//! Gives the columns of one file their roles, and writes down the settings that read it.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Serialize;

use super::draft::{Choice, Setting, SourceDraft, yaml_text};
use super::money::{Agreement, Money, Rank};
use super::survey::Survey;
use super::tally::Tally;
use super::words::{self, is_among, mentions};
use super::{footer, share};
use crate::error::quoted;
use crate::source::FileType;
use crate::value::{AmountFormat, Cell, Currency, DateFormat};

/// The column that was found for one role.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Mapping {
    /// `date`, `amount`, `debit`, `credit`, `reference`, `currency` or `name`.
    pub role: &'static str,
    /// Empty if none was found.
    pub column: String,
    /// From 0 to 1: how well the column's cells and heading suit the role.
    pub confidence: f64,
    /// How far that is ahead of the next column's.
    pub lead: f64,
    /// Whether nothing about it needs an answer.
    pub ready: bool,
    /// The other columns that could have the role, best first.
    pub alternatives: Vec<Alternative>,
    /// What needs an answer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<String>,
}

/// A column that was passed over.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Alternative {
    /// Its name.
    pub column: String,
    /// From 0 to 1.
    pub confidence: f64,
}

/// One source's draft, as it is being written.
pub struct Roles<'a> {
    pub survey: &'a Survey,
    pub draft: SourceDraft,
    pub mappings: Vec<Mapping>,
    taken: Vec<usize>,
    /// The questions that a mapping has as its reasons already.
    questions_mapped: usize,
}

impl<'a> Roles<'a> {
    /// Starts with the settings that the reader cannot find by itself.
    pub fn new(name: &str, path: String, survey: &'a Survey) -> Roles<'a> {
        let mut draft =
            SourceDraft { name: name.to_owned(), path, columns: survey.names().to_vec(), ..Default::default() };
        draft.settings.extend(survey.file.encoding.iter().map(|label| Setting::text("encoding", label)));
        draft.settings.extend(survey.file.sheet.iter().map(|sheet| Setting::text("sheet", sheet)));
        if !survey.settings.has_header {
            draft.set(Setting::new("header", false).because("columns are positions, from 1"));
            let delimiter = survey.settings.delimiter.filter(|&byte| byte != b',' && survey.file_type == FileType::Csv);
            draft.settings.extend(delimiter.map(|byte| Setting::text("delimiter", &char::from(byte).to_string())));
            let skipped = survey.settings.skip_rows.filter(|&lines| lines > 0);
            draft.settings.extend(skipped.map(|lines| Setting::new("skip_rows", lines)));
        }
        Roles { survey, draft, mappings: Vec::new(), taken: Vec::new(), questions_mapped: 0 }
    }

    pub fn name_of(&self, column: usize) -> &'a str {
        &self.survey.names()[column]
    }

    fn column_setting(&self, key: &'static str, column: usize) -> Setting {
        let has_header = self.survey.settings.has_header;
        if has_header { Setting::text(key, self.name_of(column)) } else { Setting::new(key, column + 1) }
    }

    /// Sets `key` to the column, which no other role may then have.
    pub fn take(&mut self, key: &'static str, column: usize, comment: Option<String>) {
        self.draft.set(Setting { comment, ..self.column_setting(key, column) });
        self.taken.push(column);
    }

    /// Records the columns that could have a role, best first, with the questions asked since the last role.
    pub fn map(&mut self, role: &'static str, ranked: impl IntoIterator<Item = (usize, f64)>) {
        let rounded = |score: f64| (score * 100.0).round() / 100.0;
        let alternative = |(at, score)| Alternative { column: self.name_of(at).to_owned(), confidence: rounded(score) };
        let mut ranked = ranked.into_iter().map(alternative);
        let Alternative { column, confidence } =
            ranked.next().unwrap_or(Alternative { column: String::new(), confidence: 0.0 });
        let alternatives: Vec<Alternative> = ranked.take(3).collect();
        let lead = rounded(confidence - alternatives.first().map_or(0.0, |next| next.confidence)).max(0.0);
        let reasons: Vec<String> =
            self.draft.questions[self.questions_mapped..].iter().map(ToString::to_string).collect();
        self.questions_mapped = self.draft.questions.len();
        self.mappings.push(Mapping {
            role,
            column,
            confidence,
            lead,
            ready: reasons.is_empty(),
            alternatives,
            reasons,
        });
    }

    pub fn date(&mut self) {
        let rows = self.survey.counts.rows;
        let score = |name: &str, tally: &Tally| {
            let heading = match () {
                () if mentions(name, words::OTHER_DATE) => 0.7,
                () if mentions(name, words::BOOKED) => 1.0,
                () if mentions(name, words::DATE) => 0.9,
                () => 0.8,
            };
            // A column with a gap would stop the run, whatever it is called.
            if tally.dates.fits() == rows { heading } else { heading * share(tally.dates.fits(), rows) / 2.0 }
        };
        let dated = self.survey.columns().filter(|(_, _, tally)| tally.holds_dates());
        let mut ranked: Vec<(usize, f64)> = dated.map(|(at, name, tally)| (at, score(name, tally))).collect();
        ranked.sort_by(|one, other| other.1.total_cmp(&one.1));
        match ranked.first() {
            Some(&(column, _)) => {
                let other = ranked.get(1).map(|(other, _)| format!("{} holds dates too", quoted(self.name_of(*other))));
                self.take("date_col", column, other);
                self.date_layout(column);
            }
            None => {
                self.draft.ask(Some("date_col"), "no column holds dates in a usual layout".to_owned(), Vec::new());
                self.draft.ask(
                    Some("date_layout"),
                    "the dates need a layout, such as \"%d/%m/%Y\"".to_owned(),
                    Vec::new(),
                );
            }
        }
        self.map("date", ranked);
    }

    fn date_layout(&mut self, column: usize) {
        let dates = &self.survey.counts.columns[column].dates;
        let layout = |format: &DateFormat| Setting::text("date_layout", &format.layouts()[0]);
        if let Some((rivals, dispute)) = dates.rivals() {
            let choice = |format: &DateFormat| {
                let (year, month, day) = format.read(Cell::text(&dispute.text)).unwrap_or_default().year_month_day();
                Choice { meaning: format!("{year}-{month:02}-{day:02}"), settings: vec![layout(format)] }
            };
            let (name, text) = (quoted(self.name_of(column)), quoted(&dispute.text));
            let text = format!("every date in {name}, such as {text}, can be read day first or month first");
            return self.draft.ask(Some("date_layout"), text, rivals.into_iter().map(choice).collect());
        }
        let example = self.survey.values(column).next().unwrap_or_default();
        self.draft.set(layout(dates.best()).because(format!("as in {example}")));
        if ["Z07", "-0700", "MST"].iter().any(|zone| dates.best().layouts()[0].contains(zone)) {
            self.draft.notes.push("Each date keeps its own offset. Set tz to count days in one zone.".to_owned());
        }
    }

    fn money_settings(&self, money: &Money) -> Vec<Setting> {
        let mut settings = match money.debit {
            Some(debit) => {
                vec![self.column_setting("debit_col", debit), self.column_setting("credit_col", money.column)]
            }
            None => vec![self.column_setting("amount_col", money.column)],
        };
        if money.debit_is_signed {
            settings.push(Setting::new("debit_is_signed", true).because("every debit carries its own minus"));
        }
        if let Some(signs) = &money.signs {
            let [negative, positive] = [signs.negative, signs.positive].map(|word| yaml_text(&word.to_uppercase()));
            settings.push(self.column_setting("sign_col", signs.column));
            settings.push(Setting::new("sign_values", format!("{{negative: [{negative}], positive: [{positive}]}}")));
        }
        settings
    }

    /// `best` are the readings that are as good as any, and `all` every reading.
    pub fn amount(&mut self, best: &[Money], all: &[Money], agreement: Agreement) {
        match best {
            [] => {
                let text = "no column holds amounts in every row; name it, or debit_col and credit_col";
                self.draft.ask(Some("amount_col"), text.to_owned(), Vec::new());
            }
            [money] if money.rank > Rank::Numbers || agreement.is_rule(agreement.agreeing()) => {
                self.money_settings(money).into_iter().for_each(|setting| self.draft.set(setting));
                self.marks(money);
            }
            [first, ..] => {
                let choice = |money: &Money| {
                    let example = money.columns().find_map(|column| self.survey.values(column).next());
                    Choice {
                        meaning: format!("such as {}", example.unwrap_or_default()),
                        settings: self.money_settings(money),
                    }
                };
                let choices = best.iter().map(choice).collect();
                self.draft.ask(Some("amount_col"), "it is not clear which column is the amount".to_owned(), choices);
                self.marks(first);
            }
        }
        self.taken.extend(
            best.iter().flat_map(|money| money.columns().chain(money.signs.as_ref().map(|signs| signs.column))),
        );
        let survey = self.survey;
        let scored = |money: &Money| {
            let tally = money.tally(survey);
            let heading = 1.0 - 0.15 * f64::from(Rank::Named as u8 - money.rank as u8);
            (money.column, heading * share(tally.amounts.fits(), tally.filled))
        };
        let others = all.iter().filter(|money| best.first().is_none_or(|first| first.column != money.column));
        match best.first().and_then(|money| Some((money.debit?, scored(money)))) {
            Some((debit, (credit, score))) => {
                self.map("debit", [(debit, score)]);
                self.map("credit", [(credit, score)]);
            }
            None => self.map("amount", best.first().into_iter().chain(others).map(scored)),
        }
    }

    fn marks(&mut self, money: &Money) {
        let settings = |format: &AmountFormat, is_explicit: bool| {
            let decimal = Some(format.decimal()).filter(|&mark| is_explicit || mark != '.');
            let marks = [("decimal", decimal), ("thousands", format.thousands())];
            marks.into_iter().filter_map(|(key, mark)| Some(Setting::text(key, &mark?.to_string()))).collect::<Vec<_>>()
        };
        let tally = money.tally(self.survey);
        let Some((rivals, dispute)) = tally.amounts.rivals() else {
            return self.draft.settings.extend(settings(tally.amounts.best(), false));
        };
        let choice = |format: &AmountFormat| {
            let value = format.read(Cell::text(&dispute.text)).and_then(|amount| amount.to_decimal());
            Choice { meaning: value.unwrap_or_default().normalize().to_string(), settings: settings(format, true) }
        };
        let text =
            format!("the mark in {} (line {}) may part decimals or thousands", quoted(&dispute.text), dispute.line);
        self.draft.ask(Some("decimal"), text, rivals.into_iter().map(choice).collect());
    }

    /// Takes the column of currency codes that is nearest to the amount, and returns the codes.
    pub fn currency(&mut self, money: Option<&Money>) -> &'a [String] {
        let score = |name: &str, tally: &Tally| {
            let codes = tally.codes.as_ref().filter(|codes| !codes.is_empty())?;
            let is_iso = |code: &String| Currency::from_typed(code).is_some();
            let are_words =
                codes.iter().all(|code| code.len() >= 3 && code.bytes().all(|byte| byte.is_ascii_alphabetic()));
            match (codes.iter().all(is_iso), mentions(name, words::CURRENCY)) {
                (true, true) => Some(1.0),
                (false, true) if are_words || codes.iter().any(is_iso) => Some(0.8),
                (true, false) if tally.filled == self.survey.counts.rows => Some(0.7),
                _ => None,
            }
        };
        let free = self.survey.columns().filter(|(at, ..)| !self.taken.contains(at));
        let mut ranked: Vec<(usize, f64)> =
            free.filter_map(|(at, name, tally)| Some((at, score(name, tally)?))).collect();
        let amount = money.map_or(0, |money| money.column);
        let is_full = |at: usize| self.survey.counts.columns[at].filled == self.survey.counts.rows;
        ranked.sort_by_key(|&(at, _)| (!is_full(at), at.abs_diff(amount), Reverse(at)));
        let Some(&(column, _)) = ranked.first() else { return &[] };
        self.take("currency_col", column, None);
        self.map("currency", ranked);
        self.survey.counts.columns[column].codes.as_deref().unwrap_or_default()
    }

    pub fn name(&mut self) {
        let survey = self.survey;
        let score = |at: usize, name: &str| match () {
            () if mentions(name, words::NAME) && !mentions(name, words::NOT_AMOUNT) => Some(1.0),
            () if mentions(name, words::NARRATIVE) => Some(0.8),
            () => survey.mostly(at, |text| text.contains(' ') && text.contains(char::is_alphabetic)).then_some(0.5),
        };
        let is_text = |tally: &Tally| tally.filled > 0 && !tally.holds_dates() && !tally.holds_amounts();
        let free = survey.columns().filter(|(at, _, tally)| !self.taken.contains(at) && is_text(tally));
        let mut ranked: Vec<(usize, f64)> = free.filter_map(|(at, name, _)| Some((at, score(at, name)?))).collect();
        ranked.sort_by(|one, other| other.1.total_cmp(&one.1));
        if let Some(&(column, _)) = ranked.first() {
            self.take("name_col", column, None);
            self.map("name", ranked);
        }
    }

    /// Deals with the rows that may be no transactions: a footer, rows without a date, and rows that never settled.
    pub fn other_rows(&mut self, money: Option<&Money>) {
        let (footer, stray) = footer::find(self.survey, money);
        if let Some(footer) = footer {
            self.draft.set(Setting::text("footer_starts", &footer.starts));
            if footer.is_total {
                self.draft.set(Setting::new("control_total", true).because("that row must equal the sum of the rows"));
            }
        }
        if let Some(row) = stray {
            let cells: Vec<&str> = row.cells().map(|cell| cell.text).collect();
            let text = format!(
                "line {} has no date like the other rows: {}; correct it, list its layout in date_layout, or leave it \
                 out with row_filters or footer_starts",
                row.line,
                quoted(&cells.join(", "))
            );
            self.draft.ask(None, text, Vec::new());
        }
        for (_, name, tally) in self.survey.columns() {
            if let Some(state) =
                tally.codes.iter().flatten().find(|code| is_among(&code.to_lowercase(), words::UNSETTLED))
            {
                let (name, state) = (quoted(name), quoted(state));
                self.draft
                    .notes
                    .push(format!("Some rows have {state} in {name}. They count unless row_filters drops them."));
            }
        }
    }
}
