//! Integers as decimal text.

use core::fmt::NumBuffer;

use super::Append;

const ONES: u64 = u64::from_ne_bytes([1; 8]);

/// Appends an integer in decimal.
#[inline(always)]
pub fn push_integer(out: &mut impl Append, number: impl Into<i128>) {
    #[inline(never)]
    fn push_long(out: &mut Vec<u8>, number: i128) {
        out.extend_from_slice(number.format_into(&mut NumBuffer::new()).as_bytes());
    }
    let number: i128 = number.into();
    let size = number.unsigned_abs();
    if size > 99_999_999 {
        return out.with_vec(|out| push_long(out, number));
    }
    // The sign and the length vary from row to row, so neither may cost a branch.
    out.append_start(*b"-", usize::from(number < 0));
    let size = size as u32;
    // What is appended next waits for the length, so that is not taken from the digits, which are slow to come.
    let len = decimal_len(size);
    let digits = eight_digits(size.into()) | (ONES * u64::from(b'0'));
    out.append_start((digits >> (64 - 8 * len)).to_le_bytes(), len);
}

#[inline(always)]
fn decimal_len(number: u32) -> usize {
    /// By a number's highest bit: its least length in the high half, and what carries into that if it has one more.
    static STEPS: [u64; 32] = {
        let (mut steps, mut bit) = ([0; 32], 0);
        while bit < steps.len() {
            let len = (1u64 << bit).ilog10() + 1;
            steps[bit] = ((len as u64) << 32) + (1u64 << 32).saturating_sub(10u64.pow(len));
            bit += 1;
        }
        steps
    };
    ((STEPS[(number | 1).ilog2() as usize] + u64::from(number)) >> 32) as usize
}

/// One digit in each byte, the first in the lowest. It halves all groups of digits at once, three times.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let high = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let twos = high | (fours - 100 * high) << 16;
    let high = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    high | (twos - 10 * high) << 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_are_written_as_display_writes_them() {
        let powers = (0..38).flat_map(|power| [10i128.pow(power) - 1, 10i128.pow(power)]);
        for number in (0..20_000).chain((0..100_100_000).step_by(9973)).chain(powers).flat_map(|n| [n, -n]) {
            let mut out = b"x".to_vec();
            push_integer(&mut out, number);
            assert_eq!(out, format!("x{number}").as_bytes());
        }
    }
}
