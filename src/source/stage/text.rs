//! Text in any declared encoding to UTF-8, a block at a time, and CSV staged by copying that text.

use std::ops::Range;

use encoding_rs::{Decoder, DecoderResult, Encoding};

use super::relay::relay;
use super::{BLOCK_BYTES, Output, Staged, Stream, read_error, too_long, write};
use crate::source::settings::{FileSettings, RECORD_BYTES_MAX};
use crate::{Error, Result};

/// The encoding of text that starts with `head`, and the length of its byte order mark.
pub(super) fn encoding_of(head: &[u8], settings: &FileSettings) -> (&'static Encoding, usize) {
    Encoding::for_bom(head).unwrap_or((settings.encoding.unwrap_or(encoding_rs::UTF_8), 0))
}

/// Reads until `buffer` is full or the input ends.
pub(super) fn fill(input: &mut Stream, buffer: &mut [u8]) -> Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match input.read(&mut buffer[filled..]).map_err(read_error)? {
            0 => break,
            bytes => filled += bytes,
        }
    }
    Ok(filled)
}

/// How many lines end in `text`, with LF, CRLF or CR.
pub(super) fn count_line_ends(text: &[u8]) -> u64 {
    if memchr::memchr(b'\r', text).is_none() {
        return memchr::memchr_iter(b'\n', text).count() as u64;
    }
    // Sums that fit in a byte are taken many at once.
    let count = |(bytes, nexts): (&[u8], &[u8])| {
        let is_end = |(&byte, &next): (&u8, &u8)| u8::from((byte == b'\n') | (byte == b'\r') & (next != b'\n'));
        u64::from(bytes.iter().zip(nexts).map(is_end).sum::<u8>())
    };
    text.chunks(224).zip(text[1..].chunks(224)).map(count).sum::<u64>() + u64::from(matches!(text, [.., b'\r' | b'\n']))
}

/// A source of UTF-8 that knows which line it has reached.
pub(super) struct Text<'a> {
    input: &'a mut Stream<'a>,
    reading: Reading,
    line: u64,
    ends_in_return: bool,
}

enum Reading {
    Unchecked,
    /// UTF-8 is checked where it lies. `kept` starts the next block: a character that was cut in two, or a fault.
    Checked {
        kept: Vec<u8>,
    },
    Decoded(Decoding),
}

struct Decoding {
    decoder: Decoder,
    raw: Vec<u8>,
    unread: Range<usize>,
    is_last_block: bool,
    /// Why the decoder last stopped.
    stop: DecoderResult,
}

impl<'a> Text<'a> {
    /// Passes the bytes on as they are.
    pub(super) fn unchecked(input: &'a mut Stream<'a>) -> Text<'a> {
        Text { input, reading: Reading::Unchecked, line: 1, ends_in_return: false }
    }

    /// Refuses bytes that are not valid in `encoding`.
    pub(super) fn decoded(input: &'a mut Stream<'a>, encoding: &'static Encoding) -> Text<'a> {
        if encoding == encoding_rs::UTF_8 {
            return Text { reading: Reading::Checked { kept: Vec::new() }, ..Text::unchecked(input) };
        }
        let decoding = Decoding {
            decoder: encoding.new_decoder_without_bom_handling(),
            raw: vec![0; BLOCK_BYTES / 2],
            unread: 0..0,
            is_last_block: false,
            stop: DecoderResult::InputEmpty,
        };
        Text { reading: Reading::Decoded(decoding), ..Text::unchecked(input) }
    }

    /// The line of the next byte.
    pub(super) fn line(&self) -> u64 {
        self.line
    }

    /// Fills `block`, or nearly, and returns the length: 0 at the end. The text before an invalid byte is returned
    /// first, so the earliest fault is the one reported, whatever the size of the blocks.
    pub(super) fn read(&mut self, block: &mut [u8]) -> Result<usize> {
        let bytes = match &mut self.reading {
            Reading::Unchecked => fill(self.input, block)?,
            Reading::Checked { kept } => {
                block[..kept.len()].copy_from_slice(kept);
                let filled = kept.len() + fill(self.input, &mut block[kept.len()..])?;
                let valid = Encoding::utf8_valid_up_to(&block[..filled]);
                if valid == 0 && filled > 0 {
                    return Err(invalid(encoding_rs::UTF_8).at_line(self.line));
                }
                *kept = block[valid..filled.min(valid + 4)].to_vec();
                valid
            }
            Reading::Decoded(decoding) => decoding.read(self.input, block, self.line)?,
        };
        let text = &block[..bytes];
        self.line += count_line_ends(text) - u64::from(self.ends_in_return && text.starts_with(b"\n"));
        self.ends_in_return = text.ends_with(b"\r");
        Ok(bytes)
    }
}

impl Decoding {
    fn read(&mut self, input: &mut Stream, block: &mut [u8], line: u64) -> Result<usize> {
        let mut filled = 0;
        loop {
            match self.stop {
                DecoderResult::Malformed(..) if filled == 0 => {
                    return Err(invalid(self.decoder.encoding()).at_line(line));
                }
                DecoderResult::Malformed(..) => return Ok(filled),
                DecoderResult::OutputFull if filled > 0 => return Ok(filled),
                DecoderResult::OutputFull => {}
                DecoderResult::InputEmpty if self.is_last_block => return Ok(filled),
                DecoderResult::InputEmpty => {
                    self.unread = 0..fill(input, &mut self.raw)?;
                    self.is_last_block = self.unread.end < self.raw.len();
                }
            }
            let raw = &self.raw[self.unread.clone()];
            let (stop, read, written) =
                self.decoder.decode_to_utf8_without_replacement(raw, &mut block[filled..], self.is_last_block);
            self.stop = stop;
            self.unread.start += read;
            filled += written;
        }
    }
}

fn invalid(encoding: &'static Encoding) -> Error {
    Error::bad_row(format!("the line holds bytes that are not valid {}", encoding.name()))
        .with_help("set `encoding` to the one that the file was saved in, such as windows-1252")
}

/// Copies CSV text to `out`. An overlong line is refused here, so that one without end does not fill the disk.
pub(super) fn stage(mut text: Text, threads: usize, out: &mut Output) -> Result<Staged> {
    // A line that lies within one block needs no check.
    const _: () = assert!(BLOCK_BYTES <= RECORD_BYTES_MAX);
    let mut line_bytes = 0;
    let take = |block: &mut Vec<u8>| {
        let line = text.line;
        block.resize(BLOCK_BYTES, 0);
        let bytes = text.read(block)?;
        block.truncate(bytes);
        line_bytes += memchr::memchr2(b'\n', b'\r', block).unwrap_or(bytes);
        if line_bytes > RECORD_BYTES_MAX {
            return Err(too_long("the line", line));
        }
        if let Some(end) = memchr::memrchr2(b'\n', b'\r', block) {
            line_bytes = bytes - end - 1;
        }
        Ok(bytes > 0)
    };
    // One thread reads and unpacks while the other writes.
    relay(&mut vec![Vec::new(); threads.min(2)], take, |_| (), |block| write(out, block))?;
    Ok(Staged::Text)
}
