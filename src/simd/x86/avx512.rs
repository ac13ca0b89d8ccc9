//! What AVX-512 does better than AVX2.

use std::arch::x86_64::*;

use super::{Avx512, append_portably};
use crate::short::Append;
use crate::simd::{LaneKind, Vectors};

impl Vectors for Avx512 {
    #[inline(always)]
    fn lanes(self) -> impl LaneKind {
        self.0
    }

    #[inline(always)]
    fn find(self, block: &[u8; 64], byte: u8) -> u64 {
        // SAFETY: `self` proves that AVX-512 is present, and the block has the 64 bytes that are loaded.
        unsafe { _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block.as_ptr().cast()), _mm512_set1_epi8(byte as i8)) }
    }

    #[inline(always)]
    fn prefix_xor(self, bits: u64) -> u64 {
        self.0.prefix_xor(bits)
    }

    #[inline(always)]
    fn append_if_plain<const N: usize>(self, out: &mut impl Append, text: &[u8], lowest: u8, special: [u8; N]) -> bool {
        if text.len() > 64 {
            return out.with_vec(|out| append_portably(out, text, lowest, special));
        }
        // SAFETY: `self` proves that AVX-512 and BMI2 are present. A masked load touches only the bytes of its mask.
        unsafe {
            let within = _bzhi_u64(u64::MAX, text.len() as u32);
            let block = _mm512_maskz_loadu_epi8(within, text.as_ptr().cast());
            let mut plain = _mm512_cmpge_epu8_mask(block, _mm512_set1_epi8(lowest as i8));
            for byte in special {
                plain = _mm512_mask_cmpneq_epi8_mask(plain, block, _mm512_set1_epi8(byte as i8));
            }
            let is_plain = within & !plain == 0;
            if is_plain {
                out.append_start(std::mem::transmute::<__m512i, [u8; 64]>(block), text.len());
            }
            is_plain
        }
    }

    #[inline(always)]
    fn write_positions(self, bits: u64, base: u32, out: &mut [u32; 64]) {
        const EVERY: [u8; 64] = {
            let (mut every, mut at) = ([0; 64], 0);
            while at < 64 {
                every[at] = at as u8;
                at += 1;
            }
            every
        };
        // SAFETY: `self` proves that AVX-512 is present. Each load and store is of an array of 64 bytes.
        unsafe {
            let mut rest = _mm512_maskz_compress_epi8(bits, _mm512_loadu_si512(EVERY.as_ptr().cast()));
            for sixteen in out.as_chunks_mut::<16>().0 {
                let positions = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(rest));
                let positions = _mm512_add_epi32(positions, _mm512_set1_epi32(base as i32));
                _mm512_storeu_si512(sixteen.as_mut_ptr().cast(), positions);
                if bits.count_ones() <= 16 {
                    break;
                }
                rest = _mm512_alignr_epi32::<4>(rest, rest);
            }
        }
    }
}
