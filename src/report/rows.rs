//! The rows of one source, with no matching: what `tieout parse` writes.

use std::io::Write;

use super::aligned::Aligned;
use super::escape::push_terminal_text;
use super::format::{send, write_fault};
use super::json_row::RowEncoder;
use super::json_text::Indent;
use super::{Event, Events, Format, Reconciliation, Row, csv, table};
use crate::error::{Error, ErrorKind, Result};
use crate::matching::kind::Kind;

/// What a listing makes of each row.
const ROWS: Kind = Kind::UnmatchedLeft;

impl Reconciliation<'_, '_> {
    /// Writes the rows that [`Books::list`](crate::matching::Books::list) read, and returns how many there were.
    pub fn write_rows(self, format: Format, out: &mut (dyn Write + Send)) -> Result<u64> {
        if matches!(format, Format::Html | Format::Xlsx) {
            let error = Error::new(ErrorKind::Usage, format!("parsed rows cannot be written as {format}"));
            return Err(error.with_help("use ndjson, json, csv or table"));
        }
        let (heading, mut events) = self.into_events(format.shows_raw())?;
        match format {
            Format::Ndjson => write_ndjson(&mut events, out),
            Format::Csv => write_csv(&heading.sources[0], &mut events, out),
            Format::Table => write_table(&mut events, out),
            _ => write_json(&mut events, out),
        }?;
        out.flush().map_err(write_fault)?;
        Ok(events.listed(ROWS))
    }
}

fn write_ndjson(events: &mut Events, out: &mut (dyn Write + Send)) -> Result<()> {
    let encoder = RowEncoder::new(Indent::Compact, 1);
    let encode = |event: &Event<'_>, out: &mut Vec<u8>| {
        encoder.push(out, event.row);
        out.push(b'\n');
    };
    events.render(ROWS, encode, |block| send(out, block))
}

fn write_json(events: &mut Events, out: &mut (dyn Write + Send)) -> Result<()> {
    let list = Indent::Levels(0);
    let encoder = RowEncoder::new(list.deeper(1), 1);
    let encode = |event: &Event<'_>, out: &mut Vec<u8>| {
        list.item(out, event.ordinal == 0);
        encoder.push(out, event.row);
    };
    events.render(ROWS, encode, |block| send(out, block))?;
    send(out, if events.listed(ROWS) > 0 { b"\n]\n" } else { b"[]\n" })
}

fn write_csv(source: &str, events: &mut Events, out: &mut (dyn Write + Send)) -> Result<()> {
    let ids = &csv::Ids::new([source]);
    let encode = |event: &Event<'_>, out: &mut Vec<u8>| {
        csv::push_id_date_amount(out, event.row, ids);
        texts(event.row).into_iter().for_each(|text| csv::text_cell(out, text));
        out.push(b'\n');
    };
    send(out, b"id,date,amount_minor,currency,reference,name,source,group_key\n")?;
    events.render(ROWS, encode, |block| send(out, block))
}

fn write_table(events: &mut Events, out: &mut (dyn Write + Send)) -> Result<()> {
    let encode = |event: &Event<'_>, out: &mut Vec<u8>| {
        table::push_id_date_amount(out, event.row);
        for text in texts(event.row) {
            out.push(b'\t');
            push_terminal_text(out, text);
        }
        out.push(b'\n');
    };
    let mut table = Aligned::new(events.workspace());
    table.push(b"ID\tDATE\tAMOUNT\tCURRENCY\tREFERENCE\tNAME\tSOURCE\tGROUP_KEY\n")?;
    events.render(ROWS, encode, |block| table.push(block))?;
    table.write(out)
}

/// The columns after the amount.
fn texts<'a>(row: &Row<'a>) -> [&'a str; 5] {
    let transaction = row.transaction;
    [transaction.currency, transaction.reference, transaction.name, row.name.source, transaction.group_key]
}
