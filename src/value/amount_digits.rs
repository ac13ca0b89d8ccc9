//! The short cut for amounts such as `-1234.56` and `1.234,56`: eight bytes at a time, with no branch on the sign, the
//! length or the grouping, since those vary from row to row. That also lets a column be read in vector lanes.
//!
//! A *word* here holds up to eight bytes of text, the last one highest, each XORed with `'0'`. So a digit is its value,
//! and unused low bytes are leading zeros.

use std::hint::select_unpredictable;

use super::amount::{Amount, POWERS_OF_TEN};
use super::{AmountFormat, BATCH_ROWS, Cell, CellKind, Cells};
use crate::simd;

const ONES: u64 = u64::MAX / 255;
const ZEROS: u64 = ONES * b'0' as u64;

/// The two marks as a word holds them.
#[derive(Clone, Copy)]
struct Marks {
    decimal: u64,
    thousands: u64,
}

impl Marks {
    /// A number cell is written as JSON would, whatever the format.
    #[inline(always)]
    fn of(format: &AmountFormat, is_number: bool) -> Marks {
        const NO_BYTE: u64 = 0x100;
        let thousands = format.thousands.map_or(NO_BYTE, |mark| u64::from(mark ^ b'0'));
        Marks {
            decimal: u64::from(select_unpredictable(is_number, b'.', format.decimal) ^ b'0'),
            thousands: select_unpredictable(is_number, NO_BYTE, thousands),
        }
    }
}

struct Digits {
    is_valid: bool,
    whole: u64,
    /// A word, and how many of its bytes are decimals.
    fraction: u64,
    scale: u64,
}

/// Reads an optional minus, up to eight bytes of whole units and up to seven decimals. Declines all else.
#[inline(always)]
pub(super) fn read(cell: Cell<'_>, format: &AmountFormat) -> Option<Amount> {
    let (is_negative, body) = split_minus(cell.text.as_bytes());
    let (head, tail) = first_and_last_bytes(body)?;
    let Digits { is_valid, whole, fraction, scale } =
        digits(head, tail, body.len() as u64, Marks::of(format, cell.kind == CellKind::Number));
    is_valid.then(|| {
        let digits = u128::from(whole * POWERS_OF_TEN[scale as usize] + value_of(fraction));
        Amount { digits, scale: scale as u32, is_negative, has_sign: is_negative, currency: None }
    })
}

/// Minor units to the major unit, as [`AmountFormat::read_column`] takes them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Multiplier {
    factor: u32,
    decimals: u32,
}

impl Multiplier {
    /// Unless it is a small power of ten, every cell is declined.
    pub fn new(multiplier: i64) -> Multiplier {
        let decimals = POWERS_OF_TEN[..8].iter().position(|&power| Ok(power) == u64::try_from(multiplier));
        decimals.map_or_default(|decimals| Multiplier { factor: multiplier as u32, decimals: decimals as u32 })
    }
}

impl AmountFormat {
    /// What [`AmountFormat::read_column`] gives for a cell that [`AmountFormat::read`] must decide.
    pub const DECLINED: i64 = i64::MIN;

    /// The short cut for a column: each cell times its row's multiplier, if that needs no rounding.
    pub fn read_column(&self, cells: Cells, multipliers: &[Multiplier; BATCH_ROWS]) -> [i64; BATCH_ROWS] {
        let format = *self;
        simd::vectorized(
            #[inline(always)]
            || {
                let firsts = cells.first_words();
                let lasts = cells.words_at(|start, end| end.saturating_sub(8).max(start));
                let (mut are_numbers, mut minors) = ([false; BATCH_ROWS], [0; BATCH_ROWS]);
                cells.positions_of(CellKind::Number).for_each(|at| are_numbers[at] = true);
                for (at, len) in cells.lengths().map(u64::from).enumerate() {
                    let is_negative = (firsts[at] & 0xff == u64::from(b'-')) & (len > 0);
                    // The minus costs a byte, so an amount that needs all eight is declined.
                    let head = select_unpredictable(is_negative, firsts[at] >> 8, firsts[at]);
                    let tail = select_unpredictable(len <= 8, head, lasts[at]);
                    let found = digits(head, tail, len - u64::from(is_negative), Marks::of(&format, are_numbers[at]));
                    let (multiplier, decimals) =
                        (u64::from(multipliers[at].factor), u64::from(multipliers[at].decimals));
                    let fraction = found.fraction >> (decimals.wrapping_sub(found.scale).wrapping_mul(8) & 63);
                    let size = (u64::from(found.whole as u32) * multiplier + value_of(fraction)) as i64;
                    let minor = select_unpredictable(is_negative, size.wrapping_neg(), size);
                    let is_exact = found.is_valid & (multiplier != 0) & (found.scale <= decimals);
                    minors[at] = select_unpredictable(is_exact, minor, AmountFormat::DECLINED);
                }
                minors
            },
        )
    }
}

#[inline(always)]
fn split_minus(bytes: &[u8]) -> (bool, &[u8]) {
    let is_negative = bytes.first() == Some(&b'-');
    (is_negative, &bytes[usize::from(is_negative)..])
}

/// Takes apart `len` bytes without a sign, given as by [`first_and_last_bytes`]. What follows them is ignored.
#[inline(always)]
fn digits(head: u64, tail: u64, len: u64, marks: Marks) -> Digits {
    let to_top = |bytes: u64, len: u64| (bytes ^ ZEROS) << (len.wrapping_neg().wrapping_mul(8) & 63);
    let tail = to_top(tail, len.min(8));

    // The last byte that is no digit is the decimal mark, or there are no decimals.
    let after_mark_bits = u64::from(non_digits(tail).leading_zeros()) & 63;
    let has_mark = tail << after_mark_bits >> 56 == marks.decimal;
    let scale = select_unpredictable(has_mark, after_mark_bits / 8, 0);
    let whole_len = len.wrapping_sub(scale + u64::from(has_mark));

    let whole = to_top(head, whole_len);
    let is_grouped = (whole >> 32 & 0xff == marks.thousands) & (whole_len.wrapping_sub(5) < 3) & (head & 0xff != 0x30);
    let closed_up = (whole & 0xffff_ff00_0000_0000) | (whole & 0xffff_ffff) << 8;
    let whole = select_unpredictable(is_grouped, closed_up, whole);
    let is_valid = (whole_len.wrapping_sub(1) < 8) & (non_digits(whole) == 0);
    Digits { is_valid, whole: value_of(whole), fraction: tail & !(u64::MAX >> (8 * scale)), scale }
}

/// The first eight bytes and the last eight, or twice as many as there are, each from the low end.
#[inline(always)]
fn first_and_last_bytes(bytes: &[u8]) -> Option<(u64, u64)> {
    let len = bytes.len();
    if len < 4 {
        let placed = |at: usize| u64::from(bytes[at]) << (8 * at);
        let all = placed(len.checked_sub(1)?) | placed(len / 2) | placed(0);
        return Some((all, all));
    }
    let four = |at: usize| Some(u64::from(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?)));
    let second_at = len.min(8) - 4;
    let (head, tail) = ((four(0)?, four(second_at)?), (four(len - 4 - second_at)?, four(len - 4)?));
    Some((head.0 | head.1 << (8 * second_at), tail.0 | tail.1 << (8 * second_at)))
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
    // Halves of 32 bits, which AVX2 can multiply in one step.
    let four = |half: u64| ((half & 0xffff_ffff) * (100 << 16 | 1)) >> 16 & 0xffff;
    four(pairs) * 10_000 + four(pairs >> 32)
}
