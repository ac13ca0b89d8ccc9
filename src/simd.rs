//! The processor's vector instructions, behind safe functions with a portable fallback.
#![allow(unsafe_code)]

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

/// Turns 64 bytes into 64 bits, the first byte into the lowest bit.
pub trait Vectors: Copy {
    /// The bytes that equal `byte`.
    fn find(self, block: &[u8; 64], byte: u8) -> u64;

    /// Each bit becomes the parity of the bits up to it.
    #[inline(always)]
    fn prefix_xor(self, bits: u64) -> u64 {
        [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, shift| bits ^ bits << shift)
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
    if let Some(avx2) = avx2::Avx2::detect() {
        return avx2.run(task);
    }
    task.run(Portable)
}

/// Eight bytes at a time in ordinary registers.
#[derive(Clone, Copy)]
pub struct Portable;

impl Vectors for Portable {
    #[inline(always)]
    fn find(self, block: &[u8; 64], byte: u8) -> u64 {
        const LOW_BITS: u64 = u64::from_ne_bytes([0x7f; 8]);
        const GATHER: u64 = 0x0102_0408_1020_4080;
        block.as_chunks::<8>().0.iter().enumerate().fold(0, |found, (at, word)| {
            let differing = u64::from_le_bytes(*word) ^ u64::from_ne_bytes([byte; 8]);
            let equal = !(((differing & LOW_BITS) + LOW_BITS) | differing | LOW_BITS);
            found | ((equal >> 7).wrapping_mul(GATHER) >> 56) << (8 * at)
        })
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;
    use std::sync::LazyLock;

    use super::{VectorTask, Vectors};

    /// Exists only on a processor that has every feature which `run_enabled` turns on.
    #[derive(Clone, Copy)]
    pub struct Avx2(());

    impl Avx2 {
        #[inline]
        pub fn detect() -> Option<Avx2> {
            static IS_PRESENT: LazyLock<bool> = LazyLock::new(|| {
                is_x86_feature_detected!("avx2")
                    && is_x86_feature_detected!("bmi1")
                    && is_x86_feature_detected!("bmi2")
                    && is_x86_feature_detected!("popcnt")
                    && is_x86_feature_detected!("pclmulqdq")
            });
            IS_PRESENT.then_some(Avx2(()))
        }

        #[inline]
        pub fn run<T: VectorTask>(self, task: T) -> T::Output {
            // SAFETY: `self` proves that the features are present.
            unsafe { self.run_enabled(task) }
        }

        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt,pclmulqdq")]
        fn run_enabled<T: VectorTask>(self, task: T) -> T::Output {
            task.run(self)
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

    struct Probe([u8; 64], u8);

    impl VectorTask for Probe {
        type Output = (u64, u64);

        #[inline(always)]
        fn run(self, vectors: impl Vectors) -> (u64, u64) {
            let found = vectors.find(&self.0, self.1);
            (found, vectors.prefix_xor(found))
        }
    }

    #[test]
    fn every_kind_of_vector_finds_the_same_bytes() {
        for seed in 0..2000u64 {
            let values = [0, 1, b'"', 0x7f, 0x80, 0xa2, 0xff];
            let pick =
                |at: u64| values[((seed * 64 + at).pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize % 7];
            let (block, byte) = (std::array::from_fn(|at| pick(at as u64)), pick(64));
            let found = (0..64).filter(|&at| block[at] == byte).map(|at| 1u64 << at).sum::<u64>();
            let parity = (0..64).map(|at| u64::from((found << (63 - at)).count_ones() % 2) << at).sum();
            assert_eq!(Probe(block, byte).run(Portable), (found, parity));
            assert_eq!(run_fastest(Probe(block, byte)), (found, parity));
        }
    }
}
