//! The top-level keys seen so far, and a guess at which comes next.

use std::collections::HashMap;
use std::sync::Arc;

use crate::source::settings::{COLUMNS_MAX, RECORD_BYTES_MAX};
use crate::{Error, Result};

#[derive(Clone)]
pub(super) struct Columns {
    /// Shared with the other threads until a key is added.
    names: Arc<Names>,
    /// What came last time at the start of an object (slot 0), and after each column (its number plus one).
    guesses: Vec<Guess>,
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
    /// Padded with zeros.
    text: [u128; 2],
    mask: [u128; 2],
    pub(super) bytes: usize,
    pub(super) line_ends: u64,
    pub(super) column: usize,
}

impl Guess {
    const BYTES_MAX: usize = 32;
    const NEVER: Guess = Guess { text: [1, 1], mask: [0, 0], bytes: 0, line_ends: 0, column: 0 };
}

impl Columns {
    pub(super) fn new() -> Columns {
        Columns { names: Arc::default(), guesses: vec![Guess::NEVER] }
    }

    pub(super) fn len(&self) -> usize {
        self.names.in_order.len()
    }

    pub(super) fn name(&self, column: usize) -> String {
        String::from_utf8_lossy(&self.names.in_order[column]).into_owned()
    }

    /// The guess for `slot`, if `text` starts with it.
    #[inline(always)]
    pub(super) fn guess(&self, slot: usize, text: &[u8]) -> Option<&Guess> {
        let guess = &self.guesses[slot];
        let [low, high] = halves(text.first_chunk()?);
        ([low & guess.mask[0], high & guess.mask[1]] == guess.text).then_some(guess)
    }

    /// Notes that `text` led to the value of `column`, as the next guess for `slot`.
    pub(super) fn learn(&mut self, slot: usize, text: &[u8], line_ends: u64, column: usize) {
        if text.len() <= Guess::BYTES_MAX {
            let (mut padded, mut mask) = ([0; Guess::BYTES_MAX], [0; Guess::BYTES_MAX]);
            padded[..text.len()].copy_from_slice(text);
            mask[..text.len()].fill(0xff);
            self.guesses[slot] =
                Guess { text: halves(&padded), mask: halves(&mask), bytes: text.len(), line_ends, column };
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

#[inline(always)]
fn halves(bytes: &[u8; Guess::BYTES_MAX]) -> [u128; 2] {
    bytemuck::cast(*bytes)
}
