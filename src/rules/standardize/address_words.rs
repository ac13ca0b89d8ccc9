//! Splits an address into words, and looks each one up once in the postal word lists.

use std::sync::LazyLock;

use ahash::AHashMap;

use super::case::uppercase;
use super::text::{push_nfc, spellings};

/// The standard form of a word in each role that it can play. `CT` is both a suffix and a state.
#[derive(Clone, Copy, Debug)]
pub(super) struct Meanings {
    pub(super) direction: Option<&'static str>,
    pub(super) suffix: Option<&'static str>,
    pub(super) designator: Option<&'static str>,
    pub(super) state: Option<&'static str>,
}

const UNLISTED: Meanings = Meanings { direction: None, suffix: None, designator: None, state: None };

static LEXICON: LazyLock<AHashMap<&str, Meanings>> = LazyLock::new(|| {
    let mut lexicon = AHashMap::new();
    let mut add = |file, role: fn(&mut Meanings) -> &mut Option<&'static str>| {
        for (spelling, standard) in spellings(file) {
            *role(lexicon.entry(spelling).or_insert(UNLISTED)) = Some(standard);
        }
    };
    add(include_str!("data/directions.txt"), |meanings| &mut meanings.direction);
    add(include_str!("data/street_suffixes.txt"), |meanings| &mut meanings.suffix);
    add(include_str!("data/unit_designators.txt"), |meanings| &mut meanings.designator);
    add(include_str!("data/states.txt"), |meanings| &mut meanings.state);
    lexicon
});

pub(super) fn look_up(phrase: &str) -> &'static Meanings {
    LEXICON.get(phrase).unwrap_or(&UNLISTED)
}

#[derive(Clone, Debug)]
pub(super) struct Word {
    start: usize,
    end: usize,
    /// Whether a comma or a line break stands between this word and the one before it.
    pub(super) follows_comma: bool,
    pub(super) meanings: &'static Meanings,
}

/// The buffers behind [`Words`], reused from value to value.
#[derive(Clone, Debug, Default)]
pub(super) struct Splitter {
    capitals: String,
    text: String,
    words: Vec<Word>,
}

/// A run of words.
#[derive(Clone, Copy)]
pub(super) struct Words<'a> {
    text: &'a str,
    pub(super) list: &'a [Word],
}

impl Splitter {
    /// The words of `value` in capitals. `#` is a word, and periods are dropped unless between digits.
    pub(super) fn split(&mut self, value: &str) -> Words<'_> {
        self.capitals.clear();
        uppercase(value, &mut self.capitals);
        if !value.is_ascii() {
            std::mem::swap(&mut self.capitals, &mut self.text);
            self.capitals.clear();
            push_nfc(&self.text, &mut self.capitals);
        }
        let Splitter { capitals, text, words } = self;
        text.clear();
        words.clear();

        let (mut start, mut follows_comma) = (0, false);
        let mut end_word = |text: &mut String, at_comma: bool| {
            if start < text.len() {
                words.push(Word { start, end: text.len(), follows_comma, meanings: look_up(&text[start..]) });
                text.push(' ');
                (start, follows_comma) = (text.len(), false);
            }
            follows_comma |= at_comma && start > 0;
        };
        let is_digit_at = |at: usize| capitals.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        for (at, c) in capitals.char_indices() {
            match c {
                '0'..='Z' => text.push(c),
                ',' | '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}' => end_word(text, true),
                '.' if !(at > 0 && is_digit_at(at - 1) && is_digit_at(at + 1)) => {}
                '#' => {
                    end_word(text, false);
                    text.push('#');
                    end_word(text, false);
                }
                _ if c.is_whitespace() => end_word(text, false),
                _ => text.push(c),
            }
        }
        end_word(text, false);
        Words { text, list: words }
    }
}

impl<'a> Words<'a> {
    pub(super) fn len(self) -> usize {
        self.list.len()
    }

    /// The word at `index`, or empty text past the end.
    pub(super) fn word(self, index: usize) -> &'a str {
        self.list.get(index).map_or("", |word| &self.text[word.start..word.end])
    }

    /// What the word at `index` can mean; nothing, past the end.
    pub(super) fn meanings(self, index: usize) -> &'static Meanings {
        self.list.get(index).map_or(&UNLISTED, |word| word.meanings)
    }

    /// All the words, with a space between each two.
    pub(super) fn joined(self) -> &'a str {
        self.list.first().zip(self.list.last()).map_or("", |(first, last)| &self.text[first.start..last.end])
    }

    pub(super) fn has_digit(self) -> bool {
        self.joined().bytes().any(|byte| byte.is_ascii_digit())
    }

    pub(super) fn before(self, index: usize) -> Words<'a> {
        Words { list: &self.list[..index], ..self }
    }

    pub(super) fn starting_at(self, index: usize) -> Words<'a> {
        Words { list: &self.list[index..], ..self }
    }

    /// Where the last comma part starts, if there is a comma among these words.
    pub(super) fn last_comma(self) -> Option<usize> {
        (1..self.len()).rfind(|&index| self.list[index].follows_comma)
    }
}
