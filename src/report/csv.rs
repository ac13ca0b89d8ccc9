//! `csv`: one line for each pair, open row or member of a group, and the summary last.

use std::io::Write;

use super::escape::{push_csv_cell, push_csv_cell_with};
use super::flat::{Alternative, push_ids};
use super::format::send;
use super::json_text::{Piece, push_score};
use super::{Event, Events, Heading, Row, RowName};
use crate::error::Result;
use crate::matching::kind::Kind;
use crate::matching::summary::{Money, Summary};
use crate::short::{Append, Pen, push_integer};
use crate::simd::{self, VectorTask, Vectors};

const HEADER: &str = "type,left_id,left_date,left_amount_minor,left_ref,left_name,left_currency,\
    right_id,right_date,right_amount_minor,right_ref,right_name,right_currency,\
    diff_minor,days_diff,source,reference,dup_count,\
    total_left,total_right,matched,unmatched_left,unmatched_right,amount_diff_count,timing_diff_count,duplicate_count,\
    match_rate_pct,matched_amount_left,matched_amount_right,unmatched_amount_left,unmatched_amount_right,\
    amount_diff_total,total_discrepancy,reconciled_rate_pct,\
    financial_field,financial_actual,financial_expected,financial_diff_minor,financial_status,\
    group_id,pass,score,near,candidates,reason\n";

pub(super) fn write(heading: &Heading, events: &mut Events, out: &mut (dyn Write + Send)) -> Result<()> {
    send(out, HEADER.as_bytes())?;
    let ids = &Ids::new(heading.sources.iter().map(String::as_str));
    let encode =
        |event: &Event, alternative, out: &mut Vec<u8>| simd::run_fastest(Line { event, alternative, ids, out });
    events.render_lines(encode, |block| send(out, block))?;
    send(out, &summary_lines(&heading.summary))
}

/// Writes ids, which need no care unless the name of a source does.
pub(super) struct Ids {
    /// By source, all before the number. Empty if any needs care.
    plain_starts: Vec<Piece>,
}

impl Ids {
    pub fn new<'a>(sources: impl IntoIterator<Item = &'a str>) -> Ids {
        let plain_start = |source: &str| {
            let (start, mut cell) = (format!("{source}-"), Vec::new());
            push_csv_cell(&mut cell, &start);
            (cell == start.as_bytes()).then(|| Piece::new(|out| *out = cell))
        };
        Ids { plain_starts: sources.into_iter().map(plain_start).collect::<Option<_>>().unwrap_or_default() }
    }

    #[inline(always)]
    fn push_one(&self, out: &mut impl Append, name: RowName<'_>) {
        let Some(start) = self.plain_starts.get(name.source_position) else {
            return out.with_vec(|out| self.push(out, &[name]));
        };
        start.push(out);
        push_integer(out, name.number);
    }

    #[inline(never)]
    pub fn push(&self, out: &mut Vec<u8>, names: &[RowName<'_>]) {
        let start = out.len();
        push_ids(out, names, |out, source| out.append_short(source.as_bytes()));
        if self.plain_starts.is_empty() {
            escape_from(out, start);
        }
    }
}

#[cold]
fn escape_from(out: &mut Vec<u8>, start: usize) {
    let cell = out.split_off(start);
    push_csv_cell(out, &String::from_utf8_lossy(&cell));
}

/// Starts as many cells, all but the last of which stay empty.
#[inline(always)]
fn skip<const CELLS: usize>(out: &mut impl Append) {
    out.append_array([b','; CELLS]);
}

#[inline(always)]
pub(super) fn text_cell(out: &mut Vec<u8>, text: &str) {
    out.push(b',');
    push_csv_cell(out, text);
}

#[inline(always)]
fn number_cell(out: &mut impl Append, number: Option<impl Into<i128>>) {
    skip::<1>(out);
    if let Some(number) = number {
        push_integer(out, number);
    }
}

/// One event on its way into `out`.
struct Line<'a> {
    event: &'a Event<'a>,
    alternative: Alternative,
    ids: &'a Ids,
    out: &'a mut Vec<u8>,
}

