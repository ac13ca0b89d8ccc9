//! The short cut for amounts such as `-1234.56` and `1.234,56`: eight bytes at a time, with no branch on the sign, the
//! length or the grouping, since those vary from row to row.
//!
//! A *word* here holds up to eight bytes of text, the last one highest, each XORed with `'0'`. So a digit is its value,
//! and unused low bytes are leading zeros.

use std::hint::select_unpredictable;

use super::amount::{Amount, POWERS_OF_TEN};

const ONES: u64 = u64::MAX / 255;
const ZEROS: u64 = ONES * b'0' as u64;

/// Reads an optional minus, up to eight bytes of whole units and up to seven decimals. Declines all else.
#[inline(always)]
pub(super) fn read(bytes: &[u8], decimal: u8, thousands: Option<u8>) -> Option<Amount> {
    let is_negative = *bytes.first()? == b'-';
    let body = &bytes[usize::from(is_negative)..];
    let tail = last_word(body)?;

    // The last byte that is no digit is the decimal mark, or there are no decimals.
    let after_mark_bits = non_digits(tail).leading_zeros();
    let has_mark = after_mark_bits < 64 && (tail << after_mark_bits >> 56) as u8 == decimal ^ b'0';
    let (scale, fraction, whole_len) = match has_mark {
        true => {
            let scale = after_mark_bits / 8;
            (scale, tail & !(u64::MAX >> after_mark_bits), body.len() - scale as usize - 1)
        }
        false => (0, 0, body.len()),
    };
    if !(1..=8).contains(&whole_len) {
        return None;
    }
    let mut whole = match body.first_chunk::<8>() {
        Some(head) if body.len() > 8 => (u64::from_le_bytes(*head) ^ ZEROS) << (8 * (8 - whole_len)),
        _ => tail << (8 * (body.len() - whole_len)),
    };

    if let Some(mark) = thousands {
        let is_grouped = ((whole >> 32) as u8 == mark ^ b'0') & (5..=7).contains(&whole_len) & (body[0] != b'0');
        let closed_up = (whole & 0xffff_ff00_0000_0000) | (whole & 0xffff_ffff) << 8;
        whole = select_unpredictable(is_grouped, closed_up, whole);
    }
    if non_digits(whole) != 0 {
        return None;
    }
    let digits = value_of(whole) * POWERS_OF_TEN[scale as usize] + value_of(fraction);
    Some(Amount { digits: u128::from(digits), scale, is_negative, has_sign: is_negative, currency: None })
}

/// The last eight bytes, or as many as there are.
#[inline(always)]
fn last_word(bytes: &[u8]) -> Option<u64> {
    let len = bytes.len();
    let text = match (bytes.first_chunk::<4>(), bytes.last_chunk::<4>()) {
        _ if len > 8 => return Some(u64::from_le_bytes(*bytes.last_chunk()?) ^ ZEROS),
        (Some(low), Some(high)) => {
            u64::from(u32::from_le_bytes(*low)) | u64::from(u32::from_le_bytes(*high)) << (8 * (len - 4))
        }
        _ => {
            let placed = |at: usize| u64::from(bytes[at]) << (8 * at);
            placed(len.checked_sub(1)?) | placed(len / 2) | placed(0)
        }
    };
    Some((text ^ ZEROS) << (8 * (8 - len)))
}

/// The top bit of each byte that is not 0 to 9.
#[inline(always)]
fn non_digits(word: u64) -> u64 {
    (((word & (ONES * 0x7f)) + ONES * 0x76) | word) & (ONES * 0x80)
}

/// Joins eight digits: pairs, then fours, then all.
#[inline(always)]
fn value_of(word: u64) -> u64 {
    let pairs = (word.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}
