//! `address_line`: a US street line by USPS Publication 28, read toward the long forms.
//!
//! A word is expanded only where its place shows its role: in `7 DR QUILL DR` only the last is a drive.

use std::ops::Range;

use super::ADDRESS_PARTS;
use super::address_words::{Splitter, Words};

/// The parts of an address, in the order of [`ADDRESS_PARTS`].
#[derive(Clone, Copy)]
pub(super) enum Part {
    Number,
    Predirection,
    Street,
    Suffix,
    Postdirection,
    Unit,
    PoBox,
    City,
    State,
    Zip,
    Zip4,
}

/// Where each [`Part`] lies in the written address.
pub(super) type Spans = [Range<usize>; ADDRESS_PARTS.len()];

#[derive(Clone, Debug, Default)]
pub(super) struct AddressLine {
    splitter: Splitter,
}

impl AddressLine {
    pub(super) fn standardize(&mut self, text: &str, out: &mut String) -> Option<()> {
        text.contains(char::is_alphabetic).then_some(())?;
        Writer { out, spans: &mut Spans::default() }.line(self.splitter.split(text));
        Some(())
    }
}

/// Writes an address, and notes where its parts land.
pub(super) struct Writer<'a> {
    pub(super) out: &'a mut String,
    pub(super) spans: &'a mut Spans,
}

impl Writer<'_> {
    pub(super) fn line(&mut self, words: Words) {
        if let Some(id) = box_id(words) {
            self.out.push_str("PO BOX");
            self.add(Part::PoBox, words.starting_at(id).joined());
            return;
        }
        let unit = unit_start(words).unwrap_or(words.len());
        let number_words = number_words(words.before(unit));
        self.add(Part::Number, words.before(number_words).joined());
        self.street(words.before(unit).starting_at(number_words));
        let mut follows_designator = false;
        for index in unit..words.len() {
            if !(follows_designator && words.word(index) == "#") {
                self.add(Part::Unit, words.meanings(index).designator.unwrap_or(words.word(index)));
                follows_designator = words.meanings(index).designator.is_some();
            }
        }
    }

    /// Directions and a suffix are taken only while a word remains to name the street.
    fn street(&mut self, mut words: Words) {
        let (mut predirection, mut suffix, mut postdirection) = (None, None, None);
        // In `AVENUE N` the letter is the name.
        if words.len() > 2 || (words.len() == 2 && words.meanings(0).suffix.is_none()) {
            postdirection = words.meanings(words.len() - 1).direction;
            words = words.before(words.len() - usize::from(postdirection.is_some()));
        }
        if words.len() > 1 {
            suffix = words.meanings(words.len() - 1).suffix;
            words = words.before(words.len() - usize::from(suffix.is_some()));
        }
        if words.len() > 1 {
            predirection = words.meanings(0).direction;
            words = words.starting_at(usize::from(predirection.is_some()));
        }
        self.add(Part::Predirection, predirection.unwrap_or_default());
        self.place_name(Part::Street, words);
        self.add(Part::Suffix, suffix.unwrap_or_default());
        self.add(Part::Postdirection, postdirection.unwrap_or_default());
    }

    /// The name of a street or a city. A digit marks a road such as `ST ROUTE 9`, where `ST` is no saint.
    pub(super) fn place_name(&mut self, part: Part, words: Words) {
        let opening = match words.word(0) {
            // `ST N` is a lettered street, as `AVENUE N` is.
            "ST" if words.len() > 2 || words.meanings(1).direction.is_none() => Some("SAINT"),
            "MT" => Some("MOUNT"),
            "FT" => Some("FORT"),
            _ => None,
        };
        let opening = opening.filter(|_| words.len() > 1 && !words.has_digit());
        self.add(part, opening.unwrap_or_default());
        self.add(part, words.starting_at(usize::from(opening.is_some())).joined());
    }

    /// Appends `text` to `part`, after a space or the hyphen of a ZIP+4.
    #[inline]
    pub(super) fn add(&mut self, part: Part, text: &str) {
        if text.is_empty() {
            return;
        }
        if !self.out.is_empty() {
            self.out.push(if matches!(part, Part::Zip4) { '-' } else { ' ' });
        }
        let start = if self.has(part) { self.spans[part as usize].start } else { self.out.len() };
        self.out.push_str(text);
        self.spans[part as usize] = start..self.out.len();
    }

    pub(super) fn has(&self, part: Part) -> bool {
        !self.spans[part as usize].is_empty()
    }
}

/// The place of the box's id, if the words open with a post office box.
pub(super) fn box_id(words: Words) -> Option<usize> {
    let after_box = match (words.word(0), words.word(1), words.word(2)) {
        ("PO", "BOX", _) => 2,
        ("P", "O", "BOX") | ("POST", "OFFICE", "BOX") => 3,
        _ => return None,
    };
    id_at(words, after_box)
}

pub(super) fn unit_start(words: Words) -> Option<usize> {
    (0..words.len()).find(|&index| unit_id(words, index).is_some())
}

/// The place of the unit's id, if a unit starts at `index`.
pub(super) fn unit_id(words: Words, index: usize) -> Option<usize> {
    let is_designator = words.meanings(index).designator.is_some();
    if is_designator || words.word(index) == "#" { id_at(words, index + usize::from(is_designator)) } else { None }
}

/// The place of the id at `index`, or after a `#` there. An id has a digit, or is one letter.
fn id_at(words: Words, index: usize) -> Option<usize> {
    let index = index + usize::from(words.word(index) == "#");
    let id = words.word(index);
    (id.bytes().any(|byte| byte.is_ascii_digit()) || id.strip_prefix(char::is_alphabetic) == Some("")).then_some(index)
}

/// How many words the house number takes: none in `5TH AVE`, two in `12 1/2 OAK ST`.
fn number_words(words: Words) -> usize {
    let after_digits = words.word(0).trim_start_matches(|c: char| c.is_ascii_digit());
    if after_digits.len() == words.word(0).len() || matches!(after_digits, "ST" | "ND" | "RD" | "TH") {
        return 0;
    }
    let is_fraction = words.word(1).split_once(['/']).is_some_and(|(over, under)| is_digits(over) && is_digits(under));
    1 + usize::from(is_fraction)
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
