//! Reads every record of a source, chunk by chunk, in parallel.
//!
//! A worker guesses where its chunk's first record starts and splits from there. Then it takes its turn in a chain:
//! the chunk before says where it really ended, and with which row and line. A wrong guess is split again. Only
//! then are records handed over, so nothing ever acts on a guess.

use std::ops::Range;
use std::sync::{Condvar, Mutex};

use super::batch::{Batch, Numbering};
use super::mapping::Sweep;
use super::open::{File, Source};
use super::record::{Record, Role};
use super::row_id::{Checkpoint, Checkpoints, RowId, STEP_MAX};
use super::sieve::Sieve;
use super::split::{Fault, Form, Span, Split};
use crate::error::{Error, Result};
use crate::spill::Workspace;

/// How many line starts are tried for one that looks like a record's.
const GUESSES_MAX: usize = 8;

/// What a scan read, and what it passed over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Skipped {
    pub data_rows: u64,
    pub blank_rows: u64,
    pub repeated_headers: u64,
}

/// What each chunk hands to the next.
#[derive(Clone, Copy, Default)]
struct Link {
    /// The chunk whose turn it is.
    turn: usize,
    start: usize,
    line: u64,
    is_in_footer: bool,
    counts: Skipped,
    /// The first chunk that failed.
    broken_at: Option<usize>,
}

struct Scan<'s> {
    source: &'s Source,
    chunk_bytes: usize,
    /// The number of each file's first chunk.
    first_chunks: Vec<usize>,
    link: Mutex<Link>,
    turned: Condvar,
    checkpoints: Mutex<Vec<Checkpoint>>,
}

/// Aligned so that two workers never write to one cache line.
#[derive(Default)]
#[repr(align(128))]
struct Reader<'s> {
    split: Split,
    sweep: Sweep<'s>,
    ids: Vec<RowId>,
}

/// A chunk after it was split, with its blank rows and repeated headers taken out.
struct Chunk<'s> {
    raw: &'s str,
    counts: Skipped,
    /// The position of the record that starts the footer.
    footer_at: Option<usize>,
}

impl Source {
    /// Hands each record to one of the workers that `states` stand for. Each worker gets its records in file order.
    ///
    /// The error that is returned is the first in file order, and names its file and line. The caller must
    /// [`check_width`](Record::check_width), and pass over footers if it has no use for them.
    pub fn scan<S: Send>(
        &self,
        workspace: &Workspace,
        states: &mut [S],
        each: impl Fn(&mut S, &Record) -> Result<()> + Sync,
    ) -> Result<Skipped> {
        self.scan_batches(workspace, states, |state, batch| batch.for_each(|record| each(state, record)))
    }

    /// As [`Source::scan`], a batch at a time. It is for `each` to say which record an error is about.
    pub fn scan_batches<S: Send>(
        &self,
        workspace: &Workspace,
        states: &mut [S],
        each: impl Fn(&mut S, &Batch) -> Result<()> + Sync,
    ) -> Result<Skipped> {
        let chunk_bytes = workspace.budget.chunk_bytes;
        let mut chunks = 0;
        let first_chunk = |file: &File| {
            let data_bytes = file.input.mapping.bytes().len() - file.header.data_start;
            let first = chunks;
            chunks += data_bytes.div_ceil(chunk_bytes).max(1);
            first
        };
        let first_chunks = self.files.iter().map(first_chunk).collect();
        let (link, turned, checkpoints) = Default::default();
        let scan = Scan { source: self, chunk_bytes, first_chunks, link, turned, checkpoints };

        let mut workers: Vec<_> = states.iter_mut().map(|state| (state, Reader::default())).collect();
        let outcome = workspace.spread(&mut workers, chunks, |(state, reader), number| {
            let (rows, bytes) = scan.read_chunk(reader, number, &mut |batch| each(state, batch))?;
            workspace.progress.advance(rows, bytes);
            Ok(())
        });
        // A file that changed explains whatever went wrong.
        outcome.or_else(|error| self.check_unchanged().and(Err(error)))?;

        let counts = scan.link.into_inner().unwrap().counts;
        self.checkpoints.get_or_init(|| Checkpoints::new(scan.checkpoints.into_inner().unwrap(), counts.data_rows));
        Ok(counts)
    }
}

