//! The processor's vector instructions, behind safe functions with a portable fallback.
#![allow(unsafe_code)]

use std::ops::RangeInclusive;

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and SSE is part of every x86-64 processor.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and changes no register or memory.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// A bit for each of the sixteen bytes that equals `byte`, the first in the lowest.
#[inline(always)]
pub fn find_in_16(bytes: &[u8; 16], byte: u8) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE2 is part of every x86-64 processor.
    unsafe {
        use std::arch::x86_64::*;
        _mm_movemask_epi8(_mm_cmpeq_epi8(bytemuck::cast(*bytes), _mm_set1_epi8(byte as i8))) as u32
    }
    #[cfg(not(target_arch = "x86_64"))]
    {
        find_by_words(bytes, byte) as u32
    }
}

/// Whether any of the sixteen bytes lies outside `allowed`, or is one of `special`.
#[inline(always)]
pub fn any_in_16<const N: usize>(bytes: [u8; 16], allowed: RangeInclusive<u8>, special: [u8; N]) -> bool {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE2 is part of every x86-64 processor.
    unsafe {
        use std::arch::x86_64::*;
        let (bytes, every) = (bytemuck::cast(bytes), |byte: u8| _mm_set1_epi8(byte as i8));
        let clamped = _mm_min_epu8(_mm_max_epu8(bytes, every(*allowed.start())), every(*allowed.end()));
        let mut plain = _mm_cmpeq_epi8(clamped, bytes);
        for byte in special {
            plain = _mm_andnot_si128(_mm_cmpeq_epi8(bytes, every(byte)), plain);
        }
        _mm_movemask_epi8(plain) != 0xffff
    }
    #[cfg(not(target_arch = "x86_64"))]
    {
        let is_special = |byte: &u8| special.iter().fold(!allowed.contains(byte), |is, other| is | (byte == other));
        bytes.iter().fold(false, |any, byte| any | is_special(byte))
    }
}

/// A bit for each place at which the two differ, the first in the lowest.
#[inline(always)]
pub fn differing_in_16(one: &[u8; 16], other: &[u8; 16]) -> u32 {
    find_in_16(&std::array::from_fn(|at| one[at] ^ other[at]), 0) ^ 0xffff
}

#[inline(always)]
fn find_by_words(bytes: &[u8], byte: u8) -> u64 {
    const LOW_BITS: u64 = u64::from_ne_bytes([0x7f; 8]);
    const GATHER: u64 = 0x0102_0408_1020_4080;
    bytes.as_chunks::<8>().0.iter().enumerate().fold(0, |found, (at, word)| {
        let differing = u64::from_le_bytes(*word) ^ u64::from_ne_bytes([byte; 8]);
        let equal = !(((differing & LOW_BITS) + LOW_BITS) | differing | LOW_BITS);
        found | ((equal >> 7).wrapping_mul(GATHER) >> 56) << (8 * at)
    })
}

/// Turns 64 bytes into 64 bits, the first byte into the lowest bit.
pub trait Vectors: Copy {
    /// The bytes that equal `byte`.
    fn find(self, block: &[u8; 64], byte: u8) -> u64;

    /// Each bit becomes the parity of the bits up to it.
    #[inline(always)]
    fn prefix_xor(self, bits: u64) -> u64 {
        [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, shift| bits ^ bits << shift)
    }

    /// Starts `out` with the position of each bit plus `base`. It writes more than that, to spare the branches.
    #[inline(always)]
    fn write_positions(self, mut bits: u64, base: u32, out: &mut [u32; 64]) {
        for eight in out.as_chunks_mut::<8>().0 {
            for position in eight {
                *position = base + bits.trailing_zeros();
                bits &= bits.wrapping_sub(1);
            }
            if bits == 0 {
                break;
            }
        }
    }
}

/// Work that is compiled once for each kind of processor. `run` must be `#[inline(always)]`.
pub trait VectorTask {
    type Output;

    fn run(self, vectors: impl Vectors) -> Self::Output;
}

/// Runs `task` with the best instructions that this processor has.
#[inline]
pub fn run_fastest<T: VectorTask>(task: T) -> T::Output {
    #[cfg(target_arch = "x86_64")]
    match *x86::FOUND {
        (_, Some(avx512)) => return avx512.run(task),
        (Some(avx2), None) => return avx2.run(task),
        (None, None) => {}
    }
    task.run(Portable)
}

/// Runs loops that the compiler can turn into vector instructions. `work` must be `#[inline(always)]`.
#[inline]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    struct Plain<F>(F);

    impl<T, F: FnOnce() -> T> VectorTask for Plain<F> {
        type Output = T;

        #[inline(always)]
        fn run(self, _: impl Vectors) -> T {
            self.0()
        }
    }
    run_fastest(Plain(work))
}

/// Eight bytes at a time in ordinary registers.
#[derive(Clone, Copy)]
pub struct Portable;

impl Vectors for Portable {
    #[inline(always)]
    fn find(self, block: &[u8; 64], byte: u8) -> u64 {
        find_by_words(block, byte)
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::sync::LazyLock;

    use super::{VectorTask, Vectors};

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
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Copy)]
    struct Probe([u8; 64], u8);

    impl VectorTask for Probe {
        type Output = (u64, u64, Vec<u32>);

        #[inline(always)]
        fn run(self, vectors: impl Vectors) -> Self::Output {
            let (found, mut positions) = (vectors.find(&self.0, self.1), [0; 64]);
            vectors.write_positions(found, 100, &mut positions);
            (found, vectors.prefix_xor(found), positions[..found.count_ones() as usize].to_vec())
        }
    }

    #[test]
    fn every_kind_of_vector_finds_the_same_bytes() {
        for seed in 0..2000u64 {
            let values = &[0, 1, b'"', 0x7f, 0x80, 0xa2, 0xff][seed as usize % 7..];
            let mixed = |at: u64| ((seed * 64 + at).pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize;
            let pick = |at: u64| values[mixed(at) % values.len()];
            let (block, byte) = (std::array::from_fn(|at| pick(at as u64)), pick(64));
            let places = (0..64).filter(|&at| block[at as usize] == byte);
            let found = places.clone().map(|at| 1u64 << at).sum::<u64>();
            let parity = (0..64).map(|at| u64::from((found << (63 - at)).count_ones() % 2) << at).sum();
            let (probe, expected) = (Probe(block, byte), (found, parity, places.map(|at| at + 100).collect()));
            assert_eq!(probe.run(Portable), expected);
            assert_eq!(run_fastest(probe), expected);
            #[cfg(target_arch = "x86_64")]
            x86::FOUND.0.inspect(|avx2| assert_eq!(avx2.run(probe), expected));
            assert_eq!(find_in_16(block.first_chunk().unwrap(), byte), found as u32 & 0xffff);
        }
    }
}
