//! `uppercase`, `lowercase`, `titlecase` and `sentencecase`: full Unicode mappings with no locale.

use icu_casemap::CaseMapper;
use icu_properties::CodePointSetData;
use icu_properties::props::{CaseIgnorable, Cased, GeneralCategory, GeneralCategoryGroup};

use crate::rules::fold::category;

pub(super) fn uppercase(text: &str, out: &mut String) {
    if text.is_ascii() {
        let start = out.len();
        out.push_str(text);
        return out[start..].make_ascii_uppercase();
    }
    for c in text.chars() {
        if c.is_ascii() { out.push(c.to_ascii_uppercase()) } else { out.extend(c.to_uppercase()) }
    }
}

pub(super) fn lowercase(text: &str, out: &mut String) {
    if text.is_ascii() {
        let start = out.len();
        out.push_str(text);
        return out[start..].make_ascii_lowercase();
    }
    capitalize_where(text, out, |_| false);
}

pub(super) fn titlecase(text: &str, out: &mut String) {
    let mut words = WordStarts::default();
    capitalize_where(text, out, |c| words.starts_word(c));
}

pub(super) fn sentencecase(text: &str, out: &mut String) {
    let (mut awaits_start, mut after_stop) = (true, false);
    capitalize_where(text, out, |c| {
        awaits_start |= after_stop && c.is_whitespace();
        after_stop = matches!(c, '.' | '!' | '?');
        let starts_sentence = awaits_start && c.is_alphanumeric();
        awaits_start &= !starts_sentence;
        starts_sentence
    });
}

/// Finds the words of a text: runs of letters, marks, digits and inner apostrophes.
#[derive(Default)]
pub(super) struct WordStarts {
    in_word: bool,
    after_word_char: bool,
}

impl WordStarts {
    /// Whether `c`, the next character of the text, starts a word.
    #[inline]
    pub(super) fn starts_word(&mut self, c: char) -> bool {
        let is_word_char = is_word_char(c);
        let starts_word = is_word_char & !self.in_word;
        self.in_word = is_word_char | (self.after_word_char & matches!(c, '\'' | '’'));
        self.after_word_char = is_word_char;
        starts_word
    }
}

/// Whether `c` is a letter, a mark or a digit.
#[inline]
pub(crate) fn is_word_char(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric();
    }
    let category = category(c);
    GeneralCategoryGroup::Letter.union(GeneralCategoryGroup::Mark).contains(category)
        || category == GeneralCategory::DecimalNumber
}

/// Appends `text` in lowercase, but for the characters that `is_capital` picks. It sees each one, in order.
#[inline]
pub(super) fn capitalize_where(text: &str, out: &mut String, mut is_capital: impl FnMut(char) -> bool) {
    for (at, c) in text.char_indices() {
        let is_capital = is_capital(c);
        if c.is_ascii() {
            out.push(if is_capital { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() });
        } else if is_capital {
            push_titlecase(c, out);
        } else if c == 'Σ' && ends_word(&text[..at], &text[at + c.len_utf8()..]) {
            out.push('ς');
        } else {
            out.extend(c.to_lowercase());
        }
    }
}

fn push_titlecase(c: char, out: &mut String) {
    let mapper = CaseMapper::new();
    if c.to_uppercase().len() == 1 {
        return out.push(mapper.simple_titlecase(c));
    }
    // The few characters that grow, such as ß and ﬁ, need the full mapping.
    let no_language = "und".parse().expect("a valid language tag");
    let mut bytes = [0; 4];
    let letter = c.encode_utf8(&mut bytes);
    out.push_str(&mapper.titlecase_segment_with_only_case_data_to_string(letter, &no_language, Default::default()));
}

/// Unicode's `Final_Sigma` condition, for the character between `before` and `after`.
fn ends_word(before: &str, after: &str) -> bool {
    let counts = |c: &char| !CodePointSetData::new::<CaseIgnorable>().contains(*c);
    let is_cased = |c: char| CodePointSetData::new::<Cased>().contains(c);
    before.chars().rfind(counts).is_some_and(is_cased) && !after.chars().find(counts).is_some_and(is_cased)
}
