//! Copies, comparisons and checks of short byte strings, without a call.
//!
//! Cells are mostly a few bytes long, and then calling `memcpy` or `memcmp` costs more than the work.
#![allow(unsafe_code)]

mod append;
mod digits;

use std::alloc::Layout;

use bumpalo::Bump;

pub use self::append::{Append, Pen};
pub use self::digits::push_integer;

/// Copies the first and the last `N` bytes, which overlap unless there are `2 * N`.
///
/// # Safety
/// `bytes` must be from `N` to `2 * N` long, and `to` must be valid for writing as many.
#[inline(always)]
unsafe fn copy_ends<const N: usize>(bytes: &[u8], to: *mut u8) {
    let last = bytes.len() - N;
    // SAFETY: both pieces lie within `bytes`, and within as many bytes at `to`.
    unsafe {
        to.copy_from_nonoverlapping(bytes.as_ptr(), N);
        to.add(last).copy_from_nonoverlapping(bytes.as_ptr().add(last), N);
    }
}

/// # Safety
/// `to` must be valid for writing `bytes.len()` bytes that do not overlap `bytes`.
#[inline(always)]
pub unsafe fn copy_to(bytes: &[u8], to: *mut u8) {
    // SAFETY: each arm's lengths are what `copy_ends` asks for, and the caller vouches for `to`.
    unsafe {
        let len = bytes.len();
        if len.wrapping_sub(8) <= 8 {
            copy_ends::<8>(bytes, to);
        } else if len.wrapping_sub(16) <= 16 {
            copy_ends::<16>(bytes, to);
        } else if len > 64 {
            to.copy_from_nonoverlapping(bytes.as_ptr(), len);
        } else if len > 32 {
            copy_ends::<32>(bytes, to);
        } else if len >= 4 {
            copy_ends::<4>(bytes, to);
        } else if len >= 2 {
            copy_ends::<2>(bytes, to);
        } else if len == 1 {
            copy_ends::<1>(bytes, to);
        }
    }
}

#[inline(always)]
pub fn equal(one: &[u8], other: &[u8]) -> bool {
    #[inline(always)]
    fn ends_equal<const N: usize>(one: &[u8], other: &[u8]) -> bool {
        (one.first_chunk::<N>() == other.first_chunk()) & (one.last_chunk::<N>() == other.last_chunk())
    }
    one.len() == other.len()
        && match one.len() {
            8..=16 => ends_equal::<8>(one, other),
            17..=32 => ends_equal::<16>(one, other),
            33..=64 => ends_equal::<32>(one, other),
            _ => one == other,
        }
}

/// As `eq_ignore_ascii_case`.
#[inline(always)]
pub fn equal_but_for_ascii_case(one: &[u8], other: &[u8]) -> bool {
    #[inline(always)]
    fn lowered<const N: usize>(bytes: &[u8]) -> [u8; 16] {
        let mut ends = [0; 16];
        ends[..N].copy_from_slice(&bytes[..N]);
        ends[N..2 * N].copy_from_slice(&bytes[bytes.len() - N..]);
        ends.map(|byte| byte.to_ascii_lowercase())
    }
    one.len() == other.len()
        && match one.len() {
            4..8 => lowered::<4>(one) == lowered::<4>(other),
            8..=16 => lowered::<8>(one) == lowered::<8>(other),
            _ => one.eq_ignore_ascii_case(other),
        }
}

/// What `make` makes of each item. Unlike the arena's own ways to fill a slice, it is sure to be inlined as one loop.
#[inline(always)]
#[expect(clippy::mut_from_ref, reason = "an arena hands out fresh memory")]
pub fn collect_in<I: IntoIterator<IntoIter: ExactSizeIterator>, T: Copy>(
    scratch: &Bump,
    items: I,
    mut make: impl FnMut(I::Item) -> T,
) -> &mut [T] {
    let (items, mut len) = (items.into_iter(), 0);
    let room = items.len();
    let start = scratch.alloc_layout(Layout::array::<T>(room).expect("a batch is small")).cast::<T>();
    for (at, item) in (0..room).zip(items) {
        // SAFETY: room for that many values was just allocated.
        unsafe { start.add(at).write(make(item)) };
        len = at + 1;
    }
    // SAFETY: that many values have been written, and nothing else points at them.
    unsafe { std::slice::from_raw_parts_mut(start.as_ptr(), len) }
}

/// The items at `positions`, or none if there are none to choose from.
pub fn select_in<'a, T: Copy>(scratch: &'a Bump, items: &[T], positions: &[usize]) -> &'a [T] {
    if items.is_empty() { &[] } else { collect_in(scratch, positions, |&at| items[at]) }
}

/// As the arena's `alloc_slice_copy`.
#[inline(always)]
pub fn copy_in<'a>(scratch: &'a Bump, bytes: &[u8]) -> &'a [u8] {
    let start = scratch.alloc_layout(Layout::for_value(bytes)).as_ptr();
    // SAFETY: as many bytes were just allocated, and all are written before they are lent.
    unsafe {
        copy_to(bytes, start);
        std::slice::from_raw_parts(start, bytes.len())
    }
}

/// The text of `bytes`, if they are UTF-8.
#[inline(always)]
pub fn text(bytes: &[u8]) -> Option<&str> {
    if bytes.len() <= 512 && bytes.is_ascii() {
        // SAFETY: ASCII is UTF-8.
        return Some(unsafe { std::str::from_utf8_unchecked(bytes) });
    }
    simdutf8::basic::from_utf8(bytes).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_is_copied_and_compared_whole() {
        for len in 0..100u8 {
            let (bytes, mut appended) = (Vec::from_iter(1..=len), vec![0]);
            appended.append_short(&bytes);
            assert_eq!(appended, Vec::from_iter(0..=len));
            assert_eq!(copy_in(&Bump::new(), &bytes), bytes);
            assert!(equal(&bytes, &appended[1..]) && !equal(&bytes, &appended));
            for at in 0..bytes.len() {
                let mut other = bytes.clone();
                other[at] = 0xff;
                assert!(!equal(&bytes, &other) && text(&other).is_none());
            }
        }
    }

    #[test]
    fn only_ascii_letters_have_a_case() {
        for (len, byte) in (1..20).flat_map(|len| (0..=255u8).map(move |byte| (len, byte))) {
            for at in 0..len {
                let (mut one, mut other) = (vec![b'a'; len], vec![b'A'; len]);
                (one[at], other[at]) = (byte, byte ^ 0x20);
                assert_eq!(equal_but_for_ascii_case(&one, &other), byte.is_ascii_alphabetic());
            }
        }
    }
}
