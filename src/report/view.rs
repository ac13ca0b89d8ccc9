//! What a report for people says, apart from how a page or a workbook shows it. Pairs and table jobs both fill it in.

use std::borrow::Cow;

use crate::value::Date;

/// The content of one cell.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Value<'a> {
    #[default]
    Empty,
    Text(Cow<'a, str>),
    /// `digits` times ten to the power of minus `decimals`: a count, or exact money.
    Number {
        digits: i128,
        decimals: u32,
    },
    Date(Date),
}

impl<'a> Value<'a> {
    pub fn text(text: impl Into<Cow<'a, str>>) -> Value<'a> {
        Value::Text(text.into())
    }

    pub fn count(count: impl Into<i128>) -> Value<'a> {
        Value::Number { digits: count.into(), decimals: 0 }
    }

    /// A rate or a score, to two decimals.
    pub fn ratio(ratio: f64) -> Value<'a> {
        Value::Number { digits: (ratio * 100.0).round() as i128, decimals: 2 }
    }

    /// As a person reads it: `-1,234.50`, `2026-03-02`, or `2026-03-02 14:30:00`.
    pub fn shown(&self) -> Cow<'_, str> {
        match self {
            Value::Empty => "".into(),
            Value::Text(text) => text.as_ref().into(),
            Value::Number { digits, decimals } => grouped(*digits, *decimals as usize).into(),
            Value::Date(date) => date.to_string()[..if date.second == 0 { 10 } else { 19 }].replace('T', " ").into(),
        }
    }
}

/// `digits` with that many decimals, as in `-1,234.50`.
pub fn grouped(digits: i128, decimals: usize) -> String {
    let padded = format!("{:01$}", digits.unsigned_abs(), decimals + 1);
    let (whole, fraction) = padded.split_at(padded.len() - decimals);
    let mut text = String::from(if digits < 0 { "-" } else { "" });
    for (at, digit) in whole.char_indices() {
        text.extend((at > 0 && (whole.len() - at).is_multiple_of(3)).then_some(','));
        text.push(digit);
    }
    if decimals > 0 { text + "." + fraction } else { text }
}

/// `1 row`, or `1,200 rows`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count.into(), 0), if count == 1 { "" } else { "s" })
}

/// What a column holds, which decides its width, alignment and order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    /// An id, a date or a code, which is never wrapped.
    Short,
    Text,
    Number,
}

#[derive(Clone, Debug)]
pub(crate) struct Column {
    /// The side that it shares with its neighbours. Empty for none.
    pub group: String,
    pub title: String,
    pub content: Content,
    /// Whether this is where the two sides differ.
    pub is_marked: bool,
}

impl Column {
    pub fn new(title: &str, content: Content) -> Column {
        Column { group: String::new(), title: title.to_owned(), content, is_marked: false }
    }

    pub fn under(self, group: &str) -> Column {
        Column { group: group.to_owned(), ..self }
    }

    pub fn marked(self, is_marked: bool) -> Column {
        Column { is_marked, ..self }
    }
}

/// A small table that is held whole.
pub(crate) struct Panel {
    pub title: &'static str,
    pub note: String,
    pub columns: Vec<Column>,
    pub lines: Vec<Line>,
}

pub(crate) struct Line {
    pub values: Vec<Value<'static>>,
    pub is_total: bool,
}

impl Panel {
    pub fn new(title: &'static str, note: &str, columns: Vec<Column>) -> Panel {
        Panel { title, note: note.to_owned(), columns, lines: Vec::new() }
    }

    pub fn push(&mut self, values: impl IntoIterator<Item = Value<'static>>) {
        self.lines.push(Line { values: values.into_iter().collect(), is_total: false });
    }

    pub fn push_total(&mut self, values: impl IntoIterator<Item = Value<'static>>) {
        self.lines.push(Line { values: values.into_iter().collect(), is_total: true });
    }
}

/// One headline figure.
pub(crate) struct Tile {
    pub label: String,
    pub value: Value<'static>,
    /// Stands after the value, such as `%` or `EUR`.
    pub unit: String,
}

impl Tile {
    pub fn new(label: impl Into<String>, value: Value<'static>, unit: &str) -> Tile {
        Tile { label: label.into(), value, unit: unit.to_owned() }
    }
}

/// Whether something is fine, worth a look, or open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    Good,
    Differing,
    Open,
}

/// Named counts: a bar chart on a page, and two columns in a workbook.
pub(crate) struct Tally {
    pub title: &'static str,
    pub counts: Vec<(String, u64, Tone)>,
}

/// All of a report but its lists.
pub(crate) struct Overview {
    pub title: String,
    pub subtitle: String,
    pub is_clean: bool,
    pub verdict: String,
    /// A sentence or two under the verdict.
    pub detail: String,
    pub tiles: Vec<Tile>,
    pub tallies: Vec<Tally>,
    /// Where every row went.
    pub proof: Panel,
    pub panels: Vec<Panel>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_shown_exactly() {
        let cases = [(0, 2, "0.00"), (-5, 2, "-0.05"), (123_456, 0, "123,456"), (-123_456_789, 3, "-123,456.789")];
        for (digits, decimals, text) in cases {
            assert_eq!(Value::Number { digits, decimals }.shown(), text);
        }
        assert_eq!(Value::Number { digits: i64::MIN.into(), decimals: 2 }.shown(), "-92,233,720,368,547,758.08");
    }
}
