//! Folds accents, ligatures, typographic punctuation and compatibility forms to plain letters.
//!
//! Nothing here allocates for a value: the result is appended to the caller's string.

use std::ops::Range;
use std::sync::LazyLock;

use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup, Script};

/// Appends `text` to `out`, folded and in capitals, so that `Zoë` and `ZOE` give the same bytes.
///
/// This is the chain `[unicode_fold, uppercase]`: text that cannot be folded is only put in capitals.
pub fn fold_caseless(text: &str, out: &mut String) {
    let start = out.len();
    if fold_to_ascii(text, out) {
        out[start..].make_ascii_uppercase();
    } else if has_digit_before_number_form(text) {
        out.extend(text.chars().flat_map(char::to_uppercase));
    } else {
        out.extend(folded_chars(text).flat_map(char::to_uppercase));
    }
}

/// Appends `text` to `out`, folded, in its own case. `None` where folding would change a number (`10²`, `1½`).
pub(crate) fn fold(text: &str, out: &mut String) -> Option<()> {
    if !fold_to_ascii(text, out) {
        if has_digit_before_number_form(text) {
            return None;
        }
        out.extend(folded_chars(text));
    }
    Some(())
}

/// Accented Latin letters and common punctuation: nearly all that Western data holds beyond ASCII.
const COMMON_BLOCKS: [Range<char>; 3] = ['\u{a0}'..'\u{250}', '\u{1e00}'..'\u{1f00}', '\u{2000}'..'\u{2030}'];

/// What each character of [`COMMON_BLOCKS`] folds to, where that is ASCII whatever stands beside it.
static COMMON_FOLDS: LazyLock<[Vec<Option<String>>; 3]> = LazyLock::new(|| {
    let ascii_fold = |c: char| {
        let folded: String = folded_chars(c.encode_utf8(&mut [0; 4])).collect();
        (folded.is_ascii() && category(c) != GeneralCategory::OtherNumber).then_some(folded)
    };
    COMMON_BLOCKS.map(|block| block.map(ascii_fold).collect())
});

/// The short way, by table. Leaves `out` as it was and returns false if the text needs the long way.
fn fold_to_ascii(text: &str, out: &mut String) -> bool {
    if text.is_ascii() {
        out.push_str(text);
        return true;
    }
    let start = out.len();
    for c in text.chars() {
        if c.is_ascii() {
            out.push(c);
            continue;
        }
        let block = COMMON_BLOCKS.iter().zip(&*COMMON_FOLDS).find(|(block, _)| block.contains(&c));
        let Some(folded) = block.and_then(|(block, folds)| folds[c as usize - block.start as usize].as_ref()) else {
            out.truncate(start);
            return false;
        };
        out.push_str(folded);
    }
    true
}

fn folded_chars(text: &str) -> impl Iterator<Item = char> {
    let mut drops_accents = false;
    let decomposed = DecomposingNormalizerBorrowed::new_nfkd().normalize_iter(text.chars());
    let bare = decomposed.filter(|&c| !is_invisible(c)).filter(move |&c| {
        if GeneralCategoryGroup::Mark.contains(category(c)) {
            return !(drops_accents && ('\u{300}'..='\u{36f}').contains(&c));
        }
        // Elsewhere a mark makes another letter: й is not и.
        drops_accents = c.is_alphabetic() && matches!(CodePointMapData::new().get(c), Script::Latin | Script::Greek);
        true
    });
    let plain = bare.flat_map(|c| {
        let spelling = plain_spelling(c);
        spelling.unwrap_or_default().chars().chain(spelling.is_none().then_some(c))
    });
    ComposingNormalizerBorrowed::new_nfc().normalize_iter(plain)
}

/// The letters and punctuation that Unicode does not decompose.
fn plain_spelling(c: char) -> Option<&'static str> {
    Some(match c {
        'ß' => "ss",
        'ẞ' => "SS",
        'æ' => "ae",
        'Æ' => "AE",
        'œ' => "oe",
        'Œ' => "OE",
        'ø' => "o",
        'Ø' => "O",
        'đ' | 'ð' => "d",
        'Đ' | 'Ð' => "D",
        'ł' => "l",
        'Ł' => "L",
        'þ' => "th",
        'Þ' => "TH",
        'ı' => "i",
        '‘' | '’' => "'",
        '“' | '”' => "\"",
        '\u{2010}'..='\u{2015}' | '\u{2212}' => "-",
        '\u{2044}' => "/",
        _ => return None,
    })
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}' | '\u{feff}')
}

fn has_digit_before_number_form(text: &str) -> bool {
    let mut previous = GeneralCategory::Unassigned;
    text.chars().filter(|&c| !is_invisible(c)).map(category).any(|current| {
        std::mem::replace(&mut previous, current) == GeneralCategory::DecimalNumber
            && current == GeneralCategory::OtherNumber
    })
}

pub(super) fn category(c: char) -> GeneralCategory {
    CodePointMapData::new().get(c)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_agrees_with_the_long_way() {
        let mut by_table = 0;
        for c in COMMON_BLOCKS.into_iter().flatten() {
            let (text, mut out) = (format!("é{c}1{c}"), String::new());
            if fold_to_ascii(&text, &mut out) {
                assert_eq!(out, folded_chars(&text).collect::<String>());
                assert!(!has_digit_before_number_form(&text));
                by_table += 1;
            }
        }
        assert!(by_table > 500);
    }
}
