//! Columns padded to their widest cell. The widths are known only at the end, so the lines wait in a spool.

use std::io::Write;

use super::format::send;
use crate::error::Result;
use crate::simd::find_in_16;
use crate::spill::{Spool, Workspace};

/// A longer cell sticks out of its column, rather than have every other line padded to it.
const WIDTH_CHARS_MAX: usize = 200;
const GAP_CHARS: usize = 2;
const BLOCK_BYTES: usize = 256 << 10;

pub(crate) struct Aligned<'w> {
    spool: Spool<'w>,
    widths_chars: Vec<usize>,
}

impl<'w> Aligned<'w> {
    pub fn new(workspace: &'w Workspace) -> Aligned<'w> {
        Aligned { spool: workspace.spool(), widths_chars: Vec::new() }
    }

    /// Takes whole lines, with tabs between their cells and no other control character.
    pub fn push(&mut self, lines: &[u8]) -> Result<()> {
        let widths = &mut self.widths_chars;
        for_each_cell(lines, |column, cell, _| {
            if column == widths.len() {
                widths.push(0);
            }
            if cell.len() > widths[column] {
                widths[column] = count_chars(cell).clamp(widths[column], WIDTH_CHARS_MAX);
            }
            Ok(())
        })?;
        self.spool.push(0, lines)
    }

    pub fn write(self, out: &mut dyn Write) -> Result<()> {
        // The block is all spaces beyond `end`, where the text ends. So no line ends in the padding up to `next`.
        let (mut block, mut end, mut next) = (Vec::new(), 0, 0);
        self.spool.for_each(|_, lines| {
            for_each_cell(lines, |column, cell, is_last| {
                let cell_end = next + cell.len();
                if block.len() <= cell_end {
                    block.resize(cell_end + BLOCK_BYTES / 8, b' ');
                }
                block[next..cell_end].copy_from_slice(cell);
                end = if cell.is_empty() { end } else { cell_end };
                next = cell_end + self.widths_chars[column].saturating_sub(count_chars(cell)) + GAP_CHARS;
                if is_last {
                    block[end] = b'\n';
                    end += 1;
                    if end >= BLOCK_BYTES {
                        send(out, &block[..end])?;
                        block[..std::mem::take(&mut end)].fill(b' ');
                    }
                    next = end;
                }
                Ok(())
            })
        })?;
        send(out, &block[..end])
    }
}

/// Hands over each cell with its column, and whether it ends its line.
#[inline(always)]
fn for_each_cell(lines: &[u8], mut each: impl FnMut(usize, &[u8], bool) -> Result<()>) -> Result<()> {
    let ((chunks, rest), mut last) = (lines.as_chunks(), [b' '; 16]);
    last[..rest.len()].copy_from_slice(rest);
    let (mut start, mut column) = (0, 0);
    for (number, chunk) in chunks.iter().chain([&last]).enumerate() {
        let mut ends = find_in_16(chunk, b'\t') | find_in_16(chunk, b'\n');
        while ends != 0 {
            let end = number * chunk.len() + ends.trailing_zeros() as usize;
            let is_last = lines[end] == b'\n';
            each(column, &lines[start..end], is_last)?;
            (start, column, ends) = (end + 1, if is_last { 0 } else { column + 1 }, ends & (ends - 1));
        }
    }
    Ok(())
}

#[inline(always)]
fn count_chars(utf8: &[u8]) -> usize {
    if utf8.is_ascii() { utf8.len() } else { utf8.iter().filter(|&&byte| byte & 0xc0 != 0x80).count() }
}
