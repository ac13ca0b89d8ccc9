//! The staged form of a JSON object or a sheet's row: a CSV record whose first cell says where it came from.
//!
//! That cell is the line, then, if any cell is not text, a space and a letter for each cell up to the last such one.
//! `12 tn0,abc,1.50,,xyz` is line 12: a text, a number, a null and another text.

use crate::simd;
use crate::value::{CellKind, Cells};

/// What the first cell of a staged record says about the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin<'a> {
    /// The sheet's row number, or the physical line on which the JSON object starts.
    pub line: u64,
    kinds: Kinds<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds<'a>(&'a [u8]);

impl<'a> Origin<'a> {
    /// Reads the first cell of a staged record.
    #[inline]
    pub fn decode(cell: &'a [u8]) -> Origin<'a> {
        let digits = cell.iter().take_while(|&&byte| byte != b' ');
        let line = digits.fold(0u64, |line, byte| line.wrapping_mul(10).wrapping_add(u64::from(byte & 0xf)));
        Origin { line, kinds: Origin::decode_kinds(cell) }
    }

    /// The same, less the line.
    #[inline(always)]
    pub fn decode_kinds(cell: &'a [u8]) -> Kinds<'a> {
        Kinds(cell.iter().rposition(|&byte| byte == b' ').map_or(&[], |space| &cell[space + 1..]))
    }

    #[inline]
    pub fn kind(&self, column: usize) -> CellKind {
        self.kinds.of(column)
    }
}

impl<'a> Kinds<'a> {
    /// The kinds of `origins`, if all have the same.
    #[inline]
    pub fn common_to(origins: Cells<'a>) -> Option<Kinds<'a>> {
        let first = Origin::decode_kinds(origins.texts().next()?.as_bytes());
        let is_like = |origin: &str| Origin::decode_kinds(origin.as_bytes()).is_like(first);
        let are_alike = match first.0.len() {
            // The space and the letters fit a word, and an origin has no other space.
            letters @ 1..8 => {
                let words = &origins.words_at(|_, end| end.saturating_sub(1 + letters as u32))[..origins.len()];
                simd::all(words, |word| (word ^ words[0]) << (8 * (7 - letters)) == 0)
                    & simd::all(origins.lengths(), |len| len as usize > letters)
            }
            _ => origins.texts().all(is_like),
        };
        are_alike.then_some(first)
    }

    /// As `==`, without a call for so few bytes.
    #[inline(always)]
    fn is_like(self, other: Kinds) -> bool {
        self.0.len() == other.0.len() && self.0.iter().zip(other.0).all(|(own, other)| own == other)
    }

    /// The kind of a cell that the record holds, counting from 0 after the origin.
    #[inline(always)]
    pub fn of(self, column: usize) -> CellKind {
        match self.0.get(column) {
            Some(b'0') => CellKind::Null,
            Some(b'n') => CellKind::Number,
            Some(b'b') => CellKind::Boolean,
            Some(b'd') => CellKind::Date,
            _ => CellKind::Text,
        }
    }
}

pub(super) const fn letter(kind: CellKind) -> u8 {
    match kind {
        CellKind::Text => b't',
        CellKind::Null => b'0',
        CellKind::Number => b'n',
        CellKind::Boolean => b'b',
        CellKind::Date => b'd',
    }
}
