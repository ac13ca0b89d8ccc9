//! JSON to staged records: one array of objects, or objects one after another as in NDJSON.
//!
//! This file moves blocks of text in and records out; `document` finds the objects in a block and `object` reads one.

mod columns;
mod document;
mod object;
#[cfg(test)]
mod tests;

use std::io::Write;
use std::thread;

use self::document::Document;
use super::text::{Text, count_line_ends};
use super::{BLOCK_BYTES, Staged, write};
use crate::Result;

/// The most memory that a thread takes: its share of the text, its records and its copy of the column names.
pub(super) const THREAD_BYTES: usize = 10 << 20;
/// Reading and writing are not shared out, so more threads than this gain nothing.
const THREADS_MAX: usize = 4;
/// The text that makes starting a thread worth while.
const SHARE_BYTES: usize = 1 << 20;

pub(super) fn stage(text: Text, threads: usize, out: &mut dyn Write) -> Result<Staged> {
    let threads = threads.min(THREADS_MAX);
    stage_in_blocks(text, threads, if threads == 1 { BLOCK_BYTES } else { threads * SHARE_BYTES }, out)
}

fn stage_in_blocks(mut text: Text, threads: usize, block_bytes: usize, out: &mut dyn Write) -> Result<Staged> {
    let mut document = Document::new();
    let mut records = Vec::new();
    let mut records_ahead = vec![Vec::new(); threads - 1];
    let mut buffer = Vec::new();
    // The start of an object that the last block cut in two.
    let mut kept_bytes = 0;
    loop {
        buffer.resize(buffer.len().max(kept_bytes + block_bytes), 0);
        let new_bytes = text.read(&mut buffer[kept_bytes..kept_bytes + block_bytes])?;
        let filled = kept_bytes + new_bytes;
        // A CR at the end waits, since it may be half of a CRLF.
        let block = &buffer[..filled - usize::from(new_bytes > 0 && buffer[filled - 1] == b'\r')];
        let mut done = 0;
        if threads > 1 && document.is_sequence() {
            done = convert_in_parallel(&mut document, block, &mut records, &mut records_ahead, out)?;
        }
        loop {
            done += document.convert(&block[done..], &mut records, BLOCK_BYTES)?;
            if records.len() < BLOCK_BYTES {
                break;
            }
            flush(&mut records, out)?;
        }
        if new_bytes == 0 {
            flush(&mut records, out)?;
            return Ok(Staged::Objects { columns: document.finish(&block[done..])? });
        }
        buffer.copy_within(done..filled, 0);
        kept_bytes = filled - done;
    }
}

/// Converts the start of `block` in shares, and returns how far that went.
///
/// Each thread guesses that its share starts with an object and that no new key came before it. Its work is kept
/// only once the share before has proved both, so the result is the one that a single thread gives.
fn convert_in_parallel(
    document: &mut Document,
    block: &[u8],
    records: &mut Vec<u8>,
    records_ahead: &mut [Vec<u8>],
    out: &mut dyn Write,
) -> Result<usize> {
    const RECORDS_BYTES_MAX: usize = 2 * SHARE_BYTES;
    let threads = records_ahead.len() + 1;
    let object_after = |at: usize| memchr::memmem::find(&block[at..], b"\n{").map_or(block.len(), |by| at + by + 1);
    let ends: Vec<usize> = (1..=threads).map(|share| object_after(block.len() * share / threads)).collect();
    let known_columns = document.column_count();
    thread::scope(|scope| {
        let mut guesses = Vec::new();
        for (share, records) in ends.windows(2).zip(records_ahead).filter(|(share, _)| share[0] < share[1]) {
            let mut guess = document.clone();
            let convert = move || {
                records.clear();
                guess.skip_lines(count_line_ends(&block[..share[0]]));
                let done = guess.convert(&block[share[0]..share[1]], records, RECORDS_BYTES_MAX);
                done.map(|done| (guess, records, share[0] + done))
            };
            // Without the thread, its share is left to the caller.
            guesses.extend(thread::Builder::new().spawn_scoped(scope, convert).map(|guess| (share[0], guess)));
        }
        let mut done = document.convert(&block[..ends[0]], records, RECORDS_BYTES_MAX)?;
        for (start, guess) in guesses {
            if done != start || document.column_count() != known_columns {
                break;
            }
            let Ok(Ok((guess, more_records, end))) = guess.join() else { break };
            flush(records, out)?;
            flush(more_records, out)?;
            (*document, done) = (guess, end);
        }
        Ok(done)
    })
}

fn flush(records: &mut Vec<u8>, out: &mut dyn Write) -> Result<()> {
    write(out, records)?;
    records.clear();
    Ok(())
}
