//! Makes events of verdicts and their rows, and carries the notes on a row over to its event.

use super::event::{Event, Row, RowName};
use super::wishes::shown_rows;
use crate::error::Result;
use crate::matching::Books;
use crate::matching::kind::{Kind, Reason};
use crate::matching::plan::{GroupBy, Method};
use crate::matching::verdict::{NO_STEP, Step, Verdict};
use crate::source::{RowId, Wish};

/// What a page has said so far.
pub struct Story<'e> {
    books: &'e Books<'e>,
    kind: Kind,
    events: u64,
    /// The row that the notes below are about.
    pub noted_row: u64,
    near: Option<RowName<'e>>,
    candidates: Vec<RowName<'e>>,
    reason: Option<Reason>,
}

impl<'e> Story<'e> {
    pub fn new(books: &'e Books<'e>, kind: Kind, events: u64) -> Story<'e> {
        Story { books, kind, events, noted_row: 0, near: None, candidates: Vec::new(), reason: None }
    }

    /// Tells verdicts for as long as `rows`, which go by source, have theirs. Returns how many that was.
    #[inline(always)]
    pub fn tell_any<'v>(
        &mut self,
        verdicts: impl Iterator<Item = (u64, &'v [u8])>,
        rows: &mut [std::slice::Iter<Row>],
        each: &mut impl FnMut(&Event) -> Result<()>,
    ) -> Result<usize> {
        let mut told = 0;
        for (lead, body) in verdicts {
            let (verdict, step, copy) = Verdict::read(body);
            let mut next = |wish: Wish| rows[self.books.position_of(wish.id)].next();
            let [row, right] = shown_rows(lead, verdict, copy);
            let (row, right) = (row.map(&mut next), right.map(&mut next));
            if matches!(row, Some(None)) || matches!(right, Some(None)) {
                break;
            }
            self.follow(lead, verdict);
            if let Some(row) = row.flatten() {
                let mut event = self.event((verdict, step), row);
                right.flatten().inspect(|right| set_pair(&mut event, row, right));
                each(&event)?;
            }
            told += 1;
        }
        Ok(told)
    }

    /// As [`Story::tell_any`] for verdicts that are [alike](super::wishes::Alike), so that one event serves them all.
    #[inline(always)]
    pub fn tell_alike(
        &mut self,
        step: Step,
        rows: &[Row],
        rights: Option<&[Row]>,
        each: &mut impl FnMut(&Event) -> Result<()>,
    ) -> Result<usize> {
        let verdict = rights.map_or(Verdict::Single, |_| Verdict::Pair { right: RowId::default(), score: None });
        let rows = &rows[..rights.map_or(rows.len(), |rights| rights.len().min(rows.len()))];
        let mut event = Event { near: None, candidates: &[], reason: None, ..self.event((verdict, step), &rows[0]) };
        for (at, row) in rows.iter().enumerate() {
            (event.ordinal, event.row) = (self.events + at as u64, row);
            rights.inspect(|rights| set_pair(&mut event, row, &rights[at]));
            each(&event)?;
        }
        self.events += rows.len() as u64;
        Ok(rows.len())
    }

    #[inline(always)]
    fn follow(&mut self, lead: u64, verdict: Verdict) {
        let books = self.books;
        if self.noted_row != lead {
            (self.noted_row, self.near, self.reason) = (lead, None, None);
            self.candidates.clear();
        }
        let name = |id: RowId| {
            let source_position = books.position_of(id);
            let source = &books.books[source_position].source;
            RowName { source: source.name(), source_position, number: source.row_of(id) }
        };
        match verdict {
            Verdict::Near(id) => self.near = Some(name(id)),
            Verdict::PassedOver(reason) => self.reason = Some(reason),
            Verdict::Candidates(ids) => {
                self.candidates = ids.as_chunks().0.iter().map(|id| name(RowId(u64::from_ne_bytes(*id)))).collect();
            }
            Verdict::Skipped(reason) => (self.reason, self.events) = (Some(reason), self.events + 1),
            Verdict::Member { member, .. } => self.events += u64::from(member.position == 0),
            Verdict::Pair { .. } | Verdict::Single | Verdict::Check(_) => self.events += 1,
        }
    }

    #[inline(always)]
    fn event<'a>(&'a self, (verdict, step): (Verdict, Step), row: &'a Row<'a>) -> Event<'a> {
        let passes = &self.books.plan.passes;
        let is_made_by_pass = step != NO_STEP && !matches!(verdict, Verdict::Single | Verdict::Check(_));
        // Steps count on through the counterparts. Most jobs have one, and are spared the division.
        let pass_of = |step: usize| passes.get(step).unwrap_or_else(|| &passes[step % passes.len()]);
        let method = is_made_by_pass.then(|| &pass_of(step.into()).method);
        let mut event = Event {
            kind: self.kind,
            ordinal: self.events.wrapping_sub(1),
            row,
            right: None,
            member: None,
            pass: method.map(Method::name),
            group_by: match method {
                Some(Method::OneToMany(key) | Method::ManyToOne(key) | Method::ManyToMany(key)) => *key,
                _ => GroupBy::GroupKey,
            },
            score: None,
            phonetic: match method {
                Some(Method::Names(settings)) => settings.phonetic.map(|codec| codec.name()),
                _ => None,
            },
            diff_minor: 0,
            days_diff: 0,
            near: self.near,
            candidates: &self.candidates,
            reason: self.reason,
            check: None,
        };
        match verdict {
            Verdict::Pair { score, .. } => event.score = score,
            Verdict::Member { member, diff_minor, days, .. } => {
                (event.member, event.diff_minor, event.days_diff) = (Some(member), diff_minor, days);
            }
            Verdict::Check(position) => event.check = row.transaction.checks.get(position as usize),
            _ => {}
        }
        event
    }
}

#[inline(always)]
fn set_pair<'a>(event: &mut Event<'a>, left: &'a Row<'a>, right: &'a Row<'a>) {
    (event.row, event.right) = (left, Some(right));
    event.diff_minor = i128::from(left.transaction.amount) - i128::from(right.transaction.amount);
    event.days_diff = left.transaction.date.day.abs_diff(right.transaction.date.day);
}
