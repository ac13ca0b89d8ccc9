//! Four lanes in one AVX2 register.

use std::arch::x86_64::*;

use super::Avx2;
use crate::simd::lanes::{LaneKind, Operation};

impl LaneKind for Avx2 {
    type Words = __m256i;
    const COUNT: usize = 4;

    #[inline(always)]
    fn gather(self, word_at: impl Fn(usize) -> u64) -> __m256i {
        bytemuck::cast([word_at(0), word_at(1), word_at(2), word_at(3)])
    }

    #[inline(always)]
    fn store(self, words: __m256i, out: &mut [u64]) {
        out.copy_from_slice(&bytemuck::cast::<_, [u64; 4]>(words));
    }

    #[inline(always)]
    fn apply(self, operation: Operation, one: __m256i, other: __m256i) -> __m256i {
        // SAFETY: `self` proves that AVX2 is present.
        unsafe {
            match operation {
                Operation::And => _mm256_and_si256(one, other),
                Operation::Or => _mm256_or_si256(one, other),
                Operation::Xor => _mm256_xor_si256(one, other),
                Operation::Add => _mm256_add_epi64(one, other),
                Operation::Subtract => _mm256_sub_epi64(one, other),
                Operation::Multiply => _mm256_mul_epu32(one, other),
                Operation::ShiftLeft => _mm256_sllv_epi64(one, other),
                Operation::ShiftRight => _mm256_srlv_epi64(one, other),
                Operation::Equal => _mm256_cmpeq_epi64(one, other),
                Operation::Less => _mm256_cmpgt_epi64(other, one),
            }
        }
    }

    #[inline(always)]
    fn select(self, mask: __m256i, if_set: __m256i, if_clear: __m256i) -> __m256i {
        // SAFETY: `self` proves that AVX2 is present.
        unsafe { _mm256_blendv_epi8(if_clear, if_set, mask) }
    }

    #[inline(always)]
    fn sum_bytes(self, words: __m256i) -> __m256i {
        // SAFETY: `self` proves that AVX2 is present.
        unsafe { _mm256_sad_epu8(words, _mm256_setzero_si256()) }
    }

    #[inline(always)]
    fn join_digits(self, words: __m256i) -> __m256i {
        // SAFETY: `self` proves that AVX2 is present.
        unsafe {
            let pairs = _mm256_maddubs_epi16(words, _mm256_set1_epi16(1 << 8 | 10));
            let fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
            _mm256_add_epi64(_mm256_mul_epu32(fours, _mm256_set1_epi64x(10_000)), _mm256_srli_epi64::<32>(fours))
        }
    }

    #[inline(always)]
    fn any(self, words: __m256i) -> bool {
        // SAFETY: `self` proves that AVX2 is present.
        unsafe { _mm256_testz_si256(words, words) == 0 }
    }
}
