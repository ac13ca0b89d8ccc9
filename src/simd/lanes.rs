//! Arithmetic on a few 64-bit words at once, for loops that the compiler turns into poor vector code by itself.
//!
//! A formula over [`Lanes`] is written once, and serves one word as well as a vector of them.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

/// The instructions behind [`Lanes`], whose methods say what each does.
pub trait LaneKind: Copy {
    type Words: Copy;
    /// A batch, and the splitter's run, hold a whole number of these.
    const COUNT: usize;

    fn gather(self, word_at: impl Fn(usize) -> u64) -> Self::Words;
    fn store(self, words: Self::Words, out: &mut [u64]);
    fn apply(self, operation: Operation, one: Self::Words, other: Self::Words) -> Self::Words;
    fn select(self, mask: Self::Words, if_set: Self::Words, if_clear: Self::Words) -> Self::Words;
    fn sum_bytes(self, words: Self::Words) -> Self::Words;
    fn join_digits(self, words: Self::Words) -> Self::Words;
    fn any(self, words: Self::Words) -> bool;

    /// `word` in every lane.
    #[inline(always)]
    fn splat(self, word: u64) -> Lanes<Self> {
        Lanes(
            self.gather(
                #[inline(always)]
                |_| word,
            ),
            self,
        )
    }

    /// The numbers from `at` on.
    #[inline(always)]
    fn load<T: Copy + Into<u64>>(self, numbers: &[T], at: usize) -> Lanes<Self> {
        let numbers = &numbers[at..at + Self::COUNT];
        Lanes(
            self.gather(
                #[inline(always)]
                |lane| numbers[lane].into(),
            ),
            self,
        )
    }

    /// Where each load starts that it takes to cover `len` numbers.
    #[inline(always)]
    fn steps(self, len: usize) -> impl Iterator<Item = usize> {
        (0..len.div_ceil(Self::COUNT)).map(|step| step * Self::COUNT)
    }
}

#[derive(Clone, Copy)]
pub enum Operation {
    And,
    Or,
    Xor,
    Add,
    Subtract,
    /// Of the low halves.
    Multiply,
    ShiftLeft,
    ShiftRight,
    Equal,
    Less,
}

/// Sums wrap, a shift by 64 or more gives zero, and `*` takes only the low 32 bits of each factor.
/// A *mask* has all bits set in the lanes where something holds, and none in the others.
#[derive(Clone, Copy)]
pub struct Lanes<K: LaneKind>(K::Words, K);

/// Lanes, or one word that stands for itself in every lane.
pub trait Operand<K: LaneKind> {
    fn words(self, kind: K) -> K::Words;
}

impl<K: LaneKind> Operand<K> for Lanes<K> {
    #[inline(always)]
    fn words(self, _: K) -> K::Words {
        self.0
    }
}

impl<K: LaneKind> Operand<K> for u64 {
    #[inline(always)]
    fn words(self, kind: K) -> K::Words {
        kind.splat(self).0
    }
}

impl<K: LaneKind> Lanes<K> {
    #[inline(always)]
    fn apply(self, operation: Operation, other: impl Operand<K>) -> Self {
        Lanes(self.1.apply(operation, self.0, other.words(self.1)), self.1)
    }

    #[inline(always)]
    pub fn store(self, out: &mut [u64], at: usize) {
        self.1.store(self.0, &mut out[at..at + K::COUNT]);
    }

    /// A mask.
    #[inline(always)]
    pub fn equals(self, other: impl Operand<K>) -> Self {
        self.apply(Operation::Equal, other)
    }

    /// A mask. Both are taken as signed.
    #[inline(always)]
    pub fn is_less(self, other: impl Operand<K>) -> Self {
        self.apply(Operation::Less, other)
    }

    /// Chooses by this mask.
    #[inline(always)]
    pub fn select(self, if_set: impl Operand<K>, if_clear: impl Operand<K>) -> Self {
        Lanes(self.1.select(self.0, if_set.words(self.1), if_clear.words(self.1)), self.1)
    }

    /// `word` in as many lanes.
    #[inline(always)]
    pub fn same(self, word: u64) -> Self {
        self.1.splat(word)
    }

    /// `number` less each lane.
    #[inline(always)]
    pub fn taken_from(self, number: u64) -> Self {
        self.same(number) - self
    }

    /// The sum must be below 256.
    #[inline(always)]
    pub fn sum_bytes(self) -> Self {
        Lanes(self.1.sum_bytes(self.0), self.1)
    }

    /// The number that eight bytes from 0 to 9 spell, with the first digit in the lowest. Other bytes give any number.
    #[inline(always)]
    pub fn join_digits(self) -> Self {
        Lanes(self.1.join_digits(self.0), self.1)
    }

    /// Whether any bit is set.
    #[inline(always)]
    pub fn any(self) -> bool {
        self.1.any(self.0)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $operation:ident),*) => {$(
        impl<K: LaneKind, T: Operand<K>> $name<T> for Lanes<K> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                self.apply(Operation::$operation, other)
            }
        }
    )*};
}

operators!(BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl ShiftLeft, Shr shr ShiftRight);
operators!(Add add Add, Sub sub Subtract, Mul mul Multiply);

impl<K: LaneKind> Not for Lanes<K> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ u64::MAX
    }
}

/// One word in an ordinary register.
#[derive(Clone, Copy)]
pub struct OneLane;

impl Lanes<OneLane> {
    #[inline(always)]
    pub fn get(self) -> u64 {
        self.0
    }
}

impl LaneKind for OneLane {
    type Words = u64;
    const COUNT: usize = 1;

    #[inline(always)]
    fn gather(self, word_at: impl Fn(usize) -> u64) -> u64 {
        word_at(0)
    }

    #[inline(always)]
    fn store(self, word: u64, out: &mut [u64]) {
        out[0] = word;
    }

    #[inline(always)]
    fn apply(self, operation: Operation, one: u64, other: u64) -> u64 {
        let mask = |holds: bool| u64::from(holds).wrapping_neg();
        match operation {
            Operation::And => one & other,
            Operation::Or => one | other,
            Operation::Xor => one ^ other,
            Operation::Add => one.wrapping_add(other),
            Operation::Subtract => one.wrapping_sub(other),
            Operation::Multiply => u64::from(one as u32) * u64::from(other as u32),
            Operation::ShiftLeft => one << (other & 63) & mask(other < 64),
            Operation::ShiftRight => one >> (other & 63) & mask(other < 64),
            Operation::Equal => mask(one == other),
            Operation::Less => mask((one as i64) < other as i64),
        }
    }

    #[inline(always)]
    fn select(self, mask: u64, if_set: u64, if_clear: u64) -> u64 {
        std::hint::select_unpredictable(mask != 0, if_set, if_clear)
    }

    #[inline(always)]
    fn sum_bytes(self, word: u64) -> u64 {
        word.wrapping_mul(u64::MAX / 255) >> 56
    }

    /// Pairs, then fours, then all.
    #[inline(always)]
    fn join_digits(self, word: u64) -> u64 {
        let pairs = (word.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        fours.wrapping_mul(10_000 << 32 | 1) >> 32
    }

    #[inline(always)]
    fn any(self, word: u64) -> bool {
        word != 0
    }
}
