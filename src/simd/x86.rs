//! AVX2 and AVX-512, each behind a value that proves its presence.

use std::arch::x86_64::*;
use std::sync::LazyLock;

use super::{Portable, VectorTask, Vectors, for_each_bit};
use crate::short::Append;

/// Like [`Avx512`], it exists only on a processor that has every feature which its `run_enabled` turns on.
#[derive(Clone, Copy)]
pub struct Avx2(());

#[derive(Clone, Copy)]
pub struct Avx512(Avx2);

pub static FOUND: LazyLock<(Option<Avx2>, Option<Avx512>)> = LazyLock::new(|| {
    let has_avx2 = is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("popcnt")
        && is_x86_feature_detected!("pclmulqdq");
    let has_avx512 = is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512cd")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512vbmi2");
    let avx2 = has_avx2.then_some(Avx2(()));
    (avx2, avx2.filter(|_| has_avx512).map(Avx512))
});

impl Avx2 {
    #[inline]
    pub fn run<T: VectorTask>(self, task: T) -> T::Output {
        // SAFETY: `self` proves that the features are present.
        unsafe { self.run_enabled(task) }
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt,pclmulqdq")]
    fn run_enabled<T: VectorTask>(self, task: T) -> T::Output {
        task.run(self)
    }
}

impl Avx512 {
    #[inline]
    pub fn run<T: VectorTask>(self, task: T) -> T::Output {
        // SAFETY: `self` proves that the features are present.
        unsafe { self.run_enabled(task) }
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt,pclmulqdq")]
    #[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl,avx512vbmi2")]
    fn run_enabled<T: VectorTask>(self, task: T) -> T::Output {
        task.run(self)
    }
}

impl Vectors for Avx512 {
    #[inline(always)]
    fn find(self, block: &[u8; 64], byte: u8) -> u64 {
        // SAFETY: `self` proves that AVX-512 is present, and the block has the 64 bytes that are loaded.
        unsafe { _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block.as_ptr().cast()), _mm512_set1_epi8(byte as i8)) }
    }

    #[inline(always)]
    fn prefix_xor(self, bits: u64) -> u64 {
        self.0.prefix_xor(bits)
    }

    /// AVX2 does without `pext`, which is very slow on some processors that have nothing newer.
    #[inline(always)]
    fn write_ranks(self, bits: u64, among: u64, base: u32, out: &mut [u32; 64]) {
        // SAFETY: `self` proves that BMI2 is present.
        for_each_bit(unsafe { _pext_u64(bits, among) }, out, |ranks| base + ranks.trailing_zeros());
    }

    #[inline(always)]
    fn append_if_plain<const N: usize>(self, out: &mut impl Append, text: &[u8], lowest: u8, special: [u8; N]) -> bool {
        if text.len() > 64 {
            return out.with_vec(|out| append_long_if_plain(out, text, lowest, special));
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

#[inline(never)]
fn append_long_if_plain<const N: usize>(out: &mut Vec<u8>, text: &[u8], lowest: u8, special: [u8; N]) -> bool {
    Portable.append_if_plain(out, text, lowest, special)
}

impl Vectors for Avx2 {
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
}
