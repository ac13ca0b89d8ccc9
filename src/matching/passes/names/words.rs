//! A name as a set of words, and how many words two names share.
//!
//! A label lists the distinct words of a name in byte order. With a codec, each word is followed by its sounds.

use std::ops::Range;

use crate::rules::fold::fold_caseless;
use crate::rules::phonetic::{self, Codec, Coder};
use crate::rules::standardize::is_word_char;
use crate::short::Append;

/// Initials and stray letters say too little.
const WORD_BYTES_MIN: usize = 2;
const ENDS_WORD: u8 = 0;
const STARTS_SOUND: u8 = 1;

/// Turns names into labels, reusing its buffers.
pub struct Labeller {
    coder: Option<Coder>,
    folded: String,
    /// Each with its first bytes as a number, which nearly always decides the order.
    words: Vec<(u32, Range<usize>)>,
}

impl Labeller {
    pub fn new(codec: Option<Codec>) -> Labeller {
        Labeller { coder: codec.map(Coder::new), folded: String::new(), words: Vec::new() }
    }

    pub fn write_label(&mut self, name: &str, out: &mut Vec<u8>) {
        if self.coder.is_some() {
            // Only the buffer is wanted: folded, and without the apostrophes that have no sound.
            drop(phonetic::words(name, &mut self.folded));
        } else {
            self.folded.clear();
            fold_caseless(name, &mut self.folded);
        }
        let text = self.folded.as_str();
        self.words.clear();
        let mut push = |word: Range<usize>| {
            if word.len() >= WORD_BYTES_MIN {
                self.words.push((leading_bytes(&text.as_bytes()[word.clone()]), word));
            }
        };
        let mut start = 0;
        for (at, separator) in text.char_indices().filter(|&(_, c)| !is_word_char(c)) {
            push(start..at);
            start = at + separator.len_utf8();
        }
        push(start..text.len());
        let bytes_of = |word: &Range<usize>| &text.as_bytes()[word.clone()];
        self.words
            .sort_unstable_by(|one, other| one.0.cmp(&other.0).then_with(|| bytes_of(&one.1).cmp(bytes_of(&other.1))));
        self.words.dedup_by(|one, other| one.0 == other.0 && bytes_of(&one.1) == bytes_of(&other.1));
        for (_, word) in &self.words {
            out.append_short(bytes_of(word));
            if let Some(coder) = &mut self.coder {
                for code in coder.codes(&text[word.clone()]).iter() {
                    out.push(STARTS_SOUND);
                    out.extend(code.0.into_iter().take_while(|&byte| byte != 0));
                }
            }
            out.push(ENDS_WORD);
        }
    }
}

/// In the order of the words, or equal.
#[inline]
fn leading_bytes(word: &[u8]) -> u32 {
    let byte = |at: usize| word.get(at).copied().unwrap_or(0);
    u32::from_be_bytes([0, 1, 2, 3].map(byte))
}

#[inline]
pub fn words_of(label: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    label.split_inclusive(|&byte| byte == ENDS_WORD).map(|word| &word[..word.len() - 1])
}

/// The sounds of a word, or its spelling if it has none. Words that count as equal have a key in common.
#[inline]
pub fn keys_of(word: &[u8]) -> impl Iterator<Item = &[u8]> {
    let sounds = word.iter().position(|&byte| byte == STARTS_SOUND).map_or(word, |at| &word[at + 1..]);
    sounds.split(|&byte| byte == STARTS_SOUND)
}

/// The score of two names with these many words, of which `shared` are in both.
#[inline]
pub fn score(shared: usize, left_words: usize, right_words: usize) -> f64 {
    shared as f64 / (left_words + right_words - shared) as f64
}

/// How many words are spelled the same in both labels.
#[inline]
pub fn shared_spellings(left: &[u8], right: &[u8]) -> usize {
    let mut rights = words_of(right).peekable();
    let is_shared = |word: &&[u8]| {
        while rights.next_if(|other| other < word).is_some() {}
        rights.peek() == Some(word)
    };
    words_of(left).filter(is_shared).count()
}

/// Counts words that sound alike. A word may have two sounds and so several partners, but it is counted once.
#[derive(Default)]
pub struct SoundMatching {
    /// For each right word, the left word that has it.
    partners: Vec<Option<usize>>,
    tried: Vec<bool>,
}

impl SoundMatching {
    /// The most pairs that can be made of a left and a right word.
    pub fn shared_words(&mut self, left: &[u8], right: &[u8]) -> usize {
        let right_words = words_of(right).count();
        self.partners.clear();
        self.partners.resize(right_words, None);
        let finds_partner = |&at: &usize| {
            self.tried.clear();
            self.tried.resize(right_words, false);
            self.find_partner(at, left, right)
        };
        (0..words_of(left).count()).filter(finds_partner).count()
    }

    /// Gives a left word a partner, moving earlier words to other partners if need be.
    fn find_partner(&mut self, left_at: usize, left: &[u8], right: &[u8]) -> bool {
        let word = words_of(left).nth(left_at).unwrap_or_default();
        for (at, other) in words_of(right).enumerate() {
            if !self.tried[at] && sound_alike(word, other) {
                self.tried[at] = true;
                if self.partners[at].is_none_or(|rival| self.find_partner(rival, left, right)) {
                    self.partners[at] = Some(left_at);
                    return true;
                }
            }
        }
        false
    }
}

fn sound_alike(one: &[u8], other: &[u8]) -> bool {
    let have_sounds = || one.contains(&STARTS_SOUND) && other.contains(&STARTS_SOUND);
    one == other || have_sounds() && keys_of(one).any(|sound| keys_of(other).any(|key| key == sound))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn label(name: &str, codec: Option<Codec>) -> Vec<u8> {
        let mut out = Vec::new();
        Labeller::new(codec).write_label(name, &mut out);
        out
    }

    #[test]
    fn case_accents_order_punctuation_and_initials_play_no_part() {
        assert_eq!(label("Zoë B. Müller-Lang, zoe", None), label("LANG*MULLER/ZOE", None));
        assert_eq!(words_of(&label("A. & B.", None)).count(), 0);
        assert_eq!(shared_spellings(&label("Acme Trading 12", None), &label("12 acme ltd trade", None)), 2);
    }

    #[test]
    fn a_word_is_shared_once_however_many_sound_like_it() {
        let shared = |left, right, codec| {
            SoundMatching::default().shared_words(&label(left, Some(codec)), &label(right, Some(codec)))
        };
        assert_eq!(shared("Robert Rupert", "Robbert", Codec::Soundex), 1);
        assert_eq!(shared("Robert O'Neil 12", "Rupert Oneal 13", Codec::Soundex), 2);
        assert_eq!(shared("Smith", "Schmidt", Codec::DoubleMetaphone), 1);
        // A word that is spelled like a code does not have that sound.
        assert_eq!(shared("Robert", "R163", Codec::Soundex), 0);
    }
}
