//! `nickname_expand`: the given name in full, where a nickname stands for only one.

use std::sync::LazyLock;

use ahash::AHashMap;

use super::case::{lowercase, titlecase, uppercase};
use super::text::spellings;

/// What the data file lists in place of a name for the nicknames that stand for several.
const AMBIGUOUS: &str = "?";

/// Nickname to full name, both in lowercase.
static FULL_NAMES: LazyLock<AHashMap<&str, &str>> =
    LazyLock::new(|| spellings(include_str!("data/nicknames.txt")).filter(|(short, full)| short != full).collect());

#[derive(Clone, Debug, Default)]
pub(super) struct Nickname {
    lowered: String,
}

impl Nickname {
    pub(super) fn standardize(&mut self, text: &str, out: &mut String) -> Option<()> {
        let from_word = text.split_once(',').map_or(text, |(_, given)| given).trim_start();

        let word_end = from_word.find(|c: char| c.is_whitespace() || c == ',');
        let (word, after) = from_word.split_at(word_end.unwrap_or(from_word.len()));
        self.lowered.clear();
        lowercase(word, &mut self.lowered);
        let Some(&full) = FULL_NAMES.get(self.lowered.as_str()) else {
            out.push_str(text);
            return Some(());
        };
        if full == AMBIGUOUS {
            return None;
        }
        out.push_str(&text[..text.len() - from_word.len()]);
        if word == self.lowered {
            out.push_str(full);
        } else if word.chars().all(char::is_uppercase) {
            uppercase(full, out);
        } else {
            titlecase(full, out);
        }
        out.push_str(after);
        Some(())
    }
}