impl<'s> Scan<'s> {
    /// Returns the rows and bytes that it read.
    fn read_chunk(
        &self,
        reader: &mut Reader<'s>,
        number: usize,
        each: &mut dyn FnMut(&Batch) -> Result<()>,
    ) -> Result<(u64, u64)> {
        let file_number = self.first_chunks.partition_point(|&first| first <= number) - 1;
        let file = &self.source.files[file_number];
        let Some((chunk, before)) = self.split_and_link(reader, file, number, number - self.first_chunks[file_number])
        else {
            return Ok((0, 0));
        };

        let (text, spans) = (reader.split.text(chunk.raw), &reader.split.spans[..]);
        let base = file.base + reader.split.range.start as u64;
        let first = Checkpoint { offset: base, row: before.counts.data_rows + 1, line: before.line };
        self.make_ids(first, spans, &mut reader.ids);

        let data_end = if before.is_in_footer { 0 } else { chunk.footer_at.unwrap_or(spans.len()) };
        let mut at = 0;
        while at < spans.len() {
            let end = if at < data_end { data_end.min(at + self.source.batch_rows()) } else { at + 1 };
            let numbering = Numbering::Counted { first_row: first.row + at as u64, first_line: first.line };
            let mut batch = Batch::new(file, text, &spans[at..end], &reader.ids[at..end], numbering);
            if at >= data_end {
                let start = self.source.footer_starts.as_deref().filter(|_| !before.is_in_footer && at == data_end);
                batch.role = start.map_or(Role::Footer, |start| batch.record(0).footer_start(start));
            }
            each(&batch)?;
            at = end;
        }
        match reader.split.fault.take() {
            None => Ok((chunk.counts.data_rows, reader.split.range.len() as u64)),
            Some(fault) => Err(locate_fault(fault, file, before.line)),
        }
    }

    /// Gives each record of a chunk its id. `first` is the place of the chunk's start, with the row of its first record.
    fn make_ids(&self, first: Checkpoint, spans: &[Span], ids: &mut Vec<RowId>) {
        ids.clear();
        while let rest @ [start, ..] = &spans[ids.len()..] {
            let (offset, line) = (first.offset + u64::from(start.start), first.line + u64::from(start.lines_before));
            self.checkpoints.lock().unwrap().push(Checkpoint { offset, row: first.row + ids.len() as u64, line });
            // Every row takes a line, so the rows are in reach if the lines are. Equal steps are the quickest to search.
            let lines = u64::from(rest[rest.len() - 1].lines_before - start.lines_before);
            let step = lines.div_ceil(lines.div_ceil(STEP_MAX).max(1));
            let in_reach = rest.partition_point(|span| u64::from(span.lines_before - start.lines_before) <= step);
            ids.extend(rest[..in_reach].iter().enumerate().map(|(rows, span)| {
                RowId::new(
                    first.offset + u64::from(span.start),
                    rows as u64,
                    (span.lines_before - start.lines_before).into(),
                    span.form == Form::Decoded,
                )
            }));
        }
    }

