//! The columns in which the page and the workbook list each kind of event.

use super::flat::{Alternative, push_ids};
use super::view::{Column, Content, Value};
use super::{Event, Heading, Row, RowName};
use crate::matching::kind::{Kind, Reason};

/// What a column shows of a row.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Id,
    Date,
    Reference,
    Name,
    Amount,
    File,
    Line,
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Group,
    GroupKey,
    /// Of the one row on the line.
    Own(Part),
    /// Of the left (0) or the right (1) row.
    Half(usize, Part),
    Currency,
    Difference,
    Days,
    Checked,
    Actual,
    Expected,
    Pass,
    Score,
    Note,
}

pub(super) struct Listing<'h> {
    heading: &'h Heading,
    kind: Kind,
    fields: Vec<Field>,
}

impl<'h> Listing<'h> {
    /// A page has less room than a workbook, so it takes the listing that `is_brief`.
    pub fn new(heading: &'h Heading, kind: Kind, is_brief: bool) -> Listing<'h> {
        use Kind::*;
        const PARTS: [Part; 7] =
            [Part::Id, Part::File, Part::Line, Part::Date, Part::Reference, Part::Name, Part::Amount];
        let is_pair = matches!(kind, Match | AmountDiff | TimingDiff);
        let is_open = matches!(kind, UnmatchedLeft | UnmatchedRight | SubsetSumSkipped);
        let is_one_sided = is_open || kind.is_financial() || matches!(kind, Duplicate | Offset);
        let mut fields = Vec::new();
        let mut add = |is_shown: bool, more: &[Field]| fields.extend(more.iter().filter(|_| is_shown));
        add(!is_pair && !is_open && !kind.is_financial(), &[Field::Group]);
        add(matches!(kind, Duplicate | AmbiguousGroup), &[Field::GroupKey]);
        add(is_one_sided, &PARTS.map(Field::Own));
        add(!is_one_sided, &PARTS.map(|part| Field::Half(0, part)));
        add(!is_one_sided, &PARTS.map(|part| Field::Half(1, part)));
        add(kind.is_financial(), &[Field::Checked, Field::Actual, Field::Expected]);
        add(kind.is_financial() || kind.is_amount_diff(), &[Field::Difference]);
        add(!is_brief || !heading.summary.by_currency.is_empty(), &[Field::Currency]);
        add(kind.is_timing_diff(), &[Field::Days]);
        add(!is_brief && !is_one_sided, &[Field::Pass]);
        add(!is_brief && is_pair, &[Field::Score]);
        add(is_open, &[Field::Note]);
        fields.retain(|field| !is_brief || !matches!(field, Field::Half(_, Part::File | Part::Line)));
        Listing { heading, kind, fields }
    }

    pub fn columns(&self) -> Vec<Column> {
        let sides = self.heading.side_names();
        let of_part = |part| match part {
            Part::Id => Column::new("Row", Content::Short),
            Part::Date => Column::new("Date", Content::Short).marked(self.kind.is_timing_diff()),
            Part::Reference => Column::new("Reference", Content::Text),
            Part::Name => Column::new("Name", Content::Text),
            Part::Amount => Column::new("Amount", Content::Number).marked(self.kind.is_amount_diff()),
            Part::File => Column::new("File", Content::Text),
            Part::Line => Column::new("Line", Content::Number),
        };
        let of_field = |field: &Field| match *field {
            Field::Group => Column::new("Group", Content::Number),
            Field::GroupKey => Column::new("Key", Content::Text),
            Field::Own(part) => of_part(part),
            Field::Half(side, part) => of_part(part).under(&sides[side]),
            Field::Currency => Column::new("Currency", Content::Short),
            Field::Difference => Column::new("Difference", Content::Number).marked(self.kind.is_exception()),
            Field::Days => Column::new("Days apart", Content::Number).marked(true),
            Field::Checked => Column::new("Field", Content::Short),
            Field::Actual => Column::new("Actual", Content::Number),
            Field::Expected => Column::new("Expected", Content::Number),
            Field::Pass => Column::new("Pass", Content::Text),
            Field::Score => Column::new("Score", Content::Number),
            Field::Note => Column::new("Note", Content::Text),
        };
        self.fields.iter().map(of_field).collect()
    }

    /// One value for each column.
    pub fn values<'a>(&self, event: &Event<'a>, alternative: Alternative) -> impl Iterator<Item = Value<'a>> {
        self.fields.iter().map(move |&field| self.value(field, event, alternative).unwrap_or_default())
    }

    fn value<'a>(&self, field: Field, event: &Event<'a>, alternative: Alternative) -> Option<Value<'a>> {
        let money = |minor: i128| self.heading.money(minor, event.currency());
        let of_row = |row: &Row<'a>, part| match part {
            Part::Id => Value::text(ids(&[row.name])),
            Part::Date => Value::Date(row.transaction.date),
            Part::Reference => Value::text(row.transaction.reference),
            Part::Name => Value::text(row.transaction.name),
            Part::Amount => money(row.transaction.amount.into()),
            Part::File => Value::text(row.file),
            Part::Line => Value::count(row.line),
        };
        Some(match field {
            Field::Group if alternative.0 > 0 => Value::text(format!("{}.{}", event.ordinal + 1, alternative.0)),
            Field::Group => Value::count(event.ordinal + 1),
            Field::GroupKey => Value::text(event.group_key()),
            Field::Own(part) => of_row(event.row, part),
            Field::Half(side, part) => of_row(event.halves()[side]?, part),
            Field::Currency => Value::text(event.currency()),
            Field::Difference => money(event.check.map(|check| check.diff_minor.into()).or(event.shown_diff_minor())?),
            Field::Days => Value::count(event.shown_days_diff()?),
            Field::Checked => Value::text(event.check?.field),
            Field::Actual => money(event.check?.actual.into()),
            Field::Expected => money(event.check?.expected.into()),
            Field::Pass => Value::text(event.pass?),
            Field::Score => Value::ratio(event.score?),
            Field::Note => Value::text(note(event)),
        })
    }
}

impl<'a> Event<'a> {
    /// The currency of its line. A row without one takes that of its partner.
    pub(super) fn currency(&self) -> &'a str {
        let own = self.row.transaction.currency;
        self.right.filter(|_| own.is_empty()).map_or(own, |right| right.transaction.currency)
    }
}

fn ids(names: &[RowName<'_>]) -> String {
    let mut text = Vec::new();
    push_ids(&mut text, names, |out, source| out.extend_from_slice(source.as_bytes()));
    String::from_utf8(text).expect("names are text")
}

fn note(event: &Event<'_>) -> String {
    let near = event.near.map(|near| format!("Same reference as {}", ids(&[near])));
    let candidates = (!event.candidates.is_empty()).then(|| format!("Candidates: {}", ids(event.candidates)));
    let reason = event.reason.map(|reason| match reason {
        Reason::CandidateLimitExceeded => "Too many candidates".to_owned(),
        Reason::Timeout => "The search ran out of steps".to_owned(),
    });
    [near, candidates, reason].into_iter().flatten().collect::<Vec<_>>().join(". ")
}
