//! Columns padded to their widest cell. The widths are known only at the end, so the lines wait in a spool.

use std::io::Write;

use super::format::send;
use crate::error::Result;
use crate::spill::{Spool, Workspace};

/// A longer cell sticks out of its column, rather than have every other line padded to it.
const WIDTH_CHARS_MAX: usize = 200;
const BLOCK_BYTES: usize = 64 << 10;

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
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', lines) {
            let line = &lines[start..end];
            for (column, cell) in cells(line).enumerate() {
                if column == self.widths_chars.len() {
                    self.widths_chars.push(0);
                }
                if cell.len() > self.widths_chars[column] {
                    self.widths_chars[column] = count_chars(cell).clamp(self.widths_chars[column], WIDTH_CHARS_MAX);
                }
            }
            self.spool.push(0, line)?;
            start = end + 1;
        }
        Ok(())
    }

    pub fn write(self, out: &mut dyn Write) -> Result<()> {
        let mut block = Vec::new();
        self.spool.for_each(|_, line| {
            // Padding is owed until a cell follows, so that no line ends in spaces.
            let mut owed = 0;
            for (cell, width) in cells(line).zip(&self.widths_chars) {
                if !cell.is_empty() {
                    block.resize(block.len() + std::mem::take(&mut owed), b' ');
                    block.extend_from_slice(cell);
                }
                owed += width.saturating_sub(count_chars(cell)) + 2;
            }
            block.push(b'\n');
            if block.len() >= BLOCK_BYTES {
                send(out, &block)?;
                block.clear();
            }
            Ok(())
        })?;
        send(out, &block)
    }
}

fn cells(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|&byte| byte == b'\t')
}

fn count_chars(utf8: &[u8]) -> usize {
    utf8.iter().filter(|&&byte| byte & 0xc0 != 0x80).count()
}
