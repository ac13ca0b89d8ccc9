//! Whether two values sound alike, word by word.

use std::cell::RefCell;

use rphonetic::{DoubleMetaphone, Encoder, Metaphone, Nysiis, Soundex};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fold::fold_caseless;

/// No name is longer, and some encoders take quadratic time. A longer word matches only itself.
const WORD_BYTES_MAX: usize = 64;

/// A way to encode the sound of a word, as Apache Commons Codec defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Codec {
    /// The first letter and three digits. The loosest of the four.
    Soundex,
    /// Up to four consonant sounds, by English spelling rules.
    Metaphone,
    /// Like Metaphone, with a second code for words that have two readings.
    DoubleMetaphone,
    /// Up to six letters, with the places of the vowels.
    Nysiis,
}

/// The sound of one word: up to eight ASCII characters, padded with zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Code(pub [u8; 8]);

/// The distinct codes of one word: none, one or two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Codes([Option<Code>; 2]);

impl Code {
    fn new(text: &str) -> Option<Code> {
        let mut bytes = [0; 8];
        bytes.iter_mut().zip(text.bytes()).for_each(|(slot, byte)| *slot = byte);
        (!text.is_empty()).then_some(Code(bytes))
    }
}

impl Codes {
    /// Each code once.
    pub fn iter(self) -> impl Iterator<Item = Code> {
        self.0.into_iter().flatten()
    }

    /// Whether the two words have a code in common.
    pub fn overlaps(self, other: Codes) -> bool {
        self.iter().any(|code| other.0.contains(&Some(code)))
    }
}

impl Codec {
    /// The name as a config spells it.
    pub fn name(self) -> &'static str {
        match self {
            Codec::Soundex => "soundex",
            Codec::Metaphone => "metaphone",
            Codec::DoubleMetaphone => "double_metaphone",
            Codec::Nysiis => "nysiis",
        }
    }

    /// The codes of one of the [`words`] of a value. Only words of A to Z have any.
    pub fn codes(self, word: &str) -> Codes {
        // The encoders index tables by letter and slice by byte, so anything else could panic.
        if word.is_empty() || word.len() > WORD_BYTES_MAX || !word.bytes().all(|byte| byte.is_ascii_uppercase()) {
            return Codes::default();
        }
        let only = |code: String| Codes([Code::new(&code), None]);
        match self {
            Codec::Soundex => only(Soundex::default().encode(word)),
            Codec::Metaphone => only(Metaphone::default().encode(word)),
            Codec::Nysiis => only(Nysiis::default().encode(word)),
            Codec::DoubleMetaphone => {
                let both = DoubleMetaphone::default().double_metaphone(word);
                let primary = Code::new(&both.primary());
                Codes([primary, Code::new(&both.alternate()).filter(|&code| Some(code) != primary)])
            }
        }
    }

    /// Whether the values have as many words, and each pair of words is equal or shares a code.
    pub fn sounds_alike(self, left: &str, right: &str) -> bool {
        thread_local! {
            static CODERS: RefCell<[Option<Coder>; 4]> = const { RefCell::new([const { None }; 4]) };
        }
        let compare = |coders: &mut [Option<Coder>; 4]| {
            coders[self as usize].get_or_insert_with(|| Coder::new(self)).sounds_alike(left, right)
        };
        left == right || CODERS.with_borrow_mut(compare)
    }
}

/// A codec that remembers the codes of recent words. Names repeat, and encoding costs far more than looking up.
pub struct Coder {
    codec: Codec,
    /// By the hash of the word, which is padded with zeros. Empty until the first word comes.
    recent: Vec<(u128, Codes)>,
    folded: [String; 2],
}

impl Coder {
    const SLOT_BITS: u32 = 13;

    pub fn new(codec: Codec) -> Coder {
        Coder { codec, recent: Vec::new(), folded: Default::default() }
    }

    /// As [`Codec::codes`].
    #[inline]
    pub fn codes(&mut self, word: &str) -> Codes {
        let mut padded = [0; 16];
        let Some(start) = padded.get_mut(..word.len()) else { return self.codec.codes(word) };
        start.copy_from_slice(word.as_bytes());
        let key = u128::from_le_bytes(padded);
        self.recent.resize(1 << Coder::SLOT_BITS, Default::default());
        let hash = (key as u64 ^ (key >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        // Two neighbouring slots, so that two common words do not keep evicting each other.
        let first = (hash >> (u64::BITS - Coder::SLOT_BITS)) as usize & !1;
        let slots = &mut self.recent[first..first + 2];
        if slots[0].0 != key {
            slots.swap(0, 1);
            if slots[0].0 != key {
                slots[0] = (key, self.codec.codes(word));
            }
        }
        slots[0].1
    }

    fn sounds_alike(&mut self, left: &str, right: &str) -> bool {
        let [mut left_buffer, mut right_buffer] = std::mem::take(&mut self.folded);
        let are_alike = {
            let (mut lefts, mut rights) = (words(left, &mut left_buffer).peekable(), words(right, &mut right_buffer));
            let has_partner =
                |left| rights.next().is_some_and(|right| left == right || self.codes(left).overlaps(self.codes(right)));
            // Values with no words, such as `-` and `?`, have no sound to share.
            lefts.peek().is_some() && lefts.all(has_partner) && rights.next().is_none()
        };
        self.folded = [left_buffer, right_buffer];
        are_alike
    }
}

/// The words of `text`, folded, in capitals and without apostrophes. `buffer` is overwritten.
pub fn words<'a>(text: &str, buffer: &'a mut String) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
    buffer.clear();
    fold_caseless(text, buffer);
    if buffer.contains('\'') {
        buffer.retain(|c| c != '\'');
    }
    buffer.split(|c| !super::standardize::is_word_char(c)).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const CODECS: [Codec; 4] = [Codec::Soundex, Codec::Metaphone, Codec::DoubleMetaphone, Codec::Nysiis];

    #[test]
    fn values_are_compared_word_by_word() {
        assert!(Codec::Soundex.sounds_alike("Robert O’Neil", "RUPERT onéal"));
        assert!(Codec::DoubleMetaphone.sounds_alike("Smith", "Schmidt"));
        assert!(!Codec::Metaphone.sounds_alike("Smith", "Schmidt"));
        assert!(Codec::Nysiis.sounds_alike("Brian", "Brown"));
        for (left, right) in
            [("Ann Lee", "Ann"), ("Ann", "Ann Lee"), ("Unit 12", "Unit 13"), ("Иван", "Пётр"), ("-", "?")]
        {
            assert!(CODECS.iter().all(|codec| !codec.sounds_alike(left, right)), "{left} and {right}");
        }
    }

    #[test]
    fn remembered_codes_are_those_of_the_codec() {
        let word = |number: usize| number.to_string().bytes().map(|digit| char::from(digit + 17)).collect::<String>();
        let mut coder = Coder::new(Codec::DoubleMetaphone);
        for word in (0..60_000).map(|step| word(step * 7919 % 20_011).repeat(1 + step % 4)) {
            assert_eq!(coder.codes(&word), Codec::DoubleMetaphone.codes(&word), "{word}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_can_be_compared_either_way_round(left in "[A-Z]{1,7}|[ACEGHKNSW]{1,6}|.{0,6}", right in "[A-Z]{1,3}") {
            for codec in CODECS {
                prop_assert_eq!(codec.sounds_alike(&left, &right), codec.sounds_alike(&right, &left));
                prop_assert!(codec.codes(&left).iter().all(|code| code.0[0] != 0));
            }
        }
    }
}
