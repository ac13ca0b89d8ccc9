//! The processor's vector instructions, behind safe functions with a portable fallback.
#![allow(unsafe_code)]

mod gather;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::ops::RangeInclusive;

pub use gather::gather_words;

use crate::short::Append;

/// How many rows are asked for at a time. Their misses of the TLB overlap only if they come close together, but a
/// processor drops requests that it has no room for.
pub const BURST_ROWS: usize = 8;
/// How many rows lie between asking for memory and using it.
pub const AHEAD_ROWS: usize = 2 * BURST_ROWS;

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

/// Asks for the cache lines from `start` to the byte `last` places on.
#[inline(always)]
pub fn prefetch_range(start: *const u8, last: usize) {
    prefetch(start);
    prefetch(start.wrapping_add(last));
    let mut ahead = 64;
    while ahead < last {
        prefetch(start.wrapping_add(ahead));
        ahead += 64;
    }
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

/// Whether any byte lies outside `allowed`, or is one of `special`. Blocks overlap or repeat bytes as need be.
#[inline(always)]
pub fn any_byte<const N: usize>(bytes: &[u8], allowed: RangeInclusive<u8>, special: [u8; N]) -> bool {
    let any_in = |block: [u8; 16]| any_in_16(block, allowed.clone(), special);
    if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let inner = bytes.get(16..bytes.len() - 1).unwrap_or_default().as_chunks().0;
        any_in(*first) | any_in(*last) || inner.iter().any(|block| any_in(*block))
    } else if let (Some(first), Some(last)) = (bytes.first_chunk::<8>(), bytes.last_chunk()) {
        any_in(bytemuck::cast([*first, *last]))
    } else if let (Some(first), Some(last)) = (bytes.first_chunk::<4>(), bytes.last_chunk()) {
        any_in(bytemuck::cast([*first, *last, *first, *last]))
    } else if let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) {
        any_in(bytemuck::cast([u32::from_ne_bytes([first, bytes[bytes.len() / 2], last, last]); 4]))
    } else {
        false
    }
}

/// Whether any of the sixteen bytes lies outside `allowed`, or is one of `special`.
#[inline(always)]
fn any_in_16<const N: usize>(bytes: [u8; 16], allowed: RangeInclusive<u8>, special: [u8; N]) -> bool {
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

    /// Starts `out` with how many of `among` lie below each of `bits`, plus `base`. `among` has all of `bits`.
    #[inline(always)]
    fn write_ranks(self, bits: u64, among: u64, base: u32, out: &mut [u32; 64]) {
        for_each_bit(bits, out, |bits| base + (among & bits.wrapping_sub(1) & !bits).count_ones());
    }

    /// Appends `text` unless a byte of it is below `lowest` or one of `special`. Returns whether it did.
    #[inline(always)]
    fn append_if_plain<const N: usize>(self, out: &mut impl Append, text: &[u8], lowest: u8, special: [u8; N]) -> bool {
        let is_plain = !any_byte(text, lowest..=u8::MAX, special);
        if is_plain {
            out.append_short(text);
        }
        is_plain
    }
}

/// Writes what `make` makes of the bits that are left, dropping the lowest each time. It writes two at a time.
#[inline(always)]
fn for_each_bit(mut bits: u64, out: &mut [u32; 64], make: impl Fn(u64) -> u32) {
    for two in out.as_chunks_mut::<2>().0 {
        for made in two {
            *made = make(bits);
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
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

/// As [`Iterator::all`]. It does not stop early, so that it runs in vector lanes.
#[inline(always)]
pub fn all<T>(items: impl IntoIterator<Item = T>, fits: impl Fn(T) -> bool) -> bool {
    items.into_iter().fold(true, |all, item| all & fits(item))
}

/// Whether [`all`] are equal.
#[inline(always)]
pub fn are_alike<T: PartialEq>(values: &[T]) -> bool {
    values.first().is_none_or(|first| all(values, |value| value == first))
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

    #[derive(Clone, Copy)]
    struct Ranks(u64, u64);

    impl VectorTask for Ranks {
        type Output = Vec<u32>;

        #[inline(always)]
        fn run(self, vectors: impl Vectors) -> Vec<u32> {
            let mut ranks = [0; 64];
            vectors.write_ranks(self.0, self.1, 100, &mut ranks);
            ranks[..self.0.count_ones() as usize].to_vec()
        }
    }

    #[derive(Clone, Copy)]
    struct Plain<'a>(&'a [u8]);

    impl VectorTask for Plain<'_> {
        type Output = (bool, Vec<u8>);

        #[inline(always)]
        fn run(self, vectors: impl Vectors) -> Self::Output {
            let mut out = vec![1];
            (vectors.append_if_plain(&mut out, self.0, 14, *b",\""), out)
        }
    }

    #[track_caller]
    fn assert_every_kind_gives<T: VectorTask<Output: PartialEq + std::fmt::Debug> + Copy>(
        task: T,
        expected: T::Output,
    ) {
        assert_eq!(task.run(Portable), expected);
        assert_eq!(run_fastest(task), expected);
        #[cfg(target_arch = "x86_64")]
        x86::FOUND.0.inspect(|avx2| assert_eq!(avx2.run(task), expected));
    }

    #[test]
    fn every_kind_of_vector_ranks_alike() {
        let random = |seed: u64| (seed * seed).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        for (bits, others) in (0..500).map(|seed| (random(seed) & random(seed + 9), random(seed + 1))).chain([(!0, 0)])
        {
            let among = (0..64).filter(|at| (bits | others) >> at & 1 == 1);
            let ranks = (100..).zip(among).filter(|(_, at)| bits >> at & 1 == 1).map(|(rank, _)| rank);
            assert_every_kind_gives(Ranks(bits, bits | others), ranks.collect());
        }
    }

    #[test]
    fn every_kind_of_vector_appends_only_plain_text() {
        for (len, byte) in (1..100).flat_map(|len| [0, 13, 14, b',', b'"', 0xff].map(|byte| (len, byte))) {
            for at in 0..len {
                let mut text = vec![b'a'; len];
                text[at] = byte;
                let is_plain = matches!(byte, 14 | 0xff);
                assert_every_kind_gives(
                    Plain(&text),
                    (is_plain, [&[1][..], if is_plain { &text[..] } else { &[] }].concat()),
                );
            }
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
            assert_every_kind_gives(probe, expected);
            assert_eq!(find_in_16(block.first_chunk().unwrap(), byte), found as u32 & 0xffff);
        }
    }
}
