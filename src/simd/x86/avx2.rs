//! Bitmasks, positions and short texts with AVX2.

use std::arch::x86_64::*;

use super::{Avx2, append_portably};
use crate::short::Append;
use crate::simd::{LaneKind, Portable, Vectors};

impl Vectors for Avx2 {
    #[inline(always)]
    fn lanes(self) -> impl LaneKind {
        self
    }

    #[inline(always)]
    fn find(self, block: &[u8; 64], byte: u8) -> u64 {
        let [low, high]: [__m256i; 2] = bytemuck::cast(*block);
        // SAFETY: `self` proves that AVX2 is present.
        unsafe {
            let wanted = _mm256_set1_epi8(byte as i8);
            let low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(low, wanted)) as u32;
            let high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(high, wanted)) as u32;
            u64::from(low) | u64::from(high) << 32
        }
    }

    #[inline(always)]
    fn prefix_xor(self, bits: u64) -> u64 {
        // SAFETY: `self` proves that carry-less multiplication is present.
        unsafe {
            let product = _mm_clmulepi64_si128::<0>(_mm_cvtsi64_si128(bits as i64), _mm_set1_epi8(-1));
            _mm_cvtsi128_si64(product) as u64
        }
    }

    #[inline(always)]
    fn append_if_plain<const N: usize>(self, out: &mut impl Append, text: &[u8], lowest: u8, special: [u8; N]) -> bool {
        if let (Some(first), Some(last), ..=64) = (text.first_chunk(), text.last_chunk(), text.len()) {
            let is_plain = self.find_odd(*first, lowest, special) | self.find_odd(*last, lowest, special) == 0;
            if is_plain {
                out.append_start(*first, text.len() - 32);
                out.append_array(*last);
            }
            return is_plain;
        }
        let Some(block) = self.load_short(text) else {
            return out.with_vec(|out| append_portably(out, text, lowest, special));
        };
        let is_plain = self.find_odd(block, lowest, special) & ((1 << text.len()) - 1) == 0;
        if is_plain {
            out.append_start(block, text.len());
        }
        is_plain
    }

    #[inline(always)]
    fn list_positions(self, words: &[u64], mut base: u32, out: &mut [u32]) -> usize {
        let ((fours, rest), mut count) = (words.as_chunks::<4>(), 0);
        for four in fours {
            let room = out[count..].first_chunk_mut().expect("there is room for 64 a word");
            count += match self.list_sparse(four, base, room) {
                Some(listed) => listed,
                None => Portable.list_positions(four, base, room),
            };
            base += 256;
        }
        count + Portable.list_positions(rest, base, &mut out[count..])
    }
}

impl Avx2 {
    /// A bit for each byte that is below `lowest` or one of `special`.
    #[inline(always)]
    fn find_odd<const N: usize>(self, block: [u8; 32], lowest: u8, special: [u8; N]) -> u32 {
        let block = bytemuck::cast(block);
        // SAFETY: `self` proves that AVX2 is present.
        unsafe {
            let mut odd = _mm256_cmpeq_epi8(_mm256_min_epu8(block, _mm256_set1_epi8(lowest as i8 - 1)), block);
            for byte in special {
                odd = _mm256_or_si256(odd, _mm256_cmpeq_epi8(block, _mm256_set1_epi8(byte as i8)));
            }
            _mm256_movemask_epi8(odd) as u32
        }
    }

    /// A text of 1 to 31 bytes and whatever follows it, unless that might lie on another page.
    /// It spares a branch on the length, which varies from row to row.
    #[inline(always)]
    fn load_short(self, text: &[u8]) -> Option<[u8; 32]> {
        /// # Safety
        /// The 32 bytes from `start` on must lie in pages that can be read.
        #[inline]
        #[target_feature(enable = "avx2")]
        unsafe fn load(start: *const u8) -> __m256i {
            let block;
            // SAFETY: as the caller promises, the load cannot fault. Assembly may read what Rust may not: to the
            // compiler, the bytes beyond the text are just some values.
            unsafe {
                std::arch::asm!(
                    "vmovdqu {}, [{}]", out(ymm_reg) block, in(reg) start,
                    options(pure, readonly, nostack, preserves_flags),
                );
            }
            block
        }
        const PAGE_BYTES: usize = 4096;
        let is_within_page = (1..32).contains(&text.len()) && text.as_ptr().addr() % PAGE_BYTES <= PAGE_BYTES - 32;
        // SAFETY: `self` proves that AVX2 is present, and all 32 bytes share a page with one that can be read.
        if is_within_page { Some(bytemuck::cast(unsafe { load(text.as_ptr()) })) } else { None }
    }

    /// As [`Vectors::list_positions`], unless half a word has more than eight bits.
    ///
    /// Each half has a lane. Its lowest bit is turned into a float, whose exponent says which bit that is.
    #[inline(always)]
    fn list_sparse(self, words: &[u64; 4], base: u32, out: &mut [u32; 256]) -> Option<usize> {
        const EXPONENT_BIAS: u32 = 127;
        // SAFETY: `self` proves that AVX2 is present.
        unsafe {
            let mut rest: __m256i = bytemuck::cast(*words);
            let mut floats = [rest; 8];
            for float in &mut floats {
                let higher = _mm256_and_si256(rest, _mm256_sub_epi32(rest, _mm256_set1_epi32(1)));
                *float = _mm256_castps_si256(_mm256_cvtepi32_ps(_mm256_xor_si256(rest, higher)));
                rest = higher;
            }
            if _mm256_testz_si256(rest, rest) == 0 {
                return None;
            }
            // A byte for each exponent. Only the last bit of a lane has a sign, which spoils a byte that is not used.
            let mut fours = [rest; 2];
            for (four, &[a, b, c, d]) in fours.iter_mut().zip(floats.as_chunks().0) {
                let low = _mm256_or_si256(_mm256_srli_epi32::<23>(a), _mm256_srli_epi32::<15>(b));
                *four = _mm256_or_si256(low, _mm256_or_si256(_mm256_srli_epi32::<7>(c), _mm256_slli_epi32::<1>(d)));
            }
            let eights = [_mm256_unpacklo_epi32(fours[0], fours[1]), _mm256_unpackhi_epi32(fours[0], fours[1])];
            // Widening bytes from memory takes no shuffle.
            let eights: &[i64; 8] = std::hint::black_box(bytemuck::cast_ref(&eights));
            let (mut base, mut count) = (_mm256_set1_epi32(base.wrapping_sub(EXPONENT_BIAS) as i32), 0);
            for (at, half) in [0, 1, 4, 5, 2, 3, 6, 7].into_iter().zip(bytemuck::cast_ref::<_, [u32; 8]>(words)) {
                let positions = _mm256_add_epi32(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(eights[at])), base);
                out[count..count + 8].copy_from_slice(&bytemuck::cast::<_, [u32; 8]>(positions));
                count += half.count_ones() as usize;
                base = _mm256_add_epi32(base, _mm256_set1_epi32(32));
            }
            Some(count)
        }
    }
}
