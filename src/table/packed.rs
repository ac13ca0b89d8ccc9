//! A row as bytes: a key that sorts as the report does, and a body of cells.
//!
//! Both rely on the bytes from 0xF5 up, which UTF-8 never uses, so nothing needs a length or an escape.

use crate::short::{self, Append};
use crate::simd;

/// Ends every cell of a body.
pub const END: u8 = 0xFF;
/// Starts a cell whose pipeline failed. Each side has its own marks, so marked cells are never equal bytes.
pub const FAILED: [u8; 2] = [0xFE, 0xFD];
/// Starts a cell in which a number would have the side's own decimal and thousands marks.
pub const OWN_MARKS: [u8; 2] = [0xFC, 0xFB];
/// Fills up a body that is too short for the index. It comes after the last cell.
pub const PADDING: u8 = 0xF8;

/// Ends every part of a key. A part's bytes are raised by one, so this sorts before any of them.
const PART_END: u8 = 0;
/// A null part, which sorts last.
const NULL_PART: u8 = 0xFF;
const ONES: u64 = u64::from_ne_bytes([1; 8]);

#[inline(always)]
pub fn push_cell(body: &mut Vec<u8>, text: &str) {
    body.append_short(text.as_bytes());
    body.push(END);
}

/// The cells of a body, with their marks.
#[derive(Clone, Copy)]
pub struct Cells<'a>(pub &'a [u8]);

impl<'a> Iterator for Cells<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        let (cell, rest) = self.0.split_at(first_end(self.0)?);
        self.0 = &rest[1..];
        Some(cell)
    }
}

/// A cell without its mark.
#[inline(always)]
pub fn unmarked(cell: &[u8]) -> &[u8] {
    match cell {
        [PADDING..=END, rest @ ..] => rest,
        _ => cell,
    }
}

#[inline(always)]
pub fn text(cell: &[u8]) -> &str {
    short::text(unmarked(cell)).expect("cells are packed whole")
}

#[inline(always)]
fn first_end(bytes: &[u8]) -> Option<usize> {
    let (blocks, rest) = bytes.as_chunks();
    for (number, block) in blocks.iter().enumerate() {
        let ends = simd::find_in_16(block, END);
        if ends != 0 {
            return Some(number * 16 + ends.trailing_zeros() as usize);
        }
    }
    match bytes.last_chunk() {
        Some(last) => Some(simd::find_in_16(last, END))
            .filter(|&ends| ends != 0)
            .map(|ends| bytes.len() - 16 + ends.trailing_zeros() as usize),
        None => rest.iter().position(|&byte| byte == END),
    }
}

/// Moves both past the leading cells that are equal bytes, and returns how many those were.
#[inline(always)]
pub fn skip_equal(left: &mut Cells, right: &mut Cells) -> usize {
    let (mut cells, mut skipped_bytes, mut at) = (0, 0, 0);
    'search: {
        for (own, other) in left.0.as_chunks().0.iter().zip(right.0.as_chunks().0) {
            let differing = simd::differing_in_16(own, other);
            let ends = simd::find_in_16(own, END) & differing.wrapping_sub(1) & !differing;
            cells += usize::from(BITS_SET[ends as usize & 0xff] + BITS_SET[ends as usize >> 8 & 0xff]);
            skipped_bytes = if ends == 0 { skipped_bytes } else { at + 32 - ends.leading_zeros() as usize };
            if differing != 0 {
                break 'search;
            }
            at += 16;
        }
        for (own, _) in left.0[at..].iter().zip(&right.0[at..]).take_while(|(own, other)| own == other) {
            at += 1;
            if *own == END {
                (cells, skipped_bytes) = (cells + 1, at);
            }
        }
    }
    (left.0, right.0) = (&left.0[skipped_bytes..], &right.0[skipped_bytes..]);
    cells
}

/// Not every x86-64 processor has an instruction for this.
const BITS_SET: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 256 {
        table[byte] = byte.count_ones() as u8;
        byte += 1;
    }
    table
};

/// Appends one cleaned cell to a key. Empty text is null.
#[inline(always)]
pub fn push_key_part(key: &mut Vec<u8>, text: &str) {
    if text.is_empty() {
        key.push(NULL_PART);
    }
    let (bytes, start) = (text.as_bytes(), key.len());
    // No byte of UTF-8 carries into the next.
    let raised = |word: &[u8; 8]| (u64::from_ne_bytes(*word) + ONES).to_ne_bytes();
    if let Some(last) = bytes.last_chunk() {
        bytes.as_chunks().0.iter().for_each(|word| key.extend_from_slice(&raised(word)));
        key.truncate(start + bytes.len() - 8);
        key.extend_from_slice(&raised(last));
    } else {
        bytes.iter().for_each(|byte| key.push(byte + 1));
    }
    key.push(PART_END);
}

/// Splits `bytes` after a key of this many parts.
#[inline]
pub fn split_key(bytes: &[u8], parts: usize) -> (&[u8], &[u8]) {
    let last = memchr::memchr_iter(PART_END, bytes).nth(parts - 1);
    bytes.split_at(last.expect("the bytes start with a key") + 1)
}

/// Appends a key's parts to a body, as cells.
#[inline]
pub fn push_key_as_cells(body: &mut Vec<u8>, key: &[u8]) {
    const _: () = assert!(PART_END.wrapping_sub(1) == END);
    body.extend(key.iter().filter(|&&byte| byte != NULL_PART).map(|byte| byte.wrapping_sub(1)));
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXTS: [&str; 9] = ["\0", "\0a", "1", "10", "9", "a", "abcdefghijklmno", "é\u{10ffff}", ""];

    fn body(cells: &[&str]) -> Vec<u8> {
        let mut body = Vec::new();
        cells.iter().for_each(|cell| push_cell(&mut body, cell));
        body
    }

    #[test]
    fn keys_sort_part_by_part_with_nulls_last_and_come_back_whole() {
        let mut keys = Vec::new();
        for parts in TEXTS.iter().flat_map(|&first| TEXTS.map(|second| [first, second])) {
            let (mut key, mut cells) = (Vec::new(), Vec::new());
            parts.iter().for_each(|part| push_key_part(&mut key, part));
            push_key_as_cells(&mut cells, &key);
            assert_eq!(cells, body(&parts));
            assert_eq!(split_key(&[&key[..], &[0, 7]].concat(), 2).1, [0, 7]);
            keys.push(key);
        }
        assert!(keys.is_sorted_by(|lower, higher| lower < higher));
    }

    #[test]
    fn skipping_stops_at_the_first_cell_that_differs() {
        for (first, second) in TEXTS.iter().flat_map(|&first| TEXTS.map(|second| (first, second))) {
            for (shared, tail) in
                (0..TEXTS.len()).flat_map(|count| [(count, ""), (count, "a last cell of more than two blocks")])
            {
                let row = |cell| body(&[&TEXTS[..shared], &[cell, tail]].concat());
                let (left, right) = (row(first), row(second));
                let (mut left, mut right) = (Cells(&left), Cells(&right));
                let skipped = skip_equal(&mut left, &mut right);
                let expected =
                    if first == second { (shared + 2, None, None) } else { (shared, Some(first), Some(second)) };
                assert_eq!((skipped, left.next().map(text), right.next().map(text)), expected);
            }
        }
    }
}