    /// Splits a chunk from its proven start. Returns it with the link before it, unless an earlier chunk has failed.
    fn split_and_link(
        &self,
        reader: &mut Reader<'s>,
        file: &'s File,
        number: usize,
        number_in_file: usize,
    ) -> Option<(Chunk<'s>, Link)> {
        let nominal_start = file.header.data_start + number_in_file * self.chunk_bytes;
        let stop = nominal_start + self.chunk_bytes;
        let guess = if number_in_file == 0 { nominal_start } else { guess_start(reader, file, nominal_start..stop) };
        let mut chunk = self.split(reader, file, nominal_start, guess..stop);

        let is_waiting = |link: &mut Link| link.turn != number && link.broken_at.is_none();
        let mut link = self.turned.wait_while(self.link.lock().unwrap(), is_waiting).unwrap();
        if link.broken_at.is_some() {
            return None;
        }
        if number_in_file == 0 {
            (link.start, link.line, link.is_in_footer) = (guess, file.header.data_line, false);
        }
        if link.start != guess {
            chunk = self.split(reader, file, nominal_start, link.start..stop);
        }
        let before = *link;
        link.turn += 1;
        link.start = reader.split.range.end;
        link.line += u64::from(reader.split.lines);
        link.is_in_footer |= chunk.footer_at.is_some();
        link.broken_at = reader.split.fault.is_some().then_some(number);
        if !before.is_in_footer {
            link.counts.data_rows += chunk.counts.data_rows;
        }
        link.counts.blank_rows += chunk.counts.blank_rows;
        link.counts.repeated_headers += chunk.counts.repeated_headers;
        drop(link);
        self.turned.notify_all();
        Some((chunk, before))
    }

    fn split(&self, reader: &mut Reader<'s>, file: &'s File, nominal_start: usize, range: Range<usize>) -> Chunk<'s> {
        let (split, text) = (&mut reader.split, file.input.mapping.bytes());
        split.run(text, file.header.delimiter, range.start, range.end);
        let raw = split.check_text(text);
        reader.sweep.touch(&file.input.mapping, nominal_start..split.range.end.max(nominal_start));

        let footer_starts = self.source.footer_starts.as_deref();
        let mut counts = Skipped { blank_rows: u64::from(split.empty_lines), ..Skipped::default() };
        let (mut spans, mut footer_at) = (std::mem::take(&mut split.spans), None);
        let (view, mut dropped) = (split.text(raw), Vec::new());
        for at in Sieve::new(file, footer_starts).doubts(view, &spans) {
            let record = Record::new(file, view.fields(&spans[at]), "", RowId::default(), 0, 0);
            let first = record.first_text();
            if first.is_empty() {
                counts.blank_rows += 1;
                dropped.push(at);
            } else if record.repeats_header() {
                counts.repeated_headers += 1;
                dropped.push(at);
            } else if footer_starts.is_some_and(|start| first.starts_with(start)) {
                footer_at.get_or_insert(at - dropped.len());
            }
        }
        if !dropped.is_empty() {
            let (mut dropped, mut positions) = (dropped.into_iter().peekable(), 0..);
            spans.retain(|_| dropped.next_if_eq(&positions.next().expect("it has no end")).is_none());
        }
        let kept = spans.len();
        split.spans = spans;
        counts.data_rows = footer_at.unwrap_or(kept) as u64;
        Chunk { raw, counts, footer_at }
    }
}

/// The first line start in `range` at which a record of the right width begins, else the first line start.
fn guess_start(reader: &mut Reader, file: &File, range: Range<usize>) -> usize {
    let text = file.input.mapping.bytes();
    let end = range.end.min(text.len());
    let mut starts = memchr::memchr2_iter(b'\r', b'\n', &text[range.start - 1..end]).map(|at| range.start + at);
    let Some(first) = starts.next() else { return end };
    let width = file.record_width();
    let mut looks_right = |start: &usize| {
        // Two bytes, to get past the LF of a CRLF.
        reader.split.run(text, file.header.delimiter, *start, start + 2);
        reader.split.fault.is_none() && reader.split.spans.first().is_none_or(|span| span.cells as usize == width)
    };
    std::iter::once(first).chain(starts).take(GUESSES_MAX).find(&mut looks_right).unwrap_or(first)
}

#[cold]
fn locate_fault(Fault { lines_before, error }: Fault, file: &File, first_line: u64) -> Error {
    let error = error.in_file(&file.input.path);
    // The lines of a staged file are not the original's.
    if file.input.is_typed() { error } else { error.at_line(first_line + u64::from(lines_before)) }
}
