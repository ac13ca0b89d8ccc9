//! Finds the right classes whose names are like that of a left class, without looking at the others.
//!
//! If a name of `n` words must share `k` with a partner, any `n - k + 1` of its words include a shared one. Right
//! classes are indexed by word and by number of words, which fixes `k`, and only the rarest words are looked up.

use std::ops::Range;

use super::greedy::{Edge, Edges};
use super::words::{self, SoundMatching, keys_of, words_of};
use crate::error::Result;
use crate::index::Side;
use crate::matching::item::currencies_agree;
use crate::matching::outcomes::Outcomes;
use crate::matching::passes::by_amount::{Class, Cluster, Posting, Postings, Slab, fixed_hash};
use crate::matching::plan::NameSettings;

/// A row with candidates of more distinct word sets than this stays open.
const WORD_SETS_MAX: usize = 1000;
/// So does one whose candidates, of however few word sets, have more combinations of day, amount and words.
const CLASSES_MAX: usize = 4000;
/// So does one whose rarest words lead to more entries of the index.
const POSTINGS_MAX: usize = 16_000;
/// A longer name pairs only with the same words on the same day. The count fills the low byte of a key.
const WORDS_MAX: usize = 255;
/// Up to this many right classes, looking at each is faster than indexing them.
const UNINDEXED_CLASSES_MAX: usize = 48;

/// The hashes of a word's keys; the same one twice if it has one.
type WordHashes = [u32; 2];

pub struct Search<'w> {
    threshold: f64,
    sounds: Option<SoundMatching>,
    postings: Postings<'w>,
    is_indexed: bool,
    /// The distinct numbers of words that the slab's right names have.
    word_counts: Vec<usize>,
    label: Vec<u8>,
    hashes: Vec<WordHashes>,
    spans: Vec<Range<usize>>,
    /// For each word, how many postings it has, and where its spans are.
    lookups: Vec<(usize, Range<usize>)>,
    /// The hash of a word set, and a right class that has it.
    candidates: Vec<(u32, u32)>,
}

