//! The short cut for amounts such as `-1234.56` and `1.234,56`: eight bytes at a time, with no branch on the sign, the
//! length or the grouping, since those vary from row to row. That also lets a column be read in vector lanes.
//!
//! A *word* here holds up to eight bytes of text, the last one highest, each XORed with `'0'`. So a digit is its value,
//! and unused low bytes are leading zeros.

use super::amount::{Amount, POWERS_OF_TEN};
use super::{AmountFormat, BATCH_ROWS, Cell, CellKind, Cells};
use crate::simd::{self, LaneKind, Lanes, OneLane, VectorTask, Vectors};

const ONES: u64 = u64::MAX / 255;
const ZEROS: u64 = ONES * b'0' as u64;

struct Digits<K: LaneKind> {
    is_valid: Lanes<K>,
    whole: Lanes<K>,
    /// A word, and how many of its bytes are decimals.
    fraction: Lanes<K>,
    scale: Lanes<K>,
}

/// Reads an optional minus, up to eight bytes of whole units and up to seven decimals. Declines all else.
#[inline(always)]
pub(super) fn read(cell: Cell<'_>, format: &AmountFormat) -> Option<Amount> {
    let (is_negative, body) = split_minus(cell.text.as_bytes());
    let (head, tail) = first_and_last_bytes(body)?;
    let is_number = u64::from(cell.kind == CellKind::Number).wrapping_neg();
    let [head, tail, len, is_number] = [head, tail, body.len() as u64, is_number].map(|word| OneLane.splat(word));
    let Digits { is_valid, whole, fraction, scale } = digits(head, tail, len, is_number, format);
    is_valid.any().then(|| {
        let scale = scale.get();
        let digits = u128::from(whole.get() * POWERS_OF_TEN[scale as usize] + fraction.join_digits().get());
        Amount { digits, scale: scale as u32, is_negative, has_sign: is_negative, currency: None }
    })
}

/// Minor units to the major unit, as [`AmountFormat::read_column`] takes them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Multiplier(u64);

impl Multiplier {
    /// Unless it is a small power of ten, every cell is declined.
    pub fn new(multiplier: i64) -> Multiplier {
        let decimals = POWERS_OF_TEN[..8].iter().position(|&power| Ok(power) == u64::try_from(multiplier));
        decimals.map_or_default(|decimals| Multiplier((decimals as u64) << 32 | multiplier as u64))
    }
}

/// The factor in the low half, and its decimals in the high one. Zero declines.
impl From<Multiplier> for u64 {
    #[inline(always)]
    fn from(multiplier: Multiplier) -> u64 {
        multiplier.0
    }
}

impl AmountFormat {
    /// What [`AmountFormat::read_column`] gives for a cell that [`AmountFormat::read`] must decide.
    pub const DECLINED: i64 = i64::MIN;

    /// The short cut for a column: each cell times its row's multiplier, if that needs no rounding.
    pub fn read_column(&self, cells: Cells, multipliers: &[Multiplier; BATCH_ROWS]) -> [i64; BATCH_ROWS] {
        simd::run_fastest(Column { format: *self, cells, multipliers })
    }
}

struct Column<'a> {
    format: AmountFormat,
    cells: Cells<'a>,
    multipliers: &'a [Multiplier; BATCH_ROWS],
}

