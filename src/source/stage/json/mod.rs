//! JSON to staged records: one array of objects, or objects one after another as in NDJSON.
//!
//! This file moves blocks of text in and records out; `document` finds the objects in a block and `object` reads one.

mod columns;
mod document;
mod marks;
mod nested;
mod object;
mod string;
#[cfg(test)]
mod tests;

use std::sync::Mutex;

use self::document::Document;
use super::record::Records;
use super::relay::relay;
use super::text::{Text, count_line_ends};
use super::{BLOCK_BYTES, Output, Staged};
use crate::Result;

/// The most memory that a thread takes: its block of text, its records and its copy of the column names.
pub(super) const THREAD_BYTES: usize = 8 << 20;
/// Reading and writing are not shared out, so more threads than this gain nothing.
const THREADS_MAX: usize = 6;

/// One thread's piece of the text, and what it made of it.
#[derive(Default)]
struct Block {
    buffer: Vec<u8>,
    bytes: usize,
    line: u64,
    records: Records,
    ahead: Option<Ahead>,
}

/// A block that was converted before its turn, on the guess that it starts with a row and that no new key came before.
struct Ahead {
    guessed: document::State,
    after: Document,
    done_bytes: usize,
}

pub(super) fn stage(text: Text, threads: usize, out: &mut Output) -> Result<Staged> {
    stage_in_blocks(text, threads.min(THREADS_MAX), BLOCK_BYTES, out)
}

/// Work done ahead is kept only once the block before has proved its guess, so threads do not change the result.
fn stage_in_blocks(mut text: Text, threads: usize, block_bytes: usize, out: &mut Output) -> Result<Staged> {
    let (mut kept, mut kept_line, mut ending) = (Vec::new(), 1, None);
    let take = |block: &mut Block| {
        if ending.is_some() {
            return Ok(false);
        }
        block.buffer.resize(block.buffer.len().max(kept.len() + block_bytes), 0);
        block.buffer[..kept.len()].copy_from_slice(&kept);
        // A fault waits until the text before it has been converted, which may hold an earlier one.
        let read = text.read(&mut block.buffer[kept.len()..][..block_bytes]);
        let filled = &block.buffer[..kept.len() + *read.as_ref().unwrap_or(&0)];
        ending = (filled.len() == kept.len()).then_some(read);
        block.bytes = if ending.is_some() { filled.len() } else { guess_last_row(filled) };
        kept = filled[block.bytes..].to_vec();
        block.line = std::mem::replace(&mut kept_line, text.line() - count_line_ends(&kept));
        Ok(true)
    };

    let latest = Mutex::new(Document::new());
    let work = |block: &mut Block| {
        if threads > 1 && block.buffer.starts_with(b"{") {
            let mut after = latest.lock().unwrap().clone();
            after.move_to_line(block.line);
            let guessed = after.state();
            let done = after.convert(&block.buffer[..block.bytes], &mut block.records, 2 * BLOCK_BYTES);
            block.ahead = done.ok().map(|done_bytes| Ahead { guessed, after, done_bytes });
        }
    };

    // `unused` is the start of an object that the last block cut in two.
    let (mut document, mut unused) = (Document::new(), Vec::new());
    let give = |block: &mut Block| {
        let mut text = &block.buffer[..block.bytes];
        match block.ahead.take() {
            Some(ahead) if unused.is_empty() && ahead.guessed == document.state() => {
                (document, text) = (ahead.after, &text[ahead.done_bytes..]);
            }
            _ => block.records.clear(),
        }
        if !unused.is_empty() {
            unused.extend_from_slice(text);
            text = &unused;
        }
        loop {
            text = &text[document.convert(text, &mut block.records, 2 * BLOCK_BYTES)?..];
            let was_full = block.records.len() >= 2 * BLOCK_BYTES;
            block.records.flush(out)?;
            if !was_full {
                break;
            }
        }
        unused = text.to_vec();
        if threads > 1 {
            latest.lock().unwrap().clone_from(&document);
        }
        Ok(())
    };

    relay(&mut Vec::from_iter((0..threads).map(|_| Block::default())), take, work, give)?;
    ending.transpose()?;
    Ok(Staged::Objects { columns: document.finish(&unused)? })
}

/// Where the last row in `text` seems to start: at the last of the outermost opening braces near its end.
fn guess_last_row(text: &[u8]) -> usize {
    let near_end = text.len() - text.len().min(BLOCK_BYTES / 16);
    let (mut depth, mut outermost, mut found) = (0, 0, None);
    for at in memchr::memchr2_iter(b'{', b'}', &text[near_end..]).map(|at| near_end + at) {
        if text[at] == b'{' && depth == outermost {
            found = Some(at);
        }
        depth += if text[at] == b'{' { 1 } else { -1 };
        outermost = outermost.min(depth);
    }
    // A CR at the end waits, since it may be half of a CRLF.
    found.unwrap_or(text.len() - usize::from(text.ends_with(b"\r")))
}
