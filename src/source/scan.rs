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
use super::split::{Fault, Form, Span, Split, Text};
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
            // Every row takes a line, so the rows are in reach if the lines are.
            let in_reach = rest.partition_point(|span| u64::from(span.lines_before - start.lines_before) <= STEP_MAX);
            ids.extend(rest[..in_reach].iter().enumerate().map(|(rows, span)| {
                RowId::new(
                    first.offset + u64::from(span.start),
                    rows as u64,
                    (span.lines_before - start.lines_before).into(),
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
        let (view, sieve) = (split.text(raw), Sieve::new(file, footer_starts));
        let sure = sieve.count_sure(view, &spans);
        let mut kept = sure;
        for at in sure..spans.len() {
            let span = spans[at];
            if !sieve.is_surely_data(view, &span) {
                let record = Record::new(file, view.fields(&span), "", RowId::default(), 0, 0);
                let first = record.first_text();
                if first.is_empty() {
                    counts.blank_rows += 1;
                    continue;
                }
                if record.repeats_header() {
                    counts.repeated_headers += 1;
                    continue;
                }
                if footer_starts.is_some_and(|start| first.starts_with(start)) {
                    footer_at.get_or_insert(kept);
                }
            }
            spans[kept] = span;
            kept += 1;
        }
        spans.truncate(kept);
        split.spans = spans;
        counts.data_rows = footer_at.unwrap_or(kept) as u64;
        Chunk { raw, counts, footer_at }
    }
}

/// Tells most rows from blank rows, repeated headers and footers by their first two bytes.
struct Sieve {
    /// For each first byte, the second byte that makes a row suspect.
    suspects: [u8; 256],
    /// The delimiter, unless the header's first cell is empty too.
    empty_start: Option<u8>,
    is_typed: bool,
}

impl Sieve {
    /// Neither is ever part of UTF-8.
    const NONE: u8 = 0xfe;
    const ANY: u8 = 0xff;

    fn new(file: &File, footer_starts: Option<&str>) -> Sieve {
        let may_be_blank = |byte| !(0x21..0x80).contains(&byte) || [b'=', b'"', file.header.delimiter].contains(&byte);
        let mut suspects = std::array::from_fn(|byte| if may_be_blank(byte as u8) { Sieve::ANY } else { Sieve::NONE });
        for start in file.header.names.first().map(String::as_str).into_iter().chain(footer_starts) {
            let [first, rest @ ..] = start.as_bytes() else { continue };
            let suspect = &mut suspects[usize::from(*first)];
            *suspect = rest.first().copied().filter(|_| *suspect == Sieve::NONE).unwrap_or(Sieve::ANY);
        }
        let is_named = file.header.names.first().is_some_and(|name| !matches!(name.as_str(), "" | "column0"));
        Sieve { suspects, empty_start: is_named.then_some(file.header.delimiter), is_typed: file.input.is_typed() }
    }

    /// How many of the first records are surely data.
    #[inline(never)]
    fn count_sure(&self, text: Text, spans: &[Span]) -> usize {
        let mut count = 0;
        while count < spans.len() && self.is_surely_data(text, &spans[count]) {
            count += 1;
        }
        count
    }

    #[inline(always)]
    fn is_surely_data(&self, text: Text, span: &Span) -> bool {
        let bytes = text.bytes_from(span, self.is_typed);
        // After an empty first cell, the second one tells.
        self.starts_data(bytes, span)
            || matches!(bytes, [first, rest @ ..] if Some(*first) == self.empty_start && self.starts_data(rest, span))
    }

    #[inline(always)]
    fn starts_data(&self, bytes: &[u8], span: &Span) -> bool {
        let Some(&[first, second, third]) = bytes.first_chunk() else { return false };
        let (first, second) = if first == b'"' { (second, third) } else { (first, second) };
        let suspect = self.suspects[usize::from(first)];
        span.form != Form::Decoded
            && span.cells > u32::from(self.is_typed)
            && suspect != Sieve::ANY
            && suspect != second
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