impl VectorTask for Column<'_> {
    type Output = [i64; BATCH_ROWS];

    #[inline(always)]
    fn run(self, vectors: impl Vectors) -> [i64; BATCH_ROWS] {
        let (Column { format, cells, multipliers }, lanes) = (self, vectors.lanes());
        let (firsts, lasts) = (cells.first_words(), cells.words_at(|start, end| end.saturating_sub(8).max(start)));
        let (mut lengths, mut are_numbers, mut minors) = ([0; BATCH_ROWS], [0u8; BATCH_ROWS], [0; BATCH_ROWS]);
        lengths.iter_mut().zip(cells.lengths()).for_each(|(own, len)| *own = len);
        cells.positions_of(CellKind::Number).for_each(|at| are_numbers[at] = 1);
        for at in lanes.steps(cells.len()) {
            let (first, len, multiplier) =
                (lanes.load(&firsts, at), lanes.load(&lengths, at), lanes.load(multipliers, at));
            // An empty cell may be followed by a minus. Its length then ends up below zero, which is not valid.
            let is_negative = (first & 0xff).equals(u64::from(b'-'));
            // The minus costs a byte, so an amount that needs all eight is declined.
            let head = first >> (is_negative & 8);
            let tail = len.is_less(9).select(head, lanes.load(&lasts, at));
            let found = digits(head, tail, len + is_negative, lanes.load(&are_numbers, at).equals(1), &format);
            let missing_decimals = (multiplier >> 32) - found.scale;
            let size = found.whole * multiplier + (found.fraction >> (missing_decimals << 3)).join_digits();
            let is_exact = found.is_valid & !(multiplier.equals(0) | missing_decimals.is_less(0));
            let minor = is_exact.select((size ^ is_negative) - is_negative, AmountFormat::DECLINED as u64);
            minor.store(bytemuck::cast_slice_mut(&mut minors), at);
        }
        minors
    }
}

#[inline(always)]
pub(super) fn split_minus(bytes: &[u8]) -> (bool, &[u8]) {
    let is_negative = bytes.first() == Some(&b'-');
    (is_negative, &bytes[usize::from(is_negative)..])
}

/// Takes apart `len` bytes without a sign, given as by [`first_and_last_bytes`]. What follows them is ignored.
#[inline(always)]
fn digits<K: LaneKind>(
    head: Lanes<K>,
    tail: Lanes<K>,
    len: Lanes<K>,
    is_number: Lanes<K>,
    format: &AmountFormat,
) -> Digits<K> {
    // A number cell is written as JSON would, whatever the format.
    let decimal = is_number.select(u64::from(b'.' ^ b'0'), u64::from(format.decimal ^ b'0'));
    let thousands = is_number | format.thousands.map_or(u64::MAX, |mark| u64::from(mark ^ b'0'));
    let tail = (tail ^ ZEROS) << (len.taken_from(8) << 3 & len.is_less(8));

    // The last byte that is no digit is the decimal mark, or there are no decimals.
    let mut up_to_mark = non_digits(tail) >> 7;
    for shift in [8, 16, 32] {
        up_to_mark = up_to_mark | up_to_mark >> shift;
    }
    let bytes_up_to_mark = up_to_mark.sum_bytes();
    let has_mark = (tail >> ((bytes_up_to_mark - 1) << 3) & 0xff).equals(decimal);
    let scale = bytes_up_to_mark.taken_from(8) & has_mark;
    let fraction = tail & !((up_to_mark << 8) - up_to_mark) & has_mark;

    let unused_bytes = (len - scale + has_mark).taken_from(8);
    let whole = (head ^ ZEROS) << (unused_bytes << 3);
    // A thousands mark has one to three digits before it, of which the first is no zero.
    let is_grouped = (whole >> 32 & 0xff).equals(thousands)
        & (unused_bytes >> 2).equals(0)
        & !(unused_bytes.equals(0) | (head & 0xff).equals(u64::from(b'0')));
    let whole = is_grouped.select(whole & 0xffff_ff00_0000_0000 | (whole & 0xffff_ffff) << 8, whole);
    let is_valid = (unused_bytes >> 3 | non_digits(whole)).equals(0);
    Digits { is_valid, whole: whole.join_digits(), fraction, scale }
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
fn non_digits<K: LaneKind>(word: Lanes<K>) -> Lanes<K> {
    (((word & (ONES * 0x7f)) + ONES * 0x76) | word) & (ONES * 0x80)
}
