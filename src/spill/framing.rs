//! How records lie end to end in a buffer: a length, a 64-bit key, and a body of that length.

use crate::short::Append;

const LONG: u8 = u8::MAX;

/// The most bytes that stand before a body.
pub const HEAD_BYTES_MAX: usize = 13;

/// Appends a length: one byte, or five from 255 on.
#[inline(always)]
pub fn put_length(out: &mut impl Append, length: usize) {
    if length < usize::from(LONG) {
        out.append_array([length as u8]);
    } else {
        out.append_array([LONG]);
        out.append_array(u32::try_from(length).expect("a record is under 4 GiB").to_le_bytes());
    }
}

/// Reads what [`put_length`] wrote, and returns it with the bytes that follow.
#[inline(always)]
pub fn take_length(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let (&first, rest) = bytes.split_first()?;
    if first != LONG {
        return Some((usize::from(first), rest));
    }
    rest.split_first_chunk().map(|(length, rest)| (u32::from_le_bytes(*length) as usize, rest))
}

/// The bytes that [`put_length`] writes.
#[inline(always)]
pub fn length_bytes(length: usize) -> usize {
    if length < usize::from(LONG) { 1 } else { 5 }
}

#[inline(always)]
pub fn put_head(out: &mut impl Append, key: u64, body_bytes: usize) {
    put_length(out, body_bytes);
    out.append_array(key.to_le_bytes());
}

/// The key and body of the first record, and what follows it. `None` if it is not all there.
#[inline(always)]
pub fn take_record(bytes: &[u8]) -> Option<(u64, &[u8], &[u8])> {
    let (length, rest) = take_length(bytes)?;
    let (key, rest) = rest.split_first_chunk()?;
    let (body, rest) = rest.split_at_checked(length)?;
    Some((u64::from_le_bytes(*key), body, rest))
}

/// What follows the first `count` records.
#[inline(always)]
pub fn skip(bytes: &[u8], count: usize) -> &[u8] {
    (0..count).fold(bytes, |rest, _| take_record(rest).expect("there are that many").2)
}

/// The keys and bodies of a buffer of whole records.
#[inline(always)]
pub fn records(mut bytes: &[u8]) -> impl Iterator<Item = (u64, &[u8])> {
    std::iter::from_fn(move || {
        let (key, body, rest) = take_record(bytes)?;
        bytes = rest;
        Some((key, body))
    })
}
