//! Tests on 16 or 32 bytes at once, with instructions that every processor of its kind has.

use std::ops::RangeInclusive;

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

/// As [`find_in_16`].
#[inline(always)]
pub fn find_in_32(bytes: &[u8; 32], byte: u8) -> u32 {
    let [low, high] = bytemuck::cast_ref::<_, [[u8; 16]; 2]>(bytes);
    find_in_16(low, byte) | find_in_16(high, byte) << 16
}

/// A bit for each place at which the two are equal, the first in the lowest.
#[inline(always)]
pub fn equal_in_32(one: &[u8; 32], other: &[u8; 32]) -> u32 {
    find_in_32(&std::array::from_fn(|at| one[at] ^ other[at]), 0)
}

/// A bit for each ASCII digit, the first in the lowest.
#[inline(always)]
pub fn digits_in_32(bytes: &[u8; 32]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE2 is part of every x86-64 processor.
    let digits_as_zero = unsafe {
        use std::arch::x86_64::*;
        let lowered = |half| _mm_subs_epu8(_mm_sub_epi8(half, _mm_set1_epi8(b'0' as i8)), _mm_set1_epi8(9));
        let [low, high]: [__m128i; 2] = bytemuck::cast(*bytes);
        bytemuck::cast([lowered(low), lowered(high)])
    };
    #[cfg(not(target_arch = "x86_64"))]
    let digits_as_zero = bytes.map(|byte| u8::from(!byte.is_ascii_digit()));
    find_in_32(&digits_as_zero, 0)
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
pub(super) fn find_by_words(bytes: &[u8], byte: u8) -> u64 {
    const LOW_BITS: u64 = u64::from_ne_bytes([0x7f; 8]);
    const GATHER: u64 = 0x0102_0408_1020_4080;
    bytes.as_chunks::<8>().0.iter().enumerate().fold(0, |found, (at, word)| {
        let differing = u64::from_le_bytes(*word) ^ u64::from_ne_bytes([byte; 8]);
        let equal = !(((differing & LOW_BITS) + LOW_BITS) | differing | LOW_BITS);
        found | ((equal >> 7).wrapping_mul(GATHER) >> 56) << (8 * at)
    })
}
