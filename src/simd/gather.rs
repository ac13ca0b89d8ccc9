//! Loads a word from each of many places, so that the loop over those words can run in vector lanes.

/// Sets each of `words` to the eight bytes from its position on, the first in the lowest, with zeros beyond the end.
#[inline(never)]
pub fn gather_words(bytes: &[u8], positions: &[u32], words: &mut [u64]) {
    let words = &mut words[..positions.len()];
    #[cfg(target_arch = "x86_64")]
    if x86::is_quick() {
        // SAFETY: AVX-512 is present.
        return unsafe { x86::gather(bytes, positions, words) };
    }
    let last = super::vectorized(
        #[inline(always)]
        || positions.iter().fold(0, |last, &at| last.max(at)),
    );
    if last as usize >= bytes.len().saturating_sub(7) {
        return one_by_one(bytes, positions, words);
    }
    for (word, &at) in words.iter_mut().zip(positions) {
        // SAFETY: eight bytes follow the last position.
        *word = u64::from_le(unsafe { bytes.as_ptr().add(at as usize).cast::<u64>().read_unaligned() });
    }
}

#[inline(never)]
fn one_by_one(bytes: &[u8], positions: &[u32], words: &mut [u64]) {
    #[cold]
    fn near_end(rest: &[u8]) -> u64 {
        rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
    }
    for (word, &at) in words.iter_mut().zip(positions) {
        *word = match bytes.get(at as usize..(at as usize).saturating_add(8)) {
            Some(eight) => u64::from_le(bytemuck::pod_read_unaligned(eight)),
            None => near_end(bytes.get(at as usize..).unwrap_or_default()),
        };
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    /// The gather instruction beats a loop on Intel's processors from Sapphire Rapids on, which are those that have
    /// `avx512fp16`. On earlier ones the fix for the Downfall flaw slows it down, and on AMD's it was never quick.
    #[inline(always)]
    pub fn is_quick() -> bool {
        is_x86_feature_detected!("avx512fp16")
            && is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512vl")
    }

    #[target_feature(enable = "avx512f,avx512vl")]
    pub fn gather(bytes: &[u8], positions: &[u32], words: &mut [u64]) {
        // The instruction takes positions as signed.
        let limit = _mm256_set1_epi32(bytes.len().saturating_sub(7).min(i32::MAX as usize) as i32);
        let ((positions, last_positions), (words, last_words)) =
            (positions.as_chunks::<8>(), words.as_chunks_mut::<8>());
        for (positions, words) in positions.iter().zip(words) {
            let lanes: __m256i = bytemuck::cast(*positions);
            if _mm256_cmpge_epu32_mask(lanes, limit) != 0 {
                super::one_by_one(bytes, positions, words);
                continue;
            }
            // SAFETY: each position is below the limit, so eight bytes from it on lie within `bytes`.
            unsafe {
                *words =
                    std::mem::transmute::<__m512i, [u64; 8]>(_mm512_i32gather_epi64::<1>(lanes, bytes.as_ptr().cast()))
            };
        }
        super::one_by_one(bytes, last_positions, last_words);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_end_in_zeros_beyond_the_text() {
        for len in 0..40u8 {
            let bytes = Vec::from_iter(1..=len);
            let byte = |at: usize| bytes.get(at).copied().unwrap_or(0);
            let word = |&at: &u32| u64::from_le_bytes(std::array::from_fn(|offset| byte(at as usize + offset)));
            for count in 0..45 {
                for far in [None, Some(1 << 31), Some(u32::MAX)] {
                    let positions = Vec::from_iter((0..count).rev().chain(far));
                    let mut words = vec![7; positions.len()];
                    gather_words(&bytes, &positions, &mut words);
                    assert_eq!(words, Vec::from_iter(positions.iter().map(word)));
                }
            }
        }
    }
}