impl<'w> Search<'w> {
    pub fn new(settings: &NameSettings, postings: Postings<'w>) -> Search<'w> {
        Search {
            threshold: settings.threshold,
            sounds: settings.phonetic.map(|_| SoundMatching::default()),
            postings,
            is_indexed: false,
            word_counts: Vec::new(),
            label: Vec::new(),
            hashes: Vec::new(),
            spans: Vec::new(),
            lookups: Vec::new(),
            candidates: Vec::new(),
        }
    }

    /// Adds an edge for each left class of `slab` and each right class that it may pair with.
    pub fn add_edges(
        &mut self,
        cluster: &mut Cluster,
        slab: &Slab,
        edges: &mut Edges,
        outcomes: &mut Outcomes,
    ) -> Result<()> {
        self.index(cluster, slab.opposite.clone())?;
        for left_at in slab.own.clone() {
            let left = cluster.get(Side::Left, left_at)?;
            if left.free_rows() == 0 {
                continue;
            }
            self.label.clear();
            self.label.extend_from_slice(cluster.text(&left)?);
            hash_words(&self.label, &mut self.hashes);
            if !self.find_candidates(cluster, &left, slab)? {
                cluster.give_up_on(Side::Left, &left, outcomes)?;
                // So that it is not put off, and searched again among fewer rows.
                cluster.dismiss(Side::Left, left_at, outcomes)?;
                continue;
            }
            for &(_, right_at) in &self.candidates {
                let right = cluster.get(Side::Right, right_at as usize)?;
                let label = cluster.text(&right)?;
                let shared = match &mut self.sounds {
                    Some(sounds) => sounds.shared_words(&self.label, label),
                    None => words::shared_spellings(&self.label, label),
                };
                let score = words::score(shared, self.hashes.len(), words_of(label).count());
                if score > self.threshold {
                    edges.push(Edge::new([left_at, right_at as usize], [&left, &right], score))?;
                }
            }
        }
        Ok(())
    }

    fn index(&mut self, cluster: &mut Cluster, rights: Range<usize>) -> Result<()> {
        self.postings.clear();
        self.word_counts.clear();
        self.is_indexed = rights.len() > UNINDEXED_CLASSES_MAX;
        for at in rights {
            let class = cluster.get(Side::Right, at)?;
            if class.free_rows() == 0 {
                continue;
            }
            let label = cluster.text(&class)?;
            hash_words(label, &mut self.hashes);
            let count = self.hashes.len();
            if count == 0 || count > WORDS_MAX {
                continue;
            }
            let signature = self.hashes.iter().fold(0, |bits, word| bits | bits_of(word));
            let posting = |hash, set| Posting::new(key(hash, count), at, &class, [signature, set]);
            if !self.is_indexed {
                self.postings.push(posting(0, 0))?;
                continue;
            }
            if !self.word_counts.contains(&count) {
                self.word_counts.push(count);
            }
            let set = fixed_hash(label);
            self.hashes.iter().flat_map(distinct).try_for_each(|&hash| self.postings.push(posting(hash, set)))?;
        }
        if self.is_indexed { self.postings.sort() } else { Ok(()) }
    }

    /// Fills `candidates` for the name in `hashes`. Returns false if there are too many.
    fn find_candidates(&mut self, cluster: &mut Cluster, left: &Class, slab: &Slab) -> Result<bool> {
        self.candidates.clear();
        if self.hashes.is_empty() || self.hashes.len() > WORDS_MAX {
            return Ok(self.hashes.is_empty());
        }
        let reach = cluster.reach_of(Side::Left, left, slab)?;
        if !self.is_indexed {
            for at in 0..self.postings.len() {
                let posting = self.postings.get(at)?;
                let is_near = cluster.tolerance.days_agree(left.day, posting.day);
                if is_near && currencies_agree(left.currency, posting.currency) && self.may_pair(&posting, &reach) {
                    self.candidates.push((0, posting.class));
                }
            }
            return Ok(true);
        }
        if self.choose_spans(left)? > POSTINGS_MAX {
            return Ok(false);
        }
        for span in self.lookups.iter().flat_map(|(_, spans)| &self.spans[spans.clone()]) {
            for at in span.clone() {
                let posting = self.postings.get(at)?;
                if self.may_pair(&posting, &reach) {
                    self.candidates.push((posting.sketch[1], posting.class));
                }
            }
        }
        self.candidates.sort_unstable();
        self.candidates.dedup();
        let word_sets = self.candidates.chunk_by(|one, other| one.0 == other.0).count();
        Ok(word_sets <= WORD_SETS_MAX && self.candidates.len() <= CLASSES_MAX)
    }

    /// Leaves in `lookups` the fewest postings that include every partner, and returns how many they are.
    fn choose_spans(&mut self, left: &Class) -> Result<usize> {
        self.spans.clear();
        self.lookups.clear();
        let own_count = self.hashes.len();
        for &count in &self.word_counts {
            let is_enough = |&shared: &usize| words::score(shared, own_count, count) > self.threshold;
            let Some(shared_min) = (1..=own_count.min(count)).find(is_enough) else { continue };
            let (first, wanted) = (self.lookups.len(), own_count - shared_min + 1);
            let mut absent = 0;
            for word in &self.hashes {
                let start = self.spans.len();
                distinct(word)
                    .iter()
                    .try_for_each(|&hash| self.postings.find(key(hash, count), left, &mut self.spans))?;
                let postings = self.spans[start..].iter().map(Range::len).sum();
                self.lookups.push((postings, start..self.spans.len()));
                absent += usize::from(postings == 0);
                if absent == wanted {
                    break;
                }
            }
            self.lookups[first..].sort_by_key(|(postings, _)| *postings);
            self.lookups.truncate(first + wanted);
        }
        Ok(self.lookups.iter().map(|(postings, _)| postings).sum())
    }

    /// A word can be shared only if the signature has its bit. That rules out most classes without their text.
    #[inline]
    fn may_pair(&self, posting: &Posting, reach: &Range<usize>) -> bool {
        let count = posting.key as usize & WORDS_MAX;
        let shared_max = self.hashes.iter().filter(|word| bits_of(word) & posting.sketch[0] != 0).count().min(count);
        reach.contains(&(posting.class as usize)) && words::score(shared_max, self.hashes.len(), count) > self.threshold
    }
}

#[inline]
fn hash_words(label: &[u8], hashes: &mut Vec<WordHashes>) {
    hashes.clear();
    hashes.extend(words_of(label).map(|word| {
        let mut keys = keys_of(word).map(fixed_hash);
        let first = keys.next().unwrap_or_default();
        [first, keys.next().unwrap_or(first)]
    }));
}

#[inline]
fn distinct(word: &WordHashes) -> &[u32] {
    &word[usize::from(word[0] == word[1])..]
}

#[inline]
fn bits_of(word: &WordHashes) -> u32 {
    1 << (word[0] % u32::BITS) | 1 << (word[1] % u32::BITS)
}

#[inline]
fn key(hash: u32, word_count: usize) -> u32 {
    hash & !(WORDS_MAX as u32) | word_count as u32
}
