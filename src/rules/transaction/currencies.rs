//! The currencies of a batch. There are few, so each row only has a position in a list of them.

use bumpalo::Bump;

use crate::simd;
use crate::value::{Cell, Cells, Currency};

/// The first is the empty name. A row adds one at most, so a position fits a byte.
pub(super) struct CurrencyNames<'a>(pub Vec<&'a str>);

impl<'a> CurrencyNames<'a> {
    pub fn new() -> CurrencyNames<'a> {
        CurrencyNames(vec![""])
    }

    pub fn position_of(&mut self, name: &'a str) -> u8 {
        let position = self.0.iter().position(|known| *known == name).unwrap_or_else(|| {
            self.0.push(name);
            self.0.len() - 1
        });
        u8::try_from(position).expect("a batch has fewer rows")
    }

    /// Sets each of `positions` to that of its cell.
    #[inline(never)]
    pub fn read_column(&mut self, cells: Cells<'a>, positions: &mut [u8], scratch: &'a Bump) {
        const NO_CELL: u64 = u64::MAX;
        // A short cell with its length, as one number.
        let mut words = cells.first_words();
        let are_alike = simd::vectorized(
            #[inline(always)]
            || {
                for (word, len) in words.iter_mut().zip(cells.lengths().map(u64::from)) {
                    *word = if len < 8 { *word & ((1 << (8 * len)) - 1) | len << 56 } else { NO_CELL };
                }
                simd::are_alike(&words[..cells.len()])
            },
        );
        if are_alike && words[0] != NO_CELL && !cells.is_empty() {
            return positions.fill(self.read(cells.get(0), scratch));
        }
        let (mut recent_cells, mut recent_positions) = ([NO_CELL; 64], [0; 64]);
        for (at, (position, &packed)) in positions.iter_mut().zip(&words).enumerate() {
            let slot = (packed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58) as usize;
            if recent_cells[slot] != packed || packed == NO_CELL {
                (recent_cells[slot], recent_positions[slot]) = (packed, self.read(cells.get(at), scratch));
            }
            *position = recent_positions[slot];
        }
    }

    #[inline(never)]
    fn read(&mut self, cell: Cell<'a>, scratch: &'a Bump) -> u8 {
        self.position_of(match cell.text.as_bytes() {
            [b'A'..=b'Z', b'A'..=b'Z', b'A'..=b'Z'] => cell.text,
            _ => to_capitals(cell.trimmed(), scratch),
        })
    }
}

fn to_capitals<'a>(text: &'a str, scratch: &'a Bump) -> &'a str {
    if let Some(currency) = Currency::from_code(text).or_else(|| Currency::from_typed(text)) {
        currency.code()
    } else if !text.contains(char::is_lowercase) {
        text
    } else if text.is_ascii() {
        let copy = scratch.alloc_str(text);
        copy.make_ascii_uppercase();
        copy
    } else {
        scratch.alloc_str(&text.to_uppercase())
    }
}
