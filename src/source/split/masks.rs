//! A bit for each byte of a run of text, in one word for each 64 bytes.
//!
//! Text is regular while every quote opens a cell, closes one, or is doubled inside one. Then a byte is inside
//! quotes exactly when an odd number of quotes precede it, and no state machine is needed.
//!
//! Each step is a short loop over the whole run, so that it keeps its values in registers or runs in vector lanes.

use crate::simd::{self, LaneKind, Lanes, OneLane, Vectors};
use crate::source::header::BOM;

pub const RUN_BLOCKS_MAX: usize = 64;
const PREFETCH_BYTES: usize = 64 * RUN_BLOCKS_MAX;

/// The first word is that of the block before the run. Only its highest bit counts.
type Words = [u64; 1 + RUN_BLOCKS_MAX];

pub struct Masks {
    /// The blocks of the run, up to the one in which the text stops being regular.
    len: usize,
    quotes: Words,
    /// The bytes within quotes, the opening one included.
    inside: Words,
    /// Delimiters and line ends outside quotes.
    separators: Words,
    record_ends: Words,
    /// Line breaks and doubled quotes inside cells.
    marks: Words,
    /// The first bit is where the text stops being regular.
    irregular: Words,
    has_marks: bool,
    pub has_quotes: bool,
    pub is_regular: bool,
}

impl Default for Masks {
    fn default() -> Masks {
        let [quotes, inside, separators, record_ends, marks, irregular] = [[0; _]; _];
        let [has_marks, has_quotes, is_regular] = [false; _];
        Masks { len: 0, quotes, inside, separators, record_ends, marks, irregular, has_marks, has_quotes, is_regular }
    }
}

impl Masks {
    /// Says that the next run starts with a record.
    pub fn start_record(&mut self) {
        (self.len, self.is_regular) = (0, true);
        (self.quotes[0], self.inside[0], self.separators[0], self.record_ends[0]) = (0, 0, !0, !0);
    }

    /// Moves on to `blocks`, which follow those of the run before.
    #[inline(always)]
    pub fn advance(&mut self, vectors: impl Vectors, blocks: &[[u8; 64]], delimiter: u8) {
        assert!(blocks.len() <= RUN_BLOCKS_MAX);
        for words in [&mut self.quotes, &mut self.inside, &mut self.separators, &mut self.record_ends] {
            words[0] = words[self.len];
        }
        let (len, mut quoting) = (blocks.len(), (self.quotes[0] | self.inside[0]) >> 63);
        for (at, block) in blocks.iter().enumerate() {
            // The processor's own prefetcher stops at each page's end.
            simd::prefetch(block.as_ptr().wrapping_add(PREFETCH_BYTES));
            let (line_ends, quotes) = (line_ends(vectors, block), vectors.find(block, b'"'));
            (self.quotes[at + 1], self.record_ends[at + 1]) = (quotes, line_ends);
            self.separators[at + 1] = vectors.find(block, delimiter) | line_ends;
            quoting |= quotes;
        }
        (self.len, self.has_quotes) = (len, quoting != 0);
        if self.has_quotes {
            self.apply_quotes(vectors, len);
        } else {
            (self.inside[len], self.has_marks) = (0, false);
        }
        if memchr::memchr(BOM.as_bytes()[0], blocks.as_flattened()).is_some() {
            self.find_joins(vectors, blocks);
        }
        if !self.is_regular {
            self.len = (1..=len).find(|&at| self.irregular[at] != 0).expect("a block is irregular");
            self.record_ends[self.len] &= (1 << self.irregular[self.len].trailing_zeros()) - 1;
        }
    }

    #[inline(always)]
    fn apply_quotes(&mut self, vectors: impl Vectors, len: usize) {
        let Masks { quotes, inside, separators, record_ends, marks, irregular, .. } = self;
        let mut before = inside[0];
        for at in 1..len + 1 {
            before = within_quotes(vectors, quotes[at], before);
            inside[at] = before;
        }
        // The last step may reach into what an earlier run left. That can only raise a false alarm.
        let lanes = vectors.lanes();
        for at in lanes.steps(len).map(|before| before + 1) {
            let (line_ends, inside) = (lanes.load(record_ends, at), lanes.load(inside, at));
            (line_ends & inside).store(marks, at);
            (line_ends & !inside).store(record_ends, at);
            (lanes.load(separators, at) & !inside).store(separators, at);
        }
        let (mut any_marks, mut any_irregular) = (lanes.splat(0), lanes.splat(0));
        for before in lanes.steps(len) {
            let at = before + 1;
            let (quoting, within, ends) = (lanes.load(quotes, at), lanes.load(inside, at), lanes.load(separators, at));
            let opening = quoting & within;
            let after_closing = after(quoting & !within, lanes.load(quotes, before) & !lanes.load(inside, before));
            let may_open = after(ends, lanes.load(separators, before)) | after_closing;
            let marked = lanes.load(marks, at) | opening & after_closing;
            let misplaced = opening & !may_open | after_closing & !(ends | opening);
            marked.store(marks, at);
            misplaced.store(irregular, at);
            (any_marks, any_irregular) = (any_marks | marked, any_irregular | misplaced);
        }
        self.is_regular = !any_irregular.any() || irregular[1..=len].iter().all(|&bits| bits == 0);
        self.has_marks = any_marks.any();
    }

    /// A record may begin with a byte order mark, where files were joined. Two of its bytes are enough to go by.
    #[inline(always)]
    fn find_joins(&mut self, vectors: impl Vectors, blocks: &[[u8; 64]]) {
        for (at, block) in (1..).zip(blocks) {
            let go_on_so = vectors.find(block, BOM.as_bytes()[1]) >> 1 | 1 << 63;
            let record_starts =
                after(OneLane.load(&self.record_ends, at), OneLane.load(&self.record_ends, at - 1)).get();
            let joins = vectors.find(block, BOM.as_bytes()[0]) & go_on_so & record_starts;
            self.irregular[at] = joins | if self.has_quotes { self.irregular[at] } else { 0 };
            self.is_regular &= joins == 0;
        }
    }

    #[inline(always)]
    pub fn separators(&self) -> &[u64] {
        &self.separators[1..=self.len]
    }

    /// Those before the text stops being regular.
    #[inline(always)]
    pub fn record_ends(&self) -> &[u64] {
        &self.record_ends[1..=self.len]
    }

    /// Empty if there are none.
    #[inline(always)]
    pub fn marks(&self) -> &[u64] {
        if self.has_marks { &self.marks[1..=self.len] } else { &[] }
    }
}

/// The bytes that follow `bits`. `earlier` is the word of the block before.
#[inline(always)]
fn after<K: LaneKind>(bits: Lanes<K>, earlier: Lanes<K>) -> Lanes<K> {
    bits << 1 | earlier >> 63
}

#[inline(always)]
pub fn line_ends(vectors: impl Vectors, block: &[u8; 64]) -> u64 {
    vectors.find(block, b'\r') | vectors.find(block, b'\n')
}

/// `before` is what this returned for the block before.
#[inline(always)]
pub fn within_quotes(vectors: impl Vectors, quotes: u64, before: u64) -> u64 {
    vectors.prefix_xor(quotes) ^ ((before as i64) >> 63) as u64
}
