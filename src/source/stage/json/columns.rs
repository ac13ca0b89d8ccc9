//! The top-level keys seen so far, and a guess at which comes next.

use std::collections::HashMap;
use std::sync::Arc;

use crate::simd::{equal_in_32, find_in_32};
use crate::source::settings::{COLUMNS_MAX, RECORD_BYTES_MAX};
use crate::{Error, Result};

#[derive(Clone)]
pub(super) struct Columns {
    /// Shared with the other threads until a key is added.
    names: Arc<Names>,
    /// What came last time at the start of an object (slot 0), and after each column (its number plus one).
    guesses: Vec<Guess>,
    /// The same by a hash of their text, for keys that come out of turn.
    by_hash: Box<[Guess; 256]>,
}

#[derive(Clone, Default)]
struct Names {
    in_order: Vec<Arc<[u8]>>,
    numbers: HashMap<Arc<[u8]>, usize, ahash::RandomState>,
    bytes: usize,
}

/// A key as the file wrote it, with all the punctuation and white space between two values.
#[derive(Clone, Copy)]
pub(super) struct Guess {
    /// Goes on past the key.
    text: [u8; Guess::BYTES_MAX],
    /// A bit for each byte that must be equal.
    mask: u64,
    pub(super) bytes: u8,
    pub(super) line_ends: u8,
    pub(super) column: u32,
}

impl Guess {
    pub(super) const BYTES_MAX: usize = 32;
    const NEVER: Guess = Guess { text: [0; Guess::BYTES_MAX], mask: u64::MAX, bytes: 0, line_ends: 0, column: 0 };

    #[inline(always)]
    fn fits(&self, text: &[u8; Guess::BYTES_MAX]) -> bool {
        self.mask & !u64::from(equal_in_32(text, &self.text)) == 0
    }
}

impl Columns {
    pub(super) fn new() -> Columns {
        Columns { names: Arc::default(), guesses: vec![Guess::NEVER], by_hash: Box::new([Guess::NEVER; 256]) }
    }

    pub(super) fn len(&self) -> usize {
        self.names.in_order.len()
    }

    pub(super) fn name(&self, column: usize) -> String {
        String::from_utf8_lossy(&self.names.in_order[column]).into_owned()
    }

    /// The key that `text` starts with, if it was written in just this way before.
    #[inline(always)]
    pub(super) fn guess(&mut self, slot: usize, text: &[u8]) -> Option<&Guess> {
        let (guess, text) = (&mut self.guesses[slot], text.first_chunk()?);
        if !guess.fits(text) {
            // Only an object's first key follows a brace.
            *guess = *Some(&self.by_hash[hash(text)]).filter(|it| it.fits(text) && (slot == 0) == (text[0] == b'{'))?;
        }
        Some(guess)
    }

    /// As [`Columns::guess`], if the key is that of the column after the one in `slot`.
    #[inline(always)]
    pub(super) fn guess_in_order(&self, slot: usize, text: &[u8; Guess::BYTES_MAX]) -> Option<&Guess> {
        match self.guesses.get(slot) {
            Some(guess) if guess.column as usize == slot && guess.fits(text) => Some(guess),
            _ => None,
        }
    }

    /// Notes that the first `bytes` of `text` led to the value of `column`, as the next guess for `slot`.
    pub(super) fn learn(&mut self, slot: usize, text: &[u8], bytes: usize, line_ends: u64, column: usize) {
        if let Some(&text) = text.first_chunk().filter(|_| bytes <= Guess::BYTES_MAX) {
            let (mask, bytes, line_ends, column) = ((1 << bytes) - 1, bytes as u8, line_ends as u8, column as u32);
            let guess = Guess { text, mask, bytes, line_ends, column };
            (self.guesses[slot], self.by_hash[hash(&text)]) = (guess, guess);
        }
    }

    /// The number of the column for `key`, which is added if it is new.
    pub(super) fn find_or_add(&mut self, key: &[u8]) -> Result<usize> {
        if let Some(&column) = self.names.numbers.get(key) {
            return Ok(column);
        }
        let column = self.len();
        if column == COLUMNS_MAX {
            return Err(Error::bad_row(format!("the objects have more keys than the limit of {COLUMNS_MAX} columns")));
        }
        if self.names.bytes + key.len() > RECORD_BYTES_MAX {
            let limit_mib = RECORD_BYTES_MAX >> 20;
            return Err(Error::bad_row(format!("the keys together are longer than the limit of {limit_mib} MiB")));
        }
        let (names, key) = (Arc::make_mut(&mut self.names), Arc::<[u8]>::from(key));
        names.bytes += key.len();
        names.in_order.push(key.clone());
        names.numbers.insert(key, column);
        self.guesses.push(Guess::NEVER);
        Ok(column)
    }
}

/// Of the length of the text up to its first colon, and the bytes just before that.
#[inline(always)]
fn hash(text: &[u8; Guess::BYTES_MAX]) -> usize {
    let bytes = find_in_32(text, b':').trailing_zeros() as usize;
    let word = u64::from_le_bytes(*text[bytes.saturating_sub(8)..].first_chunk().expect("it ends within the text"));
    let word =
        word.unbounded_shl(8 * 8usize.saturating_sub(bytes) as u32) ^ (bytes as u64) << 8 ^ u64::from(text[0]) << 4;
    (word.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize
}
