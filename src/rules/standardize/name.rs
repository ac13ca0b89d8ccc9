//! `name`: people and companies in one case and spacing, with the usual abbreviations written out.

use super::case::{WordStarts, capitalize_where};
use super::text::tidy;

#[derive(Clone, Debug, Default)]
pub(super) struct Name {
    tidied: String,
    cased: String,
}

impl Name {
    pub(super) fn standardize(&mut self, text: &str, out: &mut String) -> Option<()> {
        if !text.contains(char::is_alphabetic) || text.contains('@') {
            return None;
        }
        self.cased.clear();
        capitalize(tidy(text, &mut self.tidied), &mut self.cased);

        let is_separator = |c: char| c == ' ' || c == ',';
        let (mut rest, mut is_first) = (self.cased.as_str(), true);
        loop {
            let (separators, from_word) = rest.split_at(rest.find(|c| !is_separator(c)).unwrap_or(rest.len()));
            out.extend(separators.chars().filter(|&c| c == ','));
            if from_word.is_empty() {
                return Some(());
            }
            if !out.is_empty() {
                out.push(' ');
            }
            let (word, after) = from_word.split_at(from_word.find(is_separator).unwrap_or(from_word.len()));
            let word = standard_word(word, is_first, after.chars().all(is_separator)).unwrap_or(word);
            out.extend(word.chars().map(|c| if c == '’' { '\'' } else { c }));
            (rest, is_first) = (after, false);
        }
    }
}

/// Titlecase, and a capital after a word's leading `Mc` or letter and apostrophe.
fn capitalize(text: &str, out: &mut String) {
    let mut words = WordStarts::default();
    let (mut position, mut initial, mut previous) = (0_usize, ' ', ' ');
    capitalize_where(text, out, |c| {
        if words.starts_word(c) {
            (position, initial) = (0, c);
        }
        let follows_prefix = position == 2
            && match previous {
                'c' | 'C' => matches!(initial, 'm' | 'M'),
                '\'' | '’' => initial.is_alphabetic(),
                _ => false,
            };
        let is_capital = position == 0 || follows_prefix;
        (position, previous) = (position + 1, c);
        is_capital
    });
}

/// The standard form of a capitalized word, if it has one in this place.
fn standard_word(word: &str, is_first: bool, is_last: bool) -> Option<&str> {
    let bare = word.strip_suffix('.').unwrap_or(word);
    let has_period = bare.len() < word.len();
    Some(match bare {
        "Wm" => "William",
        "Chas" => "Charles",
        "Thos" => "Thomas",
        "Robt" => "Robert",
        "Inc" => "Incorporated",
        "Corp" => "Corporation",
        "Ltd" => "Limited",
        "Bros" => "Brothers",
        "Mr" | "Mrs" | "Ms" => bare,
        "Phd" => "PhD",
        "Ii" => "II",
        "Iii" => "III",
        "Iv" => "IV",
        "Llc" => "LLC",
        "Plc" => "PLC",
        // Without the period these are names in their own right.
        "Geo" if has_period => "George",
        "Jas" if has_period => "James",
        "Jos" if has_period => "Joseph",
        "Co" if has_period => "Company",
        "Dr" if !is_last => "Doctor",
        "Prof" if !is_last => "Professor",
        "Rev" if !is_last => "Reverend",
        "St" if !is_last => "Saint",
        "Jr" if !is_first => "Junior",
        "Sr" if !is_first => "Senior",
        _ if bare.strip_prefix(char::is_alphabetic) == Some("") => bare,
        _ if is_first || is_last => return None,
        _ => {
            const PARTICLES: [&str; 11] = ["van", "von", "der", "den", "de", "del", "di", "da", "du", "la", "le"];
            PARTICLES.into_iter().find(|particle| particle.eq_ignore_ascii_case(bare))?
        }
    })
}
