//! Each kind of processor against a plain loop.

use super::*;

#[derive(Clone, Copy)]
struct Probe([u8; 64], u8);

impl VectorTask for Probe {
    type Output = (u64, u64, Vec<u32>);

    #[inline(always)]
    fn run(self, vectors: impl Vectors) -> Self::Output {
        let (found, mut positions) = (vectors.find(&self.0, self.1), [0; 64]);
        let count = vectors.list_positions(&[found], 100, &mut positions);
        (found, vectors.prefix_xor(found), positions[..count].to_vec())
    }
}

#[derive(Clone, Copy)]
struct Positions<'a>(&'a [u64]);

impl VectorTask for Positions<'_> {
    type Output = Vec<u32>;

    #[inline(always)]
    fn run(self, vectors: impl Vectors) -> Vec<u32> {
        let mut positions = vec![0; 64 * self.0.len()];
        let count = vectors.list_positions(self.0, 100, &mut positions);
        positions[..count].to_vec()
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
fn assert_every_kind_gives<T: VectorTask<Output: PartialEq + std::fmt::Debug> + Copy>(task: T, expected: T::Output) {
    assert_eq!(task.run(Portable), expected);
    assert_eq!(run_fastest(task), expected);
    #[cfg(target_arch = "x86_64")]
    x86::FOUND.0.inspect(|avx2| assert_eq!(avx2.run(task), expected));
}

#[test]
fn every_kind_of_vector_lists_sparse_and_dense_bits() {
    let random = |seed: u64| (seed * seed).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(seed as u32);
    for seed in 0..3000u64 {
        let word = |at: u64| (0..seed % 6).fold(!0, |bits, round| bits & random(seed * 100 + at * 6 + round));
        let words = Vec::from_iter((0..seed % 13).map(word));
        let places = (0..64 * words.len()).filter(|at| words[at / 64] >> (at % 64) & 1 == 1);
        assert_every_kind_gives(Positions(&words), places.map(|at| at as u32 + 100).collect());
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

#[test]
fn digits_are_told_from_every_other_byte() {
    for first in 0..=u8::MAX {
        let bytes = std::array::from_fn(|at| first.wrapping_add(at as u8));
        assert_eq!(digits_in_32(&bytes), (0..32).map(|at| u32::from(bytes[at].is_ascii_digit()) << at).sum::<u32>());
    }
}

#[test]
fn text_is_appended_from_the_very_end_of_a_page() {
    let mut pages = memmap2::MmapMut::map_anon(2 << 16).unwrap();
    pages.fill(b'a');
    // SAFETY: the second half is within the map, and is not used again.
    assert_eq!(unsafe { libc::mprotect(pages.as_mut_ptr().add(1 << 16).cast(), 1 << 16, libc::PROT_NONE) }, 0);
    for (len, gap) in (0..70).flat_map(|len| (0..40).map(move |gap| (len, gap))) {
        let text = &pages[(1 << 16) - gap - len..][..len];
        assert_every_kind_gives(Plain(text), (true, [&[1], text].concat()));
    }
}

/// Every operation on lanes of the two lists.
#[derive(Clone, Copy)]
struct Arithmetic([u64; 4], [u64; 4]);

impl VectorTask for Arithmetic {
    type Output = Vec<[u64; 4]>;

    #[inline(always)]
    fn run(self, vectors: impl Vectors) -> Vec<[u64; 4]> {
        let (lanes, mut results) = (vectors.lanes(), vec![[0; 4]; 13]);
        for at in lanes.steps(4) {
            let (a, b) = (lanes.load(&self.0, at), lanes.load(&self.1, at));
            let digits = a & 0x0707_0707_0707_0707;
            let all = [a & b, a | b, a ^ b, a + b, a - b, a * b, a << b, a >> b, a.equals(b), a.is_less(b)];
            let all = all.into_iter().chain([a.is_less(b).select(a, b), digits.sum_bytes(), digits.join_digits()]);
            all.zip(&mut results).for_each(|(lanes, result)| lanes.store(result, at));
        }
        results
    }
}

#[test]
fn every_kind_of_lanes_reckons_alike() {
    let words = [0, 1, 63, 64, 65, 1 << 32, 1 << 63, u64::MAX, 0x0706_0504_0302_0107, 0x9e37_79b9_7f4a_7c15];
    for (first, step) in (0..words.len()).flat_map(|first| (0..words.len()).map(move |step| (first, step))) {
        let [one, other] =
            [first, first + step].map(|start| std::array::from_fn(|at| words[(start + at) % words.len()]));
        let each = |make: fn(u64, u64) -> u64| std::array::from_fn(|at| make(one[at], other[at]));
        let expected = vec![
            each(|a, b| a & b),
            each(|a, b| a | b),
            each(|a, b| a ^ b),
            each(u64::wrapping_add),
            each(u64::wrapping_sub),
            each(|a, b| (a & 0xffff_ffff) * (b & 0xffff_ffff)),
            each(|a, b| a.unbounded_shl(b.min(64) as u32)),
            each(|a, b| a.unbounded_shr(b.min(64) as u32)),
            each(|a, b| if a == b { !0 } else { 0 }),
            each(|a, b| if (a as i64) < b as i64 { !0 } else { 0 }),
            each(|a, b| (a as i64).min(b as i64) as u64),
            each(|a, _| a.to_le_bytes().map(|byte| u64::from(byte & 7)).iter().sum()),
            each(|a, _| a.to_le_bytes().iter().fold(0, |number, byte| 10 * number + u64::from(byte & 7))),
        ];
        assert_every_kind_gives(Arithmetic(one, other), expected);
    }
}
