//! A bit for each byte of a block at which a plain string or a number may end.
//!
//! Each value starts where the last one ended, so what counts is how soon an end is known. A bit that was found in
//! advance is known sooner than one from a fresh comparison.

use crate::simd::{self, VectorTask, Vectors};

pub(super) struct Marks(Vec<u8>);

struct Marking<'a>(&'a [u8]);

impl VectorTask for Marking<'_> {
    type Output = Marks;

    #[inline(always)]
    fn run(self, vectors: impl Vectors) -> Marks {
        let ((blocks, rest), mut last) = (self.0.as_chunks(), [0; 64]);
        last[..rest.len()].copy_from_slice(rest);
        let mut bits = vec![[0xff; 8]; blocks.len() + 2];
        for (bits, block) in bits.iter_mut().zip(blocks.iter().chain([&last])) {
            let mut high_bits = *block;
            high_bits.iter_mut().for_each(|byte| *byte &= 0xe0);
            let quoting = vectors.find(block, b'"') | vectors.find(block, b'\\');
            let ends = vectors.find(block, b',') | vectors.find(block, b'}');
            *bits = (quoting | ends | vectors.find(&high_bits, 0)).to_le_bytes();
        }
        Marks(bits.into_flattened())
    }
}

impl Marks {
    /// Marks quotes, backslashes, commas, closing braces, control characters and the end of the text.
    pub(super) fn of(text: &[u8]) -> Marks {
        simd::run_fastest(Marking(text))
    }

    /// How far it is from `at` to the first mark there or after, or 64 if that is beyond the next eight bytes of
    /// marks. `at` is at most the length of the text.
    #[inline(always)]
    pub(super) fn distance(&self, at: usize) -> usize {
        let word = self.0[at / 8..at / 8 + 8].first_chunk().expect("there are marks beyond the end");
        (u64::from_le_bytes(*word) >> (at % 8)).trailing_zeros() as usize
    }

    /// The first mark at or after `at`.
    #[inline(always)]
    pub(super) fn next(&self, mut at: usize) -> usize {
        loop {
            match self.distance(at) {
                64 => at += 64 - at % 8,
                distance => return at + distance,
            }
        }
    }
}