impl VectorTask for Line<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, vectors: impl Vectors) {
        let Line { event, alternative, ids, out } = self;
        let out = &mut Pen::new(out);
        out.append_short(event.kind.name().as_bytes());
        for half in event.halves() {
            match half {
                Some(row) => push_row(vectors, out, row, ids),
                None => skip::<6>(out),
            }
        }
        number_cell(out, event.shown_diff_minor());
        number_cell(out, event.shown_days_diff());
        if event.member.is_some() || event.check.is_some() {
            out.with_vec(|out| push_group_and_check(out, event, alternative));
            skip::<1>(out);
        } else {
            skip::<26>(out);
        }
        out.append_short(event.pass.unwrap_or("").as_bytes());
        if event.score.is_none() && event.near.is_none() && event.candidates.is_empty() && event.reason.is_none() {
            out.append_array(*b",,,,\n");
        } else {
            out.with_vec(|out| push_remarks(out, event, ids));
        }
    }
}

#[inline(always)]
fn push_row(vectors: impl Vectors, out: &mut Pen, row: &Row<'_>, ids: &Ids) {
    skip::<1>(out);
    push_id_date_amount(out, row, ids);
    skip::<1>(out);
    push_csv_cell_with(vectors, out, row.transaction.reference);
    skip::<1>(out);
    push_csv_cell_with(vectors, out, row.transaction.name);
    skip::<1>(out);
    push_csv_cell_with(vectors, out, row.transaction.currency);
}

#[inline(always)]
pub(super) fn push_id_date_amount(out: &mut impl Append, row: &Row<'_>, ids: &Ids) {
    ids.push_one(out, row.name);
    skip::<1>(out);
    row.transaction.date.append_rfc3339_seconds(out);
    number_cell(out, Some(row.transaction.amount));
}

/// The cells from `score` on, and the line end.
#[inline(never)]
fn push_remarks(out: &mut Vec<u8>, event: &Event<'_>, ids: &Ids) {
    out.push(b',');
    if let Some(score) = event.score {
        push_score(out, score);
    }
    for names in [event.near.as_slice(), event.candidates] {
        out.push(b',');
        ids.push(out, names);
    }
    text_cell(out, event.reason.map_or("", |reason| reason.name()));
    out.push(b'\n');
}

/// The cells from `source` to `group_id`.
#[inline(never)]
fn push_group_and_check(out: &mut Vec<u8>, event: &Event<'_>, alternative: Alternative) {
    let is_duplicate = event.kind == Kind::Duplicate;
    let names_source = is_duplicate || event.kind == Kind::Offset || event.check.is_some();
    text_cell(out, if names_source { event.row.name.source } else { "" });
    text_cell(out, if is_duplicate || event.kind == Kind::AmbiguousGroup { event.group_key() } else { "" });
    number_cell(out, event.member.filter(|_| is_duplicate).map(|member| member.count));
    skip::<16>(out);
    match event.check {
        Some(check) => {
            text_cell(out, check.field);
            [check.actual, check.expected, check.diff_minor].into_iter().for_each(|n| number_cell(out, Some(n)));
            text_cell(out, check.status.name());
        }
        None => skip::<5>(out),
    }
    out.push(b',');
    if event.member.is_some() {
        event.push_group_id(out, alternative);
    }
}

fn summary_lines(summary: &Summary) -> Vec<u8> {
    let mut out = Vec::new();
    for (currency, money) in &summary.by_currency {
        out.extend_from_slice(b"currency_summary");
        skip::<5>(&mut out);
        text_cell(&mut out, currency);
        skip::<20>(&mut out);
        push_money(&mut out, money);
        skip::<12>(&mut out);
        out.push(b'\n');
    }
    out.extend_from_slice(b"summary");
    skip::<17>(&mut out);
    let counts = [
        summary.total_left,
        summary.total_right,
        summary.matched,
        summary.unmatched_left,
        summary.unmatched_right,
        summary.amount_diff_count,
        summary.timing_diff_count,
        summary.duplicate_count,
    ];
    counts.into_iter().for_each(|count| number_cell(&mut out, Some(count)));
    text_cell(&mut out, &format!("{:.2}", summary.match_rate_pct));
    push_money(&mut out, &summary.money);
    text_cell(&mut out, &format!("{:.2}", summary.reconciled_rate_pct));
    skip::<11>(&mut out);
    out.push(b'\n');
    out
}

fn push_money(out: &mut Vec<u8>, money: &Money) {
    let sums = [
        money.matched_amount_left,
        money.matched_amount_right,
        money.unmatched_amount_left,
        money.unmatched_amount_right,
        money.amount_diff_total,
        money.total_discrepancy,
    ];
    sums.into_iter().for_each(|sum| number_cell(out, sum));
}
