//! The processor's vector instructions, behind safe functions with a portable fallback.
#![allow(unsafe_code)]

mod bytes;
mod gather;
mod lanes;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use bytes::{any_byte, differing_in_16, digits_in_32, equal_in_32, find_in_16, find_in_32};
pub use gather::gather_words;
pub use lanes::{LaneKind, Lanes, OneLane};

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

/// What differs from processor to processor. A bitmask has a block's first byte in its lowest bit.
pub trait Vectors: Copy {
    fn lanes(self) -> impl LaneKind;

    /// The bytes that equal `byte`.
    fn find(self, block: &[u8; 64], byte: u8) -> u64;

    /// Each bit becomes the parity of the bits up to it.
    #[inline(always)]
    fn prefix_xor(self, bits: u64) -> u64 {
        [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, shift| bits ^ bits << shift)
    }

    /// Starts `out` with the position of each bit of `words`, plus `base`, and returns how many there are.
    /// It writes more than that, to spare the branches, so `out` must have room for 64 a word.
    #[inline(always)]
    fn list_positions(self, words: &[u64], base: u32, out: &mut [u32]) -> usize {
        let mut count = 0;
        for (word, &bits) in (0..).zip(words) {
            let room = out[count..].first_chunk_mut().expect("there is room for 64 a word");
            self.write_positions(bits, base + 64 * word, room);
            count += bits.count_ones() as usize;
        }
        count
    }

    /// As [`Vectors::list_positions`] for one word.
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

    /// Appends `text` unless a byte of it is below `lowest`, which is 1 to 127, or one of `special`.
    /// Returns whether it did.
    #[inline(always)]
    fn append_if_plain<const N: usize>(self, out: &mut impl Append, text: &[u8], lowest: u8, special: [u8; N]) -> bool {
        let is_plain = !any_byte(text, lowest..=u8::MAX, special);
        if is_plain {
            out.append_short(text);
        }
        is_plain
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
    fn lanes(self) -> impl LaneKind {
        OneLane
    }

    #[inline(always)]
    fn find(self, block: &[u8; 64], byte: u8) -> u64 {
        bytes::find_by_words(block, byte)
    }
}
